// Package checker is about all the runs of an algorithm: it tries every interleaving of requests and deliveries in a
// scope, judges each property, and finds the shortest run that breaks it.
package checker

import (
	"context"
	"errors"

	"github.com/turnstile-mc/turnstile/model"
)

// Check searches a scope, or a ladder of them. The error is for a bad Config or Spec, or wraps [schedules.ErrBug].
// A violation, a model error or a limit is in the Report.
func Check(ctx context.Context, algorithm model.Algorithm, config Config) (Report, error) {
	tasks, notes, err := planTasks(algorithm, config)
	if err != nil {
		return Report{}, err
	}
	ctx, cancel := config.deadline(ctx)
	defer cancel()
	var outcomes []outcome
	proven := newProofs()
	for _, t := range tasks {
		t.proofs = proven
		t.properties = stillOpen(t, outcomes)
		t.givenUp = givenUpBelow(t, outcomes)
		if len(t.properties) == 0 {
			continue
		}
		done, err := searchScope(ctx, t)
		if err != nil {
			return Report{}, err
		}
		o := judge(t, done)
		if t.proofOnly && o.undecided() {
			break
		}
		outcomes = append(outcomes, o)
		if o.endsLadder() {
			break
		}
	}
	return summarise(tasks[0], outcomes, notes), nil
}

// searchScope makes the searches that the plan calls for, and returns what each of them found.
func searchScope(ctx context.Context, t task) (done []searched, err error) {
	s := newSearcher(t)
	defer s.meter.stop()
	// A handler may be found impure only after a search has relied on its first answer. The tables then hold a model
	// error in place of that answer, and the next round finds the run that leads to it. A search that makes a guess has
	// tables of its own, so the later rounds make none, and may need one more round to see the impurity for themselves.
	for round := range 3 {
		done, err = s.runAll(ctx)
		switch {
		case errors.Is(err, errImpure):
		case err != nil, modelErrorIn(done) != nil:
			return done, err
		case !s.shared.Recheck() && round == 0:
			return done, nil
		}
		s.Full = true
	}
	return nil, errors.New("a handler gives different answers to the same input: look for a global variable or the wall clock")
}
