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
)

// Options says which runs to make. It converts from schedules.SimulateOptions, which documents the fields.
type Options struct {
	Runs       int
	Seed       uint64
	MaxSteps   int
	Properties []string
	Workers    int
	Progress   func(runs int)
}

// Draw makes the random runs.
func Draw(ctx context.Context, algorithm *machine.Definition, within scope.Scope, options Options) (*Sample, error) {
	const mostRuns = 1_000_000_000
	err := cmp.Or(scope.InRange("runs", options.Runs, 0, mostRuns), scope.InRange("max-steps", options.MaxSteps, 0, scope.MostCount),
		scope.InRange("workers", options.Workers, 0, scope.MostWorkers))
	if err != nil {
		return nil, err
	}
	origin, err := executor.Start(algorithm, within, machine.ManyRepeats)
	if err != nil {
		return nil, err
	}
	asked, err := property.Select(algorithm, options.Properties, origin.Scope)
	if err != nil {
		return nil, err
	}
	s := &Sample{Scope: origin.Scope, plan: newPlan(origin, asked, options), hits: map[string]*hit{}}
	s.gather(ctx, options)
	s.Properties = slices.DeleteFunc(asked, s.isMoot)
	return s, s.bug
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
		if n.Left == scope.Unbounded {
			requests += inPlaceOfUnbounded
		} else {
			requests = min(requests+n.Left, most)
		}
	}
	return min(least+8*len(origin.Nodes)*requests, most)
}

// gather makes runs on all workers, and adds them up in order of number, so that where it stops and what it keeps do
// not depend on which worker was quickest.
func (s *Sample) gather(ctx context.Context, options Options) {
	const lead = 64 // how far a worker may get ahead of the sum, in runs
	workers := cmp.Or(options.Workers, runtime.GOMAXPROCS(0))
	runs := cmp.Or(options.Runs, defaultRuns)
	type order struct {
		number int
		result chan *walk
	}
	orders := make(chan order, lead*workers)
	var group sync.WaitGroup
	walking, stop := context.WithCancel(ctx)
	defer func() {
		stop()
		close(orders)
		group.Wait()
	}()
	for range workers {
		group.Go(func() {
			for o := range orders {
				o.result <- s.walk(walking, o.number)
			}
		})
	}
	var results []chan *walk
	for s.Runs < runs && !s.settled() && (options.Runs > 0 || s.work < defaultEffort) {
		for len(results) < min(cap(orders), runs-s.Runs) {
			results = append(results, make(chan *walk, 1))
			orders <- order{s.Runs + len(results), results[len(results)-1]}
		}
		w := <-results[0]
		if w == nil || ctx.Err() != nil {
			return
		}
		s.add(w)
		results = results[1:]
		if options.Progress != nil {
			options.Progress(s.Runs)
		}
	}
}
