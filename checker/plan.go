package checker

import (
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/internal/core/property"
)

// This file decides what to search next. Its functions are pure: they search nothing, and give no verdict.

// A search is one use of a method on a task's scope.
type search struct {
	method
	properties []property.Property
	// apart says that the search has one property, which needs a graph of its own.
	apart     bool
	maxStates int64
	// thrifty says to stop as soon as the graph is bound to outgrow the rung.
	thrifty bool
	// shortens says that a run to a violation is known, and that this search is for the shortest.
	shortens bool
	// exhaustive says to go on to the end of the graph, even when every property has been violated.
	exhaustive bool
	// seeksError says to go on until the first model error, because one is known and its shortest run is not.
	seeksError bool
}

// nextSearch returns the search that follows those that are done, or false if no other could add anything.
func nextSearch(t task, done []searched) (search, bool) {
	if len(done) > 0 {
		last := done[len(done)-1]
		switch {
		case last.stop.endsAll():
			return search{}, false
		case last.hidesError:
			return searchForError(t, done), true
		case modelErrorIn(done) != nil:
			return searchForError(t, done), !last.shortest() && !last.hung
		}
	}
	// Availability comes last, so that it holds up no other verdict.
	for _, future := range []bool{false, true} {
		pass := t
		pass.properties = filter(t.properties, func(p property.Property) bool { return p.Future == future })
		made := filter(done, func(s searched) bool { return s.aboutFuture() == future })
		for _, m := range methodsLeft(made) {
			begun := future || len(made) > 0 && made[len(made)-1].name == m.name
			if s, wanted := searchBy(m, pass, begun, done); wanted {
				return s, true
			}
		}
	}
	return search{}, false
}

func (s search) aboutFuture() bool { return s.apart && s.properties[0].Future }

// methodsLeft lists the methods from that of the last search on. A plan goes down the table, and never back.
func methodsLeft(made []searched) []method {
	if len(made) == 0 {
		return methods
	}
	return methods[slices.IndexFunc(methods, func(m method) bool { return m.name == made[len(made)-1].name }):]
}

// searchForError looks in the full graph for the shortest run to a model error.
func searchForError(t task, done []searched) search {
	open := filter(openProperties(t, done), sharesGraph)
	return search{method: fullSearch, properties: open, maxStates: t.maxStates, seeksError: true}
}

// searchBy plans a method's next search. Unless the method has begun, that is its base search, for all the properties
// that can share a graph. Then comes one search for each of the others.
func searchBy(m method, t task, begun bool, done []searched) (s search, wanted bool) {
	if !m.suits(t) {
		return s, false
	}
	open := filter(openProperties(t, done), func(p property.Property) bool { return m.decides(t, p) })
	promising := filter(open, func(p property.Property) bool { return worthTrying(m, t, p, done) })
	s = search{method: m, maxStates: statesFor(m, t, promising, done), thrifty: isThrifty(t, promising, done)}

	if !begun && (slices.ContainsFunc(promising, sharesGraph) || needsCounts(m, t, promising)) {
		s.properties = filter(promising, sharesGraph)
		if m.unreduced() {
			s.properties = filter(open, sharesGraph) // The full graph judges the others at no cost.
		}
		s.exhaustive = t.Full || len(s.properties) == 0
		return s, true
	}

	base, _ := baseOf(m, done)
	if m.probe && base.gaveWay {
		return s, false
	}
	if m.unreduced() && base.size.Complete {
		// A history is no part of a scope's count of states, so a scope that fits the limit is not stopped for it.
		s.maxStates = store.MostStates
	}
	for _, p := range promising {
		tried := slices.ContainsFunc(findingsOn(p, done), func(f finding) bool { return f.by.name == m.name })
		if !sharesGraph(p) && !tried {
			s.apart = true
			s.properties = []property.Property{p}
			s.shortens = hasRun(p, done)
			s.thrifty = isThrifty(t, s.properties, done)
			if p.Unasked(t.Properties) {
				s.maxStates = min(s.maxStates, statesForUnasked(done))
			}
			return s, true
		}
	}
	return s, false
}

// sharesGraph reports whether a property can be judged on the plain states of a scope, beside others.
func sharesGraph(p property.Property) bool { return !p.History && !p.Future }

// needsCounts reports whether the full graph is to be searched for its size alone. That size is the report's, and is
// what a user's limit on states is about.
func needsCounts(m method, t task, promising []property.Property) bool {
	return t.Full || len(promising) > 0 && m.unreduced() && (m.probe || t.MaxStates > 0)
}

// statesFor returns the limit on the states of a method's next search.
func statesFor(m method, t task, promising []property.Property, done []searched) int64 {
	if m.probe {
		return min(t.maxStates, probeStates)
	}
	outgrown := slices.ContainsFunc(done, func(s searched) bool { return !s.probe && s.stop.bySize() })
	shortening := slices.ContainsFunc(promising, func(p property.Property) bool { return hasRun(p, done) })
	if t.onLadder && outgrown && !shortening {
		return max(1, t.maxStates/4) // The rung is too large to finish, so the searches that are left only look for short runs.
	}
	return t.maxStates
}

// isThrifty reports whether a search is worth no more than its chance to finish. The first rung that is too large for a
// property is searched up to its cap, for the sake of short runs. The higher ones would mostly repeat those runs.
func isThrifty(t task, properties []property.Property, done []searched) bool {
	worthMore := func(p property.Property) bool { return !slices.Contains(t.givenUp, p) || hasRun(p, done) }
	return len(properties) > 0 && !slices.ContainsFunc(properties, worthMore)
}

// statesForUnasked limits the search for a property that nobody asked for, by the size of the graphs that they did.
func statesForUnasked(done []searched) int64 {
	states := int64(defaultRungStates)
	for _, s := range done {
		if !s.aboutFuture() {
			states = max(states, 4*s.size.States)
		}
	}
	return states
}

func hasRun(p property.Property, done []searched) bool {
	return weightiest(p, done).status == witnessed
}

// openProperties lists those that lack a verdict, or whose run may not be the shortest yet.
func openProperties(t task, done []searched) []property.Property {
	return filter(t.properties, func(p property.Property) bool {
		return t.inapplicable(p) == "" && !moot(t, p, done) && !slices.ContainsFunc(findingsOn(p, done), finding.final)
	})
}

// moot reports whether a property is about refused requests, and there are none. If nobody asked for the property, it is
// enough that no search has seen one.
func moot(t task, p property.Property, done []searched) bool {
	if !p.Future || refuses(done) {
		return false
	}
	return p.Unasked(t.Properties) || slices.ContainsFunc(done, func(s searched) bool { return s.usage != nil && !s.timesHandover() })
}

// final reports whether no later search could improve on a finding.
func (f finding) final() bool {
	switch f.status {
	case cleared, beyondBound:
		return true
	case witnessed:
		return f.by.shortest() || f.run == nil
	case stalled:
		return f.by.shortest() && f.by.size.Complete
	case unsuited, yielded, inDoubt, spurious, limited:
	}
	return false
}

// worthTrying reports whether a method could add to what the earlier searches have found about an open property.
func worthTrying(m method, t task, p property.Property, done []searched) bool {
	if t.proofOnly && !m.pairs {
		return false
	}
	if m.called != nil && !m.called(t, p, done) {
		return false
	}
	return !slices.ContainsFunc(findingsOn(p, done), func(f finding) bool { return !f.leavesRoomFor(m, p) })
}

// leavesRoomFor reports whether a method could do better with a property than the search that made a finding.
func (f finding) leavesRoomFor(m method, p property.Property) bool {
	earlier := f.by.reductions
	switch f.status {
	case unsuited:
		return !m.includes(f.by.unfit)
	case yielded:
		return true
	case inDoubt:
		return m.seesMoreThan(earlier, p) || earlier.merges() && m.reductions != earlier
	case spurious:
		// The same cap would give the same run again. But a graph that shows lassos may have a real one.
		return m.gap != earlier.gap || p.Lassos
	case limited:
		return f.by.outgrownBut(m) || m.seesMoreThan(earlier, p)
	case stalled:
		return m.shortest() && (f.by.stop.Cause == "" || f.by.outgrownBut(m))
	case witnessed:
		return m.shortest()
	case beyondBound, cleared:
	}
	return false
}

// outgrownBut reports whether a method has a smaller graph than the search that a limit stopped. Most later methods
// have a larger one.
func (s *searched) outgrownBut(m method) bool {
	curesEndless := s.stop.Cause == Endless && s.gap == 0 && m.gap > 0
	return curesEndless || s.probe && !m.unreduced()
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
