// Package raymond is Raymond's tree algorithm (1989).
//
// Each node points along the spanning tree towards the token, and queues the neighbours that have asked for it. It asks
// once on behalf of them all, so a node knows nothing beyond its neighbours.
// The token starts at node 0, and the invariant one-token says that at most one is held or in flight.
//
// It needs reliable links, which may reorder, on any topology. An entry costs at most twice the tree's diameter.
package raymond

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

// State is the variables of one node.
type State struct {
	Holder model.NodeID   // my neighbour towards the token, or myself if I hold it
	Queue  []model.NodeID // the neighbours that want it, and myself, in order of asking
	Asked  bool           // I have sent Holder a request that it has yet to answer
}

// Kind says what a message is.
type Kind string

// The kinds of message. The paper calls the token PRIVILEGE.
const (
	Request Kind = "REQUEST"
	Token   Kind = "TOKEN"
)

// Message is a REQUEST or the TOKEN. Neither carries anything.
type Message struct{ Kind Kind }

func (m Message) String() string { return string(m.Kind) }

// Spec returns the algorithm.
func Spec() model.Spec[State, Message] {
	return model.Spec[State, Message]{
		Summary: "a token on a tree; each node queues its neighbours' requests and asks once for them all",
		Rule:    "it holds the token and heads its own queue",
		Needs:   needs,
		Init: func(n model.Node) (_ State, out model.Effects[Message]) {
			return State{Holder: n.Topology().Parent(n.ID())}, out
		},
		Request: func(n model.Node, s State) (_ State, out model.Effects[Message]) {
			s.Queue = append(s.Queue, n.ID())
			return s, out
		},
		Receive:    receive,
		Settle:     settle,
		Exit:       func(_ model.Node, s State) (_ State, out model.Effects[Message]) { return s, out },
		Invariants: map[string]func(model.View[State, Message]) error{"one-token": oneToken},
	}
}

func receive(n model.Node, s State, from model.NodeID, m Message) (_ State, out model.Effects[Message]) {
	switch m.Kind {
	case Request:
		s.Queue = append(s.Queue, from)
	case Token:
		s.Holder = n.ID()
	}
	return s, out
}

// settle is the paper's ASSIGN_PRIVILEGE and then its MAKE_REQUEST.
func settle(n model.Node, s State) (_ State, out model.Effects[Message]) {
	if s.Holder == n.ID() && !n.Inside() && len(s.Queue) > 0 {
		s.Holder = s.Queue[0]
		s.Queue = s.Queue[1:]
		s.Asked = false
		if s.Holder == n.ID() {
			out.Enter()
		} else {
			out.Send(s.Holder, Message{Kind: Token})
		}
	}
	if s.Holder != n.ID() && len(s.Queue) > 0 && !s.Asked {
		out.Send(s.Holder, Message{Kind: Request})
		s.Asked = true
	}
	return s, out
}

func oneToken(v model.View[State, Message]) error {
	var held, sent int
	for n, s := range v.Nodes() {
		if s.Holder == n.ID() {
			held++
		}
	}
	for m := range v.InFlight() {
		if m.Kind == Token {
			sent++
		}
	}
	if held+sent > 1 {
		return fmt.Errorf("there are %d tokens: %d held and %d in flight", held+sent, held, sent)
	}
	return nil
}
