package locklog

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/turnstile-mc/turnstile/internal/base/files"
)

const longestLine = 16 << 20

// A reader reads one file of a log.
type reader struct {
	*Log
	record
	file     *File
	lines    *lines
	table    *table // nil until a CSV header has come
	own      map[origin]uint16
	lastTime string // of the latest event, as it was written
	binary   bool   // some line is no text
	// fileClient is the name that the file gives its client.
	fileClient string
}

// An origin is what tells the writers of a file apart.
type origin struct {
	form   form
	prefix string
}

// Read adds the events of one file, which may be compressed with gzip.
func (l *Log) Read(name string, content io.Reader) error {
	file := &File{Name: name, number: len(l.Files)}
	l.Files = append(l.Files, file)
	text, err := decode(content)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", name, files.Cause(err))
	}
	r := &reader{Log: l, file: file, lines: newLines(text), own: map[origin]uint16{}}
	r.fileClient = rotated.ReplaceAllString(name, "")
	for err == nil && r.lines.next() {
		err = r.readLine()
	}
	switch failure := r.lines.scanner.Err(); {
	case errors.Is(failure, bufio.ErrTooLong):
		return fmt.Errorf("%s: the line is longer than %d MiB: a log has one event on each line", r.file.place(r.lines.number+1), longestLine>>20)
	case failure != nil:
		return fmt.Errorf("cannot read %s: %w", name, files.Cause(failure))
	case r.lines.number == 1 && r.lines.hasBareCR && !r.binary:
		return fmt.Errorf("%s ends its lines with a carriage return alone: save it with LF or CRLF line ends", name)
	case err != nil:
		return err
	case r.binary && file.blocks == nil:
		return fmt.Errorf("%s is not text: unpack it, or save it as UTF-8", name)
	}
	for _, w := range r.own {
		l.writers[w].settle()
	}
	file.survey()
	return nil
}

func decode(content io.Reader) (text io.Reader, err error) {
	const gzipMagic = "\x1f\x8b"
	buffered := bufio.NewReader(content)
	text = buffered
	start, err := buffered.Peek(len(gzipMagic))
	if string(start) == gzipMagic {
		text, err = gzip.NewReader(buffered)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop)), nil
}

// lines gives a file line by line. It is also a Reader that never reads past the line that is asked for, so that a
// csv.Reader can take one row at a time, and the count stays right.
type lines struct {
	scanner *bufio.Scanner
	number  int32
	ended   bool   // the latest line has its line end
	unread  []byte // what Read has not yet given of the latest line
	// hasBareCR says whether the first line has a carriage return before its end.
	hasBareCR bool
}

func newLines(content io.Reader) *lines {
	scanner := bufio.NewScanner(content)
	scanner.Buffer(make([]byte, 64<<10), longestLine)
	searched := 0 // so that a long line, which comes in many pieces, is searched only once
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, token, err := bufio.ScanLines(data[searched:], atEOF)
		if token == nil && (!atEOF || len(data) == 0) {
			searched = len(data)
			return 0, nil, err
		}
		advance += searched
		searched = 0
		return advance, data[:advance], err
	})
	return &lines{scanner: scanner}
}

func (s *lines) next() bool {
	if !s.scanner.Scan() {
		return false
	}
	s.unread = withoutColours(bytes.TrimPrefix(s.scanner.Bytes(), []byte("\ufeff"))) // Files that were joined keep their marks.
	s.ended = bytes.HasSuffix(s.unread, []byte("\n"))
	s.number++
	if s.number == 1 {
		s.hasBareCR = bytes.ContainsRune(bytes.TrimSpace(s.unread), '\r')
	}
	return true
}

func (s *lines) Read(into []byte) (int, error) {
	if len(s.unread) == 0 && !s.next() {
		return 0, io.EOF
	}
	n := copy(into, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

var colours = regexp.MustCompile(`\x1b\[[\d;]*[mK]`)

func withoutColours(line []byte) []byte {
	if bytes.IndexByte(line, '\x1b') < 0 {
		return line
	}
	return colours.ReplaceAll(line, nil)
}

// errCutShort is for a last line that has lost its end, which is how a log ends if its writer was killed.
var errCutShort = errors.New("the line is cut short")

func (r *reader) readLine() error {
	line := r.lines.number
	text := strings.TrimSpace(string(r.lines.unread))
	if text == "" {
		return nil
	}
	content, err := r.classify(text)
	if err == nil && content == anEvent {
		err = r.add(text, line)
	}
	mayBeCut := line == r.lines.number && !r.lines.ended && r.form != jsonForm
	switch {
	case err == nil && content == nothing:
	case err == nil && (content == anEvent || content == aHeader):
		r.file.Understood++
	case r.options.Ignore != nil && r.options.Ignore.MatchString(text):
		r.file.Skipped++
	case mayBeCut && (r.broken || err != nil && r.count > 0): // With no event before it, its form is the likelier fault.
		r.notes = append(r.notes, fmt.Sprintf("The last line, %s, seems to be cut short, and was left out.", r.file.place(line)))
		r.file.Skipped++
		r.suspects.consider(r.file, line, text, false)
	case err != nil:
		return fmt.Errorf("%s: %w", r.file.place(line), err)
	default:
		r.skip(text, line)
	}
	return nil
}

// content is what a line turns out to hold.
type content int

const (
	somethingElse content = iota
	nothing
	aHeader
	anEvent
)

// classify fills the record from a line, in whichever form fits it.
func (r *reader) classify(text string) (content, error) {
	mayBeRow := r.table != nil && text[0] != '{'
	r.reset()
	if (!mayBeRow || r.options.Pattern != nil || strings.ContainsAny(text, "{=")) && r.parse(text) {
		return anEvent, nil
	}
	if text[0] != '{' {
		if separator, header := r.findHeader(text); header != nil {
			return aHeader, r.startTable(separator, header)
		}
	}
	if mayBeRow {
		return r.readRow()
	}
	return somethingElse, nil
}

func (r *reader) skip(text string, line int32) {
	r.file.Skipped++
	packed := strings.ContainsRune(text, 0) // as where cat has joined a compressed log to a plain one
	r.binary = r.binary || packed || line == 1 && !utf8.ValidString(text)
	withheld := strings.Contains(text, `"MESSAGE":null`) // Without --all, journalctl leaves out a long line.
	r.suspects.consider(r.file, line, text, r.broken || packed || withheld)
	word := strings.TrimSpace(r.values[EventField])
	if word == "" || len(r.file.unknown) == mostUnknown || r.options.isEvent(word) {
		return
	}
	quoted := fmt.Sprintf("%.40q ", word)
	if !slices.ContainsFunc(r.file.unknown, func(shown string) bool { return strings.HasPrefix(shown, quoted) }) {
		r.file.unknown = append(r.file.unknown, fmt.Sprintf("%s(%s)", quoted, r.file.place(line)))
	}
}
