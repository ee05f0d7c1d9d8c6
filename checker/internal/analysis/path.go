package analysis

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// chunk is how many states a worker takes at a time.
const chunk = 2048

// withGrace returns a context that ends a second after the given one does. Once a violation has been seen, its run is
// worth that much of a wait.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, func() { cancel(context.Cause(ctx)) }) })
	return later, func() { forget(); cancel(nil) }
}

// A Goal is one of a level's graph.Findings: a fact, or one of the Tests doing what was Seen, which is to come out true
// or to be a model error.
type Goal struct {
	Fact  successor.Facts
	Tests []string
	// Seen's own state meets the goal in any case, since a test that is impure may not show the same again.
	Seen *graph.Hit
}

// RunTo returns a run with the fewest moves to a goal of the level that was expanded last. If the goal is a model error,
// it returns that too. The error is the context's.
func RunTo(ctx context.Context, g *graph.Graph, goal Goal) ([]scope.Step, *machine.Error, error) {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	if goal.Seen != nil && goal.Seen.Error != nil && goal.Seen.Error.Hung {
		goal.Tests = nil // Any other state might hang too.
	}
	w := g.Worker(0)
	ends, err := clearestRuns(ctx, g, g.Depth(), func(w *graph.Worker, index uint32) bool {
		hit, _ := goal.isMet(g, w, index)
		return hit || goal.Seen != nil && goal.Seen.Index == index
	})
	if err != nil {
		return nil, nil, err
	}
	var finished []*partial
	for _, end := range ends {
		for _, last := range w.Endings(g.At(end.index), goal.Fact) {
			finished = append(finished, end.extend(g, last, store.Absent))
		}
	}
	best := slices.MinFunc(finished, clearer)
	moves := best.moves()
	_, failure := goal.isMet(g, w, best.before.index)
	if goal.Fact == successor.ModelError {
		failure = g.Tables.Effect(moves[len(moves)-1].Effect).Error
	} else if goal.Seen != nil {
		failure = cmp.Or(failure, goal.Seen.Error)
	}
	return trace(g, moves), failure, nil
}

func (goal Goal) isMet(g *graph.Graph, w *graph.Worker, index uint32) (bool, *machine.Error) {
	for _, name := range goal.Tests {
		hit, failure := w.Test(name, index, machine.NoRepeat)
		if goal.Seen.Error != nil {
			hit = failure != nil
		}
		if hit {
			return true, failure
		}
	}
	if goal.Fact == 0 {
		return false, nil
	}
	w.Expand(g.At(index))
	return w.Facts&goal.Fact != 0, nil
}

// A bitset may be written by several workers at once.
type bitset []atomic.Uint64

func newBitset(size int64) bitset      { return make(bitset, size/64+1) }
func (b bitset) add(index uint32)      { b[index/64].Or(1 << (index % 64)) }
func (b bitset) has(index uint32) bool { return b[index/64].Load()>>(index%64)&1 == 1 }

// onTheWay marks the states of the given level that fit, and then, level by level backwards, those that lead to them.
func onTheWay(ctx context.Context, g *graph.Graph, depth int, fits func(*graph.Worker, uint32) bool) bitset {
	marked := newBitset(g.Len())
	for d := depth; d > 0; d-- {
		start, end := g.Level(d)
		g.InParallel(start, end, chunk, func(w *graph.Worker, from, to uint32) {
			for index := from; index < to && ctx.Err() == nil; index++ {
				if d == depth && fits(w, index) {
					marked.add(index)
				} else if d < depth {
					if _, targets := w.Edges(index); slices.ContainsFunc(targets, func(t uint32) bool { return int64(t) >= end && marked.has(t) }) {
						marked.add(index)
					}
				}
			}
		})
	}
	return marked
}

// clearestRuns returns shortest runs to states of the given level that fit, the clearest first.
//
// It is a beam search among the shortest runs. Its order comes from the order of moves alone, and never from an index,
// so the result is the same for any number of workers.
func clearestRuns(ctx context.Context, g *graph.Graph, depth int, fits func(*graph.Worker, uint32) bool) ([]*partial, error) {
	width := 1024
	if g.Reduce {
		width = 1 // Unfolding is slow, and this run is kept only until a shortest one is found.
	}
	marked, w := onTheWay(ctx, g, depth, fits), g.Worker(0)
	beam := []*partial{{}}
	beam[0].recorder.start(g, nil)
	for d := range depth {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		var longer []*partial
		_, end := g.Level(d)
		for _, p := range beam {
			_, targets := w.Edges(p.index)
			runs := w.Explain(g.At(p.index))
			for i, target := range targets {
				if int64(target) >= end && marked.has(target) {
					longer = append(longer, p.extend(g, runs[i], target))
				}
			}
			p.recorder = recorder{}
		}
		slices.SortStableFunc(longer, clearer)
		taken := map[uint32]bool{}
		beam = slices.DeleteFunc(longer, func(p *partial) bool {
			drop := taken[p.index] || len(taken) == width
			if !drop {
				taken[p.index] = true
			}
			return drop
		})
	}
	return beam, nil
}

// A partial is a run under construction.
type partial struct {
	before      *partial
	last        []successor.ExplainedMove
	index       uint32
	recorder    recorder
	losses      int // the crashes and restarts that lose what was sent, which a story should have only where it needs them
	overtakings int
	clutter     int // the messages in flight, summed over the steps: less if each is delivered soon after it is sent
}

func clearer(a, b *partial) int {
	return cmp.Or(cmp.Compare(a.losses, b.losses), cmp.Compare(a.overtakings, b.overtakings), cmp.Compare(a.clutter, b.clutter))
}

func (p *partial) extend(g *graph.Graph, moves []successor.ExplainedMove, target uint32) *partial {
	longer := new(*p)
	longer.before = p
	longer.last = moves
	longer.index = target
	longer.recorder.inFlight = slices.Clone(p.recorder.inFlight)
	for _, m := range moves {
		_, overtakes := longer.recorder.record(g, m, nil)
		if overtakes {
			longer.overtakings++
		}
		if m.Has(successor.LosesSent) {
			longer.losses++
		}
		longer.clutter += len(longer.recorder.inFlight)
	}
	return longer
}

func (p *partial) moves() []successor.ExplainedMove {
	var parts [][]successor.ExplainedMove
	for ; p != nil; p = p.before {
		parts = append(parts, p.last)
	}
	slices.Reverse(parts)
	return slices.Concat(parts...)
}
