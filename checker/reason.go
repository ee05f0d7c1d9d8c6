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

// This file puts the verdicts of one scope into words. It decides none of them.

const modelErrorReason = "A model error ended the search."

// results words the verdict on each of the task's properties.
func (o outcome) results() (results []Result) {
	for _, p := range o.properties {
		results = append(results, o.result(p))
	}
	return results
}

// result words the verdict on a property. Its Verdict is empty if the property was not part of the task.
func (o outcome) result(p property.Property) Result {
	r, ruled := o.rulings[p]
	if !ruled {
		return Result{}
	}
	result := Result{Name: p.Name, Verdict: r.verdict}
	if r.verdict == NotApplicable {
		result.Reason = words.Sentence(cmp.Or(o.inapplicable(p), "no run refuses a request"))
		return result
	}
	result.Scopes = []schedules.Scope{o.Scope}
	switch r.status {
	case witnessed:
		explainWitness(&result, r.finding)
	case stalled:
		result.Reason = words.Sentence(strings.TrimSuffix(r.reason, "."))
		result.Counterexample = r.run
	case cleared:
		o.explainCleared(&result, r.by)
	case beyondBound:
		result.Reason = cmp.Or(r.reason, o.cutNote(r.by)+" "+whatLiesBeyond(p))
	case limited, spurious, inDoubt, yielded, unsuited:
		result.Reason = o.whyUnfinished(p)
	}
	return result
}

func explainWitness(result *Result, f finding) {
	if f.run == nil {
		result.Reason = "It is first reached after " + words.Count(f.depth, "step") + "."
		return
	}
	result.Reason = f.reason
	result.Counterexample = f.run
	if !f.by.shortest() {
		result.Reduction = f.by.reductionNames(f.by.classes)
		result.Notes = []string{"A shorter run may exist: the search for the shortest did not finish."}
	}
}

func (o outcome) explainCleared(result *Result, by *searched) {
	result.Reduction = by.reductionNames(by.classes)
	if by.size.Cut > 0 {
		result.Notes = []string{o.cutNote(by)}
	}
	if result.Verdict == Violated {
		result.Reason = "No run reaches such a state."
	}
}

func whatLiesBeyond(p property.Property) string {
	if p.Kind == property.Reachable {
		return "No such state was reached, but one may lie beyond."
	}
	if p.Future {
		return "A state with no way in may lie beyond."
	}
	return "An endless run may lie beyond."
}

func (o outcome) whyUnfinished(p property.Property) string {
	if o.failure != nil {
		return modelErrorReason
	}
	stopped, covered := o.stopOf(p)
	reason := o.stopSentence(stopped, covered)
	if slices.ContainsFunc(findingsOn(p, o.done), func(f finding) bool { return f.status == spurious }) {
		reason += " With the gaps between times capped, the runs that seemed to break it were not real."
	}
	return reason
}

// stopOf returns the search whose stop left a property unfinished, and up to how many steps it had judged the property.
func (o outcome) stopOf(p property.Property) (stopped searched, covered int) {
	if r := o.rulings[p]; r.status == limited {
		return *r.by, r.covered
	}
	stopped, _ = mainStop(o.done)
	return stopped, 0 // That search was about other properties.
}

// reductionNames names the reductions, and the interchangeable nodes if they are given.
func (r reductions) reductionNames(classes [][]int) string {
	var names, nodes []string
	if r.pairs {
		names = append(names, "proof by pairs")
	}
	if r.reduce {
		names = append(names, "gluing of silent deliveries")
	}
	for _, class := range classes {
		nodes = append(nodes, words.Nodes(class))
	}
	if nodes != nil {
		names = append(names, "symmetry of "+strings.Join(nodes, ", and of "))
	} else if r.symmetric {
		names = append(names, "symmetry")
	}
	if r.gap > 0 {
		names = append(names, fmt.Sprintf("gaps between times capped at %d", r.gap))
	}
	return strings.Join(names, "; ")
}

// cutNote says which bounds cut steps in a search's graph, and how many steps they cut.
func (o outcome) cutNote(s *searched) string {
	var bounds []string
	for _, name := range s.cutBy {
		if name == "" {
			bounds = append(bounds, fmt.Sprintf("up to clock %d", o.scope.MaxClock))
		} else {
			bounds = append(bounds, fmt.Sprintf("within the bound %q", name))
		}
	}
	cut := s.size.Cut
	if base, _ := baseOf(s.method, o.done); base.size.Complete {
		cut = base.size.Cut // The states that only a history tells apart are not counted.
	}
	return fmt.Sprintf("Searched only %s, which cut %s.", words.List(bounds), words.Count(cut, "step"))
}
