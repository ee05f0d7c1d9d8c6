package machine

import (
	"math/bits"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A retiming moves logical times. A nil one leaves them as they are.
type retiming struct {
	from, to []int64 // the times that move to places of their own
	shift    int64   // for all others
}

func (r *retiming) time(t int64) int64 {
	at := slices.Index(r.from, t)
	if at >= 0 {
		return r.to[at]
	}
	return t + r.shift
}

func (r *retiming) value(v value.Value) value.Value {
	if r == nil {
		return v
	}
	return v.Retime(r.time)
}

// The points of a call are all the logical times that it handles: those that it is given, and those that it ticks to.
// Its methods lay them out in other ways, in p.moved, and stop as soon as the function that tries a layout returns
// false. In every layout a time that is ticked from stays one before the next. Each other gap within a lane is free.
type points struct {
	ticked []int64 // the times that the call ticks from
	times  []int64 // in order
	moved  []int64
	lanes  []lane
}

// A lane is the points of one of the separate orders. It gives those that have no place yet, as indices of times.
type lane struct{ next, end int }

func laneOf(time int64) int64 { return time >> value.LaneShift }

func (p *points) gather(given []int64) {
	p.times = given
	for _, from := range p.ticked {
		p.times = append(p.times, from+1)
	}
	slices.Sort(p.times)
	p.times = slices.Compact(p.times)
	p.moved = append(p.moved[:0], p.times...)
	p.lanes = p.lanes[:0]
	for i := range p.times {
		if p.startsLane(i) {
			p.lanes = append(p.lanes, lane{next: i})
		}
		p.lanes[len(p.lanes)-1].end = i + 1
	}
}

func (p *points) startsLane(i int) bool { return i == 0 || laneOf(p.times[i]) != laneOf(p.times[i-1]) }

// isTickedTo reports whether the call makes a point by a tick from the one before it.
func (p *points) isTickedTo(i int) bool { return slices.Contains(p.ticked, p.times[i]-1) }

// onlyShifted reports whether the layout keeps every distance, in which case the shift guard has dealt with it.
func (p *points) onlyShifted() bool {
	for i := range p.times {
		if p.moved[i]-p.times[i] != p.moved[0]-p.times[0] {
			return false
		}
	}
	return true
}

// space keeps the lanes apart, and gives the free gap before each point a new width.
func (p *points) space(width func(point int) int64) {
	for i := range p.times {
		switch {
		case p.startsLane(i):
			p.moved[i] = p.times[i]
		case p.isTickedTo(i):
			p.moved[i] = p.moved[i-1] + 1
		default:
			p.moved[i] = p.moved[i-1] + width(i)
		}
	}
}

// spreadWide makes each free gap wider than any bound that a function would set for it. The widths differ from each
// other, and are even where the narrowest are odd.
func (p *points) spreadWide(try func() bool) bool {
	const wide = 1 << 24
	p.space(func(point int) int64 { return wide + 2*int64(point) })
	return try()
}

// eachWidth gives one free gap after another every width up to the sweep's limit, while the rest are as narrow as can
// be. So the difference of any two times takes every small value that it can have.
func (p *points) eachWidth(try func() bool) bool {
	for widened := range p.times {
		if p.startsLane(widened) || p.isTickedTo(widened) {
			continue
		}
		for width := int64(2); width <= sweepLimit; width++ {
			p.space(func(point int) int64 {
				if point == widened {
					return width
				}
				return 1
			})
			if !try() {
				return false
			}
		}
	}
	return true
}

// eachMerge lays the lanes over each other with no room to spare, in every order that their times can really have, ties
// included. With a single lane, that is one layout. It returns false if there are more layouts than the most.
func (p *points) eachMerge(most int, try func() bool) bool {
	return p.mergeFrom(0, func() bool {
		most--
		return most >= 0 && try()
	})
}

// mergeFrom gives a place to the next point of some of the lanes, in every way, and goes on to the place after it.
func (p *points) mergeFrom(place int64, try func() bool) bool {
	var open, bound uint // sets of lanes: those with points left, and those whose next point must go here
	for k, l := range p.lanes {
		if l.next == l.end {
			continue
		}
		open |= 1 << k
		if p.isTickedTo(l.next) {
			bound |= 1 << k
		}
	}
	if open == 0 {
		return try()
	}
	for chosen := open; chosen != 0; chosen = (chosen - 1) & open {
		if chosen&bound != bound {
			continue
		}
		for rest := chosen; rest != 0; rest &= rest - 1 {
			l := &p.lanes[bits.TrailingZeros(rest)]
			p.moved[l.next] = place
			l.next++
		}
		passed := p.mergeFrom(place+1, try)
		for rest := chosen; rest != 0; rest &= rest - 1 {
			p.lanes[bits.TrailingZeros(rest)].next--
		}
		if !passed {
			return false
		}
	}
	return true
}
