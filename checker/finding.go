package checker

import (
	"cmp"
	"slices"
	"time"

	"github.com/turnstile-mc/turnstile/internal/core/property"
)

// This file has what a search hands back: one finding for each property that it was asked about.

// A status says what one search made of one property. They are in order of weight: where several searches have looked
// at a property, the one with the highest status speaks for it.
type status int

const (
	// unsuited says that the algorithm does not meet a condition of one of the method's reductions.
	unsuited status = iota
	// yielded says that the search stopped of its own accord: a probe was full, or the times drifted apart.
	yielded
	// inDoubt says that the graph is complete, but that a lasso or a state which it leaves out may be a witness.
	inDoubt
	// spurious says that capped gaps break the property by a run that is not real.
	spurious
	// limited says that a limit, an interrupt or a model error ended the search first.
	limited
	// beyondBound says that the graph is complete, but that a witness may lie beyond it, as behind a step that was cut.
	beyondBound
	// cleared says that the search looked everywhere for a witness, and that there is none.
	cleared
	// stalled says that a run ends where a request waits and every owed step is cut, which may hide a deadlock.
	stalled
	// witnessed says that a run breaks the property, or that a state to reach is reached.
	witnessed
)

// A finding is what one search made of one property.
type finding struct {
	status  status
	witness           // if the status is witnessed or stalled; for beyondBound, it may have a reason
	by      *searched // the search that made it
	covered int       // every run of up to so many steps was judged
}

// A witness is a run that shows something of a property, which the plain executor has confirmed.
type witness struct {
	run    *Counterexample // nil for a state to reach
	reason string          // the plain executor's
	depth  int             // at which a state to reach is first reached
}

// searched is a search that has been made. It holds no verdict.
type searched struct {
	search
	findings map[property.Property]finding // for each of the search's properties

	size    Graph
	cutBy   []string   // the bounds that cut steps; max-clock is among them as ""
	usage   *usage     // nil unless the graph is complete
	classes [][]int    // the interchangeable nodes that a symmetric search rests on
	drifts  bool       // the logical times came far apart
	refused bool       // some request was refused
	unfit   reductions // those that turned out not to suit the algorithm, together
	gaveWay bool       // the search stopped of its own accord, and a later one goes over its graph again
	failure *Failure
	hung    bool // the model error is a function that never returned
	// hidesError says that a model error was met by a run that only the property's own graph has.
	hidesError bool
	stop       stop // the limit that ended the search, if any
	stats      *Stats
	elapsed    time.Duration
}

// findingsOn lists what the searches made of a property, in their order.
func findingsOn(p property.Property, done []searched) (findings []finding) {
	for i := range done {
		if f, asked := done[i].findings[p]; asked {
			f.by = &done[i]
			findings = append(findings, f)
		}
	}
	return findings
}

// weightiest returns the finding that speaks for a property, or the zero one if no search has looked at it. Of two runs, the
// later is from the graph with fewer reductions. Of two searches that a limit stopped, the deeper says more.
func weightiest(p property.Property, done []searched) finding {
	findings := findingsOn(p, done)
	if len(findings) == 0 {
		return finding{}
	}
	slices.Reverse(findings)
	return slices.MaxFunc(findings, func(a, b finding) int {
		if a.status == limited && b.status == limited {
			return cmp.Compare(a.covered, b.covered)
		}
		return cmp.Compare(a.status, b.status)
	})
}

// baseOf returns a method's search without a history, if that has been made.
func baseOf(m method, done []searched) (searched, bool) {
	at := slices.IndexFunc(done, func(s searched) bool { return s.name == m.name && !s.apart })
	if at < 0 {
		return searched{}, false
	}
	return done[at], true
}

// refuses reports whether some search has seen a refused request.
func refuses(done []searched) bool {
	return slices.ContainsFunc(done, func(s searched) bool { return s.refused })
}

// modelErrorIn returns the model error that was found last, whose run is the shortest so far, or nil.
func modelErrorIn(done []searched) (failure *Failure) {
	for _, s := range done {
		failure = cmp.Or(s.failure, failure)
	}
	return failure
}
