package algos_test

import (
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// A graph is a list of edges. It works out distances and cycles for itself, so that claims are not held to the routes
// that the algorithms use.
type graph struct {
	nodes int
	edges [][2]int
}

// connectedGraphs returns the same random graphs every time: each is a tree with shuffled ids and up to 4 more edges.
func connectedGraphs(count, mostNodes int) (graphs []graph) {
	generator := rapid.Custom(func(t *rapid.T) graph {
		g := graph{nodes: mostNodes - rapid.IntRange(0, mostNodes-3).Draw(t, "fewer nodes")}
		ids := make([]int, g.nodes)
		for id := range ids {
			ids[id] = id
		}
		ids = rapid.Permutation(ids).Draw(t, "ids")
		join := func(at int) {
			g.edges = append(g.edges, [2]int{ids[at], ids[at-rapid.IntRange(1, at).Draw(t, "back")]})
		}
		for at := 1; at < g.nodes; at++ {
			join(at)
		}
		for range rapid.IntRange(0, 4).Draw(t, "more edges") {
			join(g.nodes - rapid.IntRange(1, g.nodes-1).Draw(t, "from the end"))
		}
		return g
	})
	for seed := range count {
		graphs = append(graphs, generator.Example(seed))
	}
	return graphs
}

func (g graph) String() string {
	var texts []string
	for _, edge := range g.edges {
		texts = append(texts, fmt.Sprintf("%d-%d", edge[0], edge[1]))
	}
	return strings.Join(texts, ",")
}

func (g graph) linked(a, b int) bool {
	return slices.Contains(g.edges, [2]int{a, b}) || slices.Contains(g.edges, [2]int{b, a})
}

func (g graph) distancesFromZero() []int {
	distance := slices.Repeat([]int{g.nodes}, g.nodes)
	distance[0] = 0
	for range g.nodes {
		for _, edge := range g.edges {
			a := edge[0]
			b := edge[1]
			distance[a] = min(distance[a], distance[b]+1)
			distance[b] = min(distance[b], distance[a]+1)
		}
	}
	return distance
}

// closesCycle reports whether the path goes on to a Hamiltonian cycle.
func (g graph) closesCycle(path ...int) bool {
	last := path[len(path)-1]
	for next := range g.nodes {
		if g.linked(last, next) && !slices.Contains(path, next) && g.closesCycle(append(path, next)...) {
			return true
		}
	}
	return len(path) == g.nodes && g.linked(last, path[0])
}

// positions is n′, the length of the virtual ring.
func (g graph) positions() int {
	if g.closesCycle(0) {
		return g.nodes
	}
	return 2 * (g.nodes - 1)
}
