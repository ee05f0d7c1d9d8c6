package checker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/schedules"
)

// This file joins the outcomes of the ladder's rungs into one report. A single scope is a ladder of one rung.

// settles reports whether the outcome has a verdict on a property that no higher rung could change.
func (o outcome) settles(p property.Property) bool {
	decisive := Violated
	if p.Kind == property.Reachable {
		decisive = Holds
	}
	return o.rulings[p].verdict == decisive || o.rulings[p].verdict == NotApplicable && o.inapplicable(p) != ""
}

// endsLadder reports whether the outcome leaves no point in trying a higher rung.
func (o outcome) endsLadder() bool {
	return o.failure != nil || o.search.Cause != "" && !o.search.GaveUp
}

// stillOpen lists the properties of a task that the rungs below have not settled, and that mean something on this one.
func stillOpen(t task, below []outcome) []property.Property {
	return filter(t.properties, func(p property.Property) bool {
		return !slices.ContainsFunc(below, func(o outcome) bool { return o.settles(p) }) && (len(below) == 0 || t.inapplicable(p) == "")
	})
}

// givenUpBelow lists the properties for which a rung is worth only its chance to finish. The first rung with a third
// client is always worth its whole limit, since many short runs need three, however large two clients' scopes are.
func givenUpBelow(t task, below []outcome) []property.Property {
	const clients = 3
	if t.scope.Nodes == t.system.Servers+clients && t.scope.Requests == 1 {
		return nil
	}
	return filter(t.properties, func(p property.Property) bool {
		return slices.ContainsFunc(below, func(o outcome) bool { return o.rulings[p].unfinished() })
	})
}

func summarise(first task, outcomes []outcome, notes []string) Report {
	report := Report{Algorithm: first.algorithm.Name(), Notes: notes, Warnings: warnings(outcomes)}
	for _, o := range outcomes {
		report.Scopes = append(report.Scopes, o.search)
		report.ModelError = o.failure
		report.Notes = appendNew(report.Notes, o.system.Notes()...)
	}
	refused := slices.ContainsFunc(outcomes, func(o outcome) bool { return refuses(o.done) })
	judged := slices.ContainsFunc(first.properties, func(p property.Property) bool { return p.Future })
	if refused && !judged && len(first.Properties) == 0 {
		report.Notes = append(report.Notes, availabilityUnjudged)
	}
	for _, p := range first.properties {
		if p.Unasked(first.Properties) && !refused {
			continue // It is about try-locks alone, and would only be noise in the report of any other.
		}
		result := outcomes[0].result(p)
		if first.onLadder {
			result = ladderResult(p, outcomes)
		}
		if result.Verdict == Holds {
			result.Notes = append(result.Notes, caveats(p, result, outcomes)...)
		}
		result.Unasked = p.Unasked(first.Properties)
		report.Properties = append(report.Properties, result)
	}
	return report
}

func appendNew(sentences []string, more ...string) []string {
	return append(sentences, filter(more, func(sentence string) bool { return !slices.Contains(sentences, sentence) })...)
}

// ladderResult joins the verdicts of the rungs on one property.
func ladderResult(p property.Property, outcomes []outcome) Result {
	if at := slices.IndexFunc(outcomes, func(o outcome) bool { return o.settles(p) }); at >= 0 {
		return outcomes[at].result(p)
	}
	rungs := filter(outcomes, func(o outcome) bool { return o.rulings[p].verdict != "" && o.failure == nil })
	searched := filter(rungs, func(o outcome) bool { return o.rulings[p].status == cleared })
	overall := joinSearched(p, searched, outcomes)
	for _, o := range rungs {
		if o.rulings[p].unfinished() {
			stopped, _ := o.stopOf(p)
			overall.Unfinished = append(overall.Unfinished, Unfinished{o.Scope, o.result(p).Reason, stopped.stop.growing})
		} else if o.rulings[p].verdict == Inconclusive && overall.Counterexample == nil {
			// A bound cut steps, which leaves the property in doubt however high the ladder goes.
			rung := o.result(p)
			overall.Verdict = Inconclusive
			overall.Reason = fmt.Sprintf("On %v: %s", o.Scope, rung.Reason)
			overall.Counterexample = rung.Counterexample
		}
	}
	doubt := Result{Name: p.Name, Verdict: Inconclusive, Unfinished: overall.Unfinished}
	switch top := outcomes[len(outcomes)-1]; {
	case top.endsLadder():
		doubt.Scopes = []schedules.Scope{top.Scope}
		doubt.Reason = endedReason(top, overall)
	case overall.Verdict == "" && overall.Unfinished == nil:
		return outcomes[0].result(p) // It applies on no rung.
	case overall.Verdict == "":
		doubt.Scopes = []schedules.Scope{outcomes[0].Scope}
		doubt.Reason = "The ladder gave up on every rung. " + overall.Unfinished[len(overall.Unfinished)-1].Reason
	default:
		return overall
	}
	return doubt
}

// joinSearched joins the results of the rungs on which a property was searched to the end, with no witness.
func joinSearched(p property.Property, searched, all []outcome) Result {
	overall := Result{Name: p.Name}
	var used reductions
	for _, o := range searched {
		rung := o.result(p)
		overall.Verdict, overall.Reason = rung.Verdict, rung.Reason
		overall.Scopes = append(overall.Scopes, o.Scope)
		used = used.with(o.rulings[p].by.reductions)
		u := o.usage()
		if u != nil && !u.entered && weakens(nobodyEntered, p) && !slices.Contains(warnings(all), nobodyEntered) {
			rung.Notes = append(rung.Notes, nobodyEntered)
		}
		for _, note := range rung.Notes {
			if slices.ContainsFunc(searched, func(other outcome) bool { return !slices.Contains(other.result(p).Notes, note) }) {
				note = fmt.Sprintf("On %v: %s", o.Scope, note)
			}
			overall.Notes = appendNew(overall.Notes, note)
		}
	}
	overall.Reduction = used.reductionNames(nil)
	return overall
}

// endedReason says why a ladder ended on a rung. It names the rungs on which the property holds one by one, since one
// that was given up may lie between them.
func endedReason(top outcome, below Result) string {
	reason := fmt.Sprintf("The ladder ended on the rung %v. %s", top.Scope, cmp.Or(top.search.Stopped, modelErrorReason))
	if below.Verdict != Holds || top.failure != nil {
		return reason
	}
	var sizes []string
	for _, s := range below.Scopes {
		if !slices.ContainsFunc(below.Scopes, func(other schedules.Scope) bool { return hasMoreRequests(other, s) }) {
			sizes = append(sizes, sizeText(s))
		}
	}
	return reason + " It holds with " + words.List(sizes) + "."
}

// hasMoreRequests reports whether one rung is another with more requests, and so has all of its runs.
func hasMoreRequests(rung, other schedules.Scope) bool {
	if rung.Nodes != other.Nodes || rung.Pipeline != other.Pipeline || other.Requests == schedules.Unbounded {
		return false
	}
	return rung.Requests == schedules.Unbounded || rung.Requests > other.Requests
}

// sizeText gives a rung's size in words, without the rest of its scope.
func sizeText(rung schedules.Scope) string {
	size, _, _ := strings.Cut(rung.String(), ",")
	if rung.Pipeline > 1 {
		size += fmt.Sprintf(" (pipeline %d)", rung.Pipeline)
	}
	return size
}
