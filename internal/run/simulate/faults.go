package simulate

import (
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
)

// This file decides where the faults of a random run fall.

// inject now and then puts a fault in the place of a step, or a shared request in the place of an exclusive one.
func (t *strategy) inject(r *executor.Run, step scope.Step) scope.Step {
	about := step.About()
	if about.Asks && t.sharedOfFour > 0 {
		step.Shared = t.random.IntN(4) < t.sharedOfFour
	}
	if len(t.faults) == 0 {
		return step
	}
	var fault scope.Step
	switch {
	case step == t.unsent.delivery:
		fault = scope.Step{Kind: t.unsent.fault, Node: step.From, LosesSent: true}
	case about.Delivers && r.Scope.Partition && slices.Contains(t.faults, scope.Lose) && t.isCutOff(r, step):
		fault = step
		fault.Kind = scope.Lose
	case about.Fires && slices.Contains(t.faults, scope.Pause) && t.random.IntN(3) == 0:
		// A node can pause only while it holds time back, which is too brief for a rare event to hit.
		fault = scope.Step{Kind: scope.Pause, Node: step.Node}
	case t.rarely(), about.Global && t.random.IntN(2) == 0:
		fault = t.drawFault(step)
	default:
		return step
	}
	if r.Obstacle(fault) != nil {
		return step
	}
	lossy := fault
	lossy.LosesSent = true
	if fault.About().Wipes && r.Obstacle(lossy) == nil && t.random.IntN(2) == 0 {
		return lossy
	}
	return fault
}

// An unsent message is one that is held back, until its sender crashes or restarts and takes it along. The others that
// were sent with it have mostly arrived by then. A fault that fell at random would seldom split a broadcast so.
type unsent struct {
	fault    scope.Kind // empty in a run that has no such message
	after    int        // how many messages are still to be sent before it
	delivery scope.Step // that names it, once it has been sent
}

// planUnsent gives some runs an unsent message. Their clients ask slowly and stay long, so that one is still inside
// when another has heard of the fault.
func (t *strategy) planUnsent() {
	wiping := slices.DeleteFunc(slices.Clone(t.faults), func(kind scope.Kind) bool { return !scope.About(kind).Wipes })
	if len(wiping) == 0 || t.random.IntN(3) > 0 {
		return
	}
	t.unsent.fault = wiping[t.random.IntN(len(wiping))]
	t.unsent.after = t.random.IntN(2 * int(t.scale(4*t.nodes)))
	t.think = 8 * unit
	t.stay = 8 * t.think
	if t.random.IntN(2) == 0 {
		t.tick = max(t.tick, t.stay)
	}
}

// count is told of each step that is booked, and so picks the message.
func (u *unsent) count(step scope.Step) {
	if u.fault == "" || !step.About().Delivers || step.From == step.Node {
		return
	}
	if u.after == 0 {
		u.delivery = step
	}
	u.after--
}

// An outage is a stretch of a run in which some links lose every message. Losses that fell one by one would seldom hit
// several heartbeats in a row.
type outage struct {
	until   int    // the step at which it ends
	farSide []bool // by node
	oneWay  bool   // only what goes to the far side is lost
}

// isCutOff reports whether a partition swallows a delivery. Now and then it starts a new outage on that link.
func (t *strategy) isCutOff(r *executor.Run, step scope.Step) bool {
	o := &t.outage
	if r.Len() >= o.until {
		if step.From == step.Node || !t.rarely() {
			return false
		}
		*o = outage{until: r.Len() + 4*int(t.scale(8*t.nodes)), farSide: make([]bool, t.nodes), oneWay: t.random.IntN(3) == 0}
		for id := range o.farSide {
			o.farSide[id] = t.random.IntN(2) == 0
		}
		o.farSide[step.From] = false
		o.farSide[step.Node] = true
	}
	crosses := o.farSide[step.From] != o.farSide[step.Node]
	return crosses && (!o.oneWay || o.farSide[step.Node])
}

// drawFault draws a fault to take the place of a step. It may be one that is not possible.
func (t *strategy) drawFault(step scope.Step) scope.Step {
	kind := t.faults[t.random.IntN(len(t.faults))]
	switch about := scope.About(kind); {
	case about.Message:
		step.Kind = kind
		return step
	case about.Wipes && step.About().Delivers && t.random.IntN(2) == 0:
		return scope.Step{Kind: kind, Node: step.From} // The sender may then take this very message with it.
	case about.Final && !step.About().Global:
		return scope.Step{Kind: kind, Node: step.Node}
	}
	// The other faults do most harm at a node that is only waiting for something, so any node will do.
	return scope.Step{Kind: kind, Node: t.random.IntN(t.nodes)}
}
