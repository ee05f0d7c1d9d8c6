package audit

import (
	"cmp"
	"iter"
	"slices"
	"sort"

	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
)

// A hold is one entry, with the request that it served and the event that ended it. The log may lack either of those.
type hold struct {
	request, enter, end *locklog.Event
	// until is when the client left. If the log does not say, it is the latest time at which the client could have.
	until int64
	// requestRank and enterRank give the order of one client's events, which times cannot where they are equal.
	requestRank, enterRank int32
	// blur is how many nanoseconds later than its time each end may have come, given how finely the times are written.
	blur   int32
	shared bool
	// guessed says that the hold or its mode rests on a choice of order among events of equal times.
	guessed bool
}

// A ledger is what the clients of one lock did, on one reading of the log.
type ledger struct {
	holds   []hold           // in order of entry
	waiting []*locklog.Event // requests that were still open at the end
	refused int
	crashed int              // requests whose client crashed while they waited
	copied  *locklog.Event   // the first line that is a copy of another
	early   []*locklog.Event // the exits and revokes that are their clients' first events, so that the entries may have come before the log began
	stray   *locklog.Event   // the first exit that has no entry, and no such excuse
	// ambiguous says that another reading may differ from this one.
	ambiguous bool
}

// runs yields the stretches of a sorted slice in which the key stays the same.
func runs[T any, K comparable](all []T, key func(*T) K) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for len(all) > 0 {
			n := 1
			for n < len(all) && key(&all[n]) == key(&all[0]) {
				n++
			}
			if !yield(all[:n]) {
				return
			}
			all = all[n:]
		}
	}
}

func lockOf(e *locklog.Event) int32   { return e.Lock }
func clientOf(e *locklog.Event) int32 { return e.Client }
func timeOf(e *locklog.Event) int64   { return e.Time }

// newLedger follows each client through the events of one lock, which are sorted by client and then by time.
func (a *auditor) newLedger(events []locklog.Event, r reading) *ledger {
	entries := 0
	for _, e := range events {
		if e.Kind == locklog.Enter {
			entries++
		}
	}
	l := &ledger{holds: make([]hold, 0, entries)}
	for own := range runs(events, clientOf) {
		c := client{ledger: l, auditor: a, inside: -1}
		c.follow(a.withCrashes(own), r)
		for _, request := range c.queue {
			l.waiting = append(l.waiting, request.Event)
		}
	}
	slices.SortFunc(l.holds, func(x, y hold) int {
		if x.enter.Time != y.enter.Time {
			return cmp.Compare(x.enter.Time, y.enter.Time)
		}
		return cmp.Or(cmp.Compare(x.enter.Client, y.enter.Client), cmp.Compare(x.enterRank, y.enterRank))
	})
	return l
}

// withCrashes merges a client's events with those of its crashes that name no lock, and can affect them.
func (a *auditor) withCrashes(own []locklog.Event) []locklog.Event {
	crashes := a.crashes[own[0].Client]
	from := sort.Search(len(crashes), func(i int) bool { return crashes[i].Time >= own[0].Time })
	to := sort.Search(len(crashes), func(i int) bool { return crashes[i].Time > own[len(own)-1].Time })
	crashes = crashes[from:min(to+1, len(crashes))]
	if len(crashes) == 0 {
		return own
	}
	merged := slices.Concat(own, crashes)
	slices.SortFunc(merged, func(x, y locklog.Event) int { return a.log.Compare(&x, &y) })
	return merged
}

type rankedEvent struct {
	*locklog.Event
	rank int32
}

// A client is the state of one client of one lock, as its events are taken in order.
type client struct {
	*ledger
	*auditor
	queue  []rankedEvent // the requests that wait
	inside int           // an index into holds, or -1
	ousted bool          // its last hold was revoked, so it may still log an exit
	taken  int32         // counts its events so far
	// twinUntil is how long a second thread with the same name may be inside, if the client has entered while it was.
	twinUntil int64
}

func (c *client) take(e *locklog.Event) {
	c.taken++
	isFirst := c.taken == 1
	switch e.Kind {
	case locklog.Request:
		c.queue = append(c.queue, rankedEvent{e, c.taken})
	case locklog.Enter:
		c.enter(e)
	case locklog.Refuse:
		c.refused++
		c.queue = c.queue[min(1, len(c.queue)):]
	case locklog.Exit:
		switch {
		case c.inside >= 0 || c.ousted:
		case isFirst:
			c.early = append(c.early, e)
		default:
			c.keepFirst(&c.stray, e)
		}
		c.leave(e)
		c.ousted = false
	case locklog.Revoke:
		if isFirst && !c.log.Exact {
			c.early = append(c.early, e)
		}
		c.ousted = c.ousted || c.inside >= 0 || isFirst
		c.leave(e)
	case locklog.Crash:
		c.crashed += len(c.queue)
		c.queue = nil
		c.leave(e)
	}
}

func (c *client) enter(e *locklog.Event) {
	if c.inside >= 0 { // Unless a spare exit follows, the client died and came back.
		earlier := &c.holds[c.inside]
		c.twinUntil = earlier.until
		earlier.until = min(earlier.until, e.Time)
	}
	h := hold{enter: e, enterRank: c.taken, blur: c.blur(e), until: c.endOfTime, shared: e.Mode == locklog.Shared}
	if c.options.MaxHold > 0 {
		h.until = e.Time + int64(c.options.MaxHold)
	}
	if len(c.queue) > 0 {
		h.request = c.queue[0].Event
		h.requestRank = c.queue[0].rank
		h.shared = cmp.Or(e.Mode, h.request.Mode) == locklog.Shared
		c.queue = c.queue[1:]
	}
	c.inside = len(c.holds)
	c.holds = append(c.holds, h)
}

func (c *client) leave(e *locklog.Event) {
	if c.inside >= 0 {
		h := &c.holds[c.inside]
		h.end = e
		h.until = e.Time
		h.blur = max(h.blur, c.blur(e))
		c.inside = -1
	}
}

func (a *auditor) blur(e *locklog.Event) int32 { return int32(a.log.Precision(e) - 1) }

// keepFirst keeps the earlier of two events, either of which may be nil.
func (a *auditor) keepFirst(kept **locklog.Event, e *locklog.Event) {
	if *kept == nil || e != nil && a.log.Compare(e, *kept) < 0 {
		*kept = e
	}
}
