package grid

import (
	"slices"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/schedules"
)

// Conditions gives the part of the scope to which each row adds its fault.
func (t *Tolerance) Conditions() []string {
	faultless := schedules.Scope(t.Rows[0].scope)
	if searches := t.Rows[0].Scopes; len(searches) > 0 {
		faultless = searches[0].Scope // It has its defaults filled in.
	}
	return Conditions(faultless)
}

// Table has a row for each fault, and a column for each property that applies in some row.
func (t *Tolerance) Table() Table {
	columns := t.columns()
	rows := [][]term.Cell{term.Row(term.Faint, append([]string{"fault"}, columns...)...)}
	var remarks Remarks
	searched := 0
	var immune Remarks
	for _, row := range t.Rows {
		cells := term.Row(term.Strong, row.label)
		for _, name := range columns {
			cells = append(cells, Verdict(row.check(), name, Detail{Sizes: true, Brackets: true}))
		}
		rows = append(rows, cells)
		if row.Inapplicable != "" {
			immune.Add("", row.Name, row.Inapplicable)
			continue
		}
		searched++
		shown := row.check()
		shown.Properties = slices.DeleteFunc(slices.Clone(shown.Properties), func(p report.Property) bool { return !slices.Contains(columns, p.Name) })
		remarks.Add("", row.Name, slices.Concat(Failure(shown), shown.Warnings, Doubts(shown))...)
		remarks.AddCaveats("", row.Name, shown)
	}
	table := Table{Rows: rows, Names: 1, Given: Given{Lead: "Each row adds its fault, and no other, to", Conditions: t.Conditions()}}
	table.Given.AddParameters(t.algorithm)
	table.Notes = slices.Concat([]string{Key(rows)}, immune.Notes(0), remarks.Notes(searched))
	if t.Stopped != "" {
		table.Notes = append(table.Notes, t.Stopped)
	}
	return table
}

// worthAColumn leaves out a property that nobody asked for and no row decides. It may not even apply.
func worthAColumn(p report.Property) bool { return p.Decided() || p.InDoubt() }

func (t *Tolerance) columns() []string {
	var all, applying []string
	for _, p := range t.Rows[0].Properties {
		all = append(all, p.Name)
		if slices.ContainsFunc(t.Rows, func(r *Row) bool { return worthAColumn(r.Property(p.Name)) }) {
			applying = append(applying, p.Name)
		}
	}
	if applying == nil {
		return all
	}
	return applying
}
