package executor

import (
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/property"
)

// A stopwatch measures how long the lock stands idle, for the property handover. It is history, and no part of the state.
type stopwatch struct {
	on    bool
	ticks int // that have passed in a row while the lock stood idle
	since int // the step after which it began to stand idle, or 0 if it does not
}

// Watch prepares a run, before its first step, for the judge of a property. Only handover needs that: its stopwatch lets
// time pass while the lock stands idle, though no timer runs, and a node that owes an action holds time back. So a run
// that watches handover is no evidence about any other property.
func (r *Run) Watch(p property.Property) { r.stopwatch.on = p.Stopwatch }

// HasStopwatch reports whether the run watches handover.
func (r *Run) HasStopwatch() bool { return r.stopwatch.on }

// StandsIdle reports whether some request waits while nobody is inside.
func (r *Run) StandsIdle() bool {
	waits := slices.ContainsFunc(r.Nodes, func(n Node) bool { return n.Waiting > 0 })
	inside := slices.ContainsFunc(r.Nodes, func(n Node) bool { return n.Inside })
	return waits && !inside
}

// noteIdleness starts, advances or clears the stopwatch after a step.
func (r *Run) noteIdleness(e *Record) {
	switch {
	case !r.stopwatch.on:
	case !r.StandsIdle():
		r.stopwatch = stopwatch{on: true}
	case r.stopwatch.since == 0:
		r.stopwatch.since = e.Number
	case e.About().Global:
		r.stopwatch.ticks++
	}
	e.Idle = r.stopwatch.ticks
}

func (r *Run) judgeHandover() *Finding {
	if r.stopwatch.ticks <= r.Scope.MaxIdle {
		return nil
	}
	waiting := r.WaitingNodes()
	slices.SortFunc(waiting, func(a, b int) int { return r.Nodes[a].waiting[0].step - r.Nodes[b].waiting[0].step })
	longest := waiting[0]
	return &Finding{
		Headline: fmt.Sprintf("The lock stands idle for %s while a request waits, and max-idle allows %d.",
			words.Count(r.stopwatch.ticks, "tick"), r.Scope.MaxIdle),
		Why: []string{
			fmt.Sprintf("Since step %d nobody has been inside, and some request has waited all the time.", r.stopwatch.since),
			sentence("%s asked in step %d, and still waits", r.name(longest), r.Nodes[longest].waiting[0].step),
		},
		Nodes: waiting,
	}
}
