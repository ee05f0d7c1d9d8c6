package story

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/property"
)

// Premise says how the other run differs from this one, as in "Had REPLY(2) come first". The story must have one.
func (s *Story) Premise() string {
	without := s.Other.Without
	other := s.Other.Run
	parts := s.Other.Parts()
	step := s.Steps[parts-1]
	onlyLosses := !slices.ContainsFunc(without, func(number int) bool { return !s.Steps[number-1].About().Loses })
	switch {
	case len(without) > mostListed:
		return fmt.Sprintf("Without the %d faults and overtakings from step %d on", len(without), parts)
	case len(without) > 1 && onlyLosses:
		return "Had the messages of steps " + words.List(without) + " not been lost"
	case len(without) > 1:
		return "Without the mishaps of steps " + words.List(without)
	case step.About().Loses:
		return "Had " + s.routed(step) + " not been lost"
	case step.About().Copies:
		return "Had " + s.routed(step) + " not been duplicated"
	case step.Unsent != nil:
		return fmt.Sprintf("Without step %d, in which %s %s", parts, s.Name(step.Node), step.About().Verb)
	case step.About().Fault || step.Passed == 0:
		return fmt.Sprintf("Without step %d, in which %s", parts, s.Cause(step))
	case parts <= len(other.Steps) && other.Steps[parts-1].About().Delivers && slices.Contains(step.Overtook, other.Steps[parts-1].Message):
		return "Had " + other.Messages[other.Steps[parts-1].Message].Text() + " come first"
	}
	return "Had " + s.Messages[step.Message].Text() + " not overtaken " + s.Overtaken(step)
}

// routed names a step's message, with its link and the step if a like mishap befalls another of that name.
func (s *Story) routed(step Scene) string {
	m := s.Messages[step.Message]
	namesakes := s.StepsWhere(func(other Scene) bool {
		return other.Kind == step.Kind && s.Messages[other.Message].Text() == m.Text()
	})
	if len(namesakes) == 1 {
		return m.Text()
	}
	return fmt.Sprintf("%s from %d to %d (step %d)", m.Text(), m.From, m.To, s.Other.Parts())
}

// Contrast says what happens in the other run instead, or gives "" if there is none. All that it claims is read from
// that run.
func (s *Story) Contrast() string {
	if s.Other == nil {
		return ""
	}
	other := s.Other.Run
	parting := fmt.Sprintf("%s That other run differs from this one from step %d on", s.outcome(), s.Other.Parts())
	switch {
	case other.Violated:
		return parting + ", and ends: " + other.Headline
	case s.Failed() || s.Kind == property.Invariant || len(s.Culprits) == 0:
		return fmt.Sprintf("%s, and ends after step %d.", parting, len(other.Steps))
	}
	return parting + ", and does not break " + s.Property + "."
}

// outcome is the first sentence of [Story.Contrast].
func (s *Story) outcome() string {
	other := s.Other.Run
	switch {
	case other.Violated:
		return s.Premise() + ", the run would still have gone wrong."
	case s.Failed():
		return s.Premise() + ", there would have been no model error."
	case s.Kind == property.Invariant || s.Kind == property.Handover || len(s.Culprits) == 0:
		return fmt.Sprintf("%s, %s would have held.", s.Premise(), s.Property)
	case s.Kind == property.Availability:
		return s.Premise() + ", every client would still have had a way in."
	}
	firstEntry := func(id int) int { return append(other.entries(id), math.MaxInt)[0] }
	culprits := slices.Clone(s.Sufferers()[:min(len(s.Sufferers()), mostExplained)])
	slices.SortStableFunc(culprits, func(a, b int) int { return cmp.Compare(firstEntry(a), firstEntry(b)) })
	var fates []string
	for i, id := range culprits {
		entries := other.entries(id)
		sameInBoth := len(entries) == 1 && entries[0] < s.Other.Parts()
		if !sameInBoth || fates == nil && i == len(culprits)-1 {
			fates = append(fates, other.fate(id))
		}
	}
	return fmt.Sprintf("%s, %s.", s.Premise(), strings.Join(fates, ", and "))
}

// afterRestart tells the first step in which a node that has forgotten something acts otherwise than in the run without
// its restart. It says nothing once the node meets another occasion there, since that would explain the difference too.
func (s *Story) afterRestart() []cause {
	if s.Other == nil || len(s.Other.Without) > 1 || s.Other.Run.Violated || s.stuck() {
		return nil
	}
	other := s.Other.Run
	parts := s.Other.Parts()
	restart := s.Steps[parts-1]
	if !restart.About().Wipes || restart.About().Final {
		return nil
	}
	here := s.stepsOf(restart.Node, parts+1)
	there := other.stepsOf(restart.Node, parts)
	for i, number := range here[:min(len(here), len(there))] {
		step := s.Steps[number-1]
		twin := other.Steps[there[i]-1]
		if s.Cause(step) != other.Cause(twin) || step.Failed {
			return nil
		}
		does := s.acts(step)
		otherwise := other.acts(twin)
		if does != otherwise {
			text := fmt.Sprintf("When %s in step %d, it %s; without the restart, it %s.", s.Cause(step), number, does, otherwise)
			return []cause{{step: number, weight: crux, text: text}}
		}
	}
	return nil
}

// stepsOf lists the steps that a node takes, from a given one on.
func (s *Story) stepsOf(id, from int) []int {
	own := s.StepsWhere(func(step Scene) bool { return step.Node == id })
	return slices.DeleteFunc(own, func(number int) bool { return number < from })
}

// acts tells the deeds of a step as one phrase, without its timers.
func (s *Story) acts(step Scene) string {
	acts := s.deeds(step, nil)
	if acts == nil {
		return "neither sends nor enters"
	}
	return words.List(acts)
}

// fate says what becomes of a node's requests in a run that did not happen.
func (s *Story) fate(id int) string {
	start := s.Name(id) + " would "
	entries := s.entries(id)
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
