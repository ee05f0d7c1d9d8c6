package tables

import (
	"sync"
	"testing"
)

func TestWorkersThatFillAMemoAndACatalogueAtOnceAgree(t *testing.T) {
	const keys = 5000
	var m memo
	var c catalogue[uint64]
	var group sync.WaitGroup
	m.start()
	for worker := range uint64(8) {
		group.Go(func() {
			for i := range uint64(keys) {
				key := (i+worker/2*1000)%keys + 1
				number, known := m.get(key)
				if !known {
					// Each hash is that of two keys.
					isKey := func(item *uint64) bool { return *item == key }
					number = uint64(c.add(hash(0).and(key/2), isKey, func(item *uint64) { *item = key }))
					m.put(key, number)
				}
				if item := *c.at(uint32(number)); item != key {
					t.Errorf("%d has the number of %d", key, item)
				}
			}
		})
	}
	group.Wait()
	for key := uint64(1); key <= keys; key++ {
		if _, known := m.get(key); !known {
			t.Errorf("%d is forgotten", key)
		}
	}
	if size := c.size.Load(); size != keys {
		t.Errorf("%d keys have %d numbers", keys, size)
	}
}
