package successor

import (
	"math/bits"

	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
)

// Symmetry takes two states as one if they differ only in the ids of interchangeable nodes. Each successor is renamed so
// that the nodes of a class come in the order of a signature, which describes a node without using any such id.
//
// Two nodes can have one signature and still differ, so a few states are kept in more than one form. That costs states
// and nothing else: any renaming of a state is as good as the state. docs/reduction.md has the argument.

func mix(h uint64) uint64 {
	high, low := bits.Mul64(h^0x243f6a8885a308d3, 0x9e3779b97f4a7c15)
	return high ^ low
}

// signatures hashes each node together with how it stands to each other node.
func (n *normaliser) signatures(state []uint64) (refined [tables.MostSymmetric]uint64) {
	var own [tables.MostSymmetric]uint64
	var toward [tables.MostSymmetric][tables.MostSymmetric]uint64
	for i := range n.nodes {
		toward[i] = n.Tables.LocalProfile(i, n.nodes[i].localIn(state)).Toward
	}
	for i := range n.nodes {
		node := &n.nodes[i]
		for j := range node.inbox {
			if id, from := tables.ContentsID(node.inbox[j].get(state)), node.inbox[j].from; id != tables.Empty {
				profile := n.Tables.ContentsProfile(id)
				toward[from][i] += mix(profile.Toward[from] + 3*profile.Toward[i])
			}
		}
		watched := n.history == Overtaken && n.watched.get(state) == uint32(i)+1
		own[i] = mix(toward[i][i] + uint64(node.left.get(state))<<32 + uint64(node.mark.get(state))<<1 + uint64(column.OneIf(watched)))
	}
	for i := range n.nodes {
		for j := range n.nodes {
			refined[i] += mix(own[j] + 3*toward[i][j] + 5*toward[j][i])
		}
		refined[i] += own[i]
	}
	return refined
}

// sortNodes renames the nodes of a state, and returns how.
func (n *normaliser) sortNodes(state []uint64) (p tables.Permutation) {
	signatures := n.signatures(state)
	for _, class := range n.Tables.Symmetry.Classes {
		for _, node := range class {
			rank := 0
			for _, other := range class {
				rank += column.OneIf(signatures[other] < signatures[node] || signatures[other] == signatures[node] && other < node)
			}
			p = p.With(node, class[rank])
		}
	}
	if p == 0 {
		return 0
	}
	n.unsorted = append(n.unsorted[:0], state...)
	old := n.unsorted
	for i, mask := range n.linkBits {
		state[i] &^= mask
	}
	for i := range n.nodes {
		node, renamed := &n.nodes[i], &n.nodes[p.At(i)]
		n.set(state, &renamed.local, uint32(n.Tables.RenameLocal(i, node.localIn(old), p)))
		renamed.left.put(state, node.left.get(old))
		renamed.mark.put(state, node.mark.get(old))
		for j := range node.inbox {
			if id := tables.ContentsID(node.inbox[j].get(old)); id != tables.Empty {
				n.setLink(state, &n.nodes[p.At(int(node.inbox[j].from))], renamed.id, n.Tables.RenameContents(id, p))
			}
		}
	}
	if watched := n.watched.get(old); n.history == Overtaken && watched != 0 {
		n.watched.put(state, uint32(p.At(int(watched-1)))+1)
	}
	return p
}
