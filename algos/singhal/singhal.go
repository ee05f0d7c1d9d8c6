// Package singhal is Singhal's dynamic information-structure algorithm (1992).
//
// It is Ricart–Agrawala in which a node asks only those that it has let go first since it last asked them. Of any two
// nodes, one must always ask the other: the invariant request-sets. At first each asks those with lower ids. A node
// that asks often soon has few to ask.
//
// It needs a complete graph and reliable links, which may reorder. An entry costs from 0 to 2(n−1) messages. Requests
// are served neither in order of arrival nor in timestamp order.
package singhal

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

// State is the variables of one node.
type State struct {
	Clock  model.Clock
	Ticket model.Timestamp // of my open request
	Ask    model.NodeSet   // the request set R: nodes whose permission I need
	Inform model.NodeSet   // the inform set I: nodes that get their reply when I exit
}

// Kind says what a message is.
type Kind string

// The kinds of message.
const (
	Request Kind = "REQUEST"
	Reply   Kind = "REPLY"
)

// Message is a REQUEST with its ticket, or a REPLY with its sender's clock.
type Message struct {
	Kind Kind
	Time model.Timestamp
}

func (m Message) String() string { return fmt.Sprintf("%s(%v)", m.Kind, m.Time) }

// Spec returns the algorithm.
func Spec() model.Spec[State, Message] {
	return model.Spec[State, Message]{
		Summary:    "ask only the peers in a request set that follows who has been asking",
		Rule:       "it holds every peer's permission; it keeps one until that peer asks for it, and starts with those of the higher ids",
		Needs:      needs,
		Accepts:    model.NeedsComplete,
		Init:       staircase,
		Request:    request,
		Receive:    receive,
		Settle:     settle,
		Exit:       exit,
		Ticket:     func(_ model.Node, s State) model.Timestamp { return s.Ticket },
		Invariants: map[string]func(model.View[State, Message]) error{"request-sets": requestSets},
	}
}

func staircase(n model.Node) (s State, out model.Effects[Message]) {
	for lower := range n.ID() {
		s.Ask.Add(lower)
	}
	return s, out
}

func request(_ model.Node, s State) (_ State, out model.Effects[Message]) {
	s.Clock.Tick()
	s.Ticket = s.Clock.Now()
	out.SendAll(s.Ask, Message{Kind: Request, Time: s.Ticket})
	return s, out
}

func receive(n model.Node, s State, from model.NodeID, m Message) (_ State, out model.Effects[Message]) {
	s.Clock.Witness(m.Time)
	mine := model.Priority{Time: s.Ticket, Node: n.ID()}
	theirs := model.Priority{Time: m.Time, Node: from}
	switch {
	case m.Kind == Reply:
		s.Ask.Remove(from)
	case n.Inside() || n.Waiting() && mine.Before(theirs):
		s.Inform.Add(from)
	default:
		out.Send(from, Message{Kind: Reply, Time: s.Clock.Now()})
		if n.Waiting() && !s.Ask.Has(from) {
			out.Send(from, Message{Kind: Request, Time: s.Ticket})
		}
		s.Ask.Add(from)
	}
	return s, out
}

func settle(n model.Node, s State) (_ State, out model.Effects[Message]) {
	if n.Waiting() && s.Ask.IsEmpty() {
		out.Enter()
	}
	return s, out
}

func exit(_ model.Node, s State) (_ State, out model.Effects[Message]) {
	out.SendAll(s.Inform, Message{Kind: Reply, Time: s.Clock.Now()})
	s.Ask.AddAll(s.Inform)
	s.Inform = model.NodeSet{}
	s.Ticket = model.Timestamp{}
	return s, out
}

func requestSets(v model.View[State, Message]) error {
	asks := make([]model.NodeSet, v.Topology().Size())
	var seen model.NodeSet
	for n, s := range v.Nodes() {
		for lower := range seen.All() {
			if !s.Ask.Has(lower) && !asks[lower].Has(n.ID()) {
				return fmt.Errorf("neither of nodes %d and %d has the other in its request set", lower, n.ID())
			}
		}
		asks[n.ID()] = s.Ask
		seen.Add(n.ID())
	}
	return nil
}
