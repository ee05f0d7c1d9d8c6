package successor

import (
	"iter"
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/tables"
)

// This file serves availability, which asks of each state and each client whether the client still has a way in.

// WaysIn returns the space in which to look for a way in. Each of its states marks one client. Only that client asks,
// and it may ask past its number of requests whenever its links are empty. No fault or optional action happens.
//
// The tables may be those of s, or others for the same algorithm, such as a cap on the gaps needs.
func (s *Space) WaysIn(t *tables.Tables, gap int) *Space {
	ways := &Space{Options: Options{Gap: gap, StopRunaway: true}, Scope: s.Scope, Tables: t, waysIn: true, usedLinks: s.usedLinks}
	return ways.Wider()
}

// Focus returns a state of another space as a state of this space of ways in, with one client marked. It returns nil if
// the state does not suit this space's tables, or after an Overflow.
func (x *Expander) Focus(from *Space, state []uint64, client int) []uint64 {
	x.reset()
	focused := make([]uint64, x.Words)
	for i := range x.nodes {
		local, suits := x.Tables.AdoptLocal(from.Tables, i, from.Local(state, i))
		if !suits {
			return nil
		}
		x.set(focused, &x.nodes[i].local, uint32(local))
		for _, in := range from.nodes[i].inbox {
			if contents := tables.ContentsID(in.get(state)); contents != tables.Empty {
				x.setLink(focused, &x.nodes[in.from], uint8(i), x.Tables.AdoptContents(from.Tables, contents))
			}
		}
	}
	marked := &x.nodes[client]
	marked.mark.put(focused, 1)
	marked.left.put(focused, uint32(from.RequestsLeft(state, client)))
	x.normaliser.normalise(focused, marked)
	if x.Overflow || x.Facts&TooWide != 0 {
		return nil
	}
	return focused
}

// IsMarked reports whether a node is the one client that asks, in a state of a space of ways in.
func (s *Space) IsMarked(state []uint64, node uint8) bool { return s.nodes[node].mark.get(state) == 1 }

// isQuietIn reports whether every link into the node and out of it is empty.
func (n *nodeLayout) isQuietIn(state []uint64) bool {
	holdsMessage := func(link field) bool { return link.get(state) != uint32(tables.Empty) }
	receives := slices.ContainsFunc(n.inbox, func(in inlet) bool { return holdsMessage(in.field) })
	return !receives && !slices.ContainsFunc(n.outbox, holdsMessage)
}

// Rests yields the states in which no step is owed, among those that a stored state stands for. In a reduced space they
// may lie behind silent deliveries, which come with them. The Expander must be left alone meanwhile.
func (x *Expander) Rests(state []uint64) iter.Seq2[[]uint64, []ExplainedMove] {
	return func(yield func([]uint64, []ExplainedMove) bool) {
		switch {
		case x.flags(state)&tables.Inside != 0 || x.canTick(state):
		case x.reducer != nil:
			x.reducer.rests(state, yield)
		case !x.InFlight(state) && x.worstOutlook(state) == atRest:
			yield(state, nil)
		}
	}
}

// A rest is a node's projection in which it owes no step, and the silent deliveries that lead there.
type rest struct {
	projection []uint64
	deliveries []ExplainedMove
}

// rests yields each combination of one rest for each node.
func (r *reducer) rests(state []uint64, yield func([]uint64, []ExplainedMove) bool) {
	// Most states have none, which the cache can tell.
	for node := range r.masks {
		entry := r.entryFor(r.project(state, node))
		if entry == nil || !entry.outlooks().has(atRest) {
			return
		}
	}
	byNode := make([][]rest, len(r.masks))
	for node := range byNode {
		byNode[node] = r.restsOf(state, node)
	}
	combined := slices.Clone(state)
	var from func(node int, deliveries []ExplainedMove) bool
	from = func(node int, deliveries []ExplainedMove) bool {
		if node == len(byNode) {
			return yield(combined, deliveries)
		}
		for _, rest := range byNode[node] {
			r.inject(combined, uint8(node), rest.projection)
			goesOn := from(node+1, slices.Concat(deliveries, rest.deliveries))
			if !goesOn {
				return false
			}
		}
		return true
	}
	from(0, nil)
}

func (r *reducer) restsOf(state []uint64, node int) (rests []rest) {
	r.explore(r.project(state, node)[:r.x.Words], &r.x.nodes[node])
	for at, outlook := range r.outlooks {
		if outlook == atRest {
			rests = append(rests, rest{slices.Clone(r.closure.At(at)), stepsOf(r.deliveriesTo(int32(at)))})
		}
	}
	return rests
}
