package model

import (
	"encoding/json"
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

const setCapacity = NodeID(64 * len(value.Bits{}))

// A NodeSet is a set of nodes. The zero value is empty, assignment copies it, and == compares it.
type NodeSet struct{ bits value.Bits }

// SetOf returns the set of the given nodes.
func SetOf(ids ...NodeID) (set NodeSet) {
	for _, id := range ids {
		set.Add(id)
	}
	return set
}

// Add puts a node in the set.
func (s *NodeSet) Add(id NodeID) {
	if id < 0 || id >= setCapacity {
		panic(machine.Misuse(fmt.Sprintf("%d is added to a NodeSet, but is no node's id", id)))
	}
	s.bits[id/64] |= 1 << (id % 64)
}

// AddAll puts every node of another set in this one.
func (s *NodeSet) AddAll(other NodeSet) {
	for i, word := range other.bits {
		s.bits[i] |= word
	}
}

// Remove takes a node out of the set, if it is there.
func (s *NodeSet) Remove(id NodeID) {
	if s.Has(id) {
		s.bits[id/64] &^= 1 << (id % 64)
	}
}

// Without returns the nodes of this set that are not in the other.
func (s NodeSet) Without(other NodeSet) NodeSet {
	for i, word := range other.bits {
		s.bits[i] &^= word
	}
	return s
}

// Has reports whether a node is in the set.
func (s NodeSet) Has(id NodeID) bool {
	return id >= 0 && id < setCapacity && s.bits[id/64]>>(id%64)&1 == 1
}

// Len returns the number of nodes in the set.
func (s NodeSet) Len() (count int) {
	for _, word := range s.bits {
		count += bits.OnesCount64(word)
	}
	return count
}

// IsEmpty reports whether the set has no node.
func (s NodeSet) IsEmpty() bool { return s == NodeSet{} }

// All yields the nodes in order of id.
func (s NodeSet) All() iter.Seq[NodeID] {
	return func(yield func(NodeID) bool) {
		for i, word := range s.bits {
			for ; word != 0; word &= word - 1 {
				if !yield(NodeID(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// String gives "{0, 2}".
func (s NodeSet) String() string {
	var ids []string
	for id := range s.All() {
		ids = append(ids, strconv.Itoa(int(id)))
	}
	return "{" + strings.Join(ids, ", ") + "}"
}

// MarshalJSON gives the ids as an array, in order.
func (s NodeSet) MarshalJSON() ([]byte, error) {
	return json.Marshal(slices.AppendSeq([]NodeID{}, s.All()))
}
