package sessionqueue

import (
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/model"
)

func serve(s State, from model.NodeID, m Message) (_ State, out model.Effects[Message]) {
	if m.Kind == Create {
		s, out = create(s, from, m.Session)
	}
	at := placeOf(s.Queue, from)
	if at < 0 || !s.Queue[at].Session.Equal(m.Session) {
		return s, out // The session has expired.
	}
	switch {
	case m.Kind == Close:
		return remove(s, at)
	case m.Kind == Ping:
		out.SetTimer(sessionTimer(from), sessionTicks)
		out.Send(from, Message{Kind: Pong, Session: m.Session})
	case at == 0:
		out.Send(from, Message{Kind: First, Session: m.Session, Number: s.Queue[at].Number})
	default:
		s.Queue[at].Watches = s.Queue[at-1].Number
		out.Send(from, Message{Kind: Behind, Session: m.Session, Number: s.Queue[at].Number})
	}
	return s, out
}

// create gives a new session an entry at the end of the queue.
func create(s State, from model.NodeID, session model.Timestamp) (_ State, out model.Effects[Message]) {
	at := placeOf(s.Queue, from)
	if at >= 0 {
		if !s.Queue[at].Session.Before(session) {
			return s, out
		}
		s, out = remove(s, at) // The client has left its earlier session.
	}
	s.Counter.Tick()
	s.Queue = append(s.Queue, Entry{Client: from, Session: session, Number: s.Counter.Now()})
	out.SetTimer(sessionTimer(from), sessionTicks)
	return s, out
}

func expire(s State, timer string) (State, model.Effects[Message]) {
	at := slices.IndexFunc(s.Queue, func(e Entry) bool { return sessionTimer(e.Client) == timer })
	return remove(s, at)
}

// remove ends the session of an entry, and tells the client that watches it.
func remove(s State, at int) (_ State, out model.Effects[Message]) {
	out.StopTimer(sessionTimer(s.Queue[at].Client))
	next := at + 1
	if next < len(s.Queue) && s.Queue[next].Watches.Equal(s.Queue[at].Number) {
		s.Queue[next].Watches = model.Timestamp{}
		out.Send(s.Queue[next].Client, Message{Kind: Gone, Session: s.Queue[next].Session})
	}
	s.Queue = slices.Delete(s.Queue, at, at+1)
	return s, out
}

// placeOf returns the index of a client's entry, or -1.
func placeOf(queue []Entry, id model.NodeID) int {
	return slices.IndexFunc(queue, func(e Entry) bool { return e.Client == id })
}

func sessionTimer(id model.NodeID) string { return fmt.Sprint("session of ", id) }
