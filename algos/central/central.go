// Package central is the coordinator algorithm, the baseline of Santoro's Design and Analysis of Distributed Algorithms
// (2007).
//
// Node 0 keeps a queue of requests, and grants them one at a time. The other nodes keep nothing, and pass messages on
// along shortest paths. Node 0 handles its own requests at once.
//
// It needs reliable links, which may reorder, on any topology. An entry costs 3 times the distance to node 0.
package central

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

const coordinator model.NodeID = 0

// State is the variables of one node.
type State struct {
	Queue []model.NodeID // at node 0, in order of arrival; its head holds the resource
}

// Kind says what a message is.
type Kind string

// The kinds of message.
const (
	Request Kind = "REQUEST"
	Grant   Kind = "GRANT"
	Release Kind = "RELEASE"
)

// Message is a GRANT on its way to Client, or a REQUEST or RELEASE on its way from Client to node 0.
type Message struct {
	Kind   Kind
	Client model.NodeID
}

func (m Message) String() string { return fmt.Sprintf("%s(%d)", m.Kind, m.Client) }

// Spec returns the algorithm.
func Spec() model.Spec[State, Message] {
	return model.Spec[State, Message]{
		Summary: "node 0 queues the requests and grants one at a time",
		Rule:    "node 0 grants its request, as it does when the request heads its queue",
		Needs:   needs,
		Init:    func(model.Node) (s State, out model.Effects[Message]) { return s, out },
		Request: func(n model.Node, s State) (State, model.Effects[Message]) {
			return route(n, s, Message{Kind: Request, Client: n.ID()})
		},
		Receive: func(n model.Node, s State, _ model.NodeID, m Message) (State, model.Effects[Message]) {
			return route(n, s, m)
		},
		Exit: func(n model.Node, s State) (State, model.Effects[Message]) {
			return route(n, s, Message{Kind: Release, Client: n.ID()})
		},
	}
}

// route forwards a message towards its destination, or handles it at once if this node is the destination.
func route(n model.Node, s State, m Message) (_ State, out model.Effects[Message]) {
	to := coordinator
	if m.Kind == Grant {
		to = m.Client
	}
	switch {
	case to != n.ID():
		out.Send(n.NextHop(to), m)
	case m.Kind == Grant:
		out.Enter()
	case m.Kind == Request:
		s.Queue = append(s.Queue, m.Client)
		if len(s.Queue) == 1 {
			return route(n, s, Message{Kind: Grant, Client: m.Client})
		}
	case m.Kind == Release && len(s.Queue) > 0:
		s.Queue = s.Queue[1:]
		if len(s.Queue) > 0 {
			return route(n, s, Message{Kind: Grant, Client: s.Queue[0]})
		}
	}
	return s, out
}
