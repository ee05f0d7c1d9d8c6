package leaseelection

import "github.com/turnstile-mc/turnstile/model"

// A candidate that leads stops at its deadline, or with releaseOnCancel, once it has then tried to release.
type candidate struct{ releaseOnCancel bool }

func request(_ model.Node, s State) (State, model.Effects[Message]) {
	s.Clock.Tick()
	s.Attempt = s.Clock.Now()
	return get(s)
}

func get(s State) (_ State, out model.Effects[Message]) {
	s.Writing = false
	out.Send(server, Message{Kind: Get, Attempt: s.Attempt})
	out.SetTimer(DeadlineTimer, deadlineTicks)
	return s, out
}

// update writes the client's name over the version that it has seen, and starts the timer by which that must succeed.
func update(s State, timer string) (_ State, out model.Effects[Message]) {
	s.Writing = true
	out.StopTimer(leaseTimer)
	out.Send(server, Message{Kind: Update, Attempt: s.Attempt, Version: s.Seen})
	out.SetTimer(timer, deadlineTicks)
	return s, out
}

func hear(n model.Node, s State, m Message) (_ State, out model.Effects[Message]) {
	if !m.Attempt.Equal(s.Attempt) {
		return s, out
	}
	switch {
	case m.Kind == Record && n.Waiting() && !s.Writing:
		return observe(n, s, m)
	case m.Kind == Conflict && n.Waiting() && s.Writing:
		s.Writing = false
		out.StopTimer(DeadlineTimer)
		out.SetTimer(retryTimer, retryTicks)
	case m.Kind == Written && s.Writing && m.Version.After(s.Seen):
		s.Seen = m.Version
		s.Expired = false
		s.Writing = false
		if n.Waiting() {
			out.Enter()
			out.SetTimer(retryTimer, retryTicks)
		} else {
			out.StopTimer(DeadlineTimer) // The renewal's deadline takes over.
		}
	}
	return s, out
}

// observe is what a candidate does with the record that it has read.
func observe(n model.Node, s State, record Message) (_ State, out model.Effects[Message]) {
	changed := !record.Version.Equal(s.Seen)
	if changed {
		s.Seen = record.Version
		s.Expired = false
	}
	if record.Leader.IsEmpty() || record.Leader.Has(n.ID()) || s.Expired {
		s, out = update(s, DeadlineTimer)
		out.StopTimer(retryTimer)
		return s, out
	}
	if changed {
		out.SetTimer(leaseTimer, leaseTicks)
	}
	out.StopTimer(DeadlineTimer)
	out.SetTimer(retryTimer, retryTicks)
	return s, out
}

func (c candidate) timeout(n model.Node, s State, timer string) (_ State, out model.Effects[Message]) {
	switch {
	case timer == leaseTimer:
		s.Expired = true
	case timer == retryTimer && n.Inside():
		return update(s, renewedTimer)
	case timer == retryTimer:
		return get(s)
	case !n.Inside():
		s, out = c.stop(n, s)
		out.Refuse()
	case c.releaseOnCancel && timer != releaseTimer:
		// The leader is told only when the release returns. The model takes the slowest case, in which it times out.
		s, out = c.exit(n, s)
		out.SetTimer(releaseTimer, deadlineTicks)
	default:
		s, out = c.stop(n, s)
		out.Revoke()
	}
	return s, out
}

func (c candidate) exit(n model.Node, s State) (_ State, out model.Effects[Message]) {
	release := Message{Kind: Release, Attempt: s.Attempt, Version: s.Seen}
	s, out = c.stop(n, s)
	if !release.Attempt.IsNone() { // Otherwise it has released at its deadline.
		out.Send(server, release)
	}
	return s, out
}

// stop ends a client's attempt. It leaves the record alone, so that survives a restart of the server.
func (c candidate) stop(_ model.Node, s State) (_ State, out model.Effects[Message]) {
	for _, timer := range []string{retryTimer, DeadlineTimer, renewedTimer, leaseTimer} {
		out.StopTimer(timer)
	}
	if c.releaseOnCancel {
		out.StopTimer(releaseTimer)
	}
	s.Attempt = model.Timestamp{}
	s.Seen = model.Timestamp{}
	s.Expired = false
	s.Writing = false
	return s, out
}
