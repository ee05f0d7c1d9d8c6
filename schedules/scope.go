package schedules

import (
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/model"
)

// Network is a string that says in which order a link delivers.
type Network = scope.Network

// The networks.
const (
	FIFO    Network = "fifo"    // oldest first
	Reorder Network = "reorder" // in any order
)

// Unbounded as a scope's Requests lets every client ask again and again.
const Unbounded = scope.Unbounded

// A Scope is the system in which an algorithm runs. The zero value is 3 nodes with 1 request each, on a complete graph
// of FIFO links, with no faults.
// The checker, though, takes a scope with no size as its ladder of small ones.
type Scope struct {
	Nodes    int   // 2 to 256, servers included; by default, what PerNode or a list of edges implies, or else 3, or the servers and 2 clients
	Requests int   // the most that each client makes, or Unbounded; by default 1
	PerNode  []int // in place of Requests, the most that each client makes, in order; servers are left out
	Pipeline int   // how many requests a client may have open; by default 1
	Network  Network
	Topology string // complete, ring, line, star, tree, or edges such as "0-1,1-2"
	MaxClock int    // if not 0, a step that would take a logical time past it is not taken

	// The most faults of each kind in one run.
	Lose, Duplicate, Crash int

	// MaxDelay, if not 0, is the most ticks that a message takes. By default a message can take any time.
	MaxDelay int

	// The most faults of each of these kinds in one run. Cancel needs a Cancel handler and a Pipeline of 1.
	Pause, ClockJump, ClockLag, Restart, Cancel int

	// FaultsAt names the nodes that may crash, restart, pause, jump or lag: "clients", "servers", or a list such as
	// "0,2". By default all may.
	FaultsAt string

	// Partition lets any number of messages be lost, until the network heals. It cannot be combined with Lose.
	Partition bool
	// MaxIdle, if not 0, turns on the property handover: at most this many ticks may pass in a row while some request
	// waits and nobody is inside. It needs MaxDelay.
	MaxIdle int
}

// Resolve returns the scope with its defaults filled in, or the reason why the algorithm cannot run in it.
func (s Scope) Resolve(algorithm model.Algorithm) (Scope, error) {
	resolved, _, err := machine.Of(algorithm).Resolve(scope.Scope(s))
	return Scope(resolved), err
}

// RequestsOf returns the most requests that a node's client makes, or Unbounded. Ask only about a node that is no
// server.
func (s Scope) RequestsOf(node int) int { return scope.Scope(s).RequestsOf(node) }

// Faulty reports whether the scope allows any fault.
func (s Scope) Faulty() bool { return scope.Scope(s).Faulty() }

// String gives the scope in words, as in "2 nodes × 1 request, reorder".
func (s Scope) String() string { return scope.Scope(s).String() }

// MarshalJSON gives the scope with its defaults filled in. Its "requests" is a number, a list, or "unbounded".
func (s Scope) MarshalJSON() ([]byte, error) { return scope.Scope(s).MarshalJSON() }

// UnmarshalJSON reads what MarshalJSON gives.
func (s *Scope) UnmarshalJSON(content []byte) error { return (*scope.Scope)(s).UnmarshalJSON(content) }
