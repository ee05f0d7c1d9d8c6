package scope

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
)

// A Field describes one setting of a scope.
type Field struct {
	Flag string // without the dashes in front
	Help string // for the flag, with the name of its value in backquotes
	// Switch says that the field is on or off. Its flag needs no value, and its Text is "true" or "false".
	Switch bool

	usual    string // the value that names and command lines leave out, or noUsual
	required bool   // a scope's JSON must have the field, even at its usual value
	since    int    // the first trace format that has the field, if that is not 1
	value    func(*Scope) value
}

// noUsual marks a field that is always shown. No field can have it as its value.
const noUsual = "\x00"

// Fields lists the settings of a scope, in the order in which they are shown.
var Fields = slices.Concat([]Field{
	{
		Flag: "nodes", Help: "the system has `N` nodes (default 3, or the servers and 2 clients)", usual: noUsual, required: true,
		value: func(s *Scope) value { return number{n: &s.Nodes, least: 2, most: topology.MaxNodes} },
	},
	{
		Flag: "requests", usual: noUsual, required: true,
		Help:  "each client asks up to `K` times: a number, one for each node as in 2,0, or unbounded (default 1)",
		value: func(s *Scope) value { return (*requests)(s) },
	},
	{
		Flag: "pipeline", Help: "a client may have `K` requests open at once (default 1)", usual: "1", required: true,
		value: func(s *Scope) value { return number{n: &s.Pipeline, least: 1, most: MostCount} },
	},
	{
		Flag: "network", Help: "the `ORDER` in which links deliver: fifo or reorder (default fifo)", usual: noUsual, required: true,
		value: func(s *Scope) value { return word{(*string)(&s.Network)} },
	},
	{
		Flag: "topology", usual: topology.Complete, required: true,
		Help:  "the `GRAPH`: complete, ring, line, star, tree, or edges as in 0-1,1-2 (default complete)",
		value: func(s *Scope) value { return word{&s.Topology} },
	},
}, taggedFields(), []Field{{
	Flag: "faults-at", since: 2,
	Help:  "only these `NODES` crash, restart, pause, jump or lag: clients, servers, or a list as in 0,2 (default: all)",
	value: func(s *Scope) value { return word{&s.FaultsAt} },
}})

// taggedFields makes a row for each field of Scope that has a flag tag.
func taggedFields() (fields []Field) {
	for tagged := range reflect.TypeFor[Scope]().Fields() {
		flag := tagged.Tag.Get("flag")
		if flag == "" {
			continue
		}
		since, _ := strconv.Atoi(tagged.Tag.Get("since"))
		place := func(s *Scope) any { return reflect.ValueOf(s).Elem().FieldByIndex(tagged.Index).Addr().Interface() }
		if tagged.Type.Kind() == reflect.Bool {
			fields = append(fields, Field{
				Flag: flag, Help: tagged.Tag.Get("help"), Switch: true, usual: "false", since: since,
				value: func(s *Scope) value { return toggle{place(s).(*bool)} },
			})
			continue
		}
		// A budget of 0 means what it says. A bound of 0 would be read as no bound, so its flag refuses 0.
		least := 1
		if About(Kind(flag)).Fault {
			least = 0
		}
		fields = append(fields, Field{
			Flag: flag, Help: strings.Replace(tagged.Tag.Get("help"), "K", "`K`", 1), usual: "0", since: since,
			value: func(s *Scope) value {
				return number{n: place(s).(*int), least: least, most: MostCount, optional: true}
			},
		})
	}
	return fields
}

// FieldOf finds the field that has a flag. The flag of a fault's budget is the fault's Kind.
func FieldOf(flag string) (Field, bool) {
	if at := slices.IndexFunc(Fields, func(f Field) bool { return f.Flag == flag }); at >= 0 {
		return Fields[at], true
	}
	return Field{}, false
}

// Key returns the field's key in JSON.
func (f Field) Key() string { return strings.ReplaceAll(f.Flag, "-", "_") }

// Set gives the field the value of its flag. The text has no outer spaces, and the error names the cure.
func (f Field) Set(s *Scope, text string) error { return f.value(s).set(text) }

// Text returns the field's value as its flag takes it.
func (f Field) Text(s Scope) string { return f.value(&s).text() }

// shown lists the fields that are not at their usual values, in a scope whose defaults are filled in.
func (s Scope) shown() []Field {
	return slices.DeleteFunc(slices.Clone(Fields), func(f Field) bool { return f.Text(s) == f.usual })
}

// Args gives the flags that select a scope whose defaults are filled in. Those that every scope has come first.
func (s Scope) Args() []string {
	var always, others []string
	for _, f := range s.shown() {
		switch {
		case f.usual == noUsual:
			always = append(always, "--"+f.Flag, f.Text(s))
		case f.Switch:
			others = append(others, "--"+f.Flag)
		default:
			others = append(others, "--"+f.Flag, f.Text(s))
		}
	}
	return append(always, others...)
}

// RequestsText gives the requests as their flag takes them: "1", "2,0" or "unbounded".
func (s Scope) RequestsText() string { return (*requests)(&s).text() }

// String gives the scope in words, as in "2 nodes × 1 request, reorder".
func (s Scope) String() string {
	if normal, err := s.Normal(); err == nil {
		s = normal
	}
	parts := []string{fmt.Sprintf("%d nodes × %s", s.Nodes, words.Count(s.Requests, "request"))}
	if s.Requests == Unbounded {
		parts[0] = fmt.Sprintf("%d nodes × unbounded requests", s.Nodes)
	} else if s.PerNode != nil {
		parts[0] = fmt.Sprintf("%d nodes with requests %s", s.Nodes, s.RequestsText())
	}
	for _, f := range s.shown()[sizeFields:] {
		parts = append(parts, f.Phrase(s))
	}
	return strings.Join(parts, ", ")
}

// Phrase gives a field that is not at its usual value in words: "lose 1", "reorder" or "partition".
func (f Field) Phrase(s Scope) string {
	if f.Switch {
		return f.Flag
	}
	return strings.TrimPrefix(f.Flag+" ", "network ") + f.Text(s)
}

// sizeFields is how many of the first fields make up a scope's size: the nodes and the requests.
const sizeFields = 2

// FileName gives the scope's part of the name of a file, as in "2x1-reorder-lose1".
func (s Scope) FileName() string {
	s, _ = s.Normal() // Whoever writes the file reports a bad scope.
	safe := func(text string) string { return words.FileWord(strings.ReplaceAll(text, ",", "_")) }
	parts := []string{fmt.Sprintf("%dx%s", s.Nodes, safe(s.RequestsText()))}
	for _, f := range s.shown()[sizeFields:] {
		if f.Switch {
			parts = append(parts, f.Flag)
			continue
		}
		// The value of a network or a topology speaks for itself.
		label := strings.NewReplacer("network", "", "topology", "", "faults-at", "at-").Replace(f.Flag)
		parts = append(parts, label+safe(f.Text(s)))
	}
	return strings.Join(parts, "-")
}
