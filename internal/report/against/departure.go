package against

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
	"github.com/turnstile-mc/turnstile/internal/show/story"
	"github.com/turnstile-mc/turnstile/internal/show/tell"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// Story tells a run. If the run has a Departure, it marks the step in which the base would have acted otherwise.
func Story(variant model.Algorithm, run *report.Run) (*story.Story, error) {
	trace := tracefile.Trace{Scope: scope.Scope(run.Trace.Scope), Property: run.Trace.Property, LoopStart: run.Trace.LoopStart}
	for _, step := range run.Trace.Steps {
		trace.Steps = append(trace.Steps, scope.Step(step))
	}
	played, err := replay.Play(context.Background(), machine.Of(variant), trace)
	if err != nil {
		return nil, err
	}
	told := tell.Explain(played)
	if d := run.Departure; d != nil {
		told.Why = append(told.Why, d.Reason)
	}
	Mark(told, run.Departure)
	return told, nil
}

// Mark points out, in the story of a variant's run, the step in which the base would have acted otherwise. The departure
// may be nil.
func Mark(told *story.Story, d *report.Departure) {
	if d != nil && d.Step > 0 && d.Step <= len(told.Steps) {
		told.Steps[d.Step-1].Remark = "the base acts otherwise"
	}
}

// departure takes a run's steps on both algorithms, up to the first in which the base acts otherwise. The two may have
// different types, so messages and variables are compared as they are shown. It returns nil if the base cannot run in
// the trace's scope.
func departure(variant, base model.Algorithm, trace schedules.Trace) *report.Departure {
	is, err := executor.Start(machine.Of(variant), scope.Scope(trace.Scope), machine.NoRepeat)
	was, baseErr := executor.Start(machine.Of(base), scope.Scope(trace.Scope), machine.NoRepeat)
	if err != nil || baseErr != nil || is.Failure != nil || was.Failure != nil {
		return nil
	}
	var drift string // the first difference in variables, which is often the cause of a later one in deeds
	differs := func(when string, ours, theirs *executor.Record) string {
		does, would := deeds(is, ours), deeds(was, theirs)
		if does != would {
			return fmt.Sprintf("The variant leaves its base %s. There node %d %s; in %s it %s.", when, ours.Node, does, base.Name(), would)
		}
		if drift == "" {
			drift = variables(when, is, was, ours.Node)
		}
		return ""
	}
	at := func(step int, reason string) *report.Departure {
		return &report.Departure{Step: step, Reason: strings.TrimSpace(reason + " " + drift)}
	}
	for node := range is.Inits {
		if reason := differs("at the start", &is.Inits[node], &was.Inits[node]); reason != "" {
			return at(0, reason)
		}
	}
	for i, step := range trace.Steps {
		when := fmt.Sprintf("in step %d", i+1)
		if err := was.Take(scope.Step(step)); err != nil && was.Failure == nil {
			return at(i+1, fmt.Sprintf("The variant leaves its base %s, which %s cannot take: %v.", when, base.Name(), err))
		}
		if err := is.Take(scope.Step(step)); err != nil && is.Failure == nil {
			return nil // An impure variant need not take its own run again.
		}
		if reason := differs(when, is.Last, was.Last); reason != "" {
			return at(i+1, reason)
		}
	}
	return at(-1, fmt.Sprintf("In every step of this run, %s acts as the variant does.", base.Name()))
}

// deeds says what a step did besides changing variables.
func deeds(r *executor.Run, e *executor.Record) string {
	if e.Failed {
		return "makes a model error"
	}
	var all []string
	for _, sent := range e.Sent {
		all = append(all, fmt.Sprintf("sends %s to %d", r.System.Message(sent.Message).Text, sent.To))
	}
	for _, timer := range e.TimerChanges {
		if timer.Ticks > 0 {
			all = append(all, fmt.Sprintf("sets the timer %q to %d", timer.Name, timer.Ticks))
		} else if e.Number > 0 && hadTimer(r, e, timer.Name) {
			all = append(all, fmt.Sprintf("stops the timer %q", timer.Name))
		}
	}
	if e.Revoked {
		all = append(all, "is revoked")
	}
	if e.Refusals > 0 {
		all = append(all, "refuses "+words.Count(e.Refusals, "request"))
	}
	if e.Entered && e.Token != 0 {
		all = append(all, fmt.Sprintf("enters with the token %d", e.Token-1))
	} else if e.Entered {
		all = append(all, "enters")
	}
	return cmp.Or(words.List(all), "sends nothing")
}

// hadTimer reports whether a node's timer was running before an event, since to stop one that was not does nothing.
func hadTimer(r *executor.Run, e *executor.Record, name string) bool {
	timers := r.Inits[e.Node].After.Timers
	for before := e.Previous; before != nil; before = before.Previous {
		if before.Node == e.Node && before.Kind != scope.Tick {
			timers = before.After.Timers
			break
		}
	}
	gone := e.Kind == scope.Restart || e.Kind == scope.Timeout && e.Timer == name
	return !gone && slices.ContainsFunc(timers, func(t executor.Timer) bool { return t.Name == name })
}

// variables returns a sentence about a variable that both algorithms have and that differs at a node, or "".
func variables(when string, is, was *executor.Run, node int) string {
	if is.Nodes[node].Crashed {
		return ""
	}
	theirs := was.System.Variables(was.Nodes[node].Vars)
	for _, ours := range is.System.Variables(is.Nodes[node].Vars) {
		for _, other := range theirs {
			if other.Name == ours.Name && other.Text != ours.Text {
				return fmt.Sprintf("Their variables first differ %s: node %d's %s is %s, and in the base %s.", when, node, ours.Name, ours.Text, other.Text)
			}
		}
	}
	return ""
}
