package tables

import (
	"hash/maphash"
	"math/bits"
	"sync"
	"sync/atomic"

	"github.com/turnstile-mc/turnstile/internal/base/memory"
)

// A catalogue numbers distinct items in the order that they appear. Only to add one takes a lock. The caller gives an
// item's hash and a test for equality, so that no key need be built, or kept beside the item.
type catalogue[T any] struct {
	pages atomic.Pointer[[]*[pageSize]T]
	index atomic.Pointer[index]
	_     [cacheLine]byte // keeps what changes off the line that every reader needs

	adding sync.Mutex
	size   atomic.Uint32
	spare  [][pageSize]T // pages that are not yet in use
	_      [cacheLine]byte
}

const (
	pageSize  = 64
	cacheLine = 64
)

func (c *catalogue[T]) at(number uint32) *T {
	return &(*c.pages.Load())[number/pageSize][number%pageSize]
}

func (c *catalogue[T]) find(h hash, is func(*T) bool) (number uint32, found bool) {
	x := c.index.Load()
	if x == nil {
		return 0, false
	}
	for position := x.home(h); ; position++ {
		slot := atomic.LoadUint64(x.slot(position))
		if slot == 0 {
			return 0, false
		}
		number = uint32(slot) - 1
		if slot&hashBits == uint64(h)&hashBits && is(c.at(number)) {
			return number, true
		}
	}
}

// add returns an item's number. If the item is new, fill sets it up.
func (c *catalogue[T]) add(h hash, is func(*T) bool, fill func(*T)) uint32 {
	number, found := c.find(h, is)
	if found {
		return number
	}
	c.adding.Lock()
	defer c.adding.Unlock()
	number, found = c.find(h, is) // Another worker may have come first.
	if found {
		return number
	}
	number = c.size.Load()
	if number%pageSize == 0 {
		c.addPage(int(number) / pageSize)
	}
	fill(c.at(number))
	c.size.Store(number + 1)
	x := c.index.Load()
	if x == nil || 2*int(number) >= len(x.slots) {
		x = x.grown()
		c.index.Store(x)
	}
	atomic.StoreUint64(x.freeSlot(h), uint64(h)&hashBits|uint64(number+1)) // This publishes the item.
	return number
}

// addPage takes pages from the heap in growing numbers, so that a large catalogue lies in few pieces of memory.
func (c *catalogue[T]) addPage(pagesSoFar int) {
	if len(c.spare) == 0 {
		c.spare = memory.Scattered[[pageSize]T](1 + pagesSoFar/4)
	}
	var pages []*[pageSize]T
	if pagesSoFar > 0 {
		pages = *c.pages.Load()
	}
	pages = append(pages, &c.spare[0])
	c.pages.Store(&pages)
	c.spare = c.spare[1:]
}

// An index is the hash table of a catalogue, at most half full. A slot is 0, or holds the upper half of an item's hash,
// and below that its number plus one.
type index struct {
	slots []uint64 // a power of two
	shift uint8
}

const hashBits = ^uint64(1<<32 - 1)

func (x *index) home(h hash) int           { return int(h >> (x.shift & 63)) }
func (x *index) slot(position int) *uint64 { return &x.slots[position&(len(x.slots)-1)] }

func (x *index) freeSlot(h hash) *uint64 {
	position := x.home(h)
	for *x.slot(position) != 0 {
		position++
	}
	return x.slot(position)
}

// grown returns a copy of twice the size, or for nil a first small index.
func (x *index) grown() *index {
	var old []uint64
	if x != nil {
		old = x.slots
	}
	size := max(16, 2*len(old))
	larger := &index{memory.Scattered[uint64](size), shiftFor(size)}
	for _, slot := range old {
		if slot != 0 {
			*larger.freeSlot(hash(slot)) = slot
		}
	}
	return larger
}

// shiftFor returns the shift that makes a hash into a position in a table of a size that is a power of two.
func shiftFor(size int) uint8 { return uint8(bits.LeadingZeros64(uint64(size - 1))) }

// A hash is well mixed in its upper half.
type hash uint64

// golden is 2⁶⁴ divided by the golden ratio. To multiply by it carries each bit of a number into the upper ones.
const golden = 0x9e3779b97f4a7c15

var seed = maphash.MakeSeed()

func hashText[S ~string](text S) hash { return hash(maphash.String(seed, string(text))) }

func (h hash) and(number uint64) hash {
	return hash((bits.RotateLeft64(uint64(h), 32) + number + 1) * golden)
}
