package draw

import (
	_ "embed" // for the page's parts
	"html/template"
	"io"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/show/frame"
)

var (
	//go:embed assets/logpage.html
	logPageHTML string
	//go:embed assets/logpage.css
	logPageCSS string

	logPageTemplate = frame.Template(logPageHTML)
)

// A LogPage tells what is wrong in the log of a real lock.
type LogPage struct {
	Violated bool // otherwise it is only in doubt
	Facts    string
	// Timelines has at least one, whose headline is the page's.
	Timelines []Timeline
	Tables    []Table
	Notes     []string
}

// A Table is rows of plain text. Its title, and the remark below it, may be empty.
type Table struct {
	Title  string
	Rows   [][]string
	Remark string
}

// HTML writes the page, which is self-contained.
func (p *LogPage) HTML(w io.Writer) error {
	var sections []map[string]any
	for _, t := range p.Timelines {
		var charts []map[string]any
		for _, widths := range []timelineWidths{wideTimeline, phoneTimeline} {
			c := t.layOut(widths)
			charts = append(charts, map[string]any{"Size": c.size, "Body": markup(c.paint), "Phone": widths == phoneTimeline})
		}
		sections = append(sections, map[string]any{"Timeline": t, "Charts": charts})
	}
	var body strings.Builder
	if err := logPageTemplate().Execute(&body, map[string]any{"Page": p, "Sections": sections, "Key": timelineKey}); err != nil {
		return err
	}
	return frame.Page{Title: "audit: " + p.Timelines[0].Headline, Style: DiagramStyle + logPageCSS, Body: template.HTML(body.String())}.Write(w)
}
