package successor

import (
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/checker/internal/store"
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

// A cache is one worker's memory of entries: a hash table from a key of a fixed size to its entry. It grows while it may,
// and after that it starts afresh whenever it is full.
type cache struct {
	budget    memory.Budget
	mostWords int
	slots     memory.Array[uint64] // 0 for a free one, of which there are at least half
	arena     memory.Array[uint64] // each key, followed by its entry
	used      int                  // words of the arena
	entries   int

	// The workings of missing.
	hashes []uint64
	places []uint32
	missed []int
}

// The fields of a slot.
var (
	slotEnd  = bitRange{shift: 0, width: 32}  // where its key ends in the arena
	slotHash = bitRange{shift: 32, width: 32} // the same bits of the key's hash
)

const (
	firstArenaWords = 1 << 10
	mostArenaWords  = 1 << 25
	wordsPerSlot    = 6 // of the arena; an entry with its key has about twice as many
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
	c.entries = 0
}

// home takes a hash as a fraction of 1, which says how far into the slots to start.
func home(slots []uint64, hash uint64) int {
	return int(slotHash.unpack(hash) * uint64(len(slots)) >> slotHash.width)
}

// slotOf returns the slot that has a hash, or else the free one where it belongs. Of two keys with one hash, the cache
// keeps the later.
func slotOf(slots []uint64, hash uint64) *uint64 {
	position := home(slots, hash)
	for slots[position] != 0 && slotHash.unpack(slots[position]^hash) != 0 {
		position++
		if position == len(slots) {
			position = 0
		}
	}
	return &slots[position]
}

// find returns a key's entry, which is valid until the next add, or nil.
func (c *cache) find(key []uint64, hash uint64) entry {
	if c.entries == 0 {
		return nil
	}
	end := int(slotEnd.unpack(*slotOf(c.slots.Data, hash)))
	if !c.endsAt(key, end) {
		return nil
	}
	return c.arena.Data[end:]
}

func (c *cache) endsAt(key []uint64, end int) bool {
	return end != 0 && slices.Equal(c.arena.Data[end-len(key):end], key)
}

// missing returns the numbers of those keys that have no entry, among some of so many words that lie side by side. The
// other keys' entries are then quick to find.
func (c *cache) missing(keys []uint64, words int) []int {
	count, slots := len(keys)/words, c.slots.Data
	c.hashes = column.Sized(c.hashes, count)
	c.places = column.Sized(c.places, count)
	clear(c.places)
	if c.entries > 0 {
		for i := range count {
			c.hashes[i] = store.Hash(keys[i*words:][:words])
			c.places[i] = uint32(home(slots, c.hashes[i]))
		}
		memory.Ahead(slots, 1, c.places, func(from, to int) {
			for i := from; i < to; i++ {
				c.places[i] = uint32(slotEnd.unpack(*slotOf(slots, c.hashes[i])))
			}
		})
	}
	c.missed = c.missed[:0]
	memory.Ahead(c.arena.Data, 1, c.places, func(from, to int) {
		for i := from; i < to; i++ {
			if !c.endsAt(keys[i*words:][:words], int(c.places[i])) {
				c.missed = append(c.missed, i)
			}
		}
	})
	// Most entries reach into a further cache line.
	const wordsPerLine = 8
	memory.Ahead(c.arena.Data[min(wordsPerLine, c.used):], 1, c.places, func(int, int) {})
	return c.missed
}

// add keeps a copy of an entry, if there is room for it.
func (c *cache) add(key []uint64, hash uint64, e entry) {
	size := len(key) + len(e)
	if !c.hasRoom(size) {
		c.makeRoom()
	}
	if !c.hasRoom(size) {
		return
	}
	c.used += copy(c.arena.Data[c.used:], key)
	*slotOf(c.slots.Data, hash) = slotHash.pack(slotHash.unpack(hash)) | slotEnd.pack(uint64(c.used))
	c.used += copy(c.arena.Data[c.used:], e)
	c.entries++
}

func (c *cache) hasRoom(words int) bool {
	return c.used+words <= len(c.arena.Data) && c.entries < len(c.slots.Data)/2
}

func (c *cache) makeRoom() {
	size := min(max(firstArenaWords, 2*len(c.arena.Data)), c.mostWords)
	if size > len(c.arena.Data) {
		err := c.grow(size)
		if err == nil {
			return
		}
		c.mostWords = len(c.arena.Data)
	}
	clear(c.slots.Data)
	c.used = 0
	c.entries = 0
}

func (c *cache) grow(words int) error {
	var slots memory.Array[uint64]
	err := slots.Grow(c.budget, words/wordsPerSlot)
	if err == nil {
		err = c.arena.Grow(c.budget, words)
	}
	if err != nil {
		slots.Free()
		return err
	}
	for _, slot := range c.slots.Data {
		if slot != 0 {
			*slotOf(slots.Data, slot) = slot
		}
	}
	c.slots.Free()
	c.slots = slots
	return nil
}
