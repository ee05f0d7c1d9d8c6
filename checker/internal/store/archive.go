package store

import (
	"encoding/binary"
	"math/bits"

	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
)

// An archive holds the older states of a Set in a fraction of the room, by what SPIN calls collapse compression. A
// state is cut into a few parts. The parts recur in many states, so each distinct part is kept once, and a state is
// just a row with the numbers of its parts. Nothing is lost, so states are still compared whole.
type archive struct {
	count       uint32 // of states, which are those with the lowest indices
	parts       []*Set // a part has the size of a state, with zeros in the bits of the other parts
	segments    []segment
	segmentBits uint8 // a segment has 1<<segmentBits rows
	rows        memory.Array[uint64]
	used        int // words of rows
}

// A segment is some rows that lie side by side, bit after bit. Each number in them has as many bits as the largest of
// its kind needed when the segment was made, so no row ever has to move.
type segment struct {
	start, rowBits uint64
	widths         [MostParts]uint8
}

// An unpacker is the buffers with which one goroutine reads archived states.
type unpacker struct {
	bits, unpacked []uint64
	widths         []uint32 // for each state, one byte for each part
	lines          []uint32
	numbers        [MostParts][]uint32
}

// unpack returns some states, side by side. They are valid until the unpacker's next use.
func (a *archive) unpack(u *unpacker, indices []uint32, words int) []uint64 {
	count := len(indices)
	u.bits, u.widths, u.unpacked = column.Sized(u.bits, count), column.Sized(u.widths, count), column.Sized(u.unpacked, count*words)
	for p := range a.parts {
		u.numbers[p] = column.Sized(u.numbers[p], count)
	}
	u.lines = column.Sized(u.lines, count)
	a.locate(indices, u.bits, u.widths, u.lines)
	memory.Ahead(a.rows.Data, 8, u.lines, func(from, to int) {
		for p := range a.parts {
			readNumbers(u.numbers[p][from:], a.rows.Data, u.bits[from:to], u.widths[from:])
		}
	})
	clear(u.unpacked)
	for p, known := range a.parts {
		memory.Ahead(known.states.Data, words, u.numbers[p], func(from, to int) {
			for word := range words {
				mergeAll(u.unpacked[from*words+word:], known.states.Data[word:], u.numbers[p][from:to], words)
			}
		})
	}
	return u.unpacked
}

// unpackOne is unpack for one state, which it writes into zeroed words. It needs no buffers.
func (a *archive) unpackOne(index uint32, into []uint64) []uint64 {
	var bit [1]uint64
	var widths, number [1]uint32
	a.locate([]uint32{index}, bit[:], widths[:], number[:])
	for _, known := range a.parts {
		readNumbers(number[:], a.rows.Data, bit[:], widths[:])
		for i, word := range known.recent(number[0]) {
			into[i] |= word
		}
	}
	return into
}

// locate finds the row of each state: the bit at which it starts, the widths of its numbers, and its cache line.
func (a *archive) locate(indices []uint32, bits []uint64, widths, lines []uint32) {
	for i, index := range indices {
		s := &a.segments[index>>(a.segmentBits&31)]
		bit := s.start + uint64(index&(1<<(a.segmentBits&31)-1))*s.rowBits
		bits[i], widths[i], lines[i] = bit, binary.LittleEndian.Uint32(s.widths[:]), uint32(bit>>9)
	}
}

// readNumbers reads the next number of each of some rows.
//
//go:noinline
func readNumbers(numbers []uint32, rows, bits []uint64, widths []uint32) {
	numbers, widths = numbers[:len(bits)], widths[:len(bits)]
	for i, bit := range bits {
		width := widths[i] & 63
		numbers[i] = uint32((rows[bit>>6]>>(bit&63) | rows[bit>>6+1]<<1<<(^bit&63)) & (1<<width - 1))
		bits[i], widths[i] = bit+uint64(width), widths[i]>>8
	}
}

// mergeAll adds one word of each numbered part to the same word of each state. Both slices start at that word.
//
//go:noinline
func mergeAll(states, parts []uint64, numbers []uint32, words int) {
	for i, number := range numbers {
		states[i*words] |= parts[int(number)*words]
	}
}

// addSegment makes rows of the numbers of one segment's parts, which are in order of part.
func (s *Set) addSegment(numbers []uint32) error {
	a, size := &s.archive, 1<<s.archive.segmentBits
	added := segment{start: 64 * uint64(a.used)}
	for p, known := range a.parts {
		added.widths[p] = uint8(bits.Len64(uint64(known.Len() - 1)))
		added.rowBits += uint64(added.widths[p])
	}
	used := a.used + (size*int(added.rowBits)+63)/64
	if need := used + 2; need > len(a.rows.Data) { // unpack reads a little past the end
		if err := a.rows.Grow(s.budget, need+need/32); err != nil {
			return err
		}
	}
	// A worker's share is a multiple of 64 rows, so it starts at the start of a word.
	s.inParallel(0, int64(size), func(from, to uint32) {
		rows, word, filled := a.rows.Data[a.used+int(from)*int(added.rowBits)/64:], uint64(0), uint8(0)
		for i := int(from); i < int(to); i++ {
			for p, width := range added.widths[:len(a.parts)] {
				number := uint64(numbers[p*size+i])
				word |= number << (filled & 63)
				filled += width
				if filled >= 64 {
					filled -= 64
					rows[0], rows, word = word, rows[1:], number>>((width-filled)&63)
				}
			}
		}
		if filled > 0 {
			rows[0] = word
		}
	})
	a.segments, a.used, a.count = append(a.segments, added), used, a.count+uint32(size)
	return nil
}

func (a *archive) bytes() int64 {
	total := 8 * a.used
	for _, known := range a.parts {
		total += 8*known.words*int(known.Len()) + 4*len(known.slots.Data)
	}
	return int64(total)
}

func (a *archive) free() {
	a.rows.Free()
	for _, known := range a.parts {
		known.Free()
	}
}
