// Package sweep runs check, cost or simulate over a grid of algorithms and scopes.
//
// A [Grid] expands into jobs. A [Pool] runs them, each in a process of its own that a [Runner] starts: on this machine,
// or through the package cluster on many. Each [Result] is appended to a results file, from which a later sweep goes
// on. A [Sweep] holds the outcomes in the grid's order, and lays them out as a table.
package sweep

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A Command is what each job of a sweep does.
type Command string

// The commands.
const (
	Check    Command = "check"
	Cost     Command = "cost"
	Simulate Command = "simulate"
)

// A Task is a question about one algorithm in one scope. It holds no path and no code, so a worker can take it from
// the network.
type Task struct {
	Command    Command           `json:"command"`
	Algorithm  string            `json:"algorithm"`
	Parameters map[string]string `json:"parameters,omitempty"` // those that are not at their defaults
	Scope      schedules.Scope   `json:"scope"`
	Properties []string          `json:"properties,omitempty"`
	Full       bool              `json:"full,omitempty"`
	Seed       uint64            `json:"seed,omitempty"`
	Runs       int               `json:"runs,omitempty"`
	MaxSteps   int               `json:"max_steps,omitempty"`
}

// Limits are those of one job. A zero sets no limit.
type Limits struct {
	States  int64         `json:"states,omitempty"`
	Memory  int64         `json:"bytes,omitempty"`
	Timeout time.Duration `json:"nanoseconds,omitempty"`
}

// within gives the stricter of each pair of limits.
func (l Limits) within(other Limits) Limits {
	return Limits{stricter(l.States, other.States), stricter(l.Memory, other.Memory), stricter(l.Timeout, other.Timeout)}
}

// stricter takes a negative limit, which only a forged job has, as none.
func stricter[N ~int64](a, b N) N {
	a, b = max(a, 0), max(b, 0)
	return min(cmp.Or(a, b), cmp.Or(b, a))
}

// A Job is a task with its limits.
type Job struct {
	Task
	Limits Limits `json:"limits"`
}

// ID names the job on a queue.
func (j Job) ID() string { return digest(j) }

func (t Task) id() string { return digest(t) }

func digest(value any) string {
	content, _ := json.Marshal(value) // Only a bad scope fails, and neither a grid nor a decoder gives one.
	return fmt.Sprintf("%.16x", sha256.Sum256(content))
}

// A Failure is why a job has no report.
type Failure string

// The failures.
const (
	Refused Failure = "refused"  // the algorithm cannot run in the scope
	Died    Failure = "died"     // the job's process ended without an answer
	Hung    Failure = "hung"     // the job did not stop at its limit, and was killed
	GivenUp Failure = "given-up" // several workers of a cluster took the job, and none finished it
	Bug     Failure = "bug"      // two of Turnstile's judges disagree
	NotRun  Failure = "not-run"  // the sweep was stopped first
)

// resultFormat is the latest version of a Result's JSON.
const resultFormat = 2

// format gives the first version that can hold the task's result. A release that knows only format 1 would pass over
// the parameters, and take the result for that of the defaults. It cannot read a scope of the third trace format.
func (t Task) format() int {
	if t.Parameters != nil || scope.Scope(t.Scope).Format() > 2 {
		return 2
	}
	return 1
}

// A Result is what came of a job. It is one line of a results file, and what a worker sends back.
type Result struct {
	Format int    `json:"format"`
	Build  string `json:"build"`
	// Job has the limits under which it really ran.
	Job Job `json:"job"`
	// Limited says that a limit stopped the job, so that higher limits might give more.
	Limited bool    `json:"limited,omitempty"`
	Failure Failure `json:"failure,omitempty"`
	Reason  string  `json:"reason,omitempty"`
	// Report is from [report.Encode], unless there is a Failure.
	Report json.RawMessage `json:"report,omitempty"`
}

// Answers reports whether the result is about a task.
func (r Result) Answers(task Task) bool { return r.Job.id() == task.id() }

// Serves reports whether an earlier result of the same task makes it needless to run a job.
func (r Result) Serves(job Job) bool {
	had, wanted := r.Job.Limits, job.Limits
	switch {
	case r.Failure == Died || r.Failure == GivenUp: // The machine may have been at fault.
		return false
	case r.Limited:
		return had.States == wanted.States && had.Memory >= wanted.Memory && had.Timeout >= wanted.Timeout
	}
	// A lower cap on states must give the same table as it would with no earlier results.
	return cmp.Or(had.States, math.MaxInt64) <= cmp.Or(wanted.States, math.MaxInt64)
}

// decode reads the report. It returns nil if the job failed.
func (r Result) decode() (found report.Report, err error) {
	if r.Failure != "" {
		return nil, nil
	}
	switch r.Job.Command {
	case Check:
		found = new(report.Check)
	case Cost:
		found = new(report.Cost)
	case Simulate:
		found = new(report.Simulation)
	default:
		return nil, fmt.Errorf("the command %.40q is unknown", r.Job.Command)
	}
	return found, report.Decode(r.Report, found)
}
