package executor_test

import (
	"errors"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

func TestAClientAsksWaitsEntersAndLeaves(t *testing.T) {
	run := toy.After(t, toy.Define(toy.Spec{Request: toy.Sends(0, "go"), Receive: toy.OnReceipt(toy.Enter)}), toy.Soloist)
	type client struct {
		Waiting int
		Inside  bool
	}
	walk := toy.Steps{toy.Ask(0), toy.Deliver(0, 0, 1), toy.Leave(0)}
	for i, want := range []client{{1, false}, {0, true}, {0, false}} {
		toy.WantPossible(t, run, walk[i])
		toy.Take(t, run, walk[i])
		toy.WantEqual(t, "client", want, client{run.Waiting(0), run.Inside(0)})
	}
	toy.WantPossible(t, run)
	toy.WantEqual(t, "steps", walk, run.Steps())
}

func TestTheClientChangesBeforeTheHandlerRuns(t *testing.T) {
	// Node.Waiting is false for as long as the node is inside, so Exit enters only if the client has left already.
	spec := toy.Spec{Request: toy.EnterIfWaiting, Exit: toy.EnterIfWaiting, Pipelines: true}
	run := toy.After(t, toy.Define(spec), schedules.Scope{PerNode: []int{2, 0}, Pipeline: 2}, toy.Ask(0), toy.Ask(0), toy.Leave(0))
	if !run.Inside(0) || run.Waiting(0) != 0 {
		t.Errorf("inside: %v, with %d waiting", run.Inside(0), run.Waiting(0))
	}
}

func TestSettleIsPartOfTheStep(t *testing.T) {
	if !toy.After(t, toy.Define(toy.Spec{Settle: toy.EnterIfWaiting}), toy.Soloist, toy.Ask(0)).Inside(0) {
		t.Error("the node is not inside")
	}
}

func TestInitMaySend(t *testing.T) {
	spec := toy.Spec{Init: func(n model.Node) (toy.Vars, toy.Effects) { return toy.Sends(1-n.ID(), "hello")(n, toy.Vars{}) }}
	toy.WantPossible(t, toy.After(t, toy.Define(spec), toy.Soloist), toy.Ask(0), toy.Deliver(1, 0, 1), toy.Deliver(0, 1, 1))
}

func TestAFIFOLinkDeliversOnlyItsOldestMessage(t *testing.T) {
	run := toy.After(t, toy.Define(toy.Spec{Request: toy.Sends(1, "a", "b")}), toy.Soloist, toy.Ask(0))
	toy.WantPossible(t, run, toy.Deliver(0, 1, 1))
	toy.WantRefused(t, run, toy.Deliver(0, 1, 2), "the link is FIFO")
	toy.Take(t, run, toy.Deliver(0, 1, 1))
	toy.WantPossible(t, run, toy.Deliver(0, 1, 2))
}

func TestALinkThatReordersDeliversAnyMessageAndEqualOnesAreOneStep(t *testing.T) {
	run := toy.After(t, toy.Define(toy.Spec{Request: toy.Sends(1, "a", "b", "a")}), toy.Reordering, toy.Ask(0))
	toy.WantPossible(t, run, toy.Deliver(0, 1, 1), toy.Deliver(0, 1, 2))
	twin := run.Clone()
	toy.Take(t, run, toy.Deliver(0, 1, 1))
	toy.Take(t, twin, toy.Deliver(0, 1, 3))
	toy.WantEqual(t, "state", run.StateKey(), twin.StateKey())
	toy.WantPossible(t, run, toy.Deliver(0, 1, 2), toy.Deliver(0, 1, 3))
}

func TestALinkIsASequenceOrAMultiset(t *testing.T) {
	algorithm := toy.Define(toy.Spec{Actions: toy.Offers(toy.Action{Name: "a", Do: toy.Sends(1, "a")}, toy.Action{Name: "b", Do: toy.Sends(1, "b")})})
	same := func(scope schedules.Scope) bool {
		return toy.After(t, algorithm, scope, toy.Act(0, "a"), toy.Act(0, "b")).StateKey() == toy.After(t, algorithm, scope, toy.Act(0, "b"), toy.Act(0, "a")).StateKey()
	}
	toy.WantEqual(t, "one state on fifo", false, same(toy.Soloist))
	toy.WantEqual(t, "one state on reorder", true, same(toy.Reordering))
}

func TestImpossibleStepsAreRefusedWithTheCause(t *testing.T) {
	run := toy.After(t, toy.Define(toy.Spec{Request: toy.Sends(1, "a")}), schedules.Scope{PerNode: []int{2, 0}}, toy.Ask(0), toy.Deliver(0, 1, 1))
	for step, why := range map[schedules.Step]string{
		toy.Ask(0):            "node 0 still has 1 request open",
		toy.Ask(1):            "node 1 has no request left",
		toy.Ask(2):            "the nodes are numbered 0 to 1",
		toy.Deliver(-1, 0, 1): "the nodes are numbered 0 to 1",
		toy.Leave(0):          "node 0 is not in the critical section",
		toy.Act(0, "jump"):    "node 0 does not offer that action",
		toy.Deliver(0, 1, 1):  "no longer in flight",
		toy.Deliver(0, 1, 2):  "node 0 has sent 1 message to node 1 so far",
		toy.Crash(0):          `budget for "crash" is used up`,
		{Kind: "dance"}:       `knows no step "dance"`,
	} {
		toy.WantRefused(t, run, step, why)
	}
}

func TestThePipelineCountsRequestsThatWaitOrAreInside(t *testing.T) {
	algorithm := toy.Define(toy.Spec{Request: toy.EnterIfWaiting, Pipelines: true})
	run := toy.After(t, algorithm, schedules.Scope{PerNode: []int{3, 0}, Pipeline: 2}, toy.Ask(0))
	toy.WantPossible(t, run, toy.Ask(0), toy.Leave(0))
	toy.Take(t, run, toy.Ask(0))
	toy.WantPossible(t, run, toy.Leave(0))
	toy.WantRefused(t, run, toy.Ask(0), "still has 2 requests open")
	toy.Take(t, run, toy.Leave(0))
	toy.WantPossible(t, run, toy.Ask(0))
}

func TestAnActionThatChangesNothingIsNoStep(t *testing.T) {
	run := toy.After(t, toy.Define(toy.Spec{Actions: toy.Offers(toy.Action{Name: "let in", Do: toy.EnterIfWaiting}, toy.Action{Name: "idle", Do: toy.Nothing})}), toy.Soloist)
	toy.WantPossible(t, run, toy.Ask(0))
	toy.WantRefused(t, run, toy.Act(0, "idle"), "does not offer")
	toy.Take(t, run, toy.Ask(0))
	toy.WantPossible(t, run, toy.Act(0, "let in"))
	toy.Take(t, run, toy.Act(0, "let in"))
	toy.WantPossible(t, run, toy.Leave(0))
}

func TestACutStepIsNotTakenButPreventsADeadlock(t *testing.T) {
	small := map[string]func(model.Node, toy.Vars) bool{"small": func(_ model.Node, s toy.Vars) bool { return s.Count <= 2 }}
	for name, c := range map[string]struct {
		spec     toy.Spec
		maxClock int
	}{
		"max-clock": {toy.Spec{Actions: toy.Offers(toy.Action{Name: "grow", Do: toy.Tick})}, 2},
		"bound":     {toy.Spec{Actions: toy.Offers(toy.Action{Name: "grow", Do: toy.Count}), Bounds: small}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			run := toy.After(t, toy.Define(c.spec), schedules.Scope{PerNode: []int{1, 0}, MaxClock: c.maxClock}, toy.Ask(0), toy.Act(0, "grow"), toy.Act(0, "grow"))
			if err := run.Take(toy.Act(0, "grow")); !errors.Is(err, schedules.ErrCut) {
				t.Fatalf("got %v, want ErrCut", err)
			}
			toy.WantRefused(t, run, toy.Act(0, "grow"), "goes past")
			toy.WantPossible(t, run, toy.Act(0, "grow"))
			toy.WantBreaks(t, run, "no-deadlock", "")
		})
	}
}

func TestStatesDifferingByAShiftAreOneOnlyWithUnboundedRequestsAndNoMaxClock(t *testing.T) {
	// After each lap both clocks are one later, and all else is as it was.
	algorithm := toy.BuiltIn(t, "ricart-agrawala")
	lap := func(n int) toy.Steps {
		return toy.Steps{toy.Ask(0), toy.Deliver(0, 1, n), toy.Deliver(1, 0, n), toy.Leave(0)}
	}
	for maxClock, want := range map[int]bool{0: true, 9: false} {
		run := toy.After(t, algorithm, schedules.Scope{Nodes: 2, Requests: schedules.Unbounded, MaxClock: maxClock}, lap(1)...)
		before := run.StateKey()
		toy.Take(t, run, lap(2)...)
		toy.WantEqual(t, "one state", want, before == run.StateKey())
	}
}

func TestAStateHoldsTheRequestsLeftAndTheBudgets(t *testing.T) {
	algorithm := toy.Define(toy.Spec{Request: toy.Enter, Actions: toy.Offers(toy.Action{Name: "send", Do: toy.Sends(1, "a")})})
	scope := schedules.Scope{Nodes: 2, Lose: 1}
	first := toy.After(t, algorithm, scope).StateKey()
	for _, c := range []struct {
		taken toy.Steps
		same  bool
	}{
		{toy.Steps{toy.Act(0, "send"), toy.Deliver(0, 1, 1)}, true},
		{toy.Steps{toy.Act(0, "send"), toy.Lose(0, 1, 1)}, false},
		{toy.Steps{toy.Ask(0), toy.Leave(0)}, false},
	} {
		toy.WantEqual(t, c.taken[1].String(), c.same, toy.After(t, algorithm, scope, c.taken...).StateKey() == first)
	}
}

func TestAClonedRunGoesItsOwnWay(t *testing.T) {
	scope := schedules.Scope{Nodes: 2, Network: schedules.Reorder, Lose: 1, Crash: 1}
	run := toy.After(t, toy.Define(toy.Spec{Request: toy.Sends(1, "a", "b"), Receive: toy.OnReceipt(toy.Sends(0, "c"))}), scope, toy.Ask(0))
	key, possible := run.StateKey(), run.Possible()
	toy.Take(t, run.Clone(), toy.Deliver(0, 1, 1), toy.Lose(0, 1, 2), toy.Ask(1), toy.Crash(1))
	toy.WantEqual(t, "state", key, run.StateKey())
	toy.WantPossible(t, run, possible...)
	toy.Take(t, run, toy.Deliver(0, 1, 2), toy.Deliver(1, 0, 1))
}

func TestLoseRemovesAMessageThatCouldBeDelivered(t *testing.T) {
	spec := toy.Spec{Request: toy.Sends(0, "a", "b"), Receive: toy.OnReceipt(toy.Enter)}
	run := toy.After(t, toy.Define(spec), schedules.Scope{PerNode: []int{1, 0}, Lose: 1}, toy.Ask(0))
	toy.WantPossible(t, run, toy.Deliver(0, 0, 1), toy.Lose(0, 0, 1))
	toy.WantRefused(t, run, toy.Lose(0, 0, 2), "the link is FIFO")
	toy.Take(t, run, toy.Lose(0, 0, 1))
	toy.WantEqual(t, "inside", false, run.Inside(0))
	toy.WantPossible(t, run, toy.Deliver(0, 0, 2))
	toy.WantRefused(t, run, toy.Lose(0, 0, 2), "used up")
}

func TestDuplicateDeliversAMessageAndLeavesItWhereItWas(t *testing.T) {
	spec := toy.Spec{Request: toy.Sends(0, "a", "b"), Receive: toy.OnReceipt(toy.EnterIfWaiting)}
	run := toy.After(t, toy.Define(spec), schedules.Scope{PerNode: []int{1, 0}, Duplicate: 1}, toy.Ask(0))
	toy.WantPossible(t, run, toy.Deliver(0, 0, 1), toy.Duplicate(0, 0, 1))
	toy.Take(t, run, toy.Duplicate(0, 0, 1))
	toy.WantPossible(t, run, toy.Leave(0), toy.Deliver(0, 0, 1))
}

func TestCrashErasesANodeAndTheMessagesToIt(t *testing.T) {
	spec := toy.Spec{Request: func(n model.Node, s toy.Vars) (toy.Vars, toy.Effects) {
		s, out := toy.Sends(1-n.ID(), "a")(n, s)
		out.Enter()
		return s, out
	}, Receive: toy.OnReceipt(toy.Sends(0, "b"))}
	run := toy.After(t, toy.Define(spec), schedules.Scope{Nodes: 2, Requests: 2, Crash: 1}, toy.Ask(0), toy.Ask(1), toy.Crash(0))
	toy.WantBreaks(t, run, "mutex", "")
	toy.WantPossible(t, run, toy.Leave(1), toy.Deliver(0, 1, 1)) // what node 0 sent stays
	toy.Take(t, run, toy.Deliver(0, 1, 1))
	toy.WantPossible(t, run, toy.Leave(1)) // and the answer vanishes
	toy.WantRefused(t, run, toy.Ask(0), "node 0 has crashed")
}

func TestACrashedNodeDoesNotWaitAndAPossibleFaultPreventsNoDeadlock(t *testing.T) {
	run := toy.After(t, toy.Define(toy.Spec{}), schedules.Scope{PerNode: []int{1, 0}, Crash: 1}, toy.Ask(0))
	toy.WantPossible(t, run, toy.Crash(0), toy.Crash(1))
	toy.WantBreaks(t, run, "no-deadlock", "Deadlock: node 0 will wait for ever.")
	toy.Take(t, run, toy.Crash(0))
	toy.WantBreaks(t, run, "no-deadlock", "")
}

func TestModelErrorsEndTheRun(t *testing.T) {
	calls := 0
	impure := func(_ model.Node, s toy.Vars) (_ toy.Vars, out toy.Effects) {
		calls++
		s.Count = calls
		return s, out
	}
	resets := func(_ model.Node, s toy.Vars) (_ toy.Vars, out toy.Effects) {
		s.Clock = model.Clock{}
		return s, out
	}
	noTicket := func(model.Node, toy.Vars) (none model.Timestamp) { return none }
	line := schedules.Scope{Topology: "line", Nodes: 3}
	for why, c := range map[string]struct {
		spec  toy.Spec
		scope schedules.Scope
		taken toy.Steps
	}{
		"sends to node 2, which is not its neighbour": {toy.Spec{Request: toy.Sends(2, "a")}, line, toy.Steps{toy.Ask(0)}},
		"sends to node 7, but the nodes are numbered": {toy.Spec{Request: toy.Sends(7, "a")}, toy.Pair, toy.Steps{toy.Ask(0)}},
		"enters with no request waiting":              {toy.Spec{Request: toy.Enter, Exit: toy.Enter}, toy.Pair, toy.Steps{toy.Ask(0), toy.Leave(0)}},
		"enters while it is already inside":           {toy.Spec{Request: toy.Enter, Settle: toy.Enter}, toy.Pair, toy.Steps{toy.Ask(0)}},
		"Request handler panics at run_test.go":       {toy.Spec{Request: func(model.Node, toy.Vars) (toy.Vars, toy.Effects) { panic("no") }}, toy.Pair, toy.Steps{toy.Ask(0)}},
		"is not pure":                                 {toy.Spec{Request: impure}, toy.Pair, toy.Steps{toy.Ask(0)}},
		"so unbounded requests cannot be checked":     {toy.Spec{Request: resets}, toy.Endless, toy.Steps{toy.Ask(0)}},
		"Ticket returns none":                         {toy.Spec{Ticket: noTicket}, toy.Pair, toy.Steps{toy.Ask(0)}},
	} {
		t.Run(why, func(t *testing.T) {
			last := len(c.taken) - 1
			run := toy.After(t, toy.Define(c.spec), c.scope, c.taken[:last]...)
			toy.WantModelError(t, run.Take(c.taken[last]), why)
			toy.WantEqual(t, "steps", c.taken, run.Steps())
			toy.WantPossible(t, run)
			toy.WantRefused(t, run, toy.Ask(1), "ended in a model error")
			_, err := run.Breaks("mutex")
			toy.WantModelError(t, err, why)
		})
	}
}

func TestAModelErrorInInitFailsTheStart(t *testing.T) {
	_, err := schedules.Start(toy.Define(toy.Spec{Init: func(n model.Node) (toy.Vars, toy.Effects) { return toy.Enter(n, toy.Vars{}) }}), toy.Pair)
	toy.WantModelError(t, err, "enters with no request waiting")
}

func TestADuplicatedGrantEntersTwice(t *testing.T) {
	run := toy.After(t, toy.BuiltIn(t, "central"), schedules.Scope{Nodes: 2, Duplicate: 1}, toy.Ask(1), toy.Deliver(1, 0, 1), toy.Duplicate(0, 1, 1))
	toy.WantModelError(t, run.Take(toy.Deliver(0, 1, 1)), "node 1 enters while it is already inside")
}
