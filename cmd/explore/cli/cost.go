package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

const costHelp = `Cost finds the exact worst and best messages per entry over every run of a scope, and saves a run that
costs the worst. It also measures averages in random runs under light, heavy and skewed load, which it can
do for systems far too large to search.

Exit status: 0 the exact cost is known, 3 it is inconclusive (the averages are still given), 4 a model error.`

func (a *app) costCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "cost ALGORITHM",
		Short:   "Count the messages that an entry takes: worst, best and on average",
		Long:    costHelp,
		Example: a.examples("cost central --topology line --nodes 4", "cost singhal --nodes 50"),
	}
	var (
		asked  schedules.Scope
		limits checker.Limits
		seed   uint64
	)
	flags := command.Flags()
	scopeFlags(flags, &asked)
	settings := setFlag(flags)
	seedFlag(flags, &seed)
	limitFlags(flags, &limits, "(default 5,000,000, and fewer above 4 nodes)")
	out := a.outFlag(flags)
	return a.onAlgorithm(command, settings, func(algorithm model.Algorithm) error {
		resolved, err := asked.Resolve(algorithm)
		if err := cmp.Or(err, grid.CostUndefined(resolved), out.probe()); err != nil {
			return err
		}
		limits.Progress = watch(a.stderr, false)
		found, err := limit.Run(command.Context(), limits, limit.Grace, func(ctx context.Context) (*report.Cost, error) {
			return grid.FindCost(ctx, algorithm, resolved, seed, limits)
		})
		if err != nil {
			return err
		}
		a.answer = costAnswer{found, narrator{algorithm: algorithm}}
		return out.save(algorithm, found)
	})
}

type costAnswer struct {
	*report.Cost
	narrator
}

func (c costAnswer) tell(out *term.Console) error {
	if err := c.tellModelError(out, c.ModelError); err != nil {
		return err
	}
	out.Say(term.Strong, "== Messages per entry for %s, over every run ==", label(c.algorithm))
	tellSearches(out, c.Scopes, c.ModelError != nil)
	out.Gap()
	out.Table("lll", [][]term.Cell{costRow("worst", c.Worst), costRow("best", c.Best)})
	if stopped := c.Scopes[0].Stopped; stopped != "" {
		out.Paragraph(term.Plain, stopped+" Try fewer nodes, or a higher limit.")
	}
	for _, note := range c.Notes {
		out.Paragraph(term.Plain, note)
	}
	summariseModelError(out, c.ModelError)
	out.Gap()
	if c.Run != nil {
		out.Paragraph(term.Plain, fmt.Sprintf("A run that costs the worst, %s:", length(c.Run)))
		tellFiles(out, c.Run)
	}
	c.tellAverages(out)
	return nil
}

func costRow(name string, cost report.PerEntry) []term.Cell {
	var remark string
	switch cost.Kind {
	case checker.UnboundedCost:
		remark = "messages can go round for ever"
	case checker.NoCost:
		remark = "no run has an entry and ends at rest"
	case checker.ExactCost:
		if cost.Entries > 1 {
			remark = "about " + decimal(float64(cost.Messages)/float64(cost.Entries))
		}
	case checker.InconclusiveCost:
	}
	return []term.Cell{{Text: name}, {Tone: term.Strong, Text: cost.String()}, {Text: remark}}
}

func decimal(x float64) string { return strconv.FormatFloat(x, 'f', 2, 64) }

func (c costAnswer) tellAverages(out *term.Console) {
	out.Say(term.Strong, "== On average, in random runs (seed %d) ==", c.Seed)
	rows := [][]term.Cell{term.Row(term.Faint, "load", "messages per entry", "mean wait", "longest wait", "")}
	for _, a := range c.Averages {
		row := term.Row(term.Warning, string(a.Load), "-", "-", "-", a.Reason)
		if a.Figures != nil {
			row = term.Row(term.Plain, string(a.Load), decimal(a.MessagesPerEntry), decimal(a.MeanWait), decimal(a.LongestWait), "")
			if a.Refusals > 0 {
				row[len(row)-1].Text = fmt.Sprintf("includes the messages of %s, for %s", words.Count(a.Refusals, "refusal"), words.Count(a.Entries, "entry"))
			}
		}
		rows = append(rows, row)
	}
	out.Table("lrrrl", rows)
	out.Gap()
	out.Paragraph(term.Plain, "A wait runs from request to entry, and is counted in mean delays of one message.")
	if scope := c.Scopes[0].Scope; scope.PerNode != nil || scope.Requests > 1 || scope.Pipeline > 1 || scope.MaxClock > 0 {
		out.Paragraph(term.Plain, "In these runs, each client that has any request asks again and again, "+
			"one request at a time and with no bound on its clock.")
	}
}

func (c costAnswer) status() status {
	switch {
	case c.ModelError != nil || slices.ContainsFunc(c.Averages, func(a report.Average) bool { return a.Trouble == schedules.Fails }):
		return statusModelError
	case c.Worst.Kind == checker.InconclusiveCost || c.Best.Kind == checker.InconclusiveCost:
		return statusInconclusive
	}
	return statusOK
}
