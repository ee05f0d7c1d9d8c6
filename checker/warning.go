package checker

import (
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A part of a scope that no run used adds nothing to a verdict, though the verdict names it. Each such part gets a
// warning, so that nobody takes it as checked.

const (
	nobodyEntered = "No node ever entered the critical section, so this says little."
	uncontended   = "No run could break mutex, as the lock has room for every client that asks: check more nodes."

	availabilityUnjudged = "Requests are refused: add --property availability to see whether a client can always get in."
)

// usage is how much of its scope the runs of a complete graph used.
type usage struct {
	entered   bool
	reordered bool               // some link held two different messages at once
	spent     map[scope.Kind]int // the most faults of each kind in one run
}

// usage returns that of the first complete graph, or nil if there is none.
func (o outcome) usage() *usage {
	for _, s := range o.done {
		if s.usage != nil {
			return s.usage
		}
	}
	return nil
}

// canContend reports whether more clients make requests than may always be inside together.
func (t task) canContend() bool {
	clients := 0
	for node := range t.scope.Nodes {
		if t.system.RequestsOf(t.scope, node) != 0 {
			clients++
		}
	}
	return clients > t.system.Capacity || clients > 1 && t.system.Shared
}

// warnings names the parts of the scopes that no run used. It goes by the outcomes whose graphs were complete.
func warnings(outcomes []outcome) (sentences []string) {
	all, complete, contended := usage{spent: map[scope.Kind]int{}}, false, false
	for _, o := range outcomes {
		if used := o.usage(); used != nil {
			complete = true
			all.entered = all.entered || used.entered
			all.reordered = all.reordered || used.reordered
			contended = contended || o.canContend()
			for kind, spent := range used.spent {
				all.spent[kind] = max(all.spent[kind], spent)
			}
		}
	}
	if !complete {
		return nil
	}
	s := outcomes[0].scope
	most := slices.Max(append([]int{s.Requests}, s.PerNode...))
	if !all.entered {
		sentences = append(sentences, nobodyEntered)
	}
	if !contended && slices.ContainsFunc(outcomes[0].properties, func(p property.Property) bool { return p.Kind == property.Mutex }) {
		sentences = append(sentences, uncontended)
	}
	if s.Requests != scope.Unbounded && most < s.Pipeline {
		sentences = append(sentences, fmt.Sprintf("No run used pipeline %d, as no client has more than %s: raise the requests.",
			s.Pipeline, words.Count(most, "request")))
	}
	if s.Network == scope.Reorder && !all.reordered {
		sentences = append(sentences, "No run used reordering, as no link ever held two different messages at once.")
	}
	if s.MaxDelay > 0 && s.MaxIdle == 0 && !outcomes[0].system.HasTimeout {
		sentences = append(sentences, "The algorithm sets no timer, so no time passes, and max-delay changes nothing.")
	}
	for _, kind := range scope.Faults {
		if budget, spent := s.Budget(kind), all.spent[kind]; spent == 0 && budget > 0 {
			sentence := fmt.Sprintf("No run could spend the budget %s %d, so that fault was not checked.", kind, budget)
			if scope.About(kind).Timed && !outcomes[0].system.HasTimeout {
				sentence += " The algorithm sets no timer: leave that fault out."
			}
			sentences = append(sentences, sentence)
		} else if spent < budget {
			sentences = append(sentences, fmt.Sprintf("No run could spend more than %d of the budget %s %d.", spent, kind, budget))
		}
	}
	return sentences
}

// caveats lists what a reader must know of a property that holds.
func caveats(p property.Property, result Result, outcomes []outcome) (notes []string) {
	if p.Kind == property.Reachable {
		return nil
	}
	notes = filter(warnings(outcomes), func(warning string) bool { return weakens(warning, p) })
	notes = append(notes, proofNotes(p, outcomes)...)
	if !p.Lassos {
		return notes
	}
	if !slices.ContainsFunc(result.Scopes, func(s schedules.Scope) bool { return s.Requests == schedules.Unbounded }) {
		notes = append(notes, "Bounded requests cannot show endless overtaking: check unbounded ones.")
	}
	if slices.ContainsFunc(outcomes, func(o outcome) bool { return refuses(o.done) }) {
		notes = append(notes, "Some requests are refused, and do not wait: a client may be refused for ever.")
	}
	return notes
}

// weakens reports whether a warning takes anything from the verdict that a property holds.
func weakens(warning string, p property.Property) bool {
	switch warning {
	case uncontended:
		return p.Kind == property.Mutex
	case nobodyEntered:
		return !p.Future // Availability goes on past the scope's requests, and holds only if a client then enters.
	}
	return true
}
