package draw

import (
	"image"
	"slices"
)

// slideLabels moves each arrow's label from beside its end onto the arrow itself, where that is clearer. A label only
// ever moves to a free place, so none comes to overlap.
func (d *diagram) slideLabels() {
	c := occupancy{taken: strips[*image.Rectangle]{}, arrows: strips[*arrow]{}}
	for _, l := range d.labels {
		c.take(&l.box)
	}
	for _, r := range d.rings() {
		c.take(new(square(r.centre, ringRadius+2)))
	}
	for _, a := range d.arrows {
		c.take(&a.label.box)
		c.take(&a.landing)
		c.addArrow(a)
	}
	for _, a := range d.arrows {
		if !a.toSelf() && a.fate != flying { // the labels of those are clearer in a stack
			d.slide(a, c)
		}
	}
}

// A label goes to the place that costs least. Each pixel along the arrow from the ideal place costs 1.
const (
	costOfOnlyTouching  = 60
	costOfANearArrow    = 70
	costOfStaying       = 170
	costOfHidingAnArrow = 140
)

func (d *diagram) slide(a *arrow, c occupancy) {
	const stride, ends = 8, 22
	span := length(a.to.Sub(a.from))
	ideal := min(span, d.spacing) / 2
	best, least := a.label.box, costOfStaying+c.cost(a, a.label.box)
	if !c.free(a, best) { // it covers a crossing
		least += 3 * costOfHidingAnArrow
	}
	try := func(centre image.Point, cost int) {
		moved := *a.label
		box := moved.centreOn(centre).box
		if cost >= least || d.nearLine(box) || box.Overlaps(square(a.to, ends)) || !c.free(a, box) {
			return
		}
		if cost += c.cost(a, box); cost < least {
			best, least = box, cost
		}
	}
	for distance := ends; distance < min(span-ends, d.spacing); distance += stride {
		on, cost := towards(a.to, a.from, distance), max(distance-ideal, ideal-distance)
		aside := image.Pt(0, a.label.height()/2)
		try(on, cost)
		try(on.Add(aside), cost+costOfOnlyTouching)
		try(on.Sub(aside), cost+costOfOnlyTouching)
	}
	a.label.box = best
	c.take(&a.label.box)
}

func (d *diagram) nearLine(box image.Rectangle) bool {
	const halfBand = waitingWidth/2 + 2
	from, to := box.Min.X-halfBand, box.Max.X+halfBand
	return from < 0 || from/d.spacing != to/d.spacing
}

// occupancy records which parts of the picture hold labels and arrows.
type occupancy struct {
	taken  strips[*image.Rectangle]
	arrows strips[*arrow]
}

// strips is a spatial index: it lists things by the horizontal strips that they touch. With it, a long run is laid
// out in linear time.
type strips[T any] map[int][]T

const stripHeight = 64

func (c occupancy) take(box *image.Rectangle) {
	for strip := box.Min.Y / stripHeight; strip <= box.Max.Y/stripHeight; strip++ {
		c.taken[strip] = append(c.taken[strip], box)
	}
}

// addArrow records an arrow. It stops at a strip so crowded that a label would hide some arrow wherever it went, which
// also keeps the work linear when many long arrows run side by side.
func (c occupancy) addArrow(a *arrow) {
	const crowd = 48
	for strip := a.from.Y / stripHeight; strip <= a.to.Y/stripHeight && len(c.arrows[strip]) < crowd; strip++ {
		c.arrows[strip] = append(c.arrows[strip], a)
	}
}

func (c occupancy) free(own *arrow, box image.Rectangle) bool {
	box = box.Inset(-2)
	inTheWay := func(other *image.Rectangle) bool {
		return other != &own.label.box && other != &own.landing && other.Overlaps(box)
	}
	for strip := box.Min.Y / stripHeight; strip <= box.Max.Y/stripHeight; strip++ {
		if slices.ContainsFunc(c.taken[strip], inTheWay) {
			return false
		}
	}
	return true
}

func (c occupancy) cost(own *arrow, box image.Rectangle) int {
	const near = 9
	return costOfHidingAnArrow*c.hidden(own, box) + costOfANearArrow*c.hidden(own, box.Inset(-near))
}

// hidden counts the other arrows that a box would cover, on the strip where they are most.
func (c occupancy) hidden(own *arrow, box image.Rectangle) (most int) {
	for strip := box.Min.Y / stripHeight; strip <= box.Max.Y/stripHeight; strip++ {
		count := 0
		for _, other := range c.arrows[strip] {
			if other != own && other.passesThrough(box) {
				count++
			}
		}
		most = max(most, count)
	}
	return most
}
