// Package failover is a lock that expires, on a primary server with one replica, as Redis is often deployed.
//
// The primary grants the lock, and sends a copy of the key to the replica. When the replica hears that the primary has
// crashed, it takes over. If the crash took the copy with it, the replica grants the lock a second time. With the
// parameter wait, the primary answers only once the replica has the copy, which mends that.
//
// It needs FIFO links, clocks that run at one rate, and no pause. The notice of a crash is never wrong, so there are
// never two primaries. A server that restarts keeps its key.
package failover

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

const (
	primary model.NodeID = 0
	replica model.NodeID = 1
)

// A client's lease ends one tick before the key expires, and that tick stands for any margin above zero.
const (
	leaseTimer  = "lease"
	expiryTimer = "expiry"

	leaseTicks  = 1
	expiryTicks = 2
)

// State is the variables of one node.
type State struct {
	// At a client.
	Clock      model.Clock
	Attempt    model.Timestamp // names my open request
	FailedOver bool            // I know that the primary has crashed, so I ask the replica

	// At a server.
	Key   Key
	Alone bool // I know that the other server has crashed
}

// A Key names the attempt that has the lock, or that asks for it. The zero value is none.
type Key struct {
	Client  model.NodeID
	Attempt model.Timestamp
}

func (k Key) String() string {
	if k.isNone() {
		return "none"
	}
	return fmt.Sprintf("client %d, attempt %v", k.Client, k.Attempt)
}

func (k Key) isNone() bool { return k.Attempt.IsNone() }

func (k Key) equal(other Key) bool { return k.Client == other.Client && k.Attempt.Equal(other.Attempt) }

// Kind says what a message is.
type Kind string

// The kinds of message. The last three pass between the servers.
const (
	Acquire Kind = "ACQUIRE"
	Grant   Kind = "GRANT"
	Deny    Kind = "DENY"
	Release Kind = "RELEASE"
	Copy    Kind = "COPY"
	Copied  Kind = "COPIED" // only with the parameter wait
	Delete  Kind = "DELETE"
)

// Message is about one attempt of a client's.
type Message struct {
	Kind Kind
	Key  Key
}

func (m Message) String() string {
	if m.Kind == Copy || m.Kind == Copied || m.Kind == Delete {
		return fmt.Sprintf("%s(%v)", m.Kind, m.Key)
	}
	return fmt.Sprintf("%s(%v)", m.Kind, m.Key.Attempt)
}

// Spec returns the algorithm, with a primary that does not wait.
func Spec() model.Spec[State, Message] { return SpecWith(model.Parameters{}) }

// SpecWith is [Spec] for [model.DefineWith].
func SpecWith(p model.Parameters) model.Spec[State, Message] {
	wait := p.Bool("wait", false, "the primary grants only once its replica has the copy")
	return model.Spec[State, Message]{
		Summary:  "a lease on a primary, whose replica gets a copy and takes over after a crash",
		Rule:     "the server in charge has granted its attempt, and its lease has not run out since it asked",
		Needs:    needs,
		Describe: role,
		Servers:  2,
		Promises: []string{"mutex", "no-deadlock", "no-starvation", "availability"},
		Accepts:  model.NeedsComplete,
		Init:     func(model.Node) (s State, out model.Effects[Message]) { return s, out },
		Request:  request,
		Receive: func(n model.Node, s State, _ model.NodeID, m Message) (State, model.Effects[Message]) {
			switch {
			case !n.IsServer():
				return hear(n, s, m)
			case n.ID() == replica && !s.Alone:
				return follow(s, m, wait)
			}
			return serve(s, m, wait)
		},
		Timeout: timeout,
		Down:    down,
		Exit:    letGo,
		Cancel:  letGo,
		Recover: func(_ model.Node, s State) (_ State, out model.Effects[Message]) {
			if !s.Key.isNone() {
				out.SetTimer(expiryTimer, expiryTicks)
			}
			s.Attempt = model.Timestamp{}
			return s, out
		},
	}
}

func role(n model.Node) string {
	return map[model.NodeID]string{primary: "the primary", replica: "the replica"}[n.ID()]
}

// inCharge returns the server that a client asks.
func inCharge(s State) model.NodeID {
	if s.FailedOver {
		return replica
	}
	return primary
}

func myKey(n model.Node, s State) Key { return Key{Client: n.ID(), Attempt: s.Attempt} }

func request(n model.Node, s State) (_ State, out model.Effects[Message]) {
	s.Clock.Tick()
	s.Attempt = s.Clock.Now()
	out.Send(inCharge(s), Message{Kind: Acquire, Key: myKey(n, s)})
	out.SetTimer(leaseTimer, leaseTicks)
	return s, out
}

func hear(n model.Node, s State, m Message) (_ State, out model.Effects[Message]) {
	if !n.Waiting() || !m.Key.equal(myKey(n, s)) {
		return s, out
	}
	if m.Kind == Grant {
		out.Enter()
		return s, out
	}
	s, out = letGo(n, s)
	out.Refuse()
	return s, out
}

func letGo(n model.Node, s State) (_ State, out model.Effects[Message]) {
	out.Send(inCharge(s), Message{Kind: Release, Key: myKey(n, s)})
	out.StopTimer(leaseTimer)
	s.Attempt = model.Timestamp{}
	return s, out
}

// serve is the primary, or the replica once it has taken over.
func serve(s State, m Message, wait bool) (_ State, out model.Effects[Message]) {
	switch {
	case m.Kind == Acquire && !s.Key.isNone():
		out.Send(m.Key.Client, Message{Kind: Deny, Key: m.Key})
	case m.Kind == Acquire:
		s.Key = m.Key
		out.SetTimer(expiryTimer, expiryTicks)
		if !s.Alone {
			out.Send(replica, Message{Kind: Copy, Key: m.Key})
		}
		if s.Alone || !wait {
			out.Send(m.Key.Client, Message{Kind: Grant, Key: m.Key})
		}
	case m.Kind == Copied && m.Key.equal(s.Key):
		out.Send(m.Key.Client, Message{Kind: Grant, Key: m.Key})
	case m.Kind == Release && m.Key.equal(s.Key):
		s.Key = Key{}
		out.StopTimer(expiryTimer)
		if !s.Alone {
			out.Send(replica, Message{Kind: Delete, Key: m.Key})
		}
	}
	return s, out
}

// follow is the replica while the primary lives, as far as it knows.
func follow(s State, m Message, wait bool) (_ State, out model.Effects[Message]) {
	switch {
	case m.Kind == Acquire:
		out.Send(m.Key.Client, Message{Kind: Deny, Key: m.Key})
	case m.Kind == Copy:
		s.Key = m.Key
		out.SetTimer(expiryTimer, expiryTicks)
		if wait {
			out.Send(primary, Message{Kind: Copied, Key: m.Key})
		}
	case m.Kind == Delete && m.Key.equal(s.Key):
		s.Key = Key{}
		out.StopTimer(expiryTimer)
	}
	return s, out
}

func timeout(n model.Node, s State, _ string) (_ State, out model.Effects[Message]) {
	if n.IsServer() {
		s.Key = Key{}
		return s, out
	}
	s, out = letGo(n, s)
	if n.Inside() {
		out.Revoke()
	} else {
		out.Refuse()
	}
	return s, out
}

func down(n model.Node, s State, crashed model.NodeID) (_ State, out model.Effects[Message]) {
	switch {
	case n.IsServer() && n.Servers().Has(crashed):
		s.Alone = true
	case !n.IsServer() && crashed == primary:
		s.FailedOver = true
	}
	return s, out
}
