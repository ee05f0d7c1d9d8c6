package executor

import (
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
)

// A Timer is one of a node's timers. It is due if it has no ticks left.
type Timer struct {
	Name string
	Left int
}

func (t Timer) due() bool     { return t.Left == 0 }
func (t Timer) running() bool { return t.Left > 0 }

func (n *Node) hasRunningTimer() bool { return slices.ContainsFunc(n.Timers, Timer.running) }

// changeTimers returns a node's timers after a handler has set and stopped some.
func changeTimers(timers []Timer, changes []machine.Timer) []Timer {
	if len(changes) == 0 {
		return timers
	}
	timers = slices.Clone(timers)
	for _, change := range changes {
		timers = slices.DeleteFunc(timers, func(t Timer) bool { return t.Name == change.Name })
		if change.Ticks > 0 {
			timers = append(timers, Timer{change.Name, change.Ticks})
		}
	}
	slices.SortFunc(timers, func(a, b Timer) int { return strings.Compare(a.Name, b.Name) })
	return timers
}

// addTicks changes the ticks left on each of a node's timers that is not yet due.
func (r *Run) addTicks(n *Node, ticks int) {
	n.Timers = slices.Clone(n.Timers)
	for i, timer := range n.Timers {
		if timer.running() {
			n.Timers[i].Left += ticks
		}
	}
	n.actions = slices.Clone(n.actions)
	for i, a := range n.actions {
		if a.timed {
			n.actions[i] = r.foresee(n, a.name, a.optional)
		}
	}
}

// readableTimers gives a node's timers as a handler may read them.
func (n *Node) readableTimers() (timers []machine.Timer) {
	for _, timer := range n.Timers {
		timers = append(timers, machine.Timer{Name: timer.Name, Ticks: timer.Left})
	}
	return timers
}

// holdsTimeBack reports whether a node must move before time passes. Against a stopwatch, it may not put off an action.
func (r *Run) holdsTimeBack(id int) bool {
	return r.hasSomethingDue(id) || r.stopwatch.on && r.Nodes[id].owesAction()
}

func (n *Node) owesAction() bool {
	return slices.ContainsFunc(n.actions, func(a action) bool { return !a.optional && a.isStep(n) })
}

// hasSomethingDue reports whether a node has a timer that is due, or a message on its way to it that may not get older.
func (r *Run) hasSomethingDue(id int) bool {
	if slices.ContainsFunc(r.Nodes[id].Timers, Timer.due) {
		return true
	}
	for from := 0; from < len(r.Nodes) && r.Scope.MaxDelay > 0; from++ {
		if r.overdue(r.links[Link{from, id}]) {
			return true
		}
	}
	return false
}

// overdue reports whether a link's oldest message has reached the scope's MaxDelay.
func (r *Run) overdue(envelopes []Envelope) bool {
	return r.Scope.MaxDelay > 0 && len(envelopes) > 0 && r.age(envelopes[0].sentAt) == r.Scope.MaxDelay
}

// CanTick reports whether a tick is possible: some timer has ticks left or the stopwatch counts, and every node that holds
// time back is paused.
func (r *Run) CanTick() bool {
	running := r.stopwatch.on && r.StandsIdle()
	if !running && !r.System.HasTimeout {
		return false
	}
	for id := range r.Nodes {
		n := &r.Nodes[id]
		if !n.Paused && r.holdsTimeBack(id) {
			return false
		}
		running = running || n.hasRunningTimer()
	}
	return running
}

func (r *Run) tick(e *Record) {
	r.ticks++
	e.Ticked = map[int][]Timer{}
	for id := range r.Nodes {
		if n := &r.Nodes[id]; len(n.Timers) > 0 {
			r.addTicks(n, -1)
			e.Ticked[id] = n.Timers
		}
	}
}
