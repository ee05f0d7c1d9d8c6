// Package locklog reads the logs of a real lock, as services write them, into events.
//
// A log may hold other lines too, which are skipped and counted. An audit that passed over an event could miss a
// violation. So an event with a value that cannot be read is an error, and a skipped line that may be an event is a
// [Suspect].
package locklog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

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

func (m Mode) String() string { return [...]string{Exclusive: "exclusive", Shared: "shared"}[m] }

// NoToken is the token of an event that has none.
const NoToken = -1

// Unnamed is the lock of the events that name none.
const Unnamed = 0

// An Event is one line of a log. It is kept small, since a log may have many millions.
type Event struct {
	Time         int64 // nanoseconds since 1970
	Token        int64
	Client, Lock int32 // indices into the Log's names
	Line         int32
	writer       uint16
	Kind         Kind
	Mode         Mode
}

// A Log is the events of any number of files.
type Log struct {
	Events         []Event // filled in by Finish
	Files          []*File
	Clients, Locks Names
	// Exact says that no event is missing, repeated or out of order, and that no time is rounded.
	Exact bool

	count    int // of the events that have been read
	options  Options
	clock    clock
	writers  []*writer
	suspects suspects
	others   []*column
	seen     [len(Fields)]bool
	notes    []string
}

// New returns an empty log.
func New(options Options) *Log {
	for f, name := range options.Fields {
		options.Fields[f] = cmp.Or(name, Fields[f])
	}
	l := &Log{options: options, clock: clock{unit: options.Unit, stated: options.Unit != 0}, suspects: newSuspects(options)}
	l.Locks.number("")
	return l
}

// File gives the file that an event is in.
func (l *Log) File(e *Event) *File { return l.writers[e.writer].file }

// Place gives the file and line of an event, as in "a.log:12".
func (l *Log) Place(e *Event) string { return l.File(e).place(e.Line) }

// Precision gives the length of the interval that an event's time stands for, in nanoseconds.
func (l *Log) Precision(e *Event) int64 { return l.writers[e.writer].precision }

// Compare orders events by time, and those of equal times as they were written.
func (l *Log) Compare(a, b *Event) int {
	if a.Time != b.Time {
		return cmp.Compare(a.Time, b.Time)
	}
	x, y := l.File(a), l.File(b)
	switch {
	case x != y: // A rotated log may be named in any order.
		return cmp.Or(cmp.Compare(x.Began, y.Began), cmp.Compare(x.number, y.number))
	case x.Order == NewestFirst:
		return cmp.Compare(b.Line, a.Line)
	}
	return cmp.Compare(a.Line, b.Line)
}

// Finish checks what can be told only from all the files together. It returns what a reader of the audit should know
// about how they were read.
func (l *Log) Finish() (notes []string, err error) {
	if l.Exact {
		return nil, nil
	}
	if l.count == 0 {
		return nil, l.nothingUnderstood()
	}
	l.gather()
	for f, name := range l.options.Fields {
		if !l.seen[f] && name != Fields[f] && !strings.EqualFold(name, Absent) {
			return nil, fmt.Errorf("no event has the field %q: check the spelling of --%s-field", name, Fields[f])
		}
	}
	if len(l.Locks.All) > 1 {
		if at := slices.IndexFunc(l.Events, lacksLock); at >= 0 {
			return nil, fmt.Errorf("%s: this %v names no lock, though other events do: add its %q, or write --lock-field %s if there is only one lock",
				l.Place(&l.Events[at]), l.Events[at].Kind, l.options.Fields[LockField], Absent)
		}
	}
	notes = slices.Concat(l.notes, l.clock.notes(), l.Locks.lookalikes("locks"), l.Clients.lookalikes("clients"))
	var unknown []string
	for _, f := range l.Files {
		switch {
		case f.Precision > 0:
			unknown = append(unknown, f.unknown...)
		case f.unknown != nil:
			notes = append(notes, fmt.Sprintf("%s has no event of a lock, but only others: %s.", f.Name, otherEvents(f.unknown)))
		default:
			notes = append(notes, f.Name+" has no event of a lock. If its clients did take the lock, they are not judged.")
		}
	}
	if unknown != nil {
		notes = append(notes, "Lines with other events were skipped: "+otherEvents(unknown)+".")
	}
	return notes, nil
}

// gather puts the events of all the files in one slice. It groups them by client as it goes, which costs little and
// leaves most logs in the order that the audit needs.
func (l *Log) gather() {
	var blocks [][]Event
	for _, f := range l.Files {
		blocks = append(blocks, f.blocks...)
		f.blocks = nil
	}
	next := make([]int, len(l.Clients.All)+1) // for each client, the index of its next event
	for _, block := range blocks {
		for _, e := range block {
			next[e.Client+1]++
		}
	}
	for client := range l.Clients.All {
		next[client+1] += next[client]
	}
	l.Events = make([]Event, l.count)
	for _, block := range blocks {
		for _, e := range block {
			l.Events[next[e.Client]] = e
			next[e.Client]++
		}
	}
}

// lacksLock excuses a crash, which may apply to all of a client's locks.
func lacksLock(e Event) bool { return e.Lock == Unnamed && e.Kind != Crash }

func (l *Log) nothingUnderstood() error {
	f := slices.MaxFunc(l.Files, func(a, b *File) int {
		return cmp.Or(cmp.Compare(len(a.unknown), len(b.unknown)), cmp.Compare(a.Skipped, b.Skipped))
	})
	switch {
	case f.Skipped+f.Understood == 0:
		return fmt.Errorf("%s is empty: name a log with the events of a lock", f.Name)
	case f.unknown != nil:
		return fmt.Errorf("%s has no event of a lock (%s), but only others: %s", f.Name, strings.Join(Kinds[:], ", "), otherEvents(f.unknown))
	case l.options.Pattern != nil:
		return fmt.Errorf("%s has no event of a lock: no line matches --pattern", f.Name)
	}
	return fmt.Errorf("%s has no event of a lock: it needs JSON, logfmt or CSV with the fields %q, %q and %q; "+
		"if yours have other names, give them with --time-field, --client-field and --event-field, and read any other form with --pattern",
		f.Name, l.options.Fields[TimeField], l.options.Fields[ClientField], l.options.Fields[EventField])
}

const mostUnknown = 5

func otherEvents(unknown []string) string {
	return words.List(unknown[:min(len(unknown), mostUnknown)]) + ". If one of these is an event of the lock, say so as in --events acquired=enter"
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
