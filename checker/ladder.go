package checker

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/schedules"
)

// This file joins the outcomes of the ladder's rungs into one report. A single scope is a ladder of one rung.

// result returns the outcome's verdict on a property. Its Verdict is empty if the property was not part of the task.
func (o outcome) result(p property.Property) Result {
	if at := slices.Index(o.properties, p); at >= 0 {
		return o.results[at]
	}
	return Result{}
}

// settles reports whether the outcome has a verdict on a property that no higher rung could change.
func (o outcome) settles(p property.Property) bool {
	decisive := Violated
	if p.Kind == property.Reachable {
		decisive = Holds
	}
	return o.result(p).Verdict == decisive || o.result(p).Verdict == NotApplicable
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

func summarise(first task, outcomes []outcome, notes []string) Report {
	report := Report{Algorithm: first.algorithm.Name(), Notes: notes, Warnings: warnings(outcomes)}
	for _, o := range outcomes {
		report.Scopes, report.ModelError = append(report.Scopes, o.search), o.failure
		report.Notes = append(report.Notes, filter(o.system.Notes(), func(note string) bool { return !slices.Contains(report.Notes, note) })...)
	}
	for _, p := range first.properties {
		result := outcomes[0].result(p)
		if first.onLadder {
			result = ladderVerdict(p, outcomes)
		}
		if result.Verdict == Holds && p.Kind != property.Reachable {
			result.Notes = append(result.Notes, filter(report.Warnings, func(w string) bool { return w != uncontended || p.Kind == property.Mutex })...)
		}
		unbounded := slices.ContainsFunc(result.Scopes, func(s schedules.Scope) bool { return s.Requests == schedules.Unbounded })
		if result.Verdict == Holds && p.Lassos && !unbounded {
			result.Notes = append(result.Notes, "Bounded requests cannot show endless overtaking: for that, check unbounded requests.")
		}
		if result.Verdict == Holds && p.Lassos && slices.ContainsFunc(outcomes, func(o outcome) bool { return o.usage != nil && o.usage.refused }) {
			result.Notes = append(result.Notes, "Some requests are refused. A refused request does not wait, so a client may be refused for ever.")
		}
		report.Properties = append(report.Properties, result)
	}
	return report
}

// saidOfEveryRung reports whether each rung on which a property holds has the note, so that it need name no rung.
func saidOfEveryRung(note string, p property.Property, outcomes []outcome) bool {
	return !slices.ContainsFunc(outcomes, func(o outcome) bool {
		rung := o.result(p)
		return rung.Verdict == Holds && !slices.Contains(rung.Notes, note)
	})
}

func ladderVerdict(p property.Property, outcomes []outcome) Result {
	overall := Result{Name: p.Name}
	var used facts // Its method has every reduction that some rung rests on.
	for _, o := range outcomes {
		switch rung := o.result(p); {
		case o.settles(p):
			return rung
		case rung.Verdict == "":
		case rung.Verdict != Inconclusive:
			m := o.methods[p]
			used.reduce, used.symmetric, used.gap = used.reduce || m.reduce, used.symmetric || m.symmetric, max(used.gap, m.gap)
			overall.Scopes, overall.Reduction = append(overall.Scopes, o.Scope), used.reduction()
			if overall.Verdict != Inconclusive {
				overall.Verdict, overall.Reason = rung.Verdict, rung.Reason
			}
			if o.usage != nil && !o.usage.entered && !slices.Contains(warnings(outcomes), nobodyEntered) {
				rung.Notes = append(rung.Notes, nobodyEntered)
			}
			for _, note := range rung.Notes {
				if !saidOfEveryRung(note, p, outcomes) {
					overall.Notes = append(overall.Notes, fmt.Sprintf("On %v: %s", o.Scope, note))
				} else if !slices.Contains(overall.Notes, note) {
					overall.Notes = append(overall.Notes, note)
				}
			}
		case o.failure != nil:
		case rung.Counterexample == nil && o.stopped[p].Cause != "":
			overall.Unfinished = append(overall.Unfinished, Unfinished{o.Scope, rung.Reason, o.stopped[p].growing})
		case overall.Counterexample == nil:
			// A bound cut steps, which leaves the property in doubt however high the ladder goes.
			overall.Verdict, overall.Reason = Inconclusive, fmt.Sprintf("On %v: %s", o.Scope, rung.Reason)
			overall.Counterexample = rung.Counterexample
		}
	}
	doubt := func(reason string, s schedules.Scope) Result {
		return Result{Name: p.Name, Verdict: Inconclusive, Reason: reason, Scopes: []schedules.Scope{s}, Unfinished: overall.Unfinished}
	}
	if top := outcomes[len(outcomes)-1]; top.endsLadder() {
		reason := fmt.Sprintf("The ladder ended on the rung %v. %s", top.Scope, cmp.Or(top.search.Stopped, modelErrorReason))
		if overall.Verdict == Holds && top.failure == nil {
			reason += fmt.Sprintf(" It holds on the rungs below, up to %v.", overall.Scopes[len(overall.Scopes)-1])
		}
		return doubt(reason, top.Scope)
	}
	if overall.Verdict == "" {
		return doubt("The ladder gave up on every rung. "+overall.Unfinished[len(overall.Unfinished)-1].Reason, outcomes[0].Scope)
	}
	return overall
}
