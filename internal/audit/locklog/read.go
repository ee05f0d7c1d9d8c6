package locklog

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/turnstile-mc/turnstile/internal/base/files"
)

const longestLine = 16 << 20

// Read adds the events of one file. The file is CSV if a header comes before any line of JSON.
func (l *Log) Read(name string, content io.Reader) error {
	if len(l.Files) > math.MaxUint16 {
		return fmt.Errorf("there are more than %d files: join some of them", len(l.Files))
	}
	l.Files = append(l.Files, File{Name: name})
	before, unknownBefore := len(l.Events), len(l.unknown)
	r := &reader{Log: l, lines: newLines(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))}
	err := r.readAll()
	switch failure := r.lines.scanner.Err(); {
	case errors.Is(failure, bufio.ErrTooLong):
		return fmt.Errorf("%s:%d: the line is longer than %d MiB: a log has one event on each line", name, r.lines.number+1, longestLine>>20)
	case failure != nil:
		return fmt.Errorf("cannot read %s: %w", name, files.Cause(failure))
	case r.lines.number == 1 && r.lines.hasBareCR:
		return fmt.Errorf("%s ends its lines with a carriage return alone: save it with LF or CRLF line ends", name)
	case err != nil:
		return err
	case len(l.Events) > before:
		return nil
	case r.lines.number == 0:
		return fmt.Errorf("%s is empty: leave it out", name)
	case len(l.unknown) > unknownBefore:
		return fmt.Errorf("%s has no event of a lock (%s), but only others: %s", name, strings.Join(Kinds[:], ", "), l.unknownEvents())
	}
	return fmt.Errorf("%s has no event of a lock: it needs JSON Lines, or CSV under a header, with the fields %q, %q and %q; "+
		"if yours have other names, give them with --time-field, --client-field and --event-field",
		name, l.options.Fields[TimeField], l.options.Fields[ClientField], l.options.Fields[EventField])
}

// lines gives a file line by line, each with its line end. It is also a Reader that never reads past the line that is
// asked for, so its count stays right under a csv.Reader.
type lines struct {
	scanner *bufio.Scanner
	number  int32
	ended   bool // the latest line has its line end
	unread  []byte
	// hasBareCR says whether the first line has a carriage return before its end.
	hasBareCR bool
}

func newLines(content io.Reader) *lines {
	scanner := bufio.NewScanner(content)
	scanner.Buffer(make([]byte, 64<<10), longestLine)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, token, err := bufio.ScanLines(data, atEOF)
		if token != nil {
			token = data[:advance]
		}
		return advance, token, err
	})
	return &lines{scanner: scanner}
}

func (s *lines) next() ([]byte, bool) {
	if !s.scanner.Scan() {
		return nil, false
	}
	if s.number++; s.number == 1 {
		s.hasBareCR = bytes.ContainsRune(bytes.TrimSpace(s.scanner.Bytes()), '\r')
	}
	s.ended = bytes.HasSuffix(s.scanner.Bytes(), []byte("\n"))
	return s.scanner.Bytes(), true
}

func (s *lines) Read(into []byte) (int, error) {
	if len(s.unread) == 0 {
		var more bool
		if s.unread, more = s.next(); !more {
			return 0, io.EOF
		}
	}
	n := copy(into, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// A reader reads the latest file of a log.
type reader struct {
	*Log
	lines *lines
}

func (r *reader) readAll() error {
	sawJSON := false
	for line, more := r.lines.next(); more; line, more = r.lines.next() {
		text := strings.TrimSpace(string(line))
		// Collectors such as docker compose put words of their own before the object.
		start := strings.IndexByte(text, '{')
		object := text[max(start, 0):]
		var err error
		switch {
		case text == "":
		case start >= 0 && gjson.Valid(object):
			sawJSON, err = true, r.readObject(object)
		case strings.HasPrefix(text, `{"`) || start >= 0 && r.mentionsEvent(object):
			err = malformed{errors.New("the line is not one whole JSON object, and may be an event of the lock: mend or remove it")}
		default:
			if !sawJSON {
				if separator, header := r.findHeader(string(line)); header != nil {
					return r.readTable(separator, header)
				}
			}
			r.Skipped++
			err = r.hiddenEntry(text)
		}
		if err = r.locate(err, r.lines.number); err != nil {
			return err
		}
	}
	return nil
}

// key returns a field's own name in lower case, without those of its groups.
func (r *reader) key(f Field) string {
	path := r.options.Fields[f]
	return strings.ToLower(path[strings.LastIndexByte(path, '.')+1:])
}

func (r *reader) mentionsEvent(text string) bool {
	return strings.Contains(strings.ToLower(text), `"`+r.key(EventField)+`"`)
}

// keyAndWord matches what follows a key in logfmt, in JSON, and in JSON inside a string.
var keyAndWord = regexp.MustCompile(`^\\?"?\s*[:=]\s*\\?"?([\w.-]+)`)

// hiddenEntry refuses a line that is about to be skipped, if it seems to be an entry in some other form. An entry is the
// one event whose loss would hide a violation and leave no gap.
func (r *reader) hiddenEntry(text string) error {
	text = strings.ToLower(text)
	pieces := strings.Split(text, r.key(EventField)) // The key may also stand in a message, before the field itself.
	if len(pieces) == 1 || pieces[0] != `"` && !strings.Contains(text, r.key(ClientField)) {
		return nil
	}
	for _, after := range pieces[1:] {
		if word := keyAndWord.FindStringSubmatch(after); word != nil {
			if kind, known := r.kindOf(word[1]); known && kind == Enter {
				return errors.New("the line seems to be an entry, in a form that cannot be read: write each event as one JSON object " +
					"on a line of its own, and name a key inside a group as in --event-field lock.event")
			}
		}
	}
	return nil
}

// locate puts the place before an error. It makes only a note of an error in a last line that has no line end, which is
// how a log ends if its writer was killed.
func (r *reader) locate(err error, line int32) error {
	if err == nil {
		return nil
	}
	place := fmt.Sprintf("%s:%d", r.Files[len(r.Files)-1].Name, line)
	if line == r.lines.number && !r.lines.ended && errors.As(err, new(malformed)) {
		r.notes = append(r.notes, fmt.Sprintf("The last line, %s, seems to be cut short, and was left out.", place))
		return nil
	}
	return fmt.Errorf("%s: %w", place, err)
}

// malformed marks an error that a line would have if it had lost its end.
type malformed struct{ error }

func (r *reader) fieldNamed(name string) (Field, bool) {
	name = strings.TrimSpace(name)
	at := slices.IndexFunc(r.options.Fields[:], func(field string) bool { return strings.EqualFold(field, name) })
	return Field(at), at >= 0
}

func (r *reader) readObject(object string) error {
	var values row
	var repeated error
	var walk func(prefix string, group gjson.Result)
	walk = func(prefix string, group gjson.Result) {
		group.ForEach(func(key, value gjson.Result) bool {
			name := prefix + key.Str
			if value.IsObject() {
				if r.hasGroup(name + ".") {
					walk(name+".", value)
				}
			} else if f, known := r.fieldNamed(name); known && value.Type != gjson.Null {
				text := value.Raw // which keeps every digit of a number
				if value.Type == gjson.String {
					text = value.Str
				}
				if values[f] != "" && values[f] != text {
					repeated = fmt.Errorf("the line has two values for %q: rename one of them", name)
				}
				if f != EventField || !r.isEvent(values[f]) { // a second value must not hide an event
					values[f] = text
				}
			}
			return true
		})
	}
	walk("", gjson.Parse(object))
	kind, known := r.kindOf(values[EventField])
	switch {
	case !known:
		r.skip(values[EventField], r.lines.number)
		return r.hiddenEntry(object)
	case repeated != nil:
		return repeated
	}
	return r.add(kind, values, r.lines.number)
}

// hasGroup says whether the name of some field starts with a group's name and a dot, as "lock.name" does.
func (r *reader) hasGroup(prefix string) bool {
	return slices.ContainsFunc(r.options.Fields[:], func(field string) bool {
		return len(field) > len(prefix) && strings.EqualFold(field[:len(prefix)], prefix)
	})
}

func newTable(content io.Reader, separator rune) *csv.Reader {
	table := csv.NewReader(content)
	table.Comma, table.FieldsPerRecord, table.ReuseRecord = separator, -1, true
	table.TrimLeadingSpace = separator != '\t' // which would swallow an empty value
	return table
}

// findHeader returns the cells of a line if, with some separator, they name the fields that every event needs.
func (r *reader) findHeader(line string) (separator rune, header []string) {
	for _, separator := range ",;\t|" {
		if !strings.ContainsRune(line, separator) {
			continue
		}
		if cells, err := newTable(strings.NewReader(line), separator).Read(); err == nil && r.isHeader(cells) {
			return separator, cells
		}
	}
	return 0, nil
}

func (r *reader) isHeader(cells []string) bool {
	var named [len(Fields)]bool
	for _, cell := range cells {
		if f, known := r.fieldNamed(cell); known {
			named[f] = true
		}
	}
	return named[TimeField] && named[ClientField] && named[EventField]
}

func (r *reader) readTable(separator rune, header []string) error {
	table, above := newTable(r.lines, separator), r.lines.number
	columns, err := r.columnsOf(header)
	for err = r.locate(err, above); err == nil; {
		cells, failure := table.Read()
		if bad, ok := errors.AsType[*csv.ParseError](failure); ok {
			err = r.locate(malformed{fmt.Errorf("the line is not CSV: %w", bad.Err)}, above+int32(bad.StartLine))
			continue
		}
		if failure != nil { // the end, since Read reports a failure of the file itself
			return nil
		}
		start, _ := table.FieldPos(0)
		line := above + int32(start)
		if r.isHeader(cells) { // files that were joined keep their own headers
			columns, err = r.columnsOf(cells)
		} else {
			err = r.readRow(columns, cells, line)
		}
		err = r.locate(err, line)
	}
	return err
}

const unused Field = -1

func (r *reader) columnsOf(header []string) (columns []Field, err error) {
	for _, cell := range header {
		f, known := r.fieldNamed(cell)
		if !known {
			f = unused
		} else if slices.Contains(columns, f) {
			return nil, fmt.Errorf("the header has two columns named %q: rename one of them", r.options.Fields[f])
		}
		columns = append(columns, f)
	}
	return columns, nil
}

func (r *reader) readRow(columns []Field, cells []string, line int32) error {
	var values row
	blank := true
	for i, cell := range cells {
		switch {
		case strings.TrimSpace(cell) == "":
			continue
		case i >= len(columns):
			return fmt.Errorf("the line has %d values, and the header %d: put quotes round a value that holds the separator", len(cells), len(columns))
		case columns[i] != unused:
			values[columns[i]] = cell
		}
		blank = false
	}
	kind, known := r.kindOf(values[EventField])
	switch {
	case blank:
		return nil
	case known:
		if !r.lines.ended {
			r.Files[len(r.Files)-1].OpenLine = line
		}
		if err := r.add(kind, values, line); err != nil {
			return malformed{err}
		}
		return nil
	case r.isShifted(columns, cells):
		return errors.New("the line has an event, but not in the column of events: give it a value for every column, with the header's separator")
	}
	r.skip(values[EventField], line)
	return nil
}

// isShifted says whether a row that is too short holds an event, as it does if it lacks a value or has another separator.
func (r *reader) isShifted(columns []Field, cells []string) bool {
	isSeparator := func(c rune) bool { return strings.ContainsRune(",;\t|", c) }
	return len(cells) < len(columns) && slices.ContainsFunc(strings.FieldsFunc(strings.Join(cells, ","), isSeparator), r.isEvent)
}

func (r *reader) isEvent(word string) bool {
	_, known := r.kindOf(word)
	return known
}
