package model

import (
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

// A need is a [Need] without its type.
type need struct {
	what   string
	from   NodeSet
	met    bool
	note   string
	behind NodeSet
	metBy  any
	routed bool
}

func (f *functions) Explain(graph *topology.Graph, state machine.View, id int, entry *machine.Trigger) (needs []machine.Need) {
	c := f.newCall()
	local := state.Local(id)
	if entry != nil {
		f.react(c, graph, &local, entry)
		local.Vars = c.vars.Encode("")
		local.Inside = false
	}
	v := view{functions: f, graph: graph, state: withLocal{state, local}}
	waiter := NodeID(id)
	c.vars.Decode(local.Vars)
	for _, n := range f.needs(f.spec.Needs, v, v.node(waiter), c.vars.Data) {
		plain := machine.Need{What: n.what, From: n.from.ids(), Met: n.met, Note: n.note, Behind: n.behind.ids()}
		switch {
		case n.met || isNil(n.metBy):
		case entry == nil:
			plain.Coming = f.coming(n, v, waiter)
		case entry.Kind == machine.Receive && n.travelsOn(NodeID(entry.From), waiter, waiter):
			// A handler may enter on a message and keep no record of it.
			c.message.Decode(entry.Message)
			plain.Met = f.meets(n.metBy, c.message.Data)
		}
		needs = append(needs, plain)
	}
	f.calls.Put(c)
	return needs
}

// travelsOn reports whether a message that meets the need of a waiting node can be on the link between two nodes.
func (n need) travelsOn(from, to, waiter NodeID) bool {
	return n.routed || to == waiter && (n.from.IsEmpty() || n.from.Has(from))
}

func (f *functions) coming(n need, v view, waiter NodeID) machine.Coming {
	isNoHelp := func(message any) bool { return !f.meets(n.metBy, message) }
	for from := range NodeID(v.graph.Size()) {
		for to := range NodeID(v.graph.Size()) {
			if n.travelsOn(from, to, waiter) && !v.eachOnLink(from, to, isNoHelp) {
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
