package tables

import (
	"context"
	"sync/atomic"

	"github.com/turnstile-mc/turnstile/internal/base/memory"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// One batch of states can need thousands of new answers, each of which may be slow or large. So the limits of a search
// are also looked at here, before each call of a handler.

// checkEvery is how many bytes of new values may be stored between two looks at the memory.
const checkEvery = 128 << 10

// A halt is the limits on filling the tables, and whether one has been met.
type halt struct {
	ctx       context.Context
	budget    memory.Budget
	full      atomic.Bool
	_         [cacheLine]byte
	unchecked atomic.Int64 // the bytes stored since the last look at the memory
}

// Limit sets the limits on filling the tables, for the next search. No search may be running.
func (t *Tables) Limit(ctx context.Context, budget memory.Budget) {
	t.halt = &halt{ctx: ctx, budget: budget}
}

// Halted returns the limit that has been met, if any. From then on, each new question gets an Effect that is Skipped.
func (t *Tables) Halted() error {
	if t.halt.full.Load() {
		return memory.ErrFull
	}
	if t.halt.ctx.Err() == nil {
		return nil // Cause takes a lock.
	}
	return context.Cause(t.halt.ctx)
}

// Hung reports whether a function of the author's has failed to return. New questions are Skipped then too, because
// each of them might hang as well, and the model error ends the search in any case.
func (t *Tables) Hung() bool { return t.hung.Load() }

// charge counts a value that has been stored.
func (t *Tables) charge(v value.Value) {
	// A handler is called several times for one answer, and each call makes a few copies of its values.
	const copies = 32
	h := t.halt
	unchecked := h.unchecked.Add(int64(len(v)))
	if unchecked <= checkEvery {
		return
	}
	h.unchecked.Store(0)
	err := h.budget.Reserve(copies * int64(len(v)))
	if err != nil {
		h.full.Store(true)
	}
}

// NewSearch returns a number by which Visit tells one search from another.
func (t *Tables) NewSearch() uint32 { return t.searches.Add(1) }

// Visit estimates the work that it takes to find all the answers about a node state and the contents of its links. It
// counts each of them only the first time that a search meets it. The estimate does not depend on what the tables
// already hold, so a limit on work stops a search at the same level every time.
func (t *Tables) Visit(search uint32, node int, id LocalID, inbox []ContentsID) (work int64) {
	first := func(mark *uint32) bool {
		return atomic.LoadUint32(mark) != search && atomic.SwapUint32(mark, search) != search
	}
	const perCall, mapFactor = 20, 40 // Data that holds a map is slow to copy, and its calls are repeated many times.
	local := t.Local(node, id)
	if first(&local.visitedBy) {
		work = perCall + int64(len(local.Vars))
		if local.Vars.HoldsMap() {
			work *= mapFactor
		}
	}
	for _, link := range inbox {
		contents := t.Contents(link)
		if first(&contents.visitedBy) {
			work += int64(len(contents.Messages) * t.countChoices(contents))
		}
	}
	return work
}
