// Package arrow is the arrow protocol (Demmer and Herlihy, 1998): a distributed queue that passes a token.
//
// Each node's arrow, Last, points along the spanning tree towards the tail of the queue. A request follows the arrows
// and turns each one round, so its sender becomes the new tail. The old tail hands it the token when it has done.
// The token starts at node 0, and the invariant one-token says that at most one is held or in flight.
//
// It needs reliable links, which may reorder, on any topology. A request and the token each cross the tree between two
// successive holders, so an entry costs at most twice the tree's diameter.
package arrow

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

// State is the variables of one node.
type State struct {
	Last  model.NodeID // my neighbour towards the tail of the queue, or myself if I am the tail
	Next  Successor    // who gets the token after me
	Token bool
}

// Successor is a node, or None.
type Successor model.NodeID

// None is no successor.
const None Successor = -1

func (s Successor) String() string {
	if s == None {
		return "none"
	}
	return fmt.Sprint(int(s))
}

// Kind says what a message is.
type Kind string

// The kinds of message.
const (
	Request Kind = "REQUEST"
	Token   Kind = "TOKEN"
)

// Message is Client's REQUEST, or the TOKEN on its way to Client.
type Message struct {
	Kind   Kind
	Client model.NodeID
}

func (m Message) String() string { return fmt.Sprintf("%s(%d)", m.Kind, m.Client) }

// Spec returns the algorithm.
func Spec() model.Spec[State, Message] {
	return model.Spec[State, Message]{
		Summary: "a request turns the arrows of a tree round, and queues behind the last one for the token",
		Rule:    "it holds the token",
		Needs:   needs,
		Init: func(n model.Node) (_ State, out model.Effects[Message]) {
			return State{Last: n.Topology().Parent(n.ID()), Next: None, Token: n.ID() == 0}, out
		},
		Request:    request,
		Receive:    receive,
		Settle:     useToken,
		Exit:       func(_ model.Node, s State) (_ State, out model.Effects[Message]) { return s, out },
		Invariants: map[string]func(model.View[State, Message]) error{"one-token": oneToken},
	}
}

func request(n model.Node, s State) (_ State, out model.Effects[Message]) {
	if s.Last != n.ID() {
		out.Send(s.Last, Message{Kind: Request, Client: n.ID()})
		s.Last = n.ID()
	}
	return s, out
}

func receive(n model.Node, s State, from model.NodeID, m Message) (_ State, out model.Effects[Message]) {
	switch {
	case m.Kind == Request && s.Last == n.ID():
		s.Next = Successor(m.Client)
		s.Last = from
	case m.Kind == Request:
		out.Send(s.Last, m)
		s.Last = from
	case m.Client == n.ID():
		s.Token = true
	default:
		out.Send(towards(n, m.Client), m)
	}
	return s, out
}

func useToken(n model.Node, s State) (_ State, out model.Effects[Message]) {
	if !s.Token || n.Inside() {
		return s, out
	}
	switch {
	case n.Waiting():
		out.Enter()
	case s.Next != None:
		next := model.NodeID(s.Next)
		out.Send(towards(n, next), Message{Kind: Token, Client: next})
		s.Token = false
		s.Next = None
	}
	return s, out
}

func towards(n model.Node, to model.NodeID) model.NodeID { return n.Topology().TreeHop(n.ID(), to) }

func oneToken(v model.View[State, Message]) error {
	var held, sent int
	for _, s := range v.Nodes() {
		if s.Token {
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
