package tables

import (
	"cmp"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
)

// This file has the rules of a step as far as they concern one node: what happens to its client and its timers, and
// which handler runs.

// A NodeEvent is something that happens to a node. Its lowest bits are its code, and the rest name a message, an action or
// a timer. An odd code is a delivery, and has the sender above its lowest bit. An even code is one of those below.
type NodeEvent uint32

const (
	deliveryBit  = 1
	codeBits     = 9
	argumentBits = 32 - codeBits
)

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
func ActionEvent(name uint32) NodeEvent { return NodeEvent(name)<<codeBits | actionEvent }

// TimeoutEvent is the firing of one of Extra.Due.
func TimeoutEvent(name uint32) NodeEvent { return NodeEvent(name)<<codeBits | timeoutEvent }

// ReceiveEvent is the delivery of a message, or of a notice that its sender has crashed.
func ReceiveEvent(from uint8, message MessageID) NodeEvent {
	return NodeEvent(message&^Marked)<<codeBits | NodeEvent(from)<<1 | deliveryBit
}

func (e NodeEvent) code() NodeEvent   { return e & (1<<codeBits - 1) }
func (e NodeEvent) argument() uint32  { return uint32(e >> codeBits) }
func (e NodeEvent) isDelivery() bool  { return e&deliveryBit != 0 }
func (e NodeEvent) sender() int       { return int(e.code() >> 1) }
func (e NodeEvent) runsHandler() bool { return e.isDelivery() || e.code() < LossEvent }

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
func (t *Tables) question(node int, id LocalID, event NodeEvent) (nodeState, machine.Trigger) {
	n := t.stateOf(node, id)
	n.paused = false
	var trigger machine.Trigger
	if event.isDelivery() {
		trigger = t.delivery(event)
	} else {
		trigger = t.prepare(&n, event)
	}
	trigger.Timers = n.timers
	return n, trigger
}

func (t *Tables) delivery(event NodeEvent) machine.Trigger {
	trigger := machine.Trigger{Kind: machine.Receive, From: event.sender(), Message: t.Message(MessageID(event.argument()))}
	if trigger.Message == machine.Notice {
		trigger.Kind = machine.Down
	}
	return trigger
}

// prepare changes a node's client and timers for an event that runs a handler, and is no delivery.
func (t *Tables) prepare(n *nodeState, event NodeEvent) (trigger machine.Trigger) {
	switch event.code() {
	case RequestEvent, SharedRequestEvent:
		n.Waiting++
		n.Shared = event.code() == SharedRequestEvent
		trigger.Kind = machine.Request
	case ExitEvent:
		n.Inside = false
		trigger.Kind = machine.Exit
	case CancelEvent:
		n.Waiting--
		trigger.Kind = machine.Cancel
	case RestartEvent:
		*n = nodeState{Local: machine.Local{Node: n.Node, Vars: n.Vars}}
		trigger.Kind = machine.Recover
	case timeoutEvent:
		trigger = machine.Trigger{Kind: machine.Timeout, Action: t.Name(event.argument())}
		n.timers = withTimers(n.timers, machine.Timer{Name: trigger.Action})
	case actionEvent:
		trigger = machine.Trigger{Kind: machine.Act, Action: t.Name(event.argument())}
	case LossEvent, CrashEvent, PauseEvent, TickEvent, LagEvent: // See apply.
	}
	return trigger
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
func (t *Tables) outcome(id LocalID, n nodeState, trigger machine.Trigger, answer machine.Answer) (LocalID, EffectID) {
	next := nodeState{Local: n.After(answer), timers: withTimers(n.timers, answer.Timers...)}
	touchesTimers := len(answer.Timers) > 0
	answer.Timers = nil
	if trigger.Kind == machine.Act && answer.Idle(n.Vars) && slices.Equal(n.timers, next.timers) {
		return Crashed, t.addEffect(Effect{Void: true})
	}
	if t.maxClock > 0 && answer.Latest() > t.maxClock {
		return Crashed, t.cutEffect("")
	}
	nextID := t.localID(next)
	before, after := t.Local(n.Node, id), t.Local(n.Node, nextID)
	switch {
	case after.Extra != nil && after.Extra.failure != nil:
		return Crashed, t.errorEffect(after.Extra.failure)
	case after.Extra != nil && after.Extra.traits.Beyond != "":
		return Crashed, t.cutEffect(after.Extra.traits.Beyond)
	}
	effect := t.effectOf(answer)
	if len(effect.Sends) == 0 && !effect.Enters {
		// A delivery that reads a timer cannot be put off until after a tick.
		effect.Visible = answer.Revoked || touchesTimers || answer.ReadTimer || before.Ticket != after.Ticket || before.Token != after.Token
	}
	return nextID, t.addEffect(effect)
}
