package graph

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/turnstile-mc/turnstile/checker/internal/parallel"
	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
)

// batchSize is how many words of states are expanded together: enough to overlap their cache misses, and few enough to
// stay in the nearest cache.
const batchSize = 256

// The expanded states are archived once they would take one part in archiveShare of the memory. The archive makes a search
// slower, so it is not used while memory is plentiful.
const archiveShare = 16

// Findings are what was seen in one level.
type Findings struct {
	Facts successor.Facts
	// Hits has the tests that came out true in some state: invariants that fail, and states to reach that are reached.
	Hits map[string]Hit
	// TestError is set if a test was a model error in some state.
	TestError *Hit
}

// A Hit is one of the states in which a test came out true, or was a model error.
type Hit struct {
	Index uint32
	Error *machine.Error
}

// A tally is one worker's share of a level's results.
type tally struct {
	Findings
	transitions, cuts int64
	backEdge          bool
}

// A stretch is a range of indices.
type stretch struct{ from, to int64 }

// An expansion is the work of expanding the frontier. The workers all pause when one of them needs memory moved or
// meets a limit, and then go on.
type expansion struct {
	*Graph
	ctx   context.Context
	tests []string
	end   int64

	_     [64]byte
	next  atomic.Int64
	_     [64]byte
	pause atomic.Bool
	hung  atomic.Bool // a test has failed to return, so no more are made

	lock       sync.Mutex
	unfinished []stretch
	total      tally
}

// Advance judges and expands the frontier, which makes the next level. The tests are the names of invariants and of
// states to reach. After an error the new level is abandoned: the graph is as it was, but cannot advance again.
func (g *Graph) Advance(ctx context.Context, tests []string) (Findings, error) {
	if g.Seen&successor.Runaway != 0 {
		return Findings{}, ErrRunaway
	}
	if err := g.weighFrontier(); err != nil {
		return Findings{}, err
	}
	if g.Archivable(g.Expanded()) > int64(g.Memory)/archiveShare {
		g.Archive(g.Expanded(), g.Parts())
	}
	size, workers := g.States()-g.Expanded(), int64(g.Workers)
	e := &expansion{Graph: g, ctx: ctx, tests: tests, end: g.States()}
	g.BlockSize = min(max(size/(workers*256), 8), 1024)
	e.total.Hits = map[string]Hit{}
	e.next.Store(g.Expanded())
	for e.next.Load() < e.end || len(e.unfinished) > 0 {
		active := max(1, min(workers, size/32))
		if err := e.prepare(active); err != nil {
			return Findings{}, err
		}
		resumed := e.unfinished
		e.unfinished = nil
		var taken atomic.Int64
		parallel.Run(g.hire(active), func(number int) {
			w := g.workers[number]
			for i := taken.Add(1) - 1; i < int64(len(resumed)); i = taken.Add(1) - 1 {
				e.work(w, resumed[i])
			}
			for !e.pause.Load() && e.next.Load() < e.end {
				// Neighbours share many successors, so large chunks are faster. They shrink so that the workers end together.
				chunk := min(max((e.end-e.next.Load())/(workers*4), 16), 8192)
				from := e.next.Add(chunk) - chunk
				e.work(w, stretch{from, min(from+chunk, e.end)})
			}
		})
		if err := e.settle(); err != nil {
			return Findings{}, err
		}
	}
	return e.conclude()
}

// prepare makes sure that the workers can get on.
func (e *expansion) prepare(active int64) error {
	if err := cmp.Or(context.Cause(e.ctx), e.Tables.Halted()); err != nil {
		return err
	}
	if e.pause.Swap(false) {
		if e.Tables.Crowded() {
			return store.ErrTooMany
		}
		if err := e.Memory.Reserve(0); err != nil {
			return err
		}
	}
	return e.MakeRoom(2 * active * e.BlockSize)
}

// settle tidies up after the workers have paused or finished.
func (e *expansion) settle() error {
	var cursors []*store.Cursor
	var overflowed []*successor.Expander
	for _, w := range e.workers {
		e.total.add(w.tally)
		if w.tally, cursors = (tally{}), append(cursors, &w.cursor); w.Overflow {
			overflowed = append(overflowed, w.Expander)
		}
	}
	if e.Compact(cursors); overflowed != nil {
		e.dismissWorkers() // An expander is of no use after an overflow. New ones are made on demand.
	}
	if e.Len() > e.MaxStates {
		return ErrStates
	}
	if overflowed == nil {
		return nil
	}
	wider := e.Wider(overflowed...)
	if err := e.Repack(wider.Words, e.Converter(wider)); err != nil {
		return err
	}
	e.Space = wider
	return nil
}

func (t *tally) add(share tally) {
	maps.Copy(t.Hits, share.Hits)
	if share.TestError != nil && (t.TestError == nil || share.TestError.Error.Hung) {
		t.TestError = share.TestError
	}
	t.Facts, t.backEdge = t.Facts|share.Facts, t.backEdge || share.backEdge
	t.transitions, t.cuts = t.transitions+share.transitions, t.cuts+share.cuts
}

func (e *expansion) conclude() (Findings, error) {
	if e.total.Facts&successor.TooWide != 0 {
		return Findings{}, ErrTooWide
	}
	e.Transitions, e.Cuts = e.Transitions+e.total.transitions, e.Cuts+e.total.cuts
	e.Seen, e.BackEdge = e.Seen|e.total.Facts, e.BackEdge || e.total.backEdge
	e.depth.Store(int64(len(e.levels) - 2))
	e.levels = append(e.levels, e.Len())
	return e.total.Findings, nil
}

// work expands a stretch batch by batch, and puts back what a pause leaves of it.
func (e *expansion) work(w *Worker, s stretch) {
	for s.from < s.to {
		done := int64(0)
		if !e.pause.Load() {
			done = e.batch(w, s)
		}
		if done == 0 {
			e.pause.Store(true)
			e.lock.Lock()
			e.unfinished = append(e.unfinished, s)
			e.lock.Unlock()
			return
		}
		s.from += done
		if e.mustPause(w) {
			e.pause.Store(true)
		}
	}
}

// batch expands the first states of a stretch, and returns how many. It returns 0 if memory has to move first, or
// the tables have met a limit. Then it
// has counted nothing, and adding the same states again does no harm.
func (e *expansion) batch(w *Worker, s stretch) int64 {
	words := int64(e.Words)
	index := min(s.to, s.from+max(1, batchSize/words))
	if w.Expand(e.Range(s.from, index)); w.Overflow || w.Facts&successor.Skipped != 0 && !e.Tables.Hung() {
		return 0
	}
	oldest, ok := e.AddAll(&w.cursor, w.Next)
	if !ok {
		return 0
	}
	t := &w.tally
	t.Facts, t.backEdge = t.Facts|w.Facts, t.backEdge || int64(oldest) < e.end
	t.transitions, t.cuts = t.transitions+int64(len(w.Moves)), t.cuts+w.Cuts
	if !e.runTests(w, stretch{s.from, index}) {
		return 0 // The level will be abandoned, so its counts no longer matter.
	}
	return index - s.from
}

// runTests goes on after a hit, since whether a test panics on this level must not depend on the order of its states.
// It reports false if the context ends first.
func (e *expansion) runTests(w *Worker, s stretch) bool {
	for _, name := range e.tests {
		for index := s.from; index < s.to && !e.hung.Load(); index++ {
			if e.ctx.Err() != nil {
				return false
			}
			hit, failure := w.Test(name, uint32(index), RepeatsAt(index))
			if failure != nil {
				w.tally.TestError = &Hit{uint32(index), failure}
				if failure.Hung {
					e.hung.Store(true)
				}
			} else if hit {
				if w.tally.Hits == nil {
					w.tally.Hits = map[string]Hit{}
				}
				w.tally.Hits[name] = Hit{Index: uint32(index)}
			}
		}
	}
	return true
}

// RepeatsAt says how often a test is repeated to see whether it is pure. That is done on the first states and on a
// sample of the rest, since to repeat every test would double the search.
func RepeatsAt(index int64) machine.Repeats {
	if index%16 == 0 {
		return max(machine.OneRepeat, machine.RepeatsAfter(index))
	}
	return machine.RepeatsAfter(index)
}

// mustPause looks at the limits: the cheap ones after every batch, and the memory when the heap may have grown.
func (e *expansion) mustPause(w *Worker) bool {
	select {
	case <-e.ctx.Done():
		return true
	default:
	}
	if e.Len() > e.MaxStates+int64(e.Workers)*e.BlockSize {
		return true
	}
	w.unchecked += 1 + len(w.Next)/(16*batchSize)
	fills := e.Tables.Fills()
	if fills-w.fillsSeen < 256 && w.unchecked < 256 {
		return false
	}
	w.fillsSeen, w.unchecked = fills, 0
	return e.Memory.Exceeded() || e.Tables.Crowded()
}
