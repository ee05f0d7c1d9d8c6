package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/internal/core/property"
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
			"check central --lose 1 --property no-deadlock"),
	}
	var config checker.Config
	flags := command.Flags()
	scopeFlags(flags, &config.Scope)
	propertyFlag(flags, &config.Properties)
	var base string
	textOption(flags, &base, "against", "check the algorithm as a variant of `BASE`, and exit with 1 only if it breaks what BASE keeps")
	fullFlag(flags, &config.Full)
	flags.BoolVar(&config.Stats, "stats", false, "show where the states come from; implies --full")
	limitFlags(flags, &config.Limits, "(default: as many as fit in memory)")
	out := a.outFlag(flags)
	return a.onAlgorithm(command, func(algorithm model.Algorithm) error {
		if err := out.probe(); err != nil {
			return err
		}
		config.Progress = watch(a.stderr)
		if base != "" {
			return a.checkAgainst(command.Context(), algorithm, base, config, out)
		}
		found, err := limit.Run(command.Context(), config.Limits, limit.Grace, func(ctx context.Context) (checker.Report, error) {
			return checker.Check(ctx, algorithm, config)
		})
		if err != nil {
			return err
		}
		answer := checkAnswer{report.FromCheck(found), algorithm}
		a.answer = answer
		return out.save(algorithm, answer)
	})
}

type checkAnswer struct {
	*report.Check
	algorithm model.Algorithm
}

func (c checkAnswer) status() status { return statusOf(c.Findings) }
