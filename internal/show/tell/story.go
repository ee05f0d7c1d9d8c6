// Package tell turns a run that has been taken and judged into a story, and shows or saves that story.
package tell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
	"github.com/turnstile-mc/turnstile/internal/show/story"
)

// Story tells the run, with what the playback made of it. A run whose outcome is Broken is told up to where it breaks,
// unless its trace names no property: such a trace was saved for the sake of the whole run.
func Story(p *replay.Playback) *story.Story {
	if p.Broken != nil && p.Property.Name != "" {
		return Story(p.Broken)
	}
	told := Run(cmp.Or(p.Futile, p.Run))
	told.Property, told.Kind = p.Property.Name, p.Property.Kind
	told.Loop = p.Loop
	told.Violated = p.Found != nil || p.Outcome == replay.Failed
	if p.Futile != nil {
		told.Futile = p.Run.Len() + 1
	}
	switch {
	case p.Found != nil:
		told.Headline, told.Why = p.Found.Headline, p.Found.Why
		told.Culprits = p.Found.Nodes
	case p.Outcome == replay.Failed:
		told.Headline, told.Why = failureHeadline(p.Reason), []string{words.Sentence(p.Reason)}
		told.Culprits = p.Run.FailedNodes()
	case p.Bound != "":
		told.Culprits, told.Why = p.Run.WaitingNodes(), []string{words.Sentence(p.Reason)}
		told.Headline = "Perhaps a deadlock: only steps beyond a bound could serve " + words.Names(told.Servers, told.Culprits) + "."
	case p.Broken != nil:
		told.Headline, told.Why = costOf(told), []string{words.Sentence(strings.TrimSuffix(p.Reason, "."))}
	case p.Outcome == replay.Clean && p.Property.Name == "" && p.Run.Len() > 0:
		told.Headline, told.Why = costOf(told), []string{"Each hop is a message. One that a node sends to itself is not."}
	default:
		told.Headline, told.Why = fmt.Sprintf("The replay is %s.", p.Outcome), []string{words.Sentence(p.Reason)}
		if p.Outcome == replay.Diverged {
			told.Headline = "The replay diverged."
		}
	}
	return told
}

// Explain is [Story] with the causes: the algorithm's own account, and the nearest run without a mishap.
func Explain(p *replay.Playback) *story.Story {
	if p.Broken != nil && p.Property.Name != "" {
		return Explain(p.Broken)
	}
	told := Story(p)
	addNeeds(told, p)
	if !told.Violated {
		return told
	}
	nearest := p.Nearest()
	told.Blamed = nearest.Blamed
	if nearest.Run != nil {
		told.Other = &story.Other{Run: Story(nearest.Run), Without: nearest.Without}
		addNeeds(told.Other.Run, nearest.Run)
	}
	return told
}

// Unjudged tells a run that has no outcome yet, with the algorithm's own account of it. It has no headline.
func Unjudged(p *replay.Playback) *story.Story {
	told := Run(p.Run)
	addNeeds(told, p)
	return told
}

// Trace returns the run as it went this time, with each step's sentence as its note, and the story that they are from.
func Trace(p *replay.Playback) (tracefile.Trace, *story.Story) {
	trace, told := p.Trace(), Run(p.Run)
	for i := range trace.Steps {
		trace.Steps[i].Note = told.Sentence(i + 1)
	}
	return trace, told
}

// Annotate gives each step of a trace its sentence as a note, as far as the algorithm takes the trace.
func Annotate(algorithm *machine.Definition, trace tracefile.Trace) tracefile.Trace {
	run, err := replay.Start(algorithm, trace, machine.NoRepeat)
	if err != nil {
		return trace
	}
	for _, step := range trace.Steps {
		if run.Take(step) != nil {
			break
		}
	}
	told := Run(run)
	trace.Steps = slices.Clone(trace.Steps)
	for i := range told.Steps {
		trace.Steps[i].Note = told.Sentence(i + 1)
	}
	return trace
}

// failureHeadline keeps the part of a model error's reason that says what happened. Details and the cure follow a colon
// or a full stop.
func failureHeadline(reason string) string {
	happened, _, _ := strings.Cut(reason, ": ")
	happened, _, _ = strings.Cut(happened, ". ")
	return "Model error: " + happened + "."
}

func costOf(told *story.Story) string {
	messages, entries := told.Cost()
	return fmt.Sprintf("A run that sends %s for %s.", words.Count(messages, "message"), words.Count(entries, "entry"))
}

// Run tells a run, with no judgement of it.
func Run(r *executor.Run) *story.Story {
	t := teller{Run: r, indices: map[scope.Step]int{}, told: &story.Story{
		Algorithm: r.System.Label(), Servers: r.System.Servers,
		Scope: r.Scope.String(), Reorders: r.Scope.Network == scope.Reorder, Partition: r.Scope.Partition,
	}}
	for i := range r.Inits {
		t.told.Start = append(t.told.Start, t.node(r.Inits[i].After))
		t.send(&r.Inits[i])
	}
	nodes := t.told.NodesAt(0)
	for _, e := range r.Records() {
		step := t.scene(e, nodes)
		step.Apply(nodes)
		t.told.Steps = append(t.told.Steps, step)
	}
	return t.told
}

// scene tells one step, given the states of the nodes before it.
func (t *teller) scene(e *executor.Record, nodes []story.Node) story.Scene {
	step := StepOf(e.Step)
	step.Entered, step.Revoked = e.Entered, e.Revoked
	step.Refused, step.Failed = e.Refusals > 0, e.Failed
	step.Idle = e.Idle
	if step.IsTick() {
		step.Ticked = map[int][]story.Timer{}
		for id, timers := range e.Ticked {
			step.Ticked[id] = tellTimers(timers)
		}
	} else {
		step.Before, step.After = nodes[e.Node], t.node(e.After)
	}
	if e.Token != 0 {
		step.Token = fmt.Sprint(executor.Time(e.Token))
	}
	if e.About().Message {
		t.receive(e, &step)
	}
	step.Sent = t.send(e)
	for _, lost := range e.Vanished {
		index := t.indexOf(lost)
		m := &t.told.Messages[index]
		m.GoneAt, m.Vanished = e.Number, true
		if e.LosesSent && m.To != e.Node && m.SentAt < e.Number {
			step.Unsent = append(step.Unsent, index)
		}
	}
	slices.Sort(step.Unsent)
	return step
}

// StepOf gives the part of a story's step that is known before the step is taken, apart from its message.
func StepOf(step scope.Step) story.Scene {
	if step.About().Global {
		step.Node = -1
	}
	return story.Scene{Kind: step.Kind, Node: step.Node, Message: -1, Action: step.Action, Timer: step.Timer, Shared: step.Shared}
}

func tellTimers(timers []executor.Timer) (told []story.Timer) {
	for _, timer := range timers {
		told = append(told, story.Timer(timer))
	}
	return told
}

// A teller fills in a story from the records of a run.
type teller struct {
	*executor.Run
	told    *story.Story
	indices map[scope.Step]int // of each message in the story, by the step that would deliver it
}

func (t *teller) indexOf(e executor.Envelope) int { return t.indices[e.Step(scope.Deliver)] }

func (t *teller) node(local executor.State) story.Node {
	n := story.Node{Waiting: local.Waiting, Inside: local.Inside, Shared: local.Shared, Paused: local.Paused, Crashed: local.Crashed, Timers: tellTimers(local.Timers)}
	if local.Vars != "" {
		n.Show = func() []value.Shown { return t.System.Variables(local.Vars) }
	}
	return n
}

func (t *teller) send(e *executor.Record) (indices []int) {
	for _, sent := range e.Sent {
		index := len(t.told.Messages)
		t.indices[sent.Step(scope.Deliver)] = index
		t.told.Messages = append(t.told.Messages, story.Message{
			From: sent.From, To: sent.To, Shown: t.System.Message(sent.Message), Notice: sent.Message == machine.Notice,
			SentAt: e.Number, GoneAt: -1,
		})
		indices = append(indices, index)
	}
	return indices
}

func (t *teller) receive(e *executor.Record, step *story.Scene) {
	step.Message = t.indices[scope.Step{Kind: scope.Deliver, Node: e.Node, From: e.From, Send: e.Send}]
	step.Passed = e.Passed
	for _, older := range e.Overtook {
		step.Overtook = append(step.Overtook, t.indexOf(older))
	}
	if !e.About().Copies {
		t.told.Messages[step.Message].GoneAt = e.Number
	}
}
