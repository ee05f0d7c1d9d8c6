package draw_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/algos/ricartagrawala"
	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/testkit/samples"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// kept opens one of the repository's sample traces.
func kept(t *testing.T, name string) sample {
	t.Helper()
	trace, err := schedules.ReadTrace("../../../testdata/traces/" + name + ".json")
	must(t, err)
	return sample{toy.BuiltIn(t, trace.Algorithm), trace}
}

// says checks that the text, the picture, the page and the ITF file all have each of the sentences.
func (s sample) says(t *testing.T, sentences ...string) {
	t.Helper()
	containsAll(t, strings.Join(s.picture(t).texts(), " "), "", sentences...)
	for _, format := range []schedules.Format{schedules.Text, schedules.HTML, schedules.ITF} {
		containsAll(t, s.show(t, format), "", sentences...)
	}
}

func TestEveryFormatSaysWhy(t *testing.T) {
	for name, sentences := range map[string][]string{
		"lamport-deadlock": {
			"The rule: a node enters when its request heads its queue",
			"Node 0 entered in step 5, for the request of step 1, on getting REPLY(3) from node 1.", "entering uses up REPLY(3)",
			"Node 0 needs a reply later than 2 from node 1; it holds only REPLY(2), and none is on its way.",
			"Had REPLY(2) come first, node 0 would have entered twice",
		},
		"lamport-mutex": {
			"Node 1 entered in step 4 on getting REPLY(2) from node 0.", "It had not yet got REQUEST(1) from node 0.",
			"Node 0 entered in step 6 on getting REPLY(4) from node 1.", "node 1 would have entered in step 8 after node 0 had left",
		},
		"format-1/lose":  {"Fault: node 1 loses REQUEST(1) from 0 (step 2).", "was lost in step 2", "Had REQUEST(1) not been lost, node 0 would have entered"},
		"format-1/crash": {"Fault: node 0 crashes (step 1).", "Node 1 needs a reply from node 0; node 0 has crashed"},
		"format-1/duplicate": {
			"Model error: node 1 enters while it is already inside.", "Had GRANT(1) not been duplicated, there would have been no model error.",
		},
		"format-2/pause": {
			"Fault: client 1 pauses (step 5).", "its timer lease is due, but it is paused",
			"client 2 would have entered in step 10 after client 1 had left",
		},
		"format-2/restart": {"Server 0 restarted in step 6: that erased its Holder = client 3, attempt 1", "client 4 would have been refused"},
	} {
		t.Run(name, func(t *testing.T) { kept(t, name).says(t, sentences...) })
	}
}

func TestADeadlockDrawsWhoWaitsForWhom(t *testing.T) {
	maekawa := toy.BuiltIn(t, "maekawa")
	report, err := checker.Check(t.Context(), maekawa, checker.Config{Scope: schedules.Scope{Nodes: 3}, Properties: []string{"no-deadlock"}})
	must(t, err)
	run := sample{maekawa, report.Property("no-deadlock").Counterexample.Trace}
	run.says(t, "The waiting goes round in a cycle: node 0 waits for node 1, which waits for node 0.", "Node 0: quorum {0, 1, 2}; node 1: quorum {0, 1}; node 2: quorum {0, 2}.")
	for _, format := range []schedules.Format{schedules.SVG, schedules.HTML} {
		containsAll(t, run.show(t, format), "",
			`class="arrow cycle" data-edge="0 1"`, `class="arrow cycle" data-edge="1 0"`, `class="arrow" data-edge="2 0"`)
	}
	if picture := sample(samples.Deadlock(t)).show(t, schedules.SVG); !strings.Contains(picture, `class="arrow" data-edge="0 1"`) || strings.Contains(picture, "arrow cycle") {
		t.Error("in Lamport's deadlock, node 0 should wait for node 1 with no cycle")
	}
}

func TestAnEntryAgainstTheRuleIsCalledSo(t *testing.T) {
	spec := ricartagrawala.Spec()
	spec.Settle = func(n model.Node, s ricartagrawala.State) (_ ricartagrawala.State, out model.Effects[ricartagrawala.Message]) {
		if n.Waiting() {
			out.Enter()
		}
		return s, out
	}
	trace := schedules.Trace{Property: "mutex", Scope: schedules.Scope{Nodes: 2}, Steps: []schedules.Step{toy.Ask(0), toy.Ask(1)}}
	sample{model.Define("rash", spec), trace}.says(t, "Node 0 entered in step 1 as soon as it asked. Against the rule, it lacked a reply from node 1.")

	spec.Needs = func(model.View[ricartagrawala.State, ricartagrawala.Message], model.Node, ricartagrawala.State) []model.Need[ricartagrawala.Message] {
		panic("oops")
	}
	sample{model.Define("rash", spec), trace}.says(t, "are in the critical section at once", "The algorithm cannot say what its nodes need")
}

func TestTimeIsDrawn(t *testing.T) {
	run := kept(t, "format-2/pause")
	p := run.picture(t)
	equal(t, "names", p.texts("name"), []string{"server 0", "client 1", "client 2"})
	equal(t, "timers", p.texts("timing"), []string{
		"sets timer lease to 1 tick", "sets timer expiry to 2 ticks", "tick", "expiry has 1 tick left", "lease is due",
		"tick", "expiry is due", "lease is due", "sets timer lease to 1 tick", "sets timer expiry to 2 ticks",
	})
	equal(t, "ticks", len(p.all("tick")), 2)
	clocks := slices.DeleteFunc(p.all("clock"), func(e element) bool { return e.CY == 0 })
	equal(t, "the server's timer ends at its timeout", p.all("timer")[0].box().Max.Y, clocks[0].CY)
	if paused, inside := p.all("paused")[0].box(), p.all("inside")[0].box(); !paused.Overlaps(inside) || paused.Min.Y <= inside.Min.Y {
		t.Errorf("client 1 is inside at %v, and paused at %v", inside, paused)
	}
	containsAll(t, strings.Join(p.texts(), " "), "", "paused", "a timer runs", "a timer is due", "tick: every timer", "timeout", "what is wrong at the end")
	equal(t, "restarts", kept(t, "format-2/restart").picture(t).texts("alarm"), []string{"restarts"})
	equal(t, "readers", len(kept(t, "format-2/shared").picture(t).all("sharing")), 2)

	file := run.itf(t)
	equal(t, "variables", file.Vars, []string{"clients", "links", "nodes", "paused", "timers"})
	equal(t, "paused", file.history(t, "paused")[4:6], []string{"{}", "{1}"})
	equal(t, "timers after the first tick", file.history(t, "timers")[4], "(0 -> (expiry -> 1), 1 -> (lease -> 0), 2 -> ())")
}
