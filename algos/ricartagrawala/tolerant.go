package ricartagrawala

import "github.com/turnstile-mc/turnstile/model"

// Failures is what a node of [TolerantSpec] knows besides its [State].
type Failures struct {
	Down model.NodeSet // peers that have crashed
}

// TolerantState is the variables of one node in [TolerantSpec].
type TolerantState = model.Extended[State, Failures]

// TolerantSpec returns the form that outlives crashes: a node stops waiting for a peer once it learns that the peer is
// down. It relies on a failure detector that is never wrong, and on no node coming back: one that restarts forgets whom
// it has deferred, and they wait for ever.
func TolerantSpec() model.Spec[TolerantState, Message] {
	spec := model.Extend[Failures](Spec())
	spec.Summary = "Ricart–Agrawala that stops waiting for a peer once it learns of its crash"
	spec.Rule = "every peer has replied to its request, or is known to be down"
	spec.Request = func(n model.Node, s TolerantState) (_ TolerantState, out model.Effects[Message]) {
		alive := n.Peers().Without(s.Extra.Down)
		s.Base, out = ask(s.Base, alive, Request)
		return s, out
	}
	spec.Down = func(_ model.Node, s TolerantState, peer model.NodeID) (_ TolerantState, out model.Effects[Message]) {
		s.Extra.Down.Add(peer)
		s.Base.Awaited.Remove(peer)
		return s, out
	}
	spec.Settle = func(n model.Node, s TolerantState) (_ TolerantState, out model.Effects[Message]) {
		if n.Waiting() && s.Base.Awaited.IsEmpty() {
			out.Enter()
		}
		return s, out
	}
	needs := spec.Needs
	spec.Needs = func(v model.View[TolerantState, Message], n model.Node, s TolerantState) []model.Need[Message] {
		all := needs(v, n, s)
		for i, need := range all {
			if need.From.Without(s.Extra.Down).IsEmpty() {
				all[i].What = "the notice of a crash"
			}
		}
		return all
	}
	return spec
}
