package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid/table"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/schedules"
)

// tell puts the summary last, so that it is what stays on the screen.
func (c checkAnswer) tell(out *term.Console) error {
	if err := tellRuns(out, c.algorithm, c.Findings); err != nil {
		return err
	}
	for _, s := range c.Scopes {
		tellStats(out, s)
	}
	out.Say(term.Strong, "== Summary for %s ==", c.Algorithm)
	tellSearches(out, c.Scopes, c.ModelError != nil)
	out.Gap()
	tellVerdicts(out, c.Findings, func(p report.Property) string { return c.covers(p) + c.unfinished(p) }, slices.Concat(propertyNotes(c.Findings, doubts), c.stops()))
	return nil
}

// doubts gives the reason why a property is inconclusive. It is long, and often shared, so it goes under the table.
func doubts(p report.Property) []string {
	if p.Verdict != checker.Inconclusive {
		return nil
	}
	return []string{p.Reason}
}

// stops says why searches stopped, where no inconclusive verdict says so already. Of the rungs that were given up, it
// explains only the lowest with unbounded requests, because what grows there may have no end.
func (c checkAnswer) stops() (notes []string) {
	unbounded := slices.IndexFunc(c.Scopes, func(s report.Search) bool { return s.Scope.Requests == schedules.Unbounded })
	for i, s := range c.Scopes {
		told := slices.ContainsFunc(c.Properties, func(p report.Property) bool {
			return p.Verdict == checker.Inconclusive && p.Run == nil && sameScope(*p.Scope, s.Scope)
		})
		if s.Cause == "" || told || s.GaveUp && i != unbounded {
			continue
		}
		if len(c.Scopes) > 1 {
			s.Stopped = fmt.Sprintf("Scope %d: %s", i+1, s.Stopped)
		}
		notes = append(notes, s.Stopped)
	}
	return notes
}

func (c checkAnswer) covers(p report.Property) string {
	switch {
	case p.Verdict == checker.Violated && p.Run != nil:
		return fmt.Sprintf("%s, with %v", length(p.Run), p.Trace.Scope)
	case p.Verdict == checker.Violated: // Only a Reachable state is violated without a run, or holds with a reason.
		return "reached in no run of " + c.refer(p.Scopes)
	case p.Verdict == checker.Holds && p.Reason != "":
		return fmt.Sprintf("in some run of %s. %s", c.refer(p.Scopes), p.Reason)
	case p.Verdict == checker.Holds:
		return "in every run of " + c.refer(p.Scopes)
	case p.Verdict == checker.Inconclusive:
		return "see below"
	}
	return p.Reason
}

// unfinished names the rungs that a verdict does not cover, and what kept growing in them. A rung may have been given
// up because the property fails there, so this belongs on the verdict's own line.
func (c checkAnswer) unfinished(p report.Property) string {
	if len(p.Unfinished) == 0 {
		return ""
	}
	var scopes []schedules.Scope
	var sizes []string
	growth := ""
	for _, rung := range p.Unfinished {
		scopes, sizes = append(scopes, rung.Scope), append(sizes, table.Size(rung.Scope))
		if len(rung.Growing) > 0 {
			growth += fmt.Sprintf(". Still growing in %s: %s", table.Size(rung.Scope), strings.Join(rung.Growing, "; "))
		}
	}
	if len(scopes) == 1 {
		return "; gave up on " + c.refer(scopes) + growth
	}
	return fmt.Sprintf("; gave up on %s (%s)%s", c.refer(scopes), words.List(sizes), growth)
}

// refer names one scope in words, and several by their numbers in the table of searches.
func (c checkAnswer) refer(scopes []schedules.Scope) string {
	if len(scopes) == 1 {
		return scopes[0].String()
	}
	var numbers []int
	for i, s := range c.Scopes {
		if slices.ContainsFunc(scopes, func(scope schedules.Scope) bool { return sameScope(scope, s.Scope) }) {
			numbers = append(numbers, i+1)
		}
	}
	if last := len(numbers) - 1; last > 1 && numbers[last]-numbers[0] == last {
		return fmt.Sprintf("scopes %d to %d", numbers[0], numbers[last])
	}
	return english.PluralWord(len(numbers), "scope", "") + " " + words.List(numbers)
}

// tellSearches writes a line for each search. If a model error was met, it ended the last.
func tellSearches(out *term.Console, searches []report.Search, failed bool) {
	rows := [][]term.Cell{term.Row(term.Faint, "scope", "states", "transitions", "searched")}
	for i, s := range searches {
		scope := s.Scope.String()
		if len(searches) > 1 {
			scope = fmt.Sprintf("%d. %s", i+1, scope)
		}
		searched := extent(s, failed && i == len(searches)-1)
		rows = append(rows, term.Row(term.Plain, scope, humanize.Comma(s.States), humanize.Comma(s.Transitions), searched))
	}
	out.Table("lrrl", rows)
}

// extent says how much of the scope was searched.
func extent(s report.Search, failed bool) string {
	var extent string
	switch {
	case s.Complete && s.Cause != "": // Every state was found, but a limit stopped the analysis of the graph.
		extent = "all, not fully judged"
	case s.Complete:
		extent = "all"
	case s.GaveUp:
		extent = fmt.Sprintf("gave up at depth %d", s.Depth)
	case s.Cause != "" || failed:
		extent = fmt.Sprintf("stopped at depth %d", s.Depth)
	default:
		extent = fmt.Sprintf("depth %d was enough", s.Depth)
	}
	if s.Reduction != "" {
		extent += ", reduced"
	}
	if s.Cut > 0 {
		extent += fmt.Sprintf(", %s cut", words.Count(s.Cut, "step"))
	}
	return extent
}

func tellStats(out *term.Console, s report.Search) {
	if s.Stats == nil {
		return
	}
	out.Say(term.Strong, "== Statistics for %v ==", s.Scope)
	var entries []report.Count
	for node, count := range s.Stats.Entries {
		entries = append(entries, report.Count{Name: "node " + strconv.Itoa(node), Count: count})
	}
	rows := slices.Concat(
		countRows("entries", "transitions", entries),
		countRows("steps", "transitions", s.Stats.Steps),
		countRows("variables", "distinct values", s.Stats.Variables),
	)
	out.Table("lr", rows)
	out.Gap()
}

func countRows(heading, unit string, counts []report.Count) [][]term.Cell {
	rows := [][]term.Cell{term.Row(term.Faint, heading, unit)}
	for _, count := range counts {
		rows = append(rows, term.Row(term.Plain, "  "+count.Name, humanize.Comma(count.Count)))
	}
	return rows
}
