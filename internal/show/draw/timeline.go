package draw

import (
	"image"
	"io"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/show/frame"
)

// A Timeline is a stretch of a real lock's log: a line for each client, and a row for each event.
type Timeline struct {
	Headline string
	Why      []string
	Moments  []Moment
	Overlap  Overlap
}

// A Moment is one event of a Timeline.
type Moment struct {
	Client, What string
	Time, Place  string
	// Waits and Inside are the client's state after the event.
	Waits, Inside bool
	Culprit       bool
}

// An Overlap is the part of a Timeline in which too many are inside. There is none if the caption is empty.
type Overlap struct {
	Caption string
	// Opens and Closes are indices into the moments. One past the last stands for the end of the picture.
	Opens, Closes int
}

const timelineKey = "Time runs down, and is not to scale. A pale band waits, and a solid one holds the lock. Other clients are left out."

// timelineWidths has the room for the times on the left, and for each client.
type timelineWidths struct{ gutter, column int }

var (
	wideTimeline  = timelineWidths{gutter: 250, column: 190}
	phoneTimeline = timelineWidths{gutter: 104, column: 116}
)

// halfBand is half the width of the band that shows a client's state, and also the gap between things.
const halfBand = 6

// A chart is a Timeline that has been laid out, without its prose. Its corner is at the origin.
type chart struct {
	Timeline
	timelineWidths
	size    image.Point
	clients []string
	names   []*label
	top     int // where the names end, and the rows begin
	rows    []chartRow
	caption *label // of the overlap, or nil
}

type chartRow struct {
	area       image.Rectangle
	dot        image.Point
	when, what *label
}

func (t Timeline) layOut(widths timelineWidths) *chart {
	c := &chart{Timeline: t, timelineWidths: widths}
	for _, m := range t.Moments {
		if !slices.Contains(c.clients, m.Client) {
			c.clients = append(c.clients, m.Client)
		}
	}
	c.size.X = c.lane(len(c.clients))
	c.placeNames()
	c.size.Y = c.top
	for i, m := range t.Moments {
		c.addRow(m)
		if t.Overlap.Caption != "" && i == t.Overlap.Opens {
			c.addCaption()
		}
	}
	return c
}

// lane gives the x of the line of the client with that index.
func (c *chart) lane(client int) int { return margin + c.gutter + 2*halfBand + client*c.column }

func (c *chart) placeNames() {
	for _, client := range c.clients {
		name := newProse(c.column-2*halfBand, passage{strongFont, client})
		c.names = append(c.names, name)
		c.top = max(c.top, name.height()+halfBand)
	}
	for i, name := range c.names {
		name.moveTo(image.Pt(c.lane(i)-halfBand, c.top-halfBand-name.height()))
	}
}

func (c *chart) addRow(m Moment) {
	const lowest = 40
	class := "action"
	if m.Culprit {
		class = "violation"
	} else if m.Inside {
		class = "entry"
	}
	time := m.Time
	if labelFont.width(time) > c.gutter {
		time = strings.Replace(time, "T", " ", 1) // so that it wraps after the date
	}
	when := newProse(c.gutter, passage{labelFont, time}, passage{asideFont, m.Place})
	what := newPill(class, c.column-4*halfBand, passage{strongFont, m.What})
	height := max(lowest, when.height()+halfBand, what.height()+halfBand)
	dot := image.Pt(c.lane(slices.Index(c.clients, m.Client)), c.size.Y+height/2)
	when.moveTo(image.Pt(margin, dot.Y-when.height()/2))
	what.putBeside(dot, right, 2*halfBand)
	c.rows = append(c.rows, chartRow{image.Rect(0, c.size.Y, c.size.X, c.size.Y+height), dot, when, what})
	c.size.Y += height
}

// addCaption gives the overlap's caption a row of its own, among the times.
func (c *chart) addCaption() {
	c.caption = newPill("verdict", c.gutter, passage{strongFont, c.Overlap.Caption})
	c.caption.moveTo(image.Pt(margin, c.size.Y+halfBand))
	c.size.Y = c.caption.box.Max.Y + halfBand
}

// level gives the y of the moment with that index, or the bottom if there is none.
func (c *chart) level(moment int) int {
	if moment >= len(c.rows) {
		return c.size.Y
	}
	return c.rows[moment].dot.Y
}

func (c *chart) paint(out *canvas) {
	for i := 0; i < len(c.rows); i += 2 {
		out.rect("stripe", c.rows[i].area, 0)
	}
	if c.caption != nil {
		area := image.Rect(c.lane(0)-2*halfBand, c.level(c.Overlap.Opens), c.size.X-1, c.level(c.Overlap.Closes))
		out.rect("blamed", area, 0)
		out.rect("outage", area, 0)
		out.label(c.caption)
	}
	for i, name := range c.names {
		out.label(name)
		out.line("life", image.Pt(c.lane(i), c.top), image.Pt(c.lane(i), c.size.Y))
	}
	for i := range c.rows {
		c.paintBand(out, i)
	}
	for _, row := range c.rows {
		out.circle("dot", row.dot, 4)
		out.label(row.when)
		out.label(row.what)
	}
}

// paintBand shows a client's state from one of its moments to its next.
func (c *chart) paintBand(out *canvas, moment int) {
	m := c.Moments[moment]
	next := moment + 1
	for next < len(c.Moments) && c.Moments[next].Client != m.Client {
		next++
	}
	dot := c.rows[moment].dot
	area := image.Rect(dot.X-halfBand, dot.Y, dot.X+halfBand, c.level(next))
	if m.Inside {
		out.rect("inside", area, 2)
	} else if m.Waits {
		out.rect("waiting", area, 2)
	}
}

// SVG writes the timeline as a stand-alone picture, in the style of a run's diagram.
func (t Timeline) SVG(w io.Writer) error {
	const narrowest, widestProse = 620, 1000
	c := t.layOut(wideTimeline)
	width := max(c.size.X+margin, narrowest)
	room := min(width, widestProse) - 2*margin
	heading := newProse(room, passage{titleFont, t.Headline}, passage{proseFont, strings.Join(t.Why, " ")})
	heading.moveTo(image.Pt(margin, margin))
	top := heading.box.Max.Y + margin
	key := newProse(room, passage{asideFont, timelineKey})
	key.moveTo(image.Pt(margin, top+c.size.Y+margin))

	var out canvas
	out.label(heading)
	out.printf(`<g transform="translate(0 %d)">`+"\n", top)
	c.paint(&out)
	out.printf("</g>\n")
	out.label(key)
	size := image.Pt(width, key.box.Max.Y+margin)
	return frame.Picture{Title: t.Headline, Size: size, Style: DiagramStyle, Body: out.String()}.Write(w)
}
