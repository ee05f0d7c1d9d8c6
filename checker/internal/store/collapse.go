package store

import (
	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/checker/internal/parallel"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
)

// MostParts is the most parts into which a state can be cut. More would take longer to put together again.
const MostParts = 4

// Archivable returns the bytes that the states below an index would take if none were archived. It returns 0 where the
// archive saves nothing: for states of one word, and if nearly every state has had parts of its own.
func (s *Set) Archivable(below int64) int64 {
	if s.words == 1 || !s.archivePays() {
		return 0
	}
	return below * int64(8*s.words)
}

// archivePays allows for a small loss, since the first states bring the most new parts.
func (s *Set) archivePays() bool {
	return s.archive.bytes()-s.Archived()*int64(8*s.words) <= int64(s.budget)/32
}

// Archive lets the set compress the states below an index, which makes them slower to reach. Each of the masks picks a
// part of a state, and the bits that none picks are one more part. Every call must give the same number of masks,
// fewer than MostParts. Archive stops where it has no memory to work in, or takes more than it saves.
func (s *Set) Archive(below int64, masks [][]uint64) {
	a, size := &s.archive, int64(1)<<s.archive.segmentBits
	if s.Archived()+size > below {
		return
	}
	all := withRest(masks, s.words)
	for len(a.parts) < len(all) {
		a.parts = append(a.parts, New(make([]uint64, s.words), s.workers, s.budget))
	}
	var numbers memory.Array[uint32]
	defer numbers.Free()
	if numbers.Grow(s.budget, int(size)*len(all)) != nil {
		return
	}
	kept := s.Range(s.Archived(), s.Len())
	for s.Archived()+size <= below && s.archivePays() && s.numberParts(kept, all, numbers.Data) == nil && s.addSegment(numbers.Data) == nil {
		kept = kept[int(size)*s.words:]
	}
	// The next level is likely to need about as much room as this one.
	if copy(s.states.Data, kept); len(s.states.Data) > 3*len(kept) {
		s.states.Shrink(2 * len(kept))
		s.room = 0
	}
}

// withRest adds a mask of the bits that the others leave out, so that no bit of a state can be lost.
func withRest(masks [][]uint64, words int) [][]uint64 {
	rest := make([]uint64, words)
	for _, mask := range masks {
		for i, bits := range mask {
			rest[i] |= bits
		}
	}
	for i := range rest {
		rest[i] = ^rest[i]
	}
	return append(masks, rest)
}

// numberParts finds the numbers of the parts of one segment's states. Nearly all of them are known, so the workers
// look them up together, and the few new ones are added afterwards. The numbers are in order of part, so that the
// workers need only one part's table in their caches at a time.
func (s *Set) numberParts(states []uint64, masks [][]uint64, numbers []uint32) error {
	size, parts := 1<<s.archive.segmentBits, s.archive.parts
	batch, cursors := min(size, batchSize), make([]Cursor, s.workers)
	parallel.Range(s.workers, 0, int64(len(numbers)), int64(min(size, 16*batch)), func(worker int, from, to uint32) {
		some := column.Sized(cursors[worker].unpacked, batch*s.words)
		cursors[worker].unpacked = some // A set of parts has no archive, so FindAll leaves this alone.
		for at := int(from); at < int(to); at += batch {
			cut(some, states[at%size*s.words:], masks[at/size])
			copy(numbers[at:], parts[at/size].FindAll(&cursors[worker], some))
		}
	})
	part := make([]uint64, s.words)
	for p, known := range parts {
		for i, number := range numbers[p*size:][:size] {
			if number != Absent {
				continue
			}
			if err := known.MakeRoom(1); err != nil {
				return err
			}
			cut(part, states[i*s.words:], masks[p])
			numbers[p*size+i] = known.add(part, Hash(part), new(block))
		}
		if 2*known.Len() > capacity(len(known.slots.Data)) {
			_ = known.growSlots(2 * known.Len()) // A fuller table is only slower.
		}
	}
	return nil
}

// cut copies the bits that a mask picks from each of the first states.
//
//go:noinline
func cut(parts, states, mask []uint64) {
	states = states[:len(parts)]
	for word, bits := range mask {
		for at := uint(word); at < uint(len(parts)); at += uint(len(mask)) {
			parts[at] = states[at] & bits
		}
	}
}
