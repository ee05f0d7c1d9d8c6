package story

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// Premise says how the other run differs from this one, as in "Had REPLY(2) come first". The story must have one.
func (s *Story) Premise() string {
	parts, other := s.Other.Parts, s.Other.Run
	step := s.Steps[parts-1]
	switch {
	case step.Kind == scope.Lose:
		return "Had " + s.Messages[step.Message].Text() + " not been lost"
	case step.Kind == scope.Duplicate:
		return "Had " + s.Messages[step.Message].Text() + " not been duplicated"
	case scope.About(step.Kind).Fault || step.Passed == 0:
		return fmt.Sprintf("Without step %d, in which %s", parts, s.Cause(step))
	case parts <= len(other.Steps) && other.Steps[parts-1].Kind == scope.Deliver && slices.Contains(step.Overtook, other.Steps[parts-1].Message):
		return "Had " + other.Messages[other.Steps[parts-1].Message].Text() + " come first"
	}
	return "Had " + s.Messages[step.Message].Text() + " not overtaken " + s.Overtaken(step)
}

// Contrast says what happens in the other run instead, or gives "" if there is none. All that it claims is read from
// that run.
func (s *Story) Contrast() string {
	if s.Other == nil {
		return ""
	}
	other := s.Other.Run
	parting := fmt.Sprintf("That other run differs from this one from step %d on", s.Other.Parts)
	switch {
	case other.Violated:
		return fmt.Sprintf("%s, the run would still have gone wrong. %s, and ends: %s", s.Premise(), parting, other.Headline)
	case s.Failed():
		return fmt.Sprintf("%s, there would have been no model error. %s, and ends after step %d.", s.Premise(), parting, len(other.Steps))
	case s.Kind == property.Invariant || len(s.Culprits) == 0:
		return fmt.Sprintf("%s, %s would have held. %s, and ends after step %d.", s.Premise(), s.Property, parting, len(other.Steps))
	}
	var fates []string
	firstEntry := func(id int) int { return append(other.entries(id), math.MaxInt)[0] }
	culprits := slices.Values(s.Sufferers()[:min(len(s.Sufferers()), mostExplained)])
	for _, id := range slices.SortedStableFunc(culprits, func(a, b int) int { return cmp.Compare(firstEntry(a), firstEntry(b)) }) {
		fates = append(fates, other.fate(id))
	}
	return fmt.Sprintf("%s, %s. %s, and does not break %s.", s.Premise(), strings.Join(fates, ", and "), parting, s.Property)
}

// fate says what becomes of a node's requests in a run that did not happen.
func (s *Story) fate(id int) string {
	start, entries := s.Name(id)+" would ", s.entries(id)
	refusals := s.StepsWhere(func(step Scene) bool { return step.Refused && step.Node == id })
	switch {
	case len(entries) > 2:
		return fmt.Sprintf("%shave entered %d times", start, len(entries))
	case len(entries) == 2:
		return start + "have entered twice (steps " + words.List(entries) + ")"
	case len(entries) == 1:
		if token := s.Steps[entries[0]-1].Token; s.Kind == property.Fencing {
			return fmt.Sprintf("%shave entered in step %d with token %s", start, entries[0], token)
		}
		return fmt.Sprintf("%shave entered in step %d%s", start, entries[0], s.afterLeaving(entries[0]))
	case refusals != nil:
		return fmt.Sprintf("%shave been refused in step %d", start, refusals[0])
	}
	return fmt.Sprintf("%snot have entered by step %d", start, len(s.Steps))
}

// afterLeaving names the last node to leave the critical section before an entry, if any did.
func (s *Story) afterLeaving(entry int) string {
	for _, step := range slices.Backward(s.Steps[:entry-1]) {
		if step.Before.Inside && !step.After.Inside {
			return " after " + s.Name(step.Node) + " had left"
		}
	}
	return ""
}
