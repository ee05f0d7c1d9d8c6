package story

import "slices"

// A WaitFor is the wait-for graph at the end of a run in which some node waits for ever.
type WaitFor struct {
	Nodes []int    // those that have an edge; the cycle's come first, in its order
	Edges [][2]int // from a node to another that it needs something from
	Cycle []int    // each waits for the next, and the last for the first; nil if there is none
}

// WaitFor follows the algorithm's own account of what each node needs, starting from the nodes that wait for ever.
func (s *Story) WaitFor() (graph WaitFor) {
	if !s.stuck() {
		return graph
	}
	seen := map[int]bool{}
	var path []int
	var visit func(id int)
	visit = func(id int) {
		// In a lasso the other nodes go on moving, so a cycle in the last state would prove nothing.
		if at := slices.Index(path, id); at >= 0 && graph.Cycle == nil && s.Loop == 0 {
			graph.Cycle = slices.Clone(path[at:])
		}
		if seen[id] || s.Loop > 0 && len(path) > 0 {
			return
		}
		seen[id] = true
		path = append(path, id)
		var awaited []int
		for _, need := range s.Needs[id] {
			awaited = append(awaited, need.WaitsFor()...)
		}
		slices.Sort(awaited)
		for _, other := range slices.Compact(awaited) {
			if other != id {
				graph.Edges = append(graph.Edges, [2]int{id, other})
				visit(other)
			}
		}
		path = path[:len(path)-1]
	}
	for _, id := range s.Sufferers() {
		visit(id)
	}
	graph.Nodes = slices.Clone(graph.Cycle)
	for _, edge := range graph.Edges {
		for _, id := range edge {
			if !slices.Contains(graph.Nodes, id) {
				graph.Nodes = append(graph.Nodes, id)
			}
		}
	}
	return graph
}

// InCycle reports whether an edge is part of the cycle.
func (g WaitFor) InCycle(edge [2]int) bool {
	at := slices.Index(g.Cycle, edge[0])
	return at >= 0 && g.Cycle[(at+1)%len(g.Cycle)] == edge[1]
}
