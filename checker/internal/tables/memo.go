package tables

import (
	"sync"
	"sync/atomic"

	"github.com/turnstile-mc/turnstile/internal/base/memory"
)

// A memo maps keys other than 0 and reserved to values. Reading takes no lock, and writers wait only while it grows.
// It needs a call of start.
type memo struct {
	table   atomic.Pointer[memoTable]
	_       [cacheLine]byte // keeps the lock off the cache line that every reader needs
	growing sync.RWMutex
	used    atomic.Int64
	_       [cacheLine]byte
}

type memoTable struct {
	slots []memoSlot // a power of two, at most half of them used
	shift uint8
}

// A table below this size is kept emptier, so that a look-up seldom needs a second try.
const smallTable = 1 << 12

// reserved is the key of a slot whose value is being written.
const reserved = ^uint64(0)

// A memoSlot is read and written atomically, once its table is published.
type memoSlot struct {
	_          [0]atomic.Uint64 // aligns the words
	key, value uint64
}

func newMemoTable(size int) *memoTable {
	return &memoTable{memory.Scattered[memoSlot](size), shiftFor(size)}
}

func (m *memo) start() { m.table.Store(newMemoTable(8)) }

func (t *memoTable) home(key uint64) int { return int(key * golden >> (t.shift & 63)) }

// slotOf returns the key's slot, or else the free one where it belongs.
func (t *memoTable) slotOf(key uint64) (slot *memoSlot, found uint64) {
	for position := t.home(key); ; position++ {
		slot = &t.slots[position&(len(t.slots)-1)]
		found = atomic.LoadUint64(&slot.key)
		if found == key || found == 0 {
			return slot, found
		}
	}
}

func (m *memo) get(key uint64) (uint64, bool) {
	slot, found := m.table.Load().slotOf(key)
	return atomic.LoadUint64(&slot.value), found != 0
}

// put may keep a key twice, if two workers put it at once. Both then give the same value.
func (m *memo) put(key, value uint64) {
	used := int(m.used.Add(1))
	if m.table.Load().crowdedBy(used) {
		m.grow(used)
	}
	m.growing.RLock()
	defer m.growing.RUnlock()
	m.table.Load().put(key, value)
}

func (t *memoTable) crowdedBy(used int) bool {
	return 2*used > len(t.slots) || 8*used > len(t.slots) && len(t.slots) < smallTable
}

func (m *memo) grow(used int) {
	m.growing.Lock()
	defer m.growing.Unlock()
	for t := m.table.Load(); t.crowdedBy(used); t = m.table.Load() {
		larger := newMemoTable(2 * len(t.slots))
		for i := range t.slots {
			old := &t.slots[i]
			if old.key != 0 {
				slot, _ := larger.slotOf(old.key)
				slot.key, slot.value = old.key, old.value
			}
		}
		m.table.Store(larger)
	}
}

func (t *memoTable) put(key, value uint64) {
	for {
		slot, found := t.slotOf(key)
		isOurs := found == key || atomic.CompareAndSwapUint64(&slot.key, 0, reserved)
		if isOurs {
			atomic.StoreUint64(&slot.value, value) // before the key, which publishes it
			atomic.StoreUint64(&slot.key, key)
			return
		}
	}
}
