package topology

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A sample is a graph as text, with distances that were worked out another way.
type sample struct {
	text     string
	distance [][]int
}

func (s sample) linked(a, b int) bool { return s.distance[a][b] == 1 }

// drawSample draws a tree with shuffled ids, and adds edges to it.
func drawSample(t *rapid.T) sample {
	n := 8 - rapid.IntRange(0, 6).Draw(t, "fewer nodes")
	ids, distance := make([]int, n), make([][]int, n)
	for id := range n {
		ids[id], distance[id] = id, slices.Repeat([]int{n}, n)
		distance[id][id] = 0
	}
	ids = rapid.Permutation(ids).Draw(t, "ids")
	var edges []string
	for i := range n - 1 + rapid.IntRange(0, 2*n).Draw(t, "more edges") {
		at := n - 1 - i%(n-1)
		a, b := ids[at], ids[rapid.IntRange(0, at-1).Draw(t, "to")]
		edges, distance[a][b], distance[b][a] = append(edges, fmt.Sprintf("%d-%d", a, b)), 1, 1
	}
	for via := range n { // Floyd–Warshall
		for a := range n {
			for b := range n {
				distance[a][b] = min(distance[a][b], distance[a][via]+distance[via][b])
			}
		}
	}
	return sample{strings.Join(edges, ","), distance}
}

// eachSample visits the same random connected graphs every time.
func eachSample(t *testing.T, visit func(sample, *Graph)) {
	for seed := range 300 {
		s := rapid.Custom(drawSample).Example(seed)
		visit(s, build(t, s.text, len(s.distance)))
	}
}

func TestNextHopIsTheLowestNeighbourOnAShortestPath(t *testing.T) {
	eachSample(t, func(s sample, g *Graph) {
		for from, distances := range s.distance {
			for to, distance := range distances {
				want := from
				for hop := g.Size() - 1; hop >= 0; hop-- {
					if s.linked(from, hop) && s.distance[hop][to] == distance-1 {
						want = hop
					}
				}
				if g.Distance(from, to) != distance || g.NextHop(from, to) != want {
					t.Fatalf("%s: from %d to %d is %d hops by %d, want %d by %d",
						s.text, from, to, g.Distance(from, to), g.NextHop(from, to), distance, want)
				}
			}
		}
	})
}

func TestParentIsTheLowestNeighbourNearerToNodeZero(t *testing.T) {
	eachSample(t, func(s sample, g *Graph) {
		for id := range g.Size() {
			nearer := func(from []int) bool { return from[id] == 1 && from[0] < s.distance[id][0] }
			if want := max(0, slices.IndexFunc(s.distance, nearer)); g.Parent(id) != want {
				t.Fatalf("%s: the parent of %d is %d, want %d", s.text, id, g.Parent(id), want)
			}
		}
	})
}

func TestTreeHopIsTheNextHopWhenOnlyTheTreesEdgesAreLeft(t *testing.T) {
	eachSample(t, func(s sample, g *Graph) {
		var edges []string
		for id := 1; id < g.Size(); id++ {
			edges = append(edges, fmt.Sprintf("%d-%d", id, g.Parent(id)))
		}
		tree := build(t, strings.Join(edges, ","), g.Size())
		for from := range g.Size() {
			for to := range g.Size() {
				if got, want := g.TreeHop(from, to), tree.NextHop(from, to); got != want {
					t.Fatalf("%s: the tree leads from %d to %d by %d, want %d", s.text, from, to, got, want)
				}
			}
		}
	})
}

func TestTheLargestGraphKeepsItsNeighboursAndRoutes(t *testing.T) {
	g := build(t, "ring", MaxNodes)
	for id, want := range map[int]value.Bits{0: {1 << 1, 0, 0, 1 << 63}, 64: {1 << 63, 1 << 1}} {
		if got := g.Neighbours(id); got != want {
			t.Errorf("the neighbours of %d are %x, want %x", id, got, want)
		}
	}
	if got := [...]int{g.Distance(0, 128), g.NextHop(0, 128), g.NextHop(0, 129)}; got != [...]int{128, 1, 255} {
		t.Errorf("the distance to the far side, the hop there and the hop beyond it are %v", got)
	}
}
