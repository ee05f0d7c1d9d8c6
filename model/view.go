package model

import (
	"iter"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A View is one state of the whole system, as an invariant sees it. It is valid during that call only.
type View[S, M any] struct {
	_    [0]*S // These keep the View of one algorithm from being converted to that of another.
	_    [0]*M
	view view
}

// Topology returns the graph of links.
func (v View[S, M]) Topology() Topology { return Topology{v.view.graph} }

// Nodes yields each node that has not crashed, with a copy of its variables, in order of id.
//
//go:noinline
func (v View[S, M]) Nodes() iter.Seq2[Node, S] {
	return func(yield func(Node, S) bool) {
		v.view.eachNode(func(n Node, vars any) bool { return yield(n, *vars.(*S)) })
	}
}

// Node returns one node's client and place. One that has crashed neither waits nor is inside.
func (v View[S, M]) Node(id NodeID) Node { return v.view.node(id) }

// Vars returns a copy of one node's variables, or the zero value if it has crashed.
func (v View[S, M]) Vars(id NodeID) (vars S) {
	if v.view.withVars(id, func(found any) { vars = *found.(*S) }) {
		return vars
	}
	return value.Copy(vars)
}

// Crashed reports whether a node has crashed.
func (v View[S, M]) Crashed(id NodeID) bool { return v.view.crashed(id) }

// Link returns the messages in flight from one node to another. They are oldest first on a FIFO network. On one that
// reorders, their order means nothing. The notice of a crash is not a message.
//
//go:noinline
func (v View[S, M]) Link(from, to NodeID) (messages []M) {
	v.view.eachOnLink(from, to, func(message any) bool {
		messages = append(messages, *message.(*M))
		return true
	})
	return messages
}

// InFlight yields every message in flight, on any link.
//
//go:noinline
func (v View[S, M]) InFlight() iter.Seq[M] {
	return func(yield func(M) bool) {
		v.view.eachInFlight(func(message any) bool { return yield(*message.(*M)) })
	}
}

// A view is a [View] without its types. The pointers that its methods give out are valid until the next is given.
type view struct {
	functions *functions
	graph     *topology.Graph
	state     machine.View
	lens      lens // nil, unless this is the view of a variant's base
}

// A lens finds a base algorithm's part of a variant's data.
type lens interface {
	vars(outer any) any
	// message returns nil for a message that is not the base's.
	message(outer any) any
}

func (v view) node(id NodeID) Node {
	return nodeAt(v.graph, v.functions.spec.Servers, v.state.Local(int(id)))
}

func (v view) crashed(id NodeID) bool { return v.state.Local(int(id)).Vars == "" }

func (v view) decodeVars(cell *value.Cell, encoded value.Value) any {
	cell.Decode(encoded)
	if v.lens != nil {
		return v.lens.vars(cell.Data)
	}
	return cell.Data
}

// withVars reports false if the node has crashed.
func (v view) withVars(id NodeID, use func(vars any)) bool {
	encoded := v.state.Local(int(id)).Vars
	if encoded == "" {
		return false
	}
	cell := v.functions.vars.Cell()
	use(v.decodeVars(cell, encoded))
	cell.Release()
	return true
}

func (v view) eachNode(yield func(n Node, vars any) bool) {
	cell := v.functions.vars.Cell()
	for id := range v.graph.Size() {
		local := v.state.Local(id)
		if local.Vars == "" {
			continue
		}
		if !yield(nodeAt(v.graph, v.functions.spec.Servers, local), v.decodeVars(cell, local.Vars)) {
			break
		}
	}
	cell.Release()
}

// eachOnLink reports whether yield took every message.
func (v view) eachOnLink(from, to NodeID, yield func(message any) bool) bool {
	link := v.state.Link(int(from), int(to))
	if len(link) == 0 {
		return true
	}
	cell := v.functions.messages.Cell()
	defer cell.Release()
	for _, encoded := range link {
		if encoded == machine.Notice {
			continue
		}
		cell.Decode(encoded)
		message := cell.Data
		if v.lens != nil {
			message = v.lens.message(message)
		}
		if message != nil && !yield(message) {
			return false
		}
	}
	return true
}

func (v view) eachInFlight(yield func(message any) bool) {
	for from := range NodeID(v.graph.Size()) {
		receivers := Topology{v.graph}.Neighbours(from)
		receivers.Add(from)
		for to := range receivers.All() {
			if !v.eachOnLink(from, to, yield) {
				return
			}
		}
	}
}
