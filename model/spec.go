// Package model is what the author of an algorithm sees: handlers, effects, node sets, logical time and topology.
//
// An algorithm is a [Spec] of pure functions over two types of the author's choosing: S, the variables of one node,
// and M, a message. Both are ordinary data: numbers, strings, arrays, slices, maps, structs, and interfaces that hold
// such data. Every field counts, exported or not. Each function gets its own copy, with maps ready to write, and nil
// and empty are one value. Pointers, functions and channels are refused. String methods are used to show values.
//
// The functions are called many times, from several goroutines, and their answers are remembered. They must depend on
// their arguments alone.
package model

import "github.com/turnstile-mc/turnstile/internal/core/machine"

// A Handler is one atomic reaction of a node. It returns the node's new variables, and what the node does.
type Handler[S, M any] = func(Node, S) (S, Effects[M])

// A Spec is an algorithm. To make a variant, copy a Spec and assign a field.
type Spec[S, M any] struct {
	// Init gives a node's first variables. It may send.
	Init func(Node) (S, Effects[M])
	// Request runs when the client has asked for the critical section, and Exit when it has left it.
	Request, Exit Handler[S, M]
	// Receive runs when a message from the given node is delivered.
	Receive func(Node, S, NodeID, M) (S, Effects[M])

	// The rest is optional.

	// Timeout runs when the named timer, set with [Effects.SetTimer], has run out.
	Timeout func(Node, S, string) (S, Effects[M])
	// Recover runs when the node restarts. It gets the variables as they were, and returns those that survive. The node
	// no longer waits or is inside, and its timers have stopped. Without Recover, a restart runs Init.
	Recover Handler[S, M]
	// Cancel runs when the client has given up its waiting request. A scope can have cancellations only if it is set.
	Cancel Handler[S, M]
	// Down runs when the node learns that the given neighbour has crashed. The notice travels behind that neighbour's
	// last messages, and is never wrong. Model a suspicion that can be wrong with a timer.
	Down func(Node, S, NodeID) (S, Effects[M])
	// Settle runs after every handler but Init, as part of the same step.
	Settle Handler[S, M]
	// Actions lists what the node may do of its own accord: a free choice, or one part of a handler that is not
	// atomic. An action that changes nothing is no step.
	Actions func(Node, S) []Action[S, M]
	// Ticket returns the timestamp of the request that waits or is being served. It turns on the property
	// timestamp-order.
	Ticket func(Node, S) Timestamp
	// Token returns the fencing token of a node that is inside. It turns on the property fencing.
	Token func(Node, S) Timestamp
	// Invariants are the algorithm's own properties, by name. Each returns an error that says what is wrong with a
	// state, or nil.
	Invariants map[string]func(View[S, M]) error
	// Reachable names states that some run must reach. Each is a property, violated if no state of the scope fits.
	// Use one to show that an invariant is not vacuous.
	Reachable map[string]func(View[S, M]) bool
	// Bounds keep a growing counter finite, as a scope's MaxClock does for clocks. A step that leads to variables for
	// which one returns false is not taken, and every verdict names the bounds that cut a step.
	Bounds map[string]func(Node, S) bool
	// Accepts returns the reason why the algorithm cannot run on a topology, or nil. See [NeedsComplete].
	Accepts func(Topology) error
	// Pipelines says that a client may ask again before its last request is done.
	Pipelines bool
	// Servers is how many nodes, from node 0 on, are servers. A server has no client, so it never asks or enters.
	Servers int
	// Capacity is how many nodes may be inside at once. 0 means 1, or with Shared, any number.
	Capacity int
	// Shared says that the client makes each request shared or exclusive, as it likes: see [Node.Shared]. Shared holders
	// may be inside together, but an exclusive holder must be alone. It cannot be combined with Pipelines.
	Shared bool
	// Promises names the built-in properties that the algorithm claims, such as "mutex". The others are checked only
	// when they are asked for. If it is empty, the algorithm claims them all.
	Promises []string
	// Rule is the rule for entering, as a clause that follows "a node enters when". Stories and pages quote it.
	Rule string
	// Needs applies the Rule to a node that waits, so that a counterexample can say why the node is stuck, or what let
	// it in. It may read the whole state, since no search calls it and no verdict depends on it. For a step that
	// enters, it gets the variables that the handler returned, before Settle.
	Needs func(View[S, M], Node, S) []Need[M]
	// Describe gives the part of a node that never changes, as a short phrase such as "quorum {0, 1}". Stories and pages
	// show it beside the node's variables. It may return "".
	Describe func(Node) string
	// Summary describes the algorithm in one line, for lists.
	Summary string
}

// An Action is a step that a node may take of its own accord. Traces refer to it by Name, which must differ from those
// of the other actions offered with it.
type Action[S, M any] struct {
	Name string
	Do   Handler[S, M]
	// Optional marks an action that models a mishap, such as a lost connection. Like a fault, it may happen but never
	// has to: fairness does not force it, and a state in which only optional actions are possible can be a deadlock.
	Optional bool
}

// An Algorithm is a named Spec, in the form that the checker, the command and traces deal in.
type Algorithm machine.Handle

// Name returns the name that was given to [Define].
func (a Algorithm) Name() string { return machine.Of(a).Name }

// Summary returns the Spec's Summary.
func (a Algorithm) Summary() string { return machine.Of(a).Summary }

// Pipelines reports whether a client may ask again before its last request is done.
func (a Algorithm) Pipelines() bool { return machine.Of(a).Pipelines }

// Servers returns how many of the first nodes are servers.
func (a Algorithm) Servers() int { return machine.Of(a).Servers }
