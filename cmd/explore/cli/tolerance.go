package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid/tolerance"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
)

const toleranceHelp = `Tolerance says under which faults an algorithm keeps its promises. It checks with no fault, with reordering, and
with each kind of fault alone, and saves a trace for each cell that fails.

A fault's own flag sets the budget of its row, which is 1 by default. With none of --nodes, --requests and --pipeline,
each row starts with two clients, and climbs the ladder of check if that scope is small.

Exit status: 1 a property is violated with no fault at all, 3 a cell is inconclusive, 4 a model error, and otherwise 0,
even if faults break properties.`

func (a *app) toleranceCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "tolerance ALGORITHM",
		Short:   "Show under which faults each property still holds",
		Long:    toleranceHelp,
		Example: a.examples("tolerance lease", "tolerance lease --faults-at servers --pause 2", "tolerance central --nodes 3"),
	}
	var config checker.Config
	flags := command.Flags()
	scopeFlags(flags, &config.Scope)
	propertyFlag(flags, &config.Properties)
	fullFlag(flags, &config.Full)
	limitFlags(flags, &config.Limits, "(default 3,000,000, and 40,000 on each rung of a ladder)")
	out := a.outFlag(flags)
	return a.onAlgorithm(command, func(algorithm model.Algorithm) error {
		if err := out.probe(); err != nil {
			return err
		}
		tick := ticker(a.stderr)
		found, err := limit.Run(command.Context(), config.Limits, limit.Grace, func(ctx context.Context) (*tolerance.Tolerance, error) {
			return tolerance.Find(ctx, algorithm, config, func(done, all int) { tick(fmt.Sprintf("%d of %d rows", done, all)) })
		})
		if err != nil {
			return err
		}
		a.answer = toleranceAnswer{found}
		return out.save(algorithm, found)
	})
}

type toleranceAnswer struct{ *tolerance.Tolerance }

// tell puts the table last, so that it is what stays on the screen.
func (t toleranceAnswer) tell(out *term.Console) error {
	if runs := slices.DeleteFunc(t.Found(), func(r *report.Run) bool { return r.TraceFile == "" }); len(runs) > 0 {
		out.Say(term.Strong, "== Traces, each with a page of the same name ==")
		for _, run := range runs {
			out.Say(term.Plain, "  %s", run.TraceFile)
		}
		out.Gap()
	}
	out.Say(term.Strong, "== What %s tolerates ==", t.Algorithm)
	t.Table().Text(out)
	return nil
}

func (t toleranceAnswer) status() status {
	switch {
	case slices.ContainsFunc(t.Rows, func(r *tolerance.Row) bool { return r.ModelError != nil }):
		return statusModelError
	case t.Rows[0].Has(checker.Violated):
		return statusViolated
	case slices.ContainsFunc(t.Rows, func(r *tolerance.Row) bool { return r.Has(checker.Inconclusive) }):
		return statusInconclusive
	}
	return statusOK
}
