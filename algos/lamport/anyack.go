package lamport

import "github.com/turnstile-mc/turnstile/model"

// AnyAckState is the variables of one node in [AnyAckSpec].
type AnyAckState struct {
	Clock model.Clock
	Queue []model.Priority  // the requests that I know of, in order
	Heard []model.Timestamp // by node, the latest stamp on any message from it
}

// AnyAckSpec returns the form with the paper's own entry rule: any later message is an acknowledgement. Replies are
// still sent, but never spent.
func AnyAckSpec() model.Spec[AnyAckState, Message] {
	return model.Spec[AnyAckState, Message]{
		Summary: "Lamport's original entry rule: any later message is an acknowledgement",
		Rule:    "its request heads its queue, and it has had a later message from each peer",
		Needs:   needsAnyAck,
		Accepts: model.NeedsComplete,
		Init: func(n model.Node) (s AnyAckState, out model.Effects[Message]) {
			s.Heard = make([]model.Timestamp, n.Topology().Size())
			return s, out
		},
		Request: func(n model.Node, s AnyAckState) (_ AnyAckState, out model.Effects[Message]) {
			s.Queue, out = request(n, &s.Clock, s.Queue)
			return s, out
		},
		Receive: func(_ model.Node, s AnyAckState, from model.NodeID, m Message) (_ AnyAckState, out model.Effects[Message]) {
			s.Queue, out = receive(&s.Clock, s.Queue, from, m)
			if m.Time.After(s.Heard[from]) {
				s.Heard[from] = m.Time
			}
			return s, out
		},
		Exit: func(n model.Node, s AnyAckState) (_ AnyAckState, out model.Effects[Message]) {
			s.Queue, out = exit(n, &s.Clock, s.Queue)
			return s, out
		},
		Settle: enterOnHearing,
		Ticket: func(n model.Node, s AnyAckState) model.Timestamp { return ticket(n, s.Queue) },
	}
}

func enterOnHearing(n model.Node, s AnyAckState) (_ AnyAckState, out model.Effects[Message]) {
	if !waitsAtHead(n, s.Queue) {
		return s, out
	}
	for peer := range n.Peers().All() {
		heard := model.Priority{Time: s.Heard[peer], Node: peer}
		if !s.Queue[0].Before(heard) {
			return s, out
		}
	}
	out.Enter()
	return s, out
}
