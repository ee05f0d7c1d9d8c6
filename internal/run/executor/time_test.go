package executor_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

var tick = schedules.Step{Kind: schedules.Tick}

func at(node int, kind schedules.StepKind) schedules.Step {
	return schedules.Step{Kind: kind, Node: node}
}

func timeout(node int) schedules.Step {
	return schedules.Step{Kind: schedules.Timeout, Node: node, Timer: "t"}
}

func ignoreTimeout(n model.Node, s toy.Vars, _ string) (toy.Vars, toy.Effects) {
	return toy.Nothing(n, s)
}

// sets returns a handler that sets the timer "t", and sends node 1 a note with each text.
func sets(ticks int, texts ...string) toy.Handler {
	return func(n model.Node, s toy.Vars) (toy.Vars, toy.Effects) {
		s, out := toy.Sends(1, texts...)(n, s)
		out.SetTimer("t", ticks)
		return s, out
	}
}

// countStates searches a scope breadth first with nothing but the executor. It also returns the length of the shortest
// run that breaks each property.
func countStates(t *testing.T, start *schedules.Run, properties ...string) (states, transitions int, shortest map[string]int) {
	t.Helper()
	seen, shortest := map[string]bool{start.StateKey(): true}, map[string]int{}
	for queue := []*schedules.Run{start}; len(queue) > 0; queue = queue[1:] {
		for _, step := range queue[0].Possible() {
			next := queue[0].Clone()
			toy.Take(t, next, step)
			transitions++
			if key := next.StateKey(); !seen[key] {
				seen[key], queue = true, append(queue, next)
				for _, name := range properties {
					if how, _ := next.Breaks(name); how != "" && shortest[name] == 0 {
						shortest[name] = next.Len()
					}
				}
			}
		}
	}
	return len(seen), transitions, shortest
}

// The figures come from an independent implementation of the rules.
func TestTheExecutorAloneFindsTheKnownStateSpaces(t *testing.T) {
	type within = schedules.Scope
	for _, c := range []struct {
		algorithm                            string
		scope                                within
		states, transitions, mutex, deadlock int
	}{
		{"lease", within{}, 456, 1409, 0, 0},
		{"lease", within{Network: schedules.Reorder}, 677, 2037, 0, 0},
		{"lease", within{Lose: 1}, 1084, 3879, 0, 0},
		{"lease", within{Duplicate: 1}, 2745, 10267, 0, 0},
		{"lease", within{Crash: 1}, 992, 4884, 0, 0},
		{"lease", within{Restart: 1}, 1234, 5732, 0, 0},
		{"lease", within{Pause: 1}, 1367, 4829, 10, 0},
		{"lease", within{ClockJump: 1}, 1096, 3859, 9, 0},
		{"lease", within{Cancel: 1}, 843, 2823, 0, 0},
		{"lease", within{MaxDelay: 1}, 545, 1513, 0, 0},
		{"lease", within{MaxDelay: 1, Pause: 1}, 2422, 8092, 10, 0},
		{"lease", within{ClockLag: 1, FaultsAt: "clients"}, 1239, 4020, 10, 0},
		{"lease", within{PerNode: []int{2, 1}, Pause: 2, FaultsAt: "servers"}, 5176, 18715, 0, 0},
		{"redlock", within{PerNode: []int{1, 0}, Restart: 1}, 4046, 27681, 0, 0},
		{"ricart-agrawala-tolerant", within{Crash: 1}, 9634, 34680, 0, 0},
		{"ricart-agrawala-tolerant", within{Nodes: 2, Restart: 1}, 141, 240, 0, 3},
		{"lease", within{Partition: true}, 856, 3622, 0, 0},
		{"lease", within{Partition: true, MaxDelay: 1}, 965, 3832, 0, 0},
	} {
		t.Run(fmt.Sprint(c.algorithm, " in ", c.scope), func(t *testing.T) {
			if c.states > 1000 && !slow.Wanted() {
				t.Skip("the executor is slow, so the larger spaces are searched only when CI is set")
			}
			states, transitions, shortest := countStates(t, toy.After(t, toy.BuiltIn(t, c.algorithm), c.scope), "mutex", "no-deadlock")
			toy.WantEqual(t, "states, transitions, and steps to break mutex and no-deadlock",
				[]int{c.states, c.transitions, c.mutex, c.deadlock}, []int{states, transitions, shortest["mutex"], shortest["no-deadlock"]})
		})
	}
}

func TestADueTimerHoldsTimeBackUnlessItsNodeIsPaused(t *testing.T) {
	timed := toy.Define(toy.Spec{Request: func(n model.Node, s toy.Vars) (toy.Vars, toy.Effects) { return sets(1+2*int(n.ID()), "note")(n, s) }, Timeout: ignoreTimeout})
	run := toy.After(t, timed, schedules.Scope{Nodes: 2, Pause: 2})
	toy.WantRefused(t, run, tick, "no timer has ticks left")
	toy.Take(t, run, toy.Ask(0), toy.Ask(1))
	toy.WantRefused(t, run, timeout(0), "no such timer due")
	toy.WantRefused(t, run, at(0, schedules.Pause), "no timer or message due")
	toy.Take(t, run, tick)
	toy.WantRefused(t, run, tick, "node 0 has a timer or a message due")
	toy.Take(t, run, at(0, schedules.Pause), tick)
	toy.WantRefused(t, run, at(0, schedules.Pause), "already paused")
	toy.Take(t, run, timeout(0), tick, toy.Deliver(0, 1, 1), toy.Deliver(1, 1, 1))
	toy.WantBreaks(t, run, "no-deadlock", "")
	toy.Take(t, run, timeout(1))
	toy.WantBreaks(t, run, "no-deadlock", "Deadlock: nodes 0 and 1 will wait for ever.")
}

func TestMessagesOfDifferentAgesAreNotEqual(t *testing.T) {
	timed := toy.Define(toy.Spec{Request: sets(3, "note"), Timeout: ignoreTimeout, Pipelines: true})
	for delay, want := range map[int]toy.Steps{0: {toy.Deliver(0, 1, 1), tick}, 1: {toy.Deliver(0, 1, 1), toy.Deliver(0, 1, 2)}} {
		within := schedules.Scope{PerNode: []int{2, 0}, Pipeline: 2, Network: schedules.Reorder, MaxDelay: delay}
		toy.WantPossible(t, toy.After(t, timed, within, toy.Ask(0), tick, toy.Ask(0)), want...)
	}
}

func TestAnActionThatSetsATimerToWhatItHasLeftIsNoStep(t *testing.T) {
	renew := toy.Act(0, "renew")
	timed := toy.Define(toy.Spec{Actions: toy.Offers(toy.Action{Name: "renew", Do: sets(2)}), Timeout: ignoreTimeout})
	run := toy.After(t, timed, toy.Soloist, toy.Ask(0), renew)
	toy.WantPossible(t, run, tick)
	toy.Take(t, run, tick)
	toy.WantPossible(t, run, renew, tick)
}

func TestTheNoticeOfACrashIsNumberedLikeAMessageAndCannotBeLost(t *testing.T) {
	watchful := toy.Define(toy.Spec{
		Request: toy.Sends(1, "note"),
		Down: func(n model.Node, s toy.Vars, _ model.NodeID) (toy.Vars, toy.Effects) {
			return toy.EnterIfWaiting(n, s)
		},
	})
	within := schedules.Scope{PerNode: []int{1, 1, 0}, Topology: "line", Crash: 1, Lose: 2, Duplicate: 1}
	run := toy.After(t, watchful, within, toy.Ask(0), toy.Ask(1), toy.Deliver(1, 1, 1), toy.Crash(0), toy.Lose(0, 1, 1))
	toy.WantPossible(t, run, toy.Deliver(0, 1, 2))
	toy.WantRefused(t, run, toy.Duplicate(0, 1, 2), "cannot be lost or duplicated")
	toy.Take(t, run, toy.Deliver(0, 1, 2))
	toy.WantEqual(t, "inside", true, run.Inside(1))
}

func TestServersHaveNoClientAndFaultsStrikeOnlyWhereTheScopeSays(t *testing.T) {
	served := toy.Define(toy.Spec{Servers: 2, Cancel: toy.Nothing})
	run := toy.After(t, served, schedules.Scope{PerNode: []int{0, 1}, Restart: 1, Cancel: 1, FaultsAt: "Servers"}, toy.Ask(3))
	toy.WantPossible(t, run, at(0, schedules.Restart), at(1, schedules.Restart), at(3, schedules.Cancel))
	toy.WantRefused(t, run, toy.Ask(1), "server 1 has no client")
	toy.WantRefused(t, run, at(2, schedules.Restart), "client 2 is not among the nodes that faults-at names")
	toy.WantBreaks(t, run, "no-deadlock", "Deadlock: client 3 will wait for ever.")
}

func TestMutexAllowsTheCapacityAndKeepsAnExclusiveHolderAlone(t *testing.T) {
	run := toy.After(t, toy.Define(toy.Spec{Request: toy.Enter, Capacity: 2}), schedules.Scope{}, toy.Ask(2), toy.Ask(0))
	toy.WantBreaks(t, run, "mutex", "")
	toy.Take(t, run, toy.Ask(1))
	toy.WantBreaks(t, run, "mutex", "Nodes 0, 1 and 2 are in the critical section at once, though it has room for 2.")

	read := func(node int) schedules.Step {
		return schedules.Step{Kind: schedules.Request, Node: node, Shared: true}
	}
	run = toy.After(t, toy.Define(toy.Spec{Request: toy.Enter, Shared: true}), schedules.Scope{}, read(0), read(1))
	toy.WantBreaks(t, run, "mutex", "")
	toy.WantPossible(t, run, toy.Leave(0), toy.Leave(1), toy.Ask(2), read(2))
	toy.Take(t, run, toy.Leave(0), toy.Ask(2))
	toy.WantBreaks(t, run, "mutex", "Nodes 1 and 2 are in the critical section at once, though node 2 has exclusive access.")
}

func TestFencingComparesATokenWithThoseUsedBeforeItsRequest(t *testing.T) {
	// A node's token is the number of times that it has taken the action "tick".
	fenced := toy.Define(toy.Spec{
		Actions: func(model.Node, toy.Vars) []toy.Action {
			return []toy.Action{{Name: "tick", Do: toy.Tick}, {Name: "in", Do: toy.EnterIfWaiting}}
		},
		Token: func(_ model.Node, s toy.Vars) model.Timestamp { return s.Stamp },
	})
	first := toy.Steps{toy.Act(0, "tick"), toy.Act(0, "tick"), toy.Ask(0), toy.Act(0, "in"), toy.Leave(0)}
	up, ask, in := toy.Act(1, "tick"), toy.Ask(1), toy.Act(1, "in")
	keys := map[string]bool{}
	for _, c := range []struct {
		before, after toy.Steps
		want          string
	}{
		{nil, toy.Steps{ask, up, up, up}, ""},
		{toy.Steps{ask}, toy.Steps{up}, ""},
		{toy.Steps{ask}, toy.Steps{up, up}, "Two entries have the same fencing token, 2."},
		{nil, toy.Steps{ask, up}, "Node 1 enters with fencing token 1, although token 2 had been used before it asked."},
	} {
		steps := slices.Concat(c.before, first, c.after)
		toy.WantBreaks(t, toy.After(t, fenced, toy.Pair, append(steps, in)...), "fencing", c.want)

		run, _ := executor.Start(machine.Of(fenced), scope.Scope(toy.Pair), machine.NoRepeat)
		for _, step := range steps {
			_ = run.Take(scope.Step(step)) // The same steps were taken above.
		}
		keys[run.StateKey()+run.HistoryKey(property.Property{Kind: property.Fencing})] = true
	}
	toy.WantEqual(t, "runs that the keys tell apart", 4, len(keys))
}

func TestALoopMustTakeATickOrATimeoutThatStaysPossible(t *testing.T) {
	spin := toy.Act(0, "spin")
	again := func(n model.Node, s toy.Vars, _ string) (toy.Vars, toy.Effects) { return sets(1)(n, s) }
	timed := toy.Define(toy.Spec{Request: sets(1), Timeout: again, Actions: toy.Offers(toy.Action{Name: "spin", Do: toy.Flip})})
	for reason, c := range map[string]struct{ prefix, loop toy.Steps }{
		"for ever: tick":           {nil, toy.Steps{spin, spin}},
		`for ever: timeout of "t"`: {toy.Steps{tick}, toy.Steps{spin, spin}},
		"Node 0 starves":           {nil, toy.Steps{spin, tick, spin, timeout(0)}},
	} {
		steps := slices.Concat(toy.Steps{toy.Ask(0)}, c.prefix, c.loop)
		trace := schedules.Trace{Scope: toy.Soloist, Property: "no-starvation", Steps: steps, LoopStart: len(c.prefix) + 2}
		toy.WantText(t, toy.Replay(t, timed, trace).Reason, reason)
	}
}

func TestARefusedRequestDoesNotStarve(t *testing.T) {
	// Node 0 always has a request waiting, but never the same one for long.
	refuse := func(_ model.Node, s toy.Vars) (_ toy.Vars, out toy.Effects) {
		out.Refuse()
		return s, out
	}
	impatient := toy.Define(toy.Spec{Pipelines: true, Actions: func(n model.Node, _ toy.Vars) []toy.Action {
		if !n.Waiting() {
			return nil
		}
		return []toy.Action{{Name: "refuse", Do: refuse}}
	}})
	trace := schedules.Trace{
		Scope: schedules.Scope{Nodes: 2, Requests: schedules.Unbounded, Pipeline: 2}, Property: "no-starvation",
		Steps: toy.Steps{toy.Ask(0), toy.Ask(0), toy.Act(0, "refuse")}, LoopStart: 2,
	}
	toy.WantText(t, toy.Replay(t, impatient, trace).Reason, "no request waits through the whole loop")
}

func TestAHandlerReadsTheTicksLeftAndAnActionBecomesAStepAsTheyChange(t *testing.T) {
	entersLate := func(n model.Node, s toy.Vars) (toy.Vars, toy.Effects) {
		if n.TicksLeft("t") == 1 {
			return toy.EnterIfWaiting(n, s)
		}
		return toy.Nothing(n, s)
	}
	algorithm := toy.Define(toy.Spec{Request: sets(3), Timeout: ignoreTimeout, Actions: toy.Offers(toy.Action{Name: "late", Do: entersLate})})
	run := toy.After(t, algorithm, schedules.Scope{PerNode: []int{1, 0}, ClockJump: 1, ClockLag: 1}, toy.Ask(0), tick)
	early := run.Clone()
	toy.Take(t, run, at(0, schedules.ClockJump))
	toy.WantRefused(t, early, toy.Act(0, "late"), "does not offer that action")
	toy.Take(t, run.Clone(), toy.Act(0, "late"), toy.Leave(0))
	toy.Take(t, run, at(0, schedules.ClockLag))
	toy.WantRefused(t, run, toy.Act(0, "late"), "does not offer that action")
	toy.Take(t, run, tick, toy.Act(0, "late"), toy.Leave(0))
}
