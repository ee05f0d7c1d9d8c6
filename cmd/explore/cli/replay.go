package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

const replayHelp = `Replay takes the steps of a trace again, on the algorithm as it is now, and judges the trace's property.

Exit status: 0 clean, 1 reproduced or broken (the run breaks mutex or an invariant instead),
3 diverged (the algorithm no longer takes that run) or inconclusive, 4 a model error.`

func (a *app) replayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "replay TRACE",
		Short:   "Take a saved run again, and say whether it still goes wrong",
		Long:    replayHelp,
		Example: a.examples("replay traces/lamport-mutex-2x1-reorder.json --algorithm ricart-agrawala"),
	}
	return a.onTrace(command, func(algorithm model.Algorithm, trace schedules.Trace, options schedules.ShowOptions) (answer, error) {
		replayed, err := schedules.Replay(algorithm, trace)
		if err != nil {
			return nil, err
		}
		result := &replayAnswer{
			Algorithm: algorithm.Name(), Scope: replayed.Trace.Scope, Property: replayed.Trace.Property,
			Outcome: replayed.Outcome, Reason: replayed.Reason, Step: replayed.Step, Steps: len(trace.Steps),
			Overtakings: replayed.Overtakings, SecondOpinion: replayed.SecondOpinion,
			Broken: replayed.Broken, failure: replayed.ModelError,
		}
		if !a.json {
			err = schedules.Show(&result.story, algorithm, trace, options)
		}
		return result, err
	})
}

func (a *app) showCommand() *cobra.Command {
	var format schedules.Format
	command := &cobra.Command{
		Use:     "show TRACE",
		Short:   "Write a saved run as a story, a page, a diagram or data",
		Example: a.examples("show traces/lamport-mutex-2x1-reorder.json --format svg") + " > mutex.svg",
	}
	textOption(command.Flags(), &format, "format", "the `FORMAT`: text, html, svg, itf or porcupine (default text)")
	return a.onTrace(command, func(algorithm model.Algorithm, trace schedules.Trace, options schedules.ShowOptions) (answer, error) {
		options.Format = format
		var shown document
		return &shown, schedules.Show(&shown, algorithm, trace, options)
	})
}

// A document is output that is held back until it is whole, so that a limit cannot cut it in half.
type document struct{ bytes.Buffer }

func (d *document) tell(out *term.Console) error {
	_, err := d.WriteTo(out)
	return err
}

func (*document) status() status { return statusOK }

// onTrace completes a command whose one argument is a trace file.
func (a *app) onTrace(command *cobra.Command, run func(model.Algorithm, schedules.Trace, schedules.ShowOptions) (answer, error)) *cobra.Command {
	var other string
	textOption(command.Flags(), &other, "algorithm", "take the steps on the algorithm of this `NAME` (default: the trace's own)")
	verbose := command.Flags().Bool("verbose", false, "list the variables that each step changes")
	command.Args = oneArgument("a trace file", "check, cost and simulate save them in the folder traces")
	var limits checker.Limits
	timeAndMemoryFlags(command.Flags(), &limits)
	command.RunE = func(_ *cobra.Command, args []string) error {
		// Part of a replay is of no use, so it gets no grace.
		result, err := limit.Run(command.Context(), limits, 0, func(context.Context) (answer, error) {
			algorithm, trace, err := a.openTrace(args[0], other)
			if err != nil {
				return nil, err
			}
			return run(algorithm, trace, schedules.ShowOptions{Verbose: *verbose, Colour: a.stdout.Colour})
		})
		if err == nil {
			a.answer = result
		}
		return err
	}
	return command
}

// openTrace reads a trace file, and finds the algorithm of the given name, or else the trace's own.
func (a *app) openTrace(path, name string) (model.Algorithm, schedules.Trace, error) {
	trace, err := schedules.ReadTrace(path)
	if err != nil {
		return model.Algorithm{}, trace, err
	}
	algorithm, err := a.lookup(cmp.Or(name, trace.Algorithm))
	if err != nil && name == "" {
		err = fmt.Errorf("%s is a trace of %.80q, which this program lacks: use the program that saved it, or --algorithm",
			path, trace.Algorithm)
	}
	return algorithm, trace, err
}

type replayAnswer struct {
	Algorithm     string            `json:"algorithm"`
	Scope         schedules.Scope   `json:"scope"`
	Property      string            `json:"property,omitempty"`
	Outcome       schedules.Outcome `json:"outcome"`
	Broken        string            `json:"broken,omitempty"`
	Reason        string            `json:"reason"`
	Step          int               `json:"step"`
	Steps         int               `json:"steps"`
	Overtakings   int               `json:"overtakings"`
	SecondOpinion schedules.Opinion `json:"porcupine,omitempty"`

	failure *schedules.ModelError
	story   document
}

func (r *replayAnswer) tell(out *term.Console) error {
	if err := r.story.tell(out); err != nil {
		return err
	}
	tellOpinion(out, r.SecondOpinion)
	out.Gap()
	switch r.Outcome {
	case schedules.Reproduced:
		out.Say(term.Bad, "reproduced: %s breaks %s at step %d", r.Algorithm, r.Property, r.Step)
	case schedules.Broken:
		out.Say(term.Bad, "broken: %s", r.Reason)
	case schedules.Failed:
		tellDiff(out, r.failure.Diff)
		out.Say(term.Bad, "model error: %s", r.Reason)
	case schedules.Clean:
		out.Say(term.Good, "clean: %s", r.Reason)
	case schedules.Diverged, schedules.Inconclusive:
		out.Say(term.Warning, "%s: %s", r.Outcome, r.Reason)
	}
	return nil
}

func (r *replayAnswer) status() status {
	switch r.Outcome {
	case schedules.Clean:
		return statusOK
	case schedules.Reproduced, schedules.Broken:
		return statusViolated
	case schedules.Failed:
		return statusModelError
	case schedules.Diverged, schedules.Inconclusive:
	}
	return statusInconclusive
}
