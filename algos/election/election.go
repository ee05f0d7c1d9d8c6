// Package election is a warning: mutual exclusion by electing a leader again and again. It is Turnstile's own small
// model of an approach that Santoro's Design and Analysis of Distributed Algorithms (2007) rejects.
//
// A BALLOT goes round the ring from node 0, and the first waiting node that it meets writes its id on it. Node 0 then
// enters, or sends WINNER round to that node, or starts again if the ballot is blank. After the exit, DONE goes on to
// node 0. That is safe, but a low node that keeps asking starves the others, as only unbounded requests can show.
//
// It needs reliable links that form the cycle 0, 1, …, n−1. It polls while idle, so its cost has no upper limit.
package election

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

// State is empty, because the one message that circles the ring carries all the information.
type State struct{}

// Kind says what a message is.
type Kind string

// The kinds of message.
const (
	Ballot Kind = "BALLOT"
	Winner Kind = "WINNER"
	Done   Kind = "DONE"
)

// Candidate is a node, or None.
type Candidate model.NodeID

// None is no candidate.
const None Candidate = -1

// Message is a BALLOT with the candidate so far, the WINNER, or DONE with none.
type Message struct {
	Kind      Kind
	Candidate Candidate
}

func (m Message) String() string {
	switch {
	case m.Kind == Done:
		return string(m.Kind)
	case m.Candidate == None:
		return fmt.Sprintf("%s(none)", m.Kind)
	}
	return fmt.Sprintf("%s(%d)", m.Kind, m.Candidate)
}

// Spec returns the algorithm.
func Spec() model.Spec[State, Message] {
	return model.Spec[State, Message]{
		Summary: "elect the lowest waiting node again and again: safe, but it starves",
		Rule:    "it wins a ballot; the ballot goes round the ring from node 0, and the first waiting node that it meets claims it",
		Needs:   needs,
		Accepts: needsCycle,
		Init: func(n model.Node) (s State, out model.Effects[Message]) {
			if n.ID() == 0 {
				out = vote(n, None)
			}
			return s, out
		},
		Request: func(_ model.Node, s State) (_ State, out model.Effects[Message]) { return s, out },
		Receive: func(n model.Node, s State, _ model.NodeID, m Message) (State, model.Effects[Message]) {
			return s, receive(n, m)
		},
		Exit: func(n model.Node, s State) (State, model.Effects[Message]) { return s, finish(n) },
	}
}

func receive(n model.Node, m Message) (out model.Effects[Message]) {
	switch {
	case m.Kind == Done:
		return finish(n)
	case m.Kind == Ballot && (n.ID() != 0 || m.Candidate == None):
		return vote(n, m.Candidate)
	case m.Candidate == Candidate(n.ID()):
		out.Enter()
		return out
	}
	return sendRight(n, Message{Kind: Winner, Candidate: m.Candidate})
}

func vote(n model.Node, candidate Candidate) model.Effects[Message] {
	if candidate == None && n.Waiting() {
		candidate = Candidate(n.ID())
	}
	return sendRight(n, Message{Kind: Ballot, Candidate: candidate})
}

func finish(n model.Node) model.Effects[Message] {
	if n.ID() == 0 {
		return vote(n, None)
	}
	return sendRight(n, Message{Kind: Done, Candidate: None})
}

func sendRight(n model.Node, m Message) (out model.Effects[Message]) {
	out.Send(right(n.Topology(), n.ID()), m)
	return out
}

func right(t model.Topology, id model.NodeID) model.NodeID { return (id + 1) % model.NodeID(t.Size()) }

func needsCycle(t model.Topology) error {
	for id := range t.Nodes().All() {
		next := right(t, id)
		if !t.Neighbours(id).Has(next) {
			return fmt.Errorf("it needs a link from each node to the next, and %d-%d is missing; use the topology \"ring\"", id, next)
		}
	}
	return nil
}
