package pairs

import (
	"math/bits"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// Only the order of the logical times is kept. The distinct times of a state, or of a rule, take the places 0, 1, 2 and
// so on, and each part of it knows which of those places are its own.

// places is a set of places in an order, with one bit for each.
type places uint64

func firstPlaces(count int) places { return 1<<count - 1 }

func (p places) count() int { return bits.OnesCount64(uint64(p)) }

func (p places) lowest() places { return p & -p }

// spread moves a set into a larger order, in which the places of its own order are those of onto.
func (p places) spread(onto places) (moved places) {
	for ; p != 0; p >>= 1 {
		if p&1 == 1 {
			moved |= onto.lowest()
		}
		onto &^= onto.lowest()
	}
	return moved
}

// squeeze moves a set into a smaller order, which has only the places of kept. It undoes spread.
func (p places) squeeze(kept places) (moved places) {
	for ; p != 0; p &^= p.lowest() {
		moved |= 1 << (kept & (p.lowest() - 1)).count()
	}
	return moved
}

// A timeline is some distinct logical times, in order. The place of each is its index.
type timeline []int64

func (t timeline) with(time int64) timeline {
	at, found := slices.BinarySearch(t, time)
	if found {
		return t
	}
	return slices.Insert(t, at, time)
}

func (t timeline) withTimesOf(v value.Value) timeline {
	for time := range v.Times() {
		t = t.with(time)
	}
	return t
}

func (t timeline) placeOf(time int64) int64 {
	at, _ := slices.BinarySearch(t, time)
	return int64(at)
}

// placesOf returns the places of some of the timeline's times.
func (t timeline) placesOf(some timeline) (p places) {
	for _, time := range some {
		p |= 1 << t.placeOf(time)
	}
	return p
}

// pick appends the times that are at some places.
func (t timeline) pick(onto timeline, p places) timeline {
	for ; p != 0; p &^= p.lowest() {
		onto = append(onto, t[bits.TrailingZeros64(uint64(p))])
	}
	return onto
}

func (t timeline) timeAt(place int64) int64 { return t[place] }

// An order is some places, of which a few are shared with another order.
type order struct {
	size   int
	shared places
}

// A merger is one order that contains two others. It gives the places that each of them takes.
type merger struct{ first, second places }

// mergers remembers the ways to merge two orders.
type mergers map[[2]order][]merger

// of lists every way to merge two orders so that their shared places meet. Each other place of one may fall before,
// on or after each other place of the other.
func (m mergers) of(first, second order) []merger {
	all, known := m[[2]order{first, second}]
	if !known {
		all = merge(nil, first, second, merger{}, 1)
		m[[2]order{first, second}] = all
	}
	return all
}

// merge lists the ways to finish a merger, whose next place is next, with what is left of the two orders.
func merge(all []merger, first, second order, begun merger, next places) []merger {
	if first.size == 0 && second.size == 0 {
		return append(all, begun)
	}
	if first.startsFree() {
		all = merge(all, first.rest(), second, merger{begun.first | next, begun.second}, next<<1)
	}
	if second.startsFree() {
		all = merge(all, first, second.rest(), merger{begun.first, begun.second | next}, next<<1)
	}
	tie := first.startsFree() && second.startsFree()
	if tie || first.startsShared() && second.startsShared() {
		all = merge(all, first.rest(), second.rest(), merger{begun.first | next, begun.second | next}, next<<1)
	}
	return all
}

func (o order) startsShared() bool { return o.shared&1 == 1 }
func (o order) startsFree() bool   { return o.size > 0 && !o.startsShared() }
func (o order) rest() order        { return order{o.size - 1, o.shared >> 1} }
