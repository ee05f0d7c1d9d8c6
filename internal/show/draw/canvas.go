package draw

import (
	_ "embed" // for the style sheet
	"fmt"
	"html"
	"image"
	"math"
	"strings"
)

// DiagramStyle styles what a canvas draws. A page that holds such a drawing needs it too.
//
//go:embed assets/diagram.css
var DiagramStyle string

// A canvas collects SVG elements. It keeps to shapes and classes, which every converter knows: no markers, patterns or
// filters. An author's text reaches it only through label, which escapes it.
type canvas struct{ strings.Builder }

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(c, format, args...) }

func (c *canvas) rect(class string, r image.Rectangle, radius int) {
	c.printf(`<rect class="%s" x="%d" y="%d" width="%d" height="%d" rx="%d"/>`+"\n", class, r.Min.X, r.Min.Y, r.Dx(), r.Dy(), radius)
}

func (c *canvas) line(class string, from, to image.Point) {
	c.printf(`<path class="%s" d="M%d %dL%d %d"/>`+"\n", class, from.X, from.Y, to.X, to.Y)
}

func (c *canvas) circle(class string, centre image.Point, radius int) {
	c.printf(`<circle class="%s" cx="%d" cy="%d" r="%d"/>`+"\n", class, centre.X, centre.Y, radius)
}

func (c *canvas) cross(class string, centre image.Point, arm int) {
	c.printf(`<path class="%s" d="M%d %dl%[4]d %[4]dm0 -%[4]dl-%[4]d %[4]d"/>`+"\n", class, centre.X-arm, centre.Y-arm, 2*arm)
}

// head draws an arrowhead whose base is at p, pointing along direction.
func (c *canvas) head(p, direction image.Point) {
	degrees := math.Atan2(float64(direction.Y), float64(direction.X)) * 180 / math.Pi
	c.printf(`<path class="head" d="M9 0L-1 -4V4z" transform="translate(%d %d) rotate(%.0f)"/>`+"\n", p.X, p.Y, degrees)
}

func (c *canvas) label(l *label) {
	c.printf(`<g class="label %s"`, l.class)
	if l.step > 0 {
		c.printf(` data-step="%d" data-top="%d"`, l.step, l.box.Min.Y)
	}
	if l.arrow != nil {
		c.printf(` data-message="%d"`, l.arrow.message)
	}
	c.printf(">")
	c.rect("box", l.box, 4)
	x, y, anchor := l.box.Min.X+l.padding.X, l.box.Min.Y+l.padding.Y, ""
	if l.centred {
		x, anchor = l.box.Min.X+l.box.Dx()/2, ` text-anchor="middle"`
	}
	for _, line := range l.lines {
		c.printf(`<text x="%d" y="%d" font-size="%d"%s`, x, y+line.size, line.size, anchor)
		if line.bold {
			c.printf(` font-weight="bold"`)
		}
		if line.class != "" {
			c.printf(` class="%s"`, line.class)
		}
		c.printf(">%s</text>", html.EscapeString(line.text))
		y += line.lineHeight()
	}
	c.printf("</g>\n")
}

func length(p image.Point) int { return int(math.Sqrt(float64(p.X*p.X + p.Y*p.Y))) }

// towards returns the point at that distance from p, on the way to q.
func towards(p, q image.Point, distance int) image.Point {
	return p.Add(q.Sub(p).Mul(distance).Div(max(length(q.Sub(p)), 1)))
}

func square(centre image.Point, radius int) image.Rectangle {
	return image.Rectangle{centre, centre}.Inset(-radius)
}
