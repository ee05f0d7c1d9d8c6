package traversal

import "github.com/turnstile-mc/turnstile/model"

// EndlessState is the variables of one node in [EndlessSpec].
type EndlessState struct {
	Token Position // at which I hold it
}

// EndlessSpec returns the form in which the token never rests, and nobody has to ask for it. It is cheap under heavy
// load, and wasteful under light load.
func EndlessSpec() model.Spec[EndlessState, Message] {
	return model.Spec[EndlessState, Message]{
		Summary: "a token circles the ring for ever; a node that waits keeps it to enter",
		Rule:    "the token reaches it",
		Needs:   needsToken(func(s EndlessState) Position { return s.Token }),
		Init:    launch,
		Request: func(_ model.Node, s EndlessState) (_ EndlessState, out model.Effects[Message]) { return s, out },
		Receive: func(n model.Node, s EndlessState, _ model.NodeID, m Message) (_ EndlessState, out model.Effects[Message]) {
			s.Token = m.To
			if !n.Waiting() {
				return passOn(n, s)
			}
			out.Enter()
			return s, out
		},
		Exit: passOn,
		Invariants: map[string]func(model.View[EndlessState, Message]) error{
			"one-token": oneToken(func(s EndlessState) Position { return s.Token }),
		},
	}
}

func launch(n model.Node) (_ EndlessState, out model.Effects[Message]) {
	if n.ID() == 0 {
		return passOn(n, EndlessState{Token: 0})
	}
	return EndlessState{Token: None}, out
}

func passOn(n model.Node, s EndlessState) (_ EndlessState, out model.Effects[Message]) {
	send(n, &out, Token, s.Token)
	return EndlessState{Token: None}, out
}
