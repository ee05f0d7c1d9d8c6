package checker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/schedules"
)

// This file is the one place where the facts of a scope's searches become verdicts. ladder.go only joins the verdicts of
// several scopes, and stop.go has the wording of a stop.

const modelErrorReason = "A model error ended the search."

// An outcome is the verdicts on one task.
type outcome struct {
	task
	search  Search
	methods map[property.Property]method // of the search that cleared each property
	results []Result                     // one for each of the task's properties
	stopped map[property.Property]stop   // what kept each property from being searched to the end
	failure *Failure
	usage   *usage // nil unless some graph was complete
}

func judge(t task, done []facts) outcome {
	o := outcome{task: t, search: describeSearches(t, done), methods: map[property.Property]method{}, stopped: map[property.Property]stop{}, failure: modelErrorIn(done)}
	for _, f := range done {
		o.usage = cmp.Or(o.usage, f.usage)
	}
	for _, p := range t.properties {
		result := verdict(t, p, done)
		if result.Name = p.Name; result.Verdict != NotApplicable {
			result.Scopes = []schedules.Scope{t.Scope}
		}
		if f, stopped := stopOf(t, p, done); stopped {
			o.stopped[p] = f.stop
		}
		if at := slices.IndexFunc(done, func(f facts) bool { return f.exhausts(p) }); at >= 0 {
			o.methods[p] = done[at].method
		}
		o.results = append(o.results, result)
	}
	return o
}

func verdict(t task, p property.Property, done []facts) Result {
	if reason := t.inapplicable(p); reason != "" {
		return Result{Verdict: NotApplicable, Reason: words.Sentence(reason)}
	}
	failed := modelErrorIn(done) != nil
	// A later witness is the better one: it is from the full graph, where an earlier one is from the reduced graph.
	for _, f := range slices.Backward(done) {
		if w, witnessed := f.witnesses[p]; witnessed && (w.run != nil || !failed) {
			return witnessedVerdict(f, w)
		}
	}
	if failed {
		return Result{Verdict: Inconclusive, Reason: modelErrorReason}
	}
	for _, f := range slices.Backward(done) {
		if f.stalls(p) {
			return Result{Verdict: Inconclusive, Reason: words.Sentence(strings.TrimSuffix(f.stall.reason, ".")), Counterexample: f.stall.run}
		}
	}
	if at := slices.IndexFunc(done, func(f facts) bool { return f.exhausts(p) }); at >= 0 {
		f := done[at]
		if base, _ := baseFactsOf(f.method, done); base.size.Complete {
			f.size = base.size // The states that only a history tells apart are not counted.
		}
		return exhaustedVerdict(t, p, f)
	}
	f, _ := stopOf(t, p, done)
	result := Result{Verdict: Inconclusive, Reason: stopSentence(t, f)}
	if slices.ContainsFunc(done, func(f facts) bool { return f.spurious[p] }) {
		result.Reason += " With the gaps between times capped, the runs that seemed to break it were not real."
	}
	return result
}

// stopOf picks the search that came furthest with a property before a limit stopped it. It reports false if some search
// looked at the whole graph.
func stopOf(t task, p property.Property, done []facts) (furthest facts, stopped bool) {
	for _, f := range stoppedSearches(t, done) {
		if f.lacksWitness(p) && (!p.Own() || !f.reduce) && f.size.Depth >= furthest.size.Depth {
			furthest, stopped = f, true
		}
	}
	if !stopped {
		furthest, stopped = mainStop(t, done)
		furthest.size.Depth = 0 // That search was about other properties.
	}
	return furthest, stopped && !slices.ContainsFunc(done, func(f facts) bool { return f.exhausts(p) })
}

func witnessedVerdict(f facts, w witness) Result {
	if w.run == nil {
		return Result{Verdict: Holds, Reason: "It is first reached after " + words.Count(w.depth, "step") + "."}
	}
	result := Result{Verdict: Violated, Reason: w.reason, Counterexample: w.run}
	if !f.shortest() {
		result.Reduction = f.reduction()
		result.Notes = []string{"A shorter run may exist: the search for the shortest did not finish."}
	}
	return result
}

// exhaustedVerdict gives the verdict that follows from a complete graph with no witness of a property.
func exhaustedVerdict(t task, p property.Property, f facts) Result {
	result := Result{Verdict: Holds, Reduction: f.reduction()}
	if f.size.Cut > 0 {
		if p.Lassos {
			return Result{Verdict: Inconclusive, Reason: cutNote(t, f) + " An endless run may lie beyond."}
		}
		if p.Kind == property.Reachable {
			return Result{Verdict: Inconclusive, Reason: cutNote(t, f) + " No such state was reached, but one may lie beyond."}
		}
		result.Notes = append(result.Notes, cutNote(t, f))
	}
	if p.Kind == property.Reachable {
		result.Verdict, result.Reason = Violated, "No run reaches such a state."
	}
	return result
}

// reduction names the reductions under which the search was made.
func (f facts) reduction() string {
	var names, classes []string
	if f.reduce {
		names = append(names, "gluing of silent deliveries")
	}
	for _, class := range f.classes {
		classes = append(classes, words.Nodes(class))
	}
	if classes != nil {
		names = append(names, "symmetry of "+strings.Join(classes, ", and of "))
	} else if f.symmetric {
		names = append(names, "symmetry")
	}
	if f.gap > 0 {
		names = append(names, fmt.Sprintf("gaps between times capped at %d", f.gap))
	}
	return strings.Join(names, "; ")
}

// cutNote says which bounds cut steps in a graph, and how many steps they cut.
func cutNote(t task, f facts) string {
	var bounds []string
	for _, name := range f.cutBy {
		if name == "" {
			bounds = append(bounds, fmt.Sprintf("up to clock %d", t.scope.MaxClock))
		} else {
			bounds = append(bounds, fmt.Sprintf("within the bound %q", name))
		}
	}
	return fmt.Sprintf("Searched only %s, which cut %s.", words.List(bounds), words.Count(f.size.Cut, "step"))
}

// describeSearches sums up the searches of a scope. Its counts are those of the full graph, as far as that was searched,
// unless the reduced graph gave every verdict.
func describeSearches(t task, done []facts) Search {
	s, onlyGaveWay := Search{Scope: t.Scope}, false
	for _, f := range done {
		s.Elapsed, s.Stats = s.Elapsed+f.elapsed, cmp.Or(f.stats, s.Stats)
		mattered := len(f.witnesses) > 0 || f.size.States >= s.States
		_, hasBase := baseFactsOf(f.method, done)
		switch {
		case f.size.States == 0 || f.history && (hasBase || s.Complete):
		case !f.unreduced():
			if s.Reduced = &f.size; s.States == 0 || onlyGaveWay || f.size.Complete && !s.Complete {
				s.Graph, s.Reduction, onlyGaveWay = f.size, f.reduction(), f.gaveWay
			}
		case f.size.Complete || mattered || onlyGaveWay:
			s.Graph, s.Reduction, onlyGaveWay = f.size, "", f.gaveWay
		}
	}
	undecided := modelErrorIn(done) == nil && slices.ContainsFunc(openProperties(t, done), func(p property.Property) bool {
		return !slices.ContainsFunc(done, func(f facts) bool { return f.hasRun(p) || f.exhausts(p) })
	})
	if f, stopped := mainStop(t, done); stopped && (undecided || t.Full) {
		s.Stopped, s.Cause, s.Growing = stopSentence(t, f), f.stop.Cause, f.stop.growing
		s.GaveUp = t.onLadder && f.stop.bySize() && (f.stop.Cause == WorkLimit || t.maxStates < cmp.Or(t.MaxStates, store.MostStates))
	}
	return s
}

// stoppedSearches lists the searches that a limit stopped. The probe's own cap is no such limit: a larger search follows.
func stoppedSearches(t task, done []facts) []facts {
	return filter(done, func(f facts) bool {
		return f.stop.Cause != "" && !f.inconsequential(t)
	})
}

// mainStop picks the search whose stop speaks for the scope. A limit on time or memory, or an interrupt, says more than
// the size of a graph does. Among equals, it is the largest search of the full graph.
func mainStop(t task, done []facts) (main facts, stopped bool) {
	for _, f := range stoppedSearches(t, done) {
		larger := !f.history && f.unreduced() && f.size.States >= main.size.States
		if !stopped || main.stop.bySize() && !f.stop.bySize() || larger && main.stop.bySize() == f.stop.bySize() {
			main, stopped = f, true
		}
	}
	return main, stopped
}
