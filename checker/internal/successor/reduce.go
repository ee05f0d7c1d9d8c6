package successor

import (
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
	x       *Expander
	masks   [][]uint64 // for each node, the bits of its projection
	cache   cache
	key     []uint64 // the latest projection, and one more word for what is asked about it
	entry   entry    // the latest that was made
	cutoffs cutoffs

	// The workings of the latest call of glue.
	closure  store.List // the projection, and all that silent deliveries make of it
	reached  []edge     // how each of those was reached
	outlooks []outlook  // of each of those
	visible  []edge
	results  []uint64
	covered  store.List // the results so far and all that silent deliveries make of them, each with an appearance
	coverKey []uint64
}

// The fields of the last word of a key.
var (
	keyNode   = bitRange{shift: 0, width: 16}
	keySender = bitRange{shift: 16, width: 16} // 0 asks for the node's own moves; a sender plus one, for its cutoffs
)

// An edge is a move from a state of a reducer's closure.
type edge struct {
	Move
	from int32
}

// glued is what a node can do from one projection, besides its moves.
type glued struct {
	facts    Facts
	cuts     int64
	ticked   tables.Times
	outlooks outlooks // those that some state of the closure has
	failure  edge     // a model error, if the facts say so
}

func newReducer(s *Space, budget memory.Budget, shares int) *reducer {
	r := &reducer{x: s.newLocalExpander(), cache: newCache(budget, shares)}
	for _, node := range s.nodes {
		own := append([]field{node.local, node.left}, s.budgets...)
		for _, in := range node.inbox {
			own = append(own, in.field)
		}
		r.masks = append(r.masks, s.withBits(nil, own))
	}
	return r
}

// project returns the key for a node's own moves from a state.
func (r *reducer) project(state []uint64, node int) []uint64 {
	r.key = r.key[:0]
	for i, mask := range r.masks[node] {
		r.key = append(r.key, state[i]&mask)
	}
	r.key = append(r.key, keyNode.pack(uint64(node)))
	return r.key
}

// inject puts a node's projection into a state.
func (r *reducer) inject(state []uint64, node uint8, projection []uint64) {
	for i, mask := range r.masks[node] {
		state[i] = state[i]&^mask | projection[i]
	}
}

// expand adds a node's glued moves to x. It returns the outlooks that silent deliveries can give the node.
func (r *reducer) expand(x *Expander, state []uint64, node *nodeLayout) outlooks {
	// This comes first, because an entry lasts only until the next is made.
	losesSent := x.faulty && r.findCutoffs(x, state, node)
	entry := r.entryFor(r.project(state, int(node.id)))
	if entry == nil {
		x.Overflow = true
		return 0
	}
	x.Facts |= entry.facts()
	x.Cuts += entry.cuts()
	x.widener.ticked |= entry.ticked()
	for number := range entry.moves() {
		m, result := entry.move(number, x.Words)
		m.Node = node.id
		m.Argument = uint32(number)
		r.apply(x, state, node, result, m)
		if losesSent && m.About().Wipes {
			r.applyLosses(x, state, node, result, m, entry.moves())
		}
	}
	return entry.outlooks()
}

// entryFor returns the glued moves for a key, which are valid until its next call, or nil if a number did not fit.
func (r *reducer) entryFor(key []uint64) entry {
	hash := store.Hash(key)
	if known := r.cache.find(key, hash); known != nil {
		return known
	}
	g := r.glue(key)
	if r.x.Overflow {
		return nil
	}
	r.entry = appendEntry(r.entry[:0], g, r.visible, r.results, r.x.Words)
	r.cache.add(key, hash, r.entry)
	return r.entry
}

// apply adds the move that takes a node's projection of a state to a result.
func (r *reducer) apply(x *Expander, state []uint64, node *nodeLayout, result []uint64, m Move) {
	next := x.begin(state)
	r.inject(next, node.id, result)
	effect := x.Tables.Effect(m.Effect)
	// Silent deliveries change nothing that judgeStep reads, so the node's state before them serves as well.
	wanted := x.judgeStep(next, node, &m, effect, node.localIn(state))
	if !wanted {
		x.Next = x.Next[:len(x.Next)-x.Words]
		return
	}
	x.Moves = append(x.Moves, m)
	x.finish(next, node, &x.Moves[len(x.Moves)-1], effect)
}

// silent reports whether no other node and no property can see a step. Under a partition a loss counts as a silent
// delivery, to a handler that does nothing: it spends no budget that others share.
func (r *reducer) silent(m *Move) bool {
	if m.kind == lose {
		return r.x.partitioned
	}
	return m.kind == deliver && m.Effect == tables.Silent && !m.Has(takesMarked)
}

// glue finds the visible moves that follow silent deliveries, for a key. It leaves those worth taking in r.visible, and
// their projections in r.results.
func (r *reducer) glue(key []uint64) glued {
	x := r.x
	projection, asked := key[:x.Words], key[x.Words]
	node := &x.nodes[keyNode.unpack(asked)]
	x.widener.ticked = 0
	g := r.explore(projection, node)
	if g.facts&TooWide != 0 {
		r.visible = r.visible[:0]
		return glued{facts: TooWide}
	}
	if sender := keySender.unpack(asked); sender != 0 {
		r.cutOff(&x.nodes[sender-1].outbox[node.id])
	}
	r.dropCovered(node)
	g.ticked = x.widener.ticked
	return g
}

// explore fills the closure of a projection, and lists every visible move from it.
func (r *reducer) explore(projection []uint64, node *nodeLayout) (g glued) {
	x := r.x
	r.closure.Reset(x.Words)
	r.closure.Add(projection)
	r.reached = append(r.reached[:0], edge{from: -1})
	r.outlooks = r.outlooks[:0]
	r.visible = r.visible[:0]
	r.results = r.results[:0]
	for at := int32(0); int(at) < r.closure.Len() && !x.Overflow; at++ {
		outlook := x.expandNode(r.closure.At(int(at)), node)
		r.outlooks = append(r.outlooks, outlook)
		g.note(&x.Results, outlook, at)
		for i := range x.Moves {
			step := edge{x.Moves[i], at}
			if !r.silent(&step.Move) {
				r.visible = append(r.visible, step)
				r.results = append(r.results, x.Successor(i)...)
				continue
			}
			isNew := r.closure.Add(x.Successor(i))
			if isNew {
				r.reached = append(r.reached, step)
			}
		}
		if r.closure.Len() > widestClosure {
			return glued{facts: TooWide}
		}
	}
	return g
}

// note adds what was seen in one state of the closure.
func (g *glued) note(seen *Results, o outlook, at int32) {
	if seen.Facts&ModelError != 0 && g.facts&ModelError == 0 {
		first := slices.IndexFunc(seen.Blocked, func(m Move) bool { return m.Has(ModelError) })
		g.failure = edge{seen.Blocked[first], at}
	}
	g.outlooks |= only(o)
	g.facts |= seen.Facts
	g.cuts += seen.Cuts
}

// dropCovered removes each visible move whose result is an earlier one's plus silent deliveries, and that appears the same.
// Those deliveries did not matter to it, and can wait.
func (r *reducer) dropCovered(node *nodeLayout) {
	words := r.x.Words
	r.covered.Reset(words + 1)
	kept := 0
	for i, step := range r.visible {
		result := r.results[i*words : (i+1)*words]
		appearance := step.appearance()
		isNew := r.cover(result, appearance)
		if !isNew || r.x.Overflow {
			continue
		}
		r.visible[kept] = step
		copy(r.results[kept*words:], result)
		kept++
		if slices.ContainsFunc(r.visible[i+1:], func(later edge) bool { return later.appearance() == appearance }) {
			r.coverClosure(node, appearance)
		}
	}
	r.visible = r.visible[:kept]
	r.results = r.results[:kept*words]
}

// cover notes that a move of some appearance need not lead to a result again, and reports whether that is news.
func (r *reducer) cover(result []uint64, appearance uint64) bool {
	r.coverKey = append(r.coverKey[:0], result...)
	r.coverKey = append(r.coverKey, appearance)
	return r.covered.Add(r.coverKey)
}

// coverClosure covers all that silent deliveries make of the result that was covered last.
func (r *reducer) coverClosure(node *nodeLayout, appearance uint64) {
	x := r.x
	for at := r.covered.Len() - 1; at < min(r.covered.Len(), widestClosure) && !x.Overflow; at++ {
		x.expandNode(r.covered.At(at)[:x.Words], node)
		for i := range x.Moves {
			if r.silent(&x.Moves[i]) {
				r.cover(x.Successor(i), appearance)
			}
		}
	}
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
	combination, number := int(m.Argument)/len(r.visible), int(m.Argument)%len(r.visible)
	step := r.visible[number]
	step.facts = m.facts
	own := append(r.deliveriesTo(step.from), step.Move)
	if !m.Has(LosesSent) {
		return own
	}
	return append(r.deliveriesBeforeLoss(state, &r.x.nodes[m.Node], combination), own...)
}

// ending returns the steps from a state of the reduced graph to a fact that was seen in it.
func (r *reducer) ending(state []uint64, fact Facts) (moves []Move) {
	for node := range r.masks {
		g := r.glue(r.project(state, node))
		if fact&g.facts&ModelError != 0 {
			return append(r.deliveriesTo(g.failure.from), g.failure.Move)
		}
		if fact == ModelError {
			continue
		}
		wanted := atRest
		if fact == Stalled {
			wanted = g.outlooks.worstHalt()
		}
		moves = append(moves, r.deliveriesTo(int32(slices.Index(r.outlooks, wanted)))...)
	}
	return moves
}
