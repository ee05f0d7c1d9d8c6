package successor

import (
	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
)

// This file is the second stage of an expansion, which turns drafts into moves.

// complete turns a node's drafts into moves, and drops those that lead nowhere.
func (x *Expander) complete(node *nodeLayout) {
	d := &x.drafts
	if len(d.questions) == 0 {
		return
	}
	words := x.Words
	first := len(x.Moves) - len(d.questions)
	moves := x.Moves[first:]
	states := x.Next[first*words:]
	x.answer(node, moves, states)

	d.dropped = d.dropped[:0]
	for _, i := range x.unfinished() {
		m := &moves[i]
		next := states[int(i)*words:][:words]
		effect := x.Tables.Effect(m.Effect)
		if effect.Void {
			x.block(*m, effect)
			d.dropped = append(d.dropped, first+int(i))
			continue
		}
		if effect.Enters || x.history != 0 {
			wanted := x.judgeStep(next, node, m, effect, d.questions[i].Local())
			if !wanted {
				d.dropped = append(d.dropped, first+int(i))
				continue
			}
		}
		x.finish(next, node, m, effect)
	}
	d.questions = d.questions[:0]
	if len(d.dropped) > 0 {
		x.Moves = column.Without(x.Moves, 1, d.dropped)
		x.Next = column.Without(x.Next, words, d.dropped)
	}
}

// answer gives each of a node's drafts its effect, and the node its new state.
func (x *Expander) answer(node *nodeLayout, moves []Move, states []uint64) {
	d := &x.drafts
	d.answers = column.Sized(d.answers, len(moves))
	d.numbers = column.Sized(d.numbers, len(moves))
	answers, locals := d.answers, d.numbers
	x.Tables.AnswerAll(int(node.id), d.questions, answers, locals)
	for i, answer := range answers {
		locals[i] = uint32(answer.After())
		moves[i].Effect = answer.Effect()
	}
	x.setAll(states, &node.local, locals)
	if x.Gap > 0 {
		for _, question := range d.questions {
			x.widener.ticked |= x.Tables.Ticked(int(node.id), question)
		}
	}
}

// unfinished returns the numbers of the drafts that need more than their answers. In most searches, those are only the
// ones whose effect is not Silent.
func (x *Expander) unfinished() []uint32 {
	numbers := x.drafts.numbers
	if x.history != 0 || x.renames || x.explained != nil {
		return column.Count(numbers, 0)
	}
	count := 0
	for i, answer := range x.drafts.answers {
		numbers[count] = uint32(i)
		count += column.OneIf(answer.Effect() != tables.Silent)
	}
	return numbers[:count]
}

// judgeStep notes the facts about a step, given its node's state before it, and brings the history up to date. It reports
// whether the step is still of interest.
func (x *Expander) judgeStep(next []uint64, node *nodeLayout, m *Move, effect *tables.Effect, before tables.LocalID) bool {
	if effect.Enters {
		m.facts |= Entered
	}
	if x.localOnly || x.Overflow {
		return true
	}
	if effect.Enters && x.Seek&OutOfOrder != 0 {
		m.facts |= x.judgeOrder(next, node, before)
	}
	return x.history == 0 || x.follow(next, node, m, before)
}

// block notes a step that leads to no state.
func (x *Expander) block(m Move, effect *tables.Effect) {
	switch {
	case effect.Idle():
		return
	case effect.Skipped:
		x.Facts |= Skipped
	case effect.ByBound:
		x.Facts |= boundCuts
		x.Cuts++
	case effect.Cut:
		x.Cuts++
	default:
		m.facts |= ModelError
		x.Facts |= ModelError
	}
	x.Blocked = append(x.Blocked, m)
}

// finish completes a successor with what the move does beyond its own node.
func (x *Expander) finish(next []uint64, node *nodeLayout, m *Move, effect *tables.Effect) {
	x.Facts |= m.facts
	if effect.Refusals > 0 {
		x.Facts |= Refused
	}
	if x.localOnly {
		return
	}
	if len(effect.Sends) > 0 {
		x.send(next, node, effect.Sends, m.Has(Watches))
	}
	var after Renaming
	if x.renames {
		after = x.normaliser.normalise(next, node)
		if after.Shift > 0 {
			m.facts |= Shifted
		}
	}
	if x.explained != nil {
		x.explained = append(x.explained, ExplainedMove{*m, x.widener.widened, after})
	}
}

// send puts a node's messages on its links, but for those to a node that has crashed.
func (x *Expander) send(next []uint64, node *nodeLayout, sends []tables.Send, marked bool) {
	for _, send := range sends {
		if x.faulty && x.nodes[send.To].localIn(next) == tables.Crashed {
			continue
		}
		if marked {
			send.Message |= tables.Marked
		}
		contents := tables.ContentsID(node.outbox[send.To].get(next))
		x.setLink(next, node, send.To, x.Tables.Push(contents, send.Message))
	}
}
