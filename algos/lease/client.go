package lease

import "github.com/turnstile-mc/turnstile/model"

func (l lock) request(n model.Node, s State) (_ State, out model.Effects[Message]) {
	s.Clock.Tick()
	s.Attempt = s.Clock.Now()
	l.acquire(n, s, &out)
	return s, out
}

// acquire starts the lease before any server can start its expiry, so that the client is the first to give up.
func (l lock) acquire(n model.Node, s State, out *model.Effects[Message]) {
	out.SendAll(n.Servers(), Message{Kind: Acquire, Attempt: s.Attempt, Retry: s.Retry})
	out.SetTimer(LeaseTimer, l.leaseTicks)
}

func (l lock) countAnswer(n model.Node, s State, server model.NodeID, m Message) (_ State, out model.Effects[Message]) {
	if !n.Waiting() || !answers(m, s) {
		return s, out
	}
	switch m.Kind {
	case Grant:
		if m.Token.After(s.Token) {
			s.Token = m.Token
		}
		s.Granted.Add(server)
		if isMajority(n, s.Granted) {
			out.Enter()
		}
	case Deny:
		s.Denied.Add(server)
		if isMajority(n, s.Denied) {
			return l.failTry(n, s)
		}
	case Acquire, Release: // Only servers get these.
	}
	return s, out
}

// answers reports whether a message is about the client's present try.
func answers(m Message, s State) bool { return m.Attempt.Equal(s.Attempt) && m.Retry == s.Retry }

func isMajority(n model.Node, servers model.NodeSet) bool { return 2*servers.Len() > n.Servers().Len() }

func (l lock) endLease(n model.Node, s State) (_ State, out model.Effects[Message]) {
	if !n.Inside() {
		return l.failTry(n, s)
	}
	s, out = letGo(n, s)
	out.Revoke()
	return s, out
}

// failTry releases what the try may have got. It then tries again with the same value, or refuses the request.
func (l lock) failTry(n model.Node, before State) (s State, out model.Effects[Message]) {
	s, out = letGo(n, before)
	if before.Retry+1 == l.tries {
		out.Refuse()
		return s, out
	}
	s.Attempt = before.Attempt
	s.Retry = before.Retry + 1
	l.acquire(n, s, &out)
	return s, out
}

func letGo(n model.Node, s State) (_ State, out model.Effects[Message]) {
	out.SendAll(n.Servers(), Message{Kind: Release, Attempt: s.Attempt})
	out.StopTimer(LeaseTimer)
	return forgetAttempt(s), out
}

func forgetAttempt(s State) State {
	s.Attempt = model.Timestamp{}
	s.Retry = 0
	s.Granted = model.NodeSet{}
	s.Denied = model.NodeSet{}
	s.Token = model.Timestamp{}
	return s
}
