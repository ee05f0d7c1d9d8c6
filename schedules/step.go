package schedules

import "github.com/turnstile-mc/turnstile/internal/core/scope"

// StepKind is a string that names a kind of step.
type StepKind = scope.Kind

// The kinds of step. Those that a [Scope] has a budget for are faults.
const (
	Request   StepKind = "request"
	Deliver   StepKind = "deliver"
	Exit      StepKind = "exit"
	Action    StepKind = "action"
	Lose      StepKind = "lose"       // removes a message that could be delivered
	Duplicate StepKind = "duplicate"  // delivers such a message, and leaves it where it was
	Crash     StepKind = "crash"      // stops a node for good
	Tick      StepKind = "tick"       // lets one unit of time pass at every node
	Timeout   StepKind = "timeout"    // runs the handler of a timer that is due
	Pause     StepKind = "pause"      // lets time pass although the node has a timer or a message due, until it next runs a handler
	ClockJump StepKind = "clock-jump" // takes one tick from each of the node's running timers
	ClockLag  StepKind = "clock-lag"  // adds one tick to each of them
	Restart   StepKind = "restart"    // ends the node's open requests and timers, and runs Recover
	Cancel    StepKind = "cancel"     // ends a waiting request unserved
)

// A Step is one atomic move of one node. It names a message by its link and its place in the order of sending, and not
// by what it says, so that a run can be tried again on a changed algorithm. The notice of a crash is named and delivered
// like a message from the node that crashed.
type Step struct {
	Kind   StepKind
	Node   int    // for a message, its receiver; for a tick, 0
	From   int    // for a message, its sender
	Send   int    // for a message, 1 if it is the first ever sent on that link, and so on
	Action string // for an action, its name
	Note   string // what happened, for people; the executor ignores it
	Timer  string // for a timeout, the timer's name
	Shared bool   // for a request, that it is for shared access

	// LosesSent says that a crash or a restart first loses every message in flight from its node to another.
	LosesSent bool
}

// String describes the step without its note.
func (s Step) String() string { return scope.Step(s).String() }

// MarshalJSON gives the step as a trace file has it.
func (s Step) MarshalJSON() ([]byte, error) { return scope.Step(s).MarshalJSON() }

// UnmarshalJSON reads the step as a trace file has it.
func (s *Step) UnmarshalJSON(content []byte) error { return (*scope.Step)(s).UnmarshalJSON(content) }

// convert turns the steps of this package into those of the internal ones, or back.
func convert[To, From Step | scope.Step](steps []From) []To {
	if steps == nil {
		return nil
	}
	converted := make([]To, len(steps))
	for i, step := range steps {
		converted[i] = To(step)
	}
	return converted
}
