package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A column is one scope and one value of each parameter, with the outcomes of each algorithm in it: one for each seed.
type column struct {
	scope    schedules.Scope
	varied   string
	label    string
	outcomes map[string][]*Outcome
}

// Table has a column for each scope, and a row for each property or cost of each algorithm.
func (s *Sweep) Table() grid.Table {
	columns, shared := s.columns()
	heading := []string{"algorithm", "property"}
	if s.Command == Cost {
		heading[1] = "messages"
	}
	for _, c := range columns {
		heading = append(heading, c.label)
	}
	t := grid.Table{Rows: [][]term.Cell{term.Row(term.Faint, heading...)}, Names: 2, Given: s.given}
	t.Given.Conditions = shared
	for _, algorithm := range s.algorithms {
		for _, name := range s.rowNames(algorithm) {
			row := []term.Cell{{Tone: term.Strong, Text: algorithm.Name()}, {Text: name}}
			for _, c := range columns {
				row = append(row, s.cell(c.outcomes[algorithm.Name()], name))
			}
			t.Rows = append(t.Rows, row)
		}
	}
	t.Notes = s.notes(t.Rows, columns)
	return t
}

// columns groups the jobs by scope and parameters. A label names the size and whatever varies; shared names the rest.
func (s *Sweep) columns() (columns []*column, shared []string) {
	byID := map[string]*column{}
	for _, o := range s.Jobs {
		id := digest(o.Scope) + o.varied
		if byID[id] == nil {
			byID[id] = &column{scope: o.Scope, varied: o.varied, label: grid.Size(o.Scope), outcomes: map[string][]*Outcome{}}
			columns = append(columns, byID[id])
		}
		byID[id].outcomes[o.Algorithm] = append(byID[id].outcomes[o.Algorithm], o)
	}
	for _, field := range scope.Fields {
		first := grid.Condition(field, columns[0].scope)
		if slices.ContainsFunc(columns, func(c *column) bool { return grid.Condition(field, c.scope) != first }) {
			for _, c := range columns {
				c.extend(bareValues.Replace(grid.Condition(field, c.scope)))
			}
		} else if first != "" {
			shared = append(shared, first)
		}
	}
	for _, c := range columns {
		c.extend(c.varied)
	}
	return columns, shared
}

// bareValues drops the names of the fields whose values speak for themselves.
var bareValues = strings.NewReplacer("network ", "", "topology ", "")

func (c *column) extend(words string) { c.label = strings.TrimSpace(c.label + " " + words) }

// The rows of a table of costs, besides one for each load.
const (
	worstRow = "worst"
	bestRow  = "best"
)

// rowNames leaves out a property that applies in none of the scopes.
func (s *Sweep) rowNames(algorithm model.Algorithm) (names []string) {
	if s.Command == Cost {
		names = []string{worstRow, bestRow}
		for _, load := range grid.Loads {
			names = append(names, loadRow(load))
		}
		return names
	}
	applying := map[string]bool{}
	names = property.Names(property.All(machine.Of(algorithm)))
	for _, o := range s.Jobs {
		for _, p := range o.Properties {
			if o.Algorithm != algorithm.Name() || !p.Applies() {
				continue
			}
			applying[p.Name] = true
			if !slices.Contains(names, p.Name) { // Only some values of the parameters give the algorithm this property.
				names = append(names, p.Name)
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !applying[name] })
	if len(names) == 0 {
		return []string{"any"}
	}
	return names
}

func loadRow(load schedules.Load) string { return string(load) + " load" }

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
	case !outcomes[0].Property(row).Applies():
		return term.Cell{Tone: term.Faint, Text: "n/a"}
	case s.Command == Simulate:
		return sighting(outcomes, row)
	}
	return grid.Verdict(outcomes[0].check(), row, grid.Detail{Brackets: true})
}

func (s *Sweep) violation(violated []*Outcome, seeds int, row string) term.Cell {
	cell := grid.Verdict(violated[0].check(), row, grid.Detail{Brackets: seeds == 1})
	if seeds > 1 {
		cell.Text += fmt.Sprintf(" (%d of %d seeds)", len(violated), seeds)
	}
	if slices.ContainsFunc(s.Smallest, func(b Break) bool { return b.outcome == violated[0] && b.Property == row }) {
		cell.Text += " *"
	}
	return cell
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
