// Package schedules is about one run of an algorithm: its scope, its steps, the executor that takes them one by one,
// trace files, and random runs.
//
// The executor, [Run], is deliberately plain. It shares no rule of the network or the clients with the search in
// package checker, and every counterexample of the search is found again here before it is reported.
package schedules

import (
	"errors"
	"fmt"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/model"
)

// ErrCut is what [Run.Take] returns for a step that the scope's MaxClock or one of the algorithm's Bounds rules out.
var ErrCut = executor.ErrCut

// ErrBug marks an error that is Turnstile's own: two of its independent judges disagree.
var ErrBug = executor.ErrBug

// A ModelError is a step in which the algorithm did what no node can: it panicked, sent to a node that is not its
// neighbour, entered when it could not, or was found not to be pure.
type ModelError struct {
	Reason string
	Diff   string // between the two answers of an impure handler; for people only, as its layout varies
}

func (e *ModelError) Error() string { return "model error: " + e.Reason }

func modelError(failure *machine.Error) *ModelError {
	if failure == nil {
		return nil
	}
	return &ModelError{Reason: failure.Reason, Diff: failure.Diff}
}

// A Run is a system in some state, and the steps that led there.
type Run struct{ run executor.Run }

// Start runs every node's Init. The error is a *ModelError if that is where the algorithm fails.
func Start(algorithm model.Algorithm, within Scope) (*Run, error) {
	run, err := executor.Start(machine.Of(algorithm), scope.Scope(within), machine.OneRepeat)
	if err != nil {
		return nil, err
	}
	if run.Failure != nil {
		return nil, modelError(run.Failure)
	}
	run.System.AnyThread = true // The caller may take steps from a goroutine that is locked to its thread.
	return &Run{*run}, nil
}

// Possible lists the steps that may come next, in a fixed order. It includes those that Take would cut. Of equal
// messages on a link that reorders, it offers only the oldest, since the others lead to the same state.
func (r *Run) Possible() []Step { return convert[Step](r.run.Possible()) }

// Take takes a step. A step that is not possible, or is cut ([ErrCut]), changes nothing. One that is a [*ModelError]
// is recorded, and ends the run.
func (r *Run) Take(step Step) error {
	err := r.run.Take(scope.Step(step))
	if failure, ok := errors.AsType[*machine.Error](err); ok {
		return modelError(failure)
	}
	if errors.Is(err, ErrCut) {
		return ErrCut
	}
	return err
}

// Breaks returns, in a sentence, how the latest step or the state that it led to breaks a property, or "" if it does
// not. For no-starvation it sees only a deadlock, since a loop needs a [Trace]. An invariant that panics is a
// [*ModelError], and ends the run. Availability takes a search and handover has ticks of its own, so only [Replay]
// judges those two.
func (r *Run) Breaks(name string) (string, error) {
	p, err := r.run.Property(name)
	if err != nil {
		return "", err
	}
	if p.Future || p.Stopwatch {
		return "", fmt.Errorf("a Run cannot judge %s: put its steps in a Trace of that property, and call Replay", p.Name)
	}
	if found := r.run.Judge(p); found != nil {
		return found.Headline, nil
	}
	if r.run.Failure != nil {
		return "", modelError(r.run.Failure)
	}
	return "", nil
}

// Clone returns a run that goes on independently from the same state.
func (r *Run) Clone() *Run { return &Run{*r.run.Clone()} }

// Len returns the number of steps taken.
func (r *Run) Len() int { return r.run.Len() }

// Steps returns the steps taken.
func (r *Run) Steps() []Step { return convert[Step](r.run.Steps()) }

// Waiting returns how many requests wait at a node.
func (r *Run) Waiting(node int) int { return r.run.Nodes[node].Waiting }

// Inside reports whether a node is in the critical section.
func (r *Run) Inside(node int) bool { return r.run.Nodes[node].Inside }

// StateKey returns a string that two runs of one algorithm and scope share exactly when they are in the same state.
// With unbounded requests and no MaxClock, that is up to a shift in time. It is not for saving.
func (r *Run) StateKey() string { return r.run.StateKey() }
