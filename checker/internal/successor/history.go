package successor

import (
	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// Some properties compare two requests or two entries. A state does not say which came first, so the search may choose
// any one of them to watch, in a second copy of its step, and remembers what it needs about that one alone. Every choice
// is searched, so every pair is compared in some run.

// A fork is the second copy of a step, which starts to watch. Its state lies in Expander.forked.
type fork struct {
	Move
	after tables.LocalID
}

// follow brings the history up to date after a step that took its node from one state to another. It reports whether
// the step is still of interest.
func (x *Expander) follow(next []uint64, node *nodeLayout, m *Move, before, after tables.LocalID) bool {
	if x.watched.get(next) == 0 {
		if x.history == Overtaken && m.kind == request && after&tables.Waits != 0 || x.history == StaleToken && m.Has(Entered) {
			x.forks, x.forked = append(x.forks, fork{*m, after}), append(x.forked, next...)
		}
		return true
	}
	if x.history == Overtaken {
		return x.followArrival(next, node, m, after)
	}
	x.followToken(next, node, m, before, after)
	return true
}

// addForks adds the second copies of the steps that follow has found.
func (x *Expander) addForks() {
	for i, f := range x.forks {
		next, node, effect := x.begin(x.forked[i*x.Words:][:x.Words]), &x.nodes[f.Node], x.Tables.Effect(f.Effect)
		if x.history == Overtaken {
			f.facts |= Watches
			x.underwaySeen = max(x.underwaySeen, uint32(len(effect.Sends)))
			x.watched.put(next, uint32(f.Node)+1)
			x.set(next, &x.underway, uint32(len(effect.Sends)))
		} else {
			x.watched.put(next, 1)
			x.set(next, &x.token, uint32(x.Tables.Keep(x.Tables.Local(int(f.Node), f.after).Token)))
			for j := range x.nodes {
				if !x.Overflow {
					x.nodes[j].mark.put(next, uint32(x.Tables.Local(j, x.nodes[j].localIn(next)).Waiting))
				}
			}
		}
		x.Moves = append(x.Moves, f.Move)
		x.finish(next, node, &x.Moves[len(x.Moves)-1], effect)
	}
	x.forks, x.forked = x.forks[:0], x.forked[:0]
}

// followArrival follows a request whose messages are marked. When the last of them is delivered the request has arrived,
// and each node that asks from then on is marked as late. Once the request is served or refused, there is no more to
// learn from it.
func (x *Expander) followArrival(next []uint64, node *nodeLayout, m *Move, after tables.LocalID) bool {
	switch underway := x.underway.get(next); {
	case x.watched.get(next) == uint32(node.id)+1 && after&tables.Waits == 0:
		return false
	case m.Has(takesMarked):
		x.underway.put(next, underway-1)
	case m.kind == request && underway == 0:
		node.mark.put(next, 1)
	}
	if m.Has(Entered) && node.mark.get(next) == 1 {
		m.facts |= Overtaken
	}
	return true
}

// followToken compares each later entry's token with the watched one. A node's mark counts its requests that were made
// before the watched entry and still wait. Only a request made after it needs a later token.
func (x *Expander) followToken(next []uint64, node *nodeLayout, m *Move, before, after tables.LocalID) {
	local, early := x.Tables.Local(int(node.id), after), int(node.mark.get(next))
	ended := x.Tables.Local(int(node.id), before).Waiting + column.OneIf(m.kind == request) - local.Waiting
	node.mark.put(next, uint32(max(0, early-ended)))
	if m.Has(Entered) {
		watched := value.Stamp(x.Tables.Contents(tables.ContentsID(x.token.get(next))).Latest + 1)
		if !tables.SameOrder(local.Token, watched) {
			x.Facts |= TooWide
		} else if local.Token == watched || local.Token < watched && ended > early {
			m.facts |= StaleToken
		}
	}
}

// judgeOrder returns OutOfOrder if the node enters while another waits with a smaller (timestamp, node).
func (x *Expander) judgeOrder(state []uint64, node *nodeLayout, before, after tables.LocalID) Facts {
	if x.Seek&OutOfOrder == 0 || x.localOnly {
		return 0
	}
	if before&tables.Waits == 0 {
		before = after // It asks and enters in one step.
	}
	ticket := x.Tables.Local(int(node.id), before).Ticket
	for i := range x.nodes {
		rival := x.nodes[i].localIn(state)
		if i == int(node.id) || rival&tables.Waits == 0 {
			continue
		}
		if theirs := x.Tables.Local(i, rival).Ticket; ticket == 0 || theirs < ticket || theirs == ticket && i < int(node.id) {
			return OutOfOrder
		}
	}
	return 0
}
