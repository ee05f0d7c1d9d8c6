package checker

import (
	"slices"
	"time"

	"github.com/turnstile-mc/turnstile/schedules"
)

// Verdict is the answer about one property.
type Verdict string

// The verdicts.
const (
	Holds         Verdict = "holds"          // in every run of the stated scopes, all of them searched
	Violated      Verdict = "violated"       // with a run that shows it
	Inconclusive  Verdict = "inconclusive"   // a limit, an interrupt or a model error came first
	NotApplicable Verdict = "not-applicable" // to this algorithm or scope
)

// A Report is the result of [Check].
type Report struct {
	Algorithm  string
	Scopes     []Search // one, or one for each rung of the ladder that was tried
	Properties []Result
	// ModelError is set if the algorithm did what no node can. Nothing holds then.
	ModelError *Failure
	// Warnings name the parts of the scope that no run used. Each is also among the Notes of every property that holds,
	// if it bears on that property.
	Warnings []string
	// Notes are sentences that concern the whole report.
	Notes []string
}

// Property returns the result for the named property. Its Verdict is empty if the report has none.
func (r Report) Property(name string) Result {
	if at := slices.IndexFunc(r.Properties, func(result Result) bool { return result.Name == name }); at >= 0 {
		return r.Properties[at]
	}
	return Result{Name: name}
}

// A Result is the verdict on one property, and what it rests on.
type Result struct {
	Name    string
	Verdict Verdict
	// Scopes has what the verdict is about: every scope in which the property holds, the one that breaks it, or the one
	// that is undecided.
	Scopes []schedules.Scope
	// Reason says in one sentence how the property is violated, or why it is inconclusive or not applicable. Of those
	// that hold, only a state to reach has one.
	Reason string
	// Notes are sentences about what the verdict does and does not cover.
	Notes []string
	// Reduction names the reduction that the verdict rests on, if any.
	Reduction string
	// Counterexample is set for a violation, except that of a state which was to be reachable and is not. It is also
	// set where no-deadlock is inconclusive because a request waits and the algorithm's Bounds cut every step.
	Counterexample *Counterexample
	// Unfinished lists the rungs of the ladder that were given up before they decided the property. The verdict says
	// nothing of them.
	Unfinished []Unfinished
	// Unasked says that the property is availability, and was judged without being named. Only its violation is then a
	// failure.
	Unasked bool
}

// An Unfinished is a rung of the ladder that was given up.
type Unfinished struct {
	Scope  schedules.Scope
	Reason string // a sentence or two
	// Growing names what was still growing when the search stopped, as clauses.
	Growing []string
}

// A Counterexample is a run that the plain executor has taken, and in which it found the same violation.
type Counterexample struct {
	Trace schedules.Trace
	// Shortest says that no run of the scope shows it in fewer steps. It is false for a loop, and where a limit
	// stopped the search for the shortest. Where no-starvation is broken by a deadlock, it compares only deadlocks.
	Shortest      bool
	Overtakings   int
	SecondOpinion schedules.Opinion
}

// A Failure is a model error, and a run that leads to it.
type Failure struct {
	schedules.ModelError
	Counterexample
}

// A Search is what was done in one scope.
type Search struct {
	Scope schedules.Scope
	// Graph is the part of the full state graph that was searched, or of the reduced one where that gave every verdict.
	Graph
	// Reduction names the reduction that Graph is under, if any.
	Reduction string
	// Reduced is the reduced graph, if one was searched.
	Reduced *Graph
	// Stopped says why a search ended before it had its answers, and what was still growing.
	Stopped string
	// Cause and Growing are the same as data. Cause is empty if Stopped is.
	Cause   StopCause
	Growing []string
	// GaveUp says that this rung of the ladder passed its cap, which leaves the other rungs' verdicts standing.
	GaveUp  bool
	Elapsed time.Duration
	// Stats is set if the Config asked for it.
	Stats *Stats
}

// A Graph is the size of a state graph, as far as it was searched.
type Graph struct {
	States, Transitions int64
	// Cut counts the steps not taken because of MaxClock or the algorithm's Bounds.
	Cut int64
	// Depth is the number of steps up to which every run was judged. Under a reduction, some longer runs were too.
	Depth    int
	Complete bool
}

// Stats shows where the states of a search come from.
type Stats struct {
	Entries []int64 // the transitions in which each node enters
	// Steps counts the transitions by kind: "request", "exit", "deliver REPLY", "action timeout", "crash" and so on.
	Steps []Count
	// Variables counts the distinct values of each variable, at the node where it has most, and of a link's contents.
	Variables []Count
}

// A Count is a named number.
type Count struct {
	Name  string
	Count int64
}

// Progress is a glimpse of a search under way.
type Progress struct {
	Scope   schedules.Scope
	Phase   string // such as "reduced search", "search" or "fair cycles"
	States  int64
	Depth   int
	Memory  int64         // bytes in use by the process
	Elapsed time.Duration // in this phase
	// Decided has the verdicts that this scope has given so far.
	Decided []Result
}
