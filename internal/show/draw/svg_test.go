package draw_test

import (
	"encoding/xml"
	"fmt"
	"image"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/internal/show/draw"
	"github.com/turnstile-mc/turnstile/internal/show/story"
	"github.com/turnstile-mc/turnstile/internal/testkit/samples"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/schedules"
)

// An element is part of a parsed SVG file.
type element struct {
	XMLName   xml.Name
	Class     string    `xml:"class,attr"`
	X         int       `xml:"x,attr"`
	Y         int       `xml:"y,attr"`
	CX        int       `xml:"cx,attr"`
	CY        int       `xml:"cy,attr"`
	Width     int       `xml:"width,attr"`
	Height    int       `xml:"height,attr"`
	Path      string    `xml:"d,attr"`
	Transform string    `xml:"transform,attr"`
	Text      string    `xml:",chardata"`
	Children  []element `xml:",any"`
}

// A picture is a parsed SVG file: its canvas and what is on it, in the same coordinates.
type picture struct {
	canvas image.Rectangle
	parts  []element
}

func (s sample) picture(t *testing.T) picture {
	t.Helper()
	var root element
	must(t, xml.Unmarshal([]byte(s.show(t, schedules.SVG)), &root))
	body := root.Children[len(root.Children)-1]
	var shift image.Point
	_, err := fmt.Sscanf(body.Transform, "translate(%d %d)", &shift.X, &shift.Y)
	must(t, err)
	return picture{root.box().Sub(shift), body.Children}
}

func (e element) box() image.Rectangle { return image.Rect(e.X, e.Y, e.X+e.Width, e.Y+e.Height) }

// all lists the parts that have every one of the classes.
func (p picture) all(classes ...string) []element {
	return slices.DeleteFunc(slices.Clone(p.parts), func(e element) bool {
		return slices.ContainsFunc(classes, func(class string) bool { return !slices.Contains(strings.Fields(e.Class), class) })
	})
}

// texts gives the words of each label with those classes.
func (p picture) texts(classes ...string) (texts []string) {
	for _, label := range p.all(append(classes, "label")...) {
		var lines []string
		for _, line := range label.Children[1:] {
			lines = append(lines, line.Text)
		}
		texts = append(texts, strings.Join(lines, " "))
	}
	return texts
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestLabelsNeitherOverlapNorLeaveTheCanvas(t *testing.T) {
	for name, run := range gallerySamples(t) {
		t.Run(name, func(t *testing.T) {
			if *gallery != "" {
				samples.Run(run).Save(t, *gallery, name, schedules.SVG)
				samples.Run(run).Save(t, *gallery, name, schedules.HTML)
				samples.Run(run).Save(t, *gallery, name, schedules.ITF)
			}
			p := run.picture(t)
			labels, texts, dots := p.all("label"), p.texts(), p.all("dot")
			if len(labels) <= len(run.Trace.Steps) {
				t.Fatalf("%d labels for %d steps", len(labels), len(run.Trace.Steps))
			}
			for i, label := range labels {
				box := label.Children[0].box()
				if !box.In(p.canvas) {
					t.Errorf("%q at %v leaves the canvas %v", texts[i], box, p.canvas)
				}
				for j, other := range labels[:i] {
					if box.Overlaps(other.Children[0].box()) {
						t.Errorf("%q at %v overlaps %q", texts[i], box, texts[j])
					}
				}
				if slices.ContainsFunc(dots, func(dot element) bool { return dot.CY > 0 && image.Pt(dot.CX, dot.CY).In(box.Inset(-4)) }) {
					t.Errorf("%q at %v hides a step", texts[i], box)
				}
			}
		})
	}
}

func TestDeadlockPicture(t *testing.T) {
	p := sample(samples.Deadlock(t)).picture(t)
	equal(t, "messages", p.texts("message"), []string{"REQUEST(1)", "REQUEST(2)", "REPLY(3)", "REPLY(2)", "RELEASE(6)"})
	equal(t, "overtakings", p.texts("passing"), []string{"overtakes REPLY(2)"})
	equal(t, "deeds", p.texts("deed"), []string{"requests", "requests again", "exits"})
	equal(t, "marks", p.texts("violation"), []string{"the request of step 2 waits for ever"})
	equal(t, "entries", p.texts("entry"), []string{"ENTERS for the request of step 1"})
	equal(t, "heading", p.texts("prose")[0],
		"Deadlock: node 0 will wait for ever. lamport; 2 nodes with requests 2,0, pipeline 2, reorder; 8 steps "+
			"Out of order: REPLY(3) overtakes REPLY(2) on the link from 1 to 0 (step 5).")

	dots, waiting, inside := p.all("dot"), p.all("waiting")[0].box(), p.all("inside")[0].box()
	equal(t, "the critical section's start and end", []int{inside.Min.Y, inside.Max.Y}, []int{dots[4].CY, dots[6].CY})
	if waiting.Min.Y != dots[0].CY || waiting.Max.Y <= dots[7].CY {
		t.Errorf("node 0 waits from y = %d to %d, and not from step 1 to past the end", waiting.Min.Y, waiting.Max.Y)
	}
}

// crossingPairs counts the pairs of straight arrows that go the same way between two nodes, and cross.
func crossingPairs(p picture) (count int) {
	var ends [][2]image.Point
	for _, arrow := range p.all("arrow") {
		var from, to image.Point
		if _, err := fmt.Sscanf(arrow.Children[0].Path, "M%d %dL%d %d", &from.X, &from.Y, &to.X, &to.Y); err == nil {
			ends = append(ends, [2]image.Point{from, to})
		}
	}
	parts := func(line, other [2]image.Point) bool {
		along := line[1].Sub(line[0])
		turn := func(p image.Point) int { return along.X*(p.Y-line[0].Y) - along.Y*(p.X-line[0].X) }
		return turn(other[0])*turn(other[1]) < 0
	}
	for i, a := range ends {
		for _, b := range ends[:i] {
			if a[0].X == b[0].X && parts(a, b) && parts(b, a) {
				count++
			}
		}
	}
	return count
}

func TestArrowsCrossExactlyWhenOneOvertakes(t *testing.T) {
	equal(t, "in the deadlock", crossingPairs(sample(samples.Deadlock(t)).picture(t)), 1)
	equal(t, "of two messages sent in one step", crossingPairs(sample(samples.AwkwardRun()).picture(t)), 1)

	unfinished := sample(samples.Deadlock(t))
	unfinished.Trace.Property, unfinished.Trace.Steps = "", unfinished.Trace.Steps[:5]
	equal(t, "with the older one still in flight", crossingPairs(unfinished.picture(t)), 1)
	equal(t, "in flight", unfinished.picture(t).texts("flying"), []string{"REPLY(2)"})

	fifo := sample(samples.Walk(t, toy.BuiltIn(t, "lamport"), schedules.Scope{Nodes: 2, Requests: 9, Pipeline: 3}, 1, 60))
	equal(t, "on FIFO links", crossingPairs(fifo.picture(t)), 0)
}

func TestMarks(t *testing.T) {
	p := twoInside(t).picture(t)
	equal(t, "two inside", p.texts("violation"), []string{"inside", "inside"})
	equal(t, "entries with one request open", p.texts("entry"), []string{"ENTERS", "ENTERS"})

	p = sample(samples.Favouritism()).picture(t)
	equal(t, "starving", p.texts("violation"), []string{"waits for ever"})
	equal(t, "loop", p.texts("looping"), []string{"repeats for ever", "back to step 4"})
	var repeated []int
	for step, dot := range p.all("dot") {
		if image.Pt(dot.CX, dot.CY).In(p.all("loop")[0].box()) {
			repeated = append(repeated, step)
		}
	}
	equal(t, "steps in the loop", repeated, []int{4, 5, 6, 7, 8})

	p = sample(samples.Faulty()).picture(t)
	equal(t, "lost", p.texts("lost"), []string{"ASK", "ASK", "ASK", "GO"})
	equal(t, "duplicated", p.texts("copied"), []string{"GO"})
	equal(t, "faults", p.texts("alarm"), []string{"lost", "crashes", "duplicate"})
	equal(t, "failed", p.texts("violation"), []string{"FAILS"})
}

func TestNoArrowSeemsToStopOnItsWay(t *testing.T) {
	// With even rows, the message from node 2 to node 0 would run through node 1's step.
	p := sample{toy.BuiltIn(t, "central"), schedules.Trace{Steps: []schedules.Step{toy.Ask(2), toy.Ask(1), toy.Deliver(2, 0, 1)}}}.picture(t)
	dots := p.all("dot")
	if off := dots[1].CY - (dots[0].CY+dots[2].CY)/2; max(off, -off) < 8 {
		t.Errorf("the arrow passes %d pixels from the dot", off)
	}
}

func TestLabelsAmongManyNodesNameTheLink(t *testing.T) {
	trace := schedules.Trace{Scope: schedules.Scope{Nodes: 5}, Steps: []schedules.Step{toy.Ask(4), toy.Deliver(4, 0, 1)}}
	equal(t, "messages", sample{toy.BuiltIn(t, "central"), trace}.picture(t).texts("message"), []string{"REQUEST(4) 4 → 0", "GRANT(4) 0 → 4"})
}

func TestPicturesIntroduceTheAlgorithm(t *testing.T) {
	for format, write := range map[string]func(io.Writer, *story.Story) error{"svg": draw.SVG, "html": draw.HTML} {
		for summary, want := range map[string]bool{"ask <all>": true, "ask <all>.": true, "": false} {
			var out strings.Builder
			must(t, write(&out, &story.Story{Summary: summary, Start: make([]story.Node, 2)}))
			equal(t, format+" introduces "+summary, strings.Contains(out.String(), "The algorithm:"), want)
			equal(t, format+" has the text of "+summary, strings.Contains(out.String(), ">The algorithm: ask &lt;all&gt;.<"), want)
		}
	}
}

func TestARemarkMarksItsStep(t *testing.T) {
	told := &story.Story{Start: make([]story.Node, 2), Steps: []story.Scene{{Kind: "exit", Message: -1, Remark: "look here"}}}
	text := func(w io.Writer, s *story.Story) error { return draw.Text(w, s, draw.TextStyle{}) }
	for _, write := range []func(io.Writer, *story.Story) error{text, draw.SVG, draw.HTML, draw.ITF} {
		var out strings.Builder
		must(t, write(&out, told))
		containsAll(t, out.String(), "", "look here")
	}
}

func TestSVGStandsAlone(t *testing.T) {
	file := strings.Replace(sample(samples.Deadlock(t)).show(t, schedules.SVG), `xmlns="http://www.w3.org/2000/svg"`, "", 1)
	for _, unwanted := range []string{"var(", "url(", "http", "<script", "foreignObject"} {
		if strings.Contains(file, unwanted) {
			t.Errorf("the file has %q, which an <img> or a converter would not follow", unwanted)
		}
	}
}

func TestOutputIsTheSameEveryTime(t *testing.T) {
	run := gallerySamples(t)["wide"]
	for _, format := range []schedules.Format{schedules.SVG, schedules.HTML, schedules.ITF} {
		if first, second := run.show(t, format), run.show(t, format); first != second {
			t.Errorf("%s differs from one time to the next", format)
		}
	}
}
