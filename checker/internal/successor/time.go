package successor

import (
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/tables"
)

// This file has the steps that concern timers and the passing of time.
//
// A search for IdleTooLong has a stopwatch too, which counts the ticks in a row for which the lock has stood idle. It
// lets time pass although no timer runs, and in such a search an action that is owed holds time back.

// draftTimers lists a node's timeouts, and the faults of its clock.
func (x *Expander) draftTimers(state []uint64, node *nodeLayout, extra *tables.Extra) {
	for _, name := range extra.Due {
		x.add(state, node, tables.TimeoutEvent(name), timeout, 0, name)
	}
	if extra.Running && x.faulty && node.mayFail {
		x.addFault(state, node, tables.TickEvent, clockJump)
		x.addFault(state, node, tables.LagEvent, clockLag)
	}
}

// holdsTimeBack reports whether a node that is not paused has something to do before the next tick: a timer that is due,
// a message that has reached the greatest age, or under a stopwatch, an action.
func (x *Expander) holdsTimeBack(state []uint64, node *nodeLayout) bool {
	id := node.localIn(state)
	local := x.Tables.Local(int(node.id), id)
	switch {
	case local.Paused:
		return false
	case local.Extra != nil && len(local.Extra.Due) > 0:
		return true
	case local.Extra != nil && x.history == IdleTooLong && x.owesAction(node, id, local.Extra):
		return true
	}
	return x.Scope.MaxDelay > 0 && slices.ContainsFunc(node.inbox, func(in inlet) bool {
		return x.Tables.Contents(tables.ContentsID(in.get(state))).Overdue
	})
}

// owesAction reports whether a node offers an action that is not optional, and that would change something.
func (x *Expander) owesAction(node *nodeLayout, id tables.LocalID, offer *tables.Extra) bool {
	for i, action := range offer.Actions {
		if offer.Optional[i] {
			continue
		}
		answer := x.Tables.Answer(int(node.id), tables.Ask(id, tables.ActionEvent(action)))
		if !x.Tables.Effect(answer.Effect()).Idle() {
			return true
		}
	}
	return false
}

// stopwatchRuns reports whether the search has a stopwatch, and some request waits while nobody is inside.
func (x *Expander) stopwatchRuns(state []uint64) bool {
	return x.history == IdleTooLong && x.flags(state)&(tables.Waits|tables.Inside) == tables.Waits
}

// canTick reports whether some timer has ticks left or the stopwatch runs, and no node holds time back.
func (x *Expander) canTick(state []uint64) bool {
	if !x.ticks {
		return false
	}
	running := x.stopwatchRuns(state)
	for i := range x.nodes {
		if x.holdsTimeBack(state, &x.nodes[i]) {
			return false
		}
		extra := x.Tables.Local(i, x.nodes[i].localIn(state)).Extra
		running = running || extra != nil && extra.Running
	}
	return running
}

// addTick adds the one step that changes every node at once. No handler runs in it, so it needs no draft.
func (x *Expander) addTick(state []uint64) {
	next := x.begin(state)
	for i := range x.nodes {
		node := &x.nodes[i]
		if local := node.localIn(state); local&tables.Acts != 0 {
			x.set(next, &node.local, uint32(x.Tables.Answer(i, tables.Ask(local, tables.TickEvent)).After()))
		}
		for j := 0; j < len(node.inbox) && x.Scope.MaxDelay > 0; j++ {
			link := &node.inbox[j].field
			x.set(next, link, uint32(x.Tables.Aged(tables.ContentsID(link.get(state)))))
		}
	}
	m := Move{kind: tick}
	if x.stopwatchRuns(state) {
		if idle := x.stopwatch.get(state); int(idle) < x.Scope.MaxIdle {
			x.stopwatch.put(next, idle+1)
		} else {
			m.facts = IdleTooLong
		}
	}
	x.Moves = append(x.Moves, m)
	x.finish(next, &x.nodes[0], &x.Moves[len(x.Moves)-1], x.Tables.Effect(tables.Silent))
}
