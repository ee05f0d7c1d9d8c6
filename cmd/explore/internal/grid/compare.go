package grid

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// comparedStates is the default cap on a search of a scope that has a size.
const comparedStates = 1_000_000

// CompareOptions says what to compare.
type CompareOptions struct {
	// If Scope has no Network, both are compared. If it has no size, each check climbs the ladder.
	Scope schedules.Scope
	// Verdicts and Averages choose the parts to work out: the table, and the chart.
	Verdicts, Averages bool
	Seed               uint64
	// Of the Limits, MaxStates caps each search, and MaxMemory and Timeout all of them together.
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
	// Limited says that some cell has no verdict because of a limit other than the default cap on states.
	Limited bool `json:"limited,omitempty"`

	scope    schedules.Scope // of the first exact cost; those of algorithms with servers may have more nodes
	networks []schedules.Network
}

// An Entry is what was found of one algorithm.
type Entry struct {
	Name       string            `json:"name"`
	Parameters map[string]string `json:"parameters,omitempty"`
	// Refusal says why the algorithm cannot run in the scope. The other fields are then empty.
	Refusal    string                                  `json:"refusal,omitempty"`
	ModelError string                                  `json:"model_error,omitempty"`
	Networks   map[schedules.Network][]report.Property `json:"networks,omitempty"`
	Cost       *Cost                                   `json:"cost,omitempty"`
	Averages   []report.Average                        `json:"averages,omitempty"`
	// Warnings name the parts of the scope that no run used.
	Warnings []string `json:"warnings,omitempty"`

	algorithm model.Algorithm
	checks    []*report.Check // one for each network
	exact     *report.Cost    // nil if the scope has no cost
}

// A Cost is the exact cost of an entry.
type Cost struct {
	Scope schedules.Scope `json:"scope"`
	Worst report.PerEntry `json:"worst"`
	Best  report.PerEntry `json:"best"`
}

// Compare compares the algorithms. If the context is cancelled, what is left to do is inconclusive.
func Compare(ctx context.Context, algorithms []model.Algorithm, options CompareOptions) (*Comparison, error) {
	c := &Comparison{Entries: make([]Entry, len(algorithms))}
	var jobs []limit.Job
	var refusal error
	for i, algorithm := range algorithms {
		entry := &c.Entries[i]
		*entry = Entry{Name: algorithm.Name(), Parameters: report.Parameters(algorithm), algorithm: algorithm}
		resolved, err := options.Scope.Resolve(algorithm)
		if err != nil {
			entry.Refusal = err.Error()
			refusal = cmp.Or(refusal, err)
			continue
		}
		if c.networks == nil {
			c.scope = resolved
			c.networks = []schedules.Network{resolved.Network}
		}
		if options.Scope.Network == "" {
			c.networks = []schedules.Network{schedules.FIFO, schedules.Reorder}
		}
		if options.Verdicts {
			jobs = append(jobs, c.searches(entry, algorithm, resolved, options)...)
		}
		if options.Averages && !resolved.Faulty() {
			jobs = append(jobs, measurements(entry, algorithm, resolved, options)...)
		}
	}
	if c.networks == nil {
		return nil, refusal
	}
	stopped, err := limit.Share(ctx, options.Limits, jobs, options.Progress)
	if err != nil {
		return nil, err
	}
	if stopped != "" {
		c.Interrupted = true
		c.Stopped = "The comparison is not finished: " + stopped + "."
	}
	c.conclude(options)
	return c, nil
}

// conclude works out what follows from the results of all the jobs.
func (c *Comparison) conclude(options CompareOptions) {
	for i := range c.Entries {
		entry := &c.Entries[i]
		if len(entry.checks) == 2 {
			reorder := options.Scope
			reorder.Network = schedules.Reorder
			inheritAll(entry.algorithm, entry.checks[1].Properties, reorder, entry.checks[0].Findings)
		}
		entry.gather(c.networks)
		for _, cause := range entry.stops() {
			byDefault := cause == checker.StateLimit && options.MaxStates == 0
			c.Limited = c.Limited || limit.Flag(cause) != "" && !byDefault
		}
	}
}

func (c *Comparison) searches(entry *Entry, algorithm model.Algorithm, resolved schedules.Scope, options CompareOptions) (jobs []limit.Job) {
	limits := checker.Limits{Workers: 1, MaxMemory: options.MaxMemory, MaxStates: cmp.Or(options.MaxStates, limit.States(resolved.Nodes, comparedStates))}
	entry.checks = make([]*report.Check, len(c.networks))
	for i, network := range c.networks {
		config := checker.Config{Scope: options.Scope, Limits: limits}
		if !scope.Scope(config.Scope).HasSize() {
			clients := max(resolved.Nodes-algorithm.Servers(), 1)
			config.RungStates = cmp.Or(options.MaxStates, limit.States(clients, rungStates))
			config.MaxStates = 0
		}
		config.Scope.Network = network
		jobs = append(jobs, func(ctx context.Context) error {
			found, err := checker.Check(ctx, algorithm, config)
			entry.checks[i] = report.FromCheck(found)
			return about(algorithm, err)
		})
	}
	if CostUndefined(resolved) == nil {
		jobs = append(jobs, func(ctx context.Context) error {
			found, err := checker.Cost(ctx, algorithm, resolved, limits)
			entry.exact = report.FromCost(found)
			return about(algorithm, err)
		})
	}
	return jobs
}

func measurements(entry *Entry, algorithm model.Algorithm, resolved schedules.Scope, options CompareOptions) (jobs []limit.Job) {
	for _, nodes := range sizes(resolved, options.Scope.Nodes) {
		within := measured(resolved, nodes)
		if _, err := within.Resolve(algorithm); err != nil {
			continue // The algorithm accepts only some sizes.
		}
		for _, load := range Loads {
			at := len(entry.Averages)
			entry.Averages = append(entry.Averages, report.Average{})
			jobs = append(jobs, func(ctx context.Context) (err error) {
				entry.Averages[at], err = measure(ctx, algorithm, within, schedules.MeasureOptions{Load: load, Seed: options.Seed})
				return about(algorithm, err)
			})
		}
	}
	return jobs
}

// measured gives the scope of a random run, in which clients ask again and again and no bound applies.
func measured(resolved schedules.Scope, nodes int) schedules.Scope {
	s := scope.Scope(resolved).WithoutFaults().Sized(scope.Scope{Nodes: nodes, PerNode: resolved.PerNode})
	s.MaxClock = 0
	s.MaxIdle = 0
	return schedules.Scope(s)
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
		e.Networks[networks[i]] = check.Properties
		failure = cmp.Or(failure, check.ModelError)
		for _, warning := range check.Warnings {
			if !slices.Contains(e.Warnings, warning) {
				e.Warnings = append(e.Warnings, warning)
			}
		}
	}
	if e.exact != nil {
		e.Cost = &Cost{e.exact.Scopes[0].Scope, e.exact.Worst, e.exact.Best}
		failure = cmp.Or(failure, e.exact.ModelError)
	}
	if failure != nil {
		e.ModelError = fmt.Sprintf("%s (%v)", failure.Reason, failure.Scope)
	} else if at := slices.IndexFunc(e.Averages, func(a report.Average) bool { return a.Trouble == schedules.Fails }); at >= 0 {
		e.ModelError = e.Averages[at].Reason
	}
}

// stops lists what stopped the search for each cell that has no verdict.
func (e Entry) stops() []checker.StopCause {
	causes := []checker.StopCause{e.costStop()}
	for _, check := range e.checks {
		for _, p := range check.Properties {
			if p.InDoubt() {
				causes = append(causes, check.StopOf(p))
			}
		}
	}
	return causes
}

func (e Entry) costStop() checker.StopCause {
	if e.exact == nil || e.exact.Worst.Kind != checker.InconclusiveCost {
		return ""
	}
	return e.exact.Scopes[0].Cause
}
