// Package topology builds the graph of links, and the routes, spanning tree and virtual ring on it.
package topology

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A Graph is a connected set of two-way links. It is safe for concurrent use.
type Graph struct {
	neighbours [][]int // in order of id
	sets       []value.Bits
	distance   [][]int
	ring       func() []int
	gaveUp     atomic.Bool
}

func newGraph(n int, edges [][2]int) (*Graph, error) {
	g := &Graph{neighbours: make([][]int, n), sets: make([]value.Bits, n)}
	for _, edge := range edges {
		for side, from := range edge {
			to := edge[1-side]
			g.neighbours[from] = append(g.neighbours[from], to)
			g.sets[from][to/64] |= 1 << (to % 64)
		}
	}
	for from := range n {
		slices.Sort(g.neighbours[from])
		g.distance = append(g.distance, g.distancesFrom(from))
	}
	if cutOff := slices.Index(g.distance[0], -1); cutOff >= 0 {
		return nil, fmt.Errorf("topology is disconnected: no path leads from node 0 to node %d; add an edge that joins them", cutOff)
	}
	g.ring = sync.OnceValue(g.findRing)
	return g, nil
}

func (g *Graph) distancesFrom(origin int) []int {
	distance := slices.Repeat([]int{-1}, g.Size())
	distance[origin] = 0
	for queue, next := []int{origin}, 0; next < len(queue) && len(queue) < g.Size(); next++ {
		for _, to := range g.neighbours[queue[next]] {
			if distance[to] < 0 {
				distance[to] = distance[queue[next]] + 1
				queue = append(queue, to)
			}
		}
	}
	return distance
}

// Size returns the number of nodes.
func (g *Graph) Size() int { return len(g.neighbours) }

// Neighbours returns the nodes that share a link with id.
func (g *Graph) Neighbours(id int) value.Bits { return g.sets[id] }

// Distance counts the hops of a shortest path.
func (g *Graph) Distance(a, b int) int { return g.distance[a][b] }

// NextHop returns the lowest neighbour of from on a shortest path to to, or from if they are the same.
func (g *Graph) NextHop(from, to int) int {
	for _, hop := range g.neighbours[from] {
		if g.distance[hop][to] < g.distance[from][to] {
			return hop
		}
	}
	return from
}

// Parent returns a node's parent in the spanning tree. The root, 0, is its own.
func (g *Graph) Parent(id int) int { return g.NextHop(id, 0) }

// TreeHop returns the next node on the spanning tree's path, or from if it is the same as to.
func (g *Graph) TreeHop(from, to int) int {
	if from == to {
		return from
	}
	for below := to; below != 0; below = g.Parent(below) {
		if g.Parent(below) == from {
			return below
		}
	}
	return g.Parent(from)
}
