package locktest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/audit"
	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// judge finds the property that a run breaks, if it has not failed already.
func (w *World) judge() {
	locks := map[string][]*stay{}
	for _, s := range w.stays {
		locks[s.Lock] = append(locks[s.Lock], s)
	}
	for _, lock := range slices.Sorted(maps.Keys(locks)) {
		if w.failure == nil && len(locks[lock]) > 1 {
			w.failure = w.options.judgeSafety(locks[lock])
		}
	}
	if slices.Contains(w.options.Properties, availability) {
		w.judgeAvailability()
	}
}

// deedsPerStay counts a request, an entry and an exit.
const deedsPerStay = 3

// deeds writes the holds of one lock as a log, for the audit.
func deeds(stays []*stay) (all []locklog.Deed) {
	fenced := slices.ContainsFunc(stays, func(s *stay) bool { return s.Token != 0 })
	for i, s := range stays {
		// The audit takes a client to do one thing at a time, so another goroutine of the same client needs another name.
		name := s.node.name
		if slices.ContainsFunc(stays[:i], func(other *stay) bool { return other.node == s.node && other.left > s.asked }) {
			name = fmt.Sprintf("%s (hold %d)", name, i+1)
		}
		all = append(all,
			locklog.Deed{Client: name, Kind: locklog.Request, At: s.asked},
			locklog.Deed{Client: name, Kind: locklog.Enter, At: s.entered, Shared: s.Shared, Token: s.Token, HasToken: fenced},
			locklog.Deed{Client: name, Kind: locklog.Exit, At: s.left})
	}
	return all
}

// judgeSafety puts the holds of one lock to the audit.
func (o *Options) judgeSafety(stays []*stay) *failure {
	report, err := audit.Run(locklog.Of(deeds(stays)), audit.Options{Capacity: o.Capacity})
	if err != nil {
		return &failure{kind: misuse, headline: err.Error()}
	}
	for _, p := range report.Properties {
		if !slices.Contains(o.Properties, p.Name) {
			continue
		}
		if p.Outcome == audit.InDoubt {
			return &failure{kind: misuse, headline: p.Name + " cannot be judged: " + p.Reason}
		}
		if p.Outcome == audit.Violated {
			return violation(p, stays)
		}
	}
	return nil
}

func violation(p audit.Property, stays []*stay) *failure {
	f := &failure{kind: p.Name, headline: p.Explanation[0]}
	var names []string
	for _, l := range p.Lines {
		if l.Kind == locklog.Enter {
			s := stays[(l.Line-1)/deedsPerStay]
			f.culprits = append(f.culprits, s)
			names = append(names, s.node.name)
		}
	}
	first, last := f.culprits[0], f.culprits[len(f.culprits)-1]
	if p.Name == mutex {
		f.headline = fmt.Sprintf("%s are inside at once, for %v", words.List(names), show(p.Overlap))
	} else if last.Asked.IsZero() && last.Token != first.Token {
		f.detail = "If its try began before that entry, and a late holder is no harm, say so with Hold.Asked."
	}
	return f
}

// judgeAvailability looks for a client that could not get in once the faults had ended. The first half of the run's
// Length is left for leases to expire. A client may wait through the second half only if one holder is inside throughout,
// as a leader is.
func (w *World) judgeAvailability() {
	if slices.ContainsFunc(w.nodes, func(n *Node) bool { return n.main == nil && (n.cutUntil == never || n.down) }) {
		return // That fault has not ended.
	}
	since := w.now() - w.options.Length/2
	for _, n := range w.nodes {
		if n.main == nil || n.crashed || n.cutUntil == never {
			continue
		}
		entered := slices.ContainsFunc(w.stays, func(s *stay) bool { return s.node == n })
		excused := slices.ContainsFunc(w.stays, func(s *stay) bool {
			return s.node == n && s.left >= since || s.entered <= since && s.left == w.now()
		})
		if n.returned && !entered {
			w.fail(availability, "%s returned without ever entering. If it only gave up, have it try until its context ends", n.name)
		} else if !n.returned && !excused {
			w.fail(availability, "%s still cannot get the lock at %v, %s", n.name, show(w.now()), w.sinceCalm())
		}
	}
}

func (w *World) sinceCalm() string {
	if len(w.applied) == 0 {
		return "with no fault at all"
	}
	return fmt.Sprintf("though the faults ended by %v", show(w.calm))
}
