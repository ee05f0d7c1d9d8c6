package checker

import (
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// This file decides what to search next. Its functions are pure: they search nothing, and give no verdict.

// A method is one way to search a scope. The zero value searches the full graph to its end.
type method struct {
	probe     bool // stop at probeStates, which settles most small scopes and holds up no large one
	reduce    bool // use the partial-order reduction
	symmetric bool // use whatever symmetry the algorithm turns out to have
	gap       int  // if not 0, cap the gaps between logical times at this
	yields    bool // give way to capped gaps once the logical times drift apart
}

const (
	// A cap of 1 gives many runs that are not real. A wider cap is tried only if a narrower one has given such a run.
	leastGap, mostGap = 2, 4
)

// Only tests change these.
var (
	probeStates int64 = 30_000
	// A graph with fewer states than this is searched to its end, however far its times drift.
	driftStates int64 = 20_000
)

// methods lists the ways to search a scope, in order of cost. So a property that needs the full graph does not hold up
// the others, and is not held up by them if a short run breaks it.
func (t task) methods() (list []method) {
	add := func(methods ...method) {
		for _, m := range methods {
			// Where messages age, no delivery is silent, because it may let time pass.
			if m.reduce = m.reduce && t.scope.MaxDelay == 0; !slices.Contains(list, m) {
				list = append(list, m)
			}
		}
	}
	shifts := t.scope.Shifts()
	if !t.Full {
		add(method{probe: true, yields: shifts}, method{reduce: true, symmetric: true, yields: shifts}, method{reduce: true, yields: shifts})
		for gap := leastGap; gap <= mostGap && shifts; gap++ {
			add(method{reduce: true, gap: gap}, method{gap: gap})
		}
		add(method{reduce: true}, method{symmetric: true})
	}
	add(method{})
	return list
}

// shortest reports whether the first run that the method finds to a violation has the fewest steps. Capped gaps only
// add runs, so that is true of them too, as long as the run is real.
func (m method) shortest() bool { return !m.reduce }

// showsLassos reports whether the method's graph has the fair cycles of the full one. The others can only rule them out.
func (m method) showsLassos() bool { return !m.reduce && !m.symmetric }

// unreduced reports whether the method's graph is the full one, or a part of it.
func (m method) unreduced() bool { return m.showsLassos() && m.gap == 0 }

// overhead is roughly how many times more work a node state takes than in the full graph. The method also asks about the
// states that silent deliveries or wider gaps make of it.
func (m method) overhead() int64 {
	switch {
	case m.gap > 0:
		return 8
	case m.reduce:
		return 2
	}
	return 1
}

// decides reports whether the method can give a verdict on a property.
func (m method) decides(t task, p property.Property) bool {
	if m.symmetric {
		// Renaming loses which node is the one that starves, and which wins a tie. An author's own test may see ids too.
		return !p.Own() && p.Kind != property.TimestampOrder && (!p.Lassos || t.scope.Requests != scope.Unbounded)
	}
	if m.gap > 0 {
		// A state to reach may be reached only by a run that is not real, and it has no run for the executor to confirm.
		return p.Kind != property.Reachable && (!p.Own() || !m.reduce)
	}
	return true
}

// A search is one breadth-first search of a task's scope.
type search struct {
	method
	history    bool // each state remembers what the search's one property needs to know of the past
	properties []property.Property
	maxStates  int64
	// exhaustive says to go on to the end of the graph, even when every property has been violated.
	exhaustive bool
	// seeksError says to go on until the first model error, because one is known and its shortest run is not.
	seeksError bool
}

// nextSearch returns the search that follows those that are done, or false if no other could add anything. Each method
// makes one search without a history, and then one for each property that needs a history.
func nextSearch(t task, done []facts) (search, bool) {
	methods := t.methods()
	if len(done) > 0 {
		last := done[len(done)-1]
		if last.stop.endsAll() {
			return search{}, false
		}
		if failure := modelErrorIn(done); failure != nil {
			base := filter(openProperties(t, done), func(p property.Property) bool { return !p.History })
			return search{properties: base, maxStates: t.maxStates, seeksError: true}, !last.shortest() && !last.hung && !probedTo(t.maxStates, done)
		}
		methods = methods[slices.Index(methods, last.method):]
	}
	for _, m := range methods {
		if s, wanted := searchBy(m, t, done); wanted {
			return s, true
		}
	}
	return search{}, false
}

// searchBy plans a method's next search: first its base search, which has no history, and then those that have one.
func searchBy(m method, t task, done []facts) (s search, wanted bool) {
	open := filter(openProperties(t, done), func(p property.Property) bool { return m.decides(t, p) })
	promising := filter(open, func(p property.Property) bool { return worthTrying(m, t, p, done) })
	withoutHistory := func(p property.Property) bool { return !p.History }
	s = search{method: m, maxStates: t.maxStates}
	if m.probe {
		s.maxStates = min(s.maxStates, probeStates)
	}
	outgrown := slices.ContainsFunc(done, func(f facts) bool { return !f.probe && f.stop.bySize() })
	witnessed := slices.ContainsFunc(done, func(f facts) bool { return slices.ContainsFunc(promising, f.hasRun) })
	if t.onLadder && outgrown && !witnessed {
		s.maxStates = max(1, s.maxStates/4) // The rung is too large to finish, so the searches that are left only look for short runs.
	}
	begun := len(done) > 0 && done[len(done)-1].method == m
	if !begun && m.unreduced() {
		// The full graph gives the counts of the report, so it is searched even if only properties with a history are open.
		s.properties = filter(open, withoutHistory)
		s.exhaustive = t.Full || len(s.properties) == 0
		return s, t.Full || len(promising) > 0 && !probedTo(s.maxStates, done)
	}
	if s.properties = filter(promising, withoutHistory); !begun && len(s.properties) > 0 {
		return s, true
	}
	base, _ := baseFactsOf(m, done)
	if base.inconsequential(t) {
		return s, false
	}
	if m.unreduced() && base.size.Complete {
		// The history is no part of a scope's count of states, so a scope that fits the limit is not stopped for it.
		s.maxStates = store.MostStates
	}
	for _, p := range promising {
		if p.History && !slices.ContainsFunc(done, func(f facts) bool { return f.method == m && slices.Contains(f.properties, p) }) {
			s.history, s.properties = true, []property.Property{p}
			return s, true
		}
	}
	return s, false
}

// worthTrying reports whether a method could add to what the earlier searches have found about an open property.
func worthTrying(m method, t task, p property.Property, done []facts) bool {
	some := func(fits func(facts) bool) bool { return slices.ContainsFunc(done, fits) }
	switch {
	case m.probe:
		// The reduced graph settles the other properties quickly, whatever the algorithm.
		return p.Kind != property.Mutex && !p.Deadlocks || p.Lassos && t.scope.Requests == scope.Unbounded
	case m.symmetric && some(func(f facts) bool { return f.symmetric && f.classes == nil }):
		return false
	case !m.shortest() && some(func(f facts) bool { return f.hasRun(p) || f.stalls(p) }):
		return false
	case m.gap == leastGap && !some(func(f facts) bool { return f.drifts }):
		return false
	case m.gap > leastGap && !some(func(f facts) bool { return f.gap == m.gap-1 && f.spurious[p] }):
		return false
	}
	return !some(func(f facts) bool { return f.lacksWitness(p) && f.forestalls(m, p) })
}

// forestalls reports whether a search that found no witness of a property shows that a later method would find none.
func (f facts) forestalls(m method, p property.Property) bool {
	// Only some methods can show a lasso, or put an author's test to each state as they meet it.
	seesMore := p.Lassos && m.showsLassos() && !f.showsLassos() || p.Own() && f.reduce && !m.reduce
	switch {
	case m.gap > 0 && f.gap == 0 && (f.gaveWay || f.stop.Cause == Endless):
		return false // Capped gaps are the cure for an exact graph that has no end.
	case m.gap > 0 && f.gap > 0 && f.gaveWay:
		return true // The algorithm can see its gaps, whatever the cap.
	case m.gap > 0 && f.gap == m.gap && f.spurious[p] && !p.Lassos:
		return true // The same cap would give the same run that is not real.
	case f.size.Complete && !f.spurious[p]:
		// The search could not clear the property. Another helps if it sees more, or keeps what this one merged.
		return !seesMore && f.gap == 0 && !f.symmetric && !f.stalls(p)
	}
	return f.stop.Cause != "" && !f.probe && !seesMore // A limit stopped this search, and the later graph is larger.
}

// inconsequential reports whether a search was a probe that a larger search will go over again. Nothing more is spent on
// such a graph.
func (f facts) inconsequential(t task) bool {
	return f.probe && (f.gaveWay || f.stop.Cause == StateLimit && f.maxStates < t.maxStates)
}

// probedTo reports whether the probe has already seen all of the full graph that a search within a limit would see.
func probedTo(maxStates int64, done []facts) bool {
	probes := filter(done, func(f facts) bool { return f.probe })
	if len(probes) == 0 || slices.ContainsFunc(probes, func(f facts) bool { return f.gaveWay }) {
		return false
	}
	return probes[0].maxStates >= maxStates || probes[0].stop.Cause == Endless || probes[0].stop.Cause == WorkLimit
}

// openProperties lists those that lack a verdict, or whose run may not be the shortest yet.
func openProperties(t task, done []facts) []property.Property {
	return filter(t.properties, func(p property.Property) bool {
		return t.inapplicable(p) == "" && !slices.ContainsFunc(done, func(f facts) bool {
			_, witnessed := f.witnesses[p]
			return f.shortest() && witnessed || f.exhausts(p) && (f.shortest() || !f.stalls(p))
		})
	})
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
