package checktest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/show/story"
)

// A conduct is what a node does in one step, as far as others can see.
type conduct struct {
	sends            []send
	timers           map[string]int // the ticks to which each is set, or 0 to stop it
	entered, revoked bool
	refusals         int
}

type send struct {
	to    int
	text  string
	index int // among the step's sends
}

// conductOf returns what the model has done in a step.
func conductOf(e *executor.Record, system *machine.System) conduct {
	c := conduct{entered: e.Entered, refusals: e.Refusals, revoked: e.Revoked, timers: map[string]int{}}
	for i, sent := range e.Sent {
		c.sends = append(c.sends, send{sent.To, system.Message(sent.Message).Text, i})
	}
	for _, t := range e.TimerChanges {
		c.timers[t.Name] = t.Ticks
	}
	return c
}

// normalise removes what no run can see. It sorts the sends by receiver, and by text too if links reorder, and it leaves
// out the stopping of a timer that is not running.
func (c *conduct) normalise(running []executor.Timer, network scope.Network) {
	slices.SortStableFunc(c.sends, func(a, b send) int {
		if a.to != b.to || network == scope.FIFO {
			return a.to - b.to
		}
		return strings.Compare(a.text, b.text)
	})
	maps.DeleteFunc(c.timers, func(name string, ticks int) bool {
		return ticks == 0 && !slices.ContainsFunc(running, func(t executor.Timer) bool { return t.Name == name })
	})
}

func (c *conduct) equal(other conduct) bool {
	sameSends := slices.EqualFunc(c.sends, other.sends, func(a, b send) bool { return a.to == b.to && a.text == b.text })
	sameClient := c.entered == other.entered && c.revoked == other.revoked && c.refusals == other.refusals
	return sameSends && sameClient && maps.Equal(c.timers, other.timers)
}

// String words the conduct as a story does.
func (c *conduct) String() string {
	var told story.Story
	scene := story.Scene{Entered: c.entered, Revoked: c.revoked, Refused: c.refusals > 0}
	for i, s := range c.sends {
		told.Messages = append(told.Messages, story.Message{To: s.to, Shown: value.Shown{Text: s.text}})
		scene.Sent = append(scene.Sent, i)
	}
	for _, name := range slices.Sorted(maps.Keys(c.timers)) {
		timer := story.Timer{Name: name, Left: c.timers[name]}
		if timer.Left > 0 {
			scene.After.Timers = append(scene.After.Timers, timer)
		} else {
			scene.Before.Timers = append(scene.Before.Timers, timer)
		}
	}
	return cmp.Or(strings.Join(told.Effects(scene), ", "), "does nothing")
}

// contrast words two conducts that differ. A story cuts long messages short, groups equal ones and does not count
// refusals, so where that hides the difference, contrast spells those out.
func contrast(a, b conduct) (string, string) {
	if a.String() != b.String() {
		return a.String(), b.String()
	}
	inFull := func(c conduct) string {
		details := []string{words.Count(c.refusals, "refusal")}
		for _, s := range c.sends {
			details = append(details, fmt.Sprintf("%q to %d", s.text, s.to))
		}
		return fmt.Sprintf("%v (in full: %s)", &c, strings.Join(details, ", "))
	}
	return inFull(a), inFull(b)
}
