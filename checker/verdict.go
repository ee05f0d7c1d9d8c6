package checker

import (
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/property"
)

// This file is the one place where the findings of a scope's searches become verdicts. ladder.go only joins the verdicts
// of several scopes, and reason.go puts a verdict into words.

// A ruling is the verdict on one property in one scope, and the finding that it rests on.
type ruling struct {
	verdict Verdict
	finding // its search is nil if none has looked at the property
}

// rule gives the verdict on a property. The only way to "holds" is a finding that is cleared, or for a state to reach,
// one that is witnessed.
func rule(t task, p property.Property, done []searched) ruling {
	if t.inapplicable(p) != "" {
		return ruling{verdict: NotApplicable}
	}
	f := weightiest(p, done)
	if f.status == witnessed && f.run != nil {
		return ruling{Violated, f}
	}
	if modelErrorIn(done) != nil {
		return ruling{verdict: Inconclusive}
	}
	if moot(t, p, done) {
		return ruling{verdict: NotApplicable}
	}
	toReach := p.Kind == property.Reachable
	switch f.status {
	case witnessed:
		return ruling{Holds, f}
	case cleared:
		if toReach {
			return ruling{Violated, f}
		}
		return ruling{Holds, f}
	case stalled, beyondBound, limited, spurious, inDoubt, yielded, unsuited:
	}
	return ruling{Inconclusive, f}
}

// unfinished reports whether the verdict is inconclusive for want of searching, and not because of a bound.
func (r ruling) unfinished() bool { return r.verdict == Inconclusive && r.status <= limited }

// An outcome is the verdicts on one task.
type outcome struct {
	task
	done    []searched
	rulings map[property.Property]ruling // for each of the task's properties
	search  Search
	failure *Failure
}

func judge(t task, done []searched) outcome {
	o := outcome{task: t, done: done, rulings: map[property.Property]ruling{}, failure: modelErrorIn(done)}
	for _, p := range t.properties {
		o.rulings[p] = rule(t, p, done)
	}
	o.search = o.describeSearches()
	return o
}

// undecided reports whether more searching could have given another verdict on a property that was asked for.
func (o outcome) undecided() bool {
	return o.failure == nil && slices.ContainsFunc(o.properties, func(p property.Property) bool {
		r := o.rulings[p]
		if p.Unasked(o.Properties) {
			return false
		}
		return r.unfinished() || r.status == stalled && !r.by.size.Complete
	})
}
