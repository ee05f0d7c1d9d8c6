package successor

import (
	"math/bits"
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
)

// widestClosure is the most states that one node's silent deliveries may lead to.
const widestClosure = 1 << 16

// A reducer is the partial-order reduction. A delivery is silent if it changes nothing but its node's variables, and
// every other step is visible. The reducer glues silent deliveries to the next visible step of the same node.
// docs/reduction.md has the argument. In short, every reachable state is a stored state plus silent deliveries.
//
// A node's glued moves depend only on its projection of the state: its variables, client and inbox, and the fault budgets.
// They are worked out with the ordinary successor function on that projection alone, and cached.
type reducer struct {
	x     *Expander
	masks [][]uint64 // for each node, the bits of its projection
	cache cache

	// The workings of the latest call of glue.
	closure    store.List // the projection, and all that silent deliveries make of it
	reached    []edge     // how each of those was reached
	covered    store.List // the results so far and all that silent deliveries make of them, each with an appearance
	visible    []edge
	results    []uint64
	projection []uint64
	key        []uint64
}

// An edge is a move from a state of a reducer's closure.
type edge struct {
	Move
	from int32
}

// glued is what a node can do from one projection, besides its moves.
type glued struct {
	facts  Facts
	cuts   int64
	ticked tables.Times
	// outlooks has a bit for each outlook that some state of the closure has, and at says which state that is.
	outlooks uint8
	at       [busy + 1]int32
	failure  edge // a model error, if the facts say so
}

func newReducer(s *Space, budget memory.Budget, shares int) *reducer {
	r := &reducer{x: s.newExpander()}
	r.x.localOnly = true
	r.cache.budget, r.cache.mostWords = budget, int(min(int64(budget)/int64(8*16*shares), 1<<25))
	for _, node := range s.nodes {
		own := append([]field{node.local, node.left}, s.budgets...)
		for _, in := range node.inbox {
			own = append(own, in.field)
		}
		r.masks = append(r.masks, s.withBits(nil, own))
	}
	return r
}

// project returns a node's projection of a state, with the node's id as one more word.
func (r *reducer) project(state []uint64, node int) []uint64 {
	r.projection = r.projection[:0]
	for i, mask := range r.masks[node] {
		r.projection = append(r.projection, state[i]&mask)
	}
	r.projection = append(r.projection, uint64(node))
	return r.projection
}

// expand adds a node's glued moves to x. It returns a bit for each outlook that silent deliveries can give the node.
func (r *reducer) expand(x *Expander, state []uint64, node *nodeLayout) (outlooks uint8) {
	entry := r.entryFor(state, int(node.id))
	if entry == nil {
		x.Overflow = true
		return 0
	}
	x.Facts, x.Cuts, x.ticked = x.Facts|entry.facts(), x.Cuts+entry.cuts(), entry.ticked()
	for k := range entry.moves() {
		result, m := entry.move(k, x.Words)
		m.Node, m.Argument = node.id, uint32(k)
		r.apply(x, state, node, result, m)
	}
	return entry.outlooks()
}

// entryFor returns a node's glued moves, or nil if a number did not fit.
func (r *reducer) entryFor(state []uint64, node int) entry {
	projection := r.project(state, node)
	h := store.Hash(projection)
	if known := r.cache.find(projection, h); known != nil {
		return known
	}
	g := r.glue(projection)
	if r.x.Overflow {
		return nil
	}
	return r.cache.add(projection, h, g, r.visible, r.results)
}

func (r *reducer) apply(x *Expander, state []uint64, node *nodeLayout, result []uint64, m Move) {
	next := x.begin(state)
	for i, mask := range r.masks[node.id] {
		next[i] = next[i]&^mask | result[i]
	}
	// Silent deliveries change nothing that judgeStep reads, so the node's state before them serves as well.
	if effect := x.Tables.Effect(m.Effect); x.judgeStep(next, node, &m, effect, node.localIn(state), node.localIn(next)) {
		x.Moves = append(x.Moves, m)
		x.finish(next, node, &x.Moves[len(x.Moves)-1], effect)
	} else {
		x.Next = x.Next[:len(x.Next)-x.Words]
	}
}

func (m *Move) silent() bool {
	return m.kind == deliver && m.Effect == tables.Silent && !m.Has(takesMarked)
}

// appearance is all that the rest of the system and the properties can see of a visible step.
func (m *Move) appearance() uint64 {
	return uint64(m.Effect) | uint64(m.kind)<<32 | uint64(m.facts&takesMarked)<<40
}

// glue finds the visible moves that follow silent deliveries in a projection. It leaves those worth taking in r.visible, and
// their projections in r.results.
func (r *reducer) glue(projection []uint64) glued {
	x, words := r.x, r.x.Words
	node := &x.nodes[projection[words]]
	var g glued
	x.ticked = 0
	r.closure.Reset(words)
	r.closure.Add(projection[:words])
	r.reached, r.visible, r.results = append(r.reached[:0], edge{from: -1}), r.visible[:0], r.results[:0]
	for at := int32(0); int(at) < r.closure.Len() && !x.Overflow; at++ {
		if o := x.expandNode(r.closure.At(int(at)), node); g.outlooks&(1<<o) == 0 {
			g.outlooks, g.at[o] = g.outlooks|1<<o, at
		}
		if x.Facts&^g.facts&ModelError != 0 {
			g.failure = edge{x.Blocked[slices.IndexFunc(x.Blocked, func(m Move) bool { return m.Has(ModelError) })], at}
		}
		g.facts, g.cuts = g.facts|x.Facts, g.cuts+x.Cuts
		for i, m := range x.Moves {
			if !m.silent() {
				r.visible, r.results = append(r.visible, edge{m, at}), append(r.results, x.Successor(i)...)
			} else if r.closure.Add(x.Successor(i)) {
				r.reached = append(r.reached, edge{m, at})
			}
		}
		if r.closure.Len() > widestClosure {
			r.visible = r.visible[:0]
			return glued{facts: TooWide}
		}
	}
	r.dropCovered(node)
	g.ticked = x.ticked
	return g
}

// dropCovered removes each visible move whose result is an earlier one's plus silent deliveries, and that appears the same.
// Those deliveries did not matter to it, and can wait.
func (r *reducer) dropCovered(node *nodeLayout) {
	x, words := r.x, r.x.Words
	r.covered.Reset(words + 1)
	cover := func(state []uint64, appearance uint64) bool {
		r.key = append(append(r.key[:0], state...), appearance)
		return r.covered.Add(r.key)
	}
	kept := 0
	for i, step := range r.visible {
		result, at := r.results[i*words:(i+1)*words], r.covered.Len()
		if x.Overflow || !cover(result, step.appearance()) {
			continue
		}
		r.visible[kept] = step
		copy(r.results[kept*words:], result)
		kept++
		if !slices.ContainsFunc(r.visible[i+1:], func(later edge) bool { return later.appearance() == step.appearance() }) {
			continue
		}
		for ; at < min(r.covered.Len(), widestClosure) && !x.Overflow; at++ {
			x.expandNode(r.covered.At(at)[:words], node)
			for j := range x.Moves {
				if x.Moves[j].silent() {
					cover(x.Successor(j), step.appearance())
				}
			}
		}
	}
	r.visible, r.results = r.visible[:kept], r.results[:kept*words]
}

// deliveriesTo returns the silent deliveries that lead to a state of the latest closure.
func (r *reducer) deliveriesTo(at int32) (moves []Move) {
	for ; at > 0; at = r.reached[at].from {
		moves = append(moves, r.reached[at].Move)
	}
	slices.Reverse(moves)
	return moves
}

// unfold returns the steps that a move of the reduced graph stands for.
func (r *reducer) unfold(state []uint64, m Move) []Move {
	r.glue(r.project(state, int(m.Node)))
	step := r.visible[m.Argument]
	step.facts = m.facts
	return append(r.deliveriesTo(step.from), step.Move)
}

// ending returns the steps from a state of the reduced graph to a fact that was seen in it.
func (r *reducer) ending(state []uint64, fact Facts) (moves []Move) {
	for node := range r.masks {
		g := r.glue(r.project(state, node))
		switch {
		case fact == Deadlock:
			moves = append(moves, r.deliveriesTo(g.at[atRest])...)
		case fact == Stalled:
			moves = append(moves, r.deliveriesTo(g.at[bits.Len8(g.outlooks&^(1<<busy))-1])...)
		case fact&g.facts&ModelError != 0:
			return append(r.deliveriesTo(g.failure.from), g.failure.Move)
		}
	}
	return moves
}
