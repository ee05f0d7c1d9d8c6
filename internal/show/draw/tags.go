package draw

import (
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/show/story"
)

// A stack is the tags that stand beside one node's line in one row. A tag says what a step does, apart from getting
// and sending messages.
type stack struct {
	node int
	side side
	tags []*label
}

func (s stack) height() (sum int) {
	for _, tag := range s.tags {
		sum += tag.height()
	}
	return sum
}

// place centres a stack on y.
func (d *diagram) place(s stack, y int) {
	y -= s.height() / 2
	for _, tag := range s.tags {
		d.labels = append(d.labels, tag.putBeside(d.at(s.node, y+tag.height()/2), s.side, clearance))
		y += tag.height()
	}
}

// stacks returns one stack for a step of one node. For a tick, it returns one for each node with a timer as well.
func (d *diagram) stacks(number int) []stack {
	step := d.Steps[number-1]
	if !step.IsTick() {
		return []stack{{step.Node, d.quietSide(step), d.tags(number)}}
	}
	stacks := []stack{{0, left, d.tags(number)}}
	for id := range d.Start {
		var texts []string
		for _, timer := range step.Ticked[id] {
			texts = append(texts, timer.String())
		}
		stacks = append(stacks, stack{id, right, d.timerTags(texts)})
	}
	return stacks
}

func (d *diagram) timerTags(texts []string) (tags []*label) {
	for _, text := range texts {
		tags = append(tags, newPill("timing", d.room(), passage{labelFont, text}))
	}
	return tags
}

func (d *diagram) tags(number int) (tags []*label) {
	step := d.Steps[number-1]
	add := func(class string, f font, text string) {
		tags = append(tags, newPill(class, d.room(), passage{f, text}))
	}
	switch about := step.About(); {
	case step.IsTick():
		add("timing", strongFont, "tick")
	case about.Asks && step.Before.Waiting > 0:
		add("deed", strongFont, "requests again")
	case about.Acts:
		add("action", labelFont, step.Action)
	case about.Loses:
		add("alarm", strongFont, "lost")
	case about.Copies:
		add("alarm", strongFont, string(step.Kind))
	case about.Fault:
		add("alarm", strongFont, d.Deed(step))
	case !about.Message: // a delivery needs no tag, since its arrow has a label
		add("deed", strongFont, d.Deed(step))
	}
	if at := slices.IndexFunc(d.outages, func(o story.Outage) bool { return o.Losses[0] == number }); at >= 0 {
		o := d.outages[at]
		add("alarm", labelFont, fmt.Sprintf("link %d → %d is down %s", o.From, o.To, o.When()))
	}
	if step.IsTick() && step.Idle > 0 {
		add("alarm", labelFont, "idle for "+words.Count(step.Idle, "tick"))
	}
	if step.Passed > 0 {
		add("passing", strongFont, "overtakes "+d.Overtaken(step))
	}
	for _, ending := range step.Endings() {
		add("deed", strongFont, ending)
	}
	tags = append(tags, d.timerTags(step.TimerChanges())...)
	if step.Entered && step.After.Waiting > 0 {
		served := story.RequestOf(d.asked[step.Node], number, step.After.Waiting+1)
		tags = append(tags, newPill("entry", d.room(), passage{strongFont, step.Entry()}, passage{labelFont, "for " + served}))
	} else if step.Entered {
		add("entry", strongFont, step.Entry())
	}
	if step.Failed {
		add("violation", strongFont, "FAILS")
	}
	if step.Remark != "" {
		const widest = 150 // A wider one would push the notes off the screen.
		tags = append(tags, newPill("remark", min(d.room(), widest), passage{labelFont, step.Remark}))
	}
	return tags
}

// quietSide chooses the side of a node's line on which a step's tags meet the fewest arrows. That is the side opposite
// the incoming message or, if there is none, the side to which fewer messages are sent.
func (d *diagram) quietSide(step story.Scene) side {
	if step.Message >= 0 {
		return -approach(d.Messages[step.Message])
	}
	balance := 0
	for _, i := range step.Sent {
		if d.Messages[i].To < step.Node {
			balance--
		} else {
			balance++
		}
	}
	if balance < 0 || balance == 0 && step.Node > 0 {
		return right
	}
	return left
}
