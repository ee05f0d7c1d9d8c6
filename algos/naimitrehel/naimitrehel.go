// Package naimitrehel is the path-reversal algorithm of Naimi and Tréhel (1987).
//
// The Last pointers form a tree whose root is the tail of the queue. A request climbs to the root, and every node that it
// passes points at its originator, which is the new root. The Next pointers are the queue that the token follows.
// The token starts at node 0, and the invariant one-token says that at most one is held or in flight.
//
// It needs a complete graph and reliable links, which may reorder. An entry costs from 0 to n messages.
package naimitrehel

import (
	"fmt"
	"strconv"

	"github.com/turnstile-mc/turnstile/model"
)

// State is the variables of one node.
type State struct {
	Last  Pointer // the last node to ask, as far as I know, or None if I am the root
	Next  Pointer // who gets the token when I exit
	Token bool
}

// Pointer is a node, or None.
type Pointer model.NodeID

// None points at no node.
const None Pointer = -1

func (p Pointer) String() string {
	if p == None {
		return "none"
	}
	return strconv.Itoa(int(p))
}

// Kind says what a message is.
type Kind string

// The kinds of message.
const (
	Request Kind = "REQUEST"
	Token   Kind = "TOKEN"
)

// Message is Client's REQUEST, or the TOKEN, which carries nothing.
type Message struct {
	Kind   Kind
	Client model.NodeID
}

func (m Message) String() string {
	if m.Kind == Token {
		return string(m.Kind)
	}
	return fmt.Sprintf("%s(%d)", m.Kind, m.Client)
}

// Spec returns the algorithm.
func Spec() model.Spec[State, Message] {
	return model.Spec[State, Message]{
		Summary:    "a request chases the last one for the token, and each node on its way points at the asker",
		Rule:       "it holds the token",
		Needs:      needs,
		Accepts:    model.NeedsComplete,
		Init:       star,
		Request:    request,
		Receive:    receive,
		Settle:     settle,
		Exit:       exit,
		Invariants: map[string]func(model.View[State, Message]) error{"one-token": oneToken},
	}
}

func star(n model.Node) (_ State, out model.Effects[Message]) {
	if n.ID() == 0 {
		return State{Last: None, Next: None, Token: true}, out
	}
	return State{Last: 0, Next: None}, out
}

func request(n model.Node, s State) (_ State, out model.Effects[Message]) {
	if s.Last != None {
		out.Send(model.NodeID(s.Last), Message{Kind: Request, Client: n.ID()})
		s.Last = None
	}
	return s, out
}

func receive(n model.Node, s State, _ model.NodeID, m Message) (_ State, out model.Effects[Message]) {
	switch {
	case m.Kind == Token:
		s.Token = true
		return s, out
	case s.Last != None:
		out.Send(model.NodeID(s.Last), m)
	case n.Waiting() || n.Inside():
		s.Next = Pointer(m.Client)
	default:
		out.Send(m.Client, Message{Kind: Token})
		s.Token = false
	}
	s.Last = Pointer(m.Client)
	return s, out
}

func settle(n model.Node, s State) (_ State, out model.Effects[Message]) {
	if s.Token && n.Waiting() {
		out.Enter()
	}
	return s, out
}

func exit(_ model.Node, s State) (_ State, out model.Effects[Message]) {
	if s.Next != None {
		out.Send(model.NodeID(s.Next), Message{Kind: Token})
		s.Token = false
		s.Next = None
	}
	return s, out
}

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
