package store

import (
	"slices"
	"sync/atomic"

	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
)

// A look-up mostly waits for memory. So states are looked up in batches, and each stage fetches
// what it needs for one state while it works on those before.

// batchSize is the size of the batches that the set makes for itself.
const batchSize = 256

// A Cursor is what one goroutine needs to find and add states. The zero value is ready to use.
type Cursor struct {
	own block

	// For each state of the latest batch: its hash, the slot where its look-up stands, and its index or Absent.
	hashes           []uint64
	positions, found []uint32

	recent, old, absent selection
	unpacker

	_ [64]byte // keeps two cursors off one cache line
}

// A selection is some states of a batch: the number of each in the batch, and its place among some stored states.
type selection struct{ numbers, places []uint32 }

// choose selects the states whose index is in [first, first+count). The place of each is its index less first.
func (s *selection) choose(found []uint32, first, count uint32) {
	numbers, places, chosen := column.Sized(s.numbers, len(found)), column.Sized(s.places, len(found)), 0
	for i, index := range found {
		numbers[chosen], places[chosen] = uint32(i), index-first
		chosen += column.OneIf(index-first < count)
	}
	s.numbers, s.places = numbers[:chosen], places[:chosen]
}

// AddAll adds a batch of states that lie side by side. It returns the least index of those that were there before this
// batch, or false if there is no room for them all.
func (s *Set) AddAll(c *Cursor, states []uint64) (oldest uint32, ok bool) {
	if len(states) == 0 {
		return Absent, true
	}
	c.absent.choose(s.FindAll(c, states), Absent, 1) // those whose index is Absent
	for _, i := range c.absent.numbers {
		state, h := states[int(i)*s.words:][:s.words], c.hashes[i]
		if c.own.next == c.own.end && !s.claim(&c.own) {
			return 0, false
		}
		if !s.publish(state, s.tag(h), c.positions[i], &c.own) && s.add(state, h, &c.own) == Absent {
			return 0, false
		}
	}
	return slices.Min(c.found), true
}

// FindAll returns the index of each state of a batch, or Absent. The result is valid until the cursor's next use.
func (s *Set) FindAll(c *Cursor, states []uint64) []uint32 {
	s.locate(c, states)
	c.found = column.Sized(c.found, len(c.hashes))
	memory.Ahead(s.slots.Data, 1, c.positions, func(from, to int) {
		sift(s.slots.Data, s.indexMask, c.hashes[from:], c.positions[from:to], c.found[from:])
	})
	a := &s.archive
	c.recent.choose(c.found, a.count, Absent-a.count)
	if a.count > 0 {
		c.old.choose(c.found, 0, a.count)
		unpacked := a.unpack(&c.unpacker, c.old.places, s.words)
		s.confirm(c, states, selection{c.old.numbers, column.Count(c.old.places, 0)}, unpacked)
	}
	memory.Ahead(s.states.Data, s.words, c.recent.places, func(from, to int) {
		s.confirm(c, states, selection{c.recent.numbers[from:to], c.recent.places[from:to]}, s.states.Data)
	})
	return c.found
}

// locate finds the first slot to try for each state of a batch.
func (s *Set) locate(c *Cursor, states []uint64) {
	count := len(states) / s.words
	c.hashes, c.positions = column.Sized(c.hashes, count), column.Sized(c.positions, count)
	hashAll(c.hashes, states, s.words)
	homeAll(c.positions, c.hashes, len(s.slots.Data))
}

func homeAll(positions []uint32, hashes []uint64, slots int) {
	for i, h := range hashes[:len(positions)] {
		positions[i] = home(h, slots)
	}
}

// sift moves each position on to the first slot that is free or has the tag of its hash. The state in such a slot is
// probably the right one, and sift notes its index.
func sift(slots []uint32, indexMask uint32, hashes []uint64, positions, found []uint32) {
	hashes, found = hashes[:len(positions)], found[:len(positions)]
	for i, position := range positions {
		h := uint32(hashes[i])
		slot := atomic.LoadUint32(&slots[position])
		for slot^h > indexMask && slot != 0 {
			position = onward(position, positions[i], len(slots))
			slot = atomic.LoadUint32(&slots[position])
		}
		positions[i], found[i] = position, slot&indexMask-1
	}
}

// confirm compares some states of a batch with the stored ones that sift has found for them. Where another state only
// had the same tag, it looks further.
func (s *Set) confirm(c *Cursor, states []uint64, some selection, stored []uint64) {
	for {
		at := some.firstToDiffer(states, stored, s.words)
		if at == len(some.numbers) {
			return
		}
		i := some.numbers[at]
		c.found[i], c.positions[i] = s.probe(states[int(i)*s.words:][:s.words], c.hashes[i])
		some = selection{some.numbers[at+1:], some.places[at+1:]}
	}
}

func (s *selection) firstToDiffer(states, stored []uint64, words int) int {
	places := s.places[:len(s.numbers)]
	for i, number := range s.numbers {
		at, other := int(number)*words, int(places[i])*words
		for end := at + words; at < end; at, other = at+1, other+1 {
			if states[at] != stored[other] {
				return i
			}
		}
	}
	return len(s.numbers)
}
