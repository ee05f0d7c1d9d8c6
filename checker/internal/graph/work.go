package graph

// This file holds a search to its limit on work, and foresees one that is bound to pass a limit.

// thriftyLevels is how far a thrifty search looks ahead. Growth slows down gradually, so a graph that ends within its
// limits stays below such a forecast.
const thriftyLevels = 3

// weighFrontier returns the limit for which the frontier is not worth expanding, if any. No figure that it uses depends
// on the machine.
func (g *Graph) weighFrontier() error {
	if g.MaxWork == 0 {
		return nil
	}
	g.InParallel(g.Expanded(), g.States(), 2048, g.weigh)
	work := g.effort.Load() + g.Transitions
	g.works = append(g.works, work)
	switch {
	case work > g.MaxWork:
		return ErrWork
	case g.Foresees && boundToPass(g.levels, g.MaxStates, 1):
		return ErrStates
	case g.Thrifty && (boundToPass(g.works, g.MaxWork, thriftyLevels) || boundToPass(g.levels, g.MaxStates, thriftyLevels)):
		return ErrWork
	}
	return nil
}

// boundToPass reports whether some totals, one for each level, would pass a limit if they went on growing at their last
// rate for so many more levels.
func boundToPass(totals []int64, limit int64, levelsAhead int) bool {
	const earliestShare = 64
	last := len(totals) - 1
	if last < 2 || totals[last] < limit/earliestShare {
		return false // The first levels grow by leaps, and cost little.
	}
	gain := float64(totals[last] - totals[last-1])
	rate := gain / float64(max(1, totals[last-1]-totals[last-2]))
	if rate <= 1 {
		return false
	}
	total := float64(totals[last])
	for range levelsAhead {
		gain *= rate
		total += gain
	}
	return total > float64(limit)
}

// weigh adds the work of some states to the graph's.
func (g *Graph) weigh(w *Worker, from, to uint32) {
	work := int64(0)
	for node := range g.Scope.Nodes {
		senders := g.Senders(node)
		for index := from; index < to; index++ {
			w.inbox = w.inbox[:0]
			for _, sender := range senders {
				w.inbox = append(w.inbox, g.Link(g.At(index), sender, node))
			}
			work += g.Tables.Visit(g.search, node, g.Local(g.At(index), node), w.inbox)
		}
	}
	g.effort.Add(work)
}
