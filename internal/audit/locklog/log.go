// Package locklog reads the logs of a real lock, as JSON Lines or CSV, into events.
//
// A log may hold other lines too, which are skipped and counted. A line that is plainly an event of the lock and cannot
// be read is an error, because an audit that passed over it could miss a violation.
package locklog

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// Kind is a kind of event.
type Kind uint8

// What a client can log.
const (
	Request Kind = iota
	Enter
	Exit
	Refuse // the oldest waiting request ends unserved
	Revoke // the client is no longer inside, though it did not exit
	Crash  // the client neither waits nor is inside
)

// Kinds has the word for each Kind.
var Kinds = [...]string{Request: "request", Enter: "enter", Exit: "exit", Refuse: "refuse", Revoke: "revoke", Crash: "crash"}

func (k Kind) String() string { return Kinds[k] }

// Mode says whether a request or an entry shares the lock.
type Mode uint8

// The modes.
const (
	Unstated Mode = iota
	Exclusive
	Shared
)

var modes = map[string]Mode{
	"": Unstated, "exclusive": Exclusive, "write": Exclusive, "w": Exclusive, "x": Exclusive,
	"shared": Shared, "read": Shared, "r": Shared, "s": Shared,
}

// NoToken is the token of an event that has none.
const NoToken = -1

// An Event is one line of a log. It is kept small, since a log may have many millions.
type Event struct {
	Time         int64 // nanoseconds since 1970
	Token        int64
	Client, Lock int32 // indices into the Log's names
	Line         int32
	File         uint16
	Kind         Kind
	Mode         Mode
}

// A Field is one of the values that a line can hold.
type Field int

// The fields. A line must have the first three.
const (
	TimeField Field = iota
	ClientField
	EventField
	LockField
	ModeField
	TokenField
)

// A row has a text for each Field.
type row = [TokenField + 1]string

// Fields has the default name of each Field.
var Fields = row{TimeField: "time", ClientField: "client", EventField: "event", LockField: "lock", ModeField: "mode", TokenField: "token"}

// Options say how a log spells things.
type Options struct {
	// Fields replaces the default names that it does not leave empty.
	Fields row
	// Events maps further words, in lower case, to the events that they mean.
	Events map[string]Kind
	// Unit is that of the times that are numbers. If it is zero, they must look like Unix times, or else count as seconds.
	Unit time.Duration
}

// A Log is the events of any number of files, in the order in which they were read.
type Log struct {
	Events         []Event
	Files          []File
	Clients, Locks Names
	// Skipped counts the lines that are not events of a lock, apart from blank lines and CSV headers.
	Skipped int
	// Exact says that no event is missing, repeated or out of order, and that no time is rounded.
	Exact bool

	options Options
	clock   clock
	seen    [len(Fields)]bool
	unknown []string // the first few events that mean nothing here, each with its place
	notes   []string
}

// A File is one source of events.
type File struct {
	Name string
	// OpenLine is the number of the last line if that is CSV and has no line end, so that it may have lost its last
	// characters unnoticed. Otherwise it is 0.
	OpenLine int32
}

// Names numbers the names of clients or of locks.
type Names struct {
	All   []string
	index map[string]int32
}

func (n *Names) number(name string) int32 {
	i, known := n.index[name]
	if !known {
		name = strings.Clone(name) // so that the name does not keep its whole line in memory
		i, n.All = int32(len(n.All)), append(n.All, name)
		n.index[name] = i
	}
	return i
}

// Unnamed is the lock of the events that name none.
const Unnamed = 0

// New returns an empty log.
func New(options Options) *Log {
	for f, name := range options.Fields {
		if name == "" {
			options.Fields[f] = Fields[f]
		}
	}
	l := &Log{options: options, clock: clock{unit: options.Unit, stated: options.Unit != 0}}
	l.Clients.index, l.Locks.index = map[string]int32{}, map[string]int32{}
	l.Locks.number("")
	return l
}

// Place gives the file and line of an event, as in "a.log:12".
func (l *Log) Place(e *Event) string { return fmt.Sprintf("%s:%d", l.Files[e.File].Name, e.Line) }

func (l *Log) kindOf(word string) (Kind, bool) {
	word = strings.ToLower(strings.TrimSpace(word))
	if kind, known := l.options.Events[word]; known {
		return kind, true
	}
	at := slices.Index(Kinds[:], word)
	return Kind(at), at >= 0
}

// skip counts a line whose event, if it has one, is not one of a lock.
func (l *Log) skip(word string, line int32) {
	const mostShown = 5
	l.Skipped++
	if word = strings.TrimSpace(word); word == "" || len(l.unknown) == mostShown {
		return
	}
	quoted := fmt.Sprintf("%.40q ", word)
	if !slices.ContainsFunc(l.unknown, func(shown string) bool { return strings.HasPrefix(shown, quoted) }) {
		l.unknown = append(l.unknown, fmt.Sprintf("%s(%s:%d)", quoted, l.Files[len(l.Files)-1].Name, line))
	}
}

// add reads the values of one line of the latest file.
func (l *Log) add(kind Kind, values row, line int32) (err error) {
	for f := range values {
		values[f] = strings.TrimSpace(values[f])
		if values[f] == "" && Field(f) < EventField {
			return fmt.Errorf("this %v has no %q: add it, or name the field that holds it with --%s-field", kind, l.options.Fields[f], Fields[f])
		}
	}
	e := Event{Kind: kind, Token: NoToken, Line: line, File: uint16(len(l.Files) - 1)}
	if kind == Request || kind == Enter {
		var known bool
		if e.Mode, known = modes[strings.ToLower(values[ModeField])]; !known {
			return fmt.Errorf("unknown mode %.40q: use shared or exclusive, name another field with --mode-field, or write --mode-field %s",
				values[ModeField], Absent)
		}
	}
	if kind == Enter && values[TokenField] != "" {
		whole := strings.TrimSuffix(values[TokenField], ".0") // as a data frame writes a column that has gaps
		if e.Token, err = strconv.ParseInt(whole, 10, 64); err != nil || e.Token < 0 {
			return fmt.Errorf("the token %.40q is not a fencing token, which is a whole number from 0 up: "+
				"name another field with --token-field, or write --token-field %s", values[TokenField], Absent)
		}
	}
	if e.Time, err = l.clock.read(values[TimeField]); err != nil {
		return err
	}
	for f, value := range values {
		l.seen[f] = l.seen[f] || value != ""
	}
	e.Client, e.Lock = l.Clients.number(values[ClientField]), l.Locks.number(values[LockField])
	l.Events = append(l.Events, e)
	return nil
}

// Absent is the name for a field that a log does not have, although it may use the default name for something else.
const Absent = "none"

// Finish checks what can be told only from all the files together. It returns what a reader of the audit should know
// about how they were read.
func (l *Log) Finish() (notes []string, err error) {
	if l.Exact {
		return nil, nil
	}
	for f, name := range l.options.Fields {
		if !l.seen[f] && name != Fields[f] && !strings.EqualFold(name, Absent) {
			return nil, fmt.Errorf("no event has the field %q: check the spelling of --%s-field", name, Fields[f])
		}
	}
	if len(l.Locks.All) > 1 {
		if at := slices.IndexFunc(l.Events, func(e Event) bool { return e.Lock == Unnamed && e.Kind != Crash }); at >= 0 {
			return nil, fmt.Errorf("%s: this %v names no lock, though other events do: add its %q, or write --lock-field %s if there is only one lock",
				l.Place(&l.Events[at]), l.Events[at].Kind, l.options.Fields[LockField], Absent)
		}
	}
	notes = slices.Concat(l.notes, l.clock.notes(), l.Locks.lookalikes("locks"), l.Clients.lookalikes("clients"))
	if l.unknown != nil {
		notes = append(notes, "Lines with other events were skipped: "+l.unknownEvents()+".")
	}
	return notes, nil
}

func (l *Log) unknownEvents() string {
	return fmt.Sprintf("%s. If one of these is an event of the lock, say so as in --events acquired=enter", words.List(l.unknown))
}

// lookalikes warns of the first two names that differ only in letter case, or in how their letters are encoded.
func (n *Names) lookalikes(what string) []string {
	lower := make(map[string]string, len(n.All))
	for _, name := range n.All {
		key := strings.ToLower(norm.NFKC.String(name))
		if other, taken := lower[key]; taken {
			return []string{fmt.Sprintf("%.40q and %.40q differ only in letter case or encoding, and count as two %s.", other, name, what)}
		}
		lower[key] = name
	}
	return nil
}

// GuessedUnit says whether some times were numbers whose unit is neither stated nor plain from their size. Their order
// is known, but the time between them is not.
func (l *Log) GuessedUnit() bool { return l.clock.guessed }

// Show writes a time in the way that the log's own times are written.
func (l *Log) Show(t int64) string {
	if l.Exact {
		return time.Duration(t).String()
	}
	return l.clock.show(t)
}

// ParseEvents reads a list such as "acquired=enter,released=exit" into the options.
func (o *Options) ParseEvents(list string) error {
	if o.Events == nil {
		o.Events = map[string]Kind{}
	}
	for pair := range strings.SplitSeq(strings.TrimSuffix(list, ","), ",") {
		word, meaning, found := strings.Cut(pair, "=")
		if word = strings.ToLower(strings.TrimSpace(word)); !found || word == "" {
			return errors.New("give the log's word and then the event, as in acquired=enter,released=exit")
		}
		kind, err := words.Match("event", meaning, Kinds[:])
		if err != nil {
			return err
		}
		o.Events[word] = Kind(kind)
	}
	return nil
}
