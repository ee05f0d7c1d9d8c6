package algos_test

import (
	"testing"

	"github.com/turnstile-mc/turnstile/algos/lease"
	"github.com/turnstile-mc/turnstile/algos/leaseelection"
	"github.com/turnstile-mc/turnstile/checker/checktest"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// The mistakes here are safe, and starve nobody. Only availability or handover catches them.

func TestExploreALeaseStaysAvailableOnReleaseOrExpiryAlone(t *testing.T) {
	scope := schedules.Scope{Nodes: 3}
	checktest.Holds(t, model.Define("no-release", ignoringRelease(lease.Spec())), scope, "availability")
	checktest.Holds(t, model.Define("no-expiry", ignoringExpiry(lease.Spec())), scope, "availability")
}

func neverFrees(name string) model.Algorithm {
	return model.Define(name, ignoringRelease(ignoringExpiry(lease.Spec())))
}

func ignoringRelease(spec leaseSpec) leaseSpec {
	receive := spec.Receive
	spec.Receive = func(n model.Node, s lease.State, from model.NodeID, m lease.Message) (_ lease.State, out leaseEffects) {
		if m.Kind == lease.Release {
			return s, out
		}
		return receive(n, s, from, m)
	}
	return spec
}

func ignoringExpiry(spec leaseSpec) leaseSpec {
	timeout := spec.Timeout
	spec.Timeout = func(n model.Node, s lease.State, timer string) (_ lease.State, out leaseEffects) {
		if n.IsServer() {
			return s, out
		}
		return timeout(n, s, timer)
	}
	return spec
}

// The first try sees the dead holder's record, and only a second can see that it has not changed.
func TestExploreATryLockThatNeedsTwoTriesIsAvailableWithOneRequest(t *testing.T) {
	scope := schedules.Scope{Nodes: 3, Requests: 1, Crash: 1, FaultsAt: "clients"}
	checktest.Holds(t, model.Define("kept-record", recordTryLock(true)), scope, "mutex", "availability")
}

// recordTryLock is lease-election as a try-lock: a client that reads another's record is refused, and does not poll.
// It either goes on timing that record, or forgets it.
func recordTryLock(remembers bool) model.Spec[leaseelection.State, leaseelection.Message] {
	spec := leaseelection.Spec()
	receive := spec.Receive
	spec.Receive = func(n model.Node, s leaseelection.State, from model.NodeID, m leaseelection.Message) (leaseelection.State, electionEffects) {
		s, out := receive(n, s, from, m)
		taken := m.Kind == leaseelection.Record && m.Attempt.Equal(s.Attempt) && !s.Writing
		if !taken {
			return s, out
		}
		out.Refuse()
		out.StopTimer("retry")
		s.Attempt = model.Timestamp{}
		if !remembers {
			s.Seen = model.Timestamp{}
			out.StopTimer("lease")
		}
		return s, out
	}
	return spec
}

func TestExploreALoserThatTriesAgainSoonHandsOverSoon(t *testing.T) {
	scope := schedules.Scope{Nodes: 3, MaxDelay: 1, MaxIdle: 7}
	checktest.Holds(t, model.Define("no-penalty", pollingLock(1)), scope, "mutex", "handover")
}

// pollingLock has one key, and the server's variable says whether it is set. A client that fails to set it reads it, to
// learn how long to sleep: one tick if it is held, and otherwise the given number.
func pollingLock(afterABlank int) model.Spec[bool, string] {
	type effects = model.Effects[string]
	set := func(_ model.Node, held bool) (_ bool, out effects) {
		out.Send(0, "SET")
		return held, out
	}
	return model.Spec[bool, string]{
		Servers: 1,
		Init:    func(model.Node) (held bool, out effects) { return held, out },
		Request: set,
		Timeout: func(n model.Node, held bool, _ string) (bool, effects) { return set(n, held) },
		Exit: func(_ model.Node, held bool) (_ bool, out effects) {
			out.Send(0, "DEL")
			return held, out
		},
		Receive: func(_ model.Node, held bool, from model.NodeID, m string) (_ bool, out effects) {
			switch {
			case m == "SET" && !held:
				held = true
				out.Send(from, "OK")
			case m == "SET":
				out.Send(from, "NIL")
			case m == "GET" && held:
				out.Send(from, "HELD")
			case m == "GET":
				out.Send(from, "BLANK")
			case m == "DEL":
				held = false
			case m == "OK":
				out.Enter()
			case m == "NIL":
				out.Send(0, "GET")
			case m == "HELD":
				out.SetTimer("sleep", 1)
			case m == "BLANK":
				out.SetTimer("sleep", afterABlank)
			}
			return held, out
		},
	}
}
