package play

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/show/story"
	"github.com/turnstile-mc/turnstile/internal/show/tell"
)

// An offer is what may come next, and why something that a player would expect may not.
type offer struct {
	Choices []choice `json:"choices"` // in the order of [executor.Run.Possible]
	Flights []flight `json:"flights"`
	Time    string   `json:"time,omitempty"`   // why no tick is offered
	Faults  []string `json:"faults,omitempty"` // why some kind of fault is not
	Budget  string   `json:"budget,omitempty"` // the faults that are left; empty if the scope has none
}

// A choice is a step that may come next.
type choice struct {
	Step    scope.Step `json:"step"`
	Text    string     `json:"text"`    // without the node's name
	Node    int        `json:"node"`    // -1 for a tick
	Message int        `json:"message"` // as the story numbers them, or -1
	Fault   bool       `json:"fault,omitempty"`
	// Aside says what the step overtakes, or why it cannot be taken.
	Aside string `json:"aside,omitempty"`
	Cut   bool   `json:"cut,omitempty"`
}

// A flight is a message in flight, which a click on the diagram delivers if nothing is in its way.
type flight struct {
	Message  int        `json:"message"`
	Step     scope.Step `json:"step"`
	Obstacle string     `json:"obstacle,omitempty"`
}

func offerAfter(ctx context.Context, run *executor.Run) (offer, error) {
	told := tell.Run(run)
	o := offer{Choices: []choice{}, Flights: []flight{}}
	sent := map[executor.Link][]int{} // the indices of each link's messages, by ordinal
	for i, m := range told.Messages {
		link := executor.Link{From: m.From, To: m.To}
		sent[link] = append(sent[link], i)
		if m.GoneAt >= 0 {
			continue
		}
		f := flight{Message: i, Step: scope.Step{Kind: scope.Deliver, Node: m.To, From: m.From, Send: len(sent[link])}}
		if err := run.Obstacle(f.Step); err != nil {
			f.Obstacle = words.Printable(err.Error())
		}
		o.Flights = append(o.Flights, f)
	}
	for _, step := range run.Possible() {
		if ctx.Err() != nil {
			return o, context.Cause(ctx)
		}
		o.Choices = append(o.Choices, choiceOf(run, told, step, sent[executor.Link{From: step.From, To: step.Node}]))
	}
	if run.Failure == nil {
		o.explainTime(run)
		o.explainFaults(run)
	}
	return o, nil
}

// choiceOf words a step. If it names a message, onLink has all that were ever sent on that link.
func choiceOf(run *executor.Run, told *story.Story, step scope.Step, onLink []int) choice {
	scene := tell.StepOf(step)
	if step.About().Message {
		scene.Message = onLink[step.Send-1]
		scene.Overtook = slices.DeleteFunc(slices.Clone(onLink[:step.Send-1]), func(i int) bool { return told.Messages[i].GoneAt >= 0 })
		scene.Passed = len(scene.Overtook)
	}
	if step.LosesSent {
		scene.Unsent = slices.DeleteFunc(told.InFlightAt(len(told.Steps)), func(i int) bool {
			return told.Messages[i].From != step.Node || told.Messages[i].To == step.Node
		})
	}
	c := choice{Step: step, Text: words.Printable(told.Deed(scene)), Node: scene.Node, Message: scene.Message, Fault: step.About().Fault}
	if err := run.Clone().Take(step); errors.Is(err, executor.ErrCut) {
		c.Cut, c.Aside = true, executor.ErrCut.Error()
	} else if scene.Passed > 0 && step.About().Delivers {
		c.Aside = words.Printable("overtakes " + told.Overtaken(scene))
	}
	return c
}

func (o *offer) explainTime(run *executor.Run) {
	if !run.System.HasTimeout && !run.HasStopwatch() {
		return
	}
	if err := run.Obstacle(scope.Step{Kind: scope.Tick}); err != nil {
		o.Time = words.Sentence("time cannot pass: " + err.Error())
	}
}

func (o *offer) explainFaults(run *executor.Run) {
	var left []string
	for _, kind := range scope.Faults {
		if !run.Scope.Allows(kind) {
			continue
		}
		if run.Scope.Free(kind) {
			left = append(left, "partition (no limit)")
		} else {
			left = append(left, fmt.Sprint(kind, " ", run.Budget(kind)))
		}
		offered := slices.ContainsFunc(o.Choices, func(c choice) bool { return c.Step.Kind == kind })
		if !offered && run.Budget(kind) > 0 {
			o.Faults = append(o.Faults, words.Sentence(fmt.Sprintf("%s is not offered yet: %s", kind, condition(scope.About(kind)))))
		}
	}
	if left != nil {
		o.Budget = "left: " + strings.Join(left, ", ")
	}
}

// condition says when a kind of fault is possible.
func condition(about scope.Description) string {
	switch {
	case about.Message:
		return "it needs a message that could be delivered"
	case about.Stalls:
		return "a node pauses only when it has a timer or a message due, since an earlier pause would change nothing"
	case about.Skews:
		return "it needs a node with a timer that has ticks left"
	case about.Wipes:
		return "no node is left that it may strike"
	}
	return "it needs a node that waits"
}
