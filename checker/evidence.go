package checker

import (
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/property"
)

// evidence is what a search of a graph has gathered so far. It becomes one finding for each property.
type evidence struct {
	searched
	witnesses map[property.Property]witness
	// stall is a run after which a request waits and every step that is owed is cut, if the search met one.
	stall witness
	// unproven has the properties that a complete graph without a witness does not clear, until an analysis has.
	unproven []property.Property
	// unreal has the properties that capped gaps break by a run that is not real.
	unreal map[property.Property]bool
	// doubt says why an analysis of the complete graph cannot clear the search's one property, and no other could.
	doubt string
}

func newEvidence(plan search) *evidence {
	return &evidence{
		searched:  searched{search: plan},
		witnesses: map[property.Property]witness{},
		unreal:    map[property.Property]bool{},
		unproven:  filter(plan.properties, func(p property.Property) bool { return p.Lassos || p.Future || !plan.tests(p) }),
	}
}

// tests reports whether a search judges each state for a property as it meets it. A glued graph leaves out states
// that an author's own function could tell apart.
func (s search) tests(p property.Property) bool { return !p.Own() || !s.reduce }

// seeks reports whether the search is still looking for a witness of a property.
func (e *evidence) seeks(p property.Property) bool {
	_, found := e.witnesses[p]
	return !found && !e.unreal[p]
}

// sumUp returns the search as it stands, with its findings.
func (e *evidence) sumUp() searched {
	s := e.searched
	s.findings = map[property.Property]finding{}
	for _, p := range e.properties {
		f := finding{status: e.statusOf(p), witness: e.witnesses[p]}
		if f.status == stalled {
			f.witness = e.stall
		}
		if f.status == beyondBound {
			f.reason = e.doubt
		}
		if e.tests(p) && !p.Future {
			f.covered = e.size.Depth
		}
		s.findings[p] = f
	}
	return s
}

func (e *evidence) statusOf(p property.Property) status {
	_, found := e.witnesses[p]
	finished := e.size.Complete && e.failure == nil && !e.hidesError
	unproven := slices.Contains(e.unproven, p)
	switch {
	case found:
		return witnessed
	case e.stall.run != nil && p.Deadlocks && !p.Lassos: // One about lassos too is in doubt as soon as any step is cut.
		return stalled
	case e.unreal[p]:
		return spurious
	case e.unfit != reductions{}:
		return unsuited
	case e.gaveWay:
		return yielded
	case !finished, unproven && e.stop.Cause != "":
		return limited
	case e.doubt != "":
		return beyondBound
	case unproven:
		return inDoubt
	case e.size.Cut > 0 && (p.Lassos || p.Future || p.Kind == property.Reachable):
		return beyondBound
	}
	return cleared
}
