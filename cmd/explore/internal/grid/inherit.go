package grid

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// Inherit gives a cell the counterexample of another, if it has none of its own. A scope that allows more runs has more
// states, so its search may stop short of a run that was found in the narrower one. The executor takes the run again in
// the wider scope, so nothing is assumed about which scope allows what. Inherit reports whether the cell changed.
func Inherit(algorithm model.Algorithm, cell *report.Property, wider schedules.Scope, from report.Property) bool {
	if from.Verdict != checker.Violated || from.Run == nil || !cell.Applies() || cell.Verdict == checker.Violated {
		return false
	}
	wider, err := wider.Resolve(algorithm)
	if err != nil {
		return false
	}
	trace := from.Trace
	trace.Scope = wider
	replayed, err := schedules.Replay(algorithm, trace)
	if err != nil || replayed.Outcome != schedules.Reproduced {
		return false
	}
	*cell = report.Property{
		Name: from.Name, Verdict: checker.Violated, Reason: from.Reason, Scope: &wider, Scopes: []schedules.Scope{wider}, Unasked: cell.Unasked,
		Notes: []string{fmt.Sprintf("The run was found with %v, and this scope allows it too.", from.Trace.Scope)},
		Run: &report.Run{
			Trace: trace, Steps: from.Steps, LoopStart: from.LoopStart, Overtakings: replayed.Overtakings, SecondOpinion: replayed.SecondOpinion,
		},
	}
	return true
}

// inheritAll lets each cell of a row inherit from the same cell of another. Each run keeps its own size.
func inheritAll(algorithm model.Algorithm, row []report.Property, wider schedules.Scope, from report.Findings) {
	for i := range row {
		source := from.Property(row[i].Name)
		if source.Run == nil {
			continue
		}
		sized := scope.Scope(wider).Sized(scope.Scope(source.Trace.Scope))
		Inherit(algorithm, &row[i], schedules.Scope(sized), source)
	}
}
