package tables

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"sync/atomic"

	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/checker/internal/parallel"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// This file serves a search that takes two states as one if they differ only in the ids of interchangeable nodes. It
// renames the ids in the tables' values, and it checks that every handler answers alike under every such renaming.

// MostSymmetric is the most nodes that a Permutation can rename.
const MostSymmetric = 8

// A Symmetry says which nodes are taken to be interchangeable.
type Symmetry struct {
	// Classes has each set of two or more interchangeable nodes, in order of id.
	Classes [][]int
	// PlainServerIDs says that a server's id is renamed only in a set. That suits an algorithm in which a NodeID of 0,
	// which is a server's, stands for no client.
	PlainServerIDs bool
}

// A Permutation renames nodes. It has four bits for each, which hold the old id xor the new, so 0 changes nothing.
type Permutation uint32

// At returns a node's new id.
func (p Permutation) At(node int) int { return node ^ int(p>>(4*node)&7) }

// With returns the permutation with one more node, which it has so far left alone, renamed.
func (p Permutation) With(node, to int) Permutation { return p | Permutation(node^to)<<(4*node) }

func (t *Tables) renamer(to func(node int) int) value.Renamer {
	return func(id int, inSet bool) int {
		if id < 0 || id >= len(t.nodes) || !inSet && t.Symmetry.PlainServerIDs && id < t.System.Servers {
			return id
		}
		return to(id)
	}
}

func (t *Tables) renameMessage(v value.Value, to func(node int) int) value.Value {
	if v == machine.Notice {
		return v
	}
	return t.System.RenameMessage(v, t.renamer(to))
}

// RenameMessage returns a message with its node ids renamed.
func (t *Tables) RenameMessage(v value.Value, p Permutation) value.Value {
	return t.renameMessage(v, p.At)
}

// A Profile describes a node's state, or the contents of a link, without the ids of interchangeable nodes.
type Profile struct {
	// Toward has, for each node, a hash of the data with that node singled out. It depends on no number in the tables.
	Toward [MostSymmetric]uint64

	mentioned Permutation // all four bits of each node whose id is in the data
}

// profileOf takes a function that hashes the data after a renaming.
func (t *Tables) profileOf(hashAfter func(to func(node int) int) uint64) *Profile {
	const singledOut = 255
	profile := new(Profile)
	for node := range t.nodes {
		profile.Toward[node] = hashAfter(func(id int) int {
			profile.mentioned |= 0xf << (4 * id)
			if id == node {
				return singledOut
			}
			if at := slices.IndexFunc(t.Symmetry.Classes, func(class []int) bool { return slices.Contains(class, id) }); at >= 0 {
				return t.Symmetry.Classes[at][0]
			}
			return id
		})
	}
	return profile
}

func hashOf(parts ...any) uint64 {
	h := fnv.New64a()
	fmt.Fprint(h, parts...)
	return h.Sum64()
}

// LocalProfile returns the profile of a node's state.
func (t *Tables) LocalProfile(node int, id LocalID) *Profile {
	local := t.Local(node, id)
	if known := local.profile.Load(); known != nil {
		return known
	}
	n := t.stateOf(node, id)
	local.profile.Store(t.profileOf(func(to func(int) int) uint64 {
		if id == Crashed {
			return 0
		}
		return hashOf(t.System.RenameVariables(n.Vars, t.renamer(to)), n.Waiting, n.Inside, n.Shared, n.timers, n.paused)
	}))
	return local.profile.Load()
}

// ContentsProfile returns the profile of the contents of a link.
func (t *Tables) ContentsProfile(id ContentsID) *Profile {
	contents := t.Contents(id)
	if known := contents.profile.Load(); known != nil {
		return known
	}
	contents.profile.Store(t.profileOf(func(to func(int) int) (sum uint64) {
		for place, m := range contents.Messages {
			sum += hashOf(t.renameMessage(t.Message(m), to), t.Age(m), m&Marked, place*column.OneIf(!t.reorders))
		}
		return sum
	}))
	return contents.profile.Load()
}

// RenameLocal returns a node's state with its ids renamed, as a state of the node p.At(node).
func (t *Tables) RenameLocal(node int, id LocalID, p Permutation) LocalID {
	p &= t.LocalProfile(node, id).mentioned | 0xf<<(4*node)
	if p == 0 || id == Crashed {
		return id
	}
	key := uint64(p)<<32 | uint64(id)
	if known, ok := t.nodes[node].renamings.get(key); ok {
		return LocalID(known)
	}
	t.fills.Add(1)
	n := t.stateOf(node, id)
	n.Node, n.Vars = p.At(node), t.System.RenameVariables(n.Vars, t.renamer(p.At))
	renamed := t.localID(n)
	t.nodes[node].renamings.put(key, uint64(renamed))
	return renamed
}

// RenameContents returns the contents of a link with their ids renamed.
func (t *Tables) RenameContents(id ContentsID, p Permutation) ContentsID {
	p &= t.ContentsProfile(id).mentioned
	if p == 0 {
		return id
	}
	return t.rewrite(&t.renamings, uint64(p)<<32|uint64(id), id, func(m *message) { m.Value = t.RenameMessage(m.Value, p) })
}

type asked struct {
	node int
	Question
}

// noteAsked keeps a question for Asymmetries to check.
func (t *Tables) noteAsked(node int, q Question) {
	if t.Symmetry.Classes != nil {
		t.lock.Lock()
		t.asked = append(t.asked, asked{node, q})
		t.lock.Unlock()
	}
}

// Asymmetries checks each question that has been asked since its last call. To swap two nodes that follow each other in
// a class, first in the question and then in the answer, must give that answer back. The swapped questions are checked in
// their turn, which covers every permutation of the classes. Asymmetries returns the later node of each swap that fails.
// No search may be running, and the result means nothing if the tables have Halted.
func (t *Tables) Asymmetries(workers int) (failed []int) {
	// The work goes in whole rounds, so that the result does not depend on the order in which workers asked.
	for len(t.asked) > 0 && failed == nil && t.Halted() == nil {
		round := t.asked
		t.asked = nil
		for _, class := range t.Symmetry.Classes {
			for i, node := range class[1:] {
				commutes := t.allCommute(round, Permutation(0).With(node, class[i]).With(class[i], node), workers)
				if !commutes {
					failed = append(failed, node)
				}
			}
		}
	}
	return failed
}

// allCommute asks every question even after one has failed, so that the tables do not depend on which came first.
func (t *Tables) allCommute(questions []asked, p Permutation, workers int) bool {
	var fails atomic.Bool
	parallel.Range(workers, 0, int64(len(questions)), 64, func(_ int, from, to uint32) {
		for _, q := range questions[from:to] {
			if !t.commutes(q, p) {
				fails.Store(true)
			}
		}
	})
	return !fails.Load()
}

func (t *Tables) commutes(q asked, p Permutation) bool {
	node, event := q.node, q.event()
	if event&1 == 1 {
		m := *t.messages.at(uint32(event >> 10))
		m.Value = t.RenameMessage(m.Value, p)
		event = ReceiveEvent(uint8(p.At(int(uint8(event>>1)))), t.addMessage(m))
	}
	answer, otherAnswer := t.Answer(node, q.Question), t.Answer(p.At(node), Ask(t.RenameLocal(node, q.Local(), p), event))
	after, otherAfter, otherID := answer.After(), otherAnswer.After(), otherAnswer.Effect()
	effect, other := *t.Effect(answer.Effect()), t.Effect(otherID)
	if effect.Error != nil || other.Error != nil {
		return effect.Error != nil && other.Error != nil // Their reasons name different nodes.
	}
	effect.Sends = slices.Clone(effect.Sends)
	for i, send := range effect.Sends {
		effect.Sends[i] = Send{uint8(p.At(int(send.To))), t.MessageID(t.RenameMessage(t.Message(send.Message), p))}
	}
	slices.SortStableFunc(effect.Sends, func(a, b Send) int { return cmp.Compare(a.To, b.To) })
	return t.addEffect(effect) == otherID && t.RenameLocal(node, after, p) == otherAfter && t.sameTraits(node, after, p.At(node), otherAfter)
}

func (t *Tables) sameTraits(node int, id LocalID, otherNode int, other LocalID) bool {
	fails := func(node int, id LocalID) bool {
		return t.Local(node, id).Extra != nil && t.Local(node, id).Extra.failure != nil
	}
	a, b := t.traitsOf(node, id), t.traitsOf(otherNode, other)
	return slices.Equal(a.Actions, b.Actions) && slices.Equal(a.Optional, b.Optional) && a.Ticket == b.Ticket && a.Token == b.Token &&
		a.Beyond == b.Beyond && fails(node, id) == fails(otherNode, other)
}
