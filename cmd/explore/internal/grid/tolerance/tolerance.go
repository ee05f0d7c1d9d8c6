// Package tolerance finds under which faults an algorithm keeps its promises, by checking one kind of fault at a time.
package tolerance

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strconv"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// The default caps count states and never time, so that the table is the same on every machine.
const (
	scopeStates = 3_000_000 // for the one scope of a row, or its smallest
	rungStates  = 40_000    // for each rung, if the smallest is small enough to climb from
)

// A Tolerance has a row for no fault, one for reordering, and one for each kind of fault.
type Tolerance struct {
	Algorithm string `json:"algorithm"`
	Rows      []*Row `json:"faults"`
}

// A Row is the verdicts under one kind of fault.
type Row struct {
	Name string `json:"name"`
	// Inapplicable says why the fault cannot happen to this algorithm, if it cannot.
	Inapplicable string          `json:"inapplicable,omitempty"`
	Scopes       []report.Search `json:"scopes,omitempty"`
	report.Findings

	label string // the name, with the budget
	scope schedules.Scope
}

// Found lists the runs of every row.
func (t *Tolerance) Found() (runs []*report.Run) {
	for _, row := range t.Rows {
		runs = append(runs, row.Found()...)
	}
	return runs
}

// Find checks the rows, and tells progress how many are done. A fault's budget in the config's scope is for that
// fault's row alone, and is 1 by default.
// The context carries the timeout, and once it ends the remaining rows are inconclusive.
func Find(ctx context.Context, algorithm model.Algorithm, config checker.Config, progress func(done, all int)) (*Tolerance, error) {
	definition := machine.Of(algorithm)
	t := &Tolerance{Algorithm: algorithm.Name(), Rows: rows(definition, scope.Scope(config.Scope))}
	columns, err := property.Select(definition, config.Properties, scope.Scope{Pipeline: config.Scope.Pipeline})
	if err != nil {
		return nil, err
	}
	var jobs []limit.Job
	for _, row := range t.Rows {
		config := config
		config.Timeout, config.Workers = 0, max(cmp.Or(config.Workers, runtime.GOMAXPROCS(0))/len(t.Rows), 1)
		config.Scope, config.Properties = row.scope, nil
		for _, p := range columns {
			reason := cmp.Or(row.Inapplicable, p.Inapplicable(definition, scope.Scope(row.scope)))
			if reason == "" {
				config.Properties = append(config.Properties, p.Name)
			}
			row.Properties = append(row.Properties, report.Property{Name: p.Name, Verdict: checker.NotApplicable, Reason: reason})
		}
		if config.Properties == nil {
			continue
		}
		jobs = append(jobs, func(ctx context.Context) error {
			found, err := check(ctx, algorithm, config)
			row.take(report.FromCheck(found))
			return err
		})
	}
	return t, limit.Share(ctx, config.Workers, jobs, progress)
}

func rows(definition *machine.Definition, asked scope.Scope) []*Row {
	with := func(s scope.Scope, fault scope.Kind, budget int) scope.Scope {
		field, _ := scope.FieldOf(string(fault))
		_ = field.Set(&s, strconv.Itoa(budget)) // The budget is 0, 1, or one that the same field has already taken.
		return s
	}
	base := asked
	for _, fault := range scope.Faults {
		base = with(base, fault, 0)
	}
	reorder := base
	reorder.Network = scope.Reorder
	all := []*Row{
		{Name: "none", label: "none", scope: schedules.Scope(base)},
		{Name: string(scope.Reorder), label: string(scope.Reorder), scope: schedules.Scope(reorder)},
	}
	for _, fault := range scope.Faults {
		budget := max(asked.Budget(fault), 1)
		row := &Row{Name: string(fault), label: string(fault) + " " + strconv.Itoa(budget), scope: schedules.Scope(with(base, fault, budget))}
		switch {
		case scope.About(fault).Timed && !definition.HasTimeout:
			row.Inapplicable = "The algorithm has no timers."
		case fault == scope.Cancel && !definition.HasCancel:
			row.Inapplicable = "The algorithm has no Cancel handler."
		case fault == scope.Cancel && asked.Pipeline > 1:
			row.Inapplicable = "A pipelined request cannot be cancelled."
		}
		all = append(all, row)
	}
	return all
}

// check searches the scope if it has a size. Otherwise it spends its states where they tell most: on a ladder if the
// smallest scope is small, and else on that scope alone, where a ladder would give up every rung.
func check(ctx context.Context, algorithm model.Algorithm, config checker.Config) (checker.Report, error) {
	one := config
	sized := scope.Scope(config.Scope).HasSize()
	if !sized {
		one.Scope.Nodes = algorithm.Servers() + 2
	}
	config.RungStates = min(rungStates, cmp.Or(config.MaxStates, rungStates))
	if resolved, err := one.Scope.Resolve(algorithm); sized || err == nil {
		one.MaxStates = cmp.Or(one.MaxStates, limit.States(max(resolved.Nodes-algorithm.Servers(), 1), scopeStates))
		found, err := checker.Check(ctx, algorithm, one)
		if sized || err != nil || found.Scopes[0].Cause != "" || found.Scopes[0].States > config.RungStates {
			return found, err
		}
	}
	config.MaxStates = 0
	return checker.Check(ctx, algorithm, config)
}

func (r *Row) take(found *report.Check) {
	columns := r.Properties
	r.Scopes, r.Findings = found.Scopes, found.Findings
	for _, p := range found.Properties {
		columns[slices.IndexFunc(columns, func(column report.Property) bool { return column.Name == p.Name })] = p
	}
	r.Properties = columns
}
