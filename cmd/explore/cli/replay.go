package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/show/draw"
	"github.com/turnstile-mc/turnstile/internal/show/tell"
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
	return a.onTrace(command, func(algorithm model.Algorithm, trace schedules.Trace, style draw.TextStyle) (answer, error) {
		replayed, err := schedules.Replay(algorithm, trace)
		if err != nil {
			return nil, err
		}
		result := &replayAnswer{
			Algorithm: algorithm.Name(), Parameters: report.Parameters(algorithm), label: label(algorithm),
			Scope: replayed.Trace.Scope, Property: replayed.Trace.Property,
			Outcome: replayed.Outcome, Reason: replayed.Reason, Step: replayed.Step, Steps: len(trace.Steps),
			Overtakings: replayed.Overtakings, SecondOpinion: replayed.SecondOpinion,
			Broken: replayed.Broken, failure: replayed.ModelError,
		}
		if !a.json && (len(trace.Steps) > 0 || replayed.Outcome != schedules.Clean) {
			err = tell.Show(&result.story, machine.Of(algorithm), report.File(trace), tell.Text, style)
		}
		return result, err
	})
}

func (a *app) showCommand() *cobra.Command {
	var format tell.Format
	command := &cobra.Command{
		Use:     "show TRACE",
		Short:   "Write a saved run as a story, a page, a diagram or data",
		Example: a.examples("show traces/lamport-mutex-2x1-reorder.json --format svg") + " > mutex.svg",
	}
	textOption(command.Flags(), &format, "format", "the `FORMAT`: text, html, svg, itf or porcupine (default text)")
	return a.onTrace(command, func(algorithm model.Algorithm, trace schedules.Trace, style draw.TextStyle) (answer, error) {
		var shown document
		return &shown, tell.Show(&shown, machine.Of(algorithm), report.File(trace), format, style)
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
func (a *app) onTrace(command *cobra.Command, run func(model.Algorithm, schedules.Trace, draw.TextStyle) (answer, error)) *cobra.Command {
	var other string
	textOption(command.Flags(), &other, "algorithm", "take the steps on the algorithm of this `NAME` (default: the trace's own)")
	settings := setFlag(command.Flags())
	command.Flags().Lookup("set").Usage = "take the steps with another value of a parameter, as `NAME=VALUE` (default: the trace's own)"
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
			algorithm, err = refit(algorithm, &trace, *settings)
			if err != nil {
				return nil, err
			}
			return run(algorithm, trace, draw.TextStyle{Verbose: *verbose, Colour: a.stdout.Colour, Width: a.stdout.ProseWidth()})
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

// refit gives an algorithm the parameters of a trace, and then those of --set. The trace is changed to agree.
func refit(algorithm model.Algorithm, trace *schedules.Trace, settings grid.Settings) (model.Algorithm, error) {
	recorded, err := replay.Fit(machine.Of(algorithm), report.File(*trace))
	if err != nil {
		return algorithm, err
	}
	algorithm, err = algorithm.With(recorded.Settings())
	if err != nil {
		return algorithm, err
	}
	changed, err := settings.Apply(algorithm)
	if err != nil {
		return algorithm, err
	}
	trace.Parameters = changed[0].Settings()
	return changed[0], nil
}

type replayAnswer struct {
	Algorithm     string            `json:"algorithm"`
	Parameters    map[string]string `json:"parameters,omitempty"`
	Scope         schedules.Scope   `json:"scope"`
	Property      string            `json:"property,omitempty"`
	Outcome       schedules.Outcome `json:"outcome"`
	Broken        string            `json:"broken,omitempty"`
	Reason        string            `json:"reason"`
	Step          int               `json:"step"`
	Steps         int               `json:"steps"`
	Overtakings   int               `json:"overtakings"`
	SecondOpinion schedules.Opinion `json:"porcupine,omitempty"`

	label   string
	failure *schedules.ModelError
	story   document
}

func (r *replayAnswer) tell(out *term.Console) error {
	told := r.story.Len() > 0
	if err := r.story.tell(out); err != nil {
		return err
	}
	tellOpinion(out, r.SecondOpinion)
	if told {
		out.Gap()
	}
	switch r.Outcome {
	case schedules.Reproduced:
		out.Say(term.Bad, "reproduced: %s breaks %s at step %d", r.label, r.Property, r.Step)
	case schedules.Broken:
		out.Conclude(term.Bad, "broken: %s", r.Reason)
	case schedules.Failed:
		tellDiff(out, r.failure.Diff)
		out.Conclude(term.Bad, "model error: %s", r.Reason)
	case schedules.Clean:
		out.Conclude(term.Good, "clean: %s", r.Reason)
	case schedules.Diverged, schedules.Inconclusive:
		out.Conclude(term.Warning, "%s: %s", r.Outcome, r.Reason)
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
