package topology

import "slices"

// cycleSearchSteps bounds the search for a Hamiltonian cycle. It covers every graph of up to 11 nodes.
const cycleSearchSteps = 10_000_000

// Ring returns the node at each position of the virtual ring. The caller must not change it.
func (g *Graph) Ring() []int { return g.ring() }

// GaveUpOnCycle reports whether the ring was used, and is the tree's tour only because the search for a Hamiltonian
// cycle ran out of steps.
func (g *Graph) GaveUpOnCycle() bool { return g.gaveUp.Load() }

func (g *Graph) findRing() []int {
	hasLeaf := slices.ContainsFunc(g.neighbours, func(neighbours []int) bool { return len(neighbours) < 2 })
	if !hasLeaf {
		search := cycleSearch{Graph: g, used: make([]bool, g.Size()), steps: cycleSearchSteps}
		if search.extend(0) {
			return search.path
		}
		g.gaveUp.Store(search.steps < 0)
	}
	tour := g.tour(nil, 0)
	return tour[:len(tour)-1]
}

// tour appends the depth-first walk from id and back to it. It recurses at most MaxNodes deep.
func (g *Graph) tour(walk []int, id int) []int {
	walk = append(walk, id)
	for _, child := range g.neighbours[id] {
		if g.Parent(child) == id {
			walk = append(g.tour(walk, child), id)
		}
	}
	return walk
}

type cycleSearch struct {
	*Graph
	path  []int
	used  []bool
	steps int
}

// extend tries the paths that go on with id, in lexicographic order. It recurses at most MaxNodes deep.
func (s *cycleSearch) extend(id int) bool {
	s.steps--
	if s.steps < 0 {
		return false
	}
	s.path = append(s.path, id)
	s.used[id] = true
	if len(s.path) == s.Size() && s.Distance(id, 0) == 1 {
		return true
	}
	for _, next := range s.neighbours[id] {
		if !s.used[next] && s.extend(next) {
			return true
		}
	}
	s.path = s.path[:len(s.path)-1]
	s.used[id] = false
	return false
}
