package executor_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// shortestIdleRun returns the length of the shortest run that breaks handover, or 0.
func shortestIdleRun(t *testing.T, algorithm model.Algorithm, within scope.Scope) int {
	t.Helper()
	origin, err := executor.Start(machine.Of(algorithm), within, machine.NoRepeat)
	if err != nil {
		t.Fatal(err)
	}
	handover, err := origin.Property("handover")
	if err != nil {
		t.Fatal(err)
	}
	origin.Watch(handover)
	search := executor.Search{Key: func(r *executor.Run) string { return r.StateKey() + r.HistoryKey(handover) }}
	search.Add(origin)
	for e := range search.Edges(t.Context()) {
		if e.Err != nil {
			t.Fatal(e.Err)
		}
		if e.To.Judge(handover) != nil {
			return e.To.Len()
		}
		search.Add(e.To)
	}
	return 0
}

// The figures come from an independent implementation of the rules.
func TestTheStopwatchFindsTheKnownIdleWaits(t *testing.T) {
	for _, c := range []struct{ maxIdle, crash, steps int }{{1, 0, 5}, {2, 0, 10}, {3, 0, 0}, {3, 1, 12}} {
		if c.maxIdle > 1 && !slow.Wanted() {
			continue
		}
		within := scope.Scope{Nodes: 3, MaxDelay: 1, MaxIdle: c.maxIdle, Crash: c.crash}
		toy.WantEqual(t, within.String(), c.steps, shortestIdleRun(t, toy.BuiltIn(t, "ricart-agrawala-tolerant"), within))
	}
}

func TestOnlyAnActionThatIsOwedHoldsTheStopwatchBack(t *testing.T) {
	within := scope.Scope{PerNode: []int{1, 0}, MaxDelay: 1, MaxIdle: 1}
	entersBy := func(optional bool) model.Algorithm {
		return toy.Define(toy.Spec{Actions: toy.Offers(toy.Action{Name: "enter", Do: toy.EnterIfWaiting, Optional: optional})})
	}
	toy.WantEqual(t, "steps with an owed action", 0, shortestIdleRun(t, entersBy(false), within))
	toy.WantEqual(t, "steps with an optional one", 3, shortestIdleRun(t, entersBy(true), within))
	within.Pause = 1
	toy.WantEqual(t, "steps with a pause", 4, shortestIdleRun(t, entersBy(false), within))
}

func TestTheTicksOfTheStopwatchExistOnlyForHandover(t *testing.T) {
	deaf := toy.Define(toy.Spec{})
	within := schedules.Scope{Nodes: 2, MaxDelay: 1, MaxIdle: 1}
	run := toy.After(t, deaf, within, toy.Ask(0))
	toy.WantRefused(t, run, tick, "no timer has ticks left")
	_, err := run.Breaks("handover")
	toy.WantError(t, err, "call Replay")

	trace := schedules.Trace{Scope: within, Property: "handover", Steps: toy.Steps{toy.Ask(0), tick, tick}}
	toy.WantEqual(t, "reason", "The lock stands idle for 2 ticks while a request waits, and max-idle allows 1.", toy.Replay(t, deaf, trace).Reason)

	// A run of that kind can also end in a model error.
	trace.Property = "model-error"
	trace.Steps = toy.Steps{toy.Ask(0), tick, toy.Deliver(0, 1, 1)}
	intrudes := toy.Define(toy.Spec{Request: toy.Sends(1, "note"), Receive: toy.OnReceipt(toy.Enter)})
	toy.WantEqual(t, "outcome", schedules.Failed, toy.Replay(t, intrudes, trace).Outcome)
}

func TestAvailabilityLooksPastTheScopesRequestsForAWayIn(t *testing.T) {
	used := toy.Steps{toy.Ask(1), toy.Deliver(1, 0, 1), toy.Deliver(0, 1, 1), toy.Leave(1), toy.Deliver(1, 0, 2)}
	for name, c := range map[string]struct {
		spec  toy.Spec
		scope schedules.Scope
		steps toy.Steps
		want  schedules.Outcome
	}{
		"freed by the release":       {toy.TryLock(1), schedules.Scope{}, used, schedules.Clean},
		"freed by the twentieth try": {toy.TryLock(20), schedules.Scope{}, used, schedules.Clean},
		"never freed":                {toy.TryLock(toy.Never), schedules.Scope{}, used, schedules.Reproduced},
		"not yet taken":              {toy.TryLock(toy.Never), schedules.Scope{}, used[:1], schedules.Clean},
		"taken for good, and in use": {toy.TryLock(toy.Never), schedules.Scope{}, used[:3], schedules.Reproduced},
		"its clients have crashed":   {toy.TryLock(toy.Never), schedules.Scope{PerNode: []int{1, 0}, Crash: 1}, append(used[:5:5], toy.Crash(1)), schedules.Clean},
		"the server has crashed":     {toy.TryLock(1), schedules.Scope{Crash: 1}, toy.Steps{toy.Crash(0)}, schedules.Reproduced},
		"tries are cut by max-clock": {toy.TryLock(toy.Never), schedules.Scope{MaxClock: 3}, used, schedules.Inconclusive},
	} {
		replayed := toy.Replay(t, toy.Define(c.spec), schedules.Trace{Scope: c.scope, Property: "availability", Steps: c.steps})
		toy.WantEqual(t, name+": "+replayed.Reason, c.want, replayed.Outcome)
		toy.WantEqual(t, name+": steps kept", len(c.steps), len(replayed.Trace.Steps))
	}
	story := toy.Show(t, toy.Define(toy.TryLock(toy.Never)), schedules.Trace{Property: "availability", Steps: used}, schedules.Text)
	toy.WantText(t, story, "Client 1 can never enter again")
	toy.WantText(t, story, "refused in step 8")
}

// patientServer makes a server that grants a try only if its time is more than a lead beyond the first try's. It either
// sets its clock that far ahead, or measures each try against a copy.
func patientServer(lead int, measures bool) model.Algorithm {
	ahead := func(clock model.Clock) model.Clock {
		for range lead {
			clock.Tick()
		}
		return clock
	}
	spec := toy.TryLock(toy.Never)
	client := spec.Receive
	spec.Receive = func(n model.Node, s toy.Vars, from model.NodeID, note toy.Note) (_ toy.Vars, out toy.Effects) {
		if note.Text != "try" {
			return client(n, s, from, note)
		}
		if s.Count == 0 && !measures {
			s.Clock = ahead(s.Clock)
		}
		s.Count = 1
		bar := s.Clock
		if measures {
			bar = ahead(bar)
		}
		verdict := "deny"
		if note.Time.After(bar.Now()) {
			verdict = "grant"
		}
		out.Send(from, toy.Note{Text: verdict})
		return s, out
	}
	return toy.Define(spec)
}

func TestAWayInMayLieAcrossAWideGapBetweenTimes(t *testing.T) {
	for _, measures := range []bool{false, true} {
		replayed := toy.Replay(t, patientServer(12, measures), schedules.Trace{Property: "availability", Steps: toy.Steps{toy.Ask(1)}})
		toy.WantEqual(t, replayed.Reason, schedules.Clean, replayed.Outcome)
	}
}

func TestAnInvariantKeepsANameThatIsNowBuiltIn(t *testing.T) {
	for _, name := range []string{"availability", "Handover"} {
		never := func(toy.View) error { return errors.New("so") }
		older := toy.Define(toy.Spec{Invariants: map[string]func(toy.View) error{name: never}})
		toy.WantBreaks(t, toy.After(t, older, toy.Pair), strings.ToLower(name), "The invariant "+name+" fails: so.")
	}
}
