package draw

import (
	"image"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/show/story"
)

// The band for waiting is wider than the band for being inside, so that both show when a node that is inside has
// asked again.
const (
	waitingWidth = 20
	insideWidth  = 12
	pausedWidth  = 28
	timerWidth   = 3
	timerOffset  = 13 // of the bar that shows a timer, to the right of the line
	dotRadius    = 4
	ringRadius   = 7
)

// paintNames draws the strip above the diagram, from y = -namesDepth to 0.
func (d *diagram) paintNames(c *canvas) {
	for id := range d.Start {
		name := newPill("name", d.spacing, passage{font{size: 14, bold: true}, d.Name(id)})
		c.label(name.centreOn(d.at(id, -name.height()/2-2)))
	}
}

func (d *diagram) paintNumbers(c *canvas) {
	for _, number := range d.numbers {
		c.label(number)
	}
}

func (d *diagram) paint(c *canvas) {
	for step := 1; step < len(d.rows); step += 2 {
		c.rect("stripe", image.Rect(d.bounds.Min.X, d.rows[step].top, d.bounds.Max.X, d.rows[step].bottom), 0)
	}
	d.paintMishaps(c)
	if d.Loop > 0 {
		paintLoop(c, d.loop)
	}
	d.paintLines(c)
	for _, b := range bands {
		d.paintBand(c, b)
	}
	for _, a := range d.arrows {
		a.paint(c)
	}
	for _, r := range d.rings() {
		c.printf(`<circle class="ring" cx="%d" cy="%d" r="%d" data-step="%d" data-top="%d"/>`+"\n",
			r.centre.X, r.centre.Y, ringRadius, r.step, r.centre.Y-ringRadius)
	}
	d.paintSteps(c)
	for _, a := range d.arrows {
		c.label(a.label)
	}
	for _, l := range d.labels {
		c.label(l)
	}
}

// paintMishaps tints the rows of the steps that are to blame, and frames each link for as long as it is down.
func (d *diagram) paintMishaps(c *canvas) {
	for _, step := range d.Blamed {
		c.rect("blamed", image.Rect(d.bounds.Min.X, d.rows[step].top, d.bounds.Max.X, d.rows[step].bottom), 0)
	}
	for _, o := range d.outages {
		area := image.Rectangle{d.at(o.From, d.rows[o.Losses[0]].top), d.at(o.To, d.rows[o.Last()].bottom)}.Canon()
		if o.From == o.To {
			area.Max.X += overtakingSwing
		}
		c.rect("outage", area.Inset(2), 4)
	}
}

// paintLoop frames the steps that repeat, with an arrow on the left from their end back to their start.
func paintLoop(c *canvas, r image.Rectangle) {
	c.rect("loop", r, 6)
	inset := min(rowHeight/2, r.Dy()/8)
	c.printf(`<g class="arrow back"><path class="shaft" d="M%d %dh-12q-8 0 -8 -8V%dq0 -8 8 -8h2"/>`, r.Min.X, r.Max.Y-inset, r.Min.Y+inset+8)
	c.head(image.Pt(r.Min.X-10, r.Min.Y+inset), image.Pt(1, 0))
	c.printf("</g>\n")
}

// paintLines draws each node's line, which is faint after its crash and after the run.
func (d *diagram) paintLines(c *canvas) {
	ends := slices.Repeat([]int{d.end}, len(d.Start))
	for i, step := range d.Steps {
		if step.About().Final {
			ends[step.Node] = d.rows[i+1].y
		}
		if y := d.rows[i+1].y; step.IsTick() {
			c.line("tick", image.Pt(-clearance, y), d.at(len(d.Start)-1, y).Add(image.Pt(clearance, 0)))
		}
	}
	for id, end := range ends {
		c.line("life", d.at(id, 0), d.at(id, end))
		c.line("afterlife", d.at(id, end), d.at(id, d.floor))
	}
}

// A band covers each stretch of a node's line in which the node's state satisfies fits.
type band struct {
	class, meaning string
	offset, width  int
	fits           func(story.Node) bool
}

// bands are painted in this order.
var bands = []band{
	{"paused", "paused", 0, pausedWidth, func(n story.Node) bool { return n.Paused }},
	{"waiting", "waiting", 0, waitingWidth, func(n story.Node) bool { return n.Waiting > 0 }},
	{"inside", "in the critical section", 0, insideWidth, func(n story.Node) bool { return n.Inside && !n.Shared }},
	{"sharing", "inside, with shared access", 0, insideWidth, func(n story.Node) bool { return n.Inside && n.Shared }},
	{"timer", "a timer runs", timerOffset, timerWidth, func(n story.Node) bool { return len(n.Timers) > 0 }},
	{"due", "a timer is due", timerOffset, timerWidth + 2, func(n story.Node) bool {
		return slices.ContainsFunc(n.Timers, func(t story.Timer) bool { return t.Left == 0 })
	}},
}

func (b band) paint(c *canvas, x, top, bottom int) {
	c.rect(b.class, image.Rect(x-b.width/2, top, x-b.width/2+b.width, bottom), 2)
}

// stretches yields the node, the top and the bottom of each stretch that a band covers.
func (d *diagram) stretches(b band, yield func(id, top, bottom int)) {
	nodes, since := d.NodesAt(0), make([]int, len(d.Start)) // since is 0 outside the band
	update := func(id, y int, fits bool) {
		if fits && since[id] == 0 {
			since[id] = y
		} else if !fits && since[id] > 0 {
			yield(id, since[id], y)
			since[id] = 0
		}
	}
	for id, n := range nodes {
		update(id, d.rows[0].y, b.fits(n))
	}
	for i, step := range d.Steps {
		for _, id := range step.Apply(nodes) {
			update(id, d.rows[i+1].y, b.fits(nodes[id]))
		}
	}
	for id := range nodes {
		update(id, d.end, false)
	}
}

func (d *diagram) paintBand(c *canvas, b band) {
	d.stretches(b, func(id, top, bottom int) { b.paint(c, d.at(id, 0).X+b.offset, top, bottom) })
}

// A glyph marks a step on its node's line.
type glyph struct {
	meaning string // empty if the glyph needs no legend
	fits    func(story.Scene) bool
	paint   func(*canvas, image.Point)
}

// glyphs are tried in this order.
var glyphs = []glyph{
	{"", func(s story.Scene) bool { return s.IsTick() || s.About().Loses }, func(*canvas, image.Point) {}},
	{"crash or model error", func(s story.Scene) bool { return s.About().Final || s.Failed }, func(c *canvas, p image.Point) {
		c.circle("paper", p, 10)
		c.cross("stop", p, 6)
	}},
	{"restart", func(s story.Scene) bool { return s.About().Wipes }, func(c *canvas, p image.Point) {
		c.rect("paper", image.Rect(p.X-15, p.Y-3, p.X+15, p.Y+3), 0)
		c.printf(`<path class="cross" d="M%d %dh26m0 6h-26"/>`+"\n", p.X-13, p.Y-3)
	}},
	{"fault", func(s story.Scene) bool { return s.About().Fault && s.Message < 0 }, func(c *canvas, p image.Point) {
		c.printf(`<path class="fault" d="M%d %dl7 7l-7 7l-7 -7z"/>`+"\n", p.X, p.Y-7)
	}},
	{"timeout", func(s story.Scene) bool { return s.Timer != "" }, func(c *canvas, p image.Point) {
		c.circle("clock", p, ringRadius)
		c.printf(`<path class="clock" d="M%d %dv5h4"/>`+"\n", p.X, p.Y-5)
	}},
	{"action", func(s story.Scene) bool { return s.About().Acts }, func(c *canvas, p image.Point) {
		c.rect("dot", square(p, dotRadius+1), 0)
	}},
	{"", func(story.Scene) bool { return true }, func(c *canvas, p image.Point) { c.circle("dot", p, dotRadius) }},
}

func glyphOf(step story.Scene) glyph {
	return glyphs[slices.IndexFunc(glyphs, func(g glyph) bool { return g.fits(step) })]
}

func (d *diagram) paintSteps(c *canvas) {
	starts := map[int]bool{}
	for _, i := range d.InFlightAt(0) {
		if id := d.Messages[i].From; !starts[id] {
			starts[id] = true
			c.circle("dot", d.at(id, d.rows[0].y), dotRadius)
		}
	}
	for i, step := range d.Steps {
		glyphOf(step).paint(c, d.at(step.Node, d.rows[i+1].y))
	}
}
