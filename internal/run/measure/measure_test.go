package measure_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

var loads = []schedules.Load{schedules.Light, schedules.Heavy, schedules.Skewed}

func measure(t *testing.T, algorithm model.Algorithm, scope schedules.Scope, options schedules.MeasureOptions) schedules.Average {
	t.Helper()
	average, err := schedules.Measure(t.Context(), algorithm, scope, options)
	if err != nil {
		t.Fatal(err)
	}
	return average
}

func perEntry(t *testing.T, name string, nodes int, load schedules.Load) float64 {
	t.Helper()
	average := measure(t, toy.BuiltIn(t, name), schedules.Scope{Nodes: nodes}, schedules.MeasureOptions{Load: load, Seed: 1})
	if average.Trouble != schedules.NoTrouble {
		t.Fatalf("%s on %d nodes under %s load: %s", name, nodes, load, average.Reason)
	}
	return average.MessagesPerEntry
}

func TestOnDemandTraversalCostsAConstantUnderHeavyLoadAlone(t *testing.T) {
	for _, nodes := range []int{5, 20, 50} {
		heavy, light := perEntry(t, "on-demand-traversal", nodes, schedules.Heavy), perEntry(t, "on-demand-traversal", nodes, schedules.Light)
		if heavy > 2.1 || light < float64(nodes)/2 {
			t.Errorf("on %d nodes it costs %.2f under heavy load and %.2f under light", nodes, heavy, light)
		}
	}
}

func TestEndlessTraversalWastesMessagesUnderLightLoadAlone(t *testing.T) {
	for _, nodes := range []int{5, 20, 50} {
		heavy, light := perEntry(t, "endless-traversal", nodes, schedules.Heavy), perEntry(t, "endless-traversal", nodes, schedules.Light)
		if onDemand := perEntry(t, "on-demand-traversal", nodes, schedules.Light); heavy > 1.1 || light < 3*onDemand {
			t.Errorf("on %d nodes it costs %.2f under heavy load and %.2f under light, against %.2f on demand", nodes, heavy, light, onDemand)
		}
	}
}

func TestSinghalBeatsRicartAgrawalaUnderSkewedLoad(t *testing.T) {
	for _, nodes := range []int{5, 20, 50} {
		skewed, even := perEntry(t, "singhal", nodes, schedules.Skewed), perEntry(t, "singhal", nodes, schedules.Light)
		if rival := perEntry(t, "ricart-agrawala", nodes, schedules.Skewed); skewed > rival/4 || skewed > even/2 {
			t.Errorf("on %d nodes it costs %.2f, against %.2f without the skew and %.2f for Ricart–Agrawala", nodes, skewed, even, rival)
		}
	}
}

func TestAnAverageIsTheKnownCostWhereEveryEntryCostsTheSame(t *testing.T) {
	for _, load := range loads {
		for name, want := range map[string]float64{"ricart-agrawala": 2 * 5, "lamport": 3 * 5} {
			if got := perEntry(t, name, 6, load); math.Abs(got-want) > want/100 {
				t.Errorf("%s costs %.2f under %s load, want %v", name, got, load, want)
			}
		}
	}
}

func TestAWaitIsCountedInMeanDelaysOfAMessage(t *testing.T) {
	// With one peer and no rival, a wait is two delays, each between a half and one and a half.
	average := measure(t, toy.BuiltIn(t, "ricart-agrawala"), toy.Pair, schedules.MeasureOptions{Entries: 1000})
	toy.WantEqual(t, "entries", 1000, average.Entries)
	if math.Abs(average.MeanWait-2) > 0.05 || average.LongestWait < 2.8 || average.LongestWait > 3 {
		t.Errorf("got %+v, want waits of 2 on average and nearly 3 at most", average)
	}
}

func TestAMessageToOneselfIsFree(t *testing.T) {
	algorithm := toy.Define(toy.Spec{
		Request: func(n model.Node, s toy.Vars) (toy.Vars, toy.Effects) { return toy.Sends(n.ID(), "go")(n, s) },
		Receive: toy.OnReceipt(toy.Enter),
	})
	average := measure(t, algorithm, toy.Pair, schedules.MeasureOptions{Entries: 10})
	toy.WantEqual(t, "entries and their cost", []float64{10, 0}, []float64{float64(average.Entries), average.MessagesPerEntry})
}

func TestTheSeedDecidesAMeasurement(t *testing.T) {
	with := func(seed uint64) schedules.Average {
		return measure(t, toy.BuiltIn(t, "raymond"), schedules.Scope{Topology: "line"}, schedules.MeasureOptions{Seed: seed})
	}
	toy.WantEqual(t, "average", with(1), with(1))
	if with(1).MeanWait == with(2).MeanWait {
		t.Error("another seed gives the same waits")
	}
}

func TestAnAlgorithmInTroubleGetsNoAverage(t *testing.T) {
	favours0 := func(n model.Node, s toy.Vars) (toy.Vars, toy.Effects) {
		if n.ID() == 0 {
			return toy.Enter(n, s)
		}
		return toy.Nothing(n, s)
	}
	small := map[string]func(model.Node, toy.Vars) bool{"small": func(_ model.Node, s toy.Vars) bool { return s.Count < 1 }}
	for trouble, spec := range map[schedules.Trouble]toy.Spec{ //nolint:exhaustive // Other tests cover the rest.
		schedules.Deadlocks:   {},
		schedules.Starves:     {Request: favours0},
		schedules.BreaksMutex: {Request: toy.Enter},
		schedules.Floods:      {Request: toy.Sends(0, "a"), Receive: toy.OnReceipt(toy.Sends(0, "a", "a"))},
		schedules.Fails:       {Request: favours0, Exit: toy.Enter},
		schedules.OutOfBounds: {Request: toy.Count, Bounds: small},
	} {
		got := measure(t, toy.Define(spec), toy.Pair, schedules.MeasureOptions{Load: schedules.Heavy})
		if got.Trouble != trouble || got.Reason == "" || got.Entries != 0 || got.MessagesPerEntry != 0 {
			t.Errorf("got %+v, want %s with a reason and no figures", got, trouble)
		}
	}
}

func TestMeasureRefusesBadOptionsAndStopsWhenCancelled(t *testing.T) {
	central := toy.BuiltIn(t, "central")
	_, err := schedules.Measure(t.Context(), central, toy.Pair, schedules.MeasureOptions{Load: "medium"})
	toy.WantError(t, err, "skewed")
	_, err = schedules.Measure(t.Context(), central, schedules.Scope{Lose: 1}, schedules.MeasureOptions{})
	toy.WantError(t, err, "without faults")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err = schedules.Measure(ctx, central, toy.Pair, schedules.MeasureOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestAClientWithNoRequestsNeverAsksUnderAnyLoad(t *testing.T) {
	for _, load := range loads {
		// The coordinator's own entries cost nothing, and every other node's cost three messages.
		for want, requests := range map[float64][]int{0: {1, 0, 0}, 3: {0, 0, 2}} {
			average := measure(t, toy.BuiltIn(t, "central"), schedules.Scope{PerNode: requests}, schedules.MeasureOptions{Load: load})
			toy.WantEqual(t, "trouble", schedules.NoTrouble, average.Trouble)
			toy.WantEqual(t, fmt.Sprint("messages per entry under load ", load), want, average.MessagesPerEntry)
		}
	}
}

func TestAMeasurementTakesNoOptionalAction(t *testing.T) {
	mishap := toy.Action{Name: "mishap", Do: toy.Sends(1, "noise"), Optional: true}
	average := measure(t, toy.Define(toy.Spec{Request: toy.Enter, Actions: toy.Offers(mishap)}), toy.Pair, schedules.MeasureOptions{})
	if average.Entries == 0 || average.Messages != 0 {
		t.Errorf("got %+v, want entries and no messages", average)
	}
}

func TestALeaseIsMeasuredOverItsClientsAndCountsItsRefusals(t *testing.T) {
	for _, load := range loads {
		average := measure(t, toy.BuiltIn(t, "lease"), schedules.Scope{Nodes: 4}, schedules.MeasureOptions{Load: load})
		// A request costs three messages whether it is served or refused, give or take those in flight at either end.
		perRequest := float64(average.Messages) / float64(average.Entries+average.Refusals)
		if average.Trouble != schedules.NoTrouble || math.Abs(perRequest-3) > 0.05 || load == schedules.Heavy && average.Refusals == 0 {
			t.Errorf("under %s load: %+v", load, average)
		}
	}
}
