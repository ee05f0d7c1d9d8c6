package store_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnstile-mc/turnstile/checker/internal/parallel"
	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
	"github.com/turnstile-mc/turnstile/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Run(m, 100) }

// fill adds the states {n, 3n} for n below count, each of them from every cursor at once.
func fill(t *testing.T, count, workers int) *store.Set {
	return fillWithin(t, count, workers, math.MaxInt64)
}

func fillWithin(t *testing.T, count, workers int, budget memory.Budget) *store.Set {
	t.Helper()
	set := store.New([]uint64{0, 0}, workers, budget)
	t.Cleanup(set.Free)
	cursors := make([]*store.Cursor, workers)
	for i := range cursors {
		cursors[i] = new(store.Cursor)
	}
	const batch = 500
	set.BlockSize = 7
	for from := 0; from < count; from += batch {
		var states []uint64
		for n := uint64(from); n < uint64(from+batch); n++ {
			states = append(states, n, 3*n)
		}
		if err := set.MakeRoom(int64(batch + 7*workers)); err != nil {
			t.Fatal(err)
		}
		parallel.Run(workers, func(worker int) {
			if _, ok := set.AddAll(cursors[worker], states); !ok {
				t.Error("there was no room")
			}
		})
		set.Compact(cursors)
	}
	return set
}

func holdsEach(t *testing.T, set *store.Set, count int, state func(n uint64) []uint64) {
	t.Helper()
	if set.Len() != int64(count) {
		t.Fatalf("the set has %d states, not %d", set.Len(), count)
	}
	cursor := new(store.Cursor)
	for n := range uint64(count + 1) {
		index := set.FindAll(cursor, state(n))[0]
		if found := index != store.Absent && slices.Equal(set.At(index), state(n)); found != (n < uint64(count)) {
			t.Fatalf("state %d has the index %d", n, index)
		}
	}
}

func TestWorkersAddEachStateOnce(t *testing.T) {
	for _, workers := range []int{1, 8} {
		holdsEach(t, fill(t, 20_000, workers), 20_000, func(n uint64) []uint64 { return []uint64{n, 3 * n} })
	}
}

func TestRepackingLosesNoState(t *testing.T) {
	set := fill(t, 20_000, 2)
	if err := set.Repack(3, func(from, into []uint64) { into[0], into[2] = from[1], from[0] }); err != nil {
		t.Fatal(err)
	}
	holdsEach(t, set, 20_000, func(n uint64) []uint64 { return []uint64{3 * n, 0, n} })
}

// twin returns another state that has the same hash.
func twin(state []uint64, first uint64) []uint64 {
	return []uint64{first, state[1] ^ store.Hash(state[:1]) ^ store.Hash([]uint64{first})}
}

func TestStatesWithOneHashStayApart(t *testing.T) {
	first := []uint64{0, 0}
	set, cursor := store.New(first, 1, math.MaxInt64), new(store.Cursor)
	defer set.Free()
	set.UseSmallSegments()
	var twins []uint64
	for n := range uint64(40) { // more than one cache line of slots
		if twins = append(twins, twin(first, n)...); store.Hash(twin(first, n)) != store.Hash(first) {
			t.Fatal("the twins have different hashes")
		}
	}
	for _, count := range []int{20, 20, 40, 40} {
		if err := set.MakeRoom(50); err != nil {
			t.Fatal(err)
		}
		set.AddAll(cursor, twins[:2*count])
		set.Compact([]*store.Cursor{cursor})
		set.Archive(10, [][]uint64{{0xff, 0xff}})
		holdsEach(t, set, count, func(n uint64) []uint64 { return twin(first, n) })
	}
}

func TestArchivingLosesNoState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words, workers := rapid.IntRange(1, 3).Draw(t, "words"), rapid.IntRange(1, 3).Draw(t, "workers")
		word := rapid.OneOf(rapid.Uint64Range(0, 3), rapid.Uint64())
		parts := rapid.IntRange(1, store.MostParts).Draw(t, "parts")
		known := [][]uint64{make([]uint64, words)}
		set, cursor := store.New(known[0], workers, math.MaxInt64), new(store.Cursor)
		defer set.Free()
		set.UseSmallSegments()
		anyState := func(t *rapid.T) []uint64 { return rapid.SliceOfN(word, words, words).Draw(t, "state") }
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				batch := rapid.SliceOfN(rapid.OneOf(rapid.Custom(anyState), rapid.SampledFrom(known)), 1, 40).Draw(t, "batch")
				if err := set.MakeRoom(int64(len(batch))); err != nil {
					t.Fatal(err)
				}
				set.AddAll(cursor, slices.Concat(batch...))
				set.Compact([]*store.Cursor{cursor})
				for _, state := range batch {
					if !slices.ContainsFunc(known, func(other []uint64) bool { return slices.Equal(state, other) }) {
						known = append(known, state)
					}
				}
			},
			"archive": func(t *rapid.T) {
				below := rapid.Int64Range(0, set.Len()).Draw(t, "below")
				if set.Archive(below, rapid.SliceOfN(rapid.Custom(anyState), parts-1, parts-1).Draw(t, "masks")); set.Archived() < below-3 {
					t.Fatalf("%d of %d states are archived", set.Archived(), below)
				}
			},
			"widen": func(t *rapid.T) {
				if err := set.Repack(words+1, func(from, into []uint64) { copy(into[1:], from) }); err != nil {
					t.Fatal(err)
				}
				for i := range known {
					known[i] = append([]uint64{0}, known[i]...)
				}
				words++
			},
			"": func(t *rapid.T) {
				for i, index := range set.FindAll(cursor, slices.Concat(known...)) {
					if set.Len() != int64(len(known)) || index == store.Absent || !slices.Equal(set.At(index), known[i]) {
						t.Fatalf("%x has the index %d, in a set of %d where %d were added", known[i], index, set.Len(), len(known))
					}
				}
			},
		})
	})
}

func TestWorkersArchiveLargeSegments(t *testing.T) {
	const count = 140_000
	set := fill(t, count, 4)
	if set.Archive(count, [][]uint64{{0x1ff, 0x1ff}}); set.Archived() != 2<<16 {
		t.Fatalf("%d states are archived", set.Archived())
	}
	if err := set.MakeRoom(4 * count); err != nil { // The table is filled afresh, from the archive.
		t.Fatal(err)
	}
	holdsEach(t, set, count, func(n uint64) []uint64 { return []uint64{n, 3 * n} })
}

func TestArchivingStopsWhereItSavesNothing(t *testing.T) {
	const count = 6 << 16
	set := fillWithin(t, count, 2, 160<<20)
	// Each part of these states is new, so the archive takes far more room than they do.
	if set.Archive(count, [][]uint64{{math.MaxUint64, 0}}); set.Archived() > count/2 || set.Archivable(count) != 0 {
		t.Errorf("%d states are archived", set.Archived())
	}
}

func TestASetKeepsToItsBudget(t *testing.T) {
	set := store.New([]uint64{7}, 1, 1)
	defer set.Free()
	if err := set.MakeRoom(1 << 20); !errors.Is(err, memory.ErrFull) || set.FindAll(new(store.Cursor), []uint64{7})[0] != 0 {
		t.Errorf("got %v, or lost the state", err)
	}
}

func TestAListKeepsItsOrder(t *testing.T) {
	var list store.List
	list.Reset(1)
	for n := range uint64(200) {
		if fresh := list.Add([]uint64{n / 2}); fresh != (n%2 == 0) || list.At(int(n / 2))[0] != n/2 {
			t.Fatalf("at %d, fresh is %v", n, fresh)
		}
	}
}
