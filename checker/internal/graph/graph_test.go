package graph_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/turnstile-mc/turnstile/checker/internal/fixture"
	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

func TestLevelsAreDistancesFromTheFirstState(t *testing.T) {
	g := fixture.Search(t, fixture.Graph(t, "ricart-agrawala", scope.Scope{Nodes: 3}, successor.Options{}), 0)
	if g.States() != 2049 || g.Transitions != 5488 {
		t.Fatalf("%d states and %d transitions", g.States(), g.Transitions)
	}
	fromAbove := map[uint32]bool{0: true}
	for index := range uint32(g.States()) {
		_, targets := g.Worker(0).Edges(index)
		for _, target := range targets {
			if target == store.Absent || g.DepthOf(target) > g.DepthOf(index)+1 {
				t.Fatalf("an edge from level %d leads to the state %d", g.DepthOf(index), target)
			}
			fromAbove[target] = fromAbove[target] || g.DepthOf(target) == g.DepthOf(index)+1
		}
		if !fromAbove[index] {
			t.Fatalf("no edge from the level before leads to the state %d", index)
		}
	}
}

func TestALimitAbandonsTheLevel(t *testing.T) {
	for want, limit := range map[error]func(*graph.Graph){
		graph.ErrStates: func(g *graph.Graph) { g.MaxStates = 100 },
		graph.ErrWork:   func(g *graph.Graph) { g.MaxWork = 2000 },
	} {
		g := fixture.Graph(t, "ricart-agrawala", scope.Scope{Nodes: 3}, successor.Options{})
		limit(g)
		var err error
		var before [2]int64
		for err == nil && !g.Complete() {
			before = [2]int64{g.States(), g.Transitions}
			_, err = g.Advance(t.Context(), nil)
		}
		if !errors.Is(err, want) || before != [2]int64{g.States(), g.Transitions} {
			t.Errorf("got %v with %d states, after %d", err, g.States(), before[0])
		}
	}
}

func TestAnArchivedGraphIsTheSameGraph(t *testing.T) {
	for name, s := range map[string]scope.Scope{
		"ricart-agrawala": {Nodes: 3, Requests: scope.Unbounded}, // cycles, whose edges lead into the archive
		"lamport":         {Nodes: 2, Requests: 3, Lose: 1},      // a budget, which belongs to no node
		"arrow":           {Nodes: 6},                            // more nodes than parts
	} {
		var edges [2][]string
		for archives := range edges {
			g := fixture.Graph(t, name, s, successor.Options{})
			g.Workers = 1 // so that both searches give out the same indices
			for g.UseSmallSegments(); !g.Complete(); {
				if _, err := g.Advance(t.Context(), nil); err != nil {
					t.Fatal(err)
				}
				g.Archive(g.Expanded()*int64(archives), g.Parts())
			}
			for index := range uint32(g.States()) {
				_, targets := g.Worker(0).Edges(index)
				edges[archives] = append(edges[archives], fmt.Sprint(g.At(index), targets))
			}
			if archives == 1 && g.Archived() < g.States()-3 {
				t.Errorf("%s: %d of %d states are archived", name, g.Archived(), g.States())
			}
		}
		if !slices.Equal(edges[0], edges[1]) {
			t.Errorf("%s: the graphs of %d and %d states differ", name, len(edges[0]), len(edges[1]))
		}
	}
}

func TestAGraphIsArchivedWhenMemoryGetsShort(t *testing.T) {
	g := fixture.Graph(t, "ricart-agrawala", scope.Scope{Nodes: 4}, successor.Options{})
	g.MaxStates, g.Memory = 2_000_000, 200<<20
	if fixture.Search(t, g, 0); g.States() != 1_402_298 || g.Archived() < 1_000_000 {
		t.Errorf("%d of %d states are archived", g.Archived(), g.States())
	}
}
