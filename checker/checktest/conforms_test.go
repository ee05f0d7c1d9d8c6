package checktest_test

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/algos/ricartagrawala"
	"github.com/turnstile-mc/turnstile/checker/checktest"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

var permission = model.Define("ricart-agrawala", ricartagrawala.Spec())

func TestTheServiceConforms(t *testing.T) {
	got := checktest.Conforms(t, permission, schedules.Scope{Nodes: 3}, startService(""))
	if !got.Complete || got.States != 2049 || got.Answers == 0 { // the count of the full search
		t.Errorf("the coverage is %+v", got)
	}
	requests := slow.Cases(2, schedules.Unbounded)
	checktest.Conforms(t, permission, schedules.Scope{Nodes: 2, Requests: requests, Network: schedules.Reorder}, startService(""))
}

func TestEachSeededBugIsCaughtInAShortRun(t *testing.T) {
	for bug, shown := range map[string]string{
		"one reply is enough":               "the model does nothing\n  the code  ENTERS",
		"the clock ignores requests":        "the code  sends REQUEST(1)",
		"the clock stands in for the stamp": "the model does nothing\n  the code  sends REPLY",
		"ties are not broken":               "the model does nothing\n  the code  sends REPLY",
		"deferred peers are never cleared":  "the model does nothing\n  the code  sends REPLY",
	} {
		t.Run(bug, func(t *testing.T) {
			output := wantFailure(t, func(t testing.TB) {
				checktest.Conforms(t, permission, schedules.Scope{Nodes: 2, Requests: 2}, startService(bug))
				checktest.Conforms(t, permission, schedules.Scope{Nodes: 3}, startService(bug))
			}, shown)
			_, trace := savedTrace(t, output)
			if len(trace.Steps) > 12 || !strings.Contains(output, fmt.Sprintf("in step %d,", len(trace.Steps))) {
				t.Errorf("the run has %d steps:\n%s", len(trace.Steps), output)
			}
		})
	}
}

// echo has each occasion that a Spec can have. A client enters, is refused or is revoked as its timer and messages go.
func echo() model.Spec[int, string] {
	type effects = model.Effects[string]
	say := func(word string) model.Handler[int, string] {
		return func(n model.Node, s int) (_ int, out effects) {
			out.Send(1-n.ID(), word)
			out.StopTimer("t")
			return s, out
		}
	}
	return model.Spec[int, string]{
		Shared: true, Exit: say("exit"), Cancel: say("cancel"), Recover: say("recover"),
		Init: func(model.Node) (s int, out effects) { return s, out },
		Request: func(n model.Node, s int) (_ int, out effects) {
			out.Send(1-n.ID(), fmt.Sprint("shared ", n.Shared()))
			out.SetTimer("t", 2)
			return s, out
		},
		Receive: func(_ model.Node, s int, _ model.NodeID, _ string) (_ int, out effects) { return s, out },
		Down:    func(n model.Node, s int, _ model.NodeID) (int, effects) { return say("down")(n, s) },
		Timeout: func(n model.Node, s int, _ string) (_ int, out effects) {
			if n.Inside() {
				out.Revoke()
			} else if n.Waiting() {
				out.Refuse()
			}
			return s, out
		},
		Actions: func(n model.Node, _ int) []model.Action[int, string] {
			if !n.Waiting() {
				return nil
			}
			return []model.Action[int, string]{{Name: "take", Do: func(_ model.Node, s int) (_ int, out effects) { out.Enter(); return s, out }}}
		},
	}
}

type adapter = func(context.Context, model.NodeID, int, *model.Effects[string]) checktest.Node[string]

// startEcho implements echo, and lets a test spoil each node.
func startEcho(spoil func(*checktest.Node[string], *model.Effects[string])) adapter {
	return func(_ context.Context, id model.NodeID, _ int, out *model.Effects[string]) checktest.Node[string] {
		onTimeout := func() {}
		say := func(word string) func() {
			return func() { out.Send(1-id, word); out.StopTimer("t"); out.StopTimer("never set"); onTimeout = func() {} }
		}
		ask := func(word string) func() {
			return func() { out.SetTimer("t", 2); out.Send(1-id, word); onTimeout = out.Refuse }
		}
		node := checktest.Node[string]{
			Request: ask("shared false"), RequestShared: ask("shared true"), Exit: say("exit"), Cancel: say("cancel"), Recover: say("recover"),
			Receive: func(model.NodeID, string) {},
			Down:    func(model.NodeID) { out.Send(1-id, "down"); out.StopTimer("t") },
			Timeout: func(string) { onTimeout() },
			Action:  func(string) { out.Enter(); onTimeout = out.Revoke },
		}
		spoil(&node, out)
		return node
	}
}

func TestEveryKindOfStepAndEffectIsCompared(t *testing.T) {
	algorithm := model.Define("echo", echo())
	within := schedules.Scope{PerNode: []int{1, 0}, Restart: 1, Cancel: 1, Crash: 1, Duplicate: 1}
	type node = checktest.Node[string]
	type effects = model.Effects[string]
	checktest.Conforms(t, algorithm, within, startEcho(func(*node, *effects) {}))

	for shown, spoil := range map[string]func(*node, *effects){
		"the model is REFUSED\n  the code  does nothing":    func(n *node, _ *effects) { n.Timeout = func(string) {} },
		"the model is REVOKED\n  the code  is REFUSED":      func(n *node, out *effects) { n.Action = func(string) { out.Enter() } },
		"sends shared true to 1, sets timer t to 2 ticks\n": func(n *node, _ *effects) { n.RequestShared = n.Request },
		"the code  sends shared false to 1, sets timer t to 3 ticks": func(n *node, out *effects) {
			ask := n.Request
			n.Request = func() { ask(); out.SetTimer("t", 3) }
		},
		"the model sends cancel to 1, stops timer t\n": func(n *node, out *effects) { n.Cancel = func() { out.Send(1, "cancel") } },
		"the model sends recover":                      func(n *node, _ *effects) { n.Recover = nil },
		"the code  has no Node.Down":                   func(n *node, _ *effects) { n.Down = nil },
		"as node 0 starts:\n  the model does nothing":  func(_ *node, out *effects) { out.Send(1, "hello") },
		"the code  panics at conforms_test.go:":        func(n *node, _ *effects) { n.Exit = func() { panic("no") } },
	} {
		wantFailure(t, func(t testing.TB) { checktest.Conforms(t, algorithm, within, startEcho(spoil)) }, shown)
	}
}

func TestADifferenceThatAStoryWouldHideIsSpeltOut(t *testing.T) {
	saying := func(out *model.Effects[string], texts ...string) {
		for _, text := range texts {
			out.Send(1, text)
		}
	}
	spec := echo()
	spec.Request = func(_ model.Node, s int) (_ int, out model.Effects[string]) {
		saying(&out, "a", "b", "a")
		return s, out
	}
	swapped := startEcho(func(n *checktest.Node[string], out *model.Effects[string]) {
		n.Request = func() { saying(out, "a", "a", "b") }
	})
	wantFailure(t, func(t testing.TB) { checktest.Conforms(t, model.Define("echo", spec), soloist, swapped) },
		`"a" to 1, "b" to 1, "a" to 1)`, `"a" to 1, "a" to 1, "b" to 1)`)
}

// tiring is the service, but it falls silent once it has handled some messages, which no handler answer of the model shows.
func tiring(after int) func(context.Context, model.NodeID, int, *model.Effects[packet]) checktest.Node[packet] {
	return func(ctx context.Context, id model.NodeID, nodes int, out *model.Effects[packet]) checktest.Node[packet] {
		node := startService("")(ctx, id, nodes, out)
		receive, handled := node.Receive, 0
		node.Receive = func(from model.NodeID, p packet) {
			handled++
			if handled <= after {
				receive(from, p)
			}
		}
		return node
	}
}

func TestRandomRunsAndTracesGoBeyondTheSearch(t *testing.T) {
	endless := schedules.Scope{Nodes: 2, Requests: schedules.Unbounded}
	output := wantFailure(t, func(t testing.TB) { checktest.Conforms(t, permission, endless, tiring(12)) }, "the code  does nothing")
	path, _ := savedTrace(t, output)
	small := schedules.Scope{Nodes: 2}
	checktest.Conforms(t, permission, small, tiring(12))
	wantFailure(t, func(t testing.TB) { checktest.Conforms(t, permission, small, tiring(12), path) }, "the code  does nothing")
	wantFailure(t, func(t testing.TB) {
		checktest.Conforms(t, permission, small, startService(""), filepath.FromSlash("../../testdata/traces/lamport-mutex.json"))
	}, "lamport-mutex.json: ricart-agrawala cannot take step 4")
}

func TestADifferenceIsShrunk(t *testing.T) {
	// All three nodes ask before any message arrives, but the bug needs only one request, and cannot show on two nodes.
	trace := schedules.Trace{Algorithm: permission.Name(), Scope: schedules.Scope{Nodes: 3}}
	run, err := schedules.Start(permission, trace.Scope)
	for err == nil && len(run.Possible()) > 0 {
		err = run.Take(run.Possible()[0])
	}
	path := filepath.Join(t.TempDir(), "busy.json")
	if trace.Steps = run.Steps(); err == nil {
		err = schedules.WriteTrace(path, trace)
	}
	if err != nil {
		t.Fatal(err)
	}
	wantFailure(t, func(t testing.TB) {
		checktest.Conforms(t, permission, schedules.Scope{Nodes: 2}, startService("one reply is enough"), path)
	}, "in step 3,")
}

func TestASearchThatIsCutShortSaysSo(t *testing.T) {
	var got checktest.Coverage
	defer checktest.LimitStates(50)()
	r := record(t.Context(), func(t testing.TB) {
		got = checktest.Conforms(t, permission, schedules.Scope{Nodes: 3}, startService(""))
	})
	if r.failed || got.Complete || !regexp.MustCompile(`in 50 states, where it stopped`).MatchString(r.output) {
		t.Errorf("%+v\n%s", got, r.output)
	}
}

func TestEveryNodeIsStopped(t *testing.T) {
	var contexts []context.Context
	start := func(ctx context.Context, id model.NodeID, nodes int, out *model.Effects[packet]) checktest.Node[packet] {
		for _, earlier := range contexts[max(len(contexts)-int(id)-2, 0) : len(contexts)-int(id)] {
			if earlier.Err() == nil {
				t.Fatal("a node of an earlier run is still running")
			}
		}
		contexts = append(contexts, ctx)
		return startService("")(ctx, id, nodes, out)
	}
	checktest.Conforms(t, permission, schedules.Scope{Nodes: 2}, start)
}

func TestMessagesMustBePlainData(t *testing.T) {
	wantFailure(t, func(t testing.TB) {
		checktest.Conforms(t, permission, schedules.Scope{}, func(context.Context, model.NodeID, int, *model.Effects[*packet]) (n checktest.Node[*packet]) {
			return n
		})
	}, "must be plain data")
}
