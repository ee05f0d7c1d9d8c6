package replay_test

import (
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/show/draw"
	"github.com/turnstile-mc/turnstile/internal/show/story"
	"github.com/turnstile-mc/turnstile/internal/show/tell"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/schedules"
)

func TestAMishapThatIsNotTheCauseIsNotBlamed(t *testing.T) {
	// Nothing ever lets the node in, so it waits whether or not its message is lost.
	trace := schedules.Trace{Scope: schedules.Scope{Nodes: 2, Lose: 1}, Property: "no-deadlock", Steps: toy.Steps{toy.Ask(0), toy.Lose(0, 1, 1)}}
	toy.WantText(t, toy.Show(t, toy.Define(toy.Spec{Request: toy.Sends(1, "a")}), trace, schedules.Text), "would still have gone wrong")

	// With the message, the nodes echo it for ever, and the request is still not served. That run settles nothing.
	echo := toy.Spec{Request: toy.Sends(1, "a"), Receive: toy.OnReceipt(toy.Sends(1, "a"))}
	if text := toy.Show(t, toy.Define(echo), trace, schedules.Text); strings.Contains(text, "would") {
		t.Errorf("a claim is made from a run that was cut short:\n%s", text)
	}
}

// walkToAViolation takes random steps until one breaks a property or is a model error. It returns nil if none does.
func walkToAViolation(run *executor.Run, random *rand.Rand) *replay.Playback {
	origin := run.Clone()
	watched := slices.DeleteFunc(property.All(run.System.Definition), func(p property.Property) bool {
		_, err := run.Property(p.Name)
		return err != nil
	})
	for possible := run.Possible(); len(possible) > 0 && run.Len() < 40; possible = run.Possible() {
		if err := run.Take(possible[random.IntN(len(possible))]); run.Failure != nil {
			return &replay.Playback{Run: run, Origin: origin, Outcome: replay.Failed, Reason: run.Failure.Reason, Property: property.Property{Name: property.ModelError}}
		} else if err != nil {
			return nil
		}
		for _, p := range watched {
			if found := run.Judge(p); found != nil {
				return &replay.Playback{Run: run, Origin: origin, Outcome: replay.Reproduced, Property: p, Found: found}
			}
		}
	}
	return nil
}

func mishaps(s *story.Story) int {
	return s.Overtakings() + len(s.StepsWhere(func(step story.Scene) bool { return scope.About(step.Kind).Fault }))
}

func TestTheOtherRunSharesItsStartAndHasFewerMishaps(t *testing.T) {
	others := 0
	for _, algorithm := range algos.All() {
		for seed := range 2 * len(scope.Faults) {
			within := scope.Scope{Requests: 2, Network: []scope.Network{scope.FIFO, scope.Reorder}[seed%2]}
			budget, _ := scope.FieldOf(string(scope.Faults[seed/2]))
			if err := budget.Set(&within, "2"); err != nil {
				t.Fatal(err)
			}
			run, err := executor.Start(machine.Of(algorithm), within, machine.NoRepeat)
			if err != nil {
				continue // The algorithm needs another topology, or has no handler for this fault.
			}
			playback := walkToAViolation(run, rand.New(rand.NewPCG(uint64(seed), 0)))
			if playback == nil {
				continue
			}
			bad := tell.Explain(playback)
			if err := draw.HTML(io.Discard, bad); err != nil {
				t.Fatal(err)
			}
			if len(bad.Gist()) == 0 {
				t.Errorf("%s has no gist: %s", algorithm.Name(), bad.Headline)
			}
			if bad.Other == nil {
				continue
			}
			others++
			other := bad.Other.Run
			for step := 1; step < bad.Other.Parts(); step++ {
				toy.WantEqual(t, "a step before the runs part", bad.Sentence(step), other.Sentence(step))
			}
			if mishaps(other) >= mishaps(bad) {
				t.Errorf("%s, %v: the other run has %v, and the bad one %v", algorithm.Name(), run.Scope, other.Mishaps(), bad.Mishaps())
			}
		}
	}
	if others < 30 {
		t.Errorf("only %d runs had another beside them", others)
	}
}
