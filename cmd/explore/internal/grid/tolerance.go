package grid

import (
	"cmp"
	"context"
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

// The default caps count states and never time, so that a table is the same on every machine.
const (
	rowStates  = 3_000_000 // for the one scope of a row of tolerance, or its smallest
	rungStates = 40_000    // for each rung of a ladder
)

// A Tolerance has a row for no fault, one for reordering, one for each kind of fault, and one for partitions.
type Tolerance struct {
	Algorithm  string            `json:"algorithm"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Rows       []*Row            `json:"faults"`
	// Stopped says what ended the searches early, if a signal or the limit on time did.
	Stopped string `json:"stopped,omitempty"`

	algorithm model.Algorithm
}

// A Row is the verdicts under one kind of fault.
type Row struct {
	Name string `json:"name"`
	// Inapplicable says why the fault cannot happen to this algorithm, if it cannot.
	Inapplicable string          `json:"inapplicable,omitempty"`
	Scopes       []report.Search `json:"scopes,omitempty"`
	report.Findings

	label    string // the name, with the budget
	scope    scope.Scope
	narrower []*Row // rows whose runs this one allows too
}

// Found lists the runs of every row.
func (t *Tolerance) Found() (runs []*report.Run) {
	for _, row := range t.Rows {
		runs = append(runs, row.Found()...)
	}
	return runs
}

// Tolerate checks the rows, and tells progress how many are done. A fault's budget in the config's scope is for that
// fault's row alone, and is 1 by default. The rows share the config's timeout.
func Tolerate(ctx context.Context, algorithm model.Algorithm, config checker.Config, progress func(done, all int)) (*Tolerance, error) {
	definition := machine.Of(algorithm)
	t := &Tolerance{
		Algorithm: algorithm.Name(), Parameters: report.Parameters(algorithm), algorithm: algorithm,
		Rows: faultRows(definition, scope.Scope(config.Scope)),
	}
	columns, err := toleranceColumns(definition, config.Properties, t.Rows[0].scope)
	if err != nil {
		return nil, err
	}
	var jobs []limit.Job
	for _, row := range t.Rows {
		rowConfig := config
		rowConfig.Timeout = 0
		rowConfig.Workers = max(limit.Workers(config.Limits)/len(t.Rows), 1)
		rowConfig.Scope = schedules.Scope(row.scope)
		rowConfig.Properties = row.prepare(definition, columns, config.Properties)
		if rowConfig.Properties == nil {
			continue
		}
		jobs = append(jobs, func(ctx context.Context) error {
			found, err := row.search(ctx, algorithm, rowConfig)
			row.take(report.FromCheck(found))
			return err
		})
	}
	stopped, err := limit.Share(ctx, config.Limits, jobs, progress)
	if err != nil {
		return nil, err
	}
	if stopped != "" {
		t.Stopped = "The table is not finished: " + stopped + "."
	}
	for _, row := range t.Rows {
		for _, narrower := range row.narrower {
			inheritAll(algorithm, row.Properties, schedules.Scope(row.scope), narrower.Findings)
		}
	}
	return t, nil
}

// toleranceColumns gives the properties that are asked for. By default they are those of a check with no fault, and
// availability even if it is not promised, since it is what a fault most often takes from a lock that stays safe.
func toleranceColumns(definition *machine.Definition, asked []string, faultless scope.Scope) ([]property.Property, error) {
	selected, err := property.Select(definition, asked, faultless)
	if err != nil || len(asked) > 0 {
		return selected, err
	}
	return slices.DeleteFunc(property.All(definition), func(p property.Property) bool {
		return !p.Future && !slices.Contains(selected, p)
	}), nil
}

func faultRows(definition *machine.Definition, asked scope.Scope) []*Row {
	none := &Row{Name: "none", label: "none", scope: asked.WithoutFaults()}
	none.scope.FaultsAt = asked.FaultsAt
	rows := []*Row{none}
	add := func(name string) *Row {
		row := &Row{Name: name, label: name, scope: none.scope, narrower: []*Row{none}}
		rows = append(rows, row)
		return row
	}
	add(string(scope.Reorder)).scope.Network = scope.Reorder
	var losses []*Row
	for _, fault := range scope.Faults {
		row := add(string(fault))
		field, _ := scope.FieldOf(string(fault))
		_ = field.Set(&row.scope, strconv.Itoa(max(asked.Budget(fault), 1))) // The same field has already taken the budget.
		row.label = field.Phrase(row.scope)
		row.Inapplicable = immunity(definition, row.scope, fault)
		if scope.About(fault).Loses {
			losses = append(losses, row)
		}
	}
	partition := add("partition")
	partition.scope.Partition = true
	partition.narrower = append(partition.narrower, losses...)
	return rows
}

// immunity says why a fault cannot happen to an algorithm, or gives "".
func immunity(definition *machine.Definition, within scope.Scope, fault scope.Kind) string {
	switch {
	case scope.About(fault).Timed && !definition.HasTimeout:
		return "The algorithm has no timers."
	case within.Cancel > 0 && !definition.HasCancel:
		return "The algorithm has no Cancel handler."
	case within.Cancel > 0 && within.Pipeline > 1:
		return "A pipelined request cannot be cancelled."
	}
	return ""
}

// prepare gives the row a cell for each column, and returns the names of those that a search must fill.
func (r *Row) prepare(definition *machine.Definition, columns []property.Property, asked []string) (open []string) {
	for _, p := range columns {
		reason := cmp.Or(r.Inapplicable, p.Inapplicable(definition, r.scope))
		if reason == "" {
			open = append(open, p.Name)
		}
		r.Properties = append(r.Properties, report.Property{Name: p.Name, Verdict: checker.NotApplicable, Reason: reason, Unasked: p.Unasked(asked)})
	}
	return open
}

// search checks the scope if it has a size. Otherwise it spends its states where they tell most: on a ladder if the
// smallest scope is small, and else on that scope alone, where a ladder would give up every rung.
func (r *Row) search(ctx context.Context, algorithm model.Algorithm, config checker.Config) (checker.Report, error) {
	ladder := config
	ladder.RungStates = min(rungStates, cmp.Or(config.MaxStates, rungStates))
	ladder.MaxStates = 0

	sized := scope.Scope(config.Scope).HasSize()
	if !sized {
		config.Scope.Nodes = algorithm.Servers() + 2
	}
	resolved, err := config.Scope.Resolve(algorithm)
	if err != nil && !sized {
		return checker.Check(ctx, algorithm, ladder) // The algorithm may accept another size.
	}
	clients := max(resolved.Nodes-algorithm.Servers(), 1)
	config.MaxStates = cmp.Or(config.MaxStates, limit.States(clients, rowStates))
	smallest, err := checker.Check(ctx, algorithm, config)
	if sized || err != nil || smallest.Scopes[0].Cause != "" || smallest.Scopes[0].States > ladder.RungStates {
		return smallest, err
	}
	// Where no request was refused, availability is not worth a search on every rung.
	ladder.Properties = slices.DeleteFunc(slices.Clone(ladder.Properties), func(name string) bool {
		return r.Property(name).Unasked && smallest.Property(name).Verdict == checker.NotApplicable
	})
	if len(ladder.Properties) == 0 {
		return smallest, nil
	}
	climbed, err := checker.Check(ctx, algorithm, ladder)
	if err == nil && ctx.Err() != nil && climbed.ModelError == nil {
		keepDecided(&climbed, smallest)
	}
	return climbed, err
}

// keepDecided falls back on the verdicts of the smallest scope, where a ladder was stopped before it had its own.
func keepDecided(climbed *checker.Report, smallest checker.Report) {
	climbed.Warnings = smallest.Warnings
	for i, result := range climbed.Properties {
		if result.Verdict == checker.Inconclusive {
			climbed.Properties[i] = smallest.Property(result.Name)
		}
	}
}

func (r *Row) take(found *report.Check) {
	cells := r.Properties
	for i, cell := range cells {
		judged := found.Property(cell.Name)
		judged.Unasked = cell.Unasked
		if judged.Verdict != "" {
			cells[i] = judged
		} else if cell.Reason == "" {
			cells[i].Reason = "No run of the smallest scope refuses a request."
		}
	}
	r.Scopes = found.Scopes
	r.Findings = found.Findings
	r.Properties = cells
}

func (r *Row) check() report.Check { return report.Check{Scopes: r.Scopes, Findings: r.Findings} }
