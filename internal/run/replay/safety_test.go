package replay_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/history"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// stuckAfterTwoRequests is a deadlock of a toy that lets nobody in.
var stuckAfterTwoRequests = schedules.Trace{Algorithm: "toy", Scope: toy.Pair, Property: "no-deadlock", Steps: toy.Steps{toy.Ask(0), toy.Ask(1)}}

func TestARunThatBreaksMutexOrAnInvariantIsNeverClean(t *testing.T) {
	later := toy.Spec{
		Request: func(n model.Node, s toy.Vars) (toy.Vars, toy.Effects) { return toy.Sends(n.ID(), "in")(n, s) },
		Receive: toy.OnReceipt(toy.Enter),
	}
	counted := func(test func(toy.View) error) toy.Spec {
		return toy.Spec{Request: toy.Count, Invariants: map[string]func(toy.View) error{"quiet": test}}
	}
	noisy := counted(func(v toy.View) error {
		if v.Node(1).Waiting() {
			return errors.New("node 1 waits")
		}
		return nil
	})
	for name, c := range map[string]struct {
		spec             toy.Spec
		property, broken string
		then             toy.Steps
		step             int
	}{
		"within the trace":     {toy.Spec{Request: toy.Enter}, "no-deadlock", "mutex", nil, 2},
		"after the trace":      {later, "no-deadlock", "mutex", nil, 4},
		"before it diverges":   {toy.Spec{Request: toy.Enter}, "no-deadlock", "mutex", toy.Steps{toy.Ask(0)}, 2},
		"and mends itself":     {toy.Spec{Request: toy.Enter}, "", "mutex", toy.Steps{toy.Leave(0), toy.Leave(1)}, 2},
		"a former model error": {toy.Spec{Request: toy.Enter}, "model-error", "mutex", nil, 2},
		"an invariant":         {noisy, "mutex", "quiet", nil, 2},
		"one that panics":      {counted(func(toy.View) error { panic("oops") }), "mutex", "quiet", nil, 0},
	} {
		t.Run(name, func(t *testing.T) {
			trace := stuckAfterTwoRequests
			trace.Property, trace.Steps = c.property, slices.Concat(trace.Steps, c.then)
			replayed := toy.Replay(t, toy.Define(c.spec), trace)
			wantOutcome(t, replayed, schedules.Broken, c.step, c.broken)
			toy.WantEqual(t, "what broke", c.broken, replayed.Broken)
			if text := toy.Show(t, toy.Define(c.spec), trace, schedules.Text); !strings.Contains(text, map[string]string{"mutex": "at once", "quiet": "quiet"}[c.broken]) {
				t.Errorf("the story does not say what broke:\n%s", text)
			}
		})
	}
	whole := schedules.Trace{Scope: toy.Pair, Steps: toy.Steps{toy.Ask(0), toy.Ask(1), toy.Leave(0)}}
	toy.WantText(t, toy.Show(t, toy.Define(toy.Spec{Request: toy.Enter}), whole, schedules.Text), "node 0 exits")
	// The trace's own violation comes first, or the search could not have it confirmed.
	wantOutcome(t, toy.Replay(t, toy.Define(noisy), stuckAfterTwoRequests), schedules.Reproduced, 1, "Deadlock")
}

func TestARunThatOnlyABoundKeepsFromADeadlockIsInconclusive(t *testing.T) {
	spec := toy.Spec{
		Actions: toy.Offers(toy.Action{Name: "grow", Do: toy.Count}),
		Bounds:  map[string]func(model.Node, toy.Vars) bool{"small": func(_ model.Node, s toy.Vars) bool { return s.Count <= 1 }},
	}
	trace := schedules.Trace{Algorithm: "toy", Scope: toy.Soloist, Property: "no-deadlock", Steps: toy.Steps{toy.Ask(0), toy.Act(0, "grow")}}
	replayed := toy.Replay(t, toy.Define(spec), trace)
	wantOutcome(t, replayed, schedules.Inconclusive, 2, `the bound "small"`)
	toy.WantEqual(t, "bound", "small", replayed.Bound)
	toy.WantText(t, toy.Show(t, toy.Define(spec), trace, schedules.Text), "Optional")
}

func TestAnOptionalActionPreventsNoDeadlockAndIsNeverOwed(t *testing.T) {
	rescue := toy.Action{Name: "rescue", Do: toy.EnterIfWaiting, Optional: true}
	run := toy.After(t, toy.Define(toy.Spec{Actions: toy.Offers(rescue)}), toy.Soloist, toy.Ask(0))
	toy.WantPossible(t, run, toy.Act(0, "rescue"))
	toy.WantBreaks(t, run, "no-deadlock", "Deadlock: node 0 will wait for ever.")

	spin := toy.Act(0, "spin")
	trace := schedules.Trace{Algorithm: "toy", Scope: toy.Soloist, Property: "no-starvation", Steps: toy.Steps{toy.Ask(0), spin, spin}, LoopStart: 2}
	for optional, want := range map[bool]schedules.Outcome{true: schedules.Reproduced, false: schedules.Clean} {
		rescue.Optional = optional
		busy := toy.Define(toy.Spec{Actions: toy.Offers(rescue, toy.Action{Name: "spin", Do: toy.Flip})})
		toy.WantEqual(t, "outcome", want, toy.Replay(t, busy, trace).Outcome)
	}
}

func TestTheSearchOnAndPorcupineStopWithTheirContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	endless := toy.Define(toy.Spec{Actions: toy.Offers(toy.Action{Name: "grow", Do: toy.Count})})
	ask := scope.Step{Kind: scope.Request}
	p, err := replay.Play(ctx, machine.Of(endless), tracefile.Trace{Scope: scope.Scope(toy.Pair), Property: "no-deadlock", Steps: []scope.Step{ask}})
	if err != nil || p.Outcome != replay.Inconclusive || !strings.Contains(p.Reason, "after 1 state") {
		t.Errorf("the search on gives %+v and %v", p, err)
	}
	events := []history.ClientEvent{{Kind: history.Ask}, {Kind: history.Enter}}
	if opinion, err := replay.CrossCheck(ctx, machine.Of(toy.Define(toy.Spec{})), property.BuiltIn()[0], events, false); opinion != replay.TimedOut || err != nil {
		t.Errorf("Porcupine gives %q and %v", opinion, err)
	}
}

// The bytes allocated stand for the work done, and unlike the time they do not depend on the machine.
func TestAReplayOfALongBacklogAllocatesInProportionToItsSteps(t *testing.T) {
	allocated := func(messages int) uint64 {
		trace := schedules.Trace{Algorithm: "toy", Scope: toy.Reordering, Steps: slices.Repeat(toy.Steps{toy.Act(0, "send")}, messages)}
		for i := range messages {
			trace.Steps = append(trace.Steps, toy.Deliver(0, 1, messages-i))
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		toy.WantEqual(t, "overtakings", messages-1, toy.Replay(t, toy.Define(toy.Spec{Actions: toy.Offers(toy.Action{Name: "send", Do: toy.Sends(1, "note")})}), trace).Overtakings)
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	if small, large := allocated(200), allocated(2000); large > 12*small {
		t.Errorf("ten times the steps allocate %d times the bytes", large/small)
	}
}
