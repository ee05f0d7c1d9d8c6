package draw

import (
	"image"

	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/show/story"
)

// addEnd marks the nodes that break the property, and lets the messages in flight run on below.
func (d *diagram) addEnd(nodes []story.Node) {
	d.advance(rowHeight / 2)
	d.end = d.y
	tallest := 0
	for _, id := range marked(d.Story) {
		mark := newPill("violation", d.spacing-rowPadding, passage{strongFont, d.markText(id, nodes[id])})
		d.labels = append(d.labels, mark.centreOn(d.at(id, d.end+mark.height()/2)))
		tallest = max(tallest, mark.height())
	}
	d.advance(tallest)
	d.marksEnd = d.y
	if inFlight := d.InFlightAt(len(d.Steps)); len(inFlight) > 0 {
		top := d.y + rowPadding/2
		d.addCaption("caption", "still in flight")
		below := d.y
		d.y = top
		d.addUndelivered(inFlight, flying, len(d.Steps))
		d.y = max(d.y, below)
	}
	d.floor = d.y
}

// marked lists the nodes whose lines end in a mark. After a model error there are none, since the failing step is
// marked instead.
func marked(s *story.Story) []int {
	if !s.Violated || s.Failed() {
		return nil
	}
	return s.Sufferers()
}

// markText says, in a few words, what is wrong with a node at the end.
func (d *diagram) markText(id int, n story.Node) string {
	switch d.Kind { //nolint:exhaustive // The last line suits any property.
	case property.NoDeadlock, property.NoStarvation:
		if len(d.asked[id]) > 1 && n.Waiting > 0 {
			return story.RequestOf(d.asked[id], len(d.Steps), n.Waiting) + " waits for ever"
		}
		return "waits for ever"
	case property.Availability:
		return "can never enter"
	case property.Handover:
		return "kept waiting"
	case property.Mutex:
		return "inside"
	case property.FIFOFairness, property.TimestampOrder:
		if n.Inside {
			return "served too early"
		}
		return "still waits"
	case property.Fencing:
		entries := d.StepsWhere(func(step story.Scene) bool { return step.Entered && step.Node == id })
		return "entered with token " + d.Steps[entries[len(entries)-1]-1].Token
	}
	return d.Property + " fails"
}

// addVerdict closes the picture with the property, and the last state of the nodes that it is about.
func (d *diagram) addVerdict(nodes []story.Node) {
	if !d.Violated {
		return
	}
	const mostListed, widest = 8, 900
	title := passage{font{size: 14, bold: true}, d.Property + " is violated"}
	if d.Failed() || len(d.Culprits) == 0 { // a model error, which is not the property's fault
		title.text = d.Headline
	}
	passages := []passage{title}
	culprits := d.Involved()
	for _, id := range culprits[:min(len(culprits), mostListed)] {
		passages = append(passages, passage{noteFont, d.State(id, nodes[id])})
	}
	room := d.bounds.Max.X - d.gutter - 2*margin
	if d.format != forPaper { // A page may leave out the notes, and must not cut the verdict with them.
		room = d.notesAt - d.gutter - margin/2
	}
	verdict := newLabel("verdict", image.Pt(12, 8), min(room, widest), passages...)
	d.labels = append(d.labels, verdict.moveTo(image.Pt(d.gutter+margin/2, d.bounds.Max.Y)))
	d.bounds.Max.Y += verdict.height() + margin
}
