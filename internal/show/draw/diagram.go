package draw

import (
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/show/story"
)

// Lengths, in pixels.
const (
	margin     = 16 // around the picture
	clearance  = 16 // between a node's line and a label beside it
	rowHeight  = 32 // at least
	rowPadding = 10 // above and below a row's labels, together
	namesDepth = 36 // of the strip above the diagram that names the nodes
)

// A diagram with few nodes has room for a note that tells each step in words. If the run is also short, the note lists
// the variables that the step changes.
const (
	mostNodesWithNotes   = 4
	mostStepsWithChanges = 30
)

// A format is how much room a diagram takes.
type format struct {
	// The distance between two lines fits the messages, within these limits. The lines also share out the spread.
	least, most, spread int
	noteWidth           int // of the column that tells each step in words; 0 for none
}

var (
	forPaper  = format{least: 80, most: 130, spread: 220, noteWidth: 380}
	forScreen = format{least: 80, most: 120, spread: 120, noteWidth: 320}
	forPhone  = format{least: 100, most: 100, spread: 40}
)

// A diagram is a story laid out. Node 0's line is at x = 0, and the start is at y = 0.
type diagram struct {
	*story.Story
	format
	spacing int // the distance between two nodes' lines
	y       int // how far down the layout has come

	asked [][]int // by node, the steps of its requests

	rows     []row // by step, from 0
	arrows   []*arrow
	labels   []*label // all labels except the arrows' and the step numbers
	departs  []int    // by message, the y at which it leaves
	loop     image.Rectangle
	end      int      // the y at which the run ends; below it are only the messages still in flight
	marksEnd int      // the y at which the marks below the run end
	floor    int      // the y at which the last message in flight ends
	numbers  []*label // of the steps
	gutter   int      // the x at which the column of step numbers ends
	notesAt  int      // the x at which the column of notes begins
	outages  []story.Outage
	bounds   image.Rectangle
}

// A row is the strip of one step.
type row struct {
	top, y, bottom int
	note           *label
}

func layOut(s *story.Story, f format) *diagram {
	d := &diagram{Story: s, format: f, outages: s.Outages(), departs: make([]int, len(s.Messages))}
	for id := range s.Start {
		d.asked = append(d.asked, s.Requests(id))
	}
	d.chooseSpacing()
	d.addStart()
	for i := range s.Steps {
		if i+1 == s.Loop {
			d.loop.Min.Y = d.y
			d.addCaption("looping", "repeats for ever")
		}
		if i+1 == s.Futile {
			d.addCaption("alarm", "no way in from here: one attempt")
		}
		d.addStep(i + 1)
	}
	if s.Loop > 0 {
		d.addCaption("looping", fmt.Sprintf("back to step %d", s.Loop))
		d.loop.Max.Y = d.y
	}
	nodes := s.NodesAt(len(s.Steps))
	d.addEnd(nodes)
	d.slideLabels()
	d.addMargins()
	d.addVerdict(nodes)
	return d
}

// chooseSpacing sets the lines far enough apart for the messages, within what a screen can show.
func (d *diagram) chooseSpacing() {
	gaps, widest := len(d.Start)-1, 0
	for _, m := range d.Messages {
		widest = max(widest, labelFont.width(words.Printable(m.Text())))
	}
	const narrowest = 120
	least := max(narrowest, d.least+d.spread/gaps)
	most := max(narrowest+d.most-d.least, d.most+d.spread/gaps)
	d.spacing = min(max(widest+2*(clearance+pillPadding.X), least), most)
}

// room is the widest that a label may be, to fit between two lines.
func (d *diagram) room() int { return d.spacing - 2*clearance }

func (d *diagram) at(node, y int) image.Point { return image.Pt(node*d.spacing, y) }

// advance adds a horizontal strip of the given height to the diagram, and returns the y of its middle.
func (d *diagram) advance(height int) int {
	d.y += height
	return d.y - height/2
}

func (d *diagram) addStart() {
	var stacks []stack
	height := rowHeight * 3 / 4
	for id, n := range d.Start {
		stacks = append(stacks, stack{id, right, d.timerTags(story.Scene{After: n}.TimerChanges())})
		height = max(height, stacks[id].height()+rowPadding)
	}
	y := d.advance(height)
	for _, tags := range stacks {
		d.place(tags, y)
	}
	d.depart(d.InFlightAt(0), y)
	d.rows = append(d.rows, row{y: y, bottom: d.y})
}

func (d *diagram) addStep(number int) {
	step := d.Steps[number-1]
	r := row{top: d.y, note: d.note(number)}
	if step.About().Wipes {
		d.addUndelivered(d.vanishedIn(number), lost, number)
	}
	var arrival *arrow
	height := r.note.height()
	if step.Message >= 0 {
		arrival = d.arrowOf(step)
		arrival.label.step = number
		height = max(height, arrival.label.height())
	}
	stacks := d.stacks(number)
	for _, tags := range stacks {
		height = max(height, tags.height())
	}
	r.y = d.advance(max(d.leastRowHeight(), height+rowPadding))
	if arrival != nil {
		lower := d.dodge(arrival, r.y)
		r.y, d.y = r.y+lower, d.y+lower
		d.land(arrival, r.y)
	}
	for _, tags := range stacks {
		d.place(tags, r.y)
	}
	d.depart(step.Sent, r.y)
	toCrashed := slices.DeleteFunc(slices.Clone(step.Sent), func(i int) bool { return d.Messages[i].GoneAt != number })
	d.addUndelivered(toCrashed, lost, number)
	r.bottom = d.y
	d.rows = append(d.rows, r)
}

// leastRowHeight makes the rows taller if the run is short enough to fit on a slide.
func (d *diagram) leastRowHeight() int {
	const short = 12
	if len(d.Steps) <= short {
		return rowHeight * 3 / 2
	}
	return rowHeight
}

func (d *diagram) vanishedIn(step int) (indices []int) {
	for i, m := range d.Messages {
		if m.GoneAt == step && m.SentAt < step {
			indices = append(indices, i)
		}
	}
	return indices
}

func (d *diagram) note(number int) *label {
	if len(d.Start) > mostNodesWithNotes || d.noteWidth == 0 {
		return nil
	}
	step := d.Steps[number-1]
	sentence := passage{noteFont, d.Sentence(number)}
	sentence.bold = step.Entered || step.Failed
	passages := []passage{sentence}
	if cause, sends, found := strings.Cut(sentence.text, ", sends "); found && sentence.width(sentence.text) > d.noteWidth {
		passages = []passage{{sentence.font, cause + ","}, {sentence.font, "sends " + sends}}
	}
	if len(d.Steps) <= mostStepsWithChanges {
		var texts []string
		for _, change := range story.Changes(step.Before.Variables(), step.After.Variables()) {
			texts = append(texts, change.Name+" = "+change.Now)
		}
		passages = append(passages, passage{asideFont, strings.Join(texts, ", ")})
	}
	return newProse(d.noteWidth, passages...)
}

// addCaption adds a strip that holds only a caption, to the left of node 0.
func (d *diagram) addCaption(class, text string) {
	const widest = 116
	caption := newPill(class, min(widest, d.room()), passage{strongFont, text})
	d.labels = append(d.labels, caption.putBeside(d.at(0, d.advance(caption.height()+rowPadding)), left, clearance))
}

// addMargins puts the step numbers, the arrow that closes the loop, and the notes outside everything that has been
// laid out so far.
func (d *diagram) addMargins() {
	const halfName, loopWidth = 40, 24
	b := image.Rect(-halfName, 0, d.at(len(d.Start)-1, 0).X+halfName, d.y)
	for _, l := range d.labels {
		b = b.Union(l.box)
	}
	for _, a := range d.arrows {
		b = b.Union(a.label.box)
	}
	d.notesAt = b.Max.X
	for _, r := range d.rows {
		if r.note != nil {
			r.note.putBeside(image.Pt(d.notesAt, r.y), right, margin)
			d.labels = append(d.labels, r.note)
			b = b.Union(r.note.box)
		}
	}
	if d.Loop > 0 {
		d.loop.Min.X, d.loop.Max.X = b.Min.X-margin/2, b.Max.X+margin/2
		b.Min.X -= loopWidth + margin/2
	}
	d.gutter = b.Min.X - rowPadding/2
	for step, r := range d.rows {
		number := newProse(d.spacing, passage{subtitleFont, strconv.Itoa(step)}).putBeside(image.Pt(d.gutter, r.y), left, rowPadding/2)
		d.numbers = append(d.numbers, number)
		b = b.Union(number.box)
	}
	d.bounds = image.Rect(b.Min.X-margin, 0, b.Max.X+margin, d.y+margin)
}
