package tables

import (
	"math/bits"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// This file serves a search that caps the gaps between logical times. Its times stay small, so a set of them is a word
// with one bit for each.
//
// Times that are never compared need no common order. Where the tables keep an order for each node, the times that
// descend from one node's Init lie far from all others, and have a lane of the word to themselves. To compare two of
// different lanes is then a model error, which is how a wrong split is caught.

// Times is a set of logical times.
type Times uint64

// TooMany stands for a set in which some time does not fit its lane.
const TooMany = ^Times(0)

// MostOrders is the most nodes for which the tables can keep an order each.
const MostOrders = 8

const laneShift = value.LaneShift

// LaneWidth returns the number of bits in a lane of Times.
func (t *Tables) LaneWidth() int {
	if t.OrderPerNode {
		return 63 / len(t.nodes)
	}
	return 63
}

// SameOrder reports whether two times may be compared.
func SameOrder(a, b value.Stamp) bool { return a>>laneShift == b>>laneShift }

func (t *Tables) bitOf(time int64) Times {
	width, offset := int64(t.LaneWidth()), time&(1<<laneShift-1)
	if offset >= width {
		return TooMany
	}
	return 1 << (time>>laneShift*width + offset)
}

// A Retiming takes the earliest time of one set to the earliest of another, the second to the second, and so on. The
// zero value changes nothing.
type Retiming struct{ From, To Times }

// Image returns what becomes of some of the times in From.
func (r Retiming) Image(some Times) (image Times) {
	for from, to := r.From, r.To; some != 0; from, to = from&(from-1), to&(to-1) {
		if lowest := from & -from; some&lowest != 0 {
			some, image = some&^lowest, image|to&-to
		}
	}
	return image
}

// Replacer returns the retiming as a function of one time. That leaves a time outside From as it is.
func (t *Tables) Replacer(r Retiming) func(int64) int64 {
	return func(time int64) int64 {
		if bit := t.bitOf(time); bit != TooMany && bit&r.From != 0 {
			position := bits.TrailingZeros64(uint64(r.Image(bit)))
			return int64(position/t.LaneWidth())<<laneShift + int64(position%t.LaneWidth())
		}
		return time
	}
}

// timesKey returns a key for a memo, from a number and a set of times that is not empty.
func (t *Tables) timesKey(id uint32, times Times) uint64 {
	number, known := t.timeNumbers.get(uint64(times))
	if !known {
		isSame := func(other *Times) bool { return *other == times }
		number = uint64(t.timeSets.add(hash(0).and(uint64(times)), isSame, func(slot *Times) { *slot = times })) + 1
		t.timeNumbers.put(uint64(times), number)
	}
	return number<<32 | uint64(id)
}

// RetimeLocal returns a node's state after a retiming of a set that has all its times.
func (t *Tables) RetimeLocal(node int, id LocalID, r Retiming) LocalID {
	own := t.Local(node, id).Times
	if r = (Retiming{own, r.Image(own)}); r.From == r.To {
		return id
	}
	key := t.timesKey(uint32(id), r.To)
	if known, ok := t.nodes[node].shifts.get(key); ok {
		return LocalID(known)
	}
	return t.retimeLocal(node, id, key, t.Replacer(r))
}

// RetimeContents is RetimeLocal for the contents of a link.
func (t *Tables) RetimeContents(id ContentsID, r Retiming) ContentsID {
	own := t.Contents(id).Times
	if r = (Retiming{own, r.Image(own)}); r.From == r.To {
		return id
	}
	return t.rewrite(&t.shifts, t.timesKey(uint32(id), r.To), id, func(m *message) { m.Value = m.Retime(t.Replacer(r)) })
}

// Ticked returns the times from which the handler of a question, which has been answered, ticks a clock.
func (t *Tables) Ticked(node int, q Question) Times {
	if ticked, known := t.nodes[node].ticks.get(uint64(q)); known {
		return Times(ticked)
	}
	return 0
}

func (t *Tables) keepTicked(node int, q Question, from []int64) {
	var ticked Times
	for _, time := range from {
		ticked |= t.bitOf(time)
	}
	if ticked != 0 {
		t.nodes[node].ticks.put(uint64(q), uint64(ticked))
	}
}

// ErrNotCappable stops a search with capped gaps where the argument for it fails. The error is no mistake of the
// author's, and is never shown.
var ErrNotCappable = machine.ErrSeesSpacing

// swapsLanes reports whether an action puts a time of one lane in the place of another's, and changes no other variable.
// It then changes nothing if the two times are really equal.
func swapsLanes(n nodeState, trigger machine.Trigger, answer machine.Answer) bool {
	lanes := func(v value.Value) value.Value { return v.Retime(func(time int64) int64 { return time >> laneShift }) }
	return trigger.Kind == machine.Act && answer.Vars.Untimed() == n.Vars.Untimed() && lanes(answer.Vars) != lanes(n.Vars)
}
