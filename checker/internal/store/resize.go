package store

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/checker/internal/parallel"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
)

func (s *Set) inParallel(start, end int64, work func(from, to uint32)) {
	parallel.Range(s.workers, start, end, 2048, func(_ int, from, to uint32) { work(from, to) })
}

// MakeRoom grows the set until it takes that many more states. If it fails, the set is still whole.
func (s *Set) MakeRoom(more int64) error {
	need := s.claimed.Load() + more
	if need > MostStates {
		return ErrTooMany
	}
	archived := s.Archived()
	if recent := need - archived; recent > int64(len(s.states.Data)/s.words) {
		// Growing costs nothing but the pause, so large arrays take small steps and waste little of the budget.
		step := max(recent/16, min(recent, 1<<17/int64(s.words)))
		if err := s.states.Grow(s.budget, int(recent+step)*s.words); err != nil {
			return err
		}
	}
	if need > capacity(len(s.slots.Data)) {
		if err := s.growSlots(need); err != nil {
			return err
		}
	}
	s.room = min(archived+int64(len(s.states.Data)/s.words), capacity(len(s.slots.Data)))
	return nil
}

// fullest is the greatest share of a table's slots that are used.
const fullest = 13.0 / 16

// capacity returns how many states a table takes.
func capacity(slots int) int64 { return int64(float64(slots) * fullest) }

func (s *Set) growSlots(need int64) error {
	old := int64(len(s.slots.Data))
	size := max(2*old, 2*need)
	if old < 1<<23 {
		size = max(4*old, 2*need)
	}
	// There is no use in slots for more states than will fit, if those to come take as much memory as those so far.
	bytesPerState := float64(memory.InUse()-4*old)/float64(need) + 4/fullest
	mostStates := max(float64(s.budget)/bytesPerState, 1.1*float64(need))
	size = int64(min(float64(size), mostStates/fullest+lineSlots, 2*MostStates))
	size += -size & (lineSlots - 1)
	if err := s.slots.Grow(s.budget, int(size)); err != nil {
		return err
	}
	s.indexMask = uint32(1<<bits.Len64(uint64(capacity(int(size)))) - 1)
	s.rehash(old)
	return nil
}

// rehash fills the table afresh from the states. Only its first slots, up to dirty, have been written before.
func (s *Set) rehash(dirty int64) {
	slots, archived := s.slots.Data, s.archive.count
	s.inParallel(0, dirty, func(from, to uint32) { clear(slots[from:to]) })
	cursors := make([]Cursor, s.workers)
	enter := func(c *Cursor, states []uint64, first uint32) {
		s.locate(c, states)
		memory.Ahead(slots, 1, c.positions, func(from, to int) {
			for i := from; i < to; i++ {
				start, slot := c.positions[i], s.tag(c.hashes[i])|(first+uint32(i)+1)
				for position := start; atomic.LoadUint32(&slots[position]) != 0 || !atomic.CompareAndSwapUint32(&slots[position], 0, slot); {
					position = onward(position, start, len(slots))
				}
			}
		})
	}
	parallel.Range(s.workers, 0, int64(archived), batchSize, func(worker int, from, to uint32) {
		c := &cursors[worker]
		c.found = column.Count(column.Sized(c.found, int(to-from)), from)
		enter(c, s.archive.unpack(&c.unpacker, c.found, s.words), from)
	})
	parallel.Range(s.workers, int64(archived), s.Len(), batchSize, func(worker int, from, to uint32) {
		enter(&cursors[worker], s.Range(int64(from), int64(to)), from)
	})
}

// Repack gives every state a new form, which has at least as many words as the old one. Convert gets zeroed words to
// write into, and must only move bits, since it is also applied to the parts of archived states. If there is no memory
// for it, the set stays as it was.
func (s *Set) Repack(wide int, convert func(from, into []uint64)) error {
	sets := append(slices.Clone(s.archive.parts), s)
	for _, set := range sets {
		if err := set.states.Grow(s.budget, int(set.Len()-set.Archived())*wide); err != nil {
			return err
		}
	}
	for _, set := range sets {
		set.convert(wide, convert)
	}
	return nil
}

func (s *Set) convert(wide int, convert func(from, into []uint64)) {
	count, narrow := s.Len()-s.Archived(), s.words
	move := func(from, to uint32) {
		old := make([]uint64, narrow)
		for index := int(to) - 1; index >= int(from); index-- {
			copy(old, s.states.Data[index*narrow:])
			into := s.states.Data[index*wide : (index+1)*wide]
			clear(into)
			convert(old, into)
		}
	}
	// States move up in place, in waves from the top. A wave lands wholly above itself, so its parts are independent.
	for end := count; end > 0; {
		start := min((end*int64(narrow)+int64(wide)-1)/int64(wide), end-1)
		if narrow == wide {
			start = 0
		}
		s.inParallel(start, end, move)
		end = start
	}
	s.words, s.room = wide, 0
	s.rehash(int64(len(s.slots.Data)))
}
