package audit

import (
	"slices"
	"sort"
)

// longestWait returns the hold that took longest from its request to its entry, or nil if the log has no such request.
func longestWait(holds []hold) (longest *hold) {
	for i := range holds {
		if h := &holds[i]; h.request != nil && (longest == nil || h.wait() > longest.wait()) {
			longest = h
		}
	}
	return longest
}

func (h *hold) wait() int64 { return h.enter.Time - h.request.Time }

// mostOvertaken returns the hold ahead of which most later requests were served, and their number. A request counts only
// if it was made later and entered earlier by more than the skew. The holds are in order of entry.
func mostOvertaken(holds []hold, skew int64) (worst *hold, most int) {
	times := make([]int64, 0, len(holds))
	for _, h := range holds {
		if h.request != nil {
			times = append(times, h.request.Time)
		}
	}
	slices.Sort(times)
	upTo := func(t int64) int { return sort.Search(len(times), func(i int) bool { return times[i] > t }) }

	// served is a Fenwick tree that counts the requests served so far, by the rank of their times.
	served, total, next := make([]int32, len(times)+1), 0, 0
	for i := range holds {
		h := &holds[i]
		if h.request == nil {
			continue
		}
		for ; holds[next].enter.Time+skew < h.enter.Time; next++ {
			if r := holds[next].request; r != nil {
				total++
				for at := upTo(r.Time); at < len(served); at += at & -at {
					served[at]++
				}
			}
		}
		later := total
		for at := upTo(h.request.Time + skew); at > 0; at -= at & -at {
			later -= int(served[at])
		}
		if later > most {
			worst, most = h, later
		}
	}
	return worst, most
}
