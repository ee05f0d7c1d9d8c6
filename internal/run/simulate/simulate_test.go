package simulate_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

var eightReordering = schedules.Scope{Nodes: 8, Requests: 2, Network: schedules.Reorder}

func simulate(t *testing.T, algorithm model.Algorithm, scope schedules.Scope, options schedules.SimulateOptions) schedules.Simulation {
	t.Helper()
	simulation, err := schedules.Simulate(t.Context(), algorithm, scope, options)
	if err != nil {
		t.Fatal(err)
	}
	return simulation
}

func witness(t *testing.T, simulation schedules.Simulation, property string) *schedules.Witness {
	t.Helper()
	for _, seen := range simulation.Properties {
		if seen.Name == property && seen.Sighting == schedules.Violated {
			return seen.Witness
		}
	}
	t.Fatalf("%s is not violated in %d runs with seed %d", property, simulation.Runs, simulation.Seed)
	return nil
}

func sightings(simulation schedules.Simulation) map[string]schedules.Sighting {
	all := map[string]schedules.Sighting{}
	for _, seen := range simulation.Properties {
		all[seen.Name] = seen.Sighting
	}
	return all
}

// wantMinimal takes the steps itself, as a replay would search on from a deadlock that lacks one.
func wantMinimal(t *testing.T, algorithm model.Algorithm, trace schedules.Trace) {
	t.Helper()
	breaks := func(taken toy.Steps) bool {
		run := toy.After(t, algorithm, trace.Scope)
		return slices.ContainsFunc(taken, func(step schedules.Step) bool {
			_ = run.Take(step) // a step that needed the dropped one goes too
			how, _ := run.Breaks(trace.Property)
			return how != ""
		})
	}
	if !breaks(trace.Steps) {
		t.Fatalf("%v does not break %s", trace.Steps, trace.Property)
	}
	for i := range trace.Steps {
		if breaks(slices.Delete(slices.Clone(trace.Steps), i, i+1)) {
			t.Errorf("step %d of %v can be dropped", i+1, trace.Steps)
		}
	}
}

func TestSimulateFindsAndShrinksLamportsViolationOnEightNodesWithEachSeed(t *testing.T) {
	lamport := toy.BuiltIn(t, "lamport")
	shortened := 0
	for seed := range uint64(slow.Cases(2, 10)) {
		options := schedules.SimulateOptions{Seed: seed + 1, Properties: []string{"mutex"}}
		found := witness(t, simulate(t, lamport, eightReordering, options), "mutex")
		t.Logf("seed %d: run %d, from %d steps to %d", options.Seed, found.Run, found.Unshrunk, len(found.Trace.Steps))
		toy.WantEqual(t, "minimal", true, found.Minimal)
		toy.WantEqual(t, "second opinion", schedules.Agrees, found.SecondOpinion)
		wantMinimal(t, lamport, found.Trace)
		if len(found.Trace.Steps) < found.Unshrunk {
			shortened++
		}
	}
	if shortened == 0 {
		t.Error("every run was minimal as found, so shrinking went untested")
	}
}

func TestSimulateDependsOnTheSeedAndNotOnTheWorkers(t *testing.T) {
	// One simulation makes all its runs, and the other stops early.
	for _, properties := range [][]string{nil, {"mutex"}} {
		with := func(seed uint64, workers int) schedules.Simulation {
			options := schedules.SimulateOptions{Runs: 150, Seed: seed, Workers: workers, Properties: properties}
			return simulate(t, toy.BuiltIn(t, "lamport"), schedules.Scope{Nodes: 4, Requests: 2, Network: schedules.Reorder}, options)
		}
		alone := with(1, 1)
		witness(t, alone, "mutex")
		toy.WantEqual(t, "stops early", properties != nil, alone.Runs < 150)
		for _, workers := range []int{16, 2, 3}[:slow.Cases(1, 3)] {
			toy.WantEqual(t, fmt.Sprintf("the simulation on %d workers", workers), alone, with(1, workers))
		}
		if with(2, 1).Steps == alone.Steps {
			t.Error("another seed takes the same number of steps")
		}
	}
}

func TestSimulateNeverSaysHolds(t *testing.T) {
	// So many runs of so small a scope may well pass through every state.
	simulation := simulate(t, toy.BuiltIn(t, "ricart-agrawala"), toy.Pair, schedules.SimulateOptions{})
	toy.WantEqual(t, "runs, histories and properties", []int{1000, 100, 5}, []int{simulation.Runs, simulation.Histories, len(simulation.Properties)})
	for _, seen := range simulation.Properties {
		if seen.Sighting != "inconclusive" || seen.Witness != nil || strings.Contains(seen.Reason, "holds") {
			t.Errorf("got %+v, want inconclusive", seen)
		}
	}
}

func TestSimulateFindsEachKindOfViolation(t *testing.T) {
	for _, c := range []struct {
		algorithm, property string
		scope               schedules.Scope
	}{
		{"maekawa-basic", "no-deadlock", schedules.Scope{Nodes: 7}},
		{"maekawa-basic", "no-starvation", schedules.Scope{Nodes: 3, Requests: schedules.Unbounded}},
		{"singhal", "fifo-fairness", schedules.Scope{Nodes: 5, Requests: 2}},
		{"singhal", "timestamp-order", schedules.Scope{Nodes: 5, Requests: 2}},
		{"ricart-agrawala", "no-deadlock", schedules.Scope{Nodes: 5, Lose: 1}},
		{"ricart-agrawala", "no-deadlock", schedules.Scope{Nodes: 5, Crash: 1}},
		{"ricart-agrawala", "mutex", schedules.Scope{Nodes: 2, Requests: 2, Duplicate: 1}},
	} {
		t.Run(fmt.Sprint(c.algorithm, " ", c.property, " ", c.scope), func(t *testing.T) {
			algorithm := toy.BuiltIn(t, c.algorithm)
			simulation := simulate(t, algorithm, c.scope, schedules.SimulateOptions{Properties: []string{c.property}})
			wantMinimal(t, algorithm, witness(t, simulation, c.property).Trace)
		})
	}
}

func TestSimulateJudgesTheAuthorsOwnProperties(t *testing.T) {
	algorithm := toy.Define(toy.Spec{
		Request: toy.Enter,
		Invariants: map[string]func(toy.View) error{"stays-out": func(v toy.View) error {
			if v.Node(0).Inside() {
				return errors.New("node 0 is inside")
			}
			return nil
		}},
		Reachable: map[string]func(toy.View) bool{
			"0-inside": func(v toy.View) bool { return v.Node(0).Inside() },
			"1-inside": func(v toy.View) bool { return v.Node(1).Inside() },
		},
	})
	toy.WantEqual(t, "sightings", map[string]schedules.Sighting{
		"mutex": schedules.NotSeen, "no-deadlock": schedules.NotSeen, "no-starvation": schedules.NotSeen,
		"fifo-fairness": schedules.NotSeen, "timestamp-order": schedules.NotApplicable,
		"stays-out": schedules.Violated, "0-inside": schedules.Reached, "1-inside": schedules.NotSeen,
	}, sightings(simulate(t, algorithm, toy.Soloist, schedules.SimulateOptions{Runs: 10})))
}

func TestSimulateEndsAtAModelErrorAndShrinksIt(t *testing.T) {
	algorithm := toy.Define(toy.Spec{Request: toy.Enter, Exit: toy.Enter})
	simulation := simulate(t, algorithm, schedules.Scope{Nodes: 6}, schedules.SimulateOptions{})
	if simulation.ModelError == nil {
		t.Fatal("no model error")
	}
	trace := simulation.ModelErrorRun.Trace
	toy.WantEqual(t, "runs and steps", []int{1, 2}, []int{simulation.Runs, len(trace.Steps)})
	toy.WantEqual(t, "outcome", schedules.Failed, toy.Replay(t, algorithm, trace).Outcome)
}

func TestSimulateBlamesAnImpureAlgorithmAndNotAProperty(t *testing.T) {
	var calls atomic.Int64
	algorithm := toy.Define(toy.Spec{Request: func(n model.Node, s toy.Vars) (toy.Vars, toy.Effects) {
		s.Count = int(calls.Add(1))
		return toy.Enter(n, s)
	}})
	simulation := simulate(t, algorithm, schedules.Scope{Nodes: 20}, schedules.SimulateOptions{})
	if simulation.ModelError == nil || sightings(simulation)["mutex"] != schedules.NotSeen {
		t.Fatalf("got %+v, want a model error alone", simulation)
	}
	toy.WantText(t, simulation.ModelError.Reason, "not pure")
}

func TestSimulateSaysWhatItsRunsLeftOut(t *testing.T) {
	notes := func(scope schedules.Scope, maxSteps int) string {
		options := schedules.SimulateOptions{Runs: 20, MaxSteps: maxSteps}
		return strings.Join(simulate(t, toy.BuiltIn(t, "lamport"), scope, options).Notes, " ")
	}
	toy.WantEqual(t, "notes on whole runs", "", notes(toy.Pair, 0))
	toy.WantText(t, notes(toy.Pair, 2), "No node ever entered")
	toy.WantText(t, notes(toy.Pair, 2), "The limit of 2 steps ended 20 runs")
	toy.WantText(t, notes(schedules.Scope{Nodes: 2, MaxClock: 2}, 0), "cut a step")
}

func TestAnInterruptedSimulationKeepsWhatItFound(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	simulation, err := schedules.Simulate(ctx, toy.Define(toy.Spec{Request: toy.Enter}), toy.Pair, schedules.SimulateOptions{Progress: func(runs int) {
		if runs == 30 {
			cancel()
		}
	}})
	if err != nil || !simulation.Interrupted || simulation.Runs != 30 {
		t.Fatalf("got %+v and %v, want an interrupt after 30 runs", simulation, err)
	}
	witness(t, simulation, "mutex")
}

func TestSimulateRefusesBadOptions(t *testing.T) {
	for part, options := range map[string]schedules.SimulateOptions{
		"runs is -1": {Runs: -1}, "max-steps is -1": {MaxSteps: -1}, "workers is -1": {Workers: -1},
		"mutx": {Properties: []string{"mutx"}}, "timestamp-order": {Properties: []string{"timestamp-order"}},
	} {
		_, err := schedules.Simulate(t.Context(), toy.Define(toy.Spec{}), toy.Pair, options)
		toy.WantError(t, err, part)
	}
}

func TestShrinkRenumbersTheMessagesThatFollowADroppedStep(t *testing.T) {
	lamport := toy.BuiltIn(t, "lamport")
	// Node 0 enters and leaves once before the contest, which takes two messages one way and one the other.
	long := toy.TwoInside
	long.Scope.Requests = 2
	long.Steps = toy.Steps{toy.Ask(0), toy.Deliver(0, 1, 1), toy.Deliver(1, 0, 1), toy.Leave(0), toy.Deliver(0, 1, 2),
		toy.Ask(0), toy.Ask(1), toy.Deliver(1, 0, 2), toy.Deliver(0, 1, 4), toy.Deliver(0, 1, 3), toy.Deliver(1, 0, 3)}
	toy.WantEqual(t, "outcome", schedules.Reproduced, toy.Replay(t, lamport, long).Outcome)
	short, err := schedules.Shrink(t.Context(), lamport, long)
	if err != nil {
		t.Fatal(err)
	}
	toy.WantEqual(t, "steps", 6, len(short.Steps))
	wantMinimal(t, lamport, short)
}

func TestShrinkRefusesALoopAndARunThatShowsNothing(t *testing.T) {
	_, err := schedules.Shrink(t.Context(), toy.Define(toy.Spec{}), schedules.Trace{Property: "no-starvation", Steps: toy.Steps{toy.Ask(0)}, LoopStart: 1})
	toy.WantError(t, err, "a loop")
	_, err = schedules.Shrink(t.Context(), toy.Define(toy.Spec{}), schedules.Trace{Property: "mutex", Steps: toy.Steps{toy.Ask(0)}})
	toy.WantError(t, err, "nothing to shrink")
}

func TestAnInterruptEndsTheShrinkingOfSlowHandlers(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	calls := 0
	slow := toy.Define(toy.Spec{Request: toy.Enter, Exit: func(n model.Node, s toy.Vars) (toy.Vars, toy.Effects) {
		calls++
		time.Sleep(time.Millisecond)
		return toy.Count(n, s)
	}, Invariants: map[string]func(toy.View) error{"few": func(v toy.View) error {
		if v.Vars(0).Count == 100 {
			return errors.New("too many")
		}
		return nil
	}}})
	trace := schedules.Trace{Scope: schedules.Scope{Nodes: 2, Requests: 100}, Property: "few", Steps: slices.Repeat(toy.Steps{toy.Ask(0), toy.Leave(0)}, 100)}
	shrunk, err := schedules.Shrink(ctx, slow, trace)
	if err != nil || len(shrunk.Steps) != 200 || calls > 1000 {
		t.Errorf("%d steps are left after %d calls: %v", len(shrunk.Steps), calls, err)
	}
}

func TestSimulateFindsAndShrinksWhatEachFaultOfTimeBreaks(t *testing.T) {
	for _, c := range []struct {
		algorithm, property string
		scope               schedules.Scope
		fault               schedules.StepKind
	}{
		{"lease", "mutex", schedules.Scope{Nodes: 5, Pause: 1}, schedules.Pause},
		{"lease", "mutex", schedules.Scope{Nodes: 5, ClockJump: 1}, schedules.ClockJump},
		{"lease", "mutex", schedules.Scope{Nodes: 5, ClockLag: 1, MaxDelay: 1, FaultsAt: "clients"}, schedules.ClockLag},
		{"redlock", "mutex", schedules.Scope{Requests: 2, Restart: 1}, schedules.Restart},
		{"ricart-agrawala-tolerant", "no-deadlock", schedules.Scope{Nodes: 4, Restart: 1}, schedules.Restart},
	} {
		t.Run(c.algorithm+" "+string(c.fault), func(t *testing.T) {
			algorithm := toy.BuiltIn(t, c.algorithm)
			trace := witness(t, simulate(t, algorithm, c.scope, schedules.SimulateOptions{Properties: []string{c.property}}), c.property).Trace
			toy.WantEqual(t, "the fault is in the run", true, slices.ContainsFunc(trace.Steps, func(s schedules.Step) bool { return s.Kind == c.fault }))
			wantMinimal(t, algorithm, trace)
		})
	}
}

func TestSimulateMakesSharedRequestsAndCancelsAndWarnsOfATimeFaultWithoutTimers(t *testing.T) {
	// This toy lets a reader in at once, keeps a writer waiting, and counts what is cancelled.
	spec := toy.Spec{Shared: true, Cancel: toy.Count, Request: func(n model.Node, s toy.Vars) (toy.Vars, toy.Effects) {
		if n.Shared() {
			return toy.Enter(n, s)
		}
		return toy.Nothing(n, s)
	}, Reachable: map[string]func(toy.View) bool{
		"readers":   func(v toy.View) bool { return v.Node(0).Inside() && v.Node(1).Inside() },
		"cancelled": func(v toy.View) bool { return v.Vars(0).Count > 0 },
	}}
	within := schedules.Scope{Nodes: 2, Requests: 2, Cancel: 1, Pause: 1}
	simulation := simulate(t, toy.Define(spec), within, schedules.SimulateOptions{Properties: []string{"mutex", "readers", "cancelled"}})
	toy.WantEqual(t, "sightings", map[string]schedules.Sighting{"mutex": schedules.NotSeen, "readers": schedules.Reached, "cancelled": schedules.Reached}, sightings(simulation))
	toy.WantEqual(t, "notes", []string{"The algorithm sets no timer, so no run can have a pause: leave it out."}, simulation.Notes)
}

func TestSimulateFindsALockThatIsNeverFreeAgain(t *testing.T) {
	options := schedules.SimulateOptions{Runs: 30, Seed: 1}
	found := witness(t, simulate(t, toy.Define(toy.TryLock(toy.Never)), schedules.Scope{}, options), "availability")
	toy.WantEqual(t, "steps to the grant that is never taken back", 2, len(found.Trace.Steps))

	mended := sightings(simulate(t, toy.Define(toy.TryLock(1)), schedules.Scope{}, options))
	toy.WantEqual(t, "the mended form", schedules.NotSeen, mended["availability"])
	patient := sightings(simulate(t, toy.BuiltIn(t, "central"), schedules.Scope{}, options))
	toy.WantEqual(t, "a lock that refuses nobody", "", patient["availability"])
}

func TestSimulateTimesTheHandoverOnRunsOfItsOwn(t *testing.T) {
	options := schedules.SimulateOptions{Runs: 50, Seed: 1}
	within := schedules.Scope{Nodes: 3, MaxDelay: 1, MaxIdle: 1}
	tolerant := toy.BuiltIn(t, "ricart-agrawala-tolerant")
	found := witness(t, simulate(t, tolerant, within, options), "handover")
	toy.WantEqual(t, "steps to the second tick", 5, len(found.Trace.Steps))
	within.MaxIdle = 3
	toy.WantEqual(t, "with room for three hops", schedules.NotSeen, sightings(simulate(t, tolerant, within, options))["handover"])
}

func TestSimulateCutsLinksForLongAndLosesWhatACrashedNodeSent(t *testing.T) {
	// A request is sent six times over, and any one copy is enough.
	stubborn := toy.Define(toy.Spec{
		Request: toy.Sends(1, "a", "a", "a", "a", "a", "a"),
		Receive: func(n model.Node, s toy.Vars, _ model.NodeID, _ toy.Note) (toy.Vars, toy.Effects) {
			if n.ID() == 1 {
				return toy.Sends(0, "yes")(n, s)
			}
			return toy.EnterIfWaiting(n, s)
		},
	})
	options := schedules.SimulateOptions{Runs: 100, Seed: 1, Properties: []string{"no-deadlock"}}
	witness(t, simulate(t, stubborn, schedules.Scope{PerNode: []int{1, 0}, Partition: true}, options), "no-deadlock")

	options.Properties = []string{"mutex"}
	options.Runs = 0 // The default must be enough.
	found := witness(t, simulate(t, toy.BuiltIn(t, "failover"), schedules.Scope{Crash: 1}, options), "mutex")
	if !slices.ContainsFunc(found.Trace.Steps, func(step schedules.Step) bool { return step.LosesSent }) {
		t.Errorf("no crash loses the copy: %v", found.Trace.Steps)
	}
}
