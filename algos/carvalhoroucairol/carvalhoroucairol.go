// Package carvalhoroucairol is the algorithm of Carvalho and Roucairol (1983).
//
// It is Ricart–Agrawala in which a permission is kept until its giver asks for it. A waiting node that gives one up asks
// for it again, with its original timestamp. At first nobody holds any. Published descriptions leave these details
// open, so they are Turnstile's choice.
//
// It needs a complete graph and reliable links, which may reorder. An entry costs from 0 to 2(n−1) messages.
package carvalhoroucairol

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

// State is the variables of one node.
type State struct {
	Clock    model.Clock
	Ticket   model.Timestamp // of my open request
	Held     model.NodeSet   // peers whose permission I have
	Deferred model.NodeSet   // peers that get mine when I exit
}

// Kind says what a message is.
type Kind string

// The kinds of message.
const (
	Request Kind = "REQUEST"
	Reply   Kind = "REPLY"
)

// Message is a stamped REQUEST, or an unstamped REPLY, which is the permission.
type Message struct {
	Kind Kind
	Time model.Timestamp
}

func (m Message) String() string {
	if m.Kind == Request {
		return fmt.Sprintf("%s(%v)", m.Kind, m.Time)
	}
	return string(m.Kind)
}

// Spec returns the algorithm.
func Spec() model.Spec[State, Message] {
	return model.Spec[State, Message]{
		Summary: "Ricart–Agrawala, but a permission is kept until it is asked for",
		Rule:    "it holds every peer's permission, which it keeps until that peer asks for it",
		Needs:   needs,
		Accepts: model.NeedsComplete,
		Init:    func(model.Node) (s State, out model.Effects[Message]) { return s, out },
		Request: request,
		Receive: receive,
		Settle:  settle,
		Exit:    exit,
		Ticket:  func(_ model.Node, s State) model.Timestamp { return s.Ticket },
	}
}

func request(n model.Node, s State) (_ State, out model.Effects[Message]) {
	s.Clock.Tick()
	s.Ticket = s.Clock.Now()
	missing := n.Peers().Without(s.Held)
	out.SendAll(missing, Message{Kind: Request, Time: s.Ticket})
	return s, out
}

func receive(n model.Node, s State, from model.NodeID, m Message) (_ State, out model.Effects[Message]) {
	if m.Kind == Reply {
		s.Held.Add(from)
		return s, out
	}
	s.Clock.Witness(m.Time)
	mine := model.Priority{Time: s.Ticket, Node: n.ID()}
	theirs := model.Priority{Time: m.Time, Node: from}
	if n.Inside() || n.Waiting() && mine.Before(theirs) {
		s.Deferred.Add(from)
		return s, out
	}
	out.Send(from, Message{Kind: Reply})
	if n.Waiting() && s.Held.Has(from) {
		out.Send(from, Message{Kind: Request, Time: s.Ticket})
	}
	s.Held.Remove(from)
	return s, out
}

func settle(n model.Node, s State) (_ State, out model.Effects[Message]) {
	if n.Waiting() && s.Held == n.Peers() {
		out.Enter()
	}
	return s, out
}

func exit(_ model.Node, s State) (_ State, out model.Effects[Message]) {
	out.SendAll(s.Deferred, Message{Kind: Reply})
	s.Held = s.Held.Without(s.Deferred)
	s.Deferred = model.NodeSet{}
	s.Ticket = model.Timestamp{}
	return s, out
}
