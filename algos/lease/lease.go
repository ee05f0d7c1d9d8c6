// Package lease is a lock that expires: [Spec] on one server, with fencing tokens, and [RedlockSpec] and
// [DelayedRedlockSpec] on a majority of several, with none.
//
// A server grants the lock to one client and frees it after a time, so that a dead client blocks nobody. The client
// starts its own, shorter timer when it asks, and gives the lock up when that runs out. A request is a try-lock: it is
// refused if the lock is taken.
//
// Messages may be lost, repeated, reordered or slow. It relies on clocks that run at one rate, and on no pause. The
// model leaves out the renewal of a lease, and a standby server, which package failover has.
//
// Each try has a value of its own, so a retry is a further request. The parameter tries models a client that keeps one
// value for several, as Lock does in redsync 4.18.1. A late RELEASE of a failed try can then free the lock of the next.
package lease

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

// The timers. By default a client's lease ends one tick before the server's, which stands for any margin above zero.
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

	// At a client whose parameter tries is above 1.
	Retry int // how many tries of my attempt have failed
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
	Retry          int // ties an answer to its ACQUIRE, as a connection does; a server does not store it
}

func (m Message) String() string {
	text := fmt.Sprintf("%s(%v", m.Kind, m.Attempt)
	if m.Retry > 0 {
		text += fmt.Sprintf(", try %d", m.Retry+1)
	}
	if !m.Token.IsNone() {
		text += fmt.Sprintf(", token %v", m.Token)
	}
	return text + ")"
}

// Spec returns the lease on one server, which keeps its holder and its counter of tokens through a restart.
func Spec() model.Spec[State, Message] { return SpecWith(model.Parameters{}) }

// SpecWith is [Spec] for [model.DefineWith].
func SpecWith(p model.Parameters) model.Spec[State, Message] {
	spec := newLock(p, durable).spec(1)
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
	servers := serverCount(p)
	spec := newLock(p, forgetful).spec(servers)
	spec.Summary = "a lease from a majority of servers, which forget it when they restart"
	return spec
}

// DelayedRedlockSpec returns Redlock in which a server that restarts grants nothing until every lease that it may have
// granted has expired.
func DelayedRedlockSpec() model.Spec[State, Message] {
	return DelayedRedlockSpecWith(model.Parameters{})
}

// DelayedRedlockSpecWith is [DelayedRedlockSpec] for [model.DefineWith].
func DelayedRedlockSpecWith(p model.Parameters) model.Spec[State, Message] {
	servers := serverCount(p)
	spec := newLock(p, delayed).spec(servers)
	spec.Summary = "Redlock, but a server that restarts sits out the length of a lease"
	return spec
}

func serverCount(p model.Parameters) int {
	return p.Int("servers", 3, 1, 9, "how many servers there are")
}

// A serverKind says what a server does about restarts.
type serverKind int

const (
	durable   serverKind = iota // keeps everything, and so can count fencing tokens
	forgetful                   // keeps nothing
	delayed                     // keeps nothing, and sits out an expiry
)

// A lock is the choices that tell one form from another.
type lock struct {
	server                  serverKind
	leaseTicks, expiryTicks int
	tries                   int
}

func newLock(p model.Parameters, server serverKind) lock {
	return lock{
		server:      server,
		leaseTicks:  p.Int("lease", 1, 1, 100, "ticks for which a client trusts the lock, from when it asks"),
		expiryTicks: p.Int("expiry", 2, 1, 100, "ticks for which a server keeps the lock, from when it grants"),
		tries:       p.Int("tries", 1, 1, 32, "tries that a request makes with one value, as in redsync's Lock"),
	}
}

func (l lock) spec(servers int) model.Spec[State, Message] {
	return model.Spec[State, Message]{
		Servers:  servers,
		Promises: []string{"mutex", "no-deadlock", "no-starvation", "availability"},
		Rule:     "most of the servers have granted its attempt, and its lease has not run out since it asked",
		Needs:    needs,
		Accepts:  model.NeedsComplete,
		Init:     func(model.Node) (s State, out model.Effects[Message]) { return s, out },
		Request:  l.request,
		Receive: func(n model.Node, s State, from model.NodeID, m Message) (State, model.Effects[Message]) {
			if n.IsServer() {
				return l.serve(s, from, m)
			}
			return l.countAnswer(n, s, from, m)
		},
		Timeout: func(n model.Node, s State, _ string) (State, model.Effects[Message]) {
			if n.IsServer() {
				return expire(s)
			}
			return l.endLease(n, s)
		},
		Exit:   letGo,
		Cancel: letGo,
		Recover: func(n model.Node, s State) (_ State, out model.Effects[Message]) {
			if n.IsServer() {
				return l.recoverServer(s)
			}
			return forgetAttempt(s), out
		},
	}
}
