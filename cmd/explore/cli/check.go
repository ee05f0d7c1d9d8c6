package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term/shell"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
)

var checkHelp = `Check tries every run of a scope, judges each property, and shows the shortest run that breaks it.
With none of --nodes, --requests and --pipeline, it climbs a ladder of small scopes.

The properties are the algorithm's own, and these:
` + propertyHelp() + `
A limit or Ctrl-C ends the search in good order: the verdicts so far stand, and the rest are inconclusive.`

func propertyHelp() (lines string) {
	for _, p := range property.BuiltIn() {
		lines += fmt.Sprintf("  %-16s %s\n", p.Name, p.Summary)
	}
	return lines
}

func (a *app) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check ALGORITHM",
		Short: "Try every run, and show the shortest that breaks each property",
		Long:  checkHelp,
		Example: a.examples("check lamport --network reorder", "check ricart-agrawala --nodes 3 --requests unbounded",
			"check lease --set expiry=3 --clock-jump 1 --property mutex"),
	}
	var config checker.Config
	flags := command.Flags()
	scopeFlags(flags, &config.Scope)
	settings := setFlag(flags)
	propertyFlag(flags, &config.Properties)
	var base string
	textOption(flags, &base, "against", "check the algorithm as a variant of `BASE`, and exit with 1 only if it breaks what BASE keeps")
	fullFlag(flags, &config.Full)
	flags.BoolVar(&config.Stats, "stats", false, "show where the states come from; implies --full")
	limitFlags(flags, &config.Limits, "(default: as many as fit in memory)")
	out := a.outFlag(flags)
	verbose := flags.Bool("verbose", false, "tell each run in full, and show the searches, what grew in them and their reductions")
	return a.onAlgorithm(command, settings, func(algorithm model.Algorithm) error {
		if err := out.probe(); err != nil {
			return err
		}
		config.Progress = watch(a.stderr, scope.Scope(config.Scope).HasSize())
		answer := checkAnswer{narrator: narrator{algorithm, *verbose}, config: config, self: a.self}
		if base != "" {
			return a.checkAgainst(command.Context(), answer, base, out)
		}
		found, err := limit.Run(command.Context(), config.Limits, limit.Grace, func(ctx context.Context) (checker.Report, error) {
			return checker.Check(ctx, algorithm, config)
		})
		if err != nil {
			return err
		}
		answer.Check = report.FromCheck(found)
		answer.Parameters = report.Parameters(algorithm)
		a.answer = answer
		return out.save(algorithm, answer)
	})
}

type checkAnswer struct {
	*report.Check
	narrator
	config checker.Config
	self   shell.Program
}

func (c checkAnswer) status() status { return statusOf(c.Findings) }
