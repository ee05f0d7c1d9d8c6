// Package raymondk is Raymond's algorithm for k entries to a critical section (1989): a semaphore.
//
// It is Ricart–Agrawala in which a node enters once n−k peers have replied, so that at most k−1 others can be inside.
// The remaining replies may come during a later request, so a node counts how many each peer owes it, and one REPLY
// can answer several requests.
//
// It needs a complete graph and reliable links, which may reorder. An entry costs at most 2(n−1) messages. The model
// leaves out crashes.
package raymondk

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

// State is the variables of one node.
type State struct {
	Clock    model.Clock
	Ticket   model.Timestamp // of my open request
	Owed     []int           // by node, how many of my requests it has yet to answer
	Deferred []int           // by node, how many of its requests I answer when I exit
}

// Kind says what a message is.
type Kind string

// The kinds of message.
const (
	Request Kind = "REQUEST"
	Reply   Kind = "REPLY"
)

// Message is a REQUEST with its Time, or a REPLY to Count requests.
type Message struct {
	Kind  Kind
	Time  model.Timestamp
	Count int
}

func (m Message) String() string {
	if m.Kind == Request {
		return fmt.Sprintf("%s(%v)", m.Kind, m.Time)
	}
	return fmt.Sprintf("%s(×%d)", m.Kind, m.Count)
}

// Spec returns the algorithm that lets k nodes in at once, for k of 1 or more.
func Spec(k int) model.Spec[State, Message] {
	return model.Spec[State, Message]{
		Summary:  fmt.Sprintf("a semaphore: up to %d nodes are inside, each on the replies of n−%d peers", k, k),
		Rule:     fmt.Sprintf("at least n−%d of its peers have answered all its requests", k),
		Capacity: k,
		Promises: []string{"mutex", "no-deadlock", "no-starvation"},
		Accepts:  model.NeedsComplete,
		Init: func(n model.Node) (s State, out model.Effects[Message]) {
			s.Owed = make([]int, n.Topology().Size())
			s.Deferred = make([]int, n.Topology().Size())
			return s, out
		},
		Request: request,
		Receive: receive,
		Settle: func(n model.Node, s State) (_ State, out model.Effects[Message]) {
			if n.Waiting() && debtors(s).Len() < k {
				out.Enter()
			}
			return s, out
		},
		Exit: exit,
		Needs: func(_ model.View[State, Message], n model.Node, s State) []model.Need[Message] {
			return needs(n, s, k)
		},
		Reachable: map[string]func(model.View[State, Message]) bool{
			"fills-up": func(v model.View[State, Message]) bool { return countInside(v) == k },
		},
	}
}

// SpecWith is [Spec] for [model.DefineWith], with k as a parameter.
func SpecWith(p model.Parameters) model.Spec[State, Message] {
	return Spec(p.Int("k", 2, 1, 100, "how many nodes may be inside at once"))
}

func request(n model.Node, s State) (_ State, out model.Effects[Message]) {
	s.Clock.Tick()
	s.Ticket = s.Clock.Now()
	for peer := range n.Peers().All() {
		s.Owed[peer]++
	}
	out.SendAll(n.Peers(), Message{Kind: Request, Time: s.Ticket})
	return s, out
}

func receive(n model.Node, s State, from model.NodeID, m Message) (_ State, out model.Effects[Message]) {
	s.Clock.Witness(m.Time)
	mine := model.Priority{Time: s.Ticket, Node: n.ID()}
	theirs := model.Priority{Time: m.Time, Node: from}
	switch {
	case m.Kind == Reply:
		s.Owed[from] -= m.Count
	case n.Inside() || n.Waiting() && mine.Before(theirs):
		s.Deferred[from]++
	default:
		out.Send(from, Message{Kind: Reply, Count: 1})
	}
	return s, out
}

func exit(_ model.Node, s State) (_ State, out model.Effects[Message]) {
	for peer, count := range s.Deferred {
		if count > 0 {
			out.Send(model.NodeID(peer), Message{Kind: Reply, Count: count})
		}
	}
	clear(s.Deferred)
	s.Ticket = model.Timestamp{}
	return s, out
}

func countInside(v model.View[State, Message]) (inside int) {
	for n := range v.Nodes() {
		if n.Inside() {
			inside++
		}
	}
	return inside
}

// debtors returns the peers that owe this node a reply. As far as it knows, each of them may be inside.
func debtors(s State) (peers model.NodeSet) {
	for peer, count := range s.Owed {
		if count > 0 {
			peers.Add(model.NodeID(peer))
		}
	}
	return peers
}
