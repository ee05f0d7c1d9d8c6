package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
)

const toleranceHelp = `Tolerance says under which faults an algorithm keeps its promises. It checks with no fault, with reordering,
with each kind of fault alone and with partitions, and saves a trace for each cell that fails.

A fault's own flag sets the budget of its row, which is 1 by default. With none of --nodes, --requests and --pipeline,
each row starts with two clients, and climbs the ladder of check if that scope is small.

Exit status: 1 a property is violated with no fault at all, 3 a cell is inconclusive or time ran out, 4 a model error,
and otherwise 0, even if faults break properties.`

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
	settings := setFlag(flags)
	propertyFlag(flags, &config.Properties)
	fullFlag(flags, &config.Full)
	limitFlags(flags, &config.Limits, "(default 3,000,000, and 40,000 on each rung of a ladder)")
	out := a.outFlag(flags)
	verbose := flags.Bool("verbose", false, "list every trace, and the searches of each row")
	return a.onAlgorithm(command, settings, func(algorithm model.Algorithm) error {
		if err := out.probe(); err != nil {
			return err
		}
		tick := ticker(a.stderr)
		found, err := limit.Run(command.Context(), config.Limits, limit.Grace, func(ctx context.Context) (*grid.Tolerance, error) {
			return grid.Tolerate(ctx, algorithm, config, func(done, all int) { tick(fmt.Sprintf("%d of %d rows", done, all)) })
		})
		if err != nil {
			return err
		}
		a.answer = toleranceAnswer{found, narrator{algorithm, *verbose}}
		return out.save(algorithm, found)
	})
}

type toleranceAnswer struct {
	*grid.Tolerance
	narrator
}

// tell puts the detail first, so that the table is what stays on the screen.
func (t toleranceAnswer) tell(out *term.Console) error {
	saved := slices.DeleteFunc(t.Found(), func(r *report.Run) bool { return r.TraceFile == "" })
	if t.verbose {
		t.tellDetail(out, saved)
	}
	title := "What " + label(t.algorithm) + " tolerates"
	if unusual := grid.Unusual(t.Conditions()); len(unusual) > 0 {
		title += ", with " + words.List(unusual)
	}
	out.Say(term.Strong, "== %s ==", title)
	t.Table().Text(out)
	if len(saved) > 0 && !t.verbose {
		out.Offer(term.Plain, fmt.Sprintf("Saved %s, which --verbose lists. See one:", words.Count(len(saved), "run")), saved[0].Replay)
	}
	return nil
}

func (t toleranceAnswer) tellDetail(out *term.Console, saved []*report.Run) {
	for _, row := range t.Rows {
		if row.Scopes == nil {
			continue
		}
		out.Say(term.Strong, "== The searches of the row %s ==", row.Name)
		tellSearches(out, row.Scopes, row.ModelError != nil)
		for _, note := range slices.Concat(propertyNotes(row.Findings, details), row.Notes) {
			out.Paragraph(term.Plain, note)
		}
		out.Gap()
	}
	if len(saved) == 0 {
		return
	}
	out.Say(term.Strong, "== Traces, each with a page of the same name ==")
	for _, run := range saved {
		out.Say(term.Plain, "  %s", run.TraceFile)
	}
	out.Gap()
}

// details gives what the notes under a table leave out about one cell.
func details(p report.Property) []string {
	if p.Verdict == checker.Inconclusive {
		return []string{p.Reason}
	}
	if p.Verdict == checker.Violated {
		return append(reduction(p), p.Notes...)
	}
	return reduction(p)
}

func (t toleranceAnswer) status() status {
	switch {
	case slices.ContainsFunc(t.Rows, func(r *grid.Row) bool { return r.ModelError != nil }):
		return statusModelError
	case t.Rows[0].Has(checker.Violated):
		return statusViolated
	case t.Stopped != "" || slices.ContainsFunc(t.Rows, func(r *grid.Row) bool { return r.InDoubt() }):
		return statusInconclusive
	}
	return statusOK
}
