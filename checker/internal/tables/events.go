package tables

import (
	"cmp"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
)

// This file has the rules of a step as far as they concern one node: what happens to its client and its timers, and
// which handler runs.

// A NodeEvent is something that happens to a node. The lowest bit says whether it is a delivery. The next eight bits are a
// delivery's sender, or else say which other event it is. The rest name a message, an action or a timer.
type NodeEvent uint32

const argumentBits = 23

// The events that are no delivery.
const (
	actionEvent NodeEvent = 2 * iota
	timeoutEvent
	RequestEvent
	SharedRequestEvent
	ExitEvent
	CancelEvent
	RestartEvent
	// No handler runs for the rest.
	LossEvent // changes nothing in the node
	CrashEvent
	PauseEvent
	TickEvent // each timer with ticks left loses one, as it does when the node's clock jumps
	LagEvent  // each such timer gains one
)

// ActionEvent is the taking of one of Extra.Actions.
func ActionEvent(name uint32) NodeEvent { return NodeEvent(name)<<9 | actionEvent }

// TimeoutEvent is the firing of one of Extra.Due.
func TimeoutEvent(name uint32) NodeEvent { return NodeEvent(name)<<9 | timeoutEvent }

// ReceiveEvent is the delivery of a message, or of a notice that its sender has crashed.
func ReceiveEvent(from uint8, message MessageID) NodeEvent {
	return NodeEvent(message&^Marked)<<9 | NodeEvent(from)<<1 | 1
}

func (e NodeEvent) runsHandler() bool { return e&1 == 1 || e&0x1ff < LossEvent }

// apply does an event for which no handler runs.
func (t *Tables) apply(node int, id LocalID, event NodeEvent) (LocalID, EffectID) {
	n := t.stateOf(node, id)
	switch event {
	case CrashEvent:
		return Crashed, t.noticesFrom(node)
	case PauseEvent:
		n.paused = true
	case TickEvent:
		n.timers = withTicks(n.timers, -1)
	case LagEvent:
		n.timers = withTicks(n.timers, 1)
	case LossEvent:
	case actionEvent, timeoutEvent, RequestEvent, SharedRequestEvent, ExitEvent, CancelEvent, RestartEvent: // See question.
	}
	return t.addLocal(n, t.traitsOf(node, id), nil), Silent
}

// withTicks returns the timers after each that has ticks left has gained some.
func withTicks(timers []machine.Timer, gain int) []machine.Timer {
	timers = slices.Clone(timers)
	for i := range timers {
		if timers[i].Ticks > 0 {
			timers[i].Ticks += gain
		}
	}
	return timers
}

// noticesFrom returns the effect of a crash, which tells each neighbour if the algorithm has a handler for that.
func (t *Tables) noticesFrom(node int) EffectID {
	var effect Effect
	for to := range t.nodes {
		if t.System.HasDown && t.System.Graph.Distance(node, to) == 1 {
			effect.Sends = append(effect.Sends, Send{uint8(to), t.MessageID(machine.Notice)})
		}
	}
	return t.addEffect(effect)
}

// question does the part of an event that comes before its handler. It returns the node as the handler finds it.
func (t *Tables) question(node int, id LocalID, event NodeEvent) (n nodeState, occasion machine.Trigger) {
	n = t.stateOf(node, id)
	n.paused = false
	code, argument := event&0x1ff, uint32(event>>9)
	if event&1 == 1 {
		occasion = machine.Trigger{Kind: machine.Receive, From: int(code >> 1), Message: t.Message(MessageID(argument))}
		if occasion.Message == machine.Notice {
			occasion.Kind = machine.Down
		}
		return n, occasion
	}
	switch code {
	case RequestEvent, SharedRequestEvent:
		n.Waiting, n.Shared, occasion.Kind = n.Waiting+1, code == SharedRequestEvent, machine.Request
	case ExitEvent:
		n.Inside, occasion.Kind = false, machine.Exit
	case CancelEvent:
		n.Waiting, occasion.Kind = n.Waiting-1, machine.Cancel
	case RestartEvent:
		n.Waiting, n.Inside, n.Shared, n.timers, occasion.Kind = 0, false, false, nil, machine.Recover
	case timeoutEvent:
		n.timers = withTimers(n.timers, machine.Timer{Name: t.Name(argument)})
		occasion = machine.Trigger{Kind: machine.Timeout, Action: t.Name(argument)}
	case actionEvent:
		occasion = machine.Trigger{Kind: machine.Act, Action: t.Name(argument)}
	case LossEvent, CrashEvent, PauseEvent, TickEvent, LagEvent: // See apply.
	}
	return n, occasion
}

// withTimers returns the timers after some of them have been set or stopped.
func withTimers(timers []machine.Timer, changes ...machine.Timer) []machine.Timer {
	for _, change := range changes {
		timers = slices.DeleteFunc(slices.Clone(timers), func(old machine.Timer) bool { return old.Name == change.Name })
		if change.Ticks > 0 {
			timers = append(timers, change)
			slices.SortFunc(timers, func(a, b machine.Timer) int { return cmp.Compare(a.Name, b.Name) })
		}
	}
	return timers
}

// outcome does the part of an event that follows its handler's answer. The node was in the state id before the event,
// and in the state n when the handler was called.
func (t *Tables) outcome(id LocalID, n nodeState, event machine.Trigger, answer machine.Answer) (LocalID, EffectID) {
	before, next := t.Local(n.Node, id), nodeState{Local: n.After(answer), timers: withTimers(n.timers, answer.Timers...)}
	touchesTimers := len(answer.Timers) > 0
	if answer.Timers = nil; event.Kind == machine.Act && answer.Idle(n.Vars) && slices.Equal(n.timers, next.timers) {
		return Crashed, t.addEffect(Effect{Void: true})
	}
	if t.maxClock > 0 && answer.Latest() > t.maxClock {
		return Crashed, t.cutEffect("")
	}
	nextID := t.localID(next)
	after := t.Local(n.Node, nextID)
	switch {
	case after.Extra != nil && after.Extra.failure != nil:
		return Crashed, t.errorEffect(after.Extra.failure)
	case after.Extra != nil && after.Extra.traits.Beyond != "":
		return Crashed, t.cutEffect(after.Extra.traits.Beyond)
	}
	effect := t.effectOf(answer)
	if len(effect.Sends) == 0 && !effect.Enters {
		effect.Visible = answer.Revoked || touchesTimers || before.Ticket != after.Ticket || before.Token != after.Token
	}
	return nextID, t.addEffect(effect)
}
