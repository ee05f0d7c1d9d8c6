package tolerance

import (
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid/table"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/report"
)

// Table has a row for each fault, and a column for each property that applies when there is none.
func (t *Tolerance) Table() table.Table {
	heading := []string{"fault"}
	for _, p := range t.Rows[0].Properties {
		if p.Verdict != checker.NotApplicable {
			heading = append(heading, p.Name)
		}
	}
	rows := [][]term.Cell{term.Row(term.Faint, heading...)}
	for _, row := range t.Rows {
		cells := term.Row(term.Strong, row.label)
		for _, name := range heading[1:] {
			cells = append(cells, row.cell(row.Property(name)))
		}
		rows = append(rows, cells)
	}
	return table.Table{Rows: rows, Notes: t.notes()}
}

func (r *Row) cell(p report.Property) term.Cell {
	cell := table.Verdict(p)
	switch {
	case p.Verdict == checker.Violated && p.Run != nil:
		cell.Text += " " + table.Length(p.Run)
	case p.Verdict == checker.Holds && r.hasCaveat():
		cell.Tone, cell.Text = term.Warning, cell.Text+" (caveat)"
	case p.Verdict == checker.Inconclusive && r.ModelError != nil:
		cell.Tone, cell.Text = term.Bad, "model error"
	}
	return cell
}

func (r *Row) hasCaveat() bool {
	return r.Warnings != nil || slices.ContainsFunc(r.Scopes, func(s report.Search) bool { return s.Cut > 0 })
}

func (t *Tolerance) notes() []string {
	notes := []string{
		table.SizeKey,
		`A violation names the first scope that shows it, and its steps. "holds" names the scopes with most requests and most nodes ` +
			"that were searched to the end. It says nothing of larger ones, of more faults, or of two kinds together.",
	}
	var order []string
	about := map[string][]string{}
	for _, row := range t.Rows {
		for _, sentence := range row.remarks() {
			if about[sentence] == nil {
				order = append(order, sentence)
			}
			about[sentence] = append(about[sentence], row.Name)
		}
	}
	for _, sentence := range order {
		if names := slices.Compact(about[sentence]); len(names) < len(t.Rows) {
			sentence = words.List(names) + ": " + sentence
		}
		notes = append(notes, sentence)
	}
	return notes
}

// remarks says what a row's cells leave unsaid.
func (r *Row) remarks() []string {
	switch {
	case r.Inapplicable != "":
		return []string{r.Inapplicable}
	case r.ModelError != nil:
		return []string{"Model error: " + r.ModelError.Reason + "."}
	}
	sentences := slices.Clone(r.Warnings)
	for _, p := range r.Properties {
		for _, note := range p.Notes {
			if p.Verdict == checker.Holds && !slices.Contains(r.Warnings, note) {
				sentences = append(sentences, p.Name+": "+note)
			}
		}
		if p.Verdict != checker.Inconclusive {
			continue
		}
		if last := r.Scopes[len(r.Scopes)-1]; len(r.Scopes) == 1 && last.Cause == checker.StateLimit {
			sentences = append(sentences, fmt.Sprintf("The search of %s stopped at its cap on states: raise --max-states to go on.", table.Size(last.Scope)))
		} else {
			sentences = append(sentences, p.Reason)
		}
	}
	return sentences
}
