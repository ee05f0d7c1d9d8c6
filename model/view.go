package model

import (
	"iter"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A View is one state of the whole system, as an invariant sees it. It is valid during that call only.
type View[S, M any] struct {
	decoder decoder[S, M]
	graph   *topology.Graph
	servers int
	state   machine.View
}

// A decoder gives a View its data.
type decoder[S, M any] interface {
	decodeVars(value.Value) S
	// decodeMessage returns false for something on a link that is no message of this algorithm's.
	decodeMessage(value.Value) (M, bool)
}

// Topology returns the graph of links.
func (v View[S, M]) Topology() Topology { return Topology{v.graph} }

// Nodes yields each node that has not crashed, with a copy of its variables, in order of id.
func (v View[S, M]) Nodes() iter.Seq2[Node, S] {
	return func(yield func(Node, S) bool) {
		for id := range v.graph.Size() {
			local := v.state.Local(id)
			if local.Vars != "" && !yield(nodeAt(v.graph, v.servers, local), v.decoder.decodeVars(local.Vars)) {
				return
			}
		}
	}
}

// Node returns one node's client and place. One that has crashed neither waits nor is inside.
func (v View[S, M]) Node(id NodeID) Node { return nodeAt(v.graph, v.servers, v.state.Local(int(id))) }

// Vars returns a copy of one node's variables, or the zero value if it has crashed.
func (v View[S, M]) Vars(id NodeID) (vars S) {
	if encoded := v.state.Local(int(id)).Vars; encoded != "" {
		return v.decoder.decodeVars(encoded)
	}
	return value.Copy(vars)
}

// Crashed reports whether a node has crashed.
func (v View[S, M]) Crashed(id NodeID) bool { return v.state.Local(int(id)).Vars == "" }

// Link returns the messages in flight from one node to another. They are oldest first on a FIFO network. On one that
// reorders, their order means nothing. The notice of a crash is not a message.
func (v View[S, M]) Link(from, to NodeID) (messages []M) {
	for _, encoded := range v.state.Link(int(from), int(to)) {
		if message, ok := v.decoder.decodeMessage(encoded); ok {
			messages = append(messages, message)
		}
	}
	return messages
}

// InFlight yields every message in flight, on any link.
func (v View[S, M]) InFlight() iter.Seq[M] {
	return func(yield func(M) bool) {
		for from := range v.graph.Size() {
			receivers := v.Topology().Neighbours(NodeID(from))
			receivers.Add(NodeID(from))
			for to := range receivers.All() {
				for _, encoded := range v.state.Link(from, int(to)) {
					if message, ok := v.decoder.decodeMessage(encoded); ok && !yield(message) {
						return
					}
				}
			}
		}
	}
}
