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
	shared                 bool
}

// A ledger is what the clients of one lock did.
type ledger struct {
	holds    []hold           // in order of entry
	waiting  []*locklog.Event // requests that were still open at the end
	refused  int
	crashed  int              // requests whose client crashed while they waited
	repeated *locklog.Event   // the first line that is a copy of the one before
	early    []*locklog.Event // the exits that are their clients' first events, so that the entries may have come before the log began
	stray    *locklog.Event   // the first exit that has no entry, and no such excuse
}

func byTime(a, b *locklog.Event) int {
	return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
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

// newLedger follows each client through the events of one lock, which are sorted by client and then by time. The crashes,
// by client, are those that name no lock, and so apply to all. After every event comes the time end.
func newLedger(events []locklog.Event, crashes map[int32][]locklog.Event, end int64) *ledger {
	l := new(ledger)
	for own := range runs(events, func(e *locklog.Event) int32 { return e.Client }) {
		c := client{ledger: l, inside: -1, end: end}
		for moment := range runs(withCrashes(own, crashes[own[0].Client]), func(e *locklog.Event) int64 { return e.Time }) {
			c.takeAll(moment)
		}
		for _, r := range c.queue {
			l.waiting = append(l.waiting, r.Event)
		}
	}
	slices.SortStableFunc(l.holds, func(a, b hold) int { return cmp.Compare(a.enter.Time, b.enter.Time) })
	return l
}

// withCrashes merges a client's events with those of its crashes that can affect them.
func withCrashes(own, crashes []locklog.Event) []locklog.Event {
	from := sort.Search(len(crashes), func(i int) bool { return crashes[i].Time >= own[0].Time })
	to := sort.Search(len(crashes), func(i int) bool { return crashes[i].Time > own[len(own)-1].Time })
	if crashes = crashes[from:min(to+1, len(crashes))]; len(crashes) == 0 {
		return own
	}
	merged := slices.Concat(own, crashes)
	slices.SortFunc(merged, func(a, b locklog.Event) int { return byTime(&a, &b) })
	return merged
}

type rankedEvent struct {
	*locklog.Event
	rank int32
}

// A client is the state of one client of one lock, as its events are taken in order.
type client struct {
	*ledger
	end     int64
	queue   []rankedEvent // the requests that wait
	inside  int           // an index into holds, or -1
	ousted  bool          // its last hold was revoked, so it may still log an exit
	last    *locklog.Event
	counted int32
}

// takeAll takes events that have the same time. A coarse clock gives many such, and their lines may have been sorted or
// reversed. So the next is always the first line that makes sense in the client's state, if there is one.
func (c *client) takeAll(events []locklog.Event) {
	if len(events) == 1 {
		c.take(&events[0])
		return
	}
	var left [len(locklog.Kinds)][]int // by kind
	for i, e := range events {
		left[e.Kind] = append(left[e.Kind], i)
	}
	for range events {
		first, fitting := len(events), len(events)
		for kind, indices := range left {
			if len(indices) > 0 {
				first = min(first, indices[0])
				if c.fits(locklog.Kind(kind), len(left[locklog.Request]) > 0) {
					fitting = min(fitting, indices[0])
				}
			}
		}
		if fitting == len(events) {
			fitting = first
		}
		e := &events[fitting]
		left[e.Kind] = left[e.Kind][1:]
		c.take(e)
	}
}

func (c *client) fits(kind locklog.Kind, requestToCome bool) bool {
	inside, waits := c.inside >= 0, len(c.queue) > 0
	switch kind {
	case locklog.Request:
		return !inside && !waits
	case locklog.Enter:
		return !inside && (waits || !requestToCome)
	case locklog.Exit:
		return inside || c.ousted
	case locklog.Refuse:
		return waits
	case locklog.Revoke, locklog.Crash:
		// These can come at any time. To put one off could end a later hold, and so hide a violation.
	}
	return true
}

func (c *client) take(e *locklog.Event) {
	last := c.last
	c.last = e
	c.counted++
	if last != nil && last.Time == e.Time && last.Kind == e.Kind && last.Token == e.Token && last.Mode == e.Mode && !c.fits(e.Kind, false) {
		c.repeated = earlier(c.repeated, e)
		return
	}
	switch e.Kind {
	case locklog.Request:
		c.queue = append(c.queue, rankedEvent{e, c.counted})
	case locklog.Enter:
		c.enter(e)
	case locklog.Refuse:
		c.refused++
		c.queue = c.queue[min(1, len(c.queue)):]
	case locklog.Exit:
		switch {
		case c.inside >= 0 || c.ousted:
		case last == nil:
			c.early = append(c.early, e)
		default:
			c.stray = earlier(c.stray, e)
		}
		c.leave(e)
		c.ousted = false
	case locklog.Revoke:
		c.ousted = c.ousted || c.inside >= 0 || last == nil
		c.leave(e)
	case locklog.Crash:
		c.crashed, c.queue = c.crashed+len(c.queue), nil
		c.leave(e)
	}
}

func (c *client) enter(e *locklog.Event) {
	if c.inside >= 0 { // the client must have died and come back
		c.holds[c.inside].until = e.Time
	}
	h := hold{enter: e, enterRank: c.counted, until: c.end, shared: e.Mode == locklog.Shared}
	if len(c.queue) > 0 {
		h.request, h.requestRank, c.queue = c.queue[0].Event, c.queue[0].rank, c.queue[1:]
		h.shared = cmp.Or(e.Mode, h.request.Mode) == locklog.Shared
	}
	c.inside, c.holds = len(c.holds), append(c.holds, h)
}

func (c *client) leave(e *locklog.Event) {
	if c.inside >= 0 {
		c.holds[c.inside].end, c.holds[c.inside].until = e, e.Time
		c.inside = -1
	}
}

// earlier returns the earlier of two events, either of which may be nil.
func earlier(a, b *locklog.Event) *locklog.Event {
	if a == nil || b != nil && byTime(b, a) < 0 {
		return b
	}
	return a
}
