// Package chart draws panels of lines on shared logarithmic scales. Each line is named at its end, so that no reader
// has to tell colours apart.
package chart

import (
	"cmp"
	"fmt"
	"image"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/show/frame"
)

// A Chart is panels side by side.
type Chart struct {
	Title, Caption, XLabel string
	Panels                 []Panel
	// Notes stand at the foot.
	Notes []string
}

// A Panel is one pair of axes. Lines at the same place in different panels are drawn alike, except that lines
// which hide each other share one colour.
type Panel struct {
	Title, Caption string
	Lines          []Line
}

// A Line is points in order of X.
type Line struct {
	Name   string
	Points []Point
	// Remark says why the line stops short. Such a line is named under the panel, and not ranked beside it.
	Remark string
}

// A Point has an X above zero. A Y of zero is drawn at the foot of the scale.
type Point struct {
	X int
	Y float64
}

// Sizes, in pixels.
const (
	margin     = 16
	axisWidth  = 30
	plotWidth  = 130
	leader     = 20
	valueWidth = 30
	letter     = 6.4 // of one column of text, generously
	rowHeight  = 15
	plotTop    = 108
	mostName   = 40 // columns
)

// The colours of the lines are Okabe and Ito's.
const style = `
text { font-size: 12px } .faint { fill: var(--soft) } .grid { stroke: var(--rule) }
.title { font-size: 17px; font-weight: 600 } .panel { font-size: 14px; font-weight: 600 }
.line, .leader { fill: none; stroke: currentColor } .line { stroke-width: 1.7 } .leader { stroke-width: .9 }
.dot { fill: currentColor }
.c0 { color: #0072b2 } .c1 { color: #d55e00 } .c2 { color: #009e73 } .c3 { color: #cc79a7 } .c4 { color: #1f2328 } .c5 { color: #e69f00 }
.d1 { stroke-dasharray: 6 3 } .d2 { stroke-dasharray: 2 2.5 }
@media screen and (prefers-color-scheme: dark) {
.c0 { color: #56b4e9 } .c4 { color: #e6edf3 } .c5 { color: #f0e442 }
}
`

const colours, dashes = 6, 3

// WriteSVG writes a stand-alone picture.
func (c Chart) WriteSVG(w io.Writer) error {
	d := c.lay()
	width := 2*margin + max(float64(len(c.Panels))*d.panelWidth, 480)
	height := d.foot + 52 + float64(d.remarks*rowHeight)
	d.text("title", margin, 28, "start", c.Title)
	d.text("faint", margin, 46, "start", c.Caption)
	for i, panel := range c.Panels {
		d.printf(`<g transform="translate(%.0f)">`, margin+axisWidth+float64(i)*d.panelWidth)
		d.axes(panel, c.XLabel)
		d.lines(panel)
		d.printf(`</g>`)
	}
	for _, note := range c.Notes {
		for _, line := range words.Wrap(words.Printable(note), int((width-2*margin)/letter)) {
			d.text("faint", margin, height, "start", line)
			height += rowHeight
		}
	}
	size := image.Pt(int(width), int(height))
	return frame.Picture{Title: c.Title, Size: size, Style: style, Body: d.out.String()}.Write(w)
}

type drawing struct {
	x, y       scale
	xs         []int
	panelWidth float64
	foot       float64 // of the plots
	remarks    int     // in the panel that has most
	out        strings.Builder
}

func (c Chart) lay() *drawing {
	d := &drawing{}
	var ys []float64
	lines := 0
	nameWidth := 12
	for _, panel := range c.Panels {
		remarks := 0
		for _, line := range panel.Lines {
			for _, point := range line.Points {
				d.xs = append(d.xs, point.X)
				ys = append(ys, point.Y)
			}
			if line.Remark != "" {
				remarks++
			}
			nameWidth = max(nameWidth, text.StringWidth(line.label()))
		}
		lines = max(lines, len(panel.Lines))
		d.remarks = max(d.remarks, remarks)
	}
	slices.Sort(d.xs)
	d.xs = slices.Compact(d.xs)
	d.panelWidth = axisWidth + plotWidth + leader + valueWidth + letter*float64(nameWidth) + 20
	d.foot = plotTop + float64(max(260, lines*rowHeight*2))
	d.x = scale{1, 2, 0, plotWidth}
	d.y = roundScale(ys, d.foot, plotTop)
	if len(d.xs) > 0 {
		d.x.most = float64(d.xs[len(d.xs)-1])
		d.x.least = min(float64(d.xs[0]), d.x.most/2)
	}
	return d
}

func (l Line) label() string { return text.Snip(words.Printable(l.Name), mostName, "…") }

func (d *drawing) printf(format string, args ...any) { fmt.Fprintf(&d.out, format+"\n", args...) }

func (d *drawing) text(class string, x, y float64, anchor, content string) {
	d.printf(`<text class="%s" x="%.1f" y="%.1f" text-anchor="%s">%s</text>`, class, x, y, anchor, frame.Escape(content))
}

func (d *drawing) axes(panel Panel, xLabel string) {
	d.text("panel", -axisWidth, plotTop-32, "start", panel.Title)
	d.text("faint", -axisWidth, plotTop-16, "start", panel.Caption)
	for _, tick := range d.y.ticks() {
		d.printf(`<path class="grid" d="M0 %.1fH%d"/>`, d.y.at(tick), plotWidth)
		d.text("faint", -6, d.y.at(tick)+4, "end", fmt.Sprint(tick))
	}
	for i, tick := range d.xs {
		x := d.x.at(float64(tick))
		d.printf(`<path class="grid" d="M%.1f %dV%.1f"/>`, x, plotTop, d.foot)
		if i+1 == len(d.xs) || d.x.at(float64(d.xs[i+1]))-x > 20 {
			d.text("faint", x, d.foot+16, "middle", fmt.Sprint(tick))
		}
	}
	d.text("faint", plotWidth/2, d.foot+31, "middle", xLabel)
}

// An end is the last point of a line.
type end struct {
	index, style int
	Point
}

// firstTwin returns the first line that runs along the one at index from end to end, which may be that one itself.
func (d *drawing) firstTwin(lines []Line, index int) int {
	const near = 3.5 // pixels
	return slices.IndexFunc(lines, func(other Line) bool {
		return slices.EqualFunc(other.Points, lines[index].Points, func(a, b Point) bool {
			return a.X == b.X && math.Abs(d.y.at(a.Y)-d.y.at(b.Y)) < near
		})
	})
}

func (d *drawing) lines(panel Panel) {
	var ends []end
	remarkAt := d.foot + 52
	styles := make([]int, len(panel.Lines))
	for i, line := range panel.Lines {
		styles[i] = i
		styles[i] = styles[d.firstTwin(panel.Lines, i)]
		if len(line.Points) > 0 {
			d.line(styles[i], line.Points)
		}
		if line.Remark != "" {
			d.text("faint", -axisWidth, remarkAt, "start", line.label()+": "+line.Remark)
			remarkAt += rowHeight
		} else if len(line.Points) > 0 {
			ends = append(ends, end{i, styles[i], line.Points[len(line.Points)-1]})
		}
	}
	slices.SortStableFunc(ends, func(a, b end) int { return cmp.Compare(b.Y, a.Y) })
	wanted := make([]float64, len(ends))
	for i, e := range ends {
		wanted[i] = d.y.at(e.Y)
	}
	for i, y := range spread(wanted, rowHeight, plotTop, d.foot) {
		d.name(ends[i], panel.Lines[ends[i].index].label(), y)
	}
}

func (d *drawing) line(index int, points []Point) {
	var path []string
	d.printf(`<g class="c%d">`, index%colours)
	for _, point := range points {
		x, y := d.x.at(float64(point.X)), d.y.at(point.Y)
		path = append(path, fmt.Sprintf("%.1f,%.1f", x, y))
		d.printf(`<circle class="dot" cx="%.1f" cy="%.1f" r="2"/>`, x, y)
	}
	d.printf(`<polyline class="line d%d" points="%s"/></g>`, index/colours%dashes, strings.Join(path, " "))
}

// name leads from the end of a line to its last value and its name.
func (d *drawing) name(e end, name string, y float64) {
	d.printf(`<path class="leader c%d" d="M%.1f %.1fL%d %.1fh4"/>`, e.style%colours, d.x.at(float64(e.X)), d.y.at(e.Y), plotWidth+leader-6, y)
	value := fmt.Sprintf("%.1f", e.Y)
	if e.Y >= 9.95 {
		value = fmt.Sprintf("%.0f", e.Y)
	}
	d.text("faint", plotWidth+leader+valueWidth-5, y+4, "end", value)
	d.text("name", plotWidth+leader+valueWidth, y+4, "start", name)
}
