package sweep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// JobArgument is the one argument with which a [Runner] starts this program.
const JobArgument = "--job-of-a-sweep"

// Serve is the whole life of a job's process. It reads a Job from standard input, and writes the Result.
func Serve(lookup func(name string) (model.Algorithm, error)) error {
	// A job that heeded Ctrl-C would answer "inconclusive", and that answer would be kept. Its runner kills it instead.
	signal.Ignore(limit.Signals...)
	answer := os.Stdout
	os.Stdout = os.Stderr // What a handler prints must not mix with the answer.

	var result Result
	if err := json.NewDecoder(os.Stdin).Decode(&result.Job); err != nil {
		return fmt.Errorf("%s is for sweep and work alone to use: %w", JobArgument, err)
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // However the copy ends, the runner is gone.
		os.Exit(1)
	}()

	// A search may pass its limit on memory by a quarter, and the job's share has to cover that.
	job := result.Job
	result.Format = job.format()
	machine.OnEndlessRecursion(func(failure *machine.Error) {
		// There is no run to show, since taking it would not end either. Every kind of report has this one key.
		result.Report, _ = report.Encode(report.Findings{ModelError: &report.ModelError{Reason: failure.Reason, Scope: job.Scope}})
		_ = result.send(answer) // The runner notices if there is no answer.
		os.Exit(0)
	})
	limits := checker.Limits{Workers: 1, MaxStates: job.Limits.States, MaxMemory: job.Limits.Memory - job.Limits.Memory/5, Timeout: job.Limits.Timeout}
	found, err := limit.Run(context.Background(), limits, limit.Grace, func(ctx context.Context) (report.Report, error) {
		algorithm, err := lookup(job.Algorithm)
		if err != nil {
			return nil, err
		}
		algorithm, err = algorithm.With(job.Parameters)
		if err != nil {
			return nil, err
		}
		return job.do(ctx, algorithm, limits)
	})
	if err == nil {
		result.Limited = limited(found)
		result.Report, err = report.Encode(found)
	}
	switch {
	case errors.Is(err, limit.ErrAbandoned):
		result.fail(Hung, "it "+err.Error())
	case errors.Is(err, schedules.ErrBug):
		result.fail(Bug, err.Error())
	case err != nil:
		result.fail(Refused, err.Error())
	}
	return result.send(answer)
}

func (r *Result) fail(failure Failure, reason string) {
	r.Failure = failure
	r.Reason = reason
	r.Limited = failure == Hung
}

// send writes the result on a line of its own.
func (r Result) send(w io.Writer) error {
	fmt.Fprintln(w)
	return json.NewEncoder(w).Encode(r)
}

func (t Task) do(ctx context.Context, algorithm model.Algorithm, limits checker.Limits) (report.Report, error) {
	switch t.Command {
	case Check:
		found, err := checker.Check(ctx, algorithm, checker.Config{Scope: t.Scope, Properties: t.Properties, Full: t.Full, Limits: limits})
		return report.FromCheck(found), err
	case Cost:
		return grid.FindCost(ctx, algorithm, t.Scope, t.Seed, limits)
	case Simulate:
		options := schedules.SimulateOptions{Runs: t.Runs, Seed: t.Seed, MaxSteps: t.MaxSteps, Properties: t.Properties, Workers: 1}
		found, err := schedules.Simulate(ctx, algorithm, t.Scope, options)
		return report.FromSimulation(found), err
	}
	return nil, fmt.Errorf("the command %.40q is unknown", t.Command)
}

// limited reports whether a limit stopped any part of the work.
func limited(found report.Report) bool {
	stopped := func(s report.Search) bool { return s.Cause != "" }
	switch r := found.(type) {
	case *report.Check:
		return slices.ContainsFunc(r.Scopes, stopped)
	case *report.Cost:
		return slices.ContainsFunc(r.Scopes, stopped) ||
			slices.ContainsFunc(r.Averages, func(a report.Average) bool { return a.Trouble == report.Interrupted })
	case *report.Simulation:
		return r.Interrupted
	}
	return false
}
