package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid/cost"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid/table"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A column is one scope, with the outcomes of each algorithm in it: one for each seed.
type column struct {
	scope    schedules.Scope
	label    string
	outcomes map[string][]*Outcome
}

// Table has a column for each scope, and a row for each property or cost of each algorithm.
func (s *Sweep) Table() table.Table {
	columns, shared := s.columns()
	heading := []string{"algorithm", "property"}
	if s.Command == Cost {
		heading[1] = "messages"
	}
	for _, c := range columns {
		heading = append(heading, c.label)
	}
	t := table.Table{Rows: [][]term.Cell{term.Row(term.Faint, heading...)}, Names: 2, Notes: s.notes(columns, shared)}
	for _, algorithm := range s.algorithms {
		for _, name := range s.rowNames(algorithm) {
			row := []term.Cell{{Tone: term.Strong, Text: algorithm.Name()}, {Text: name}}
			for _, c := range columns {
				row = append(row, s.cell(c.outcomes[algorithm.Name()], name))
			}
			t.Rows = append(t.Rows, row)
		}
	}
	return t
}

// columns groups the jobs by scope. A label names the size and the fields that vary; shared names the other fields.
func (s *Sweep) columns() (columns []*column, shared []string) {
	byID := map[string]*column{}
	for _, o := range s.Jobs {
		id := digest(o.Scope)
		if byID[id] == nil {
			byID[id] = &column{o.Scope, table.Size(o.Scope), map[string][]*Outcome{}}
			columns = append(columns, byID[id])
		}
		byID[id].outcomes[o.Algorithm] = append(byID[id].outcomes[o.Algorithm], o)
	}
	usual, _ := scope.Scope{}.Normal()
	for _, field := range scope.Fields {
		text := func(c *column) string { return field.Text(scope.Scope(c.scope)) }
		varies := slices.ContainsFunc(columns, func(c *column) bool { return text(c) != text(columns[0]) })
		if field.Flag == "nodes" || field.Flag == "requests" || field.Flag == "pipeline" && !slices.ContainsFunc(columns, deepPipeline) {
			continue
		}
		for i, c := range columns {
			name := field.Flag + " " + text(c)
			if field.Flag == "network" || field.Flag == "topology" {
				name = text(c)
			} else if text(c) == field.Text(usual) {
				continue
			}
			if varies {
				c.label += " " + name
			} else if i == 0 {
				shared = append(shared, field.Flag+" "+text(c))
			}
		}
	}
	return columns, shared
}

// deepPipeline reports whether the "p" of a size would leave the reader guessing.
func deepPipeline(c *column) bool { return c.scope.Pipeline > 2 }

// The rows of a table of costs, besides one for each load.
const (
	worstRow = "worst"
	bestRow  = "best"
)

// rowNames leaves out a property that applies in none of the scopes.
func (s *Sweep) rowNames(algorithm model.Algorithm) (names []string) {
	if s.Command == Cost {
		names = []string{worstRow, bestRow}
		for _, load := range cost.Loads {
			names = append(names, loadRow(load))
		}
		return names
	}
	for _, name := range property.Names(property.All(machine.Of(algorithm))) {
		if slices.ContainsFunc(s.Jobs, func(o *Outcome) bool { return o.Algorithm == algorithm.Name() && applies(o.Property(name)) }) {
			names = append(names, name)
		}
	}
	if names == nil {
		return []string{"any"}
	}
	return names
}

func loadRow(load schedules.Load) string { return string(load) + " load" }

func applies(p report.Property) bool { return p.Verdict != "" && p.Verdict != checker.NotApplicable }

// cell sums up the outcomes of one algorithm in one scope.
func (s *Sweep) cell(outcomes []*Outcome, row string) term.Cell {
	violated := slices.DeleteFunc(slices.Clone(outcomes), func(o *Outcome) bool { return o.Property(row).Verdict != checker.Violated })
	failed := slices.IndexFunc(outcomes, func(o *Outcome) bool { return o.Failure != "" })
	switch {
	case outcomes == nil:
		return term.Cell{}
	case len(violated) > 0:
		return s.violation(violated, len(outcomes), row)
	case failed >= 0 && outcomes[failed].Failure == Refused:
		return term.Cell{Tone: term.Faint, Text: "cannot run"}
	case failed >= 0:
		return term.Cell{Tone: term.Warning, Text: strings.ReplaceAll(string(outcomes[failed].Failure), "-", " ")}
	case slices.ContainsFunc(outcomes, func(o *Outcome) bool { return o.ModelError != nil }):
		return term.Cell{Tone: term.Bad, Text: "model error"}
	case s.Command == Cost:
		return costCell(outcomes[0].Cost, row)
	case !applies(outcomes[0].Property(row)):
		return term.Cell{Tone: term.Faint, Text: "n/a"}
	case s.Command == Simulate:
		return sighting(outcomes, row)
	}
	o := outcomes[0]
	verdict := o.Property(row).Verdict
	if verdict == checker.Holds && (o.Cut > 0 || o.Warnings != nil) {
		return term.Cell{Tone: term.Warning, Text: "holds (caveat)"}
	}
	return term.Cell{Tone: table.Tones[verdict], Text: string(verdict)}
}

func (s *Sweep) violation(violated []*Outcome, seeds int, row string) term.Cell {
	text := string(checker.Violated)
	switch run := violated[0].Property(row).Run; {
	case seeds > 1:
		text += fmt.Sprintf(" (%d of %d seeds)", len(violated), seeds)
	case run != nil:
		text += " " + table.Length(run)
	}
	if slices.ContainsFunc(s.Smallest, func(b Break) bool { return b.outcome == violated[0] && b.Property == row }) {
		text += " *"
	}
	return term.Cell{Tone: term.Bad, Text: text}
}

// sighting is the cell of a property that no random run broke.
func sighting(outcomes []*Outcome, row string) term.Cell {
	switch {
	case slices.ContainsFunc(outcomes, func(o *Outcome) bool { return o.Property(row).Verdict == checker.Verdict(schedules.Reached) }):
		return term.Cell{Tone: term.Good, Text: string(schedules.Reached)}
	case slices.ContainsFunc(outcomes, func(o *Outcome) bool { return o.Limited }):
		return term.Cell{Tone: term.Warning, Text: "stopped"}
	}
	return term.Cell{Text: "not seen"}
}

// costCell gives decimals, because a spreadsheet would read 10/3 as a date.
func costCell(c *Costs, row string) term.Cell {
	decimal := func(x float64) term.Cell { return term.Cell{Text: strconv.FormatFloat(x, 'f', 2, 64)} }
	for _, average := range c.Averages {
		if row == loadRow(average.Load) && average.Figures != nil {
			return decimal(average.MessagesPerEntry)
		} else if row == loadRow(average.Load) {
			return term.Cell{Tone: term.Warning, Text: string(average.Trouble)}
		}
	}
	exact := c.Worst
	if row == bestRow {
		exact = c.Best
	}
	if exact.Kind != checker.ExactCost {
		return term.Cell{Tone: term.Warning, Text: exact.String()}
	}
	return decimal(float64(exact.Messages) / float64(cmp.Or(exact.Entries, 1)))
}
