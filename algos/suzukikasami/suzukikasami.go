// Package suzukikasami is the broadcast algorithm of Suzuki and Kasami (1985).
//
// A node without the token sends a numbered request to every peer. The token carries the number of each node's next
// request to serve, which tells a new request from a stale one, and a queue of the nodes that it is to visit.
// The token starts at node 0, and the invariant one-token says that at most one is held or in flight.
//
// It needs a complete graph and reliable links, which may reorder. An entry costs 0 or n messages.
//
// Request numbers grow for ever, so they are logical times here, one clock for each node. With unbounded requests, the
// time shift makes the search finite on two nodes. On more, an idle node's number lags without limit: set a MaxClock.
package suzukikasami

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

// State is the variables of one node. Due and Queue travel with the token, and are empty without it.
type State struct {
	Requested []model.Clock // the paper's RN: by node, the highest request number that I have seen
	Token     bool
	Due       []model.Timestamp // the paper's LN + 1: by node, the number after that of its last served request
	Queue     []model.NodeID
}

// Kind says what a message is.
type Kind string

// The kinds of message.
const (
	Request Kind = "REQUEST"
	Token   Kind = "TOKEN"
)

// Message is a REQUEST with its Number, or the TOKEN with Due and Queue.
type Message struct {
	Kind   Kind
	Number model.Timestamp
	Due    []model.Timestamp
	Queue  []model.NodeID
}

func (m Message) String() string {
	if m.Kind == Token {
		return fmt.Sprintf("%s(due %v, queue %v)", m.Kind, m.Due, m.Queue)
	}
	return fmt.Sprintf("%s(%v)", m.Kind, m.Number)
}

// Spec returns the algorithm.
func Spec() model.Spec[State, Message] {
	return model.Spec[State, Message]{
		Summary:    "broadcast a numbered request; the token carries the queue and what has been served",
		Rule:       "it holds the token",
		Needs:      needs,
		Accepts:    model.NeedsComplete,
		Init:       start,
		Request:    request,
		Receive:    receive,
		Settle:     useToken,
		Exit:       exit,
		Invariants: map[string]func(model.View[State, Message]) error{"one-token": oneToken},
	}
}

func start(n model.Node) (s State, out model.Effects[Message]) {
	s.Requested = make([]model.Clock, n.Topology().Size())
	if n.ID() == 0 {
		s.Token = true
		for _, number := range s.Requested {
			s.Due = append(s.Due, next(number))
		}
	}
	return s, out
}

func request(n model.Node, s State) (_ State, out model.Effects[Message]) {
	if !s.Token {
		s.Requested[n.ID()].Tick()
		out.SendAll(n.Peers(), Message{Kind: Request, Number: s.Requested[n.ID()].Now()})
	}
	return s, out
}

func receive(_ model.Node, s State, from model.NodeID, m Message) (_ State, out model.Effects[Message]) {
	switch m.Kind {
	case Request:
		s.Requested[from].Witness(m.Number)
	case Token:
		s.Token = true
		s.Due = m.Due
		s.Queue = m.Queue
	}
	return s, out
}

func exit(n model.Node, s State) (_ State, out model.Effects[Message]) {
	s.Due[n.ID()] = next(s.Requested[n.ID()])
	return s, out
}

func next(number model.Clock) model.Timestamp {
	number.Tick()
	return number.Now()
}

func useToken(n model.Node, s State) (_ State, out model.Effects[Message]) {
	if !s.Token || n.Inside() {
		return s, out
	}
	if n.Waiting() {
		out.Enter()
		return s, out
	}
	queued := model.SetOf(s.Queue...)
	for peer := range n.Peers().All() {
		unserved := s.Requested[peer].Now().Equal(s.Due[peer])
		if unserved && !queued.Has(peer) {
			s.Queue = append(s.Queue, peer)
		}
	}
	if len(s.Queue) > 0 {
		out.Send(s.Queue[0], Message{Kind: Token, Due: s.Due, Queue: s.Queue[1:]})
		s.Token = false
		s.Due = nil
		s.Queue = nil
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
