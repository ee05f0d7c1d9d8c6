package story

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// Name gives the name of one of the story's nodes.
func (s *Story) Name(id int) string { return words.Name(s.Servers, id) }

// Status gives "idle", "waiting", "inside" and so on. A server has no client, so it is "up" unless a fault says more.
func (s *Story) Status(id int, n Node) string {
	var parts []string
	switch {
	case n.Crashed:
		return "crashed"
	case n.Inside && n.Waiting > 0:
		parts = []string{"inside", fmt.Sprintf("%d more waiting", n.Waiting)}
	case n.Inside:
		parts = []string{"inside"}
	case n.Waiting > 1:
		parts = []string{fmt.Sprintf("%d requests waiting", n.Waiting)}
	case n.Waiting == 1:
		parts = []string{"waiting"}
	case id < s.Servers:
		parts = []string{"up"}
	default:
		parts = []string{"idle"}
	}
	if n.Shared {
		parts = append(parts, "shared")
	}
	if n.Paused {
		parts = append(parts, "paused")
	}
	return strings.Join(parts, ", ")
}

// String gives "lease is due" or "lease has 2 ticks left".
func (t Timer) String() string {
	if t.Left == 0 {
		return t.Name + " is due"
	}
	return t.Name + " has " + words.Count(t.Left, "tick") + " left"
}

// Sentence tells the given step: who got what, sent what, and entered. It leaves out overtaking.
func (s *Story) Sentence(number int) string {
	step := s.Steps[number-1]
	if step.IsTick() {
		return s.tick(step)
	}
	return strings.Join(slices.Concat([]string{s.Cause(step)}, s.Effects(step)), ", ")
}

// Effects lists what a node does in a step, besides changing its variables, as in "sends REPLY(2) to 1" and "ENTERS".
func (s *Story) Effects(step Scene) []string {
	effects := s.deeds(step, step.TimerChanges())
	if step.Failed {
		effects = append(effects, "FAILS")
	}
	return effects
}

// deeds tells what the other nodes and the client see of a step, with any changes to its timers in their place.
func (s *Story) deeds(step Scene, timerChanges []string) []string {
	deeds := step.Endings()
	if len(step.Sent) > 0 {
		deeds = append(deeds, "sends "+s.Sends(step.Sent))
	}
	deeds = append(deeds, timerChanges...)
	if step.Entered {
		deeds = append(deeds, step.Entry())
	}
	return deeds
}

// Opening gives a node's Init as a scene, whose [Story.Effects] are what the node does at the start.
func (s *Story) Opening(id int) Scene {
	opening := Scene{Node: id, Message: -1, After: s.Start[id]}
	for i, m := range s.Messages {
		if m.SentAt > 0 {
			break
		}
		if m.From == id {
			opening.Sent = append(opening.Sent, i)
		}
	}
	return opening
}

// Endings says whether a step ends its node's stay or its request against its will.
func (step Scene) Endings() (endings []string) {
	if step.Revoked {
		endings = append(endings, "is REVOKED")
	}
	if step.Refused {
		endings = append(endings, "is REFUSED")
	}
	return endings
}

// Caption gives the words that stand before a step, or "". Those after the last step have the number that follows it.
func (s *Story) Caption(number int) string {
	switch {
	case number == s.Futile && number <= len(s.Steps):
		return "from here, " + s.Name(s.Culprits[0]) + " has no way in; this is one attempt"
	case s.Loop == 0:
		return ""
	case number == s.Loop:
		return "from here, the run repeats for ever"
	case number == len(s.Steps)+1:
		return fmt.Sprintf("back to step %d", s.Loop)
	}
	return ""
}

// Subtitle identifies the run in one line: its algorithm, scope and length.
func (s *Story) Subtitle() string {
	return strings.Join([]string{s.Algorithm, s.Scope, words.Count(len(s.Steps), "step")}, "; ")
}

// Entry gives "ENTERS", with the token or the kind of access if there is one.
func (step Scene) Entry() string {
	switch {
	case step.Token != "":
		return "ENTERS with token " + step.Token
	case step.After.Shared:
		return "ENTERS (shared)"
	}
	return "ENTERS"
}

// Cause tells what starts a step, as in "node 1 gets REQUEST(1) from 0", and leaves out how the node reacts.
func (s *Story) Cause(step Scene) string {
	if step.IsTick() {
		return step.About().Verb
	}
	return s.Name(step.Node) + " " + s.Deed(step)
}

// Deed is [Story.Cause] without the node's name.
func (s *Story) Deed(step Scene) string {
	about := step.About()
	switch {
	case s.partitions(step):
		m := s.Messages[step.Message]
		return fmt.Sprintf("is cut off from %d, and loses %s", m.From, m.Text())
	case step.Unsent != nil:
		return about.Verb + ", and loses its unsent " + s.Sends(step.Unsent)
	case about.Message:
		m := s.Messages[step.Message]
		return fmt.Sprintf("%s %s from %d", about.Verb, m.Text(), m.From)
	case step.Shared:
		return about.Verb + " shared access"
	case step.Action+step.Timer != "":
		return about.Verb + " " + step.Action + step.Timer
	}
	return about.Verb
}

// tick names the timers that a tick makes due, since they decide what can happen next.
func (s *Story) tick(step Scene) string {
	var due []string
	for id := range s.Start {
		for _, timer := range step.Ticked[id] {
			if timer.Left == 0 {
				due = append(due, s.Name(id)+"'s "+timer.Name)
			}
		}
	}
	if due == nil && step.Idle > 0 {
		return s.Cause(step) + ": the lock has stood idle for " + words.Count(step.Idle, "tick")
	}
	if due == nil {
		return s.Cause(step)
	}
	return fmt.Sprintf("%s: %s %s due", s.Cause(step), words.List(due), english.PluralWord(len(due), "is", "are"))
}

// TimerChanges tells what a step does to its node's timers, as in "sets lease to 2 ticks".
func (step Scene) TimerChanges() (changes []string) {
	if step.Failed {
		return nil
	}
	before := step.timersKept()
	for _, was := range before {
		if !slices.ContainsFunc(step.After.Timers, func(t Timer) bool { return t.Name == was.Name }) {
			changes = append(changes, "stops timer "+was.Name)
		}
	}
	for _, now := range step.After.Timers {
		switch {
		case slices.Contains(before, now):
		case step.About().Skews:
			changes = append(changes, "so "+now.String())
		default:
			changes = append(changes, fmt.Sprintf("sets timer %s to %s", now.Name, words.Count(now.Left, "tick")))
		}
	}
	return changes
}

// timersKept lists the timers that the node has before a step, apart from those that the step itself ends.
func (step Scene) timersKept() []Timer {
	return slices.DeleteFunc(slices.Clone(step.Before.Timers), func(t Timer) bool {
		return t.Name == step.Timer || step.About().Wipes
	})
}

// Sends lists messages with their receivers, as in "REQUEST(1) to 1 and 2".
func (s *Story) Sends(indices []int) string {
	var texts []string
	receivers := map[string][]int{}
	for _, i := range indices {
		m := s.Messages[i]
		if receivers[m.Text()] == nil {
			texts = append(texts, m.Text())
		}
		receivers[m.Text()] = append(receivers[m.Text()], m.To)
	}
	for i, text := range texts {
		texts[i] = text + " to " + words.List(receivers[text])
	}
	return strings.Join(texts, " and ")
}

// Overtaking tells which message passed which in the given step, or gives "".
func (s *Story) Overtaking(number int) string {
	step := s.Steps[number-1]
	if step.Passed == 0 {
		return ""
	}
	var passed []string
	if more := step.Passed - len(step.Overtook); more > 0 {
		passed = append(passed, words.Count(more, "older message"))
	}
	for _, i := range step.Overtook {
		m := s.Messages[i]
		passed = append(passed, fmt.Sprintf("%s (sent %s)", m.Text(), when(m.SentAt)))
	}
	return s.Messages[step.Message].Text() + " overtakes " + words.List(passed)
}

func when(number int) string {
	if number == 0 {
		return "at the start"
	}
	return fmt.Sprintf("in step %d", number)
}

// Overtaken names the message that a step's message passes, or counts them if there are several.
func (s *Story) Overtaken(step Scene) string {
	if step.Passed == 1 {
		return s.Messages[step.Overtook[0]].Text()
	}
	return words.Count(step.Passed, "message")
}
