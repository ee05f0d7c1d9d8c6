package successor

import "github.com/turnstile-mc/turnstile/checker/internal/tables"

// A crash or a restart may lose what its node has sent. That is the one step which takes messages off the links into
// other nodes, so the partial-order reduction cannot leave those nodes' silent deliveries until after it. This file tries
// them first.
//
// A cutoff is what becomes of one receiver: some silent deliveries, and then the loss of what is left on the link from
// the sender. Receivers are independent, so the step is taken once for each combination of their cutoffs.

// mostLossyMoves limits the combinations of cutoffs in one state, times the moves of the sender.
const mostLossyMoves = 1 << 20

// cutoffs are those of all the receivers of one node, in one state.
type cutoffs struct {
	receivers    []receiver
	results      []uint64 // each cutoff's projection, side by side
	loses        []bool   // for each cutoff, whether a message was left to lose
	combinations int
	state        []uint64 // room for one combination
}

// A receiver is a node, and the range of its cutoffs.
type receiver struct {
	id           uint8
	first, count int
}

// projectCutoffs returns the key for a receiver's cutoffs from a sender.
func (r *reducer) projectCutoffs(state []uint64, receiver int, sender uint8) []uint64 {
	key := r.project(state, receiver)
	key[len(key)-1] |= keySender.pack(uint64(sender) + 1)
	return key
}

// cutOff replaces the visible moves of the latest closure with one move from each of its states, which empties a link.
func (r *reducer) cutOff(link *field) {
	r.visible = r.visible[:0]
	r.results = r.results[:0]
	for at := range r.closure.Len() {
		start := len(r.results)
		r.results = append(r.results, r.closure.At(at)...)
		result := r.results[start:]
		step := edge{from: int32(at)}
		if link.get(result) != uint32(tables.Empty) {
			step.facts = LosesSent
		}
		link.put(result, uint32(tables.Empty))
		r.visible = append(r.visible, step)
	}
}

// findCutoffs fills r.cutoffs, and reports whether the sender may lose anything that it has sent.
func (r *reducer) findCutoffs(x *Expander, state []uint64, sender *nodeLayout) bool {
	if !sender.mayFail || sender.localIn(state) == tables.Crashed || x.budgets[crash].get(state)+x.budgets[restart].get(state) == 0 {
		return false
	}
	c := &r.cutoffs
	c.receivers = c.receivers[:0]
	c.results = c.results[:0]
	c.loses = c.loses[:0]
	c.combinations = 1
	for to := range sender.receiversIn(state) {
		entry := r.entryFor(r.projectCutoffs(state, to, sender.id))
		if entry == nil {
			x.Overflow = true
			return false
		}
		x.Facts |= entry.facts() & (TooWide | Skipped) // The receiver's own moves report the rest.
		x.widener.ticked |= entry.ticked()
		c.receivers = append(c.receivers, receiver{id: uint8(to), first: len(c.loses), count: entry.moves()})
		c.combinations = min(c.combinations*entry.moves(), mostLossyMoves+1)
		for number := range entry.moves() {
			m, result := entry.move(number, x.Words)
			c.results = append(c.results, result...)
			c.loses = append(c.loses, m.Has(LosesSent))
		}
	}
	return len(c.receivers) > 0
}

// applyLosses adds the forms of a crash or a restart that lose what was sent. The node has so many moves in all, and
// each form's Argument says both which move it is and which combination.
func (r *reducer) applyLosses(x *Expander, state []uint64, node *nodeLayout, result []uint64, m Move, moves int) {
	c := &r.cutoffs
	if c.combinations*moves > mostLossyMoves {
		x.Facts |= TooWide
		return
	}
	for combination := range c.combinations {
		c.state = append(c.state[:0], state...)
		loses := false
		digits := combination
		for _, to := range c.receivers {
			cutoff := to.first + digits%to.count
			digits /= to.count
			r.inject(c.state, to.id, c.results[cutoff*x.Words:])
			loses = loses || c.loses[cutoff]
		}
		if !loses {
			continue // That is the plain form, and its deliveries can wait.
		}
		lossy := m
		lossy.facts |= LosesSent
		lossy.Argument += uint32(combination * moves)
		r.apply(x, c.state, node, result, lossy)
	}
}

// deliveriesBeforeLoss returns the silent deliveries of one combination of cutoffs.
func (r *reducer) deliveriesBeforeLoss(state []uint64, sender *nodeLayout, combination int) (moves []Move) {
	digits := combination
	for to := range sender.receiversIn(state) {
		r.glue(r.projectCutoffs(state, to, sender.id))
		cutoff := r.visible[digits%len(r.visible)]
		digits /= len(r.visible)
		moves = append(moves, r.deliveriesTo(cutoff.from)...)
	}
	return moves
}
