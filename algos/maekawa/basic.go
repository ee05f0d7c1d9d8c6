package maekawa

import (
	"slices"

	"github.com/turnstile-mc/turnstile/model"
)

// BasicState is the variables of one node in [BasicSpec].
type BasicState struct {
	Granted model.NodeSet  // the arbiters whose grant I hold
	Queue   []model.NodeID // as an arbiter, in order of arrival; its head holds my grant
}

// BasicSpec returns the form in which an arbiter never takes its grant back, and requests have no timestamps. Two nodes
// deadlock when each holds a grant that the other needs. The quorums are as for [Spec].
func BasicSpec(quorumOfEachNode ...model.NodeSet) model.Spec[BasicState, Message] {
	q := quorums(slices.Clone(quorumOfEachNode))
	return model.Spec[BasicState, Message]{
		Summary:  "ask a quorum of arbiters, each of which grants one request and queues the rest; deadlocks",
		Rule:     "each node of its quorum, itself included, has given it that node's one grant",
		Needs:    q.needsBasic,
		Describe: q.describe,
		Accepts:  q.accepts,
		Init:     func(model.Node) (s BasicState, out model.Effects[Message]) { return s, out },
		Request: func(n model.Node, s BasicState) (_ BasicState, out model.Effects[Message]) {
			out.SendAll(q.of(n), Message{Kind: Request})
			return s, out
		},
		Receive: q.receiveBasic,
		Exit: func(n model.Node, s BasicState) (_ BasicState, out model.Effects[Message]) {
			out.SendAll(q.of(n), Message{Kind: Release})
			s.Granted = model.NodeSet{}
			return s, out
		},
	}
}

func (q quorums) receiveBasic(n model.Node, s BasicState, from model.NodeID, m Message) (_ BasicState, out model.Effects[Message]) {
	switch {
	case m.Kind == Request:
		s.Queue = append(s.Queue, from)
		if len(s.Queue) == 1 {
			out.Send(from, Message{Kind: Grant})
		}
	case m.Kind == Release && len(s.Queue) > 0:
		s.Queue = s.Queue[1:]
		if len(s.Queue) > 0 {
			out.Send(s.Queue[0], Message{Kind: Grant})
		}
	case m.Kind == Grant:
		s.Granted.Add(from)
		if n.Waiting() && s.Granted == q.of(n) {
			out.Enter()
		}
	}
	return s, out
}
