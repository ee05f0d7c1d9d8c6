package traversal

import (
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/model"
)

// OnDemandState is the variables of one node in [OnDemandSpec]. A link is black from when a request crosses it until the
// token crosses it the other way.
type OnDemandState struct {
	Token      Position   // at which I hold it
	BlackLeft  []Position // those of mine whose left link is black, in order
	BlackRight []Position // those of mine whose right link is black, in order
}

// OnDemandSpec returns the form in which the token rests until a request, travelling left, comes to fetch it. Its
// invariant no-crossing says that the token and a request never pass each other between two positions.
func OnDemandSpec() model.Spec[OnDemandState, Message] {
	return model.Spec[OnDemandState, Message]{
		Summary: "requests go left round the ring, and fetch a resting token to the right",
		Rule:    "it holds the token",
		Needs:   needsToken(func(s OnDemandState) Position { return s.Token }),
		Init: func(n model.Node) (s OnDemandState, out model.Effects[Message]) {
			if n.ID() != 0 {
				s.Token = None
			}
			return s, out
		},
		Request: request,
		Receive: receive,
		Settle:  useToken,
		Exit:    func(_ model.Node, s OnDemandState) (_ OnDemandState, out model.Effects[Message]) { return s, out },
		Invariants: map[string]func(model.View[OnDemandState, Message]) error{
			"one-token":   oneToken(func(s OnDemandState) Position { return s.Token }),
			"no-crossing": noCrossing,
		},
	}
}

func request(n model.Node, s OnDemandState) (_ OnDemandState, out model.Effects[Message]) {
	if s.Token == None {
		home := n.Topology().Ring().Home(n.ID())
		return ask(n, s, Position(home))
	}
	return s, out
}

func ask(n model.Node, s OnDemandState, p Position) (_ OnDemandState, out model.Effects[Message]) {
	if !slices.Contains(s.BlackLeft, p) {
		s.BlackLeft = blacken(s.BlackLeft, p)
		send(n, &out, Request, p)
	}
	return s, out
}

func receive(n model.Node, s OnDemandState, _ model.NodeID, m Message) (_ OnDemandState, out model.Effects[Message]) {
	switch m.Kind {
	case Request:
		s.BlackRight = blacken(s.BlackRight, m.To)
		if s.Token != m.To {
			return ask(n, s, m.To)
		}
	case Token:
		s.Token = m.To
		s.BlackLeft = whiten(s.BlackLeft, m.To)
	}
	return s, out
}

func useToken(n model.Node, s OnDemandState) (_ OnDemandState, out model.Effects[Message]) {
	if s.Token == None || n.Inside() {
		return s, out
	}
	switch {
	case n.Waiting():
		out.Enter()
	case slices.Contains(s.BlackRight, s.Token):
		send(n, &out, Token, s.Token)
		s.BlackRight = whiten(s.BlackRight, s.Token)
		s.Token = None
	}
	return s, out
}

func blacken(black []Position, p Position) []Position {
	at, found := slices.BinarySearch(black, p)
	if found {
		return black
	}
	return slices.Insert(black, at, p)
}

func whiten(black []Position, p Position) []Position {
	return slices.DeleteFunc(black, func(q Position) bool { return q == p })
}

func noCrossing(v model.View[OnDemandState, Message]) error {
	inFlight := slices.Collect(v.InFlight())
	for _, m := range inFlight {
		left := Position(v.Topology().Ring().Left(int(m.To)))
		if m.Kind == Token && slices.Contains(inFlight, Message{Kind: Request, To: left}) {
			return fmt.Errorf("the token and a request cross between positions %v and %v", left, m.To)
		}
	}
	return nil
}
