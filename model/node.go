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
	servers               uint8
	asked, inside, shared bool
}

func nodeAt(graph *topology.Graph, servers int, local machine.Local) Node {
	asked := local.Waiting > 0
	return Node{NodeID(local.Node), graph, uint8(servers), asked, local.Inside, local.Shared && (asked || local.Inside)}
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
