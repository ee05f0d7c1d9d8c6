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

// onlyShifted reports whether the layout keeps every distance within the first lane, in which case the shift guard has
// dealt with it. The times of a later lane stand for small numbers too, which the shift guard does not show.
func (p *points) onlyShifted() bool {
	if len(p.times) > 0 && laneOf(p.times[len(p.times)-1]) > 0 {
		return false
	}
	for i := range p.times {
		if p.moved[i]-p.times[i] != p.moved[0]-p.times[0] {
			return false
		}
	}
	return true
}

// space starts each lane at a new place, and gives the free gap before each other point a new width.
func (p *points) space(start func(lane int) int64, width func(point int) int64) {
	lane := 0
	for i := range p.times {
		switch {
		case p.startsLane(i):
			p.moved[i] = start(lane)
			lane++
		case p.isTickedTo(i):
			p.moved[i] = p.moved[i-1] + 1
		default:
			p.moved[i] = p.moved[i-1] + width(i)
		}
	}
}

// wide is wider than any bound that a function would set for a gap.
const wide = 1 << 30

// reversed keeps the lanes apart, in the opposite of their own order. So each is seen far ahead of each other one.
func (p *points) reversed(lane int) int64 { return int64(len(p.lanes)-1-lane) << value.LaneShift }

// spreadWide makes each free gap wide. The widths differ from each other, and are even where the narrowest are odd.
func (p *points) spreadWide(try func() bool) bool {
	p.space(p.reversed, func(point int) int64 { return wide + 2*int64(point) })
	return try()
}

// eachWidth gives one free gap after another every width up to the sweep's limit, and then makes it wide, while the rest
// are as narrow as can be. So the difference of any two times of a lane takes every small value that it can have.
func (p *points) eachWidth(try func() bool) bool {
	for widened := range p.times {
		if p.startsLane(widened) || p.isTickedTo(widened) {
			continue
		}
		tryWidth := func(width int64) bool {
			p.space(p.reversed, onlyAt(widened, width, 1))
			return try()
		}
		for width := int64(2); width <= sweepLimit; width++ {
			if !tryWidth(width) {
				return false
			}
		}
		if !tryWidth(wide) {
			return false
		}
	}
	return true
}

// eachOffset lays the lanes over each other, and slides one after another ahead of the rest. So the difference of two
// times of different lanes takes every small value too.
func (p *points) eachOffset(try func() bool) bool {
	if len(p.lanes) < 2 {
		return true
	}
	for slid := range p.lanes {
		for offset := range int64(sweepLimit + len(p.times)) {
			p.space(onlyAt(slid, offset, 0), func(int) int64 { return 1 })
			if !try() {
				return false
			}
		}
	}
	return true
}

// onlyAt returns a function that gives a special number for one index, and the usual one for every other.
func onlyAt(index int, special, usual int64) func(int) int64 {
	return func(i int) int64 {
		if i == index {
			return special
		}
		return usual
	}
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
