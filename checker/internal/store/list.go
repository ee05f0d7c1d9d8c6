package store

import (
	"math/bits"
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/column"
)

// A List is a small set of states, for one goroutine. It keeps the order in which they were added, and is cheap to empty.
type List struct {
	words  int
	count  int
	states []uint64
	slots  []int32 // an index plus one; at most half are used
}

// Reset empties the list, for states of that many words. It expects about as many as it had.
func (l *List) Reset(words int) {
	const fewestSlots = 16
	l.slots = column.Sized(l.slots, max(fewestSlots, 4<<bits.Len(uint(l.count))))
	clear(l.slots)
	l.words = words
	l.count = 0
	l.states = l.states[:0]
}

// Len counts the states.
func (l *List) Len() int { return l.count }

// At returns the state that was added after i others.
func (l *List) At(i int) []uint64 { return l.states[i*l.words : (i+1)*l.words] }

// Add adds a state unless it is there, and reports whether it was new.
func (l *List) Add(state []uint64) bool {
	before := l.count
	return l.Index(state) == before
}

// Index adds a state unless it is there, and returns its place.
func (l *List) Index(state []uint64) int {
	slot := l.slotOf(state)
	if *slot != 0 {
		return int(*slot) - 1
	}
	l.states = append(l.states, state...)
	l.count++
	*slot = int32(l.count)
	if 2*l.count > len(l.slots) {
		l.slots = column.Sized(l.slots, 4*len(l.slots))
		clear(l.slots)
		for i := range l.count {
			*l.slotOf(l.At(i)) = int32(i + 1)
		}
	}
	return l.count - 1
}

func (l *List) slotOf(state []uint64) *int32 {
	for position := int(Hash(state) >> 40); ; position++ {
		if slot := &l.slots[position&(len(l.slots)-1)]; *slot == 0 || slices.Equal(l.At(int(*slot-1)), state) {
			return slot
		}
	}
}
