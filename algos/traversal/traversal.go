// Package traversal passes a token round the virtual ring, in the two forms of Santoro's Design and Analysis of
// Distributed Algorithms (2007): [EndlessSpec] and [OnDemandSpec].
//
// The token starts at node 0. Only its holder enters, and it only moves right, so it reaches every node in turn. The
// invariant one-token says that at most one is held or in flight.
//
// Both need reliable links, on any topology. On a ring of n′ positions, an entry costs at most 2(n′−1) messages on
// demand. The endless token costs 1 when every node of a cycle waits, and has no upper limit.
package traversal

import (
	"fmt"
	"strconv"

	"github.com/turnstile-mc/turnstile/model"
)

// Position is a place on the [model.Ring], or None.
type Position int

// None is no position.
const None Position = -1

func (p Position) String() string {
	if p == None {
		return "none"
	}
	return strconv.Itoa(int(p))
}

// Kind says what a message is.
type Kind string

// The kinds of message. Only [OnDemandSpec] sends REQUEST.
const (
	Token   Kind = "TOKEN"
	Request Kind = "REQUEST"
)

// Message is the TOKEN going right or a REQUEST going left, with the position that it goes to.
type Message struct {
	Kind Kind
	To   Position
}

func (m Message) String() string { return fmt.Sprintf("%s(%v)", m.Kind, m.To) }

// send moves a message one position on from p, in the direction of its kind.
func send(n model.Node, out *model.Effects[Message], kind Kind, p Position) {
	ring := n.Topology().Ring()
	to := ring.Right(int(p))
	if kind == Request {
		to = ring.Left(int(p))
	}
	out.Send(ring.Node(to), Message{Kind: kind, To: Position(to)})
}

func oneToken[S any](heldAt func(S) Position) func(model.View[S, Message]) error {
	return func(v model.View[S, Message]) error {
		var at []Position
		for _, s := range v.Nodes() {
			p := heldAt(s)
			if p != None {
				at = append(at, p)
			}
		}
		for m := range v.InFlight() {
			if m.Kind == Token {
				at = append(at, m.To)
			}
		}
		if len(at) > 1 {
			return fmt.Errorf("there are %d tokens, at or bound for positions %v", len(at), at)
		}
		return nil
	}
}
