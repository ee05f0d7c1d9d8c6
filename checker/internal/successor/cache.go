package successor

import (
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
)

// An entry is a projection's glued moves: a header word, the times that they tick from, and then for each move its resulting projection and its appearance.
type entry []uint64

func (e entry) facts() Facts         { return Facts(e[0]&0xffff)<<16 | Facts(e[0]>>63)*ModelError }
func (e entry) ticked() tables.Times { return tables.Times(e[1]) }
func (e entry) outlooks() uint8      { return uint8(e[0]>>16) & 0xf }
func (e entry) cuts() int64          { return int64(e[0] >> 20 & mostCuts) }
func (e entry) moves() int           { return int(e[0] << 1 >> 37) }

// mostCuts caps the count for one projection. Only whether there were any decides a verdict.
const mostCuts = 1<<16 - 1

func (e entry) move(k, words int) ([]uint64, Move) {
	start := 2 + k*(words+1)
	appearance := e[start+words]
	return e[start : start+words], Move{Effect: tables.EffectID(appearance), kind: kind(appearance >> 32), facts: Facts(appearance >> 40)}
}

// A cache is one worker's memory of entries. When it is full it starts afresh, larger if it may be.
type cache struct {
	budget    memory.Budget
	mostWords int
	slots     memory.Array[uint32] // where a projection starts in the arena; its entry follows it
	arena     memory.Array[uint64]
	used      int
	scratch   []uint64
}

func (c *cache) free() {
	c.slots.Free()
	c.arena.Free()
	c.used = 0
}

func (c *cache) slotOf(projection []uint64, h uint64) *uint32 {
	slots := c.slots.Data
	for position := int(h >> 32 * uint64(len(slots)) >> 32); ; position++ {
		if position == len(slots) {
			position = 0
		}
		if at := int(slots[position]); at == 0 || slices.Equal(c.arena.Data[at:at+len(projection)], projection) {
			return &slots[position]
		}
	}
}

func (c *cache) find(projection []uint64, h uint64) entry {
	if c.used == 0 {
		return nil
	}
	if at := int(*c.slotOf(projection, h)); at != 0 {
		return c.arena.Data[at+len(projection):]
	}
	return nil
}

// add returns the entry, which is valid until the next add, whether or not there was room to keep it.
func (c *cache) add(projection []uint64, h uint64, g glued, visible []edge, results []uint64) entry {
	// Of the facts about steps, only a model error is kept here. The others are found again as each move is applied.
	header := uint64(g.facts>>16) | uint64(column.OneIf(g.facts&ModelError != 0))<<63 | uint64(g.outlooks)<<16 | uint64(min(g.cuts, mostCuts))<<20 | uint64(len(visible))<<36
	c.scratch = append(append(c.scratch[:0], projection...), header, uint64(g.ticked))
	words := len(projection) - 1
	for i, step := range visible {
		c.scratch = append(append(c.scratch, results[i*words:(i+1)*words]...), step.appearance())
	}
	if c.used+len(c.scratch) > len(c.arena.Data) {
		c.restart()
	}
	if c.used > 0 && c.used+len(c.scratch) <= len(c.arena.Data) {
		*c.slotOf(projection, h) = uint32(c.used)
		c.used += copy(c.arena.Data[c.used:], c.scratch)
	}
	return c.scratch[len(projection):]
}

func (c *cache) restart() {
	size := min(max(1<<12, 4*len(c.arena.Data)), c.mostWords)
	// A projection and its entry take at least three words, so this many slots are never all used.
	if c.slots.Grow(c.budget, size/2+1) != nil || c.arena.Grow(c.budget, size) != nil {
		c.mostWords = len(c.arena.Data)
	}
	clear(c.slots.Data)
	c.used = min(1, len(c.arena.Data))
}
