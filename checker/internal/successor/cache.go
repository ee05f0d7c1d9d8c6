package successor

import (
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
)

// An entry is a projection's glued moves. It starts with a header. Then each move has the words of the projection that
// it leads to, and one more for its appearance.
type entry []uint64

// The words of a header.
const (
	summaryWord = iota
	tickedWord  // the times from which the moves tick
	movesWord   // how many there are
	headerWords
)

// The fields of a header's summary.
var (
	summaryFacts    = bitRange{shift: 0, width: 32}
	summaryOutlooks = bitRange{shift: 32, width: 8}
	summaryCuts     = bitRange{shift: 40, width: 16}
)

// The fields of an appearance.
var (
	appearanceEffect = bitRange{shift: 0, width: 32}
	appearanceKind   = bitRange{shift: 32, width: 8}
	appearanceFacts  = bitRange{shift: 40, width: 16}
)

// A bitRange is the place of a number in one word.
type bitRange struct{ shift, width uint8 }

func (b bitRange) largest() uint64           { return 1<<(b.width&63) - 1 }
func (b bitRange) pack(number uint64) uint64 { return number << (b.shift & 63) }
func (b bitRange) unpack(word uint64) uint64 { return word >> (b.shift & 63) & b.largest() }

func (e entry) facts() Facts         { return Facts(summaryFacts.unpack(e[summaryWord])) }
func (e entry) outlooks() outlooks   { return outlooks(summaryOutlooks.unpack(e[summaryWord])) }
func (e entry) cuts() int64          { return int64(summaryCuts.unpack(e[summaryWord])) }
func (e entry) ticked() tables.Times { return tables.Times(e[tickedWord]) }
func (e entry) moves() int           { return int(e[movesWord]) }

// move returns one of the moves, as far as its appearance tells, and the projection of so many words that it leads to.
func (e entry) move(number, words int) (m Move, result []uint64) {
	start := headerWords + number*(words+1)
	appearance := e[start+words]
	m.Effect = tables.EffectID(appearanceEffect.unpack(appearance))
	m.kind = kind(appearanceKind.unpack(appearance))
	m.facts = Facts(appearanceFacts.unpack(appearance))
	return m, e[start : start+words]
}

// appearance is all that the rest of the system and the properties can see of a visible step.
func (m *Move) appearance() uint64 {
	facts := m.facts & (takesMarked | optional | LosesSent)
	return appearanceEffect.pack(uint64(m.Effect)) | appearanceKind.pack(uint64(m.kind)) | appearanceFacts.pack(uint64(facts))
}

// appendEntry writes the entry for some moves, whose results of so many words lie side by side.
func appendEntry(room []uint64, g glued, moves []edge, results []uint64, words int) []uint64 {
	// Of the facts about steps, only a model error is kept here. The others are found again as each move is applied.
	facts := g.facts &^ (stepFacts &^ ModelError)
	// The count of cuts may be too low. Only whether there were any decides a verdict.
	cuts := min(uint64(g.cuts), summaryCuts.largest())

	var header [headerWords]uint64
	header[summaryWord] = summaryFacts.pack(uint64(facts)) | summaryOutlooks.pack(uint64(g.outlooks)) | summaryCuts.pack(cuts)
	header[tickedWord] = uint64(g.ticked)
	header[movesWord] = uint64(len(moves))
	room = append(room, header[:]...)
	for i := range moves {
		room = append(room, results[i*words:(i+1)*words]...)
		room = append(room, moves[i].appearance())
	}
	return room
}

// A cache is one worker's memory of entries: a hash table from a key of a fixed size to its entry. When it is full it
// starts afresh, larger if it may be.
type cache struct {
	budget    memory.Budget
	mostWords int
	slots     memory.Array[uint32] // where a key starts in the arena, or 0 for a free slot; its entry follows it
	arena     memory.Array[uint64]
	used      int // words of the arena; 0 until there is one
}

const (
	firstArenaWords = 1 << 12
	mostArenaWords  = 1 << 25
)

// newCache returns a cache that takes one of so many shares of a sixteenth of the budget.
func newCache(budget memory.Budget, shares int) cache {
	const part, bytesPerWord = 16, 8
	words := int64(budget) / part / int64(shares) / bytesPerWord
	return cache{budget: budget, mostWords: int(min(words, mostArenaWords))}
}

func (c *cache) free() {
	c.slots.Free()
	c.arena.Free()
	c.used = 0
}

// slotOf returns a key's slot, or else the free one where it belongs.
func (c *cache) slotOf(key []uint64, hash uint64) *uint32 {
	slots := c.slots.Data
	// The upper half of the hash, taken as a fraction of 1, says how far into the slots to start.
	fraction := hash >> 32
	position := int(fraction * uint64(len(slots)) >> 32)
	for {
		at := int(slots[position])
		if at == 0 || slices.Equal(c.arena.Data[at:at+len(key)], key) {
			return &slots[position]
		}
		position++
		if position == len(slots) {
			position = 0
		}
	}
}

// find returns a key's entry, which is valid until the next add, or nil.
func (c *cache) find(key []uint64, hash uint64) entry {
	if c.used == 0 {
		return nil
	}
	at := int(*c.slotOf(key, hash))
	if at == 0 {
		return nil
	}
	return c.arena.Data[at+len(key):]
}

// add keeps a copy of an entry, if there is room for it.
func (c *cache) add(key []uint64, hash uint64, e entry) {
	size := len(key) + len(e)
	if !c.hasRoom(size) {
		c.restart()
	}
	if !c.hasRoom(size) {
		return
	}
	*c.slotOf(key, hash) = uint32(c.used)
	c.used += copy(c.arena.Data[c.used:], key)
	c.used += copy(c.arena.Data[c.used:], e)
}

func (c *cache) hasRoom(words int) bool { return c.used+words <= len(c.arena.Data) }

func (c *cache) restart() {
	size := min(max(firstArenaWords, 4*len(c.arena.Data)), c.mostWords)
	// A key and its entry take more than two words, so this many slots are never all used.
	err := c.slots.Grow(c.budget, size/2+1)
	if err == nil {
		err = c.arena.Grow(c.budget, size)
	}
	if err != nil {
		c.mostWords = len(c.arena.Data)
	}
	clear(c.slots.Data)
	c.used = min(1, len(c.arena.Data)) // The first word stays empty, since 0 marks a free slot.
}
