package model

import (
	"errors"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/topology"
)

// A Topology is the connected graph of two-way links, with the routes, the spanning tree and the virtual ring on it.
type Topology struct{ graph *topology.Graph }

// NeedsComplete is the Spec.Accepts of an algorithm in which every node sends directly to every other.
func NeedsComplete(t Topology) error {
	for id := range t.Nodes().All() {
		if t.Neighbours(id).Len() < t.Size()-1 {
			return errors.New("it needs a link between every two nodes; use the topology \"complete\"")
		}
	}
	return nil
}

// Size returns the number of nodes.
func (t Topology) Size() int { return t.graph.Size() }

// Nodes returns every node.
func (t Topology) Nodes() (all NodeSet) {
	for id := range NodeID(t.Size()) {
		all.Add(id)
	}
	return all
}

// Neighbours returns the nodes that share a link with the given one.
func (t Topology) Neighbours(id NodeID) NodeSet { return NodeSet{t.graph.Neighbours(int(id))} }

// Distance returns the number of hops on a shortest path.
func (t Topology) Distance(from, to NodeID) int { return t.graph.Distance(int(from), int(to)) }

// NextHop returns the neighbour of from on a shortest path to to, the lowest on a tie. A node's next hop towards itself
// is itself.
func (t Topology) NextHop(from, to NodeID) NodeID { return NodeID(t.graph.NextHop(int(from), int(to))) }

// Parent returns a node's parent in the spanning tree, which is its next hop towards node 0. Node 0 is its own parent.
func (t Topology) Parent(id NodeID) NodeID { return NodeID(t.graph.Parent(int(id))) }

// TreeHop is NextHop along the spanning tree.
func (t Topology) TreeHop(from, to NodeID) NodeID { return NodeID(t.graph.TreeHop(int(from), int(to))) }

// Ring returns the virtual ring.
func (t Topology) Ring() Ring { return Ring{t.graph.Ring()} }

// A Ring is a cycle of positions, numbered from 0, in which each position's node is a neighbour of the next one's.
//
// It is the graph's first Hamiltonian cycle from node 0, in lexicographic order. If there is none, or the search for one
// gives up on a large graph, it is the depth-first tour of the spanning tree, children in order of id. The tour has
// 2(n−1) positions, and a node holds one for each visit.
type Ring struct{ nodes []int }

// Len returns the number of positions.
func (r Ring) Len() int { return len(r.nodes) }

// Node returns the node that holds a position.
func (r Ring) Node(position int) NodeID { return NodeID(r.nodes[position]) }

// Right returns the next position.
func (r Ring) Right(position int) int { return (position + 1) % r.Len() }

// Left returns the position before.
func (r Ring) Left(position int) int { return (position + r.Len() - 1) % r.Len() }

// Home returns a node's first position.
func (r Ring) Home(id NodeID) int { return slices.Index(r.nodes, int(id)) }
