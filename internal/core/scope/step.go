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
	// Delivers says that the receiver's handler gets that message, and Loses that it is destroyed unread.
	Delivers, Loses bool
	// Copies says that the message is delivered, and yet stays on its link.
	Copies bool
	// Asks says that the node's client makes a request, and Leaves that it leaves the critical section.
	Asks, Leaves bool
	// Acts says that the step names one of the algorithm's actions, and Fires that it names a timer.
	Acts, Fires bool
	// Global says that the step has no node: it lets time pass at all of them.
	Global bool
	// Stalls says that the node is paused, and Skews that its timers alone gain or lose a tick.
	Stalls, Skews bool
	// Lags says that the skew sets the node's clock back.
	Lags bool
	// Wipes says that the node loses its timers and its open requests. Such a step may also be [Step.LosesSent].
	Wipes bool
	// Final says that the node never moves again.
	Final bool
	// Fault says that no run has to take such a step, and that the scope's field of the same name is its budget.
	Fault bool
	// Owed says that weak fairness does not put such a step off for ever, and that a state in which one is possible
	// is no deadlock.
	Owed bool
	// Placed says that the fault can strike only the nodes that the scope's FaultsAt names.
	Placed bool
	// Timed says that such a step is possible only where a timer runs, or the stopwatch of the property handover.
	Timed bool
	// NoHandler says that no function of the algorithm's runs in such a step. It is the network's or a clock's.
	NoHandler bool
	// Since is the first trace format that has the kind, if that is not 1.
	Since int
}

// Kinds describes every kind of step.
var Kinds = []Description{
	{Kind: Request, Verb: "requests", Asks: true},
	{Kind: Deliver, Verb: "gets", Message: true, Delivers: true, Owed: true},
	{Kind: Exit, Verb: "exits", Leaves: true, Owed: true},
	{Kind: Action, Verb: "takes action", Acts: true, Owed: true},
	{Kind: Lose, Verb: "loses", Message: true, Loses: true, Fault: true, NoHandler: true},
	{Kind: Duplicate, Verb: "gets a duplicate of", Message: true, Delivers: true, Copies: true, Fault: true},
	{Kind: Crash, Verb: "crashes", Wipes: true, Final: true, Fault: true, Placed: true, NoHandler: true},
	{Kind: Tick, Verb: "one tick passes", Global: true, Owed: true, Timed: true, NoHandler: true, Since: 2},
	{Kind: Timeout, Verb: "times out on", Fires: true, Owed: true, Timed: true, Since: 2},
	{Kind: Pause, Verb: "pauses", Stalls: true, Fault: true, Placed: true, Timed: true, NoHandler: true, Since: 2},
	{Kind: ClockJump, Verb: "has its clock jump a tick ahead", Skews: true, Fault: true, Placed: true, Timed: true, NoHandler: true, Since: 2},
	{Kind: ClockLag, Verb: "has its clock lag a tick behind", Skews: true, Lags: true, Fault: true, Placed: true, Timed: true, NoHandler: true, Since: 2},
	{Kind: Restart, Verb: "restarts", Wipes: true, Fault: true, Placed: true, Since: 2},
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

// About returns the row of [Kinds] for the step's kind.
func (s Step) About() Description { return About(s.Kind) }

// Format returns the first trace format that can hold the step.
func (s Step) Format() int {
	switch {
	case s.LosesSent:
		return 3
	case s.Shared:
		return 2
	}
	return max(1, s.About().Since)
}

// String describes the step without its note.
func (s Step) String() string {
	about := s.About()
	switch {
	case about.Message:
		return fmt.Sprintf("%s message %d from node %d to node %d", s.Kind, s.Send, s.From, s.Node)
	case about.Acts:
		return fmt.Sprintf("action %q at node %d", s.Action, s.Node)
	case about.Fires:
		return fmt.Sprintf("timeout of %q at node %d", s.Timer, s.Node)
	case about.Global:
		return string(s.Kind)
	case s.Shared:
		return fmt.Sprintf("shared request at node %d", s.Node)
	case s.LosesSent:
		return fmt.Sprintf("%s at node %d, which loses what it has sent", s.Kind, s.Node)
	}
	return fmt.Sprintf("%s at node %d", s.Kind, s.Node)
}
