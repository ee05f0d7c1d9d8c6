package checker

import (
	"cmp"
)

// This file sums up the searches of a scope for the report: their counts, and the limit that stopped them.

func (o outcome) describeSearches() Search {
	summary := Search{Scope: o.Scope}
	var counted *searched
	for i := range o.done {
		s := &o.done[i]
		summary.Elapsed += s.elapsed
		summary.Stats = cmp.Or(s.stats, summary.Stats)
		if _, hasBase := baseOf(s.method, o.done); s.size.States == 0 || s.apart && (hasBase || summary.Complete || s.aboutFuture() && counted != nil) {
			continue
		}
		if !s.unreduced() {
			summary.Reduced = &s.size
		}
		if counted == nil || s.countsBetterThan(counted) {
			counted = s
			summary.Graph = s.size
			summary.Reduction = s.reductionNames(s.classes)
		}
	}
	if s, stopped := mainStop(o.done); stopped && (o.undecided() || o.Full) {
		summary.Stopped = o.stopSentence(s, s.size.Depth)
		summary.Cause = s.stop.Cause
		summary.Growing = s.stop.growing
		summary.GaveUp = o.onLadder && o.isLaddersOwn(s.stop)
	}
	return summary
}

// countsBetterThan reports whether the report should have this search's counts, and not those of an earlier one. They
// are those of the full graph, as far as that was searched, unless a reduced graph gave every verdict.
func (s *searched) countsBetterThan(earlier *searched) bool {
	switch {
	case earlier.pairs, earlier.gaveWay && !earlier.probe: // The counts of a proof say nothing of the scope's size.
		return true
	case s.pairs:
		return !earlier.size.Complete
	case s.unreduced():
		return s.size.Complete || s.size.States >= earlier.size.States || s.foundWitness()
	}
	return s.size.Complete && !earlier.size.Complete || earlier.gaveWay && earlier.drifts
}

func (s *searched) foundWitness() bool {
	for _, f := range s.findings {
		if f.status == witnessed {
			return true
		}
	}
	return false
}

// isLaddersOwn reports whether a stop is the ladder's cap on a rung, and not a limit that the user set.
func (t task) isLaddersOwn(s stop) bool {
	return s.Cause == WorkLimit || s.bySize() && t.hasLaddersCap()
}

// mainStop picks the search whose stop speaks for the scope. A limit on time or memory, or an interrupt, says more than
// the size of a graph does. Among equals, it is the largest search of the full graph.
func mainStop(done []searched) (main searched, stopped bool) {
	for _, s := range done {
		if s.stop.Cause == "" {
			continue
		}
		weightier := main.stop.bySize() && !s.stop.bySize()
		larger := main.stop.bySize() == s.stop.bySize() && !s.apart && s.unreduced() && s.size.States >= main.size.States
		if !stopped || weightier || larger {
			main, stopped = s, true
		}
	}
	return main, stopped
}
