// Package analysis answers questions about a state graph that has been searched: which run leads to a state, whether
// there is a fair cycle on which a request starves, whether a client can be locked out, what an entry costs, and where
// the states come from.
package analysis

import (
	"context"
	"math"

	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
)

// A region is a part of the expanded graph.
type region struct {
	admits  func(state []uint64) bool
	follows func(m *successor.Move) bool
}

var everywhere = region{func([]uint64) bool { return true }, func(*successor.Move) bool { return true }}

// A components finds the strongly connected components of a region, by Pearce's form of Tarjan's algorithm, with its own
// stacks in place of recursion. It must be freed.
type components struct {
	*graph.Graph
	region
	ctx context.Context
	w   *graph.Worker
	// found is told of each component that has a cycle. It may use the worker, and returns whether to go on.
	found func(members []uint32) bool

	// rank is 0 for a state not yet visited, and while one is open, the earliest open state that it is known to reach.
	// Finished components count down from the top, above every open rank.
	rank            memory.Array[uint32]
	visits, current uint32
	frames          memory.Stack // for each state on the path: the state, its flags, and where its successors start
	successors      memory.Stack
	open            memory.Stack
	stopped         bool
}

// The flags of a frame.
const (
	reachesEarlier = 1 << iota
	loopsToItself
)

func newComponents(ctx context.Context, g *graph.Graph, w *graph.Worker, r region) (*components, error) {
	c := &components{Graph: g, region: r, ctx: ctx, w: w, current: math.MaxUint32}
	return c, c.rank.Grow(g.Memory, int(g.Expanded()))
}

func (c *components) free() {
	c.rank.Free()
	c.frames.Free()
	c.successors.Free()
	c.open.Free()
}

// inside reports whether a move stays in the component that was finished last.
func (c *components) inside(m *successor.Move, target uint32) bool {
	return int64(target) < c.Expanded() && c.rank.Data[target] == c.current && c.follows(m)
}

// searchAll starts from the last states, whose successors tend to be finished already, which keeps the stacks low.
func (c *components) searchAll() error {
	for root := c.Expanded() - 1; root >= 0 && !c.stopped; root-- {
		if c.rank.Data[root] == 0 && c.admits(c.At(uint32(root))) {
			if err := c.searchFrom(uint32(root)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *components) searchFrom(root uint32) error {
	err := c.enter(root)
	for err == nil && c.frames.Len > 0 && !c.stopped {
		frame := c.frames.Data[c.frames.Len-3 : c.frames.Len]
		state, rank := frame[0], c.rank.Data
		if c.successors.Len == int(frame[2]) {
			c.frames.Len -= 3
			err = c.leave(state, frame[1])
			continue
		}
		next := c.successors.Data[c.successors.Len-1]
		if rank[next] == 0 {
			err = c.enter(next) // it stays on the stack, to be looked at again afterwards
			continue
		}
		c.successors.Pop()
		if rank[next] < rank[state] {
			rank[state] = rank[next]
			frame[1] |= reachesEarlier
		} else if next == state {
			frame[1] |= loopsToItself
		}
	}
	return err
}

func (c *components) enter(state uint32) error {
	c.visits++
	if c.visits%1024 == 0 && c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	if c.successors.Len > store.MostStates {
		return store.ErrTooMany
	}
	c.rank.Data[state] = c.visits
	moves, targets := c.w.Edges(state)
	kept := targets[:0]
	for i, target := range targets {
		if int64(target) < c.Expanded() && c.follows(&moves[i]) && c.admits(c.w.Successor(i)) {
			kept = append(kept, target)
		}
	}
	if err := c.frames.Push(c.Memory, state, 0, uint32(c.successors.Len)); err != nil {
		return err
	}
	return c.successors.Push(c.Memory, kept...)
}

func (c *components) leave(state, flags uint32) error {
	if err := c.open.Push(c.Memory, state); err != nil || flags&reachesEarlier != 0 {
		return err
	}
	rank, top := c.rank.Data, c.open.Len
	own := rank[state]
	c.current--
	for c.open.Len > 0 && rank[c.open.Data[c.open.Len-1]] >= own {
		rank[c.open.Pop()] = c.current
	}
	if members := c.open.Data[c.open.Len:top]; len(members) > 1 || flags&loopsToItself != 0 {
		c.stopped = !c.found(members)
	}
	return nil
}

// someComponent reports whether a component of a region has a cycle, and fits.
func someComponent(ctx context.Context, g *graph.Graph, w *graph.Worker, r region, fits func(c *components, members []uint32) bool) (bool, error) {
	if !g.BackEdge {
		return false, nil
	}
	c, err := newComponents(ctx, g, w, r)
	defer c.free()
	if err == nil {
		c.found = func(members []uint32) bool { return !fits(c, members) }
		err = c.searchAll()
	}
	return c.stopped, err
}
