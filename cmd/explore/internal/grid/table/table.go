// Package table writes a table of results, with notes under it, for a terminal, as Markdown or as CSV.
package table

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A Table has rows of equal length, of which the first is the heading.
type Table struct {
	Rows [][]term.Cell
	// Names is how many of the first columns name a row.
	Names int
	Notes []string
}

// Write writes the table as "csv", as "markdown", or else as text.
func (t Table) Write(out *term.Console, format string) error {
	switch format {
	case "csv":
		return t.csv(out)
	case "markdown":
		return t.Markdown(out)
	}
	t.Text(out)
	return nil
}

// Text writes the table for a terminal. If the table has Names and is too wide, it goes on below, with the names again.
func (t Table) Text(out *term.Console) {
	for first, end := t.Names, 0; first < len(t.Rows[0]); first = end {
		room := cmp.Or(out.Width(), 160) - t.width(0, t.Names)
		for end = first + 1; end < len(t.Rows[0]) && (t.Names == 0 || t.width(first, end+1) < room); {
			end++
		}
		var rows [][]term.Cell
		for _, row := range t.Rows {
			rows = append(rows, slices.Concat(row[:t.Names], row[first:end]))
		}
		out.Table(strings.Repeat("l", len(rows[0])), rows)
		out.Gap()
	}
	for _, note := range t.Notes {
		out.Paragraph(term.Plain, note)
	}
}

// width gives the room that some columns take, with the two spaces before each.
func (t Table) width(first, end int) (total int) {
	for column := first; column < end; column++ {
		widest := 0
		for _, row := range t.Rows {
			widest = max(widest, runewidth.StringWidth(words.Printable(row[column].Text)))
		}
		total += widest + 2
	}
	return total
}

// csv leaves out the notes. The heading is in ASCII, which a spreadsheet reads alike in any encoding.
func (t Table) csv(w io.Writer) error {
	var records [][]string
	for i, row := range t.Rows {
		record := make([]string, len(row))
		for column, cell := range row {
			text := words.Printable(cell.Text)
			if first, _ := utf8.DecodeRuneInString(text); i == 0 {
				text = strings.NewReplacer("×", "x", "∞", "unbounded").Replace(text)
			} else if column < t.Names && !unicode.IsLetter(first) {
				text = "'" + text // A spreadsheet would otherwise take the name for a formula, a number or a date.
			}
			record[column] = text
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}

// Markdown writes the table in GitHub's Markdown.
func (t Table) Markdown(w io.Writer) error {
	var page strings.Builder
	for i, row := range t.Rows {
		for _, cell := range row {
			text := escape(cell.Text)
			if cell.Tone == term.Bad {
				text = "**" + text + "**"
			}
			page.WriteString("| " + text + " ")
		}
		page.WriteString("|\n")
		if i == 0 {
			page.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	page.WriteString("\n")
	for _, note := range t.Notes {
		page.WriteString("- " + escape(note) + "\n")
	}
	_, err := io.WriteString(w, page.String())
	return err
}

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$#!]")

func escape(text string) string { return markup.ReplaceAllString(words.Printable(text), `\$0`) }

// Tones has the tone of each verdict.
var Tones = map[checker.Verdict]term.Tone{
	checker.Holds: term.Good, checker.Violated: term.Bad, checker.Inconclusive: term.Warning, checker.NotApplicable: term.Faint,
}

// Verdict gives a cell with a verdict and the sizes that it rests on: those with most requests and with most nodes.
func Verdict(p report.Property) term.Cell {
	cell := term.Cell{Tone: Tones[p.Verdict], Text: string(p.Verdict)}
	if p.Verdict == checker.NotApplicable || p.Verdict == "" {
		cell.Text = "n/a"
	} else if len(p.Scopes) > 0 {
		sizes := []string{Size(slices.MaxFunc(p.Scopes, report.ByRequests)), Size(*p.Scope)}
		cell.Text += " " + strings.Join(slices.Compact(sizes), " ")
	}
	return cell
}

// Length gives the steps of a counterexample in brackets.
func Length(run *report.Run) string {
	if run.LoopStart > 0 {
		return "(loop)"
	}
	return fmt.Sprintf("(%d)", run.Steps)
}

// SizeKey explains what Size gives.
const SizeKey = "3×1 is 3 nodes, servers included, with 1 request for each client; ∞ is any number of requests; p is pipelined."

// Size gives the size of a scope in short, as in 3×1, 2×∞, 2×[2,1] or 2×2p.
func Size(s schedules.Scope) string {
	requests := scope.Scope(s).RequestsText()
	if s.Requests == schedules.Unbounded {
		requests = "∞"
	} else if s.PerNode != nil {
		requests = "[" + requests + "]"
	}
	if s.Pipeline > 1 {
		requests += "p"
	}
	return fmt.Sprintf("%d×%s", s.Nodes, requests)
}
