package checker

import (
	"context"
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/pairs"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
)

// This file is the table of methods: which there are, in what order they are tried, and what each may decide.

// A method is one way to search a scope.
type method struct {
	name string
	reductions
	// probe stops the search at probeStates, which settles most small scopes and holds up no large one.
	probe bool
	// yields stops the search once the logical times drift apart, which is a case for capped gaps.
	yields bool

	// suits reports whether the method is sound and of use in a task at all.
	suits func(task) bool
	// decides reports whether the method may give a verdict on a property. It is asked about no other.
	decides func(task, property.Property) bool
	// called, if set, reports whether the searches so far call for the method, for the sake of a property.
	called func(task, property.Property, []searched) bool
	// gather, if set, takes the place of the breadth-first search of a graph.
	gather func(s *searcher, ctx context.Context, e *evidence, progress func()) error
}

// reductions says what a graph leaves out. The zero value is the full graph.
type reductions struct {
	reduce    bool // the partial-order reduction
	symmetric bool // whatever symmetry the algorithm turns out to have
	gap       int  // if not 0, the gaps between logical times are capped at this
	pairs     bool // it has single nodes and pairs, and no state of the whole system
}

// methods is in order of cost. So a property that needs the full graph does not hold up the others, and is not held up
// by them if a short run breaks it.
var methods = []method{
	{name: "probe", probe: true, yields: true, suits: mayReduce, decides: anything, called: whereReductionsAreWeak},
	{name: "pairs", reductions: reductions{pairs: true}, suits: mayPair, decides: mutexAlone, gather: (*searcher).proveByPairs},

	{name: "glued and symmetric", reductions: reductions{reduce: true, symmetric: true}, yields: true, suits: mayGlue, decides: blindToIDs},
	{name: "glued", reductions: reductions{reduce: true}, yields: true, suits: mayGlue, decides: anything},
	{name: "symmetric", reductions: reductions{symmetric: true}, yields: true, suits: mayNotGlue, decides: blindToIDs},
	{name: "full, until times drift", yields: true, suits: both(mayNotGlue, mayCap), decides: anything},

	// A cap of 1 gives many runs that are not real. A wider cap is tried only if a narrower one has given such a run.
	{name: "glued, gaps of 2", reductions: reductions{reduce: true, gap: 2}, suits: both(mayGlue, mayCap), decides: refutableGlued, called: afterDrift},
	{name: "gaps of 2", reductions: reductions{gap: 2}, suits: mayCap, decides: refutable, called: afterDrift},
	{name: "glued, gaps of 3", reductions: reductions{reduce: true, gap: 3}, suits: both(mayGlue, mayCap), decides: refutableGlued, called: afterSpurious(2)},
	{name: "gaps of 3", reductions: reductions{gap: 3}, suits: mayCap, decides: refutable, called: afterSpurious(2)},
	{name: "glued, gaps of 4", reductions: reductions{reduce: true, gap: 4}, suits: both(mayGlue, mayCap), decides: refutableGlued, called: afterSpurious(3)},
	{name: "gaps of 4", reductions: reductions{gap: 4}, suits: mayCap, decides: refutable, called: afterSpurious(3)},

	{name: "glued, to the end", reductions: reductions{reduce: true}, suits: mayGlue, decides: anything},
	{name: "symmetric, to the end", reductions: reductions{symmetric: true}, suits: mayReduce, decides: blindToIDs},
	fullSearch,
}

// fullSearch is the method of last resort, and the only one that Config.Full allows.
var fullSearch = method{name: "full", suits: func(task) bool { return true }, decides: anything}

// Only tests change these.
var (
	probeStates int64 = 30_000
	// A graph with fewer states than this is searched to its end, however far its times drift.
	driftStates int64 = 20_000
)

// The tasks that a method suits.

func mayReduce(t task) bool { return !t.Full }

// Where messages age, no delivery is silent, because it may let time pass.
func mayGlue(t task) bool    { return mayReduce(t) && t.scope.MaxDelay == 0 }
func mayNotGlue(t task) bool { return mayReduce(t) && !mayGlue(t) }

func mayCap(t task) bool { return mayReduce(t) && t.scope.Shifts() }

// A proof by pairs succeeds where each node asks its peers for itself. It is not worth trying on a scope that a search
// settles at once, except on the ladder, whose rungs share their proofs.
func mayPair(t task) bool {
	peers := t.system.Servers == 0 && t.scope.Topology == topology.Complete
	if !mayReduce(t) || !peers || !pairs.Suits(t.system, t.scope) {
		return false
	}
	if !t.canContend() {
		return false // A search says that such a scope shows little, and a proof would hide that.
	}
	if t.onLadder {
		return t.scope.Pipeline == 1 && (t.scope.Nodes > 2 || t.scope.Shifts())
	}
	requests := 0
	for node := range t.scope.Nodes {
		requests += t.scope.RequestsOf(node)
	}
	return t.scope.Nodes > 2 && (t.scope.Shifts() || requests > fewRequests)
}

// fewRequests is the most, in all, of a scope that is small enough to search.
const fewRequests = 4

func both(first, second func(task) bool) func(task) bool {
	return func(t task) bool { return first(t) && second(t) }
}

// The properties that a method decides.

func anything(task, property.Property) bool { return true }

func mutexAlone(_ task, p property.Property) bool { return p.Kind == property.Mutex }

// Renaming loses which node is the one that starves, and which wins a tie. An author's own test may see ids too.
func blindToIDs(t task, p property.Property) bool {
	return !p.Own() && p.Kind != property.TimestampOrder && !mayLoop(t, p)
}

// Capped gaps add runs that are not real. The executor can refute one that breaks a property, but a state to reach has
// no run for it to take, and neither has a way in that is not real.
func refutable(_ task, p property.Property) bool { return p.Kind != property.Reachable && !p.Future }

// A glued graph does not put its states to an author's own test as it meets them.
func refutableGlued(_ task, p property.Property) bool { return !p.Own() && !p.Future }

// mayLoop reports whether a property is about endless runs, in a scope whose requests need not end.
func mayLoop(t task, p property.Property) bool {
	return p.Lassos && t.scope.Requests == scope.Unbounded
}

// What calls for a method.

// The reduced graph settles mutex and deadlocks quickly, whatever the algorithm.
func whereReductionsAreWeak(t task, p property.Property, _ []searched) bool {
	return p.Kind != property.Mutex && !p.Deadlocks || mayLoop(t, p)
}

func afterDrift(_ task, _ property.Property, done []searched) bool {
	return slices.ContainsFunc(done, func(s searched) bool { return s.drifts })
}

func afterSpurious(gap int) func(task, property.Property, []searched) bool {
	return func(_ task, p property.Property, done []searched) bool {
		return slices.ContainsFunc(findingsOn(p, done), func(f finding) bool { return f.status == spurious && f.by.gap == gap })
	}
}

// shortest reports whether the first run that is found to a violation has the fewest steps. Capped gaps only add runs,
// so that is true of them too, as long as the run is real.
func (r reductions) shortest() bool { return !r.reduce && !r.pairs }

// showsLassos reports whether the graph has the fair cycles of the full one. The others can only rule them out.
func (r reductions) showsLassos() bool { return r.shortest() && !r.symmetric }

// unreduced reports whether the graph is the full one, or a part of it.
func (r reductions) unreduced() bool { return r == reductions{} }

// merges reports whether one state of the graph may stand for several that have different futures or ids.
func (r reductions) merges() bool { return r.symmetric || r.gap > 0 }

// includes reports whether r has every reduction of another set, whatever their caps.
func (r reductions) includes(other reductions) bool {
	if other.gap > 0 && r.gap == 0 {
		return false
	}
	other.gap = r.gap
	return r.with(other) == r
}

// with returns the reductions of both sets, and the wider cap.
func (r reductions) with(other reductions) reductions {
	return reductions{
		reduce:    r.reduce || other.reduce,
		symmetric: r.symmetric || other.symmetric,
		gap:       max(r.gap, other.gap),
		pairs:     r.pairs || other.pairs,
	}
}

// seesMoreThan reports whether the graph can show a witness of a property that another cannot. Only some graphs show a
// lasso. A glued one leaves out states, and can be looked behind only once it is complete.
func (r reductions) seesMoreThan(other reductions, p property.Property) bool {
	return p.Lassos && r.showsLassos() && !other.showsLassos() || (p.Own() || p.Future) && !r.reduce && other.reduce
}

// overhead is roughly how many times more work a node state takes than in the full graph. A reduction also asks about
// the states that silent deliveries or wider gaps make of it.
func (r reductions) overhead() int64 {
	switch {
	case r.gap > 0:
		return 8
	case r.reduce:
		return 2
	}
	return 1
}
