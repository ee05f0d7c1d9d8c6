package grid

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/schedules"
)

// Tones has the tone of each verdict.
var Tones = map[checker.Verdict]term.Tone{
	checker.Holds: term.Good, checker.Violated: term.Bad, checker.Inconclusive: term.Warning, checker.NotApplicable: term.Faint,
}

// notApplicable is the text of a cell that has no verdict, and needs none.
const notApplicable = "n/a"

// Detail chooses what a cell says besides its verdict.
type Detail struct {
	// Sizes are those that the verdict rests on: the ones with most requests and with most nodes.
	Sizes bool
	// Brackets hold the steps of a counterexample, or mark a "holds" that has a caveat.
	Brackets bool
}

// Verdict gives the cell of one property of a check.
func Verdict(check report.Check, name string, detail Detail) term.Cell {
	p := check.Property(name)
	switch {
	case !p.Applies():
		return term.Cell{Tone: term.Faint, Text: notApplicable}
	case p.Verdict == checker.Inconclusive && check.ModelError != nil:
		return term.Cell{Tone: term.Bad, Text: "model error"}
	}
	cell := term.Cell{Tone: Tones[p.Verdict], Text: string(p.Verdict)}
	if detail.Sizes && len(p.Scopes) > 0 {
		sizes := []string{Size(slices.MaxFunc(p.Scopes, report.ByRequests)), Size(*p.Scope)}
		cell.Text += " " + strings.Join(slices.Compact(sizes), " ")
	}
	switch {
	case !detail.Brackets:
	case p.Verdict == checker.Violated && p.Run != nil && p.LoopStart > 0:
		cell.Text += " (loop)"
	case p.Verdict == checker.Violated && p.Run != nil:
		cell.Text += fmt.Sprintf(" (%d)", p.Steps)
	case p.Verdict == checker.Holds && hasCaveat(check):
		cell.Tone = term.Warning
		cell.Text += " (caveat)"
	}
	return cell
}

func hasCaveat(check report.Check) bool {
	return check.Warnings != nil || slices.ContainsFunc(check.Scopes, func(s report.Search) bool { return s.Cut > 0 })
}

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

// Key explains those of the signs in the rows that need it, as one note.
func Key(rows [][]term.Cell) string {
	var text strings.Builder
	for _, cell := range slices.Concat(rows...) {
		text.WriteString(cell.Text + "\n")
	}
	var clauses []string
	for _, sign := range signs {
		if sign.pattern.MatchString(text.String()) {
			clauses = append(clauses, sign.meaning)
		}
	}
	return strings.Join(append(clauses, "no verdict says anything of a larger scope."), "; ")
}

var signs = []struct {
	pattern *regexp.Regexp
	meaning string
}{
	{regexp.MustCompile(``), "3×1 is 3 nodes, servers included, with 1 request for each client"},
	{regexp.MustCompile(`×∞`), "∞ is any number of requests"},
	{regexp.MustCompile(`×\S+p\b`), "p is pipelined"},
	{regexp.MustCompile(`violated.* \(\d+\)`), "(6) is a run of 6 steps"},
	{regexp.MustCompile(`\) \*|violated \*`), "* marks the smallest scope that breaks a property"},
	{regexp.MustCompile(`holds \S+ \d+×`), "of the scopes that hold, a cell names those with most requests and most nodes"},
	{regexp.MustCompile(`(?m)^both$`), `"both" is fifo and reorder alike`},
	{regexp.MustCompile(`(?m)^` + ownColumn + `$`), `"its own" is the weakest verdict on an algorithm's own properties`},
	{regexp.MustCompile(`\(caveat\)`), "a caveat is a bound that cut steps, or a warning below"},
	{regexp.MustCompile(`(?m)^n/a$`), "n/a does not apply, or is not promised"},
}
