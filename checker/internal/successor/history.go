package successor

import (
	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// Some properties compare two requests or two entries. A state does not say which came first, so the search may choose
// any one of them to watch, in a second copy of its step, and remembers what it needs about that one alone. Every choice
// is searched, so every pair is compared in some run.

// forks are the second copies of the steps so far, which start to watch.
type forks struct {
	moves  []Move
	states []uint64 // side by side
}

// follow brings the history up to date after a step, given its node's state before it. It reports whether the step is
// still of interest.
func (x *Expander) follow(next []uint64, node *nodeLayout, m *Move, before tables.LocalID) bool {
	after := node.localIn(next)
	switch {
	case x.history == IdleTooLong:
		if !x.stopwatchRuns(next) {
			x.stopwatch.put(next, 0)
		}
	case x.watched.get(next) == 0:
		waitsFromNow := m.About().Asks && after&tables.Waits != 0
		if x.history == Overtaken && waitsFromNow || x.history == StaleToken && m.Has(Entered) {
			x.forks.moves = append(x.forks.moves, *m)
			x.forks.states = append(x.forks.states, next...)
		}
	case x.history == Overtaken:
		return x.followArrival(next, node, m, after)
	default:
		x.followToken(next, node, m, before, after)
	}
	return true
}

// addForks adds the second copies of the steps that follow has found.
func (x *Expander) addForks() {
	for i, m := range x.forks.moves {
		next := x.begin(x.forks.states[i*x.Words:][:x.Words])
		node := &x.nodes[m.Node]
		effect := x.Tables.Effect(m.Effect)
		if x.history == Overtaken {
			m.facts |= Watches
			x.watchRequest(next, node, uint32(len(effect.Sends)))
		} else {
			x.watchEntry(next, node)
		}
		x.Moves = append(x.Moves, m)
		x.finish(next, node, &x.Moves[len(x.Moves)-1], effect)
	}
	x.forks.moves = x.forks.moves[:0]
	x.forks.states = x.forks.states[:0]
}

// watchRequest starts to watch the request that a node has just made, with so many messages.
func (x *Expander) watchRequest(next []uint64, node *nodeLayout, messages uint32) {
	x.underwaySeen = max(x.underwaySeen, messages)
	x.watched.put(next, uint32(node.id)+1)
	x.set(next, &x.underway, messages)
}

// watchEntry starts to watch the token with which a node has just entered.
func (x *Expander) watchEntry(next []uint64, node *nodeLayout) {
	token := x.Tables.Local(int(node.id), node.localIn(next)).Token
	x.watched.put(next, 1)
	x.set(next, &x.token, uint32(x.Tables.Keep(token)))
	for i := range x.nodes {
		waiting := x.Tables.Local(i, x.nodes[i].localIn(next)).Waiting
		x.nodes[i].mark.put(next, uint32(waiting))
	}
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
	case m.About().Asks && underway == 0:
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
	local := x.Tables.Local(int(node.id), after)
	early := int(node.mark.get(next))
	ended := x.Tables.Local(int(node.id), before).Waiting + column.OneIf(m.About().Asks) - local.Waiting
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
func (x *Expander) judgeOrder(state []uint64, node *nodeLayout, before tables.LocalID) Facts {
	if before&tables.Waits == 0 {
		before = node.localIn(state) // It asks and enters in one step.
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
