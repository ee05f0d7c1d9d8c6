package draw

import (
	"image"
	"io"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/show/frame"
	"github.com/turnstile-mc/turnstile/internal/show/story"
)

// SVG writes a stand-alone diagram, with the explanation above it and the legend below.
func SVG(w io.Writer, s *story.Story) error {
	const narrowest, longestLine = 560, 1000
	d := layOut(s, forPaper)
	page := d.bounds
	page.Max.X = max(page.Max.X, page.Min.X+narrowest)

	width := min(page.Dx(), longestLine) - 2*margin
	heading := newProse(width, slices.Concat(
		[]passage{{titleFont, s.Headline}, {subtitleFont, s.Subtitle()}}, passages(font{size: 13, bold: true, class: "mishap"}, s.Mishaps()...))...)
	graph := layOutWaits(s)
	if graph != nil {
		page.Max.X = max(page.Max.X, page.Min.X+narrowest+graph.size.X)
		width = min(page.Dx()-graph.size.X, longestLine) - 2*margin
	}
	prose := []*label{heading}
	for _, p := range slices.Concat(passages(subtitleFont, s.Rules()...), passages(proseFont, append(account(s), s.Contrast())...)) {
		if p.text != "" {
			prose = append(prose, newProse(width, p))
		}
	}

	// The prose is stacked upwards from the names, since the diagram's coordinates are fixed.
	var body, file canvas
	top := -namesDepth - rowPadding/2
	for _, paragraph := range slices.Backward(prose[1:]) {
		top -= paragraph.height() + rowPadding/2
		paragraph.moveTo(image.Pt(page.Min.X+margin, top))
	}
	if graph != nil {
		top = min(top, -namesDepth-graph.size.Y)
	}
	heading.moveTo(image.Pt(page.Min.X+margin, top-rowPadding-heading.height()))
	page.Min.Y = heading.box.Min.Y - margin
	for _, paragraph := range prose {
		body.label(paragraph)
	}
	if graph != nil {
		body.printf(`<g transform="translate(%d %d)">`, page.Min.X+width+margin*3/2, top)
		graph.paint(&body)
		body.printf("</g>\n")
	}
	d.paintNames(&body)
	d.paint(&body)
	d.paintNumbers(&body)
	page.Max.Y = paintLegend(&body, legend(d), page) + margin

	file.printf("<g transform=\"translate(%d %d)\">\n%s</g>\n", -page.Min.X, -page.Min.Y, body.String())
	return frame.Picture{Title: s.Headline, Size: page.Size(), Style: DiagramStyle, Body: file.String()}.Write(w)
}

func passages(f font, texts ...string) (all []passage) {
	for _, text := range texts {
		all = append(all, passage{f, text})
	}
	return all
}

// paintLegend sets the symbols in lines below the page, and returns the y at which they end.
func paintLegend(c *canvas, symbols []symbol, page image.Rectangle) int {
	const apart = 4
	start := page.Min.X + margin
	at := image.Pt(start, page.Max.Y)
	for _, s := range symbols {
		meaning := newProse(page.Dx(), passage{font{size: 12, class: "soft"}, s.meaning})
		width := sampleSize.X + apart + meaning.box.Dx()
		if at.X+width > page.Max.X-margin {
			at = image.Pt(start, at.Y+sampleSize.Y+apart)
		}
		c.printf(`<g transform="translate(%d %d)">`, at.X, at.Y)
		s.paint(c)
		c.printf("</g>\n")
		c.label(meaning.moveTo(at.Add(image.Pt(sampleSize.X+apart, 1))))
		at.X += width + apart
	}
	return at.Y + sampleSize.Y
}
