package model

import (
	"cmp"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A call holds the arguments of a handler, and the scratch space for its answer. It is used again and again.
type call struct {
	node          Node
	vars, message *value.Cell
	from          NodeID
	timer         string
	timers        timerView

	sends   []*send
	encoded []machine.Send
}

// newCall returns a call that should go back to f.calls afterwards.
func (f *functions) newCall() *call {
	c, ok := f.calls.Get().(*call)
	if !ok {
		c = &call{vars: f.vars.Cell(), message: f.messages.Cell()}
	}
	return c
}

func (f *functions) Handle(graph *topology.Graph, local *machine.Local, trigger *machine.Trigger, likely, answer *machine.Answer) {
	c := f.newCall()
	c.sends = c.sends[:0]
	*answer = machine.Answer{}
	c.collect(answer, f.react(c, graph, local, trigger))
	ranInit := trigger.Kind == machine.Init || trigger.Kind == machine.Recover && f.spec.Recover == nil
	if f.spec.Settle != nil && !ranInit {
		c.node = nodeAt(graph, f.spec.Servers, local.After(*answer))
		c.node.timers = &c.timers
		c.timers.changed = answer.Timers
		c.vars.Detach()
		c.collect(answer, f.handle(f.spec.Settle, c))
	}
	answer.ReadTimer = c.timers.read
	answer.Vars = c.vars.Encode(likely.Vars)
	answer.Sends = c.encodeSends(likely.Sends)
	f.calls.Put(c)
}

// react runs the handler alone, and leaves the variables that it returns in the call.
func (f *functions) react(c *call, graph *topology.Graph, local *machine.Local, trigger *machine.Trigger) effects {
	c.node = nodeAt(graph, f.spec.Servers, *local)
	c.from = NodeID(trigger.From)
	c.timer = trigger.Action
	var handler any
	switch trigger.Kind {
	case machine.Init:
		handler = f.spec.Init
	case machine.Request:
		handler = f.spec.Request
	case machine.Exit:
		handler = f.spec.Exit
	case machine.Receive:
		handler = f.spec.Receive
		c.message.Decode(trigger.Message)
	case machine.Timeout:
		handler = f.spec.Timeout
	case machine.Recover:
		handler = f.spec.Recover
		if handler == nil {
			handler = f.spec.Init
		}
	case machine.Cancel:
		handler = f.spec.Cancel
	case machine.Down:
		handler = f.spec.Down
	case machine.Act:
		c.vars.Decode(local.Vars)
		handler = f.findAction(c, trigger.Action)
	}
	if local.Vars != "" {
		c.vars.Decode(local.Vars)
	}
	c.timers = timerView{running: trigger.Timers}
	c.node.timers = &c.timers
	return f.handle(handler, c)
}

func (f *functions) findAction(c *call, name string) (do any) {
	for _, offered := range f.actions(f.spec.Actions, c.node, c.vars.Data) {
		if offered.name == name {
			return offered.do
		}
	}
	panic(machine.Misuse("Actions offers it only sometimes for the same variables: make Actions pure"))
}

// collect adds the effects of a handler, or of Settle, to an answer. The messages wait in the call.
func (c *call) collect(answer *machine.Answer, out effects) {
	if out.revoked {
		checkRevocation(answer.Revoked, answer.Entries)
		answer.Revoked = true
	}
	answer.Refusals += out.refusals
	answer.Entries += out.entries
	for _, timer := range out.timers {
		at, found := slices.BinarySearchFunc(answer.Timers, timer, func(a, b machine.Timer) int { return cmp.Compare(a.Name, b.Name) })
		if found {
			answer.Timers[at] = timer
		} else {
			answer.Timers = slices.Insert(answer.Timers, at, timer)
		}
	}
	c.sends = out.appendSends(c.sends)
}

// encodeSends returns the call's messages in order of receiver. It takes no memory if they are the likely ones.
func (c *call) encodeSends(likely []machine.Send) []machine.Send {
	if len(c.sends) == 0 {
		return nil
	}
	// The order of sends on different links has no effect, so a handler may send while it ranges over a map.
	slices.SortStableFunc(c.sends, func(a, b *send) int { return cmp.Compare(a.to, b.to) })
	c.encoded = c.encoded[:0]
	var message value.Value
	for i, sent := range c.sends {
		if i == 0 || sent.message != c.sends[i-1].message { // The sends of one SendAll point to one message.
			if i < len(likely) {
				message = likely[i].Message
			}
			message = c.message.EncodeOther(sent.message, message)
		}
		c.encoded = append(c.encoded, machine.Send{To: int(sent.to), Message: message})
	}
	if slices.Equal(c.encoded, likely) {
		return likely
	}
	return slices.Clone(c.encoded)
}
