package grid

import (
	"cmp"
	"context"
	"errors"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// Loads are those under which averages are measured.
var Loads = []schedules.Load{schedules.Light, schedules.Heavy, schedules.Skewed}

// costStates ends an exact search that is hopeless, so that the user still gets the averages.
const costStates = 5_000_000

// CostUndefined returns why a scope has no cost, or nil if it has one.
func CostUndefined(s schedules.Scope) error {
	const cause = "cost is defined for bounded requests and no faults: "
	if s.Requests == schedules.Unbounded {
		return errors.New(cause + "give --requests a number")
	}
	if s.Partition {
		return errors.New(cause + "leave out --partition")
	}
	for _, fault := range scope.Faults {
		if scope.Scope(s).Budget(fault) > 0 {
			return errors.New(cause + "leave out --" + string(fault))
		}
	}
	return nil
}

// FindCost measures the average under each load, and then searches for the exact worst and best. The scope is resolved.
func FindCost(ctx context.Context, algorithm model.Algorithm, s schedules.Scope, seed uint64, limits checker.Limits) (*report.Cost, error) {
	averages := make([]report.Average, len(Loads))
	var jobs []limit.Job
	for i, load := range Loads {
		jobs = append(jobs, func(ctx context.Context) (err error) {
			averages[i], err = measure(ctx, algorithm, s, schedules.MeasureOptions{Load: load, Seed: seed})
			return err
		})
	}
	_, err := limit.Share(ctx, checker.Limits{Workers: limits.Workers}, jobs, nil)
	if err != nil {
		return nil, err
	}
	limits.MaxStates = cmp.Or(limits.MaxStates, limit.States(s.Nodes, costStates))
	exact, err := checker.Cost(ctx, algorithm, s, limits)
	found := report.FromCost(exact)
	found.Parameters = report.Parameters(algorithm)
	found.Seed = seed
	found.Averages = averages
	return found, err
}

// measure finds one average. If the context ends first, the average has trouble, and there is no error.
func measure(ctx context.Context, algorithm model.Algorithm, s schedules.Scope, options schedules.MeasureOptions) (report.Average, error) {
	m, err := schedules.Measure(ctx, algorithm, s, options)
	average := report.Average{Load: options.Load, Nodes: s.Nodes, Trouble: m.Trouble, Reason: m.Reason}
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		average.Trouble = report.Interrupted
		average.Reason = "The measurement stopped: " + limit.Why(ctx) + "."
		err = nil
	}
	if average.Trouble == schedules.NoTrouble {
		average.Figures = &report.Figures{
			MessagesPerEntry: m.MessagesPerEntry, MeanWait: m.MeanWait, LongestWait: m.LongestWait, Entries: m.Entries, Refusals: m.Refusals,
		}
	}
	return average, err
}
