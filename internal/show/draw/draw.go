// Package draw renders a story as text, as a space-time diagram, and in the Informal Trace Format.
//
// The diagram is laid out in whole pixels, by the same code for [SVG] and [HTML]. Time runs down, and each step has a
// row of its own, as tall as its labels need. That gives every label a place where it can meet no other.
package draw

import (
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/value"
	"github.com/turnstile-mc/turnstile/internal/show/story"
)

// account tells, in paragraphs, how the run breaks its property and why the algorithm let it.
func account(s *story.Story) []string {
	how := []string{strings.Join(s.Why, " ")}
	paragraphs := slices.Concat(how, s.Causes())
	if s.Kind == property.Mutex && !s.Failed() { // The overlap is the last event, and told first it would seem to precede its causes.
		paragraphs = slices.Concat(s.Causes(), how)
	}
	return slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" })
}

// changesOf lists, for each step from 1, the variables that it changes. At 0 there are none.
func changesOf(s *story.Story) [][]story.Change {
	changes := make([][]story.Change, len(s.Steps)+1)
	latest := make([][]value.Shown, len(s.Start))
	for id, n := range s.Start {
		latest[id] = s.Variables(id, n)
	}
	for i, step := range s.Steps {
		if !step.IsTick() {
			after := s.Variables(step.Node, step.After)
			changes[i+1] = story.Changes(latest[step.Node], after)
			latest[step.Node] = after
		}
	}
	return changes
}
