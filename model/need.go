package model

import (
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
)

// A Need is one condition of an algorithm's rule for entering, as it stands for one node. A story makes it a sentence:
// "node 0 needs What from From; Note, and none is on its way". Only What must be set.
type Need[M any] struct {
	// What is a noun phrase, such as "a reply later than 2".
	What string
	// From is the nodes that are to supply it.
	From NodeSet
	// Met says that the node has it. List such needs too: they tell what let a node in.
	Met bool
	// Note is a clause that says how things stand, such as "it holds only REPLY(2)".
	Note string
	// Behind is the nodes that this one really waits for, if they are not From: the holder of an arbiter's grant, say.
	Behind NodeSet
	// MetBy reports whether a message would meet the need. It is asked about the messages on the links into the node
	// from those in From, or from any node if From is empty.
	MetBy func(M) bool
	// Routed says that such a message may take several hops, so MetBy is asked about those on every link.
	Routed bool
}

func (f *functions[S, M]) Explain(graph *topology.Graph, state machine.View, id int, entry *machine.Trigger) (needs []machine.Need) {
	local := state.Local(id)
	if entry != nil {
		vars, _ := f.react(nodeAt(graph, f.spec.Servers, local), local.Vars, *entry)
		local.Vars, local.Inside = f.vars.Encode(&vars), false
	}
	view := View[S, M]{f, graph, f.spec.Servers, withLocal{state, local}}
	node := view.Node(NodeID(id))
	for _, need := range f.spec.Needs(view, node, f.vars.Decode(local.Vars)) {
		plain := machine.Need{What: need.What, From: need.From.ids(), Met: need.Met, Note: need.Note, Behind: need.Behind.ids()}
		switch {
		case need.Met || need.MetBy == nil:
		case entry == nil:
			plain.Coming = coming(need, view, node.id)
		case entry.Kind == machine.Receive && need.travelsOn(NodeID(entry.From), node.id, node.id):
			// A handler may enter on a message and keep no record of it.
			plain.Met = need.MetBy(f.messages.Decode(entry.Message))
		}
		needs = append(needs, plain)
	}
	return needs
}

// travelsOn reports whether a message that meets the need of a waiting node can be on the link between two nodes.
func (n Need[M]) travelsOn(from, to, waiter NodeID) bool {
	return n.Routed || to == waiter && (n.From.IsEmpty() || n.From.Has(from))
}

func coming[S, M any](n Need[M], view View[S, M], waiter NodeID) machine.Coming {
	nodes := view.Topology().Nodes()
	for from := range nodes.All() {
		for to := range nodes.All() {
			if n.travelsOn(from, to, waiter) && slices.ContainsFunc(view.Link(from, to), n.MetBy) {
				return machine.OnItsWay
			}
		}
	}
	return machine.NoneComing
}

// withLocal is a state in which one node is replaced.
type withLocal struct {
	machine.View
	local machine.Local
}

func (v withLocal) Local(node int) machine.Local {
	if node == v.local.Node {
		return v.local
	}
	return v.View.Local(node)
}

func (s NodeSet) ids() (ids []int) {
	for id := range s.All() {
		ids = append(ids, int(id))
	}
	return ids
}
