// Package samples has runs that are hard to draw. The tests of the pictures and the tests in a browser share them.
package samples

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A Run is a trace, and the algorithm that takes it.
type Run struct {
	Algorithm model.Algorithm
	Trace     schedules.Trace
}

// Show gives the run in a format.
func (r Run) Show(t *testing.T, format schedules.Format) string {
	t.Helper()
	var out strings.Builder
	must(t, schedules.Show(&out, r.Algorithm, r.Trace, schedules.ShowOptions{Format: format, Verbose: true}))
	return out.String()
}

// Save writes the run into a folder, and returns the file's path.
func (r Run) Save(t *testing.T, dir, name string, format schedules.Format) string {
	t.Helper()
	path := filepath.Join(dir, name+"."+string(format))
	must(t, os.WriteFile(path, []byte(r.Show(t, format)), 0o666))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Deadlock is the deadlock of Lamport's algorithm, in which one reply overtakes another.
func Deadlock(t *testing.T) Run {
	return Run{toy.BuiltIn(t, "lamport"), schedules.Trace{
		Property: "no-deadlock", Scope: schedules.Scope{PerNode: []int{2, 0}, Pipeline: 2, Network: schedules.Reorder},
		Steps: []schedules.Step{
			toy.Ask(0), toy.Ask(0), toy.Deliver(0, 1, 1), toy.Deliver(0, 1, 2), toy.Deliver(1, 0, 2), toy.Deliver(1, 0, 1), toy.Leave(0), toy.Deliver(0, 1, 3),
		},
	}}
}

// Tiny returns an algorithm that does nothing, to be filled in.
func Tiny[S, M any]() model.Spec[S, M] {
	rest := func(_ model.Node, s S) (_ S, out model.Effects[M]) { return s, out }
	return model.Spec[S, M]{
		Init:    func(model.Node) (s S, out model.Effects[M]) { return s, out },
		Request: rest, Exit: rest,
		Receive: func(n model.Node, s S, _ model.NodeID, _ M) (S, model.Effects[M]) { return rest(n, s) },
	}
}

// Favouritism is a loop in which node 0 answers node 1 again and again, and never node 2.
func Favouritism() Run {
	spec := Tiny[struct{}, string]()
	spec.Init = func(n model.Node) (s struct{}, out model.Effects[string]) {
		if n.ID() == 0 {
			out.Send(0, "TICK") // which keeps the starvation from being a deadlock
		}
		return s, out
	}
	spec.Request = func(_ model.Node, s struct{}) (_ struct{}, out model.Effects[string]) {
		out.Send(0, "ASK")
		return s, out
	}
	spec.Receive = func(_ model.Node, s struct{}, from model.NodeID, m string) (_ struct{}, out model.Effects[string]) {
		switch {
		case m == "GO":
			out.Enter()
		case from == 0:
			out.Send(0, "TICK")
		case from == 1:
			out.Send(1, "GO")
		}
		return s, out
	}
	return Run{model.Define("favouritism", spec), schedules.Trace{
		Property: "no-starvation", Scope: schedules.Scope{Requests: schedules.Unbounded}, LoopStart: 4,
		Steps: []schedules.Step{
			toy.Ask(1), toy.Ask(2), toy.Deliver(2, 0, 1), toy.Deliver(1, 0, 1), toy.Deliver(0, 1, 1), toy.Deliver(0, 0, 1), toy.Leave(1), toy.Ask(1),
		},
	}}
}

// Awkward is text that would break out of every format.
const Awkward = "</script><b x=\"1\">'&amp; \x1b[31m\u009b互斥锁]]>"

// AwkwardShown is how people see it.
const AwkwardShown = `</script><b x="1">'&amp; \x1b[31m\u009b互斥锁]]>`

type notebook struct{ Note备注 string }

// Chatter puts text everywhere that an author can. It sends from Init, to itself, and twice at once on one link.
func Chatter(text string) model.Algorithm {
	spec := Tiny[notebook, string]()
	spec.Init = func(n model.Node) (s notebook, out model.Effects[string]) {
		out.Send(n.ID(), "self "+text)
		out.SendAll(n.Peers(), "message "+text)
		out.SendAll(n.Peers(), "hello")
		return s, out
	}
	spec.Actions = func(model.Node, notebook) []model.Action[notebook, string] {
		return []model.Action[notebook, string]{{Name: "action " + text, Do: func(n model.Node, _ notebook) (_ notebook, out model.Effects[string]) {
			out.Send(n.ID(), "tick")
			return notebook{"variable " + text}, out
		}}}
	}
	spec.Invariants = map[string]func(model.View[notebook, string]) error{"invariant " + text: func(v model.View[notebook, string]) error {
		if v.Vars(0).Note备注 != "" {
			return errors.New("complaint " + text)
		}
		return nil
	}}
	return model.Define("algorithm "+text, spec)
}

// AwkwardRun shows the awkward text in every role.
func AwkwardRun() Run {
	return Run{Chatter(Awkward), schedules.Trace{
		Property: "invariant " + Awkward, Scope: schedules.Scope{Nodes: 2, Network: schedules.Reorder},
		Steps: []schedules.Step{toy.Deliver(0, 1, 2), toy.Deliver(0, 1, 1), toy.Deliver(1, 1, 1), {Kind: schedules.Action, Action: "action " + Awkward}},
	}}
}

// Walk takes random steps, and faults less often than others, until there is none, or one fails or is cut.
func Walk(t *testing.T, algorithm model.Algorithm, scope schedules.Scope, seed uint64, length int) Run {
	t.Helper()
	run, err := schedules.Start(algorithm, scope)
	must(t, err)
	random := rand.New(rand.NewPCG(seed, 0))
	for run.Len() < length {
		possible := run.Possible()
		if len(possible) == 0 {
			break
		}
		step := possible[random.IntN(len(possible))]
		if slices.Contains([]schedules.StepKind{schedules.Lose, schedules.Duplicate, schedules.Crash}, step.Kind) && random.IntN(5) > 0 {
			continue
		}
		if err := run.Take(step); err != nil {
			break
		}
	}
	trace := schedules.Trace{Scope: scope, Steps: run.Steps()}
	replayed, err := schedules.Replay(algorithm, trace)
	must(t, err)
	if replayed.Outcome == schedules.Broken { // such a run is shown only up to there
		trace.Steps = trace.Steps[:replayed.Step]
	}
	return Run{algorithm, trace}
}

// Faulty loses a message, crashes a node that has messages coming, and ends in a model error.
func Faulty() Run {
	fault := func(kind schedules.StepKind, step schedules.Step) schedules.Step {
		step.Kind = kind
		return step
	}
	spec := Tiny[int, string]()
	spec.Request = func(n model.Node, s int) (_ int, out model.Effects[string]) {
		out.SendAll(n.Peers(), "ASK")
		return s, out
	}
	spec.Receive = func(_ model.Node, s int, from model.NodeID, m string) (_ int, out model.Effects[string]) {
		if m == "GO" {
			out.Enter()
		} else {
			out.Send(from, "GO")
		}
		return s + 1, out
	}
	return Run{model.Define("trusting", spec), schedules.Trace{
		Property: "model-error", Scope: schedules.Scope{Lose: 1, Duplicate: 1, Crash: 1},
		Steps: []schedules.Step{
			toy.Ask(0), toy.Ask(2), toy.Ask(1), fault(schedules.Lose, toy.Deliver(1, 0, 1)), {Kind: schedules.Crash, Node: 2},
			toy.Deliver(2, 1, 1), toy.Deliver(0, 1, 1), fault(schedules.Duplicate, toy.Deliver(1, 0, 2)), toy.Deliver(1, 0, 2),
		},
	}}
}

// Long has 200 steps among seven nodes.
func Long(t *testing.T) Run {
	return Walk(t, toy.BuiltIn(t, "ricart-agrawala"), schedules.Scope{Nodes: 7, Requests: schedules.Unbounded, Network: schedules.Reorder}, 1, 200)
}
