// Package maekawa is Maekawa's quorum algorithm (1985), in three forms: [BasicSpec] and [Spec], which deadlock, and
// [SandersSpec], with the repair of Sanders (1987).
//
// Every node is also an arbiter, which grants one request at a time. A node enters with the grant of each arbiter in its
// quorum, and any two quorums share an arbiter. A node talks to its own arbiter over a link, as to any other.
// Those messages take steps, but add nothing to the cost.
//
// It needs a complete graph of reliable FIFO links. With k other nodes in its quorum, about 2√n on a grid, an entry
// costs 3k messages when nobody competes, and more when somebody does. Where an INQUIRE can overtake its GRANT, the
// requester ignores it and the arbiter never asks again, so two nodes are enough to deadlock.
package maekawa

import (
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/model"
)

// State is the variables of one node in [Spec] and [SandersSpec].
type State struct {
	Clock     model.Clock
	Ticket    model.Timestamp // of my open request
	Granted   model.NodeSet   // the arbiters whose grant I hold
	Failed    bool            // my waiting request has had a FAILED
	Inquirers model.NodeSet   // the arbiters that want their grant back

	// As an arbiter.
	Holder   Holder
	Queue    []model.Priority // the requests that wait for my grant, in order
	Inquired bool             // I have asked Holder for it
}

// Holder is the request that has an arbiter's grant. The zero value is none.
type Holder model.Priority

func (h Holder) String() string {
	if h.Time.IsNone() {
		return "none"
	}
	return model.Priority(h).String()
}

// Kind says what a message is.
type Kind string

// The kinds of message. [BasicSpec] sends only the first three. The paper calls GRANT LOCKED, and YIELD RELINQUISH.
const (
	Request Kind = "REQUEST"
	Grant   Kind = "GRANT"
	Release Kind = "RELEASE"
	Failed  Kind = "FAILED"
	Inquire Kind = "INQUIRE"
	Yield   Kind = "YIELD"
)

// Message has a Time only if it is a REQUEST, and not in [BasicSpec].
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

// Spec returns the form in which an arbiter asks for its grant back when an earlier request comes, and gets it if the
// holder has had a FAILED. It still deadlocks: a waiter that a newcomer displaces is never told that it has failed.
//
// With no arguments, the nodes fill the smallest square grid that has room, row by row, and a node's quorum is its row
// and column: on three nodes, {0, 1, 2}, {0, 1} and {0, 2}. Otherwise give one quorum for each node, in order of id.
// The algorithm then refuses any other number of nodes, and quorums that do not intersect.
func Spec(quorumOfEachNode ...model.NodeSet) model.Spec[State, Message] {
	q := quorums(slices.Clone(quorumOfEachNode))
	return model.Spec[State, Message]{
		Summary:  "quorums, with FAILED, INQUIRE and YIELD to take a grant back; still deadlocks",
		Rule:     "each node of its quorum, itself included, has given it that node's one grant",
		Needs:    q.needs,
		Describe: q.describe,
		Accepts:  q.accepts,
		Init:     func(model.Node) (s State, out model.Effects[Message]) { return s, out },
		Request:  q.request,
		Receive:  receive,
		Settle:   q.enterOrYield,
		Exit:     q.exit,
		Ticket:   func(_ model.Node, s State) model.Timestamp { return s.Ticket },
	}
}

// SandersSpec returns [Spec] with one more rule: the displaced waiter gets FAILED too.
func SandersSpec(quorumOfEachNode ...model.NodeSet) model.Spec[State, Message] {
	spec := Spec(quorumOfEachNode...)
	spec.Summary = "Maekawa with Sanders's repair: a waiter that a newcomer displaces gets FAILED too"
	spec.Receive = func(n model.Node, s State, from model.NodeID, m Message) (State, model.Effects[Message]) {
		// While an inquiry is out, the head of the queue is the one waiter that may not have had a FAILED.
		newcomer := model.Priority{Time: m.Time, Node: from}
		displaces := m.Kind == Request && s.Inquired && newcomer.Before(s.Queue[0])
		s, out := receive(n, s, from, m)
		if displaces {
			out.Send(s.Queue[1].Node, Message{Kind: Failed})
		}
		return s, out
	}
	return spec
}

func (q quorums) request(n model.Node, s State) (_ State, out model.Effects[Message]) {
	s.Clock.Tick()
	s.Ticket = s.Clock.Now()
	out.SendAll(q.of(n), Message{Kind: Request, Time: s.Ticket})
	return s, out
}

func receive(n model.Node, s State, from model.NodeID, m Message) (_ State, out model.Effects[Message]) {
	switch m.Kind {
	case Request:
		s.Clock.Witness(m.Time)
		return arbitrate(s, model.Priority{Time: m.Time, Node: from})
	case Yield:
		if !s.Holder.Time.IsNone() {
			s.Queue = enqueue(s.Queue, model.Priority(s.Holder))
		}
		return grantNext(s)
	case Release:
		return grantNext(s)
	case Grant:
		s.Granted.Add(from)
	case Failed:
		s.Failed = n.Waiting()
	case Inquire:
		// A node that is inside or has left ignores the inquiry, because its RELEASE returns the grant.
		if n.Waiting() && s.Granted.Has(from) {
			s.Inquirers.Add(from)
		}
	}
	return s, out
}

func arbitrate(s State, request model.Priority) (_ State, out model.Effects[Message]) {
	s.Queue = enqueue(s.Queue, request)
	switch {
	case s.Holder.Time.IsNone():
		return grantNext(s)
	case model.Priority(s.Holder).Before(request) || s.Queue[0].Before(request):
		out.Send(request.Node, Message{Kind: Failed})
	case !s.Inquired:
		out.Send(s.Holder.Node, Message{Kind: Inquire})
		s.Inquired = true
	}
	return s, out
}

func grantNext(s State) (_ State, out model.Effects[Message]) {
	s.Holder = Holder{}
	s.Inquired = false
	if len(s.Queue) > 0 {
		s.Holder = Holder(s.Queue[0])
		s.Queue = s.Queue[1:]
		out.Send(s.Holder.Node, Message{Kind: Grant})
	}
	return s, out
}

func enqueue(queue []model.Priority, request model.Priority) []model.Priority {
	at, _ := slices.BinarySearchFunc(queue, request, model.Priority.Compare)
	return slices.Insert(queue, at, request)
}

func (q quorums) enterOrYield(n model.Node, s State) (_ State, out model.Effects[Message]) {
	switch {
	case n.Waiting() && s.Granted == q.of(n):
		out.Enter()
		s.Failed = false
		s.Inquirers = model.NodeSet{}
	case s.Failed:
		out.SendAll(s.Inquirers, Message{Kind: Yield})
		s.Granted = s.Granted.Without(s.Inquirers)
		s.Inquirers = model.NodeSet{}
	}
	return s, out
}

func (q quorums) exit(n model.Node, s State) (_ State, out model.Effects[Message]) {
	out.SendAll(q.of(n), Message{Kind: Release})
	s.Granted = model.NodeSet{}
	s.Ticket = model.Timestamp{}
	return s, out
}
