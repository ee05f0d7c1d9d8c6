package draw

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/show/story"
)

// TextStyle chooses how Text writes.
type TextStyle struct {
	Verbose bool // lists the variables that each step changes
	Colour  bool
	Brief   bool // ends with the gist: no rule, no variables but those of servers that shut a client out, and nothing in flight
	Width   int  // the column at which lines wrap, or 0
}

// Select Graphic Rendition parameters.
const (
	plain  = ""
	bold   = "1"
	faint  = "2"
	yellow = "33"
)

// Text writes a line for each step, then why the end is bad, with the variables of the nodes involved.
func Text(w io.Writer, s *story.Story, style TextStyle) error {
	t := transcript{Story: s, TextStyle: style, margin: len(strconv.Itoa(len(s.Steps))) + 2}
	t.line(bold, "%s", s.Headline)
	t.line(faint, "%s", s.Subtitle())
	mishaps := s.Mishaps()
	if style.Brief { // The steps show each fault, but not for how long a link is down.
		mishaps = s.Partitions()
	}
	for _, mishap := range mishaps {
		t.line(yellow, "%s", mishap)
	}
	t.line(plain, "")
	t.start()
	t.steps()
	t.line(plain, "")
	t.ending()
	_, err := io.WriteString(w, t.out.String())
	return err
}

type transcript struct {
	*story.Story
	TextStyle
	margin int
	out    strings.Builder
}

// lineStart matches a line's indent, with the number of its step.
var lineStart = regexp.MustCompile(`^ *(\d+  )?`)

// line writes one line. If that is too long, it goes on below under its own first word.
func (t *transcript) line(rendition, format string, args ...any) {
	text := words.Printable(fmt.Sprintf(format, args...))
	start := lineStart.FindString(text)
	for _, piece := range words.Wrap(text[len(start):], t.Width-len(start)) {
		piece = start + piece
		if t.Colour && rendition != plain {
			piece = "\x1b[" + rendition + "m" + piece + "\x1b[0m"
		}
		t.out.WriteString(piece + "\n")
		start = strings.Repeat(" ", len(start))
	}
}

func (t *transcript) aside(rendition, text string) {
	t.line(rendition, "%*s    %s", t.margin, "", text)
}

func (t *transcript) start() {
	for id, node := range t.Start {
		if effects := t.Effects(t.Opening(id)); effects != nil {
			t.line(plain, "%*d  %s starts, %s", t.margin, 0, t.Name(id), strings.Join(effects, ", "))
		}
		if !t.Verbose {
			continue
		}
		if variables := t.Variables(id, node); len(variables) > 0 {
			t.aside(faint, fmt.Sprintf("%s starts with %s", t.Name(id), story.Assignments(variables)))
		}
	}
}

func (t *transcript) steps() {
	var changes [][]story.Change
	if t.Verbose {
		changes = changesOf(t.Story)
	}
	for i, step := range t.Steps {
		t.caption(i + 1)
		rendition := plain
		if step.Entered || step.Failed {
			rendition = bold
		}
		t.line(rendition, "%*d  %s", t.margin, i+1, t.Sentence(i+1))
		if overtaking := t.Overtaking(i + 1); overtaking != "" {
			t.aside(yellow, "^ "+overtaking)
		}
		if step.Remark != "" {
			t.aside(yellow, "^ "+step.Remark)
		}
		if t.Verbose {
			t.changes(changes[i+1])
		}
	}
	t.caption(len(t.Steps) + 1)
}

func (t *transcript) caption(number int) {
	if caption := t.Caption(number); caption != "" {
		t.line(yellow, "%*s  -- %s --", t.margin, "", caption)
	}
}

func (t *transcript) changes(changes []story.Change) {
	for _, change := range changes {
		if change.Was == "" {
			t.aside(faint, change.Name+" = "+change.Now)
		} else {
			t.aside(faint, fmt.Sprintf("%s: %s -> %s", change.Name, change.Was, change.Now))
		}
	}
}

func (t *transcript) states(ids []int) {
	nodes := t.NodesAt(len(t.Steps))
	for _, id := range ids {
		t.line(plain, "    %s", t.State(id, nodes[id]))
	}
}

func (t *transcript) ending() {
	if t.Brief {
		for _, sentence := range t.Gist() {
			t.line(plain, "  %s", sentence)
		}
		t.states(t.Gatekeepers())
		return
	}
	sentences := t.Why
	if t.Violated {
		sentences = slices.Concat(t.Why, t.Rules(), t.Causes())
	}
	for _, sentence := range sentences {
		t.line(plain, "  %s", sentence)
	}
	if contrast := t.Contrast(); contrast != "" {
		t.line(plain, "  %s", contrast)
	}
	t.states(t.Involved())
	const mostListed = 8
	inFlight := t.InFlightAt(len(t.Steps))
	for _, i := range inFlight[:min(len(inFlight), mostListed)] {
		m := t.Messages[i]
		t.line(faint, "    in flight from %d to %d: %s", m.From, m.To, m.Text())
	}
	if len(inFlight) > mostListed {
		t.line(faint, "    and %d more in flight", len(inFlight)-mostListed)
	}
}
