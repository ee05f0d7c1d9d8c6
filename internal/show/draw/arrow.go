package draw

import (
	"fmt"
	"image"
	"sort"

	"github.com/turnstile-mc/turnstile/internal/show/story"
)

// A fate says what becomes of a message. It is also the CSS class of the message's arrow.
type fate string

const (
	delivered  fate = "delivered"
	overtaking fate = "overtaking"
	copied     fate = "copied"
	lost       fate = "lost"
	flying     fate = "flying"
)

// An arrow runs from the sending of a message to its end. A duplicated message has one arrow for each delivery.
type arrow struct {
	message  int
	fate     fate
	overtook []int
	from, to image.Point
	label    *label
	landing  image.Rectangle // the area round the tip, where another arrow's label would be mistaken for this one's
}

// A node's message to itself is a curve that swings out this far. One that overtakes swings wider, so that the two
// curves cross.
const swing, overtakingSwing = 24, 44

func (a *arrow) toSelf() bool { return a.from.X == a.to.X }

func (a *arrow) swing() int {
	if len(a.overtook) > 0 {
		return overtakingSwing
	}
	return swing
}

// approach is the side of its receiver from which a message comes.
func approach(m story.Message) side {
	if m.From < m.To {
		return left
	}
	return right
}

// depart spreads the messages that one step puts on one link, so that they cross if one overtakes another.
func (d *diagram) depart(sent []int, y int) {
	const apart, spread = 9, 14
	links := map[[2]int][]int{}
	for _, i := range sent {
		link := [2]int{d.Messages[i].From, d.Messages[i].To}
		links[link] = append(links[link], i)
	}
	for _, together := range links {
		for place, i := range together {
			d.departs[i] = y + min(place*apart, place*spread/max(len(together)-1, 1))
		}
	}
}

// arrowOf makes the arrow that ends in a step.
func (d *diagram) arrowOf(step story.Scene) *arrow {
	a := &arrow{message: step.Message, fate: delivered, overtook: step.Overtook}
	switch {
	case step.About().Loses:
		a.fate = lost
	case len(step.Overtook) > 0:
		a.fate = overtaking
	case step.About().Copies:
		a.fate = copied
	}
	return d.withLabel(a)
}

// withLabel gives an arrow the label that shows its message.
func (d *diagram) withLabel(a *arrow) *arrow {
	m := d.Messages[a.message]
	text := []passage{{labelFont, m.Text()}}
	if len(d.Start) > mostNodesWithNotes { // among so many arrows, the eye cannot follow one back to its sender
		text = append(text, passage{routeFont, fmt.Sprintf("%d → %d", m.From, m.To)})
	}
	a.label = newPill("message "+string(a.fate), d.room()+clearance-d.standOff(a), text...)
	a.label.arrow = a
	return a
}

// standOff is the distance from an arrow's end to its label.
func (d *diagram) standOff(a *arrow) int {
	if m := d.Messages[a.message]; m.From == m.To {
		return a.swing()
	}
	if a.fate == lost {
		return clearance + 6
	}
	return clearance
}

// dodge returns how much lower than y an arrow should end, so that it misses the dots of the nodes that it passes. An
// arrow through a dot would seem to stop there. The result is 0 if no small shift helps.
func (d *diagram) dodge(a *arrow, y int) int {
	const stride, most, berth = 6, 30, 8
	m, start := d.Messages[a.message], d.departs[a.message]
	grazes := func(end int) bool {
		for node := min(m.From, m.To) + 1; node < max(m.From, m.To); node++ {
			passing := start + (end-start)*(node-m.From)/(m.To-m.From)
			step := sort.Search(len(d.rows), func(i int) bool { return d.rows[i].y > passing-berth })
			if step > 0 && step < len(d.rows) && d.rows[step].y < passing+berth && d.Steps[step-1].Node == node {
				return true
			}
		}
		return false
	}
	for lower := 0; lower <= most; lower += stride {
		if !grazes(y + lower) {
			return lower
		}
	}
	return 0
}

// land ends an arrow at y, with its label beside the end.
func (d *diagram) land(a *arrow, y int) {
	m := d.Messages[a.message]
	a.from, a.to = d.at(m.From, d.departs[a.message]), d.at(m.To, y)
	reach := image.Pt(2*clearance+rowPadding, dotRadius)
	a.landing = image.Rectangle{a.to.Sub(reach), a.to.Add(reach)}
	a.label.putBeside(a.to, approach(m), d.standOff(a))
	d.arrows = append(d.arrows, a)
}

// addUndelivered adds a strip for messages that no step delivers. Between each two lines, it stacks them in the order
// sent, so that none seems to overtake another.
func (d *diagram) addUndelivered(indices []int, f fate, step int) {
	top, stacked := d.y, map[int]int{}
	for _, i := range indices {
		a := d.withLabel(&arrow{message: i, fate: f})
		a.label.step = step
		gap := 2*d.Messages[i].To + int(approach(d.Messages[i]))
		height := a.label.height() + rowPadding/2
		stacked[gap] += height + d.dodge(a, top+stacked[gap]+height-height/2)
		d.land(a, top+stacked[gap]-height/2)
		d.y = max(d.y, top+stacked[gap])
	}
}

// crossing returns the point at which two straight arrows on one link meet, if the first overtakes the second.
func crossing(fast, slow *arrow) image.Point {
	behind, ahead := fast.from.Y-slow.from.Y, slow.to.Y-fast.to.Y
	return fast.from.Add(fast.to.Sub(fast.from).Mul(behind).Div(max(behind+ahead, 1)))
}

// A ring marks where the arrow that ends in a step passes the latest of the older ones on its link.
type ring struct {
	centre image.Point
	step   int
}

func (d *diagram) rings() (rings []ring) {
	last := map[int]*arrow{}
	for _, a := range d.arrows {
		last[a.message] = a
	}
	for _, a := range d.arrows {
		if len(a.overtook) > 0 && !a.toSelf() {
			rings = append(rings, ring{crossing(a, last[a.overtook[len(a.overtook)-1]]), a.label.step})
		}
	}
	return rings
}

// passesThrough reports whether the straight way from one end to the other meets a box.
func (a *arrow) passesThrough(box image.Rectangle) bool {
	top, bottom := max(box.Min.Y, a.from.Y), min(box.Max.Y, a.to.Y)
	if top > bottom {
		return false
	}
	x := func(y int) int { return a.from.X + (a.to.X-a.from.X)*(y-a.from.Y)/max(a.to.Y-a.from.Y, 1) }
	return min(x(top), x(bottom)) <= box.Max.X && max(x(top), x(bottom)) >= box.Min.X
}

func (a *arrow) paint(c *canvas) {
	const short = 15 // of the end, which leaves room for the head and the step's dot
	c.printf(`<g class="arrow %s" data-message="%d">`, a.fate, a.message)
	tip, direction := towards(a.to, a.from, short), a.to.Sub(a.from)
	if a.toSelf() {
		tip, direction = a.to.Add(image.Pt(short-2, -6)), image.Pt(-2, 1)
		x := a.to.X + a.swing()*5/4
		c.printf(`<path class="shaft" d="M%d %dC%d %d %d %d %d %d"/>`, a.from.X, a.from.Y, x, a.from.Y+4, x, tip.Y-6, tip.X, tip.Y)
	} else {
		c.line("shaft", a.from, tip)
	}
	if a.fate == lost {
		c.cross("cross", tip, 4)
	} else {
		c.head(tip, direction)
	}
	c.printf("</g>\n")
}
