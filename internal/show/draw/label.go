package draw

import (
	"image"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// A font is a size in pixels, a weight, and a class that gives the colour.
type font struct {
	size  int
	bold  bool
	class string
}

var (
	titleFont    = font{size: 19, bold: true}
	proseFont    = font{size: 14}
	subtitleFont = font{size: 13, class: "soft"}
	noteFont     = font{size: 13}
	labelFont    = font{size: 12}
	strongFont   = font{size: 12, bold: true}
	asideFont    = font{size: 11, class: "soft"}
	routeFont    = font{size: 11, class: "soft"}
)

func (f font) lineHeight() int { return f.size * 4 / 3 }

// cells does not look at the locale, as runewidth's default does, so that the picture is the same everywhere.
var cells = &runewidth.Condition{StrictEmojiNeutral: true}

// advance is a generous guess at a letter's width in hundredths of the font's size. The reader's font is not known.
func advance(r rune) int {
	switch {
	case r >= utf8.RuneSelf:
		return [...]int{0, 90, 125}[min(cells.RuneWidth(r), 2)]
	case strings.ContainsRune(" .,:;'|Iijl", r):
		return 31
	case strings.ContainsRune(`!"()-/[\]frt`, r):
		return 40
	case strings.ContainsRune("%@MWmw", r):
		return 98
	case r >= 'A' && r <= 'Z' || strings.ContainsRune("#&+<=>^~", r):
		return 74
	}
	return 60
}

func (f font) pixels(advances int) int {
	if f.bold {
		advances += advances / 10
	}
	return (advances*f.size + 99) / 100
}

func (f font) width(text string) int {
	sum := 0
	for _, r := range text {
		sum += advance(r)
	}
	return f.pixels(sum)
}

// firstLine splits off as much as fits: up to a space or a bracket if there is one, and at least one letter.
func (f font) firstLine(text string, room int) (line, rest string) {
	sum, gap := 0, 0
	for at, r := range text {
		if r == ' ' || r == '(' || r == '{' {
			gap = at
		}
		sum += advance(r)
		if f.pixels(sum) > room && at > 0 {
			if gap > at/3 {
				at = gap
			}
			return strings.TrimRight(text[:at], " "), strings.TrimLeft(text[at:], " ")
		}
	}
	return text, ""
}

// A passage is text in one font. It may be an author's.
type passage struct {
	font
	text string
}

// mostLines keeps a huge value from taking over the picture.
const mostLines = 16

func (p passage) wrap(room int) (lines []passage) {
	for rest := words.Printable(p.text); rest != ""; {
		if len(lines) == mostLines {
			return append(lines, passage{p.font, "…"})
		}
		var line string
		line, rest = p.firstLine(rest, room)
		lines = append(lines, passage{p.font, line})
	}
	return lines
}

// A label is lines of text in a box.
type label struct {
	box     image.Rectangle
	class   string
	lines   []passage
	padding image.Point
	centred bool
	step    int    // the step that the label tells of, if the label may lie in an earlier row
	arrow   *arrow // that the label names, or nil
}

var pillPadding = image.Pt(4, 1)

// newLabel wraps passages so that the box, whose corner is at the origin, is no wider than room.
func newLabel(class string, padding image.Point, room int, passages ...passage) *label {
	l := &label{class: class, padding: padding}
	var size image.Point
	for _, p := range passages {
		for _, line := range p.wrap(room - 2*padding.X) {
			l.lines = append(l.lines, line)
			size = image.Pt(max(size.X, line.width(line.text)), size.Y+line.lineHeight())
		}
	}
	l.box.Max = size.Add(padding.Mul(2))
	return l
}

// newPill makes a label that hides what is behind it.
func newPill(class string, room int, passages ...passage) *label {
	l := newLabel("pill "+class, pillPadding, room, passages...)
	l.centred = true
	return l
}

// newProse makes a label that is only text.
func newProse(room int, passages ...passage) *label {
	return newLabel("prose", image.Point{}, room, passages...)
}

// height is 0 for no label.
func (l *label) height() int {
	if l == nil {
		return 0
	}
	return l.box.Dy()
}

func (l *label) moveTo(corner image.Point) *label {
	l.box = l.box.Add(corner.Sub(l.box.Min))
	return l
}

func (l *label) centre() image.Point { return l.box.Min.Add(l.box.Size().Div(2)) }

func (l *label) centreOn(p image.Point) *label { return l.moveTo(p.Sub(l.box.Size().Div(2))) }

// A side is left or right, as a factor for x.
type side int

const (
	left  side = -1
	right side = 1
)

// putBeside puts the label level with p, and that far from it.
func (l *label) putBeside(p image.Point, s side, distance int) *label {
	return l.centreOn(p.Add(image.Pt(int(s)*(distance+l.box.Dx()/2), 0)))
}
