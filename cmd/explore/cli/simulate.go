package cli

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

const simulateHelp = `Simulate makes seeded random runs of a scope that is too large to search, and shrinks any that goes wrong.
It can show that a property is violated, and nothing more: use check for the rest.

Exit status: 0 nothing was found, 1 a property is violated, 3 it was stopped before it found anything,
4 a model error.`

func (a *app) simulateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "simulate ALGORITHM",
		Short:   "Look for violations in random runs of a large system",
		Long:    simulateHelp,
		Example: a.examples("simulate lamport --network reorder --nodes 8 --requests 2", "simulate arrow --nodes 50 --seed 7"),
	}
	var (
		asked   schedules.Scope
		options schedules.SimulateOptions
		limits  checker.Limits
	)
	flags := command.Flags()
	scopeFlags(flags, &asked)
	settings := setFlag(flags)
	propertyFlag(flags, &options.Properties)
	runsFlags(flags, &options.Runs, &options.MaxSteps)
	seedFlag(flags, &options.Seed)
	workersFlag(flags, &options.Workers)
	timeAndMemoryFlags(flags, &limits)
	out := a.outFlag(flags)
	verbose := flags.Bool("verbose", false, "tell each run in full")
	return a.onAlgorithm(command, settings, func(algorithm model.Algorithm) error {
		if err := out.probe(); err != nil {
			return err
		}
		tick := ticker(a.stderr)
		options.Progress = func(runs int) { tick(words.Count(runs, "run")) }
		simulation, err := limit.Run(command.Context(), limits, limit.Grace, func(ctx context.Context) (schedules.Simulation, error) {
			simulation, err := schedules.Simulate(ctx, algorithm, asked, options)
			if simulation.Interrupted {
				simulation.Notes = append(simulation.Notes, "The simulation stopped before its last run: "+limit.Why(ctx)+".")
			}
			return simulation, err
		})
		if err != nil {
			return err
		}
		answer := simulateAnswer{report.FromSimulation(simulation), narrator{algorithm, *verbose}}
		answer.Parameters = report.Parameters(algorithm)
		answer.Repeat = a.self.Command(repeatArgs(algorithm, simulation, options)...)
		a.answer = answer
		return out.save(algorithm, answer)
	})
}

func seedFlag(flags *pflag.FlagSet, seed *uint64) {
	*seed = 1
	option(flags, "seed", "the same `N` gives the same random runs (default 1)", func(text string) (err error) {
		*seed, err = strconv.ParseUint(text, 10, 64)
		if err != nil {
			return fmt.Errorf("use a whole number from 0 to %d", uint64(math.MaxUint64))
		}
		return nil
	})
}

// repeatArgs gives the arguments that make the same runs again.
func repeatArgs(algorithm model.Algorithm, s schedules.Simulation, options schedules.SimulateOptions) []string {
	args := slices.Concat([]string{"simulate"}, algorithmArgs(algorithm), scope.Scope(s.Scope).Args())
	if options.Properties != nil {
		args = append(args, "--property", strings.Join(options.Properties, ","))
	}
	if s.Interrupted {
		options.Runs = s.Runs
	}
	if options.Runs > 0 {
		args = append(args, "--runs", strconv.Itoa(options.Runs))
	}
	if options.MaxSteps > 0 {
		args = append(args, "--max-steps", strconv.Itoa(options.MaxSteps))
	}
	return append(args, "--seed", strconv.FormatUint(s.Seed, 10))
}

type simulateAnswer struct {
	*report.Simulation
	narrator
}

func (s simulateAnswer) tell(out *term.Console) error {
	if err := s.tellRuns(out, s.Findings); err != nil {
		return err
	}
	out.Say(term.Strong, "== Summary for %s ==", label(s.algorithm))
	out.Paragraph(term.Plain, fmt.Sprintf("%s of %v: %s, %s.",
		words.Count(s.Runs, "random run"), s.Scope, words.Count(s.Steps, "step"), words.Count(s.Entries, "entry")))
	if s.Histories > 0 && s.verbose {
		out.Paragraph(term.Plain, fmt.Sprintf("Porcupine judged %s too, and agrees.", words.Count(s.Histories, "run")))
	}
	for _, note := range s.Notes {
		out.Paragraph(term.Plain, note)
	}
	summariseModelError(out, s.ModelError)
	out.Say(term.Plain, "  repeat: %s", s.Repeat)
	out.Gap()
	tellVerdicts(out, s.Findings, func(p report.Property) string {
		if p.Run != nil {
			return length(p.Run)
		}
		return p.Reason
	})
	return nil
}

// status counts an inconclusive property as success, because random runs can never show that one holds.
func (s simulateAnswer) status() status {
	found := statusOf(s.Findings)
	switch {
	case found == statusViolated || found == statusModelError:
		return found
	case s.Interrupted:
		return statusInconclusive
	}
	return statusOK
}
