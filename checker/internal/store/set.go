// Package store is the set of states that a search has found. A state is a few 64-bit words, which mean nothing here.
//
// States are kept in the order in which they were added, so an index names a state, and the states of one level of a
// breadth-first search lie side by side. The older ones can be compressed. They are always compared whole.
package store

import (
	"cmp"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
)

// MostStates is the size of the largest set.
const MostStates = 2_000_000_000

// ErrTooMany says that a set would pass MostStates.
var ErrTooMany = errors.New("more states than can be numbered")

// Absent is the index of a state that is not in the set.
const Absent = ^uint32(0)

// A Set holds states, and finds the index of each. It must be freed.
//
// Workers add states at the same time, without locks: each claims a block of indices, writes a state there, and
// publishes it with one compare-and-swap. The methods that move memory must be called while no worker runs.
type Set struct {
	// BlockSize is how many indices a Cursor claims at a time.
	BlockSize int64

	words   int
	archive archive
	states  memory.Array[uint64] // those that come after the archive's
	// slots is an open-addressed hash table. A slot has a state's index plus one, and bits of its hash in what is spare.
	slots     memory.Array[uint32]
	indexMask uint32
	room      int64 // how many states fit before the set has to grow
	workers   int
	budget    memory.Budget

	_       [64]byte // keeps the counter, which every worker writes, on a cache line of its own
	claimed atomic.Int64
	_       [64]byte
}

// A block is the indices that a Cursor has claimed and not yet filled.
type block struct{ next, end int64 }

// New returns a set that holds one state. It uses up to that many workers to move its memory.
func New(first []uint64, workers int, budget memory.Budget) *Set {
	const slots = 768
	s := &Set{BlockSize: 1, words: len(first), indexMask: 1<<10 - 1, room: 1, workers: workers, budget: budget}
	s.states.Data, s.slots.Data = make([]uint64, len(first)), make([]uint32, slots)
	s.archive.segmentBits = 16
	s.add(first, Hash(first), new(block))
	return s
}

// Archived counts the states in the archive.
func (s *Set) Archived() int64 { return int64(s.archive.count) }

// UseSmallSegments lets a test archive a small set. Nothing may be archived yet.
func (s *Set) UseSmallSegments() { s.archive.segmentBits = 2 }

// Len counts the states. While workers run, it also counts the indices that they have claimed and not filled.
func (s *Set) Len() int64 { return s.claimed.Load() }

// At returns the state that has an index. The caller must not change it.
func (s *Set) At(index uint32) []uint64 {
	if index >= s.archive.count {
		return s.recent(index)
	}
	return s.archive.unpackOne(index, make([]uint64, s.words))
}

// holds reports whether a state is the one at an index. Unlike At, it makes no garbage for a state of a usual size.
func (s *Set) holds(index uint32, state []uint64) bool {
	if index >= s.archive.count {
		return slices.Equal(s.recent(index), state)
	}
	var room [16]uint64
	return slices.Equal(s.archive.unpackOne(index, column.Sized(room[:], s.words)), state)
}

// recent returns the place of a state that is not archived.
func (s *Set) recent(index uint32) []uint64 {
	return s.states.Data[int(index-s.archive.count)*s.words:][:s.words]
}

// Range returns the states from one index up to another, side by side. None of them may be archived.
func (s *Set) Range(from, to int64) []uint64 {
	first := s.Archived()
	return s.states.Data[int(from-first)*s.words : int(to-first)*s.words]
}

func home(h uint64, slots int) uint32 { return uint32(h >> 32 * uint64(slots) >> 32) }
func (s *Set) tag(h uint64) uint32    { return uint32(h) &^ s.indexMask }

// lineSlots is the slots in a cache line. The table is a whole number of lines.
const lineSlots = 16

// onward returns the next slot to try, in a look-up that began at a start. It goes round one cache line before it takes
// the next.
func onward(position, start uint32, slots int) uint32 {
	position = position&^(lineSlots-1) | (position+1)&(lineSlots-1)
	if (position^start)&(lineSlots-1) == 0 {
		position += lineSlots
		if int(position) >= slots {
			position -= uint32(slots)
		}
	}
	return position
}

// probe returns the state's index, or else Absent and the free slot where it belongs.
func (s *Set) probe(state []uint64, h uint64) (index, position uint32) {
	slots, mask, tag := s.slots.Data, s.indexMask, s.tag(h)
	start := home(h, len(slots))
	for position = start; ; position = onward(position, start, len(slots)) {
		slot := atomic.LoadUint32(&slots[position])
		if slot == 0 {
			return Absent, position
		}
		if slot&^mask == tag && s.holds(slot&mask-1, state) {
			return slot&mask - 1, position
		}
	}
}

// add returns the state's index, whether it is new or not, or Absent if there is no room for it.
func (s *Set) add(state []uint64, h uint64, own *block) uint32 {
	for {
		index, position := s.probe(state, h)
		if index != Absent {
			return index
		}
		if own.next == own.end && !s.claim(own) {
			return Absent
		}
		if s.publish(state, s.tag(h), position, own) {
			return uint32(own.next - 1)
		}
	}
}

// publish stores a state in a block that has room, unless another worker has taken the slot.
func (s *Set) publish(state []uint64, tag, position uint32, own *block) bool {
	stored := s.recent(uint32(own.next))
	for i, word := range state { //nolint:staticcheck // For a few words, a loop is faster than a call of copy.
		stored[i] = word
	}
	won := atomic.CompareAndSwapUint32(&s.slots.Data[position], 0, tag|uint32(own.next+1))
	if won {
		own.next++
	}
	return won
}

func (s *Set) claim(own *block) bool {
	size := s.BlockSize
	for {
		start := s.claimed.Load()
		if start+size > s.room {
			return false
		}
		if s.claimed.CompareAndSwap(start, start+size) {
			*own = block{start, start + size}
			return true
		}
	}
}

// Compact takes back the indices that the cursors have claimed and not filled. It moves the last states into them, so
// that the indices are dense again.
func (s *Set) Compact(cursors []*Cursor) {
	gaps := make([]block, len(cursors))
	for i, c := range cursors {
		gaps[i], c.own = c.own, block{}
	}
	gaps = slices.DeleteFunc(gaps, func(b block) bool { return b.next == b.end })
	slices.SortFunc(gaps, func(a, b block) int { return cmp.Compare(a.next, b.next) })
	top := s.claimed.Load()
	for len(gaps) > 0 {
		if last := gaps[len(gaps)-1]; last.end == top {
			top, gaps = last.next, gaps[:len(gaps)-1]
			continue
		}
		top--
		state, gap := s.recent(uint32(top)), &gaps[0]
		h := Hash(state)
		_, position := s.probe(state, h)
		copy(s.recent(uint32(gap.next)), state)
		s.slots.Data[position] = s.tag(h) | uint32(gap.next+1)
		gap.next++
		if gap.next == gap.end {
			gaps = gaps[1:]
		}
	}
	s.claimed.Store(top)
}

// Free gives back the memory.
func (s *Set) Free() {
	s.archive.free()
	s.states.Free()
	s.slots.Free()
}
