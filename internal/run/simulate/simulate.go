// Package simulate makes seeded random runs of a scope that is too large to search, and shrinks those that go wrong.
package simulate

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
)

// Options says which runs to make. Each exported type here has a twin in package schedules that documents its fields.
type Options struct {
	Runs       int
	Seed       uint64
	MaxSteps   int
	Properties []string
	Workers    int
	Progress   func(runs int)
}

// A Simulation is the result of Simulate.
type Simulation struct {
	Scope           scope.Scope
	Runs, Histories int
	Steps, Entries  int64
	Properties      []Observation
	ModelError      *machine.Error
	ModelErrorRun   *Witness
	Notes           []string
}

// Sighting is what random runs can say of a property, which is never that it holds.
type Sighting string

// The sightings.
const (
	Violated      Sighting = "violated"
	NotSeen       Sighting = "inconclusive"
	Reached       Sighting = "reached"
	NotApplicable Sighting = "not-applicable"
)

// An Observation is what the runs showed of one property.
type Observation struct {
	Name     string
	Sighting Sighting
	Reason   string   // one sentence
	Witness  *Witness // set if Violated
}

// A Witness is a random run that went wrong, shrunk, and confirmed by a replay.
type Witness struct {
	Trace                      tracefile.Trace
	Run, Unshrunk, Overtakings int
	Minimal                    bool
	SecondOpinion              replay.Opinion
}

// Simulate makes the random runs, and shrinks and confirms what they find.
func Simulate(ctx context.Context, algorithm *machine.Definition, within scope.Scope, options Options) (Simulation, error) {
	const mostRuns = 1_000_000_000
	err := cmp.Or(scope.InRange("runs", options.Runs, 0, mostRuns), scope.InRange("max-steps", options.MaxSteps, 0, scope.MostCount),
		scope.InRange("workers", options.Workers, 0, scope.MostWorkers))
	if err != nil {
		return Simulation{}, err
	}
	origin, err := executor.Start(algorithm, within, machine.ManyRepeats)
	if err != nil {
		return Simulation{}, err
	}
	within = origin.Scope
	asked, err := property.Select(algorithm, options.Properties, within)
	if err != nil {
		return Simulation{}, err
	}
	s := &summary{hits: map[string]*hit{}, plan: &plan{
		origin: origin, seed: options.Seed, maxSteps: cmp.Or(options.MaxSteps, defaultMaxSteps(origin)),
		properties: slices.DeleteFunc(slices.Clone(asked), func(p property.Property) bool {
			return p.Inapplicable(algorithm, within) != ""
		}),
	}}
	s.builtIn = slices.DeleteFunc(slices.Clone(s.properties), property.Property.Own)
	s.gather(ctx, options)
	if s.bug != nil {
		return Simulation{}, s.bug
	}
	return s.report(ctx, asked)
}

// By default, runs are made until there are this many, or they have cost this much in the unit of scheduler.Effort.
const (
	defaultRuns   = 1000
	defaultEffort = 25_000_000
)

// defaultMaxSteps leaves room for every request to cost a few messages for each node.
func defaultMaxSteps(origin *executor.Run) int {
	const least, most, inPlaceOfUnbounded = 1000, 100_000, 3
	requests := 0
	for _, n := range origin.Nodes {
		if count := n.Left; count == scope.Unbounded {
			requests += inPlaceOfUnbounded
		} else {
			requests = min(requests+count, most)
		}
	}
	return min(least+8*len(origin.Nodes)*requests, most)
}

// gather makes runs on all workers, and adds them up in order of number, so that where it stops and what it keeps do
// not depend on which worker was quickest.
func (s *summary) gather(ctx context.Context, options Options) {
	const lead = 64 // how far a worker may get ahead of the sum, in runs
	workers, runs := cmp.Or(options.Workers, runtime.GOMAXPROCS(0)), cmp.Or(options.Runs, defaultRuns)
	type order struct {
		number int
		result chan *walk
	}
	orders := make(chan order, lead*workers)
	var group sync.WaitGroup
	walking, stop := context.WithCancel(ctx)
	defer func() { stop(); close(orders); group.Wait() }()
	for range workers {
		group.Go(func() {
			for o := range orders {
				o.result <- s.walk(walking, o.number)
			}
		})
	}
	var results []chan *walk
	for s.runs < runs && !s.settled() && (options.Runs > 0 || s.work < defaultEffort) {
		for len(results) < min(cap(orders), runs-s.runs) {
			results = append(results, make(chan *walk, 1))
			orders <- order{s.runs + len(results), results[len(results)-1]}
		}
		w := <-results[0]
		if w == nil || ctx.Err() != nil {
			return
		}
		s.add(w)
		if results = results[1:]; options.Progress != nil {
			options.Progress(s.runs)
		}
	}
}
