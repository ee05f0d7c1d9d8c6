package cli

import (
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid/table"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

func statusOf(f report.Findings) status {
	switch {
	case f.ModelError != nil:
		return statusModelError
	case f.Has(checker.Violated):
		return statusViolated
	case f.Has(checker.Inconclusive):
		return statusInconclusive
	}
	return statusOK
}

// tellRuns tells each counterexample, and the model error.
func tellRuns(out *term.Console, algorithm model.Algorithm, f report.Findings) error {
	for _, p := range f.Properties {
		if p.Run == nil {
			continue
		}
		if p.Verdict == checker.Violated {
			out.Say(term.Bad, "== %s is violated ==", p.Name)
		} else {
			out.Say(term.Warning, "== %s is inconclusive: a bound cuts this run short ==", p.Name)
		}
		if p.Verdict == checker.Violated && p.Name == string(property.NoStarvation) && sameRun(p.Run, f.Property(string(property.NoDeadlock)).Run) {
			out.Paragraph(term.Plain, "The run is the deadlock above: a request that is stuck is never served.")
			tellFiles(out, p.Run)
		} else if err := tellRun(out, algorithm, p.Run); err != nil {
			return err
		}
	}
	return tellModelError(out, algorithm, f.ModelError)
}

func sameRun(a, b *report.Run) bool {
	return b != nil && a.LoopStart == b.LoopStart && sameScope(a.Trace.Scope, b.Trace.Scope) && slices.Equal(a.Trace.Steps, b.Trace.Steps)
}

func sameScope(a, b schedules.Scope) bool { return scope.Scope(a).Equal(scope.Scope(b)) }

// tellVerdicts writes a line for each property, which ends with what its verdict covers. The remarks and the notes
// follow.
func tellVerdicts(out *term.Console, f report.Findings, covers func(report.Property) string, remarks []string) {
	var rows [][]term.Cell
	for _, p := range f.Properties {
		rows = append(rows, []term.Cell{{Text: p.Name}, {Tone: table.Tones[p.Verdict], Text: string(p.Verdict)}, {Text: covers(p)}})
	}
	out.Table("lll", rows)
	notes := slices.Concat(remarks, propertyNotes(f, caveats), f.Notes)
	if len(notes) > 0 || f.ModelError != nil {
		out.Gap()
	}
	for _, note := range notes {
		out.Paragraph(term.Plain, note)
	}
	summariseModelError(out, f.ModelError)
}

// caveats gives what a verdict does not cover, and what it rests on.
func caveats(p report.Property) []string {
	if p.Reduction == "" {
		return p.Notes
	}
	return append(slices.Clip(p.Notes), fmt.Sprintf("Decided under a reduction (%s), which --full turns off.", p.Reduction))
}

// propertyNotes gives each note once, with the properties that it is about.
func propertyNotes(f report.Findings, notesOf func(report.Property) []string) (notes []string) {
	about := map[string][]string{}
	for _, p := range f.Properties {
		for _, note := range notesOf(p) {
			if about[note] == nil {
				notes = append(notes, note)
			}
			about[note] = append(about[note], p.Name)
		}
	}
	for i, note := range notes {
		notes[i] = words.List(about[note]) + ": " + note
	}
	return notes
}

// length gives "in 6 steps", or the same of a loop.
func length(r *report.Run) string {
	if r.LoopStart > 0 {
		return fmt.Sprintf("by a loop of %s after %d", words.Count(r.Steps-r.LoopStart+1, "step"), r.LoopStart-1)
	}
	return "in " + words.Count(r.Steps, "step")
}
