package executor_test

import (
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// lossy is a fault at node 0 that loses what it has sent.
func lossy(kind schedules.StepKind) schedules.Step {
	return schedules.Step{Kind: kind, LosesSent: true}
}

func TestACrashOrARestartMayLoseAllThatItsNodeHasSentToOthers(t *testing.T) {
	broadcasts := toy.Define(toy.Spec{
		Request: func(_ model.Node, s toy.Vars) (_ toy.Vars, out toy.Effects) {
			for to := range model.NodeID(3) {
				out.Send(to, toy.Note{})
			}
			return s, out
		},
		Recover: toy.Sends(1, "back"),
		Down:    func(n model.Node, s toy.Vars, _ model.NodeID) (toy.Vars, toy.Effects) { return toy.Nothing(n, s) },
	})
	within := schedules.Scope{PerNode: []int{1, 0, 0}, FaultsAt: "0", Crash: 1}
	run := toy.After(t, broadcasts, within)
	toy.WantRefused(t, run, lossy(schedules.Crash), "has no message in flight to another node")
	toy.WantRefused(t, run, lossy(schedules.Request), "only a crash or a restart")
	toy.Take(t, run, toy.Ask(0), toy.Deliver(0, 2, 1))
	toy.WantPossible(t, run, toy.Crash(0), lossy(schedules.Crash), toy.Deliver(0, 0, 1), toy.Deliver(0, 1, 1))
	toy.Take(t, run, lossy(schedules.Crash))
	toy.WantPossible(t, run, toy.Deliver(0, 1, 2), toy.Deliver(0, 2, 2)) // the notices

	within.Crash, within.Restart = 0, 1
	run = toy.After(t, broadcasts, within, toy.Ask(0), lossy(schedules.Restart))
	toy.WantPossible(t, run, toy.Deliver(0, 0, 1), toy.Deliver(0, 1, 2)) // its note to itself, and what Recover sent

	run = toy.After(t, broadcasts, within, toy.Ask(0), toy.Deliver(0, 1, 1), toy.Deliver(0, 2, 1))
	toy.WantPossible(t, run, at(0, schedules.Restart), toy.Deliver(0, 0, 1))
}

func TestAPartitionLosesAnyNumberOfMessagesButHealsInTheEnd(t *testing.T) {
	// The client asks node 1 again each time that its timer runs out, and any answer lets it in.
	retries := toy.Define(toy.Spec{
		Request: sets(1, "ask"),
		Timeout: func(n model.Node, s toy.Vars, _ string) (toy.Vars, toy.Effects) { return sets(1, "ask")(n, s) },
	})
	within := schedules.Scope{PerNode: []int{1, 0}, Partition: true}
	run := toy.After(t, retries, within, toy.Ask(0))
	first := run.StateKey()
	for send := 1; send <= 5; send++ {
		toy.Take(t, run, toy.Lose(0, 1, send), tick, timeout(0))
	}
	toy.WantEqual(t, "state after five losses", first, run.StateKey())

	trace := schedules.Trace{Scope: within, Property: "no-starvation", LoopStart: 2, Steps: run.Steps()[:4]}
	replayed := toy.Replay(t, retries, trace)
	toy.WantEqual(t, "outcome of a loop with a loss", schedules.Clean, replayed.Outcome)
	toy.WantText(t, replayed.Reason, "the network heals in the end")
	trace.Steps[1] = toy.Deliver(0, 1, 1)
	toy.WantEqual(t, "outcome without it", schedules.Reproduced, toy.Replay(t, retries, trace).Outcome)
}

func TestABreachOfMutexThatNeedsNoMishapPointsToTheRecipeForSeveralLocks(t *testing.T) {
	trace := schedules.Trace{Scope: toy.Pair, Property: "mutex", Steps: toy.Steps{toy.Ask(0), toy.Ask(1)}}
	toy.WantText(t, toy.Show(t, toy.Define(toy.Spec{Request: toy.Enter, Promises: []string{"mutex"}}), trace, schedules.Text), "Several locks")
	for name, text := range map[string]string{
		"a rule":     toy.Show(t, toy.Define(toy.Spec{Request: toy.Enter, Rule: "it asks"}), trace, schedules.Text),
		"a built-in": toy.Show(t, toy.BuiltIn(t, "lamport"), toy.TwoInside, schedules.Text),
	} {
		if strings.Contains(text, "Several locks") {
			t.Errorf("with %s, the story points to the recipe:\n%s", name, text)
		}
	}
}
