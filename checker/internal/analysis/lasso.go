package analysis

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// An obligation is something that a weakly fair run does not put off for ever: an exit, an action, a tick, a timeout, a delivery on a FIFO link, or the
// delivery of one value on a link that reorders.
type obligation struct {
	kind       *scope.Description
	node, from uint8
	argument   uint32
}

func obligationOf(g *graph.Graph, m *successor.Move) obligation {
	o := obligation{m.About(), m.Node, m.From, m.Argument}
	switch {
	case !o.kind.Delivers:
	case g.Scope.Network == scope.FIFO:
		o.argument = 0
	case g.Gap > 0:
		// Capping renames times without any fixed rule, so messages that differ only in them share an obligation. That lets
		// some unfair cycles pass as fair, and the executor rejects those.
		o.argument = uint32(g.Tables.MessageID(g.Tables.Message(m.Message()).Untimed()))
	}
	return o
}

// obligations lists what is due in the state that x has just expanded.
func obligations(g *graph.Graph, x *successor.Expander) (due []obligation) {
	for _, moves := range [][]successor.Move{x.Moves, x.Blocked} {
		for i := range moves {
			if moves[i].Owed() {
				due = append(due, obligationOf(g, &moves[i]))
			}
		}
	}
	return due
}

// does reports whether a cycle through the move meets the obligation. Some moves change which value a message has, and
// so end the obligation to deliver the old value: a tick makes a message older, and a shift makes its times earlier. A
// cycle that shifts still delivers every such message, or the message would fall ever further behind.
func does(g *graph.Graph, m *successor.Move, d obligation) bool {
	if obligationOf(g, m) == d {
		return true
	}
	if !d.kind.Delivers || g.Scope.Network == scope.FIFO || g.Gap > 0 {
		return false
	}
	message := tables.MessageID(d.argument)
	shifts := m.Has(successor.Shifted) && g.Tables.Message(message).Timed()
	ages := m.About().Global && g.Tables.Age(message) < g.Scope.MaxDelay
	return shifts || ages
}

// fair reports whether a tour of all of the latest component is fair: each obligation is somewhere done, or somewhere not
// due. If that tour is not fair, no cycle in the component is.
func (c *components) fair(members []uint32) bool {
	var putOff []obligation
	for i, state := range members {
		moves, targets := c.w.Edges(state)
		due := obligations(c.Graph, c.w.Expander)
		if i == 0 {
			putOff = slices.Clone(due)
		}
		putOff = slices.DeleteFunc(putOff, func(d obligation) bool { return !slices.Contains(due, d) })
		for j, target := range targets {
			if c.inside(&moves[j], target) {
				putOff = slices.DeleteFunc(putOff, func(d obligation) bool { return does(c.Graph, &moves[j], d) })
			}
		}
		if len(putOff) == 0 {
			return true
		}
	}
	return false
}

// starvingRegions lists the parts of the graph in which a request waits and is not served: one for each node. With
// bounded requests, no cycle has a request or an entry, so one region does for all. A partition heals in the end, so no
// region has a loss.
func starvingRegions(g *graph.Graph) (regions []region) {
	healed := func(m *successor.Move) bool { return !m.About().Loses }
	if g.Scope.Requests != scope.Unbounded {
		return []region{{
			admits:  g.Waits,
			follows: func(m *successor.Move) bool { return healed(m) && !m.Has(successor.Entered) },
		}}
	}
	for i := range g.Scope.Nodes {
		regions = append(regions, region{
			admits: func(state []uint64) bool { return g.Local(state, i)&tables.Waits != 0 },
			follows: func(m *successor.Move) bool {
				serves := int(m.Node) == i && (m.Has(successor.Entered) || g.Tables.Effect(m.Effect).Refusals > 0)
				return healed(m) && !serves
			},
		})
	}
	return regions
}

// HasWaitingCycle reports whether the expanded graph has a cycle, fair or not, on which one request waits all the time.
func HasWaitingCycle(ctx context.Context, g *graph.Graph) (bool, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	regions := starvingRegions(g)
	errs := make([]error, len(regions))
	var found atomic.Bool
	g.InParallel(0, int64(len(regions)), 1, func(w *graph.Worker, i, _ uint32) {
		var cyclic bool
		if cyclic, errs[i] = someComponent(ctx, g, w, regions[i], func(*components, []uint32) bool { return true }); cyclic {
			found.Store(true)
			stop()
		}
	})
	if found.Load() {
		return true, nil
	}
	return false, cmp.Or(errs...)
}

// A knot is where a lasso's loop can start: the states of a region that lie on a fair cycle and are nearest to the
// first state.
type knot struct {
	region
	depth  int
	states map[uint32]bool
	err    error
}

func findKnot(ctx context.Context, g *graph.Graph, w *graph.Worker, r region) knot {
	k := knot{region: r, depth: math.MaxInt}
	c, err := newComponents(ctx, g, w, r)
	defer c.free()
	if k.err = err; err != nil {
		return k
	}
	c.found = func(members []uint32) bool {
		if depth := g.DepthOf(slices.Min(members)); depth <= k.depth && c.fair(members) {
			if depth < k.depth {
				k.depth, k.states = depth, map[uint32]bool{}
			}
			for _, state := range members {
				if g.DepthOf(state) == depth {
					k.states[state] = true
				}
			}
		}
		return true
	}
	k.err = c.searchAll()
	return k
}

// A Lasso is a run to a cycle and once round it.
type Lasso struct {
	Steps     []scope.Step
	LoopStart int // the step, counted from 1, at which the cycle starts
}

// Starvation looks in the expanded graph for a fair cycle on which a request waits for ever. It returns nothing if there
// is none. Where gaps are capped, the true times may need a few rounds to settle into their pattern, so the first lasso
// is followed by others that go round more often before their loop starts.
func Starvation(ctx context.Context, g *graph.Graph) (lassos []Lasso, err error) {
	if !g.BackEdge {
		return nil, nil
	}
	regions := starvingRegions(g)
	knots := make([]knot, len(regions))
	g.InParallel(0, int64(len(regions)), 1, func(w *graph.Worker, i, _ uint32) { knots[i] = findKnot(ctx, g, w, regions[i]) })
	nearest := slices.MinFunc(knots, func(a, b knot) int { return cmp.Compare(a.depth, b.depth) })
	if nearest.states == nil {
		for _, k := range knots {
			err = cmp.Or(err, k.err)
		}
		return nil, err
	}
	ctx, cancel := withGrace(ctx)
	defer cancel()
	prefixes, err := clearestRuns(ctx, g, nearest.depth, func(_ *graph.Worker, index uint32) bool { return nearest.states[index] })
	if err != nil {
		return nil, err
	}
	prefix := prefixes[0]
	loop, err := fairLoop(ctx, g, nearest.region, prefix.index)
	if err != nil {
		return nil, err
	}
	rounds := 1
	if g.Gap > 0 {
		rounds = 6
	}
	for run := prefix.moves(); len(lassos) < rounds; {
		run = append(run, loop...)
		lassos = append(lassos, Lasso{trace(g, run), len(run) - len(loop) + 1})
	}
	return lassos, nil
}

// fairLoop goes from a state to the nearest place where an outstanding obligation is done or not due, again and again, and
// then back.
func fairLoop(ctx context.Context, g *graph.Graph, r region, start uint32) ([]successor.ExplainedMove, error) {
	c, err := newComponents(ctx, g, g.Worker(0), r)
	defer c.free()
	c.found = func([]uint32) bool { return true }
	if err == nil {
		err = c.searchFrom(start) // which finishes start's component last
	}
	x := g.NewExpander(g.Memory, 1)
	defer x.Free()
	dueAt := func(state uint32) []obligation {
		x.Expand(g.At(state))
		return obligations(g, x)
	}
	allowed := func(e edge) bool { return c.inside(e.Move, e.to) }
	var loop []successor.ExplainedMove
	putOff, at := dueAt(start), start
	for err == nil && (len(loop) == 0 || len(putOff) > 0 || at != start) {
		var way []successor.ExplainedMove
		way, at, err = counter(1).walk(ctx, g, at, allowed, func(e edge) bool {
			if len(putOff) == 0 {
				return e.to == start
			}
			due, before := dueAt(e.to), len(putOff)
			putOff = slices.DeleteFunc(putOff, func(d obligation) bool { return does(g, e.Move, d) || !slices.Contains(due, d) })
			return len(putOff) < before
		})
		loop = append(loop, way...)
	}
	return loop, err
}
