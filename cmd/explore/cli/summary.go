package cli

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/report"
)

// tell puts the verdicts last, so that they are what stays on the screen.
func (c checkAnswer) tell(out *term.Console) error {
	if err := c.tellRuns(out, c.Findings); err != nil {
		return err
	}
	for _, s := range c.Scopes {
		tellStats(out, s)
	}
	out.Say(term.Strong, "== Summary for %s ==", c.title())
	if c.verbose || c.config.Full || c.config.Stats { // The counts are what --full is for.
		tellSearches(out, c.Scopes, c.ModelError != nil)
		out.Gap()
	}
	notes := slices.Concat(propertyNotes(c.Findings, c.notesOn), c.stops(), c.Notes)
	for _, note := range notes {
		out.Paragraph(term.Plain, note)
	}
	rungs := c.givenUp()
	if rungs != nil {
		out.Offer(term.Warning, givenUpSentence(rungs)+" Go on:", c.self.Command(c.further(rungs)...))
	}
	summariseModelError(out, c.ModelError)
	if len(notes) > 0 || rungs != nil || c.ModelError != nil {
		out.Gap()
	}
	tellVerdicts(out, c.Findings, c.covers)
	return nil
}

// title names the algorithm and, on the ladder, the part of the scope that the verdicts' own lines leave out.
func (c checkAnswer) title() string {
	if !c.onLadder() || len(c.Scopes) == 0 {
		return label(c.algorithm)
	}
	first := c.Scopes[0].Scope
	conditions := append([]string{string(first.Network) + " links"}, grid.Unusual(grid.Conditions(first, "network"))...)
	return label(c.algorithm) + ", with " + words.List(conditions)
}

// notesOn gives why a verdict is inconclusive, and what one that holds does not cover. The rest is on request.
func (c checkAnswer) notesOn(p report.Property) (notes []string) {
	toldByOthers := !c.verbose && (p.Unasked && c.InDoubt() || c.repeatsStop(p))
	if p.Verdict == checker.Inconclusive && c.ModelError == nil && !toldByOthers {
		notes = append(notes, p.Reason)
	}
	if p.Run == nil || c.verbose { // A story says for itself whether a shorter run may exist.
		notes = append(notes, p.Notes...)
	}
	if c.verbose {
		notes = append(notes, reduction(p)...)
	}
	return notes
}

// repeatsStop reports whether a property's search met the same limit as an earlier one's, and differs only in its figures.
// On the ladder, each reason also says where its own property holds.
func (c checkAnswer) repeatsStop(p report.Property) bool {
	cause := c.StopOf(p)
	if cause == "" || c.onLadder() {
		return false
	}
	first := slices.IndexFunc(c.Properties, func(other report.Property) bool { return other.InDoubt() && c.StopOf(other) == cause })
	return first >= 0 && c.Properties[first].Reason != p.Reason
}

func reduction(p report.Property) []string {
	switch p.Reduction {
	case "":
		return nil
	case report.ByPairs:
		return []string{"Decided by a proof by pairs, which --full turns off."}
	}
	return []string{fmt.Sprintf("Decided under a reduction (%s), which --full turns off.", p.Reduction)}
}

// stops says why searches stopped, where no inconclusive verdict says so already. Of the rungs that were given up, it
// explains on request those in which something kept growing.
func (c checkAnswer) stops() (notes []string) {
	for _, s := range c.Scopes {
		told := slices.ContainsFunc(c.Properties, func(p report.Property) bool {
			return p.Verdict == checker.Inconclusive && p.Run == nil && report.SameScope(*p.Scope, s.Scope)
		})
		if s.Cause == "" || told || s.GaveUp && (!c.verbose || s.Growing == nil) {
			continue
		}
		if c.onLadder() {
			s.Stopped = grid.Size(s.Scope) + ": " + s.Stopped
		}
		notes = append(notes, s.Stopped)
	}
	return notes
}

// tellSearches writes a line for each search. If a model error was met, it ended the last.
func tellSearches(out *term.Console, searches []report.Search, failed bool) {
	rows := [][]term.Cell{term.Row(term.Faint, "scope", "states", "transitions", "searched")}
	for i, s := range searches {
		searched := extent(s, failed && i == len(searches)-1)
		rows = append(rows, term.Row(term.Plain, s.Scope.String(), humanize.Comma(s.States), humanize.Comma(s.Transitions), searched))
	}
	out.Table("lrrl", rows)
}

// extent says how much of the scope was searched.
func extent(s report.Search, failed bool) string {
	var extent string
	switch {
	case s.Reduction == report.ByPairs:
		return "proved, from the states of single nodes and pairs"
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
