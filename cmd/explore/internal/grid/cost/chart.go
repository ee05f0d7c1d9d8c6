package cost

import (
	"fmt"
	"io"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid/chart"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/schedules"
)

var loadCaptions = map[schedules.Load]string{
	schedules.Light:  "one request at a time",
	schedules.Heavy:  "every client always asks",
	schedules.Skewed: "a tenth of the clients make most requests",
}

// A Series is the averages of one algorithm, from the fewest nodes to the most.
type Series struct {
	Name     string
	Refusal  string // why the algorithm cannot run, if it cannot
	Averages []report.Average
}

// Chart writes an SVG of messages per entry against the number of nodes, with a panel for each load.
func Chart(w io.Writer, caption string, series []Series) error {
	picture := chart.Chart{
		Title:   "Messages per entry, on average",
		Caption: caption + " Both scales are logarithmic. A number is the last point of its line.",
		XLabel:  "nodes",
	}
	for _, load := range Loads {
		panel := chart.Panel{Title: fmt.Sprintf("%s load", load), Caption: loadCaptions[load]}
		for _, s := range series {
			panel.Lines = append(panel.Lines, s.line(load))
		}
		picture.Panels = append(picture.Panels, panel)
	}
	return picture.WriteSVG(w)
}

func (s Series) line(load schedules.Load) chart.Line {
	line := chart.Line{Name: s.Name}
	if s.Refusal != "" {
		line.Remark = "cannot run"
	}
	for _, average := range s.Averages {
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
