package draw

import (
	_ "embed" // for the page's parts
	"html/template"
	"image"
	"io"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/show/frame"
	"github.com/turnstile-mc/turnstile/internal/show/story"
)

var (
	//go:embed assets/page.html
	pageHTML string
	//go:embed assets/page.css
	pageCSS string
	//go:embed assets/page.js
	pageJS string

	pageTemplate = frame.Template(pageHTML)
)

// HTML writes a self-contained page that steps through the diagram.
func HTML(w io.Writer, s *story.Story) error { return LivePage(w, s, Live{}) }

// Live is what a server adds to the page. The script shares the scope of the page's own, and may call the server.
type Live struct {
	Panel  template.HTML // goes below the buttons that step
	Style  string        // may use the palette's colours
	Script string
}

// LivePage writes the page of [HTML] with a server's additions.
func LivePage(w io.Writer, s *story.Story, live Live) error {
	var body strings.Builder
	if err := pageTemplate().Execute(&body, map[string]any{"View": viewOf(s), "Panel": live.Panel}); err != nil {
		return err
	}
	page := frame.Page{
		Title: s.Algorithm + ": " + s.Headline, Body: template.HTML(body.String()), Served: live.Panel != "",
		Style: DiagramStyle + pageCSS + live.Style, Script: pageJS + live.Script + "\nstart();\n",
	}
	if page.Served {
		page.Title = s.Algorithm + ": play"
	}
	return page.Write(w)
}

// View writes the part of the page that depends on the run. A live page replaces the contents of #view with it, and
// calls load.
func View(w io.Writer, s *story.Story) error {
	return pageTemplate().ExecuteTemplate(w, "view", viewOf(s))
}

func viewOf(s *story.Story) map[string]any {
	view := map[string]any{"Story": s, "Account": account(s), "SampleSize": sampleSize}
	stories := []*story.Story{s}
	titles := []string{"This run"}
	parts := 0
	if s.Other != nil {
		stories = append(stories, s.Other.Run)
		titles = append(titles, s.Premise())
		parts = s.Other.Parts()
	}
	var panes, symbols []map[string]any
	var runs []pageRun
	var drawn []*diagram
	for i, told := range stories {
		run := pageRunOf(told)
		var sheets []map[string]any
		for _, d := range layOutForPage(told) {
			drawn = append(drawn, d)
			sheets = append(sheets, d.sheet(parts))
			run.Sheets = append(run.Sheets, d.pageSheet())
		}
		runs = append(runs, run)
		panes = append(panes, map[string]any{"Title": titles[i], "Sheets": sheets})
	}
	for _, entry := range legend(drawn...) {
		symbols = append(symbols, map[string]any{"Meaning": entry.meaning, "Sample": markup(entry.paint)})
	}
	if graph := layOutWaits(s); graph != nil {
		view["Waits"] = markup(graph.paint)
		view["WaitsBounds"] = image.Rectangle{Max: graph.size}
	}
	view["Panes"] = panes
	view["Legend"] = symbols
	view["Runs"] = runs
	return view
}

// layOutForPage gives the diagrams among which the page's script chooses, the widest first. A phone cannot show many
// nodes at once however close they stand, so they get no second diagram.
func layOutForPage(s *story.Story) []*diagram {
	if len(s.Start) > mostNodesWithNotes {
		return []*diagram{layOut(s, forScreen)}
	}
	return []*diagram{layOut(s, forScreen), layOut(s, forPhone)}
}

// sheet gives the diagram in three parts, so that the names and the numbers can stay in view while the rest scrolls.
// parts is the step at which two runs part, or 0.
func (d *diagram) sheet(parts int) map[string]any {
	sheet := map[string]any{
		"Names": markup(d.paintNames), "Numbers": markup(d.paintNumbers), "Diagram": markup(d.paint),
		"NamesBounds":   image.Rect(d.gutter, -namesDepth, d.bounds.Max.X, 0),
		"NumbersBounds": image.Rect(d.bounds.Min.X+margin/2, 0, d.gutter, d.bounds.Max.Y),
		"Bounds":        image.Rect(d.gutter, 0, d.bounds.Max.X, d.bounds.Max.Y),
	}
	if parts > 0 {
		sheet["Parting"] = d.rows[parts-1].bottom
	}
	return sheet
}

func markup(paint func(*canvas)) template.HTML {
	var c canvas
	paint(&c)
	return template.HTML(c.String())
}
