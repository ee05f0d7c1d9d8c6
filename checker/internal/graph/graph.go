// Package graph is the breadth-first search. It builds a state graph level by level, on all cores.
//
// Only states are stored. An edge is computed again whenever it is needed, and so is the way to a state.
package graph

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
)

// The reasons why a search stops early, besides memory.ErrFull, store.ErrTooMany and the end of its context.
var (
	ErrStates  = errors.New("too many states")
	ErrWork    = errors.New("too much work")
	ErrRunaway = errors.New("the graph keeps growing")
	ErrTooWide = errors.New("a reduction has met its limit")
)

// Limits are the resources of a search.
type Limits struct {
	Workers   int
	MaxStates int64
	MaxWork   int64 // in the unit of tables.Visit, plus one for each transition; 0 is no limit
	Memory    memory.Budget
	// These two need a MaxWork. Foresees does not begin a level that is bound to pass MaxStates, and so to be abandoned.
	// Thrifty gives up as soon as the graph is bound to pass either limit.
	Foresees, Thrifty bool
}

// A Graph is the states found so far. Level d is the states that are first reached by d moves. The last level is the
// frontier, which is not yet expanded. A Graph must be closed.
type Graph struct {
	*successor.Space
	Limits
	*store.Set

	// The totals over the expanded levels.
	Transitions, Cuts int64
	Seen              successor.Facts
	// BackEdge says that some edge does not lead to the next level. Without such an edge there is no cycle.
	BackEdge bool

	levels  []int64 // level d has the indices from levels[d] up to levels[d+1]
	depth   atomic.Int64
	workers []*Worker
	search  uint32       // see tables.Visit
	effort  atomic.Int64 // the work so far, if there is a limit on it
	works   []int64      // what the work came to with each level
}

// New returns a graph that holds the first state of a space.
func New(space *successor.Space, first []uint64, limits Limits) *Graph {
	set := store.New(first, limits.Workers, limits.Memory)
	return &Graph{Space: space, Limits: limits, Set: set, levels: []int64{0, 1}, search: space.Tables.NewSearch()}
}

// Close frees the graph's memory.
func (g *Graph) Close() {
	g.Free()
	g.dismissWorkers()
}

// States counts the states of the whole levels, the frontier included.
func (g *Graph) States() int64 { return g.levels[len(g.levels)-1] }

// Expanded counts the states whose successors are all in the graph. They have the lowest indices.
func (g *Graph) Expanded() int64 { return g.levels[len(g.levels)-2] }

// Complete reports whether every reachable state has been expanded.
func (g *Graph) Complete() bool { return g.States() == g.Expanded() }

// Depth returns the last level that was expanded, or 0. It may be called during a search.
func (g *Graph) Depth() int { return int(g.depth.Load()) }

// Level returns the range of the indices in a level.
func (g *Graph) Level(depth int) (from, to int64) { return g.levels[depth], g.levels[depth+1] }

// DepthOf returns the level of a state.
func (g *Graph) DepthOf(index uint32) int {
	after, _ := slices.BinarySearch(g.levels, int64(index)+1)
	return after - 1
}
