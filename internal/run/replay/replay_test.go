package replay_test

import (
	"testing"

	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

func wantOutcome(t *testing.T, got schedules.Replayed, outcome schedules.Outcome, step int, reason string) {
	t.Helper()
	if got.Outcome != outcome || got.Step != step {
		t.Errorf("%s at step %d (%s), want %s at step %d", got.Outcome, got.Step, got.Reason, outcome, step)
	}
	toy.WantText(t, got.Reason, reason)
}

func TestReplayReproducesAViolation(t *testing.T) {
	got := toy.Replay(t, toy.BuiltIn(t, "lamport"), toy.TwoInside)
	wantOutcome(t, got, schedules.Reproduced, 6, "Nodes 0 and 1 are in the critical section at once.")
	toy.WantEqual(t, "overtakings, messages, entries", []int{1, 4, 2}, []int{got.Overtakings, got.Messages, got.Entries})
	toy.WantEqual(t, "opinion", schedules.Agrees, got.SecondOpinion)
	toy.WantText(t, got.Trace.Steps[3].Note, "REPLY")
}

func TestReplayStopsAtAViolationThatComesSooner(t *testing.T) {
	got := toy.Replay(t, toy.Define(toy.Spec{Request: toy.Enter}), toy.TwoInside)
	wantOutcome(t, got, schedules.Reproduced, 2, "at once")
	toy.WantEqual(t, "steps", 2, len(got.Trace.Steps))
}

func TestReplayIsCleanOnceTheAlgorithmIsMended(t *testing.T) {
	trace := schedules.Trace{Scope: toy.Pair, Property: "mutex", Steps: toy.Steps{toy.Ask(0), toy.Ask(1)}}
	wantOutcome(t, toy.Replay(t, toy.Define(toy.Spec{Request: toy.Enter}), trace), schedules.Reproduced, 2, "at once")
	wantOutcome(t, toy.Replay(t, toy.BuiltIn(t, "central"), trace), schedules.Clean, 2, "does not break mutex")
}

func TestReplayNamesTheStepAtWhichItDivergesAndTheCause(t *testing.T) {
	got := toy.Replay(t, toy.BuiltIn(t, "ricart-agrawala"), toy.TwoInside)
	wantOutcome(t, got, schedules.Diverged, 4, "step 4 (deliver message 2 from node 0 to node 1) is not possible: node 0 has sent 1 message")
	toy.WantEqual(t, "steps", 3, len(got.Trace.Steps))

	changed := toy.TwoInside
	changed.Scope.Network = schedules.FIFO
	wantOutcome(t, toy.Replay(t, toy.BuiltIn(t, "lamport"), changed), schedules.Diverged, 4, "the link is FIFO, and REQUEST(1) is ahead of it")
	changed.Scope.MaxClock = 1
	wantOutcome(t, toy.Replay(t, toy.BuiltIn(t, "lamport"), changed), schedules.Diverged, 3, "goes past max-clock")
}

func TestReplayReportsAModelErrorWhateverTheProperty(t *testing.T) {
	for _, property := range []string{"", "mutex", "model-error"} {
		trace := schedules.Trace{Scope: toy.Pair, Property: property, Steps: toy.Steps{toy.Ask(0), toy.Leave(0), toy.Ask(1)}}
		got := toy.Replay(t, toy.Define(toy.Spec{Request: toy.Enter, Exit: toy.Enter}), trace)
		wantOutcome(t, got, schedules.Failed, 2, "enters with no request waiting")
		toy.WantModelError(t, got.ModelError, got.Reason)
		wantOutcome(t, toy.Replay(t, toy.Define(toy.Spec{Request: toy.Enter}), trace), schedules.Clean, 3, "takes the whole run")
	}
}

func TestReplayRefusesATraceThatDoesNotFitTheAlgorithm(t *testing.T) {
	for why, trace := range map[string]schedules.Trace{
		"the trace's property": {Property: "one-token"},
		"use pipeline 1":       {Scope: schedules.Scope{Pipeline: 2}},
		"names a node outside": {Steps: toy.Steps{toy.Ask(3)}},
	} {
		_, err := schedules.Replay(toy.Define(toy.Spec{}), trace)
		toy.WantError(t, err, why)
	}
}

func TestAChangeThatOnlyDelaysTheDeadlockIsNotClean(t *testing.T) {
	trace := schedules.Trace{Scope: toy.Pair, Property: "no-deadlock", Steps: toy.Steps{toy.Ask(0)}}
	wantOutcome(t, toy.Replay(t, toy.Define(toy.Spec{}), trace), schedules.Reproduced, 1, "Deadlock")

	delayed := toy.Replay(t, toy.Define(toy.Spec{Request: toy.Sends(1, "a", "b")}), trace)
	wantOutcome(t, delayed, schedules.Reproduced, 3, "only delayed: it comes 2 steps later")
	toy.WantEqual(t, "steps", 3, len(delayed.Trace.Steps))

	wantOutcome(t, toy.Replay(t, toy.BuiltIn(t, "ricart-agrawala"), trace), schedules.Clean, 1, "no deadlock follows")
}

func TestTheSearchOnTriesEveryOrder(t *testing.T) {
	// The node enters only if "a" comes first, which is the order that is tried first.
	spec := toy.Spec{Request: toy.Sends(0, "a", "b"), Receive: func(n model.Node, s toy.Vars, _ model.NodeID, m toy.Note) (toy.Vars, toy.Effects) {
		if s.Count == 0 && m.Text == "a" {
			return toy.Enter(n, s)
		}
		return toy.Count(n, s)
	}}
	trace := schedules.Trace{Scope: toy.Soloist, Property: "no-deadlock", Steps: toy.Steps{toy.Ask(0)}}
	wantOutcome(t, toy.Replay(t, toy.Define(spec), trace), schedules.Clean, 1, "no deadlock follows")
	trace.Scope = toy.Reordering
	wantOutcome(t, toy.Replay(t, toy.Define(spec), trace), schedules.Reproduced, 3, "only delayed")
}

func TestASearchOnThatIsCutIsNotClean(t *testing.T) {
	trace := schedules.Trace{Scope: schedules.Scope{Nodes: 2, MaxClock: 3}, Property: "no-deadlock", Steps: toy.Steps{toy.Ask(0)}}
	got := toy.Replay(t, toy.Define(toy.Spec{Actions: toy.Offers(toy.Action{Name: "tick", Do: toy.Tick})}), trace)
	wantOutcome(t, got, schedules.Inconclusive, 1, "a limit or bound stopped the search")
}

func TestALoopIsStarvationOnlyIfItClosesIsFairAndKeepsARequestWaiting(t *testing.T) {
	spin := toy.Action{Name: "spin", Do: toy.Flip}
	enterAtZero := func(n model.Node, s toy.Vars) (toy.Vars, toy.Effects) {
		if s.Count == 0 {
			return toy.EnterIfWaiting(n, s)
		}
		return toy.Nothing(n, s)
	}
	trace := schedules.Trace{Scope: toy.Pair, Property: "no-starvation", Steps: toy.Steps{toy.Ask(0), toy.Act(0, "spin"), toy.Act(0, "spin")}, LoopStart: 2}
	for name, c := range map[string]struct {
		spec    toy.Spec
		outcome schedules.Outcome
		reason  string
	}{
		"fair":                {toy.Spec{Actions: toy.Offers(spin)}, schedules.Reproduced, "Node 0 starves: the system stays busy for ever"},
		"open":                {toy.Spec{Actions: toy.Offers(toy.Action{Name: "spin", Do: toy.Count})}, schedules.Diverged, "no longer leads back to the state before step 2"},
		"served":              {toy.Spec{Actions: toy.Offers(spin), Request: toy.Enter}, schedules.Clean, "no request waits through the whole loop"},
		"message put off":     {toy.Spec{Actions: toy.Offers(spin), Request: toy.Sends(1, "a")}, schedules.Clean, "puts off this step for ever: deliver message 1"},
		"action put off":      {toy.Spec{Actions: toy.Offers(spin, toy.Action{Name: "in", Do: toy.EnterIfWaiting})}, schedules.Clean, `for ever: action "in"`},
		"action now and then": {toy.Spec{Actions: toy.Offers(spin, toy.Action{Name: "in", Do: enterAtZero})}, schedules.Reproduced, "Node 0 starves"},
	} {
		t.Run(name, func(t *testing.T) {
			got := toy.Replay(t, toy.Define(c.spec), trace)
			wantOutcome(t, got, c.outcome, 3, c.reason)
			toy.WantEqual(t, "has a loop", c.outcome == schedules.Reproduced, got.Trace.LoopStart == 2)
		})
	}
}

func TestALoopThatNeverLeavesTheCriticalSectionIsNotFair(t *testing.T) {
	spec := toy.Spec{Request: toy.Sends(1, "a"), Receive: toy.OnReceipt(toy.EnterIfWaiting), Actions: toy.Offers(toy.Action{Name: "spin", Do: toy.Flip})}
	trace := schedules.Trace{Scope: toy.Pair, Property: "no-starvation", LoopStart: 5, Steps: toy.Steps{
		toy.Ask(1), toy.Deliver(1, 1, 1), toy.Ask(0), toy.Deliver(0, 1, 1), toy.Act(0, "spin"), toy.Act(0, "spin"),
	}}
	wantOutcome(t, toy.Replay(t, toy.Define(spec), trace), schedules.Clean, 6, "for ever: exit at node 1")
}

func TestALoopOnALinkThatReordersMustDeliverEveryValue(t *testing.T) {
	echo := func(n model.Node, s toy.Vars, _ model.NodeID, m toy.Note) (toy.Vars, toy.Effects) {
		return toy.Sends(0, m.Text)(n, s)
	}
	algorithm := toy.Define(toy.Spec{Request: toy.Sends(0, "a", "b"), Receive: echo})
	trace := schedules.Trace{Scope: toy.Reordering, Property: "no-starvation", LoopStart: 2, Steps: toy.Steps{toy.Ask(0), toy.Deliver(0, 0, 2)}}
	wantOutcome(t, toy.Replay(t, algorithm, trace), schedules.Clean, 2, "not fair")
	trace.Steps = append(trace.Steps, toy.Deliver(0, 0, 1))
	wantOutcome(t, toy.Replay(t, algorithm, trace), schedules.Reproduced, 3, "Node 0 starves")
}

func TestALoopMayCloseUpToAShiftInTime(t *testing.T) {
	// Node 0 lets itself in again and again, and keeps node 1's clock level with its own.
	algorithm := toy.Define(toy.Spec{
		Request: func(n model.Node, s toy.Vars) (_ toy.Vars, out toy.Effects) {
			if n.ID() == 0 {
				s.Clock.Tick()
				out.Send(1, toy.Note{Time: s.Clock.Now()})
				out.Enter()
			}
			return s, out
		},
		Receive: func(_ model.Node, s toy.Vars, _ model.NodeID, m toy.Note) (_ toy.Vars, out toy.Effects) {
			s.Clock.Witness(m.Time)
			return s, out
		},
	})
	trace := schedules.Trace{Scope: toy.Endless, Property: "no-starvation", LoopStart: 3, Steps: toy.Steps{
		toy.Ask(0), toy.Ask(1), toy.Leave(0), toy.Ask(0), toy.Deliver(0, 1, 1),
	}}
	wantOutcome(t, toy.Replay(t, algorithm, trace), schedules.Reproduced, 5, "Node 1 starves, while the system serves node 0 again and again.")
	toy.WantText(t, toy.Show(t, algorithm, trace, schedules.Text), "but for every time being 1 later")

	trace.Scope.MaxClock = 9
	wantOutcome(t, toy.Replay(t, algorithm, trace), schedules.Diverged, 5, "no longer leads back")
}
