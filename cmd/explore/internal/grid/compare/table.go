package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid/cost"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid/table"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/report"
)

var common = property.Names(property.BuiltIn())

// columns lists the built-in properties that any of the algorithms promises.
func (c *Comparison) columns() []string {
	return slices.DeleteFunc(slices.Clone(common), func(name string) bool {
		return !slices.ContainsFunc(c.Entries, func(e Entry) bool { return e.checks != nil && e.checks[0].Property(name).Verdict != "" })
	})
}

// Table lays out the verdicts and the exact costs.
func (c *Comparison) Table() table.Table { return table.Table{Rows: c.rows(), Notes: c.notes()} }

// rows has the heading, and then the rows of each algorithm.
func (c *Comparison) rows() [][]term.Cell {
	heading := slices.Concat([]string{"algorithm", "messages", "links"}, c.columns(), []string{"its own"})
	rows := [][]term.Cell{term.Row(term.Faint, heading...)}
	for _, entry := range c.Entries {
		row := []term.Cell{{Tone: term.Strong, Text: entry.Name}, {Text: costText(entry.Cost)}}
		if entry.Refusal != "" {
			row[1] = term.Cell{Tone: term.Faint, Text: "cannot run"}
			rows = append(rows, append(row, make([]term.Cell, len(heading)-len(row))...))
		}
		for _, verdicts := range c.verdictRows(entry) {
			rows, row = append(rows, append(row, verdicts...)), make([]term.Cell, 2)
		}
	}
	return rows
}

// verdictRows has the verdicts on each network, or one row where the two agree.
func (c *Comparison) verdictRows(entry Entry) (rows [][]term.Cell) {
	for i, check := range entry.checks {
		row := term.Row(term.Plain, string(c.networks[i]))
		for _, name := range c.columns() {
			row = append(row, table.Verdict(check.Property(name)))
		}
		rows = append(rows, append(row, table.Verdict(weakestOwn(check))))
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

// weakestOwn picks the result that speaks for all of an algorithm's own properties.
func weakestOwn(check *report.Check) report.Property {
	order := []checker.Verdict{checker.Violated, checker.Inconclusive, checker.Holds, checker.NotApplicable}
	own := slices.DeleteFunc(slices.Clone(check.Properties), func(r report.Property) bool { return slices.Contains(common, r.Name) })
	return slices.MinFunc(append(own, report.Property{Verdict: checker.NotApplicable}), func(a, b report.Property) int {
		return cmp.Or(slices.Index(order, a.Verdict)-slices.Index(order, b.Verdict), len(a.Scopes)-len(b.Scopes))
	})
}

func (c *Comparison) notes() []string {
	notes := []string{
		table.SizeKey,
		"A violation names the first scope that shows it. \"holds\" names those with most requests and most nodes " +
			"that were searched to the end, and says nothing of larger ones. Only ∞ can show endless overtaking.",
		"\"both\" is fifo and reorder alike. \"n/a\" does not apply, or is not promised. \"its own\" is the weakest verdict on the algorithm's own invariants.",
	}
	if cost.Undefined(c.scope) == nil {
		notes = append(notes, fmt.Sprintf("Messages: per entry, from the best run to the worst, with %v.", c.scope))
	} else {
		notes = append(notes, fmt.Sprintf("Messages are counted only for bounded requests and no faults, and the scope is %v.", c.scope))
	}
	if c.scope.MaxClock > 0 {
		notes = append(notes, fmt.Sprintf("Every verdict is up to clock %d.", c.scope.MaxClock))
	}
	if c.Stopped != "" {
		notes = append(notes, c.Stopped)
	}
	for _, entry := range c.Entries {
		if entry.Cost != nil && entry.Cost.Scope.Nodes != c.scope.Nodes {
			notes = append(notes, fmt.Sprintf("%s: Its messages are counted with %d nodes, servers included.", entry.Name, entry.Cost.Scope.Nodes))
		}
		for _, note := range entry.notes() {
			if !slices.Contains(notes, note) { // Many algorithms may refuse a scope in the same words.
				notes = append(notes, note)
			}
		}
	}
	return notes
}

func (e Entry) notes() (notes []string) {
	if e.Refusal != "" {
		notes = append(notes, e.Refusal+".")
	}
	if e.ModelError != "" {
		notes = append(notes, fmt.Sprintf("%s has a model error, which check shows: %s", e.Name, e.ModelError))
	}
	for _, warning := range e.Warnings {
		notes = append(notes, e.Name+": "+warning)
	}
	cut := func(r *report.Check) bool {
		return slices.ContainsFunc(r.Scopes, func(s report.Search) bool { return s.Cut > 0 && s.Scope.MaxClock == 0 })
	}
	if slices.ContainsFunc(e.checks, cut) {
		notes = append(notes, fmt.Sprintf("The verdicts on %s are within its own bounds.", e.Name))
	}
	return notes
}
