package against

import (
	"cmp"
	"context"
	"fmt"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// costStates is the default limit on the search for a cost, which should not outlast the check that it goes with.
const costStates = 1_000_000

// Costs is the messages per entry of both algorithms in one scope.
type Costs struct {
	Scope   schedules.Scope `json:"scope"`
	Variant Range           `json:"variant"`
	Base    Range           `json:"base"`
}

// A Range is the cost of the best run and of the worst.
type Range struct {
	Best  report.PerEntry `json:"best"`
	Worst report.PerEntry `json:"worst"`
}

func (r Range) String() string {
	if r.Best == r.Worst {
		return r.Best.String()
	}
	return fmt.Sprintf("%v to %v", r.Best, r.Worst)
}

func (c Costs) String() string {
	return fmt.Sprintf("Messages per entry with %v: %v for the variant, and %v for the base.", c.Scope, c.Variant, c.Base)
}

// AddCost finds the costs in the Config's scope. Cost is defined only without faults and for bounded requests, so it
// leaves the faults out, and takes one request in place of any number. Where it cannot find them, it adds a note.
func (r *Result) AddCost(ctx context.Context, variant, base model.Algorithm, config checker.Config) {
	plain := scope.Scope(config.Scope).WithoutFaults()
	plain.Requests = max(plain.Requests, 0)
	plain.MaxClock = 0
	plain.MaxIdle = 0
	s := schedules.Scope(plain)
	config.MaxStates = cmp.Or(config.MaxStates, costStates)
	var ranges []Range
	for _, algorithm := range []model.Algorithm{variant, base} {
		found, err := checker.Cost(ctx, algorithm, s, config.Limits)
		if err != nil {
			r.Notes = append(r.Notes, fmt.Sprintf("The costs are not compared: %v.", err))
			return
		}
		s = found.Search.Scope
		ranges = append(ranges, Range{report.PerEntry{PerEntry: found.Best}, report.PerEntry{PerEntry: found.Worst}})
	}
	r.Cost = &Costs{s, ranges[0], ranges[1]}
}
