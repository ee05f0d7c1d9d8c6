package story

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
)

// RequestOf names one of a node's requests, counting back from the latest that it had made by a step. asked is the
// result of [Story.Requests] for the node.
func RequestOf(asked []int, step, back int) string {
	made, _ := slices.BinarySearch(asked, step+1)
	return fmt.Sprintf("the request of step %d", asked[made-back])
}

// grouped picks the needs that are met, or those that are not, and joins any that have no note and differ only in
// whom they are from.
func grouped(needs []machine.Need, met bool) (groups []machine.Need) {
	for _, need := range needs {
		at := slices.IndexFunc(groups, func(g machine.Need) bool {
			return g.What == need.What && g.Note+need.Note == "" && g.Coming == need.Coming
		})
		switch {
		case need.Met != met:
		case at < 0:
			groups = append(groups, need)
		default:
			groups[at].From = slices.Concat(groups[at].From, need.From)
		}
	}
	return groups
}

// Lacks lists what a node needs at the end, and does not have.
func (s *Story) Lacks(id int) []machine.Need { return grouped(s.Needs[id], false) }

// Tell words a need, as in "a reply later than 2 from node 1".
func (s *Story) Tell(need machine.Need) string {
	if len(need.From) == 0 {
		return excerpt(need.What, 0)
	}
	return excerpt(need.What, 0) + " from " + words.Names(s.Servers, need.From)
}

// tellAll lists needs, each with its note.
func (s *Story) tellAll(needs []machine.Need) string {
	var texts []string
	for _, need := range needs {
		text := s.Tell(need)
		if need.Note != "" {
			text += " (" + excerpt(need.Note, 0) + ")"
		}
		texts = append(texts, text)
	}
	return few(texts, mostExplained)
}

// admission says what let a node in: the step's cause, the conditions that it met, and what it had yet to hear. The
// brief form leaves out the conditions that it met.
func (s *Story) admission(number int, brief bool) string {
	step := s.Steps[number-1]
	text := fmt.Sprintf("%s entered in step %d", s.Name(step.Node), number)
	if step.After.Waiting > 0 {
		text += ", for " + RequestOf(s.Requests(step.Node), number, step.After.Waiting+1) + ","
	}
	switch {
	case step.Message >= 0:
		m := s.Messages[step.Message]
		text += fmt.Sprintf(" on getting %s from %s", m.Text(), s.Name(m.From))
	case step.About().Asks:
		text += " as soon as it asked"
	default:
		text += " (" + s.Cause(step) + ")"
	}
	had := grouped(step.Grounds, true)
	if had != nil && !brief {
		text += ". It had " + s.tellAll(had)
	}
	if lacked := grouped(step.Grounds, false); lacked != nil {
		text += ". Against the rule, it lacked " + s.tellAll(lacked)
	}
	if unheard := s.unheard(number); unheard != nil {
		text += ". It had not yet got " + series(unheard, mostListed, func(i int) string {
			return s.Messages[i].Text() + " from " + s.Name(s.Messages[i].From)
		})
	}
	return words.Sentence(text)
}

// unheard lists the messages that are still on their way to a step's node.
func (s *Story) unheard(number int) (indices []int) {
	step := s.Steps[number-1]
	for _, i := range s.InFlightAt(number) {
		if m := s.Messages[i]; m.To == step.Node && m.SentAt < number && i != step.Message {
			indices = append(indices, i)
		}
	}
	return indices
}

// overstay says why a node's timer has not made it leave.
func (s *Story) overstay(id int, n Node) string {
	text := fmt.Sprintf("%s is still inside: its timer %s", s.Name(id), words.List(n.Timers))
	if n.Paused {
		text += ", but it is paused, so time goes on without it"
	} else if slices.ContainsFunc(n.Timers, func(t Timer) bool { return t.Left == 0 }) {
		text += ", but within one tick the other steps may come before its timeout"
	}
	return words.Sentence(text)
}

// want says what a node lacks at the end of the run, and what became of the messages that could have brought it.
func (s *Story) want(id int, need machine.Need, nodes []Node) string {
	text := s.Name(id) + " needs " + s.Tell(need)
	crashed := slices.DeleteFunc(slices.Clone(need.WaitsFor()), func(from int) bool { return !nodes[from].Crashed })
	var facts []string
	if need.Note != "" && len(crashed) == 0 && !s.destroyedWithoutTrace(need) {
		facts = append(facts, excerpt(need.Note, 0))
	}
	if len(crashed) > 0 {
		facts = append(facts, words.Names(s.Servers, crashed)+english.PluralWord(len(crashed), " has", " have")+" crashed")
	}
	facts = append(facts, s.unanswered(id, need)...)
	switch need.Coming {
	case machine.NoneComing:
		facts = append(facts, "none is on its way")
	case machine.OnItsWay:
		facts = append(facts, "one is on its way")
	case machine.Unknown:
	}
	if last := len(facts) - 1; last > 0 {
		facts[last] = "and " + facts[last]
	}
	if facts != nil {
		text += "; " + strings.Join(facts, ", ")
	}
	return words.Sentence(text)
}

// destroyedWithoutTrace reports whether a fault may have destroyed what a need is for, such as a token, which no
// particular node owes. The author's note tells how such a thing travels when all goes well, so it would mislead.
func (s *Story) destroyedWithoutTrace(need machine.Need) bool {
	return len(need.From) == 0 && slices.ContainsFunc(s.Blamed, func(number int) bool {
		about := s.Steps[number-1].About()
		return about.Loses || about.Wipes
	})
}

// unanswered names the messages of a waiting node that were still unanswered when their receiver restarted.
func (s *Story) unanswered(id int, need machine.Need) (facts []string) {
	for _, number := range s.Blamed {
		fault := s.Steps[number-1]
		if !fault.About().Wipes || fault.About().Final || !slices.Contains(need.From, fault.Node) {
			continue
		}
		if got := s.lastWord(id, fault.Node); got > 0 && got < number {
			facts = append(facts, fmt.Sprintf("%s got its %s in step %d, but restarted in step %d without having answered",
				s.Name(fault.Node), s.Messages[s.Steps[got-1].Message].Text(), got, number))
		}
	}
	return facts
}

// lastWord returns the step in which a node last got a message from another, if it has sent that one nothing since.
// Otherwise it returns 0.
func (s *Story) lastWord(from, to int) int {
	for i, step := range slices.Backward(s.Steps) {
		if step.Node != to {
			continue
		}
		if slices.ContainsFunc(step.Sent, func(m int) bool { return s.Messages[m].To == from }) {
			return 0
		}
		if step.About().Delivers && s.Messages[step.Message].From == from {
			return i + 1
		}
	}
	return 0
}
