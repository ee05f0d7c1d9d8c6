// Package lamport is Lamport's algorithm (1978), in three forms: [Spec], [AnyAckSpec] and [TLASpec].
//
// Every node keeps a copy of one queue of requests, in timestamp order. A node enters when its request heads its copy
// and it has heard from every peer since, so that no earlier request can still be on its way. The forms differ in what
// counts as hearing from a peer.
//
// It needs a complete graph of reliable FIFO links, since that inference fails if a reply can overtake a request. An
// entry costs 3(n−1) messages.
package lamport

import (
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/model"
)

// State is the variables of one node in [Spec].
type State struct {
	Clock   model.Clock
	Queue   []model.Priority // the requests that I know of, in order
	Replies []model.Priority // the stamp and sender of each unspent reply, in order
}

// Kind says what a message is.
type Kind string

// The kinds of message. Only [TLASpec] sends ACK, in place of REPLY.
const (
	Request Kind = "REQUEST"
	Reply   Kind = "REPLY"
	Release Kind = "RELEASE"
	Ack     Kind = "ACK"
)

// Message is stamped with its sender's clock, except for the ACK and RELEASE of [TLASpec].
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

// Spec returns the form in which an entry spends one reply of each peer, stamped later than the request. A client may
// have several requests open. That an entry spends the earliest such reply is Turnstile's reading of the algorithm, and
// its deadlock on links that reorder depends on it.
func Spec() model.Spec[State, Message] {
	return model.Spec[State, Message]{
		Summary:   "a queue copied at every node; enter at its head, with a later reply from every peer",
		Rule:      "its request heads its queue, and it holds from each peer an unspent reply stamped later than that request",
		Needs:     needs,
		Accepts:   model.NeedsComplete,
		Pipelines: true,
		Init:      func(model.Node) (s State, out model.Effects[Message]) { return s, out },
		Request: func(n model.Node, s State) (_ State, out model.Effects[Message]) {
			s.Queue, out = request(n, &s.Clock, s.Queue)
			return s, out
		},
		Receive: func(_ model.Node, s State, from model.NodeID, m Message) (_ State, out model.Effects[Message]) {
			s.Queue, out = receive(&s.Clock, s.Queue, from, m)
			if m.Kind == Reply {
				s.Replies = insert(s.Replies, m.Time, from)
				s.Replies = slices.CompactFunc(s.Replies, same) // A reply that the network repeats counts once.
			}
			return s, out
		},
		Exit: func(n model.Node, s State) (_ State, out model.Effects[Message]) {
			s.Queue, out = exit(n, &s.Clock, s.Queue)
			return s, out
		},
		Settle: enterOnReplies,
		Ticket: func(n model.Node, s State) model.Timestamp { return ticket(n, s.Queue) },
	}
}

func enterOnReplies(n model.Node, s State) (_ State, out model.Effects[Message]) {
	if !waitsAtHead(n, s.Queue) || len(s.Replies) < n.Topology().Size()-1 {
		return s, out
	}
	var answered model.NodeSet
	var unspent []model.Priority
	for _, reply := range s.Replies {
		if reply.Time.After(s.Queue[0].Time) && !answered.Has(reply.Node) {
			answered.Add(reply.Node)
		} else {
			unspent = append(unspent, reply)
		}
	}
	if answered == n.Peers() {
		s.Replies = unspent
		out.Enter()
	}
	return s, out
}

// request, receive and exit keep the clock and the queue, for Spec and AnyAckSpec alike. Each returns the new queue.

func request(n model.Node, clock *model.Clock, queue []model.Priority) (_ []model.Priority, out model.Effects[Message]) {
	clock.Tick()
	out.SendAll(n.Peers(), Message{Kind: Request, Time: clock.Now()})
	return insert(queue, clock.Now(), n.ID()), out
}

func receive(clock *model.Clock, queue []model.Priority, from model.NodeID, m Message) (_ []model.Priority, out model.Effects[Message]) {
	clock.Witness(m.Time)
	clock.Tick()
	switch m.Kind {
	case Request:
		queue = insert(queue, m.Time, from)
		out.Send(from, Message{Kind: Reply, Time: clock.Now()})
	case Release:
		queue = dropOldest(queue, from)
	case Reply, Ack: // Each form keeps these in its own way.
	}
	return queue, out
}

func exit(n model.Node, clock *model.Clock, queue []model.Priority) (_ []model.Priority, out model.Effects[Message]) {
	clock.Tick()
	out.SendAll(n.Peers(), Message{Kind: Release, Time: clock.Now()})
	return dropOldest(queue, n.ID()), out
}

func ticket(n model.Node, queue []model.Priority) model.Timestamp {
	mine := oldest(queue, n.ID())
	return queue[mine].Time
}

func waitsAtHead(n model.Node, queue []model.Priority) bool {
	return n.Waiting() && len(queue) > 0 && queue[0].Node == n.ID()
}

func insert(ordered []model.Priority, time model.Timestamp, node model.NodeID) []model.Priority {
	item := model.Priority{Time: time, Node: node}
	at, _ := slices.BinarySearchFunc(ordered, item, model.Priority.Compare)
	return slices.Insert(ordered, at, item)
}

func same(p, q model.Priority) bool { return p.Compare(q) == 0 }

func oldest(queue []model.Priority, node model.NodeID) int {
	return slices.IndexFunc(queue, func(p model.Priority) bool { return p.Node == node })
}

func dropOldest(queue []model.Priority, node model.NodeID) []model.Priority {
	at := oldest(queue, node)
	if at < 0 {
		return queue
	}
	return slices.Delete(queue, at, at+1)
}
