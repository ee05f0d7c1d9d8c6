// Package property is the table of properties: what each is called, what it says, when it applies, and what a
// search needs in order to decide it. How a property is judged is written twice on purpose, in the executor and in the search.
package property

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// Kind tells the judges which rule to apply. The kind of a built-in property is also its name.
type Kind string

// The kinds of property.
const (
	Mutex          Kind = "mutex"
	NoDeadlock     Kind = "no-deadlock"
	NoStarvation   Kind = "no-starvation"
	FIFOFairness   Kind = "fifo-fairness"
	TimestampOrder Kind = "timestamp-order"
	Fencing        Kind = "fencing"
	Availability   Kind = "availability"
	Handover       Kind = "handover"
	Invariant      Kind = "invariant" // one of the author's, which every state must satisfy
	Reachable      Kind = "reachable" // one of the author's, which some state must satisfy
)

// ModelError stands in a trace where the property's name would, if the run ends in a model error.
const ModelError = "model-error"

// A Property is one row of the table, or one of an algorithm's own.
type Property struct {
	Name    string
	Kind    Kind
	Summary string // what it says, as a clause
	// History says that one state does not show a violation: the search must remember something of the run as well.
	History bool
	// Future says that a state violates the property by what can no longer follow it, so that it takes a search to judge
	// even one run.
	Future bool
	// Stopwatch says that the property is judged on runs of its own, in which its stopwatch lets time pass.
	Stopwatch bool
	// Deadlocks says that a deadlock violates the property, and Lassos that a fair endless run can.
	Deadlocks, Lassos bool

	// Since is the first trace format that knows the property, where that matters. An algorithm that is older than such
	// a property may have given its name to an invariant, and keeps it.
	Since int

	// The conditions under which the property is defined.
	needsTickets, needsPipelineOne, needsNoFaults, needsTokens bool
}

var table = []Property{
	{Kind: Mutex, Summary: "no more nodes are in the critical section at once than may be"},
	{Kind: NoDeadlock, Deadlocks: true, Summary: "while a request waits, something can still happen"},
	{Kind: NoStarvation, Deadlocks: true, Lassos: true, Summary: "in a fair run, every request is served in the end"},
	{
		Kind: FIFOFairness, History: true, needsPipelineOne: true, needsNoFaults: true,
		Summary: "a request that has arrived is served before any that is made later",
	},
	{
		Kind: TimestampOrder, needsTickets: true, needsPipelineOne: true,
		Summary: "requests are served in the order of their timestamps",
	},
	{
		Kind: Fencing, History: true, needsTokens: true,
		Summary: "no two entries share a token, and a request that is made after an entry gets a later token",
	},
	{Kind: Availability, Future: true, Since: 3, Summary: "a client that keeps trying can always get in again"},
	{
		Kind: Handover, History: true, Stopwatch: true, Since: 3,
		Summary: "while a request waits, the lock stands idle for at most max-idle ticks in a row",
	},
}

// BuiltIn lists the properties that are not an author's own.
func BuiltIn() []Property {
	rows := slices.Clone(table)
	for i := range rows {
		rows[i].Name = string(rows[i].Kind)
	}
	return rows
}

// All lists the built-in properties, and then the algorithm's own. It leaves out a property of tokens if the algorithm
// has none, so that an algorithm without them may use that name for an invariant. It also leaves out a newer property
// whose name the algorithm has taken.
func All(d *machine.Definition) []Property {
	all := slices.DeleteFunc(BuiltIn(), func(p Property) bool { return p.needsTokens && !d.HasTokens || p.shadowed(d) })
	for _, name := range d.Invariants {
		all = append(all, Property{Name: name, Kind: Invariant, Summary: "an invariant of the algorithm's own"})
	}
	for _, name := range d.Reachable {
		all = append(all, Property{Name: name, Kind: Reachable, Summary: "some run reaches such a state"})
	}
	return all
}

// shadowed reports whether the algorithm has a property of its own with the name of this newer built-in one.
func (p Property) shadowed(d *machine.Definition) bool {
	same := func(name string) bool { return scope.Fold(name) == p.Name }
	return p.Since > 0 && (slices.ContainsFunc(d.Invariants, same) || slices.ContainsFunc(d.Reachable, same))
}

// Names returns the name of each property.
func Names(properties []Property) (names []string) {
	for _, p := range properties {
		names = append(names, p.Name)
	}
	return names
}

// Own reports whether the property is a function of the author's, and not built in.
func (p Property) Own() bool { return p.Kind == Invariant || p.Kind == Reachable }

// Inapplicable returns why the property means nothing for an algorithm in a scope, or "" if it applies.
func (p Property) Inapplicable(d *machine.Definition, within scope.Scope) string {
	switch {
	case p.needsTickets && !d.HasTickets:
		return "the algorithm exposes no timestamp for a request"
	case p.needsTokens && !d.HasTokens:
		return "the algorithm exposes no fencing token"
	case p.needsTokens && (d.Capacity > 1 || d.Shared):
		return "it is defined for one holder at a time"
	case p.needsPipelineOne && within.Pipeline > 1:
		return "it is defined for pipeline 1 only"
	case p.needsNoFaults && within.Faulty():
		return "it is not defined under faults"
	case p.Stopwatch && within.MaxIdle == 0:
		return "it needs max-idle, the longest that the lock may stand idle"
	}
	return ""
}

// Unsuited returns why the property means nothing for an algorithm in any scope, or "".
func (p Property) Unsuited(d *machine.Definition) string {
	return p.Inapplicable(d, scope.Scope{MaxIdle: 1})
}

// Unasked reports whether Select chose the property although nobody asked for it, given the names that were asked for.
// Only its violation may then change an exit status or fail a test.
func (p Property) Unasked(asked []string) bool { return p.Future && len(asked) == 0 }

// Promised lists the built-in properties that the algorithm claims, and then its own. Some may not apply in a scope. An
// algorithm that names none claims all but handover, which means nothing without a number.
func Promised(d *machine.Definition) []Property {
	return slices.DeleteFunc(All(d), func(p Property) bool { return !p.promisedBy(d) })
}

func (p Property) promisedBy(d *machine.Definition) bool {
	if len(d.Promises) == 0 {
		return !p.Stopwatch
	}
	return p.Own() || slices.Contains(d.Promises, p.Name)
}

// usual reports whether the property is judged when none is asked for.
func (p Property) usual(d *machine.Definition, within scope.Scope) bool {
	switch {
	case p.Stopwatch && within.MaxIdle > 0:
		return true
	case p.Future && within.Faulty():
		return false // A dead server makes most locks unavailable, which is no news.
	}
	return p.promisedBy(d)
}

// Select returns the properties that are asked for, in the table's order. To ask for none is to ask for those that are
// Promised, less availability if the scope has faults, and with handover if it has a MaxIdle. To ask by name for one
// that does not apply is an error.
func Select(d *machine.Definition, asked []string, within scope.Scope) ([]Property, error) {
	if len(asked) == 0 {
		return slices.DeleteFunc(All(d), func(p Property) bool { return !p.usual(d, within) }), nil
	}
	all := All(d)
	for _, p := range BuiltIn() {
		if !slices.Contains(Names(all), p.Name) && !p.shadowed(d) {
			all = append(all, p) // To name it gets the reason why it does not apply.
		}
	}
	wanted := map[Property]bool{}
	for _, name := range asked {
		at, err := words.Match("property", name, Names(all))
		if err != nil {
			return nil, err
		}
		if all[at].Stopwatch && within.MaxIdle == 0 {
			return nil, fmt.Errorf("%s needs the longest that the lock may stand idle: add max-idle and max-delay, as in --max-idle 3 --max-delay 1", all[at].Name)
		}
		if reason := all[at].Inapplicable(d, within); reason != "" {
			return nil, fmt.Errorf("%s does not apply to %s here: %s; leave it out", all[at].Name, d.Name, reason)
		}
		wanted[all[at]] = true
	}
	return slices.DeleteFunc(All(d), func(p Property) bool { return !wanted[p] }), nil
}

// CheckNames refuses an algorithm whose name, or the name of one of whose properties, could not be asked for.
func CheckNames(d *machine.Definition) error {
	if strings.TrimSpace(d.Name) == "" {
		return errors.New("it has no name: give Define one")
	}
	for _, promise := range d.Promises {
		at := slices.Index(Names(BuiltIn()), promise)
		if at < 0 {
			return fmt.Errorf("in Promises, %w", words.Unknown("built-in property", promise, Names(BuiltIn())))
		}
		promised := BuiltIn()[at]
		if promised.shadowed(d) {
			return fmt.Errorf("it promises %s, but has given that name to a property of its own: rename that one", promise)
		}
		if reason := promised.Unsuited(d); reason != "" {
			return fmt.Errorf("it promises %s, but %s: take that out of Promises", promise, reason)
		}
	}
	names := append([]string{ModelError}, Names(All(d))...)
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("the property name %q is taken: choose another", name)
		}
		if strings.TrimSpace(name) == "" || strings.Contains(name, ",") {
			return fmt.Errorf("the property name %q is empty or has a comma: choose another", name)
		}
	}
	return nil
}
