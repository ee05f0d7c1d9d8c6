package executor_test

import (
	"errors"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// letsIn lets a waiting node in whenever the schedule says so.
func letsIn(model.Node, toy.Vars) []toy.Action {
	return []toy.Action{{Name: "in", Do: toy.EnterIfWaiting}}
}

func TestMutexBreaksWhenTwoAreInside(t *testing.T) {
	run := toy.After(t, toy.Define(toy.Spec{Request: toy.Enter}), schedules.Scope{}, toy.Ask(1), toy.Leave(1), toy.Ask(2))
	toy.WantBreaks(t, run, "mutex", "")
	toy.Take(t, run, toy.Ask(0))
	toy.WantBreaks(t, run, "mutex", "Nodes 0 and 2 are in the critical section at once.")
}

func TestADeadlockNeedsAWaiterAndNoDeliveryExitOrAction(t *testing.T) {
	onlyNode1 := func(n model.Node, s toy.Vars) (toy.Vars, toy.Effects) {
		if n.ID() == 1 {
			return toy.Enter(n, s)
		}
		return s, toy.Effects{}
	}
	once := func(model.Node, toy.Vars) (toy.Vars, toy.Effects) { return toy.Vars{Count: 1}, toy.Effects{} }
	for name, c := range map[string]struct {
		spec toy.Spec
		busy toy.Steps
		last schedules.Step
	}{
		"nobody waits":  {toy.Spec{}, nil, toy.Ask(0)},
		"a message":     {toy.Spec{Request: toy.Sends(1, "a")}, toy.Steps{toy.Ask(0)}, toy.Deliver(0, 1, 1)},
		"a node inside": {toy.Spec{Request: onlyNode1}, toy.Steps{toy.Ask(1), toy.Ask(0)}, toy.Leave(1)},
		"an action":     {toy.Spec{Actions: toy.Offers(toy.Action{Name: "once", Do: once})}, toy.Steps{toy.Ask(0)}, toy.Act(0, "once")},
	} {
		t.Run(name, func(t *testing.T) {
			run := toy.After(t, toy.Define(c.spec), schedules.Scope{Nodes: 2, Requests: 2}, c.busy...)
			toy.WantBreaks(t, run, "no-deadlock", "")
			toy.Take(t, run, c.last) // node 1 could still ask, which does not count
			toy.WantBreaks(t, run, "no-deadlock", "Deadlock: node 0 will wait for ever.")
			toy.WantBreaks(t, run, "no-starvation", "Deadlock: node 0 will wait for ever.")
		})
	}
}

func TestFIFOFairnessProtectsOnlyARequestThatArrivedBeforeTheOtherWasMade(t *testing.T) {
	const overtaken = "Node 1 is served ahead of node 0, whose request had already arrived."
	first, second, in := toy.Deliver(0, 2, 1), toy.Deliver(0, 2, 2), toy.Act(1, "in")
	for name, c := range map[string]struct {
		request toy.Handler
		taken   toy.Steps
		want    string
	}{
		"arrived":                {toy.Sends(2, "a", "b"), toy.Steps{toy.Ask(0), first, second, toy.Ask(1), in}, overtaken},
		"half arrived":           {toy.Sends(2, "a", "b"), toy.Steps{toy.Ask(0), first, toy.Ask(1), in}, ""},
		"arrived too late":       {toy.Sends(2, "a", "b"), toy.Steps{toy.Ask(0), first, toy.Ask(1), second, in}, ""},
		"sent nothing":           {toy.Nothing, toy.Steps{toy.Ask(0), toy.Ask(1), in}, overtaken},
		"asked later":            {toy.Nothing, toy.Steps{toy.Ask(1), toy.Ask(0), in}, ""},
		"served in the meantime": {toy.Nothing, toy.Steps{toy.Ask(0), toy.Ask(1), toy.Act(0, "in"), in}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			toy.WantBreaks(t, toy.After(t, toy.Define(toy.Spec{Request: c.request, Actions: letsIn}), schedules.Scope{}, c.taken...), "fifo-fairness", c.want)
		})
	}
}

func TestOfTwoEqualMessagesEitherMayBeTheRequestsOnlyIfTheLinkReorders(t *testing.T) {
	algorithm := toy.Define(toy.Spec{Request: toy.Sends(2, "a"), Actions: letsIn})
	taken := toy.Steps{toy.Ask(0), toy.Act(0, "in"), toy.Leave(0), toy.Ask(0), toy.Deliver(0, 2, 1), toy.Ask(1), toy.Act(1, "in")}
	toy.WantBreaks(t, toy.After(t, algorithm, schedules.Scope{Requests: 2}, taken...), "fifo-fairness", "")
	toy.WantBreaks(t, toy.After(t, algorithm, schedules.Scope{Requests: 2, Network: schedules.Reorder}, taken...),
		"fifo-fairness", "Node 1 is served ahead of node 0, whose request had already arrived.")
}

func TestTimestampOrderComparesTimesAndThenNodes(t *testing.T) {
	algorithm := toy.Define(toy.Spec{Request: toy.Tick, Actions: letsIn, Ticket: func(_ model.Node, s toy.Vars) model.Timestamp { return s.Stamp }})
	secondOfNode0 := func(last schedules.Step) toy.Steps {
		return toy.Steps{toy.Ask(0), toy.Act(0, "in"), toy.Leave(0), toy.Ask(0), toy.Ask(1), last}
	}
	for _, c := range []struct {
		taken toy.Steps
		want  string
	}{
		{toy.Steps{toy.Ask(1), toy.Ask(0), toy.Act(0, "in")}, ""},
		{toy.Steps{toy.Ask(1), toy.Ask(0), toy.Act(1, "in")}, "Node 1 is served ahead of node 0, whose request comes first in timestamp order."},
		{secondOfNode0(toy.Act(1, "in")), ""},
		{secondOfNode0(toy.Act(0, "in")), "Node 0 is served ahead of node 1, whose request comes first in timestamp order."},
	} {
		toy.WantBreaks(t, toy.After(t, algorithm, schedules.Scope{Nodes: 2, Requests: 2}, c.taken...), "timestamp-order", c.want)
	}
}

func invariant(test func(toy.View) error) map[string]func(toy.View) error {
	return map[string]func(toy.View) error{"own": test}
}

func TestAnInvariantSeesLinksAndCrashes(t *testing.T) {
	spec := toy.Spec{Request: toy.Sends(1, "a"), Invariants: invariant(func(v toy.View) error {
		if v.Crashed(0) && len(v.Link(0, 1)) > 0 {
			return errors.New("a dead node speaks")
		}
		return nil
	})}
	run := toy.After(t, toy.Define(spec), schedules.Scope{Nodes: 2, Crash: 1}, toy.Ask(0))
	toy.WantBreaks(t, run, "own", "")
	toy.Take(t, run, toy.Crash(0))
	toy.WantBreaks(t, run, "own", "The invariant own fails: a dead node speaks.")
}

func TestAnInvariantThatPanicsIsAModelError(t *testing.T) {
	_, err := toy.After(t, toy.Define(toy.Spec{Invariants: invariant(func(toy.View) error { panic("no") })}), toy.Pair).Breaks("own")
	toy.WantModelError(t, err, `property "own" panics`)
}

func TestAPropertyThatIsUnknownOrDoesNotApplyIsAnError(t *testing.T) {
	algorithm := toy.Define(toy.Spec{Pipelines: true})
	for _, c := range []struct {
		scope         schedules.Scope
		property, why string
	}{
		{toy.Pair, "mutx", "mutex"},
		{toy.Pair, "timestamp-order", "exposes no timestamp"},
		{schedules.Scope{Pipeline: 2}, "fifo-fairness", "pipeline 1 only"},
		{schedules.Scope{Lose: 1}, "fifo-fairness", "under faults"},
	} {
		_, err := toy.After(t, algorithm, c.scope).Breaks(c.property)
		toy.WantError(t, err, c.why)
	}
}
