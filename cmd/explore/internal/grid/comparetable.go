package grid

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/schedules"
)

var common = property.Names(property.BuiltIn())

// ownColumn stands for all the properties that are an algorithm's own.
const ownColumn = "its own"

// Table lays out the verdicts and the exact costs.
func (c *Comparison) Table() Table {
	const names = 3
	table := Table{Rows: c.rows(), Names: names, Given: c.given(c.scope, "network")}
	table.Notes = append([]string{Key(table.Rows), c.key()}, c.remarks()...)
	if c.Stopped != "" {
		table.Notes = append(table.Notes, c.Stopped)
	}
	return table
}

func (c *Comparison) given(s schedules.Scope, except ...string) Given {
	given := Given{Conditions: Conditions(s, except...)}
	for _, entry := range c.Entries {
		if entry.Refusal == "" {
			given.AddParameters(entry.algorithm)
		}
	}
	return given
}

// columns lists the properties that apply to any of the algorithms.
func (c *Comparison) columns() (columns []string) {
	for _, name := range append(slices.Clone(common), ownColumn) {
		applies := func(check *report.Check) bool { return check.Property(nameIn(check, name)).Applies() }
		if slices.ContainsFunc(c.Entries, func(e Entry) bool { return slices.ContainsFunc(e.checks, applies) }) {
			columns = append(columns, name)
		}
	}
	return columns
}

// rows has the heading, and then the rows of each algorithm.
func (c *Comparison) rows() [][]term.Cell {
	columns := c.columns()
	heading := slices.Concat([]string{"algorithm", "messages", "links"}, columns)
	rows := [][]term.Cell{term.Row(term.Faint, heading...)}
	for _, entry := range c.Entries {
		start := []term.Cell{{Tone: term.Strong, Text: entry.Name}, {Text: costText(entry.Cost)}}
		if entry.Refusal != "" {
			start[1] = term.Cell{Tone: term.Faint, Text: "cannot run"}
			rows = append(rows, append(start, make([]term.Cell, len(heading)-len(start))...))
		}
		for _, verdicts := range c.verdictRows(entry, columns) {
			rows = append(rows, append(start, verdicts...))
			start = make([]term.Cell, len(start))
		}
	}
	return rows
}

// verdictRows has the verdicts on each network, or one row where the two agree.
func (c *Comparison) verdictRows(entry Entry, columns []string) (rows [][]term.Cell) {
	for i, check := range entry.checks {
		row := term.Row(term.Plain, string(c.networks[i]))
		for _, column := range columns {
			row = append(row, Verdict(*check, nameIn(check, column), Detail{Sizes: true}))
		}
		rows = append(rows, row)
	}
	if len(rows) == 2 && slices.Equal(rows[0][1:], rows[1][1:]) {
		rows[0][0].Text = "both"
		return rows[:1]
	}
	return rows
}

func costText(cost *Cost) string {
	switch {
	case cost == nil:
		return "n/a"
	case cost.Best == cost.Worst || cost.Best.Kind != checker.ExactCost:
		return cost.Worst.String()
	}
	return fmt.Sprintf("%v to %v", cost.Best, cost.Worst)
}

// nameIn names the property that a column shows. Of an algorithm's own, that is the one with the weakest verdict.
func nameIn(check *report.Check, column string) string {
	if column != ownColumn {
		return column
	}
	own := slices.DeleteFunc(slices.Clone(check.Properties), func(p report.Property) bool { return slices.Contains(common, p.Name) })
	if len(own) == 0 {
		return ""
	}
	order := []checker.Verdict{checker.Violated, checker.Inconclusive, checker.Holds, checker.NotApplicable}
	return slices.MinFunc(own, func(a, b report.Property) int {
		return cmp.Or(slices.Index(order, a.Verdict)-slices.Index(order, b.Verdict), len(a.Scopes)-len(b.Scopes))
	}).Name
}

func (c *Comparison) key() string {
	const endless = "Only ∞ can show endless overtaking. "
	if CostUndefined(c.scope) != nil {
		return endless + "Messages are counted only for bounded requests and no faults."
	}
	return endless + fmt.Sprintf("Messages are per entry, from the best run to the worst, with %v.", c.scope)
}

func (c *Comparison) remarks() []string {
	var refusals []string
	var remarks Remarks
	for _, entry := range c.Entries {
		if entry.Refusal != "" && !slices.Contains(refusals, entry.Refusal+".") { // Many may refuse in the same words.
			refusals = append(refusals, entry.Refusal+".")
		}
		if entry.Cost != nil && entry.Cost.Scope.Nodes != c.scope.Nodes {
			remarks.Add("", entry.Name, fmt.Sprintf("Messages are counted with %d nodes, servers included.", entry.Cost.Scope.Nodes))
		}
		remarks.Add("", entry.Name, entry.remarks()...)
	}
	return append(refusals, remarks.Notes(0)...)
}

func (e Entry) remarks() (sentences []string) {
	if e.ModelError != "" {
		sentences = append(sentences, "It has a model error, which check shows: "+e.ModelError+".")
	}
	sentences = append(sentences, e.Warnings...)
	for _, check := range e.checks {
		sentences = append(sentences, Doubts(*check)...)
		if slices.ContainsFunc(check.Scopes, func(s report.Search) bool { return s.Cut > 0 && s.Scope.MaxClock == 0 }) {
			sentences = append(sentences, "The verdicts are within the algorithm's own bounds.")
		}
	}
	if stopped := Stopped(e.costStop()); stopped != "" {
		sentences = append(sentences, stopped)
	}
	return sentences
}
