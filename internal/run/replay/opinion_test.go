package replay_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/history"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// careless enters on any message, even before its own request has arrived, and now and then gives up or is revoked. Equal
// messages make arrival ambiguous. Its tokens count the messages that it has got.
func careless(t *rapid.T, property string) model.Algorithm {
	spec := toy.Spec{
		Pipelines: true, Cancel: toy.Nothing,
		Request: func(n model.Node, s toy.Vars) (_ toy.Vars, out toy.Effects) {
			out.SendAll(n.Peers(), toy.Note{})
			return s, out
		},
		Receive: toy.OnReceipt(func(n model.Node, s toy.Vars) (_ toy.Vars, out toy.Effects) {
			s, _ = toy.Tick(n, s)
			if s.Count++; s.Count%3 == 0 && n.Inside() {
				out.Revoke()
			} else if s.Count%3 == 0 && n.Waiting() {
				out.Refuse()
			} else if n.Waiting() {
				out.Enter()
			}
			return s, out
		}),
	}
	if property == "mutex" {
		spec.Capacity, spec.Shared = rapid.IntRange(1, 2).Draw(t, "capacity"), rapid.Bool().Draw(t, "shared")
		spec.Pipelines = !spec.Shared
	}
	if property == "fencing" {
		spec.Token = func(_ model.Node, s toy.Vars) model.Timestamp { return s.Stamp }
	}
	return toy.Define(spec)
}

func drawScope(t *rapid.T, algorithm model.Algorithm, property string) schedules.Scope {
	scope := schedules.Scope{
		Nodes: algorithm.Servers() + rapid.IntRange(2, 4).Draw(t, "nodes"), Requests: rapid.IntRange(1, 3).Draw(t, "requests"),
		Network: rapid.SampledFrom([]schedules.Network{schedules.Reorder, schedules.FIFO}).Draw(t, "network"),
	}
	if property != "fifo-fairness" { // which applies with neither faults nor a pipeline
		scope.Crash = rapid.IntRange(0, 1).Draw(t, "crash")
		scope.Restart = rapid.IntRange(0, 1).Draw(t, "restart")
		if algorithm.Pipelines() {
			scope.Pipeline = rapid.IntRange(1, 2).Draw(t, "pipeline")
		}
		if scope.Pipeline < 2 && machine.Of(algorithm).HasCancel {
			scope.Cancel = rapid.IntRange(0, 1).Draw(t, "cancel")
		}
	}
	return scope
}

func TestPorcupineAndOurJudgeAgreeOnRandomRuns(t *testing.T) {
	all := algos.All()
	for _, property := range []string{"mutex", "fifo-fairness", "fencing"} {
		t.Run(property, func(t *testing.T) {
			answers := map[history.Verdict]int{}
			rapid.Check(t, func(t *rapid.T) {
				// Rapid's own choices favour the first items, which would starve most algorithms and most links.
				random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
				algorithm := all[random.IntN(len(all))]
				if property == "fencing" {
					algorithm, _ = algos.Lookup("lease")
				}
				if rapid.Bool().Draw(t, "careless") {
					algorithm = careless(t, property)
				}
				answers[judgeBothWays(t, algorithm, drawScope(t, algorithm, property), property, random)]++
			})
			t.Log(answers)
			if total := answers[history.Legal] + answers[history.Illegal]; min(answers[history.Legal], answers[history.Illegal]) <= total/20 {
				t.Errorf("one answer is too rare for the agreement to say much: %v", answers)
			}
		})
	}
}

// judgeBothWays compares the judges after every step, so they must also agree on when the property breaks.
func judgeBothWays(t *rapid.T, algorithm model.Algorithm, within schedules.Scope, property string, random *rand.Rand) history.Verdict {
	run, err := executor.Start(machine.Of(algorithm), scope.Scope(within), machine.OneRepeat)
	if err != nil {
		t.Fatal(err)
	}
	p, err := run.Property(property)
	if err != nil {
		t.Fatal(err)
	}
	ours := history.Legal
	for tries, possible := 0, run.Possible(); len(possible) > 0 && tries < 80; tries, possible = tries+1, run.Possible() {
		step := possible[random.IntN(len(possible))]
		if scope.About(step.Kind).Fault && random.IntN(8) > 0 {
			continue // or it would nearly always come first
		}
		if err := run.Take(step); run.Failure != nil { // A restart can drive an algorithm into a model error.
			break
		} else if err != nil && !errors.Is(err, executor.ErrCut) {
			t.Fatal(err)
		}
		if run.Judge(p) != nil {
			ours = history.Illegal
		}
		if theirs := replay.PorcupineVerdict(run, p); theirs != ours {
			t.Fatalf("%s in %v: we say %s and Porcupine says %s after %v", algorithm.Name(), within, ours, theirs, run.Steps())
		}
	}
	return ours
}

func TestADisagreementWithPorcupineIsOurBug(t *testing.T) {
	mutex := property.BuiltIn()[0]
	for broken, taken := range map[bool][]history.ClientEvent{
		true:  {{Kind: history.Ask}, {Kind: history.Enter}, {Kind: history.Ask, Node: 1}, {Kind: history.Enter, Node: 1}},
		false: {{Kind: history.Ask}, {Kind: history.Enter}, {Kind: history.Exit}},
	} {
		if opinion, err := replay.CrossCheck(t.Context(), machine.Of(toy.Define(toy.Spec{})), mutex, taken, broken); opinion != replay.Agrees || err != nil {
			t.Errorf("the right answer on %v gets %q and %v", taken, opinion, err)
		}
		if opinion, err := replay.CrossCheck(t.Context(), machine.Of(toy.Define(toy.Spec{})), mutex, taken, !broken); opinion == replay.Agrees || !errors.Is(err, schedules.ErrBug) {
			t.Errorf("the wrong answer on %v gets %q and %v", taken, opinion, err)
		}
	}
}

func TestAPorcupineTimeOutIsNoSecondOpinionAndTheViolationStands(t *testing.T) {
	replay.GivePorcupineNoTime(t)
	lamport := toy.BuiltIn(t, "lamport")
	replayed := toy.Replay(t, lamport, toy.TwoInside)
	toy.WantEqual(t, "outcome", schedules.Reproduced, replayed.Outcome)
	toy.WantEqual(t, "second opinion", schedules.TimedOut, replayed.SecondOpinion)
	toy.WantText(t, toy.Show(t, lamport, toy.TwoInside, schedules.Porcupine), "Porcupine ran out of time")

	simulation, err := schedules.Simulate(t.Context(), lamport, toy.TwoInside.Scope, schedules.SimulateOptions{Properties: []string{"mutex"}})
	if err != nil {
		t.Fatal(err)
	}
	toy.WantEqual(t, "runs that Porcupine judged", 0, simulation.Histories)
	toy.WantEqual(t, "second opinion", schedules.TimedOut, simulation.Properties[0].Witness.SecondOpinion)
}
