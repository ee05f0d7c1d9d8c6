package lamport

import "github.com/turnstile-mc/turnstile/model"

// TLAState is the variables of one node in [TLASpec].
type TLAState struct {
	Clock    model.Clock
	Requests []model.Timestamp // by node, mine included
	Acks     model.NodeSet     // peers that have acknowledged my request
}

// TLASpec returns the form of lamport_mutex in the TLA+ Examples collection. Only a REQUEST is stamped or moves a
// clock, and entering is a step of its own: the action "enter". Clocks start at 1, and a request does not tick them.
func TLASpec() model.Spec[TLAState, Message] {
	return model.Spec[TLAState, Message]{
		Summary: "Lamport as in the TLA+ Examples: only requests are stamped, and entering is an action",
		Rule:    "each peer has acknowledged its request, and it knows of no earlier one",
		Needs:   needsTLA,
		Accepts: model.NeedsComplete,
		Init:    initTLA,
		Request: requestTLA,
		Receive: receiveTLA,
		Actions: offerEntry,
		Exit:    exitTLA,
		Ticket:  func(n model.Node, s TLAState) model.Timestamp { return s.Requests[n.ID()] },
	}
}

func initTLA(n model.Node) (s TLAState, out model.Effects[Message]) {
	s.Clock.Tick()
	s.Requests = make([]model.Timestamp, n.Topology().Size())
	return s, out
}

func requestTLA(n model.Node, s TLAState) (_ TLAState, out model.Effects[Message]) {
	s.Requests[n.ID()] = s.Clock.Now()
	out.SendAll(n.Peers(), Message{Kind: Request, Time: s.Clock.Now()})
	return s, out
}

func receiveTLA(_ model.Node, s TLAState, from model.NodeID, m Message) (_ TLAState, out model.Effects[Message]) {
	switch m.Kind {
	case Request:
		s.Requests[from] = m.Time
		s.Clock.Witness(m.Time)
		s.Clock.Tick()
		out.Send(from, Message{Kind: Ack})
	case Ack:
		s.Acks.Add(from)
	case Release:
		s.Requests[from] = model.Timestamp{}
	case Reply: // This form sends none.
	}
	return s, out
}

func offerEntry(n model.Node, s TLAState) []model.Action[TLAState, Message] {
	if !n.Waiting() || s.Acks != n.Peers() {
		return nil
	}
	mine := model.Priority{Time: s.Requests[n.ID()], Node: n.ID()}
	for node, time := range s.Requests {
		theirs := model.Priority{Time: time, Node: model.NodeID(node)}
		if !time.IsNone() && theirs.Before(mine) {
			return nil
		}
	}
	return []model.Action[TLAState, Message]{{Name: "enter", Do: enterTLA}}
}

func enterTLA(_ model.Node, s TLAState) (_ TLAState, out model.Effects[Message]) {
	out.Enter()
	return s, out
}

func exitTLA(n model.Node, s TLAState) (_ TLAState, out model.Effects[Message]) {
	s.Requests[n.ID()] = model.Timestamp{}
	s.Acks = model.NodeSet{}
	out.SendAll(n.Peers(), Message{Kind: Release})
	return s, out
}
