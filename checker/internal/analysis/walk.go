package analysis

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
)

// ErrNoWay is a bug: two analyses of one graph disagree.
var ErrNoWay = errors.New("no way leads to a state that was seen to be reachable")

// A counter pairs each state with the number of requests that were refused on the way to it, which the state does not
// show. Each such pair is a vertex. Its value is how many numbers there can be, so with 1 a vertex is just a state.
type counter uint32

func (c counter) state(vertex uint32) uint32    { return vertex / uint32(c) }
func (c counter) refusals(vertex uint32) uint32 { return vertex % uint32(c) }

// An edge is a move, and the vertices that it joins.
type edge struct {
	*successor.Move
	ordinal  int // among the moves from its state
	from, to uint32
}

// edges yields those from a vertex. It uses the graph's first worker.
func (c counter) edges(g *graph.Graph, from uint32) iter.Seq[edge] {
	return func(yield func(edge) bool) {
		moves, targets := g.Worker(0).Edges(c.state(from))
		for i, target := range targets {
			refusals := c.refusals(from + uint32(g.Tables.Effect(moves[i].Effect).Refusals))
			if !yield(edge{&moves[i], i, from, target*uint32(c) + refusals}) {
				return
			}
		}
	}
}

// walk returns a shortest way from a vertex, along edges that are allowed, whose last edge is a goal, and where it ends.
// Ties fall to the order of moves. It uses the graph's first worker, which the goal must therefore leave alone.
func (c counter) walk(ctx context.Context, g *graph.Graph, start uint32, allowed, goal func(edge) bool) ([]successor.ExplainedMove, uint32, error) {
	var parents memory.Array[uint32] // a vertex plus one
	var queue memory.Stack
	defer parents.Free()
	defer queue.Free()
	if err := errors.Join(parents.Grow(g.Memory, int(g.Len())*int(c)), queue.Push(g.Memory, start)); err != nil {
		return nil, 0, memory.ErrFull
	}
	parents.Data[start] = start + 1
	for head := 0; head < queue.Len; head++ {
		if head%1024 == 1023 && ctx.Err() != nil {
			return nil, 0, context.Cause(ctx)
		}
		for e := range c.edges(g, queue.Data[head]) {
			if !allowed(e) {
				continue
			}
			if goal(e) {
				return c.retrace(g, parents.Data, start, e, allowed), e.to, nil
			}
			if parents.Data[e.to] == 0 {
				parents.Data[e.to] = e.from + 1
				if err := queue.Push(g.Memory, e.to); err != nil {
					return nil, 0, err
				}
			}
		}
	}
	return nil, 0, ErrNoWay
}

func (c counter) retrace(g *graph.Graph, parents []uint32, start uint32, last edge, allowed func(edge) bool) []successor.ExplainedMove {
	explain := func(e edge) []successor.ExplainedMove { return g.Worker(0).Explain(g.At(c.state(e.from)))[e.ordinal] }
	way := [][]successor.ExplainedMove{explain(last)}
	for at := last.from; at != start; at = parents[at] - 1 {
		for e := range c.edges(g, parents[at]-1) {
			if e.to == at && allowed(e) {
				way = append(way, explain(e))
				break
			}
		}
	}
	slices.Reverse(way)
	return slices.Concat(way...)
}
