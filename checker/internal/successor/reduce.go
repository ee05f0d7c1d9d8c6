package successor

import (
	"math"
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/column"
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
	graph   localGraph
	keys    []uint64 // see prepare
	made    int      // entries, since the latest call of prepare

	// The workings of the latest call of glue.
	closure  closure   // the projection, and all that silent deliveries make of it
	reached  []edge    // how each of those was reached
	outlooks []outlook // of each of those
	visible  []edge
	results  []uint64
	covered  store.List // the results so far and all that silent deliveries make of them, each with an appearance
	coverKey []uint64
	// fewestLeft has, for each visible move, the fewest messages that a later one of its appearance leaves in the inbox.
	fewestLeft []int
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
	r.graph = newLocalGraph(s, r.silent)
	r.closure.graph = &r.graph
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
	r.key = r.appendKey(r.key[:0], state, node)
	return r.key
}

func (r *reducer) appendKey(keys, state []uint64, node int) []uint64 {
	for i, mask := range r.masks[node] {
		keys = append(keys, state[i]&mask)
	}
	return append(keys, keyNode.pack(uint64(node)))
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

// prepare fills the cache with the nodes' own moves from some states that lie side by side. That is quicker than to let
// entryFor do so for one after another, since the look-ups of many projections overlap. But it looks each up twice, so it
// does nothing while the cache seldom misses.
func (r *reducer) prepare(states []uint64) {
	const lookUpsPerMiss = 256
	words := r.x.Words
	lookUps := len(states) / words * len(r.masks)
	seldomMisses := r.made*lookUpsPerMiss < lookUps
	r.made = 0
	if seldomMisses {
		return
	}
	for node := range r.masks {
		r.keys = r.keys[:0]
		for at := 0; at < len(states); at += words {
			r.keys = r.appendKey(r.keys, states[at:at+words], node)
		}
		r.graph.reset(&r.x.nodes[node])
		for _, i := range r.cache.missing(r.keys, words+1) {
			r.graph.add(r.keys[i*(words+1):][:words])
		}
		roots := r.graph.projections.Len()
		isSmall := r.graph.expandAll(widestClosure)
		for root := 0; root < roots && isSmall && !r.x.Overflow; root++ {
			key := r.project(r.graph.projections.At(root), node)
			r.keep(key, store.Hash(key), r.glueFrom(int32(root), 0))
		}
	}
}

// entryFor returns the glued moves for a key, which are valid until its next call, or nil if a number did not fit.
func (r *reducer) entryFor(key []uint64) entry {
	hash := store.Hash(key)
	if known := r.cache.find(key, hash); known != nil {
		return known
	}
	return r.keep(key, hash, r.glue(key))
}

// keep makes the entry for the moves that have just been glued.
func (r *reducer) keep(key []uint64, hash uint64, g glued) entry {
	if r.x.Overflow {
		return nil
	}
	r.entry = appendEntry(r.entry[:0], g, r.visible, r.results, r.x.Words)
	r.cache.add(key, hash, r.entry)
	r.made++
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
	projection, asked := key[:r.x.Words], key[r.x.Words]
	r.graph.reset(&r.x.nodes[keyNode.unpack(asked)])
	return r.glueFrom(r.graph.add(projection), keySender.unpack(asked))
}

// glueFrom is glue for a projection of the graph, and the keySender of its key.
func (r *reducer) glueFrom(root int32, sender uint64) glued {
	x, node := r.x, r.graph.node
	g := r.exploreFrom(root)
	if g.facts&TooWide != 0 {
		r.visible = r.visible[:0]
		return glued{facts: TooWide}
	}
	if sender != 0 {
		r.cutOff(&x.nodes[sender-1].outbox[node.id])
	}
	x.widener.ticked = 0
	r.dropCovered(node)
	g.ticked |= x.widener.ticked
	return g
}

// explore fills the closure of a projection, and lists every visible move from it.
func (r *reducer) explore(projection []uint64, node *nodeLayout) {
	r.graph.reset(node)
	r.exploreFrom(r.graph.add(projection))
}

func (r *reducer) exploreFrom(root int32) (g glued) {
	r.closure.reset()
	r.closure.add(root)
	r.reached = append(r.reached[:0], edge{from: -1})
	r.outlooks = r.outlooks[:0]
	r.visible = r.visible[:0]
	r.results = r.results[:0]
	for at := int32(0); int(at) < r.closure.Len() && !r.x.Overflow; at++ {
		seen := r.graph.vertex(r.closure.members[at])
		r.x.Overflow = r.graph.x.Overflow
		r.outlooks = append(r.outlooks, seen.outlook)
		g.note(seen, at)
		for i := seen.firstArc; i != none; i = r.graph.arcs[i].next {
			step := &r.graph.arcs[i]
			if step.to == none {
				r.visible = append(r.visible, edge{step.Move, at})
				r.results = append(r.results, r.graph.result(i)...)
				continue
			}
			isNew := r.closure.add(step.to)
			if isNew {
				r.reached = append(r.reached, edge{step.Move, at})
			}
		}
		if r.closure.Len() > widestClosure {
			return glued{facts: TooWide}
		}
	}
	return g
}

// note adds what was seen in one state of the closure.
func (g *glued) note(seen *vertex, at int32) {
	if seen.Facts&ModelError != 0 && g.facts&ModelError == 0 {
		g.failure = edge{seen.failure, at}
	}
	o := seen.outlook
	g.outlooks |= only(o)
	g.facts |= seen.Facts
	g.cuts += seen.cuts
	g.ticked |= seen.ticked
}

// dropCovered removes each visible move whose result is an earlier one's plus silent deliveries, and that appears the same.
// Those deliveries did not matter to it, and can wait.
func (r *reducer) dropCovered(node *nodeLayout) {
	anyAlike := r.findAlike(node)
	if !anyAlike {
		return
	}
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
		r.coverClosure(node, appearance, r.fewestLeft[i])
		r.visible[kept] = step
		copy(r.results[kept*words:], result)
		kept++
	}
	r.visible = r.visible[:kept]
	r.results = r.results[:kept*words]
}

// findAlike fills r.fewestLeft, and reports whether any two visible moves appear the same.
func (r *reducer) findAlike(node *nodeLayout) (found bool) {
	r.fewestLeft = column.Sized(r.fewestLeft, len(r.visible))
	for i := len(r.visible) - 1; i >= 0; i-- {
		r.fewestLeft[i] = math.MaxInt
		appearance := r.visible[i].appearance()
		for later := i + 1; later < len(r.visible); later++ {
			if r.visible[later].appearance() == appearance {
				r.fewestLeft[i] = min(r.fewestLeft[later], r.inboxSize(r.results[later*r.x.Words:], node))
				found = true
				break
			}
		}
	}
	return found
}

func (r *reducer) inboxSize(projection []uint64, node *nodeLayout) (messages int) {
	for i := range node.inbox {
		messages += len(r.x.Tables.Contents(tables.ContentsID(node.inbox[i].get(projection))).Messages)
	}
	return messages
}

// cover notes that a move of some appearance need not lead to a result again, and reports whether that is news.
func (r *reducer) cover(result []uint64, appearance uint64) bool {
	r.coverKey = append(r.coverKey[:0], result...)
	r.coverKey = append(r.coverKey, appearance)
	return r.covered.Add(r.coverKey)
}

// coverClosure covers all that silent deliveries make of the result that was covered last, down to so many messages.
func (r *reducer) coverClosure(node *nodeLayout, appearance uint64, fewest int) {
	x := r.x
	for at := r.covered.Len() - 1; at < min(r.covered.Len(), widestClosure) && !x.Overflow; at++ {
		if r.inboxSize(r.covered.At(at), node) <= fewest {
			return // Each delivery takes one message, so the rest have no more.
		}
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
