package against

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
	"github.com/turnstile-mc/turnstile/internal/show/story"
	"github.com/turnstile-mc/turnstile/internal/show/tell"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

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
	is, _ := retell(variant, trace)
	was, obstacle := retell(base, trace)
	if is == nil || was == nil {
		return nil
	}
	baseName := machine.Of(base).Label()
	var drift string // the first difference in variables, which is often the cause of a later one in deeds
	differs := func(when string, ours, theirs story.Scene) string {
		does, would := deeds(is, ours), deeds(was, theirs)
		if does != would {
			return fmt.Sprintf("The variant leaves its base %s. There node %d %s; in %s it %s.", when, ours.Node, does, baseName, would)
		}
		if drift == "" {
			drift = variables(when, ours, theirs)
		}
		return ""
	}
	at := func(step int, reason string) *report.Departure {
		return &report.Departure{Step: step, Reason: strings.TrimSpace(reason + " " + drift)}
	}
	for node := range is.Start {
		if reason := differs("at the start", is.Opening(node), was.Opening(node)); reason != "" {
			return at(0, reason)
		}
	}
	for i, ours := range is.Steps {
		when := fmt.Sprintf("in step %d", i+1)
		if i == len(was.Steps) {
			return at(i+1, fmt.Sprintf("The variant leaves its base %s, which %s cannot take: %v.", when, baseName, obstacle))
		}
		if reason := differs(when, ours, was.Steps[i]); reason != "" {
			return at(i+1, reason)
		}
	}
	if len(is.Steps) < len(trace.Steps) {
		return nil // An impure variant need not take its own run again.
	}
	return at(-1, fmt.Sprintf("In every step of this run, %s acts as the variant does.", baseName))
}

// retell takes as many of a trace's steps as an algorithm can, with its own parameters, and says what stopped it. The
// story is nil if the algorithm cannot start.
func retell(algorithm model.Algorithm, trace schedules.Trace) (*story.Story, error) {
	file := tracefile.Trace{Scope: scope.Scope(trace.Scope), Property: trace.Property, LoopStart: trace.LoopStart}
	for _, step := range trace.Steps {
		file.Steps = append(file.Steps, scope.Step(step))
	}
	run, err := replay.Start(machine.Of(algorithm), file, machine.NoRepeat)
	if err != nil || run.Failure != nil {
		return nil, err
	}
	for _, step := range file.Steps {
		err = run.Take(step)
		if err != nil {
			break
		}
	}
	return tell.Run(run), err
}

// deeds says what a step did besides changing variables.
func deeds(told *story.Story, step story.Scene) string {
	if step.Failed {
		return "makes a model error"
	}
	return cmp.Or(words.List(told.Effects(step)), "sends nothing")
}

// variables returns a sentence about a variable that both algorithms have and that differs after a step, or "".
func variables(when string, ours, theirs story.Scene) string {
	others := theirs.After.Variables()
	for _, own := range ours.After.Variables() {
		for _, other := range others {
			if other.Name == own.Name && other.Text != own.Text {
				return fmt.Sprintf("Their variables first differ %s: node %d's %s is %s, and in the base %s.", when, ours.Node, own.Name, own.Text, other.Text)
			}
		}
	}
	return ""
}
