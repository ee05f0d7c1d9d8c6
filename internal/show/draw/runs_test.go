package draw_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

var gallery = flag.String("gallery", "", "a folder in which to leave the sample runs' pictures, to look at")

// A sample is a run to draw.
type sample struct {
	algorithm model.Algorithm
	trace     schedules.Trace
}

func (s sample) show(t *testing.T, format schedules.Format) string {
	t.Helper()
	var out strings.Builder
	must(t, schedules.Show(&out, s.algorithm, s.trace, schedules.ShowOptions{Format: format, Verbose: true}))
	return out.String()
}

// save writes the run into a folder, and returns the file's path.
func (s sample) save(t *testing.T, dir, name string, format schedules.Format) string {
	t.Helper()
	path := filepath.Join(dir, name+"."+string(format))
	must(t, os.WriteFile(path, []byte(s.show(t, format)), 0o666))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func builtIn(t *testing.T, name string) model.Algorithm {
	t.Helper()
	algorithm, found := algos.Lookup(name)
	if !found {
		t.Fatalf("there is no algorithm %s", name)
	}
	return algorithm
}

func request(node int) schedules.Step { return schedules.Step{Kind: schedules.Request, Node: node} }
func exit(node int) schedules.Step    { return schedules.Step{Kind: schedules.Exit, Node: node} }

func deliver(from, to, send int) schedules.Step {
	return schedules.Step{Kind: schedules.Deliver, From: from, Node: to, Send: send}
}

func deadlock(t *testing.T) sample {
	return sample{builtIn(t, "lamport"), schedules.Trace{
		Property: "no-deadlock", Scope: schedules.Scope{PerNode: []int{2, 0}, Pipeline: 2, Network: schedules.Reorder},
		Steps: []schedules.Step{
			request(0), request(0), deliver(0, 1, 1), deliver(0, 1, 2), deliver(1, 0, 2), deliver(1, 0, 1), exit(0), deliver(0, 1, 3),
		},
	}}
}

func twoInside(t *testing.T) sample {
	return sample{builtIn(t, "lamport"), schedules.Trace{
		Property: "mutex", Scope: schedules.Scope{Nodes: 2, Network: schedules.Reorder},
		Steps: []schedules.Step{request(0), request(1), deliver(1, 0, 1), deliver(0, 1, 2), deliver(0, 1, 1), deliver(1, 0, 2)},
	}}
}

// tiny returns an algorithm that does nothing, to be filled in.
func tiny[S, M any]() model.Spec[S, M] {
	rest := func(_ model.Node, s S) (_ S, out model.Effects[M]) { return s, out }
	return model.Spec[S, M]{
		Init:    func(model.Node) (s S, out model.Effects[M]) { return s, out },
		Request: rest, Exit: rest,
		Receive: func(n model.Node, s S, _ model.NodeID, _ M) (S, model.Effects[M]) { return rest(n, s) },
	}
}

// favouritism is a loop in which node 0 answers node 1 again and again, and never node 2.
func favouritism() sample {
	spec := tiny[struct{}, string]()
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
	return sample{model.Define("favouritism", spec), schedules.Trace{
		Property: "no-starvation", Scope: schedules.Scope{Requests: schedules.Unbounded}, LoopStart: 4,
		Steps: []schedules.Step{
			request(1), request(2), deliver(2, 0, 1), deliver(1, 0, 1), deliver(0, 1, 1), deliver(0, 0, 1), exit(1), request(1),
		},
	}}
}

// awkward is text that would break out of every format.
const awkward = "</script><b x=\"1\">'&amp; \x1b[31m\u009b互斥锁]]>"

// awkwardShown is how people see it.
const awkwardShown = `</script><b x="1">'&amp; \x1b[31m\u009b互斥锁]]>`

type notebook struct{ Note备注 string }

// chatter puts text everywhere that an author can. It sends from Init, to itself, and twice at once on one link.
func chatter(text string) model.Algorithm {
	spec := tiny[notebook, string]()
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

func awkwardRun() sample {
	return sample{chatter(awkward), schedules.Trace{
		Property: "invariant " + awkward, Scope: schedules.Scope{Nodes: 2, Network: schedules.Reorder},
		Steps: []schedules.Step{deliver(0, 1, 2), deliver(0, 1, 1), deliver(1, 1, 1), {Kind: schedules.Action, Action: "action " + awkward}},
	}}
}

// walk takes random steps, and faults less often than others, until there is none, or one fails or is cut.
func walk(t *testing.T, algorithm model.Algorithm, scope schedules.Scope, seed uint64, length int) sample {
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
	return sample{algorithm, trace}
}

// faulty loses a message, crashes a node that has messages coming, and ends in a model error.
func faulty() sample {
	fault := func(kind schedules.StepKind, step schedules.Step) schedules.Step {
		step.Kind = kind
		return step
	}
	spec := tiny[int, string]()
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
	return sample{model.Define("trusting", spec), schedules.Trace{
		Property: "model-error", Scope: schedules.Scope{Lose: 1, Duplicate: 1, Crash: 1},
		Steps: []schedules.Step{
			request(0), request(2), request(1), fault(schedules.Lose, deliver(1, 0, 1)), {Kind: schedules.Crash, Node: 2},
			deliver(2, 1, 1), deliver(0, 1, 1), fault(schedules.Duplicate, deliver(1, 0, 2)), deliver(1, 0, 2),
		},
	}}
}

func long(t *testing.T) sample {
	return walk(t, builtIn(t, "ricart-agrawala"), schedules.Scope{Nodes: 7, Requests: schedules.Unbounded, Network: schedules.Reorder}, 1, 200)
}

func samples(t *testing.T) map[string]sample {
	all := map[string]sample{
		"deadlock": deadlock(t), "two-inside": twoInside(t), "loop": favouritism(), "awkward": awkwardRun(),
		"faulty": faulty(), "long": long(t),
		"paused": kept(t, "format-2/pause"), "restarted": kept(t, "format-2/restart"), "notice": kept(t, "format-2/notice"),
		"empty":   {builtIn(t, "lamport"), schedules.Trace{}},
		"crowd":   walk(t, builtIn(t, "ricart-agrawala"), schedules.Scope{Nodes: 50}, 1, 12),
		"wide":    walk(t, chatter(strings.Repeat("互斥锁WM", 8)), schedules.Scope{Nodes: 5, Network: schedules.Reorder, Lose: 3, Crash: 1}, 2, 30),
		"endless": walk(t, chatter(strings.Repeat("long ", 400)), schedules.Scope{Nodes: 2}, 1, 6),
	}
	for seed, algorithm := range algos.All() {
		scope := schedules.Scope{Nodes: 3 + seed%2*4, Requests: 3}
		if seed%3 == 0 {
			scope.Network, scope.Lose, scope.Duplicate, scope.Crash = schedules.Reorder, 1, 1, 1
		}
		for _, scope.Topology = range []string{"complete", "tree", "ring"} {
			if _, err := scope.Resolve(algorithm); err == nil {
				all[algorithm.Name()] = walk(t, algorithm, scope, uint64(seed), 50)
				break
			}
		}
	}
	return all
}
