package checker

import (
	"context"
	"errors"
	"fmt"

	"github.com/turnstile-mc/turnstile/checker/internal/analysis"
	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/schedules"
)

// This file finds the run to each thing that a search has seen, and has the plain executor take it. Only a run that the
// executor agrees with is reported.

// errImpure says that the tables now hold a model error, which a new search will find.
var errImpure = errors.New("a handler is not pure")

func (t task) trace(violates string, steps []scope.Step, loopStart int) schedules.Trace {
	trace := schedules.Trace{Algorithm: t.algorithm.Name(), Parameters: t.algorithm.Settings(), Scope: t.Scope, Property: violates, LoopStart: loopStart}
	for _, step := range steps {
		trace.Steps = append(trace.Steps, schedules.Step(step))
	}
	return trace
}

// examine finds the run to each thing of interest in the level that was just expanded.
func (s *searcher) examine(ctx context.Context, g *graph.Graph, level graph.Findings, open []property.Property, e *evidence) (stopped, err error) {
	runs := map[successor.Facts][]scope.Step{} // Two properties may be violated by the same fact.
	runTo := func(goal analysis.Goal) (steps []scope.Step, failure *machine.Error) {
		steps = runs[goal.Fact]
		if steps == nil || goal.Fact == 0 {
			steps, failure, stopped = analysis.RunTo(ctx, g, goal)
		}
		runs[goal.Fact] = steps
		return steps, failure
	}
	hung := level.TestError != nil && level.TestError.Error.Hung
	for _, p := range open {
		hit, wasHit := level.Hits[p.Name]
		switch fact := factOf[p.Kind]; {
		case wasHit && p.Kind == property.Reachable:
			e.witnesses[p] = witness{depth: g.Depth()}
		case wasHit && !hung:
			if steps, _ := runTo(analysis.Goal{Tests: []string{p.Name}, Seen: &hit}); stopped == nil {
				err = s.confirmViolation(e, p, steps, 0)
			}
		case level.Facts&fact != 0:
			if steps, _ := runTo(analysis.Goal{Fact: fact}); stopped == nil {
				err = s.confirmViolation(e, p, steps, 0)
			}
		case level.Facts&successor.Stalled != 0 && p.Deadlocks && !p.Lassos && e.stall.run == nil:
			if steps, _ := runTo(analysis.Goal{Fact: successor.Stalled}); stopped == nil {
				e.stall, err = s.confirm(e, p, s.trace(p.Name, steps, 0), schedules.Inconclusive, e.shortest())
			}
		}
		if stopped != nil || err != nil {
			return stopped, err
		}
	}
	goal := analysis.Goal{Fact: successor.ModelError}
	if level.TestError != nil {
		goal = analysis.Goal{Tests: property.Names(filter(open, property.Property.Own)), Seen: level.TestError}
	} else if level.Facts&successor.ModelError == 0 {
		return nil, nil
	}
	if e.timesHandover() {
		e.hidesError = true
		return nil, nil
	}
	if steps, failure := runTo(goal); stopped == nil {
		e.hung, err = hung || s.tables.Hung(), s.confirmError(e, steps, failure, e.shortest())
	}
	return stopped, err
}

// confirmViolation records a run as the witness of a property, or as a model error if the executor meets one on it.
func (s *searcher) confirmViolation(e *evidence, p property.Property, steps []scope.Step, loopStart int) error {
	w, err := s.confirm(e, p, s.trace(p.Name, steps, loopStart), schedules.Reproduced, e.shortest() && loopStart == 0)
	if w.run != nil {
		e.witnesses[p] = w
	}
	return err
}

// confirmError records a model error that the search has found.
func (s *searcher) confirmError(e *evidence, steps []scope.Step, failure *machine.Error, shortest bool) error {
	trace := s.trace(property.ModelError, steps, 0)
	if failure == nil || !failure.Impure {
		_, err := s.confirm(e, property.Property{}, trace, schedules.Failed, shortest)
		return err
	}
	// Two different answers have been seen, which is proof enough. A third call need not show the difference again.
	e.failure = &Failure{schedules.ModelError{Reason: failure.Reason, Diff: failure.Diff}, Counterexample{Trace: trace, Shortest: shortest}}
	if replayed, err := schedules.Replay(s.algorithm, trace); err == nil && replayed.Step == len(steps) && replayed.Outcome != schedules.Diverged {
		e.failure.Trace, e.failure.Overtakings = replayed.Trace, replayed.Overtakings
	}
	return nil
}

// confirm returns a witness if the executor comes to the wanted outcome. If the executor meets a model error, confirm
// records that instead. Capped gaps add runs that are not real, and it records those as spurious.
func (s *searcher) confirm(e *evidence, p property.Property, trace schedules.Trace, want schedules.Outcome, shortest bool) (witness, error) {
	replayed, err := schedules.Replay(s.algorithm, trace)
	if err != nil {
		return witness{}, err
	}
	found := Counterexample{replayed.Trace, shortest, replayed.Overtakings, replayed.SecondOpinion}
	atEnd := replayed.Step == len(trace.Steps)
	switch {
	case replayed.Outcome == schedules.Failed:
		// The executor repeats each call more often, so it can catch an impure handler first.
		found.Trace.Property, found.Shortest = property.ModelError, shortest && atEnd && trace.Property == property.ModelError
		e.failure = &Failure{*replayed.ModelError, found}
		return witness{}, nil
	case replayed.Outcome == want && (atEnd || !shortest), want == schedules.Inconclusive && replayed.Bound != "":
		return witness{run: &found, reason: replayed.Reason}, nil
	case p.Future && replayed.Outcome == schedules.Inconclusive:
		e.doubt = "A state seems to have no way in, but the plain executor could not confirm that within its limits."
		return witness{}, nil
	case e.gap > 0:
		e.unreal[p] = true
		return witness{}, nil
	case s.tables.Recheck():
		return witness{}, errImpure
	}
	return witness{}, fmt.Errorf("the search found a run of %d steps that breaks %s, but the plain executor says %q at step %d (%s). "+
		"Unless a handler is impure, %w", len(trace.Steps), trace.Property, replayed.Outcome, replayed.Step, replayed.Reason, schedules.ErrBug)
}
