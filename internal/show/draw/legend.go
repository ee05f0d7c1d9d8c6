package draw

import (
	"image"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/show/story"
)

// A symbol is one entry of the legend.
type symbol struct {
	meaning string
	used    bool
	paint   func(*canvas) // within sampleSize
}

var sampleSize = image.Pt(36, 18)

// legend explains the symbols that any of the diagrams uses.
func legend(diagrams ...*diagram) []symbol {
	symbols := diagrams[0].symbols()
	for _, d := range diagrams[1:] {
		for i, s := range d.symbols() {
			symbols[i].used = symbols[i].used || s.used
		}
	}
	return slices.DeleteFunc(symbols, func(s symbol) bool { return !s.used || s.meaning == "" })
}

// symbols lists every symbol, always in the same order.
func (d *diagram) symbols() []symbol {
	middle := sampleSize.Div(2)
	message := func(meaning string, f fate) symbol {
		sample := arrow{message: -1, fate: f, from: image.Pt(0, middle.Y), to: image.Pt(sampleSize.X+4, middle.Y)}
		return symbol{meaning, slices.ContainsFunc(d.arrows, func(a *arrow) bool { return a.fate == f }), sample.paint}
	}
	patch := func(meaning, class string, used bool) symbol {
		return symbol{meaning, used, func(c *canvas) { c.rect(class, image.Rectangle{Max: sampleSize}.Inset(3), 4) }}
	}
	symbols := []symbol{{"time", true, func(c *canvas) {
		c.printf(`<g class="arrow">`)
		c.line("shaft", image.Pt(middle.X, 0), middle)
		c.head(middle, image.Pt(0, 1))
		c.printf("</g>")
	}}}
	for _, b := range bands {
		used := false
		d.stretches(b, func(_, _, _ int) { used = true })
		symbols = append(symbols, symbol{b.meaning, used, func(c *canvas) { b.paint(c, middle.X, 1, sampleSize.Y-1) }})
	}
	symbols = append(symbols,
		message("message", delivered),
		message("message that overtakes an older one on its link", overtaking),
		symbol{"where it does so", len(d.rings()) > 0, func(c *canvas) { c.circle("ring", middle, ringRadius) }},
		message("still in flight", flying),
		message("duplicate", copied),
		message("lost, unsent, or its receiver crashed", lost),
		patch("the link is down", "outage", len(d.outages) > 0),
		patch("step without which the run goes well", "blamed", len(d.Blamed) > 0),
		symbol{"tick: every timer counts down by 1", slices.ContainsFunc(d.Steps, story.Scene.IsTick), func(c *canvas) {
			c.line("tick", image.Pt(0, middle.Y), image.Pt(sampleSize.X, middle.Y))
		}})
	for _, g := range glyphs {
		used := slices.ContainsFunc(d.Steps, func(s story.Scene) bool { return glyphOf(s).meaning == g.meaning })
		symbols = append(symbols, symbol{g.meaning, used, func(c *canvas) { g.paint(c, middle) }})
	}
	return append(symbols, patch("what is wrong at the end", "wrong", len(marked(d.Story)) > 0))
}
