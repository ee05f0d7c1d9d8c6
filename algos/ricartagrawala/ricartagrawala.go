// Package ricartagrawala is the algorithm of Ricart and Agrawala (1981): [Spec], with [ReadersWritersSpec] for shared
// requests and [TolerantSpec] for nodes that crash.
//
// A node asks every peer for permission, with a timestamp. A peer that is inside, or that asked earlier, defers its
// reply until it exits, so one message does the work of Lamport's reply and release.
//
// It needs a complete graph and reliable links, which may reorder. An entry costs 2(n−1) messages.
package ricartagrawala

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

// State is the variables of one node.
type State struct {
	Clock    model.Clock
	Ticket   model.Timestamp // of my open request
	Awaited  model.NodeSet   // peers that have yet to reply
	Deferred model.NodeSet   // peers that get their reply when I exit
}

// Kind says what a message is.
type Kind string

// The kinds of message.
const (
	Request Kind = "REQUEST"
	Reply   Kind = "REPLY"
)

// Message is a stamped REQUEST, or an unstamped REPLY.
type Message struct {
	Kind Kind
	Time model.Timestamp
}

func (m Message) String() string {
	if m.Time.IsNone() {
		return string(m.Kind)
	}
	return fmt.Sprintf("%s(%v)", m.Kind, m.Time)
}

// Spec returns the algorithm.
func Spec() model.Spec[State, Message] {
	return model.Spec[State, Message]{
		Summary: "ask every peer; a peer that comes first defers its reply",
		Rule:    "every peer has replied to its request",
		Needs:   needs,
		Accepts: model.NeedsComplete,
		Init:    func(model.Node) (s State, out model.Effects[Message]) { return s, out },
		Request: request,
		Receive: receive,
		Exit:    exit,
		Ticket:  func(_ model.Node, s State) model.Timestamp { return s.Ticket },
	}
}

func request(n model.Node, s State) (State, model.Effects[Message]) {
	return ask(s, n.Peers(), Request)
}

func ask(s State, peers model.NodeSet, kind Kind) (_ State, out model.Effects[Message]) {
	s.Clock.Tick()
	s.Ticket = s.Clock.Now()
	s.Awaited = peers
	out.SendAll(s.Awaited, Message{Kind: kind, Time: s.Ticket})
	return s, out
}

func receive(n model.Node, s State, from model.NodeID, m Message) (_ State, out model.Effects[Message]) {
	switch m.Kind {
	case Request:
		s.Clock.Witness(m.Time)
		mine := model.Priority{Time: s.Ticket, Node: n.ID()}
		theirs := model.Priority{Time: m.Time, Node: from}
		if n.Inside() || n.Waiting() && mine.Before(theirs) {
			s.Deferred.Add(from)
		} else {
			out.Send(from, Message{Kind: Reply})
		}
	case Reply:
		s.Awaited.Remove(from)
		if n.Waiting() && s.Awaited.IsEmpty() {
			out.Enter()
		}
	}
	return s, out
}

func exit(_ model.Node, s State) (_ State, out model.Effects[Message]) {
	out.SendAll(s.Deferred, Message{Kind: Reply})
	s.Deferred = model.NodeSet{}
	s.Ticket = model.Timestamp{}
	return s, out
}
