package locklog

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/turnstile-mc/turnstile/internal/base/words"
)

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

// Absent is the name for a field that a log does not have, although it may use the default name for something else.
const Absent = "none"

// The places, other than a field, from which a client can take its name.
const (
	FromFile   = "file"
	FromPrefix = "prefix"
)

// Options say how a log spells things.
type Options struct {
	// Fields replaces the default names that it does not leave empty.
	Fields row
	// Events maps further words, in lower case, to the events that they mean.
	Events map[string]Kind
	// Unit is that of the times that are numbers. If it is zero, they must look like Unix times, or else count as seconds.
	Unit time.Duration
	// ClientFrom is FromFile, FromPrefix or empty. That name goes before the client's field, if a line has both.
	ClientFrom string
	// Pattern reads lines of any other form. Its groups have the default names of the fields.
	Pattern *regexp.Regexp
	// Ignore matches lines that are known to be no events. It never hides one that can be read.
	Ignore *regexp.Regexp
}

// ParseEvents reads a list such as "acquired=enter,released=exit" into the options.
func (o *Options) ParseEvents(list string) error {
	if o.Events == nil {
		o.Events = map[string]Kind{}
	}
	for pair := range strings.SplitSeq(strings.TrimSuffix(list, ","), ",") {
		word, meaning, found := strings.Cut(pair, "=")
		word = fold(word)
		if !found || word == "" {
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

// ParsePattern reads a regular expression with named groups into the options.
func (o *Options) ParsePattern(text string) (err error) {
	o.Pattern, err = regexp.Compile(text)
	if err != nil {
		return err
	}
	for _, name := range o.Pattern.SubexpNames() {
		if name != "" && !slices.Contains(Fields[:], name) {
			return words.Unknown("group", name, Fields[:])
		}
	}
	if o.Pattern.SubexpIndex(Fields[EventField]) < 0 {
		return fmt.Errorf("name its groups, as in %s", `^(?P<time>\S+) (?P<client>\S+) (?P<event>\w+)`)
	}
	return nil
}

func fold(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

func (o *Options) kindOf(word string) (Kind, bool) {
	if at := slices.Index(Kinds[:], word); at >= 0 && o.Events == nil {
		return Kind(at), true
	}
	word = fold(word)
	if kind, known := o.Events[word]; known {
		return kind, true
	}
	at := slices.Index(Kinds[:], word)
	return Kind(at), at >= 0
}

func (o *Options) isEvent(word string) bool {
	_, known := o.kindOf(word)
	return known
}

func (o *Options) fieldNamed(name string) (Field, bool) {
	name = strings.TrimSpace(name)
	for f := range o.Fields {
		if len(o.Fields[f]) == len(name) && strings.EqualFold(o.Fields[f], name) {
			return Field(f), true
		}
	}
	return 0, false
}

// key returns a field's own name in lower case, without those of its groups.
func (o *Options) key(f Field) string {
	path := o.Fields[f]
	return strings.ToLower(path[strings.LastIndexByte(path, '.')+1:])
}
