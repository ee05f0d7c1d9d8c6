package history

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// An Exhibit is Porcupine's verdict on a history, with the part of that history which bears it out.
type Exhibit struct {
	Verdict Verdict
	Object  string // what the history does or does not fit, such as "a lock"
	// Requests counts those of the whole history, and Shown those that Operations has.
	Requests, Shown int

	Sequential porcupine.Model
	Operations []porcupine.Operation
	Orders     porcupine.LinearizationInfo // the longest legal ones
}

// Exhibit checks a history. Where the model takes it in parts, the exhibit has the first illegal one, or else the last.
func (m Model) Exhibit(events []ClientEvent, timeout time.Duration) Exhibit {
	all := readRequests(events)
	verdict, shown := m.check(context.Background(), all, timeout)
	if shown == nil {
		shown = all.requests // no two are rivals, so the whole is as easy as a part
	}
	if few := latest(shown); len(few) < len(shown) &&
		(verdict == TimedOut || porcupine.CheckOperationsTimeout(m.sequential, m.operationsOf(few, all.end), timeout) == verdict) {
		shown = few
	}
	operations := m.operationsOf(shown, all.end)
	_, orders := porcupine.CheckOperationsVerbose(m.sequential, operations, timeout)
	return Exhibit{
		Verdict: verdict, Object: m.name, Requests: len(all.requests), Shown: len(shown),
		Sequential: m.sequential, Operations: operations, Orders: orders,
	}
}

// mostShown limits the requests in an exhibit. For an illegal history, Porcupine writes out a partial order for each
// operation, which is quadratic in their number.
const mostShown = 40

// latest picks the requests that matter most at the end of a run: those still inside, then those last active.
func latest(requests []*request) []*request {
	if len(requests) <= mostShown {
		return requests
	}
	lastActive := func(r *request) int64 {
		if r.entered.happened() && !r.left.happened() {
			return math.MaxInt64
		}
		return max(r.asked.tick, r.left.tick)
	}
	byActivity := slices.SortedStableFunc(slices.Values(requests), func(a, b *request) int { return cmp.Compare(lastActive(b), lastActive(a)) })
	return slices.SortedFunc(slices.Values(byActivity[:mostShown]), func(a, b *request) int { return cmp.Compare(a.asked.tick, b.asked.tick) })
}
