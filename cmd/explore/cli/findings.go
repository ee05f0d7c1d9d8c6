package cli

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/report"
)

func statusOf(f report.Findings) status {
	switch {
	case f.ModelError != nil:
		return statusModelError
	case f.Has(checker.Violated):
		return statusViolated
	case f.InDoubt():
		return statusInconclusive
	}
	return statusOK
}

// tellVerdicts writes a line for each property, which ends with what its verdict covers. It leaves out one that nobody
// asked for and that does not apply.
func tellVerdicts(out *term.Console, f report.Findings, covers func(report.Property) string) {
	var rows [][]term.Cell
	for _, p := range f.Properties {
		if p.Applies() || !p.Unasked {
			rows = append(rows, []term.Cell{{Text: p.Name}, {Tone: grid.Tones[p.Verdict], Text: string(p.Verdict)}, {Text: covers(p)}})
		}
	}
	out.Table("lll", rows)
}

// propertyNotes gives each note once, with the properties that it is about.
func propertyNotes(f report.Findings, notesOf func(report.Property) []string) []string {
	var remarks grid.Remarks
	for _, p := range f.Properties {
		remarks.Add("", p.Name, notesOf(p)...)
	}
	return remarks.Notes(0)
}

// length gives "in 6 steps", or the same of a loop.
func length(r *report.Run) string {
	if r.LoopStart > 0 {
		return fmt.Sprintf("by a loop of %s after %d", words.Count(r.Steps-r.LoopStart+1, "step"), r.LoopStart-1)
	}
	return "in " + words.Count(r.Steps, "step")
}
