package replay

import (
	"fmt"
	"maps"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
)

// Fit gives an algorithm the parameters that a trace records. One that the caller has already moved from its default
// keeps that value, so that a cure can be tried on the run. Another algorithm than the trace's takes those that it has.
func Fit(algorithm *machine.Definition, trace tracefile.Trace) (*machine.Definition, error) {
	settings := maps.Clone(trace.Parameters)
	own := algorithm.Settings()
	foreign := trace.Algorithm != "" && scope.Fold(trace.Algorithm) != scope.Fold(algorithm.Name)
	maps.DeleteFunc(settings, func(name, _ string) bool {
		parameter, err := algorithm.Parameter(name)
		if err != nil {
			return foreign
		}
		return own[parameter.Name] != ""
	})
	fitted, err := algorithm.With(settings)
	if err != nil {
		return nil, fmt.Errorf("the trace's parameters: %w", err)
	}
	return fitted, nil
}

// Start returns the run from which a trace's steps are to be taken: with the trace's parameters and scope, and with the
// stopwatch of handover if the trace needs it. The error is for a trace that does not fit the algorithm.
func Start(algorithm *machine.Definition, trace tracefile.Trace, repeats machine.Repeats) (*executor.Run, error) {
	algorithm, err := Fit(algorithm, trace)
	if err != nil {
		return nil, err
	}
	run, err := executor.Start(algorithm, trace.Scope, repeats)
	if err != nil {
		return nil, err
	}
	handover, err := run.Property(string(property.Handover))
	if err != nil || !handover.Stopwatch || trace.LoopStart > 0 {
		return run, nil //nolint:nilerr // The error says that handover does not apply.
	}
	watched := run.Clone()
	watched.Watch(handover)
	// A run that watches handover may end in something else, such as a model error. Its ticks then give it away.
	if scope.Fold(trace.Property) == handover.Name || reach(watched, trace.Steps) > reach(run, trace.Steps) {
		return watched, nil
	}
	return run, nil
}

// reach counts the steps that a copy of a run takes before one is not possible.
func reach(origin *executor.Run, steps []scope.Step) int {
	run := origin.Clone()
	run.Repeats = machine.NoRepeat
	for _, step := range steps {
		if run.Take(step) != nil {
			break
		}
	}
	return run.Len()
}
