package audit

import (
	"cmp"
	"slices"
	"sort"
)

// MostListed is the most overlaps, and the most stale entries, that a report lists. It counts them all.
const MostListed = 10_000

// mostHolders is the most holders that are kept of one overlap.
const mostHolders = 6

// An overlap is a time for which, by the log's own times, too many were inside, and which no skew or rounding explains.
type overlap struct {
	from, to int64
	culprit  span   // the first in it that the lock refuses
	holders  []span // the first few of those who were inside at some point of it, and the culprit
	count    int    // of all those
}

func longestFirst(a, b overlap) int {
	return cmp.Or(cmp.Compare(b.to-b.from, a.to-a.from), cmp.Compare(a.from, b.from), cmp.Compare(a.culprit.enter.Lock, b.culprit.enter.Lock))
}

// overlaps finds those of an illegal stretch, in order of time and without their holders.
func (j mutexJudge) overlaps(stretch []span, refused []*span) []overlap {
	var crowded []overlap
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
			crowded[len(crowded)-1].to = m.time
		} else if !j.allows(inside) {
			crowded = append(crowded, overlap{from: m.time})
		}
	}
	for _, s := range refused {
		// Those who keep a span out are inside, by the log's own times, just after it has entered or just before it leaves.
		at := sort.Search(len(crowded), func(i int) bool { return crowded[i].to > j.late(s) })
		if j.late(s) >= s.to {
			at = sort.Search(len(crowded), func(i int) bool {
				return crowded[i].to > s.to || crowded[i].to == s.to && (s.from < s.to || crowded[i].from == s.to)
			})
		}
		if crowded[at].culprit.hold == nil {
			crowded[at].culprit = *s
		}
	}
	return slices.DeleteFunc(crowded, func(o overlap) bool { return o.culprit.hold == nil })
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
			isCulprit := s.hold == o.culprit.hold
			if !isCulprit && (s.to <= o.from || s.from >= o.to) {
				continue
			}
			o.count++
			if isCulprit || len(o.holders) < mostHolders {
				o.holders = append(o.holders, s)
			}
		}
	}
}

// A shortlist keeps the first MostListed items in some order, of any number that it is given.
type shortlist[T any] struct {
	compare func(a, b T) int
	items   []T
	count   int // of all that it was given
}

func (l *shortlist[T]) add(items ...T) {
	for _, item := range items {
		l.count++
		l.items = append(l.items, item)
		if len(l.items) == 2*MostListed {
			l.sorted()
		}
	}
}

func (l *shortlist[T]) sorted() []T {
	slices.SortStableFunc(l.items, l.compare)
	l.items = l.items[:min(len(l.items), MostListed)]
	return l.items
}
