package sessionqueue

import "github.com/turnstile-mc/turnstile/model"

// The timers of a client.
const (
	heartbeatTimer = "heartbeat"
	deadlineTimer  = "deadline" // only with from-answer

	// deadlineTicks is the whole session, and the time until the client next looks at it.
	deadlineTicks = sessionTicks + 1
)

// A client gives up when a heartbeat goes unanswered, or with fromAnswer, at its deadline.
type client struct{ fromAnswer bool }

func (c client) request(_ model.Node, s State) (_ State, out model.Effects[Message]) {
	s.Clock.Tick()
	s.Session = s.Clock.Now()
	s, out = beat(s, Create)
	if c.fromAnswer {
		out.SetTimer(deadlineTimer, deadlineTicks)
	}
	return s, out
}

func beat(s State, kind Kind) (_ State, out model.Effects[Message]) {
	s.Unanswered = true
	out.Send(server, Message{Kind: kind, Session: s.Session})
	out.SetTimer(heartbeatTimer, heartbeatTicks)
	return s, out
}

func (c client) hear(n model.Node, s State, m Message) (_ State, out model.Effects[Message]) {
	if !m.Session.Equal(s.Session) {
		return s, out
	}
	answersCreate := s.Number.IsNone() && !m.Number.IsNone()
	if answersCreate {
		s.Number = m.Number
	}
	if answersCreate || m.Kind == Pong {
		s.Unanswered = false
		if c.fromAnswer {
			out.SetTimer(deadlineTimer, deadlineTicks)
		}
	}
	switch {
	case m.Kind == Gone:
		out.Send(server, Message{Kind: Look, Session: s.Session})
	case m.Kind == First && n.Waiting():
		out.Enter()
	}
	return s, out
}

func (c client) timeout(n model.Node, s State, timer string) (_ State, out model.Effects[Message]) {
	switch {
	case timer == heartbeatTimer && !s.Unanswered:
		return beat(s, Ping)
	case timer == heartbeatTimer && c.fromAnswer:
		out.SetTimer(heartbeatTimer, heartbeatTicks) // It goes on waiting for the answer.
		return s, out
	}
	s, out = c.closeSession(n, s)
	if n.Inside() {
		out.Revoke()
	} else {
		out.Refuse()
	}
	return s, out
}

func (c client) closeSession(_ model.Node, s State) (_ State, out model.Effects[Message]) {
	out.Send(server, Message{Kind: Close, Session: s.Session})
	out.StopTimer(heartbeatTimer)
	if c.fromAnswer {
		out.StopTimer(deadlineTimer)
	}
	return forgetSession(s), out
}

func forgetSession(s State) State {
	s.Session = model.Timestamp{}
	s.Number = model.Timestamp{}
	s.Unanswered = false
	return s
}
