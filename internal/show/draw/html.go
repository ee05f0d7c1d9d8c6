package draw

import (
	_ "embed" // for the page's parts
	"html/template"
	"image"
	"io"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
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
	view := map[string]any{"Story": s, "Facts": s.Facts(), "Account": account(s), "SampleSize": sampleSize}
	diagrams, titles, parts := []*diagram{layOut(s)}, []string{"This run"}, 0
	if s.Other != nil {
		diagrams, titles, parts = append(diagrams, layOut(s.Other.Run)), append(titles, s.Premise()), s.Other.Parts()
	}
	var panes, symbols []map[string]any
	var runs []pageRun
	for i, d := range diagrams {
		pane := map[string]any{
			"Title": titles[i], "Names": markup(d.paintNames), "Numbers": markup(d.paintNumbers), "Diagram": markup(d.paint),
			"NamesBounds":   image.Rect(d.gutter, -namesDepth, d.bounds.Max.X, 0),
			"NumbersBounds": image.Rect(d.bounds.Min.X+margin/2, 0, d.gutter, d.bounds.Max.Y),
			"Bounds":        image.Rect(d.gutter, 0, d.bounds.Max.X, d.bounds.Max.Y),
		}
		if parts > 0 {
			pane["Parting"] = d.rows[parts-1].bottom
		}
		panes, runs = append(panes, pane), append(runs, d.pageRun())
	}
	for _, entry := range legend(diagrams...) {
		symbols = append(symbols, map[string]any{"Meaning": entry.meaning, "Sample": markup(entry.paint)})
	}
	if graph := layOutWaits(s); graph != nil {
		view["Waits"], view["WaitsBounds"] = markup(graph.paint), image.Rectangle{Max: graph.size}
	}
	view["Panes"], view["Legend"], view["Runs"] = panes, symbols, runs
	return view
}

func markup(paint func(*canvas)) template.HTML {
	var c canvas
	paint(&c)
	return template.HTML(c.String())
}

// pageRun is what the page's script knows of a run. A step holds only what it changes, so that the page grows linearly
// with the steps. The types are described again, for the script, at the top of assets/page.js.
type pageRun struct {
	Names    []string      `json:"names"`
	Steps    []pageStep    `json:"steps"` // from 0, the start
	Messages []pageMessage `json:"messages"`
	Needs    [][]string    `json:"needs"` // by node, what it lacks after the last step
	Culprits []int         `json:"culprits"`
	Loop     int           `json:"loop"`
	Spacing  int           `json:"spacing"`
	End      int           `json:"end"`
	Reorders bool          `json:"reorders"`
}

type pageUpdate struct {
	Node    int         `json:"node"`
	Status  string      `json:"status"`
	Crashed bool        `json:"crashed,omitempty"`
	Changes [][3]string `json:"changes,omitempty"` // name, old value and new value
	Timers  []string    `json:"timers,omitempty"`
}

type pageStep struct {
	Top        int          `json:"top"`
	Bottom     int          `json:"bottom"`
	Sentence   string       `json:"sentence"`
	Overtaking string       `json:"overtaking,omitempty"`
	Remark     string       `json:"remark,omitempty"`
	Node       int          `json:"node"`
	Message    int          `json:"message"`
	Updates    []pageUpdate `json:"updates,omitempty"`
}

type pageMessage struct {
	From int    `json:"from"`
	To   int    `json:"to"`
	Text string `json:"text"`
	Sent int    `json:"sent"`
	Gone int    `json:"gone"`
	Fate string `json:"fate,omitempty"` // how it goes
}

func (d *diagram) pageRun() pageRun {
	run := pageRun{
		Loop: d.Loop, Spacing: d.spacing, End: d.marksEnd, Reorders: d.Reorders,
		Messages: []pageMessage{}, Culprits: append([]int{}, d.marked()...),
		Steps: []pageStep{{Bottom: d.rows[0].bottom, Sentence: "every node starts", Node: -1, Message: -1}},
	}
	nodes, changes := d.NodesAt(0), changesOf(d.Story)
	for id, n := range nodes {
		needs := []string{}
		for _, need := range d.Lacks(id) {
			needs = append(needs, words.Printable("needs "+d.Tell(need)))
		}
		run.Names, run.Needs = append(run.Names, d.Name(id)), append(run.Needs, needs)
		run.Steps[0].Updates = append(run.Steps[0].Updates, d.pageUpdate(id, n, story.Changes(nil, n.Variables())))
	}
	for i, step := range d.Steps {
		shown := pageStep{
			Top: d.rows[i+1].top, Bottom: d.rows[i+1].bottom, Node: step.Node, Message: step.Message,
			Sentence: words.Printable(d.Sentence(i + 1)), Overtaking: words.Printable(d.Overtaking(i + 1)), Remark: words.Printable(step.Remark),
		}
		for _, id := range step.Apply(nodes) {
			shown.Updates = append(shown.Updates, d.pageUpdate(id, nodes[id], changes[i+1]))
		}
		run.Steps = append(run.Steps, shown)
	}
	for _, m := range d.Messages {
		run.Messages = append(run.Messages, pageMessage{m.From, m.To, words.Printable(m.Text()), m.SentAt, m.GoneAt, d.fateOf(m)})
	}
	return run
}

func (d *diagram) fateOf(m story.Message) string {
	switch {
	case m.GoneAt < 0:
		return ""
	case !m.Vanished:
		return "delivered"
	case m.GoneAt > 0 && d.Steps[m.GoneAt-1].Kind == scope.Lose:
		return "lost"
	}
	return "receiver crashed"
}

func (d *diagram) pageUpdate(id int, n story.Node, changes []story.Change) pageUpdate {
	update := pageUpdate{Node: id, Status: d.Status(id, n), Crashed: n.Crashed}
	for _, change := range changes {
		update.Changes = append(update.Changes, [3]string{words.Printable(change.Name), words.Printable(change.Was), words.Printable(change.Now)})
	}
	for _, timer := range n.Timers {
		update.Timers = append(update.Timers, words.Printable("timer "+timer.String()))
	}
	return update
}
