package executor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// Possible lists the steps that may come next, in a fixed order. It includes those that Take would cut. Of equal
// messages on a link that reorders, it offers only the oldest, since the others lead to the same state.
func (r *Run) Possible() (steps []scope.Step) {
	if r.Failure != nil {
		return nil
	}
	for id := range r.Nodes {
		steps = r.AppendLocalSteps(steps, id)
		steps = r.appendNodeFaults(steps, id)
	}
	for _, l := range r.sortedLinks() {
		steps = r.appendLinkSteps(steps, r.links[l])
	}
	if r.CanTick() {
		steps = append(steps, scope.Step{Kind: scope.Tick})
	}
	return steps
}

// AppendLocalSteps adds a node's possible requests, exit, actions and timeouts.
func (r *Run) AppendLocalSteps(steps []scope.Step, id int) []scope.Step {
	offer := func(step scope.Step) {
		step.Node = id
		if r.nodeObstacle(step) == "" {
			steps = append(steps, step)
		}
	}
	offer(scope.Step{Kind: scope.Request})
	if r.System.Shared {
		offer(scope.Step{Kind: scope.Request, Shared: true})
	}
	offer(scope.Step{Kind: scope.Exit})
	for _, a := range r.Nodes[id].actions {
		offer(scope.Step{Kind: scope.Action, Action: a.name})
	}
	for _, timer := range r.Nodes[id].Timers {
		offer(scope.Step{Kind: scope.Timeout, Timer: timer.Name})
	}
	return steps
}

func (r *Run) appendNodeFaults(steps []scope.Step, id int) []scope.Step {
	for _, kind := range scope.Faults {
		fault := scope.Step{Kind: kind, Node: id}
		if r.budget[kind] == 0 || fault.About().Message || r.nodeObstacle(fault) != "" {
			continue
		}
		steps = append(steps, fault)
		fault.LosesSent = true
		if r.nodeObstacle(fault) == "" {
			steps = append(steps, fault)
		}
	}
	return steps
}

func (r *Run) appendLinkSteps(steps []scope.Step, envelopes []Envelope) []scope.Step {
	if r.Scope.Network == scope.FIFO {
		envelopes = envelopes[:1]
	}
	offered := map[content]bool{}
	for _, e := range envelopes {
		if offered[r.contentOf(e)] {
			continue
		}
		offered[r.contentOf(e)] = true
		steps = append(steps, e.Step(scope.Deliver))
		for _, kind := range []scope.Kind{scope.Lose, scope.Duplicate} {
			if r.budget[kind] > 0 && e.Message != machine.Notice {
				steps = append(steps, e.Step(kind))
			}
		}
	}
	return steps
}

// Owed reports whether a possible step has to happen: weak fairness does not put it off for ever, and it prevents a
// deadlock. Requests, faults and optional actions are not owed.
func (r *Run) Owed(step scope.Step) bool {
	if step.About().Acts {
		a := r.Nodes[step.Node].action(step.Action)
		return a != nil && !a.optional
	}
	return scope.About(step.Kind).Owed
}

// An action is one that the algorithm offers at a node.
type action struct {
	name     string
	optional bool
	// quiet says that the action changes nothing but timers, in the way that timers lists. Whether that makes it a step
	// changes as time passes.
	quiet  bool
	timers []machine.Timer
	// timed says that the action may do something else once the ticks left on a timer have changed.
	timed bool
}

func (n *Node) action(name string) *action {
	if at, found := slices.BinarySearchFunc(n.actions, name, func(a action, name string) int { return strings.Compare(a.name, name) }); found {
		return &n.actions[at]
	}
	return nil
}

// isStep reports whether an action would change anything at a node.
func (a *action) isStep(n *Node) bool {
	return !a.quiet || !slices.Equal(n.Timers, changeTimers(n.Timers, a.timers))
}

// Obstacle says why a step is not possible, or returns nil.
func (r *Run) Obstacle(step scope.Step) error {
	about := scope.About(step.Kind)
	switch {
	case r.Failure != nil:
		return errors.New("the run has ended in a model error")
	case min(step.Node, step.From) < 0 || max(step.Node, step.From) >= len(r.Nodes):
		return fmt.Errorf("the nodes are numbered 0 to %d", len(r.Nodes)-1)
	case about.Kind == "":
		return fmt.Errorf("node %d knows no step %q", step.Node, step.Kind)
	case about.Fault && r.budget[step.Kind] == 0:
		return fmt.Errorf("the scope's budget for %q is used up", step.Kind)
	case step.LosesSent && !about.Wipes:
		return errors.New("only a crash or a restart can lose what its node has sent")
	case about.Global:
		return r.tickObstacle()
	}
	why := r.nodeObstacle(step)
	if why == pipelineIsFull {
		why = "still has " + words.Count(r.Nodes[step.Node].Open(), "request") + " open"
	}
	if why != "" {
		return errors.New(r.name(step.Node) + " " + why)
	}
	if about.Message {
		return r.messageObstacle(step)
	}
	return nil
}

const pipelineIsFull = "has as many requests open as it may"

// nodeObstacle says what about its node makes a step impossible, or returns "". It is the rule for each kind of step,
// apart from budgets, links and the tick.
func (r *Run) nodeObstacle(step scope.Step) string {
	n := &r.Nodes[step.Node]
	unless := func(possible bool, why string) string {
		if possible {
			return ""
		}
		return why
	}
	if n.Crashed {
		return "has crashed"
	}
	if !r.System.Fallible[step.Node] && scope.About(step.Kind).Placed {
		return "is not among the nodes that faults-at names"
	}
	if step.LosesSent && (!step.About().Wipes || r.linksToOthers(step.Node) == nil) {
		return "has no message in flight to another node"
	}
	switch step.Kind {
	case scope.Request:
		return cmp.Or(
			unless(step.Node >= r.System.Servers, "has no client"),
			unless(!step.Shared || r.System.Shared, "knows no shared request"),
			unless(n.Left != 0 || r.mayAskAgain(step.Node), "has no request left"),
			unless(n.Open() < r.Scope.Pipeline, pipelineIsFull))
	case scope.Exit:
		return unless(n.Inside, "is not in the critical section")
	case scope.Action:
		a := n.action(step.Action)
		return unless(a != nil && a.isStep(n), "does not offer that action")
	case scope.Timeout:
		return unless(slices.Contains(n.Timers, Timer{Name: step.Timer}), "has no such timer due")
	case scope.Pause:
		return cmp.Or(unless(!n.Paused, "is already paused"), unless(r.holdsTimeBack(step.Node), "has no timer or message due"))
	case scope.ClockJump, scope.ClockLag:
		return unless(n.hasRunningTimer(), "has no timer with ticks left")
	case scope.Cancel:
		return unless(n.Waiting > 0, "does not wait")
	case scope.Deliver, scope.Lose, scope.Duplicate, scope.Crash, scope.Restart, scope.Tick:
	}
	return ""
}

func (r *Run) tickObstacle() error {
	if r.CanTick() {
		return nil
	}
	if holders := r.NodesWhere(func(n *Node) bool { return !n.Paused && r.holdsTimeBack(n.Node) }); holders != nil {
		if !r.hasSomethingDue(holders[0]) {
			return fmt.Errorf("%s has an action to take, and is not paused", r.name(holders[0]))
		}
		return fmt.Errorf("%s has a timer or a message due, and is not paused", r.name(holders[0]))
	}
	if r.stopwatch.on {
		return errors.New("no timer has ticks left, and the lock does not stand idle")
	}
	return errors.New("no timer has ticks left")
}

func (r *Run) messageObstacle(step scope.Step) error {
	l, at := r.Find(step)
	switch {
	case at < 0 && step.Send > r.Sent(l):
		return fmt.Errorf("%s has sent %s to %s so far", r.name(l.From), words.Count(r.Sent(l), "message"), r.name(l.To))
	case at < 0:
		return errors.New("that message is no longer in flight")
	case at > 0 && r.Scope.Network == scope.FIFO:
		return fmt.Errorf("the link is FIFO, and %s is ahead of it", r.System.Message(r.links[l][0].Message).Text)
	case step.About().Fault && r.links[l][at].Message == machine.Notice:
		return errors.New("the notice of a crash cannot be lost or duplicated")
	}
	return nil
}
