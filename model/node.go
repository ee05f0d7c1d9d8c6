package model

import (
	"reflect"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// NodeID numbers the nodes from 0.
type NodeID int

func init() { value.NodeIDType = reflect.TypeFor[NodeID]() }

// A Node is what a handler knows besides its variables: who it is, where it is, and what its client is doing.
type Node struct {
	id                    NodeID
	graph                 *topology.Graph
	timers                *timerView // nil outside a handler
	servers               uint8
	asked, inside, shared bool
}

func nodeAt(graph *topology.Graph, servers int, local machine.Local) Node {
	asked := local.Waiting > 0
	return Node{
		id: NodeID(local.Node), graph: graph, servers: uint8(servers),
		asked: asked, inside: local.Inside, shared: local.Shared && (asked || local.Inside),
	}
}

// ID returns the node's own id.
func (n Node) ID() NodeID { return n.id }

// Waiting reports whether a request waits and the node is not in the critical section, which is when it may enter.
// It is already true in the Request handler.
func (n Node) Waiting() bool { return n.asked && !n.inside }

// Inside reports whether the node is in the critical section. It is already false in the Exit handler, and already
// true in a Settle that follows an entry.
func (n Node) Inside() bool { return n.inside }

// Shared reports whether the request that waits or is being served is a shared one. See [Spec.Shared].
func (n Node) Shared() bool { return n.shared }

// TicksLeft returns the ticks until the node's timer of that name is due. It returns 0 if the timer is due or is not
// running. A handler sees the timers as they were when it began, and Settle sees what the handler did to them.
//
// Only a handler, an action's Do and Settle may call it. Anywhere else it is a model error: have a timeout set a
// variable, and read that.
func (n Node) TicksLeft(name string) int {
	if n.timers == nil {
		panic(machine.Misuse("TicksLeft is called, which only a handler, an action's Do and Settle may do, " +
			"on the Node that they are given: have a timeout set a variable, and read that"))
	}
	for _, timer := range n.timers.changed {
		if timer.Name == name {
			return timer.Ticks
		}
	}
	for _, timer := range n.timers.running {
		if timer.Name == name && timer.Ticks > 0 {
			n.timers.read = true
			return timer.Ticks
		}
	}
	return 0
}

// A timerView is the timers of a node while a handler runs.
type timerView struct {
	running []machine.Timer
	changed []machine.Timer // by the handler that Settle follows
	read    bool            // TicksLeft has returned a number that a tick would have changed
}

// IsServer reports whether the node is one of the [Spec.Servers].
func (n Node) IsServer() bool { return n.id < NodeID(n.servers) }

// Servers returns every server.
func (n Node) Servers() (servers NodeSet) {
	for id := range NodeID(n.servers) {
		servers.Add(id)
	}
	return servers
}

// Clients returns every node that is not a server.
func (n Node) Clients() NodeSet { return n.Topology().Nodes().Without(n.Servers()) }

// Peers returns every other node.
func (n Node) Peers() NodeSet {
	peers := n.Topology().Nodes()
	peers.Remove(n.id)
	return peers
}

// Neighbours returns the other nodes that this one can send to.
func (n Node) Neighbours() NodeSet { return n.Topology().Neighbours(n.id) }

// NextHop returns the neighbour through which to reach a node. See [Topology.NextHop].
func (n Node) NextHop(to NodeID) NodeID { return n.Topology().NextHop(n.id, to) }

// Topology returns the graph of links.
func (n Node) Topology() Topology { return Topology{n.graph} }
