package draw

import (
	"image"
	"io"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/show/frame"
)

// A Timeline is a stretch of a real lock's log: a line for each client, and a row for each event.
type Timeline struct {
	Headline string
	Why      []string
	Moments  []Moment
}

// A Moment is one event of a Timeline.
type Moment struct {
	Client, What string
	Time, Place  string
	// Waits and Inside are the client's state after the event.
	Waits, Inside bool
	Culprit       bool
}

// SVG writes the timeline as a stand-alone picture, in the style of a run's diagram.
func (t Timeline) SVG(w io.Writer) error {
	const gutter, column, row, band, narrowest = 250, 190, 40, 6, 620
	var body, marks, file canvas
	lanes, namesHeight := map[string]int{}, 0
	var names []*label
	for _, m := range t.Moments {
		if _, known := lanes[m.Client]; !known {
			lanes[m.Client] = gutter + 2*margin + len(names)*column
			name := newProse(column-margin, passage{strongFont, m.Client})
			names, namesHeight = append(names, name.moveTo(image.Pt(lanes[m.Client]-band, 0))), max(namesHeight, name.height())
		}
	}
	width := max(gutter+2*margin+len(names)*column, narrowest)
	prose := min(width, 1000) - 2*margin
	heading := newProse(prose, passage{titleFont, t.Headline}, passage{proseFont, strings.Join(t.Why, " ")}).moveTo(image.Pt(margin, margin))
	top := heading.box.Max.Y + margin + namesHeight + band
	for _, name := range names {
		marks.label(name.moveTo(image.Pt(name.box.Min.X, top-band-name.height())))
	}

	bottom, centres := top, make([]int, len(t.Moments))
	for i, m := range t.Moments {
		when := newProse(gutter, passage{labelFont, m.Time}, passage{asideFont, m.Place})
		class := "action"
		if m.Culprit {
			class = "violation"
		} else if m.Inside {
			class = "entry"
		}
		what := newPill(class, column-2*margin, passage{strongFont, m.What})
		height := max(row, when.height()+band, what.height()+band)
		centres[i] = bottom + height/2
		if i%2 == 0 {
			body.rect("stripe", image.Rect(0, bottom, width, bottom+height), 0)
		}
		marks.label(when.moveTo(image.Pt(margin, centres[i]-when.height()/2)))
		marks.circle("dot", image.Pt(lanes[m.Client], centres[i]), 4)
		marks.label(what.putBeside(image.Pt(lanes[m.Client], centres[i]), right, 2*band))
		bottom += height
	}
	for _, name := range names {
		x := name.box.Min.X + band
		body.line("life", image.Pt(x, top), image.Pt(x, bottom))
	}
	for i, m := range t.Moments {
		until := bottom
		for j := len(t.Moments) - 1; j > i; j-- {
			if t.Moments[j].Client == m.Client {
				until = centres[j]
			}
		}
		if area := image.Rect(lanes[m.Client]-band, centres[i], lanes[m.Client]+band, until); m.Inside {
			body.rect("inside", area, 2)
		} else if m.Waits {
			body.rect("waiting", area, 2)
		}
	}
	key := newProse(prose, passage{asideFont, "Time runs down, and is not to scale. A pale band waits, and a solid one holds the lock. Other clients are left out."})
	marks.label(key.moveTo(image.Pt(margin, bottom+margin)))

	file.label(heading)
	size := image.Pt(width, key.box.Max.Y+margin)
	return frame.Picture{Title: t.Headline, Size: size, Style: DiagramStyle, Body: file.String() + body.String() + marks.String()}.Write(w)
}
