package lease

import "github.com/turnstile-mc/turnstile/model"

func (l lock) serve(s State, client model.NodeID, m Message) (_ State, out model.Effects[Message]) {
	free := s.Holder.Attempt.IsNone() && !s.Closed
	fromHolder := s.Holder.Client == client && s.Holder.Attempt.Equal(m.Attempt)
	switch {
	case m.Kind == Acquire && free:
		s.Holder = Holder{Client: client, Attempt: m.Attempt}
		grant := Message{Kind: Grant, Attempt: m.Attempt, Retry: m.Retry}
		if l.server == durable {
			s.Counter.Tick()
			grant.Token = s.Counter.Now()
		}
		out.SetTimer(expiryTimer, l.expiryTicks)
		out.Send(client, grant)
	case m.Kind == Acquire:
		out.Send(client, Message{Kind: Deny, Attempt: m.Attempt, Retry: m.Retry})
	case m.Kind == Release && fromHolder:
		s.Holder = Holder{}
		out.StopTimer(expiryTimer)
	}
	return s, out
}

func expire(s State) (_ State, out model.Effects[Message]) {
	s.Holder = Holder{}
	s.Closed = false
	return s, out
}

func (l lock) recoverServer(s State) (_ State, out model.Effects[Message]) {
	switch l.server {
	case durable:
		if !s.Holder.Attempt.IsNone() {
			out.SetTimer(expiryTimer, l.expiryTicks)
		}
	case forgetful:
		s.Holder = Holder{}
	case delayed:
		s.Holder = Holder{}
		s.Closed = true
		out.SetTimer(expiryTimer, l.expiryTicks)
	}
	return s, out
}
