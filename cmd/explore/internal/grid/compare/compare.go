// Package compare puts algorithms side by side: their verdicts on each network, and what an entry costs.
package compare

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid/cost"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// The default caps count states and never time, so that the result is the same on every machine.
const (
	rungStates  = 40_000
	scopeStates = 1_000_000
)

// Options says what to compare.
type Options struct {
	// If Scope has no Network, both are compared. If it has no size, each check climbs the ladder.
	Scope schedules.Scope
	// Verdicts and Averages choose the parts to work out: the table, and the chart.
	Verdicts, Averages bool
	Seed               uint64
	// Of the Limits, MaxStates caps each search, and MaxMemory all of them together. The context carries the timeout.
	checker.Limits
	// Progress, if set, is called one call at a time.
	Progress func(done, all int)
}

// A Comparison has an entry for each algorithm.
type Comparison struct {
	Entries     []Entry `json:"algorithms"`
	Interrupted bool    `json:"interrupted"`
	// Stopped says what ended the comparison early, if anything did.
	Stopped string `json:"stopped,omitempty"`

	scope    schedules.Scope // of the first exact cost; those of algorithms with servers may have more nodes
	networks []schedules.Network
}

// An Entry is what was found of one algorithm.
type Entry struct {
	Name string `json:"name"`
	// Refusal says why the algorithm cannot run in the scope. The other fields are then empty.
	Refusal    string                                  `json:"refusal,omitempty"`
	ModelError string                                  `json:"model_error,omitempty"`
	Networks   map[schedules.Network][]report.Property `json:"networks,omitempty"`
	Cost       *Cost                                   `json:"cost,omitempty"`
	Averages   []report.Average                        `json:"averages,omitempty"`
	// Warnings name the parts of the scope that no run used.
	Warnings []string `json:"warnings,omitempty"`

	checks []*report.Check // one for each network
	exact  *report.Cost    // nil if the scope has no cost
}

// A Cost is the exact cost of an entry.
type Cost struct {
	Scope schedules.Scope `json:"scope"`
	Worst report.PerEntry `json:"worst"`
	Best  report.PerEntry `json:"best"`
}

// Run compares the algorithms. If the context is cancelled, what is left to do is inconclusive.
func Run(ctx context.Context, algorithms []model.Algorithm, options Options) (*Comparison, error) {
	c := &Comparison{Entries: make([]Entry, len(algorithms))}
	var jobs []limit.Job
	var refusal error
	for i, algorithm := range algorithms {
		entry := &c.Entries[i]
		entry.Name = algorithm.Name()
		scope, err := options.Scope.Resolve(algorithm)
		if err != nil {
			entry.Refusal, refusal = err.Error(), cmp.Or(refusal, err)
			continue
		}
		if c.networks == nil {
			c.scope, c.networks = scope, []schedules.Network{scope.Network}
		}
		if options.Scope.Network == "" {
			c.networks = []schedules.Network{schedules.FIFO, schedules.Reorder}
		}
		if options.Verdicts {
			jobs = append(jobs, c.searches(entry, algorithm, scope, options)...)
		}
		if options.Averages && !scope.Faulty() {
			jobs = append(jobs, measurements(entry, algorithm, scope, options)...)
		}
	}
	if c.networks == nil {
		return nil, refusal
	}
	if err := limit.Share(ctx, options.Workers, jobs, options.Progress); err != nil {
		return nil, err
	}
	if c.Interrupted = ctx.Err() != nil; c.Interrupted {
		c.Stopped = "The comparison is not finished: " + limit.Why(ctx) + "."
	}
	for i := range c.Entries {
		c.Entries[i].gather(c.networks)
	}
	return c, nil
}

func (c *Comparison) searches(entry *Entry, algorithm model.Algorithm, resolved schedules.Scope, options Options) (jobs []limit.Job) {
	limits := checker.Limits{Workers: 1, MaxMemory: options.MaxMemory, MaxStates: cmp.Or(options.MaxStates, limit.States(resolved.Nodes, scopeStates))}
	entry.checks = make([]*report.Check, len(c.networks))
	for i, network := range c.networks {
		config := checker.Config{Scope: options.Scope, Limits: limits}
		if !scope.Scope(config.Scope).HasSize() {
			config.RungStates, config.MaxStates = cmp.Or(options.MaxStates, limit.States(max(resolved.Nodes-algorithm.Servers(), 1), rungStates)), 0
		}
		config.Scope.Network = network
		jobs = append(jobs, func(ctx context.Context) error {
			found, err := checker.Check(ctx, algorithm, config)
			entry.checks[i] = report.FromCheck(found)
			return about(algorithm, err)
		})
	}
	if cost.Undefined(resolved) == nil {
		jobs = append(jobs, func(ctx context.Context) error {
			found, err := checker.Cost(ctx, algorithm, resolved, limits)
			entry.exact = report.FromCost(found)
			return about(algorithm, err)
		})
	}
	return jobs
}

func measurements(entry *Entry, algorithm model.Algorithm, resolved schedules.Scope, options Options) (jobs []limit.Job) {
	for _, nodes := range sizes(resolved, options.Scope.Nodes) {
		scope := schedules.Scope{Nodes: nodes, PerNode: resolved.PerNode, Network: resolved.Network, Topology: resolved.Topology, MaxDelay: resolved.MaxDelay}
		if _, err := scope.Resolve(algorithm); err != nil {
			continue // The algorithm accepts only some sizes.
		}
		for _, load := range cost.Loads {
			at := len(entry.Averages)
			entry.Averages = append(entry.Averages, report.Average{})
			jobs = append(jobs, func(ctx context.Context) (err error) {
				entry.Averages[at], err = cost.Measure(ctx, algorithm, scope, schedules.MeasureOptions{Load: load, Seed: options.Seed})
				return about(algorithm, err)
			})
		}
	}
	return jobs
}

// sizes gives the numbers of nodes at which to measure: doubling, up to the one asked for.
func sizes(resolved schedules.Scope, asked int) (sizes []int) {
	if shape, _ := topology.Parse(resolved.Topology); shape.Nodes() > 0 || resolved.PerNode != nil {
		return []int{resolved.Nodes}
	}
	largest := cmp.Or(asked, 32)
	for nodes := 2; nodes < largest; nodes *= 2 {
		sizes = append(sizes, nodes)
	}
	return append(sizes, largest)
}

func about(algorithm model.Algorithm, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", algorithm.Name(), err)
	}
	return nil
}

// gather fills in the exported fields from the results of the entry's jobs.
func (e *Entry) gather(networks []schedules.Network) {
	var failure *report.ModelError
	e.Networks = map[schedules.Network][]report.Property{}
	for i, check := range e.checks {
		e.Networks[networks[i]], failure = check.Properties, cmp.Or(failure, check.ModelError)
		for _, warning := range check.Warnings {
			if !slices.Contains(e.Warnings, warning) {
				e.Warnings = append(e.Warnings, warning)
			}
		}
	}
	if e.exact != nil {
		e.Cost, failure = &Cost{e.exact.Scopes[0].Scope, e.exact.Worst, e.exact.Best}, cmp.Or(failure, e.exact.ModelError)
	}
	if failure != nil {
		e.ModelError = fmt.Sprintf("%s (%v)", failure.Reason, failure.Scope)
	} else if at := slices.IndexFunc(e.Averages, func(a report.Average) bool { return a.Trouble == schedules.Fails }); at >= 0 {
		e.ModelError = e.Averages[at].Reason
	}
}

// Chart draws the averages.
func (c *Comparison) Chart(w io.Writer) error {
	var series []cost.Series
	for _, e := range c.Entries {
		series = append(series, cost.Series{Name: e.Name, Refusal: e.Refusal, Averages: e.Averages})
	}
	caption := fmt.Sprintf("%s Random runs; topology %s; %s links.", c.Stopped, c.scope.Topology, c.scope.Network)
	return cost.Chart(w, strings.TrimSpace(caption), series)
}
