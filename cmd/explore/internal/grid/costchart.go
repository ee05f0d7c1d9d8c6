package grid

import (
	"fmt"
	"io"
	"strings"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid/chart"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/schedules"
)

var loadCaptions = map[schedules.Load]string{
	schedules.Light:  "one request at a time",
	schedules.Heavy:  "every client always asks",
	schedules.Skewed: "a tenth of the clients make most requests",
}

// Chart writes an SVG of messages per entry against the number of nodes, with a panel for each load.
func (c *Comparison) Chart(w io.Writer) error {
	given := c.given(measured(c.scope, c.scope.Nodes))
	if c.scope.PerNode != nil {
		given.Conditions = append(given.Conditions, "requests "+scope.Scope(c.scope).RequestsText())
	}
	picture := chart.Chart{
		Title:   "Messages per entry, on average",
		Caption: strings.TrimSpace(c.Stopped + " Random runs. Both scales are logarithmic. A number is the last point of its line."),
		XLabel:  "nodes",
		Notes:   given.sentences(),
	}
	for _, load := range Loads {
		panel := chart.Panel{Title: fmt.Sprintf("%s load", load), Caption: loadCaptions[load]}
		for _, entry := range c.Entries {
			panel.Lines = append(panel.Lines, entry.line(load))
		}
		picture.Panels = append(picture.Panels, panel)
	}
	return picture.WriteSVG(w)
}

func (e Entry) line(load schedules.Load) chart.Line {
	line := chart.Line{Name: e.Name}
	if e.Refusal != "" {
		line.Remark = "cannot run"
	}
	for _, average := range e.Averages {
		if average.Load != load {
			continue
		}
		if average.Figures == nil {
			line.Remark = fmt.Sprintf("%s at %d nodes", average.Trouble, average.Nodes)
			break
		}
		line.Points = append(line.Points, chart.Point{X: average.Nodes, Y: average.MessagesPerEntry})
	}
	return line
}
