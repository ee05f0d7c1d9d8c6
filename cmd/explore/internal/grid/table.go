package grid

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// A Table has rows of equal length, of which the first is the heading.
type Table struct {
	Rows [][]term.Cell
	// Names is how many of the first columns name a row.
	Names int
	// Given is what every cell depends on and no heading says. Each format writes it.
	Given Given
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

// AllNotes gives what stands under the table.
func (t Table) AllNotes() []string { return append(t.Given.sentences(), t.Notes...) }

// Text writes the table for a terminal. If it is too wide, it goes on below, with the names again and only the rows
// that have something to say there.
func (t Table) Text(out *term.Console) {
	room := out.TableWidth() - t.width(0, t.Names)
	columns := len(t.Rows[0])
	for first := t.Names; first < columns; {
		end := first + 1
		for end < columns && t.width(first, end+1) <= room {
			end++
		}
		var rows [][]term.Cell
		for _, group := range t.groups() {
			if first > t.Names && saysNothing(group, first, end) {
				continue
			}
			for _, row := range group {
				rows = append(rows, slices.Concat(row[:t.Names], row[first:end]))
			}
		}
		out.Table(strings.Repeat("l", len(rows[0])), rows)
		out.Gap()
		first = end
	}
	for _, note := range t.AllNotes() {
		out.Paragraph(term.Plain, note)
	}
}

// groups puts each row that has no name with the one above it.
func (t Table) groups() (groups [][][]term.Cell) {
	for _, row := range t.Rows {
		if row[0].Text != "" {
			groups = append(groups, nil)
		}
		last := len(groups) - 1
		groups[last] = append(groups[last], row)
	}
	return groups
}

func saysNothing(rows [][]term.Cell, first, end int) bool {
	for _, row := range rows {
		if slices.ContainsFunc(row[first:end], func(c term.Cell) bool { return c.Text != "" && c.Text != notApplicable }) {
			return false
		}
	}
	return true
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

// csv has no place for notes, so a last column holds what is given. The heading is in ASCII, which a spreadsheet reads
// alike in any encoding.
func (t Table) csv(w io.Writer) error {
	var records [][]string
	for i, row := range t.Rows {
		record := make([]string, len(row))
		for column, cell := range row {
			text := words.Printable(cell.Text)
			first, _ := utf8.DecodeRuneInString(text)
			if i == 0 {
				text = strings.NewReplacer("×", "x", "∞", "unbounded").Replace(text)
			} else if column < t.Names && !unicode.IsLetter(first) {
				text = "'" + text // A spreadsheet would otherwise take the name for a formula, a number or a date.
			}
			record[column] = text
		}
		records = append(records, record)
	}
	if len(t.Given.Conditions) > 0 || len(t.Given.Parameters) > 0 {
		records[0] = append(records[0], "given")
		for i := 1; i < len(records); i++ {
			records[i] = append(records[i], t.Given.of(t.Rows[i][0].Text))
		}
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
	for _, note := range t.AllNotes() {
		page.WriteString("- " + escape(note) + "\n")
	}
	_, err := io.WriteString(w, page.String())
	return err
}

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$#!]")

func escape(text string) string { return markup.ReplaceAllString(words.Printable(text), `\$0`) }
