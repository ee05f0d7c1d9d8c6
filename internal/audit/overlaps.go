package audit

import (
	"cmp"
	"slices"
	"sort"
)

// MostListed is the most overlaps, and the most stale entries, that a report lists. It counts them all.
const MostListed = 10_000

// mostHolders is the most holders of one overlap that are all named.
const mostHolders = 6

// An overlap is a time for which, by the log's own times, too many were inside, and which no skew or rounding explains.
type overlap struct {
	period
	culprit span   // the first in it that the lock refuses
	holders []span // those who were inside at some point of it, or two of them if they are many
	count   int    // of all those
}

func longestFirst(a, b overlap) int {
	return cmp.Or(cmp.Compare(b.to-b.from, a.to-a.from), cmp.Compare(a.from, b.from), cmp.Compare(a.culprit.enter.Lock, b.culprit.enter.Lock))
}

type period struct{ from, to int64 }

// crowded lists the times for which too many were inside, by the log's own times.
func (j mutexJudge) crowded(stretch []span) (periods []period) {
	var inside crowd
	for _, m := range marksOf(stretch, func(s *span) int64 { return s.from }) {
		s := &stretch[m.span]
		wasCrowded := !j.allows(inside)
		if m.phase == enters || m.phase == mayPass {
			inside = inside.plus(s, 1)
		} else {
			inside = inside.plus(s, -1)
		}
		if wasCrowded {
			periods[len(periods)-1].to = m.time
		} else if !j.allows(inside) {
			periods = append(periods, period{from: m.time})
		}
	}
	return periods
}

// overlaps calls found for those of an illegal stretch, without their holders.
func (j mutexJudge) overlaps(stretch []span, refused []*span, found func(overlap)) {
	periods := j.crowded(stretch)
	taken := make([]bool, len(periods))
	for _, s := range refused {
		// Those who keep a span out are inside, by the log's own times, just after its latest entry or as it leaves.
		at := sort.Search(len(periods), func(i int) bool {
			switch p := periods[i]; {
			case j.late(s) < s.to:
				return p.to > j.late(s)
			case s.from < s.to:
				return p.to >= s.to
			default:
				return p.to > s.to || p.from == s.to
			}
		})
		if !taken[at] {
			taken[at] = true
			found(overlap{period: periods[at], culprit: *s})
		}
	}
}

// findHolders fills in who was inside during each overlap. The spans are in order of entry.
func findHolders(overlaps []overlap, all []span) {
	slices.SortStableFunc(overlaps, func(a, b overlap) int { return cmp.Compare(a.from, b.from) })
	var inside []span
	for i := range overlaps {
		o := &overlaps[i]
		for len(all) > 0 && all[0].from <= o.to {
			if all[0].to >= o.from {
				inside = append(inside, all[0])
			}
			all = all[1:]
		}
		inside = slices.DeleteFunc(inside, func(s span) bool { return s.to < o.from })
		for _, s := range inside {
			if s.hold != o.culprit.hold && (s.to <= o.from || s.from >= o.to) {
				continue
			}
			o.count++
			if len(o.holders) < mostHolders {
				o.holders = append(o.holders, s)
			}
		}
		if o.count > mostHolders { // A few more names would tell little of such a crowd.
			o.holders = []span{o.holders[0], o.holders[len(o.holders)-1]}
			if !slices.Contains(o.holders, o.culprit) {
				o.holders[1] = o.culprit
			}
		}
	}
}

// A shortlist keeps the first MostListed items in some order, of any number that it is given.
type shortlist[T any] struct {
	compare func(a, b T) int
	items   []T
	count   int  // of all that it was given
	isCut   bool // the first MostListed items are sorted
}

func (l *shortlist[T]) add(item T) {
	l.count++
	if l.isCut && l.compare(item, l.items[MostListed-1]) >= 0 {
		return
	}
	l.items = append(l.items, item)
	if len(l.items) == 2*MostListed {
		l.sorted()
	}
}

func (l *shortlist[T]) sorted() []T {
	slices.SortStableFunc(l.items, l.compare)
	l.isCut = len(l.items) >= MostListed
	l.items = l.items[:min(len(l.items), MostListed)]
	return l.items
}
