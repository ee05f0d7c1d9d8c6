// Package history puts a run to Porcupine, a linearizability checker that knows nothing of the algorithm or of
// Turnstile's own judges. It sees only what the clients saw.
package history

import (
	"context"
	"iter"
	"time"

	"github.com/anishathalye/porcupine"
)

// Kind is a kind of event.
type Kind int

// What can happen to a client.
const (
	Ask    Kind = iota
	Arrive      // the node's latest request has arrived
	Enter       // serves the node's oldest waiting request
	Exit        // the client leaves, or is revoked
	Refuse      // the node's oldest waiting request ends unserved
	Crash       // the node crashes or restarts: it neither waits nor is inside
)

// A ClientEvent is something that happened to one node's client, in a step of the run. A history lists them in order.
type ClientEvent struct {
	Kind       Kind
	Node, Step int
	Shared     bool  // for Ask
	Token      int64 // for Enter
}

// Verdict is Porcupine's answer.
type Verdict = porcupine.CheckResult

// The verdicts.
const (
	Legal    = porcupine.Ok
	Illegal  = porcupine.Illegal
	TimedOut = porcupine.Unknown
)

// A Model is a sequential object that a history may or may not fit.
type Model struct {
	name       string
	sequential porcupine.Model
	// parts yields groups of requests such that the history is legal exactly if each group's is.
	parts      func([]*request) iter.Seq[[]*request]
	operations func(r *request, end moment) []porcupine.Operation
}

// Check asks Porcupine whether a history fits the model. If ctx ends first, the verdict is TimedOut.
func (m Model) Check(ctx context.Context, events []ClientEvent, timeout time.Duration) Verdict {
	verdict, _ := m.check(ctx, readRequests(events), timeout)
	return verdict
}

// check also returns the last part that it looked at.
func (m Model) check(ctx context.Context, all ledger, timeout time.Duration) (verdict Verdict, last []*request) {
	// Porcupine cannot be cancelled, but its search ends at once if the model refuses every step.
	sequential := m.sequential
	sequential.Step = func(state, input, output any) (bool, any) {
		if ctx.Err() != nil {
			return false, state
		}
		return m.sequential.Step(state, input, output)
	}
	deadline := time.Now().Add(timeout)
	for part := range m.parts(all.requests) {
		left := time.Until(deadline)
		if left <= 0 { // which Porcupine would take as no limit
			return TimedOut, part
		}
		verdict := porcupine.CheckOperationsTimeout(sequential, m.operationsOf(part, all.end), left)
		if ctx.Err() != nil {
			return TimedOut, part
		}
		if verdict != Legal {
			return verdict, part
		}
		last = part
	}
	return Legal, last
}

func (m Model) operationsOf(part []*request, end moment) (operations []porcupine.Operation) {
	for _, r := range part {
		operations = append(operations, m.operations(r, end)...)
	}
	return operations
}
