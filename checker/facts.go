package checker

import (
	"cmp"
	"slices"
	"time"

	"github.com/turnstile-mc/turnstile/internal/core/property"
)

// facts is what one search found. It holds no verdict.
type facts struct {
	search
	size      Graph
	cutBy     []string // the bounds that cut steps; max-clock is among them as ""
	witnesses map[property.Property]witness
	// stall is a run after which a request waits and every step that is owed is cut, if the search met one.
	stall witness
	usage *usage // nil unless the graph is complete
	// unproven has the properties that a complete graph without a witness does not clear: a lasso, or a state that the
	// graph leaves out, could still break them.
	unproven []property.Property
	// spurious has the properties that capped gaps break by a run that is not real.
	spurious map[property.Property]bool
	classes  [][]int // the interchangeable nodes that a symmetric search rests on
	drifts   bool    // the logical times came far apart
	gaveWay  bool    // the method does not suit the algorithm: its times drift, it has no symmetry, or a reduction met a limit
	failure  *Failure
	hung     bool // the model error is a function that never returned
	stop     stop
	stats    *Stats
	elapsed  time.Duration
}

// A witness shows that a property is violated, or that a state to reach is reached.
type witness struct {
	depth  int
	run    *Counterexample // nil for a state to reach
	reason string          // the plain executor's
}

// exhausts reports whether the search looked everywhere for a witness of a property, and there is none.
func (f facts) exhausts(p property.Property) bool {
	return f.lacksWitness(p) && f.size.Complete && f.failure == nil && !f.spurious[p] && !slices.Contains(f.unproven, p)
}

// seeks reports whether the search is still looking for a witness of a property.
func (f *facts) seeks(p property.Property) bool { return f.lacksWitness(p) && !f.spurious[p] }

// hasRun reports whether the search found a run that breaks a property.
func (f facts) hasRun(p property.Property) bool { return f.witnesses[p].run != nil }

// stalls reports whether a bound may hide a deadlock from a property. One that is about lassos too is in doubt as soon
// as any step is cut, and needs no run to show it.
func (f facts) stalls(p property.Property) bool {
	return f.stall.run != nil && p.Deadlocks && !p.Lassos
}

// lacksWitness reports whether the search looked for a witness of a property, and found none.
func (f facts) lacksWitness(p property.Property) bool {
	_, witnessed := f.witnesses[p]
	return !witnessed && slices.Contains(f.properties, p)
}

// baseFactsOf returns the facts of a method's search without a history, if that has been made.
func baseFactsOf(m method, done []facts) (facts, bool) {
	if at := slices.IndexFunc(done, func(f facts) bool { return f.method == m && !f.history }); at >= 0 {
		return done[at], true
	}
	return facts{}, false
}

// modelErrorIn returns the model error that was found last, whose run is the shortest so far, or nil.
func modelErrorIn(done []facts) (failure *Failure) {
	for _, f := range done {
		failure = cmp.Or(f.failure, failure)
	}
	return failure
}
