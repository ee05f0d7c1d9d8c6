package checker_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/algos/ricartagrawala"
	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// In this scope mutex falls at once, and no search could finish.
var vast = schedules.Scope{PerNode: []int{9, 9}, Network: schedules.Reorder}

func TestLimitsLeaveVerdictsStanding(t *testing.T) {
	interruptible, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	for says, c := range map[string]struct {
		ctx    context.Context
		limits checker.Limits
	}{
		"limit of 5,000 states": {t.Context(), checker.Limits{MaxStates: 5000}},
		"memory limit":          {t.Context(), checker.Limits{MaxMemory: memory.InUse() + 24<<20}},
		"interrupt": {interruptible, checker.Limits{Progress: func(progress checker.Progress) {
			if len(progress.Decided) > 0 {
				interrupt()
			}
		}}},
	} {
		config := checker.Config{Scope: vast, Properties: []string{"mutex", "no-deadlock"}, Full: true, Limits: c.limits}
		report, err := checker.Check(c.ctx, builtIn(t, "lamport"), config)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(map[string]string{"mutex": "6", "no-deadlock": "inconclusive"}, outcomes(report)); diff != "" || report.Scopes[0].Complete {
			t.Errorf("%s:\n%s", says, diff)
		}
		mustSay(t, report.Property("no-deadlock").Reason, says, fmt.Sprintf("up to %d steps", report.Scopes[0].Depth))
	}
}

func TestAnInterruptIsNotBlamedOnTheCap(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	// Only the reduced search comes this far: the first look at the full graph has stopped at the cap by then.
	spec := ricartagrawala.Spec()
	exit := spec.Exit
	spec.Exit = func(n model.Node, s raState) (raState, model.Effects[raMessage]) {
		interrupt()
		return exit(n, s)
	}
	config := checker.Config{Scope: schedules.Scope{Nodes: 3}, Limits: checker.Limits{MaxStates: 200}}
	report, err := checker.Check(ctx, model.Define("interrupted", spec), config)
	if err != nil {
		t.Fatal(err)
	}
	searched := report.Scopes[0]
	if searched.Complete || searched.States == 0 || searched.Reduced == nil {
		t.Fatalf("want a full graph that has met the cap, and then a reduced one; got %+v", searched)
	}
	mustSay(t, searched.Stopped, "interrupt")
}

func TestNothingHoldsOnceTimeIsUp(t *testing.T) {
	for _, scope := range []schedules.Scope{{}, {Nodes: 2}} {
		report := check(t, builtIn(t, "lamport"), checker.Config{Scope: scope, Limits: checker.Limits{Timeout: time.Nanosecond}})
		for _, result := range report.Properties {
			if mustSay(t, result.Reason, "time limit"); result.Verdict != checker.Inconclusive {
				t.Errorf("%s is %s", result.Name, result.Verdict)
			}
		}
	}
}

func TestMaxStatesIsExact(t *testing.T) {
	for most, want := range map[int64]checker.Verdict{2048: checker.Inconclusive, 2049: checker.Holds} {
		config := checker.Config{Scope: schedules.Scope{Nodes: 3}, Full: true, Limits: checker.Limits{MaxStates: most}}
		for _, result := range check(t, builtIn(t, "ricart-agrawala"), config).Properties {
			if result.Verdict != want {
				t.Errorf("within %d of the 2,049 states, %s is %s", most, result.Name, result.Verdict)
			}
		}
	}
}

func TestFullGraphTakesNoVerdictAway(t *testing.T) {
	config := checker.Config{Scope: schedules.Scope{Nodes: 4}, Limits: checker.Limits{MaxStates: 60_000}, Properties: []string{"mutex", "nodes", "links"}}
	spec := ricartagrawala.Spec()
	spec.Invariants = map[string]func(model.View[raState, raMessage]) error{
		"nodes": func(v model.View[raState, raMessage]) error {
			if v.Node(0).Inside() && !v.Vars(0).Awaited.IsEmpty() {
				return errors.New("node 0 lacks a reply")
			}
			return nil
		},
		"links": func(v model.View[raState, raMessage]) error { // Only the full graph has every content of a link.
			if len(v.Link(0, 1)) > 2 {
				return errors.New("the link is full")
			}
			return nil
		},
	}
	want := map[string]string{"mutex": "holds", "nodes": "holds", "links": "inconclusive"}
	if diff := cmp.Diff(want, outcomes(check(t, model.Define("watched", spec), config))); diff != "" {
		t.Error(diff)
	}
}

func TestViolationStandsWhenTheShortestIsOutOfReach(t *testing.T) {
	config := checker.Config{Scope: schedules.Scope{Nodes: 4}, Properties: []string{"mutex"}, Limits: checker.Limits{MaxStates: 30_000}}
	result := check(t, bothReply, config).Properties[0]
	if result.Verdict != checker.Violated || result.Counterexample.Shortest {
		t.Fatalf("%+v", result)
	}
	mustSay(t, fmt.Sprint(result.Notes), "A shorter run may exist")
}

func TestCostPastALimit(t *testing.T) {
	report, err := checker.Cost(t.Context(), builtIn(t, "lamport"), schedules.Scope{}, checker.Limits{MaxStates: 1000})
	if err != nil || report.Worst.Kind != checker.InconclusiveCost || report.Best.Kind != checker.InconclusiveCost || report.Trace != nil {
		t.Errorf("%+v, %v", report, err)
	}
	mustSay(t, report.Search.Stopped, "limit of 1,000 states")
}

func TestLadderGivesUpOnARungAndSaysSo(t *testing.T) {
	report := check(t, builtIn(t, "ricart-agrawala"), checker.Config{RungStates: 200, Properties: []string{"timestamp-order"}})
	var searched, givenUp []string
	for _, search := range report.Scopes {
		if search.GaveUp {
			givenUp = append(givenUp, search.Scope.String())
		} else {
			searched = append(searched, search.Scope.String())
		}
	}
	result := report.Properties[0]
	if result.Verdict != checker.Holds || fmt.Sprint(result.Scopes) != fmt.Sprint(searched) || !slices.Contains(givenUp, "3 nodes × 1 request, fifo") {
		t.Errorf("%+v, after giving up on %q", result, givenUp)
	}
}

func TestLadderStoppedByTheCallerIsInconclusive(t *testing.T) {
	config := checker.Config{Properties: []string{"timestamp-order"}, Limits: checker.Limits{MaxStates: 200}}
	result := check(t, builtIn(t, "ricart-agrawala"), config).Properties[0]
	if mustSay(t, result.Reason, "3 nodes × 1 request", "It holds with 2 nodes × 2 requests."); result.Verdict != checker.Inconclusive {
		t.Errorf("%+v", result)
	}
}

func TestLadderKeepsTheNodesOfAListOfEdges(t *testing.T) {
	for _, search := range checkScope(t, builtIn(t, "central"), schedules.Scope{Topology: "0-1,1-2"}).Scopes {
		if search.Scope.Nodes != 3 {
			t.Errorf("the ladder has the rung %v", search.Scope)
		}
	}
}
