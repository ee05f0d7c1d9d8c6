package scope

import "fmt"

// Kind is a kind of step. It has no methods, because the public schedules.StepKind is an alias of it: see [About].
type Kind string

// The kinds of step. Each has a row in [Kinds].
const (
	Request   Kind = "request"
	Deliver   Kind = "deliver"
	Exit      Kind = "exit"
	Action    Kind = "action"
	Lose      Kind = "lose"
	Duplicate Kind = "duplicate"
	Crash     Kind = "crash"
	Tick      Kind = "tick"
	Timeout   Kind = "timeout"
	Pause     Kind = "pause"
	ClockJump Kind = "clock-jump"
	ClockLag  Kind = "clock-lag"
	Restart   Kind = "restart"
	Cancel    Kind = "cancel"
)

// A Description says what every part of Turnstile may know about a kind of step.
type Description struct {
	Kind Kind
	// Verb tells the step after the name of its node, and before its message, action or timer: "node 1 gets ...".
	Verb string
	// Message says that a step of this kind names a message, by From and Send.
	Message bool
	// Fault says that no run has to take such a step, and that the scope's field of the same name is its budget.
	Fault bool
	// Owed says that weak fairness does not put such a step off for ever, and that a state in which one is possible
	// is no deadlock.
	Owed bool
	// Placed says that the fault can strike only the nodes that the scope's FaultsAt names.
	Placed bool
	// Timed says that such a step is possible only for an algorithm that sets timers.
	Timed bool
	// NoHandler says that no function of the algorithm's runs in such a step. It is the network's or a clock's.
	NoHandler bool
	// Since is the first trace format that has the kind, if that is not 1.
	Since int
}

// Kinds describes every kind of step.
var Kinds = []Description{
	{Kind: Request, Verb: "requests"},
	{Kind: Deliver, Verb: "gets", Message: true, Owed: true},
	{Kind: Exit, Verb: "exits", Owed: true},
	{Kind: Action, Verb: "takes action", Owed: true},
	{Kind: Lose, Verb: "loses", Message: true, Fault: true, NoHandler: true},
	{Kind: Duplicate, Verb: "gets a duplicate of", Message: true, Fault: true},
	{Kind: Crash, Verb: "crashes", Fault: true, Placed: true, NoHandler: true},
	{Kind: Tick, Verb: "one tick passes", Owed: true, Timed: true, NoHandler: true, Since: 2}, // It has no node.
	{Kind: Timeout, Verb: "times out on", Owed: true, Timed: true, Since: 2},
	{Kind: Pause, Verb: "pauses", Fault: true, Placed: true, Timed: true, NoHandler: true, Since: 2},
	{Kind: ClockJump, Verb: "has its clock jump a tick ahead", Fault: true, Placed: true, Timed: true, NoHandler: true, Since: 2},
	{Kind: ClockLag, Verb: "has its clock lag a tick behind", Fault: true, Placed: true, Timed: true, NoHandler: true, Since: 2},
	{Kind: Restart, Verb: "restarts", Fault: true, Placed: true, Since: 2},
	{Kind: Cancel, Verb: "cancels its request", Fault: true, Since: 2},
}

// Faults lists the kinds of step that are faults, in the order of [Kinds].
var Faults = func() (faults []Kind) {
	for _, about := range Kinds {
		if about.Fault {
			faults = append(faults, about.Kind)
		}
	}
	return faults
}()

// About returns the row of [Kinds] for a kind of step, or the zero Description if there is no such kind.
func About(kind Kind) Description {
	for i := range Kinds {
		if Kinds[i].Kind == kind {
			return Kinds[i]
		}
	}
	return Description{}
}

// A Step is one atomic move of the system. Its public twin, schedules.Step, documents the fields.
type Step struct {
	Kind   Kind
	Node   int
	From   int
	Send   int
	Action string
	Note   string
	Timer  string
	Shared bool

	LosesSent bool
}

// Format returns the first trace format that can hold the step.
func (s Step) Format() int {
	if s.Shared {
		return 2
	}
	return max(1, About(s.Kind).Since)
}

// String describes the step without its note.
func (s Step) String() string {
	switch {
	case About(s.Kind).Message:
		return fmt.Sprintf("%s message %d from node %d to node %d", s.Kind, s.Send, s.From, s.Node)
	case s.Kind == Action:
		return fmt.Sprintf("action %q at node %d", s.Action, s.Node)
	case s.Kind == Timeout:
		return fmt.Sprintf("timeout of %q at node %d", s.Timer, s.Node)
	case s.Kind == Tick:
		return string(Tick)
	case s.Shared:
		return fmt.Sprintf("shared request at node %d", s.Node)
	}
	return fmt.Sprintf("%s at node %d", s.Kind, s.Node)
}
