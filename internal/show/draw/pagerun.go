package draw

import (
	"slices"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/show/story"
)

// pageRun is what the page's script knows of a run. A step holds only what it changes, so that the page grows linearly
// with the steps. The types are described again, for the script, at the top of assets/page.js.
type pageRun struct {
	Names    []string      `json:"names"`
	Fixed    []string      `json:"fixed"` // by node
	Steps    []pageStep    `json:"steps"` // from 0, the start
	Messages []pageMessage `json:"messages"`
	Needs    [][]string    `json:"needs"` // by node, what it lacks after the last step
	Culprits []int         `json:"culprits"`
	Loop     int           `json:"loop"`
	Reorders bool          `json:"reorders"`
	Sheets   []pageSheet   `json:"sheets"`
}

// A pageSheet says where things are in one diagram of the run.
type pageSheet struct {
	Rows    [][2]int `json:"rows"` // by step, the top and the bottom
	Spacing int      `json:"spacing"`
	End     int      `json:"end"`    // the y below the marks and the messages in flight
	Widths  [2]int   `json:"widths"` // with the notes, and without
}

type pageUpdate struct {
	Node    int         `json:"node"`
	Status  string      `json:"status"`
	Crashed bool        `json:"crashed,omitempty"`
	Changes [][3]string `json:"changes,omitempty"` // name, old value and new value
	Timers  []string    `json:"timers,omitempty"`
}

type pageStep struct {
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

func (d *diagram) pageSheet() pageSheet {
	sheet := pageSheet{Spacing: d.spacing, End: d.marksEnd}
	if !d.Violated {
		sheet.End = d.floor
	}
	sheet.Widths = [2]int{d.bounds.Max.X - d.gutter, d.notesAt + margin/2 - d.gutter}
	for _, r := range d.rows {
		sheet.Rows = append(sheet.Rows, [2]int{r.top, r.bottom})
	}
	return sheet
}

func pageRunOf(s *story.Story) pageRun {
	run := pageRun{
		Loop: s.Loop, Reorders: s.Reorders, Messages: []pageMessage{}, Culprits: append([]int{}, marked(s)...),
		Steps: []pageStep{{Sentence: "every node starts", Node: -1, Message: -1}},
	}
	nodes := s.NodesAt(0)
	changes := changesOf(s)
	for id, n := range nodes {
		needs := []string{}
		for _, need := range s.Lacks(id) {
			needs = append(needs, words.Printable("needs "+s.Tell(need)))
		}
		run.Names = append(run.Names, s.Name(id))
		run.Fixed = append(run.Fixed, words.Printable(s.Fixed[id]))
		run.Needs = append(run.Needs, needs)
		run.Steps[0].Updates = append(run.Steps[0].Updates, updateOf(s, id, n, story.Changes(nil, s.Variables(id, n))))
	}
	for i, step := range s.Steps {
		shown := pageStep{
			Node: step.Node, Message: step.Message,
			Sentence: words.Printable(s.Sentence(i + 1)), Overtaking: words.Printable(s.Overtaking(i + 1)), Remark: words.Printable(step.Remark),
		}
		for _, id := range step.Apply(nodes) {
			shown.Updates = append(shown.Updates, updateOf(s, id, nodes[id], changes[i+1]))
		}
		run.Steps = append(run.Steps, shown)
	}
	for i, m := range s.Messages {
		run.Messages = append(run.Messages, pageMessage{m.From, m.To, words.Printable(m.Text()), m.SentAt, m.GoneAt, fateOf(s, i)})
	}
	return run
}

func fateOf(s *story.Story, index int) string {
	m := s.Messages[index]
	switch {
	case m.GoneAt < 0:
		return ""
	case !m.Vanished:
		return "delivered"
	case m.GoneAt > 0 && s.Steps[m.GoneAt-1].About().Loses:
		return "lost"
	case m.GoneAt > 0 && slices.Contains(s.Steps[m.GoneAt-1].Unsent, index):
		return "never left"
	}
	return "receiver crashed"
}

func updateOf(s *story.Story, id int, n story.Node, changes []story.Change) pageUpdate {
	update := pageUpdate{Node: id, Status: s.Status(id, n), Crashed: n.Crashed}
	for _, change := range changes {
		update.Changes = append(update.Changes, [3]string{words.Printable(change.Name), words.Printable(change.Was), words.Printable(change.Now)})
	}
	for _, timer := range n.Timers {
		update.Timers = append(update.Timers, words.Printable("timer "+timer.String()))
	}
	return update
}
