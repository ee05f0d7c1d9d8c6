package analysis_test

import (
	"slices"
	"testing"

	"github.com/turnstile-mc/turnstile/checker/internal/analysis"
	"github.com/turnstile-mc/turnstile/checker/internal/fixture"
	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

func search(t *testing.T, name string, s scope.Scope, until successor.Facts) *graph.Graph {
	t.Helper()
	return fixture.Search(t, fixture.Graph(t, name, s, successor.Options{}), until)
}

func TestTheRunToADeadlock(t *testing.T) {
	g := search(t, "central", scope.Scope{PerNode: []int{0, 1}, Lose: 1}, successor.Deadlock)
	steps, _, err := analysis.RunTo(t.Context(), g, analysis.Goal{Fact: successor.Deadlock})
	if want := []scope.Step{{Kind: scope.Request, Node: 1}, {Kind: scope.Lose, Node: 0, From: 1, Send: 1}}; err != nil || !slices.Equal(steps, want) {
		t.Errorf("%v, %v", steps, err)
	}
}

func TestOnlyAFairCycleIsALasso(t *testing.T) {
	for name, starves := range map[string]bool{"election": true, "endless-traversal": false} {
		g := search(t, name, scope.Scope{Nodes: 3, Requests: scope.Unbounded}, 0)
		cyclic, _ := analysis.HasWaitingCycle(t.Context(), g)
		lassos, err := analysis.Starvation(t.Context(), g)
		if err != nil || starves && !cyclic || starves != (len(lassos) == 1) {
			t.Errorf("%s: %v, %v", name, lassos, err)
		}
	}
	if cyclic, _ := analysis.HasWaitingCycle(t.Context(), search(t, "central", scope.Scope{Nodes: 3}, 0)); cyclic {
		t.Error("central has a cycle with bounded requests")
	}
}

func TestExtremeCosts(t *testing.T) {
	g := search(t, "central", scope.Scope{Nodes: 3, Topology: "line"}, 0)
	for costliest, want := range map[bool]int{true: 6, false: 0} {
		if got, err := analysis.ExtremeCost(t.Context(), g, costliest); err != nil || got.Messages != want || got.Entries != 1 {
			t.Errorf("%+v, %v", got, err)
		}
	}
	if endless, _ := analysis.SendsForEver(t.Context(), search(t, "endless-traversal", scope.Scope{Nodes: 2}, 0)); !endless {
		t.Error("a token that circles for ever has a bounded cost")
	}
}

func TestTheCensusCountsEveryTransition(t *testing.T) {
	g := search(t, "ricart-agrawala", scope.Scope{Nodes: 2}, 0)
	census, err := analysis.TakeCensus(t.Context(), g)
	left := g.Transitions
	for _, count := range census.Steps {
		left -= count
	}
	if err != nil || left != 0 || census.Steps["deliver REPLY"] == 0 || census.Entries[1] == 0 {
		t.Errorf("%+v, %v", census, err)
	}
}
