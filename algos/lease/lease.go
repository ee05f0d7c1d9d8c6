// Package lease is a lock that expires: [Spec] on one server, with fencing tokens, and [RedlockSpec] and
// [DelayedRedlockSpec] on a majority of three.
//
// A server grants the lock to one client and frees it after a time, so that a dead client blocks nobody. The client
// starts its own, shorter timer when it asks, and gives the lock up when that runs out. A request is a try-lock: it is
// refused if the lock is taken.
//
// Messages may be lost, repeated, reordered or slow. It relies on clocks that run at one rate, and on no pause.
package lease

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

// The timers. A client's lease ends one tick before the server's, and that tick stands for any margin above zero.
const (
	LeaseTimer  = "lease"  // at a client
	expiryTimer = "expiry" // at a server
)

// State is the variables of one node.
type State struct {
	// At a client.
	Clock           model.Clock
	Attempt         model.Timestamp // names my open request, as Redis's random value does
	Granted, Denied model.NodeSet   // the servers that have answered it
	Token           model.Timestamp

	// At a server.
	Holder  Holder
	Counter model.Clock // the latest token; only Spec uses it
	Closed  bool        // I grant nothing, having restarted; only DelayedRedlockSpec uses it
}

// Holder is the attempt that has a server's lock. The zero value is none.
type Holder struct {
	Client  model.NodeID
	Attempt model.Timestamp
}

func (h Holder) String() string {
	if h.Attempt.IsNone() {
		return "none"
	}
	return fmt.Sprintf("client %d, attempt %v", h.Client, h.Attempt)
}

// Kind says what a message is.
type Kind string

// The kinds of message.
const (
	Acquire Kind = "ACQUIRE"
	Grant   Kind = "GRANT"
	Deny    Kind = "DENY"
	Release Kind = "RELEASE"
)

// Message is about one attempt of a client's. Only the GRANT of [Spec] has a Token.
type Message struct {
	Kind           Kind
	Attempt, Token model.Timestamp
}

func (m Message) String() string {
	if m.Token.IsNone() {
		return fmt.Sprintf("%s(%v)", m.Kind, m.Attempt)
	}
	return fmt.Sprintf("%s(%v, token %v)", m.Kind, m.Attempt, m.Token)
}

// Spec returns the lease on one server, which keeps its holder and its counter of tokens through a restart.
func Spec() model.Spec[State, Message] { return SpecWith(model.Parameters{}) }

// SpecWith is [Spec] for [model.DefineWith].
func SpecWith(p model.Parameters) model.Spec[State, Message] {
	t := readTimers(p)
	spec := onServers(1, t, true, func(s State, out *model.Effects[Message]) State {
		if !s.Holder.Attempt.IsNone() {
			out.SetTimer(expiryTimer, t.expiry)
		}
		return s
	})
	spec.Summary = "one durable server grants a lock that expires, with a fencing token"
	spec.Rule = "the server has granted its attempt, and its lease has not run out since it asked"
	spec.Token = func(_ model.Node, s State) model.Timestamp { return s.Token }
	spec.Promises = append(spec.Promises, "fencing")
	return spec
}

// RedlockSpec returns Redlock: the lease of a majority of three servers, which forget it when they restart.
func RedlockSpec() model.Spec[State, Message] { return RedlockSpecWith(model.Parameters{}) }

// RedlockSpecWith is [RedlockSpec] for [model.DefineWith].
func RedlockSpecWith(p model.Parameters) model.Spec[State, Message] {
	t := readTimers(p)
	spec := onServers(p.Int("servers", 3, 1, 9, "how many servers there are"), t, false, func(s State, _ *model.Effects[Message]) State {
		s.Holder = Holder{}
		return s
	})
	spec.Summary = "a lease from a majority of three servers, which forget it when they restart"
	return spec
}

// DelayedRedlockSpec returns Redlock in which a server that restarts grants nothing until every lease that it may have
// granted has expired.
func DelayedRedlockSpec() model.Spec[State, Message] { return DelayedRedlockSpecWith(model.Parameters{}) }

// DelayedRedlockSpecWith is [DelayedRedlockSpec] for [model.DefineWith].
func DelayedRedlockSpecWith(p model.Parameters) model.Spec[State, Message] {
	t := readTimers(p)
	spec := onServers(p.Int("servers", 3, 1, 9, "how many servers there are"), t, false, func(s State, out *model.Effects[Message]) State {
		s.Holder, s.Closed = Holder{}, true
		out.SetTimer(expiryTimer, t.expiry)
		return s
	})
	spec.Summary = "Redlock, but a server that restarts sits out the length of a lease"
	return spec
}

type timers struct{ lease, expiry int }

func readTimers(p model.Parameters) timers {
	return timers{
		lease:  p.Int("lease", 1, 1, 100, "ticks for which a client trusts the lock, from when it asks"),
		expiry: p.Int("expiry", 2, 1, 100, "ticks for which a server keeps the lock, from when it grants"),
	}
}

func onServers(servers int, t timers, tokens bool, recoverServer func(State, *model.Effects[Message]) State) model.Spec[State, Message] {
	return model.Spec[State, Message]{
		Servers:  servers,
		Promises: []string{"mutex", "no-deadlock", "no-starvation"},
		Rule:     "most of the servers have granted its attempt, and its lease has not run out since it asked",
		Needs:    needs,
		Accepts:  model.NeedsComplete,
		Init:     func(model.Node) (s State, out model.Effects[Message]) { return s, out },
		Request:  t.request,
		Receive: func(n model.Node, s State, from model.NodeID, m Message) (State, model.Effects[Message]) {
			if n.IsServer() {
				return t.serve(s, from, m, tokens)
			}
			return countAnswer(n, s, from, m)
		},
		Timeout: timeout,
		Exit:    letGo,
		Cancel:  letGo,
		Recover: func(n model.Node, s State) (_ State, out model.Effects[Message]) {
			if n.IsServer() {
				s = recoverServer(s, &out)
			}
			return forgetAttempt(s), out
		},
	}
}

func (t timers) request(n model.Node, s State) (_ State, out model.Effects[Message]) {
	s.Clock.Tick()
	s.Attempt = s.Clock.Now()
	out.SendAll(n.Servers(), Message{Kind: Acquire, Attempt: s.Attempt})
	out.SetTimer(LeaseTimer, t.lease)
	return s, out
}

func countAnswer(n model.Node, s State, from model.NodeID, m Message) (_ State, out model.Effects[Message]) {
	switch {
	case !n.Waiting() || !m.Attempt.Equal(s.Attempt):
	case m.Kind == Grant:
		if m.Token.After(s.Token) {
			s.Token = m.Token
		}
		if s.Granted.Add(from); isMajority(n, s.Granted) {
			out.Enter()
		}
	case m.Kind == Deny:
		if s.Denied.Add(from); isMajority(n, s.Denied) {
			s, out = letGo(n, s)
			out.Refuse()
		}
	}
	return s, out
}

func isMajority(n model.Node, servers model.NodeSet) bool { return 2*servers.Len() > n.Servers().Len() }

func letGo(n model.Node, s State) (_ State, out model.Effects[Message]) {
	out.SendAll(n.Servers(), Message{Kind: Release, Attempt: s.Attempt})
	out.StopTimer(LeaseTimer)
	return forgetAttempt(s), out
}

func forgetAttempt(s State) State {
	s.Attempt, s.Token = model.Timestamp{}, model.Timestamp{}
	s.Granted, s.Denied = model.NodeSet{}, model.NodeSet{}
	return s
}

func (t timers) serve(s State, from model.NodeID, m Message, tokens bool) (_ State, out model.Effects[Message]) {
	switch {
	case m.Kind == Acquire && (s.Closed || !s.Holder.Attempt.IsNone()):
		out.Send(from, Message{Kind: Deny, Attempt: m.Attempt})
	case m.Kind == Acquire:
		s.Holder = Holder{Client: from, Attempt: m.Attempt}
		grant := Message{Kind: Grant, Attempt: m.Attempt}
		if tokens {
			s.Counter.Tick()
			grant.Token = s.Counter.Now()
		}
		out.SetTimer(expiryTimer, t.expiry)
		out.Send(from, grant)
	case m.Kind == Release && s.Holder.Client == from && s.Holder.Attempt.Equal(m.Attempt):
		s.Holder = Holder{}
		out.StopTimer(expiryTimer)
	}
	return s, out
}

func timeout(n model.Node, s State, _ string) (_ State, out model.Effects[Message]) {
	if n.IsServer() {
		s.Holder, s.Closed = Holder{}, false
		return s, out
	}
	if s, out = letGo(n, s); n.Inside() {
		out.Revoke()
	} else {
		out.Refuse()
	}
	return s, out
}
