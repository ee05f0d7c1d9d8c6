package maekawa

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

// quorums has each node's arbiters. If it is empty, they are those of the grid.
type quorums []model.NodeSet

func (q quorums) of(n model.Node) model.NodeSet {
	if len(q) > 0 {
		return q[n.ID()]
	}
	return rowAndColumn(n.ID(), model.NodeID(n.Topology().Size()))
}

func (q quorums) describe(n model.Node) string { return fmt.Sprint("quorum ", q.of(n)) }

// rowAndColumn lays the nodes out, row by row, in the smallest square that has room. Only the last row can be short, so
// of two nodes in different rows, the upper one's row always meets the lower one's column.
func rowAndColumn(id, nodes model.NodeID) (quorum model.NodeSet) {
	width := model.NodeID(1)
	for width*width < nodes {
		width++
	}
	for member := range nodes {
		sameRow := member/width == id/width
		sameColumn := member%width == id%width
		if sameRow || sameColumn {
			quorum.Add(member)
		}
	}
	return quorum
}

func (q quorums) accepts(t model.Topology) error {
	if len(q) > 0 && len(q) != t.Size() {
		return fmt.Errorf("its list of quorums has length %d; give one for each node", len(q))
	}
	for id, quorum := range q {
		if quorum.IsEmpty() {
			return fmt.Errorf("node %d's quorum is empty; give it an arbiter", id)
		}
		for member := range quorum.All() {
			if int(member) >= t.Size() {
				return fmt.Errorf("node %d's quorum %v has node %d; use nodes 0 to %d", id, quorum, member, t.Size()-1)
			}
		}
		for lower, other := range q[:id] {
			if !intersect(quorum, other) {
				return fmt.Errorf("the quorums of nodes %d and %d, %v and %v, do not intersect; give them an arbiter in common",
					lower, id, other, quorum)
			}
		}
	}
	return model.NeedsComplete(t)
}

func intersect(a, b model.NodeSet) bool { return a.Without(b) != a }
