// Package toy is for tests alone. It makes algorithms of a few lines, each of which shows one rule, and drives them
// through package schedules.
package toy

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

type (
	// Vars is the state of a node.
	Vars struct {
		Count int
		Clock model.Clock
		Stamp model.Timestamp
	}
	// Note is a message.
	Note struct {
		Text string
		Time model.Timestamp
	}
)

// Short names for the types that a toy is written in.
//
//nolint:revive // Each is the type of package model that has its name.
type (
	Spec    = model.Spec[Vars, Note]
	Effects = model.Effects[Note]
	Handler = model.Handler[Vars, Note]
	Action  = model.Action[Vars, Note]
	View    = model.View[Vars, Note]
	Steps   = []schedules.Step
)

// Define gives a toy handlers that do nothing where it has none.
func Define(spec Spec) model.Algorithm {
	if spec.Init == nil {
		spec.Init = func(n model.Node) (Vars, Effects) { return Nothing(n, Vars{}) }
	}
	if spec.Request == nil {
		spec.Request = Nothing
	}
	if spec.Exit == nil {
		spec.Exit = Nothing
	}
	if spec.Receive == nil {
		spec.Receive = OnReceipt(Nothing)
	}
	return model.Define("toy", spec)
}

// Nothing is a handler that changes nothing.
func Nothing(_ model.Node, s Vars) (_ Vars, out Effects) { return s, out }

// Enter is a handler that enters.
func Enter(_ model.Node, s Vars) (_ Vars, out Effects) {
	out.Enter()
	return s, out
}

// EnterIfWaiting is a handler that enters if a request waits.
func EnterIfWaiting(n model.Node, s Vars) (Vars, Effects) {
	if n.Waiting() {
		return Enter(n, s)
	}
	return Nothing(n, s)
}

// Count is a handler that adds one to Count.
func Count(_ model.Node, s Vars) (_ Vars, out Effects) {
	s.Count++
	return s, out
}

// Flip is a handler that turns Count from 0 to 1 and back.
func Flip(_ model.Node, s Vars) (_ Vars, out Effects) {
	s.Count = 1 - s.Count
	return s, out
}

// Tick is a handler that ticks the clock and keeps its time.
func Tick(_ model.Node, s Vars) (_ Vars, out Effects) {
	s.Clock.Tick()
	s.Stamp = s.Clock.Now()
	return s, out
}

// Sends returns a handler that sends a note with each text.
func Sends(to model.NodeID, texts ...string) Handler {
	return func(_ model.Node, s Vars) (_ Vars, out Effects) {
		for _, text := range texts {
			out.Send(to, Note{Text: text})
		}
		return s, out
	}
}

// OnReceipt makes a Receive handler that ignores the message.
func OnReceipt(do Handler) func(model.Node, Vars, model.NodeID, Note) (Vars, Effects) {
	return func(n model.Node, s Vars, _ model.NodeID, _ Note) (Vars, Effects) { return do(n, s) }
}

// Offers has node 0 offer actions all the time.
func Offers(all ...Action) func(model.Node, Vars) []Action {
	return func(n model.Node, _ Vars) []Action {
		if n.ID() != 0 {
			return nil
		}
		return all
	}
}

// BuiltIn finds a built-in algorithm.
func BuiltIn(t *testing.T, name string) model.Algorithm {
	t.Helper()
	algorithm, ok := algos.Lookup(name)
	if !ok {
		t.Fatalf("no algorithm is called %q", name)
	}
	return algorithm
}

// Ask is a request step.
func Ask(node int) schedules.Step { return schedules.Step{Kind: schedules.Request, Node: node} }

// Leave is an exit step.
func Leave(node int) schedules.Step { return schedules.Step{Kind: schedules.Exit, Node: node} }

// Crash is a crash step.
func Crash(node int) schedules.Step { return schedules.Step{Kind: schedules.Crash, Node: node} }

// Act is an action step.
func Act(node int, name string) schedules.Step {
	return schedules.Step{Kind: schedules.Action, Node: node, Action: name}
}

// Deliver is a delivery.
func Deliver(from, to, send int) schedules.Step {
	return schedules.Step{Kind: schedules.Deliver, From: from, Node: to, Send: send}
}

// Lose is the loss of a message.
func Lose(from, to, send int) schedules.Step {
	return schedules.Step{Kind: schedules.Lose, From: from, Node: to, Send: send}
}

// Duplicate is a delivery that leaves the message in flight.
func Duplicate(from, to, send int) schedules.Step {
	return schedules.Step{Kind: schedules.Duplicate, From: from, Node: to, Send: send}
}

// Scopes of two nodes.
var (
	Pair = schedules.Scope{Nodes: 2}
	// Soloist leaves node 1 without requests, which keeps lists of possible steps short.
	Soloist    = schedules.Scope{PerNode: []int{1, 0}}
	Reordering = schedules.Scope{PerNode: []int{1, 0}, Network: schedules.Reorder}
	Endless    = schedules.Scope{Nodes: 2, Requests: schedules.Unbounded}
)

// After returns the run that has taken the steps.
func After(t *testing.T, algorithm model.Algorithm, scope schedules.Scope, taken ...schedules.Step) *schedules.Run {
	t.Helper()
	run, err := schedules.Start(algorithm, scope)
	if err != nil {
		t.Fatal(err)
	}
	Take(t, run, taken...)
	return run
}

// Take takes steps that must be possible.
func Take(t *testing.T, run *schedules.Run, taken ...schedules.Step) {
	t.Helper()
	for _, step := range taken {
		if err := run.Take(step); err != nil {
			t.Fatalf("step %d (%v): %v", run.Len()+1, step, err)
		}
	}
}

// Replay replays a trace that must fit the algorithm.
func Replay(t *testing.T, algorithm model.Algorithm, trace schedules.Trace) schedules.Replayed {
	t.Helper()
	replayed, err := schedules.Replay(algorithm, trace)
	if err != nil {
		t.Fatal(err)
	}
	return replayed
}

// WantEqual compares two values.
func WantEqual[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// WantPossible compares the possible steps, in order.
func WantPossible(t *testing.T, run *schedules.Run, want ...schedules.Step) {
	t.Helper()
	WantEqual(t, "possible steps", want, run.Possible())
}

// WantText looks for a part of a text.
func WantText(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q lacks %q", text, part)
	}
}

// WantError looks for a part of an error.
func WantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", part)
	}
	WantText(t, err.Error(), part)
}

// WantModelError looks for a part of a model error.
func WantModelError(t *testing.T, err error, part string) {
	t.Helper()
	if _, ok := errors.AsType[*schedules.ModelError](err); !ok {
		t.Fatalf("got %v, want a model error", err)
	}
	WantError(t, err, part)
}

// WantRefused checks that a step is refused, and changes nothing.
func WantRefused(t *testing.T, run *schedules.Run, step schedules.Step, why string) {
	t.Helper()
	key := run.StateKey()
	length := run.Len()
	WantError(t, run.Take(step), why)
	if run.StateKey() != key || run.Len() != length {
		t.Errorf("the refused step (%v) changed the run", step)
	}
}

// WantBreaks compares how a property is broken, where "" means that it is not.
func WantBreaks(t *testing.T, run *schedules.Run, property, how string) {
	t.Helper()
	got, err := run.Breaks(property)
	if err != nil {
		t.Fatal(err)
	}
	WantEqual(t, property, how, got)
}

// TwoInside is a run in which Lamport's algorithm lets two nodes in.
var TwoInside = schedules.Trace{
	Algorithm: "lamport", Scope: schedules.Scope{Nodes: 2, Network: schedules.Reorder}, Property: "mutex",
	Steps: Steps{Ask(0), Ask(1), Deliver(1, 0, 1), Deliver(0, 1, 2), Deliver(0, 1, 1), Deliver(1, 0, 2)},
}

// Show returns a run in a format.
func Show(t *testing.T, algorithm model.Algorithm, trace schedules.Trace, format schedules.Format) string {
	t.Helper()
	var out strings.Builder
	if err := schedules.Show(&out, algorithm, trace, schedules.ShowOptions{Format: format}); err != nil {
		t.Fatal(err)
	}
	return strings.Join(strings.Fields(out.String()), " ")
}
