package topology

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// cycles returns every Hamiltonian cycle that begins with the path.
func (s sample) cycles(path ...int) (found [][]int) {
	last := path[len(path)-1]
	if len(path) == len(s.distance) && s.linked(last, path[0]) {
		return [][]int{slices.Clone(path)}
	}
	for next := range s.distance {
		if s.linked(last, next) && !slices.Contains(path, next) {
			found = append(found, s.cycles(append(path, next)...)...)
		}
	}
	return found
}

// tourOf walks the spanning tree without recursion: down to the lowest new child if there is one, and otherwise up.
func tourOf(g *Graph) []int {
	walk := []int{0}
	for len(walk) < 2*(g.Size()-1) {
		at := walk[len(walk)-1]
		next := g.Parent(at)
		for child := g.Size() - 1; child > 0; child-- {
			if g.Parent(child) == at && !slices.Contains(walk, child) {
				next = child
			}
		}
		walk = append(walk, next)
	}
	return walk
}

func TestRingIsTheFirstCycleOrElseTheTour(t *testing.T) {
	kinds := map[string]int{}
	eachSample(t, func(s sample, g *Graph) {
		want, kind := tourOf(g), "no cycle and no leaf"
		if cycles := s.cycles(0); cycles != nil {
			want, kind = slices.MinFunc(cycles, slices.Compare), "a cycle"
		} else if slices.ContainsFunc(g.neighbours, func(ids []int) bool { return len(ids) == 1 }) {
			kind = "a leaf"
		}
		kinds[kind]++
		if diff := cmp.Diff(want, g.Ring()); diff != "" || g.GaveUpOnCycle() {
			t.Fatalf("%s, with %s: gave up is %t (-want +got):\n%s", s.text, kind, g.GaveUpOnCycle(), diff)
		}
	})
	if len(kinds) != 3 {
		t.Errorf("the samples lack one of the three kinds of graph: %v", kinds)
	}
}

func TestNamedTopologiesNeedNoLongSearchAtAnySize(t *testing.T) {
	const tour = 2 * (MaxNodes - 1)
	for name, want := range map[string]int{"complete": MaxNodes, "ring": MaxNodes, "line": tour, "star": tour, "tree": tour} {
		if g := build(t, name, MaxNodes); len(g.Ring()) != want || g.GaveUpOnCycle() {
			t.Errorf("%s has %d positions, want %d; gave up is %t", name, len(g.Ring()), want, g.GaveUpOnCycle())
		}
	}
}

func TestCycleSearchCoversEveryGraphOfElevenNodes(t *testing.T) {
	paths := 1 // from node 0 in the complete graph, each of which is one step
	for others := 1; others <= 10; others++ {
		paths = 1 + others*paths
	}
	if paths > cycleSearchSteps {
		t.Errorf("11 nodes can need %d steps, and the search has %d", paths, cycleSearchSteps)
	}
}

func TestCycleSearchGivesUpAndSaysSo(t *testing.T) {
	// Every cycle leaves node 0 by 14 or 15, but the search first tries all the paths through the clique of 0 to 13.
	edges := []string{"0-14,14-1,0-15,15-2"}
	for b := range 14 {
		for a := range b {
			edges = append(edges, fmt.Sprintf("%d-%d", a, b))
		}
	}
	g := build(t, strings.Join(edges, ","), 16)
	if g.GaveUpOnCycle() {
		t.Error("it gave up before anything asked for the ring")
	}
	if diff := cmp.Diff(tourOf(g), g.Ring()); diff != "" || !g.GaveUpOnCycle() {
		t.Errorf("gave up is %t (-tour +got):\n%s", g.GaveUpOnCycle(), diff)
	}
}
