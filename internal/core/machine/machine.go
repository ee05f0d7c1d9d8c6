// Package machine is an algorithm with its types erased: the form in which the executor and the search call an
// author's functions, with the guards that turn a misbehaving one into a model error.
package machine

import (
	"errors"
	"reflect"

	"github.com/turnstile-mc/turnstile/internal/core/topology"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A Definition is what model.Define makes of a Spec.
type Definition struct {
	Name, Summary string
	Rule          string // for entering, as a clause that follows "a node enters when"
	Flaw          error  // why the Spec cannot be used at all
	Servers       int    // the first nodes, which have no client
	Capacity      int    // how many nodes may be inside at once; at least 1
	Pipelines     bool
	Shared        bool // a client chooses whether each request is shared or exclusive
	// These say which of the optional functions the Spec has.
	HasTickets, HasTokens, HasNeeds                       bool
	HasSettle, HasTimeout, HasRecover, HasCancel, HasDown bool
	Promises                                              []string // the built-in properties that the algorithm claims, or nil for all
	Invariants                                            []string // in order of name
	Reachable                                             []string // in order of name
	Functions
	Family // the algorithm's parameters, if it has any

	hangs hangLog
}

// Functions are the author's own, over encoded values. They may panic or hang, so call them through a System.
type Functions interface {
	Accepts(*topology.Graph) error
	// DescribeNode calls Describe, if the Spec has it.
	DescribeNode(graph *topology.Graph, node int) string
	// Handle sets the answer. Where that agrees with the likely one, the two share their memory.
	Handle(graph *topology.Graph, local *Local, trigger *Trigger, likely, answer *Answer)
	// HasTraits reports whether Inspect would call a function of the author's.
	HasTraits(Local) bool
	Inspect(*topology.Graph, Local, *Traits)
	// Test returns why the view breaks the named invariant, or "reached" if it is the named state to reach, or else "".
	Test(graph *topology.Graph, name string, view View) string
	// Explain calls Needs for a node. If entry is given, the node's handler for that event runs first.
	Explain(graph *topology.Graph, view View, node int, entry *Trigger) []Need
	// DecodeVariables returns a fresh copy of the variables, which is addressable.
	DecodeVariables(value.Value) reflect.Value
	// RenameVariables and RenameMessage replace node ids. They call no function of the author's.
	RenameVariables(value.Value, value.Renamer) value.Value
	RenameMessage(value.Value, value.Renamer) value.Value
	ShowVariables(value.Value, value.Style) []value.Shown
	ShowMessage(value.Value, value.Style) value.Shown
}

// A Handle hides a Definition. model.Algorithm has the same underlying type, so the project's packages can convert one
// and look inside, and nobody else can.
type Handle struct{ definition *Definition }

// Wrap hides d.
func Wrap(d *Definition) Handle { return Handle{d} }

// Of returns the Definition that a model.Algorithm hides.
func Of[A ~struct{ definition *Definition }](algorithm A) *Definition {
	h := Handle(algorithm)
	if h.definition == nil {
		return &Definition{Flaw: errors.New("no algorithm is given: make one with model.Define")}
	}
	return h.definition
}

// Local is one node's part of a state: everything that its handlers can read, but for its timers.
type Local struct {
	Node    int
	Vars    value.Value
	Waiting int // the number of requests that wait
	Inside  bool
	Shared  bool // the open request is a shared one; false if none is open
}

// After returns the node once it has given an answer: it is revoked, then refuses, and then enters.
func (l Local) After(answer Answer) Local {
	l.Vars = answer.Vars
	l.Waiting -= answer.Refusals + answer.Entries
	l.Inside = l.Inside && !answer.Revoked || answer.Entries > 0
	l.Shared = l.Shared && l.open()
	return l
}

func (l Local) open() bool { return l.Waiting > 0 || l.Inside }

func (l Local) retimed(r *retiming) Local {
	l.Vars = r.value(l.Vars)
	return l
}

// TriggerKind says which handler runs.
type TriggerKind uint8

// The kinds of event.
const (
	Init TriggerKind = iota
	Request
	Exit
	Receive
	Act
	Timeout
	Recover // runs Init, and no Settle, if the Spec has no Recover
	Cancel
	Down
)

// A Trigger is what makes a handler run.
type Trigger struct {
	Kind    TriggerKind
	From    int         // the sender for Receive, and the node that crashed for Down
	Message value.Value // for Receive
	Action  string      // the name of the action for Act, and of the timer for Timeout
	Timers  []Timer     // the node's own, with their ticks left, as the handler finds them
}

// A Send is a message that a handler sends, and its receiver.
type Send struct {
	To      int
	Message value.Value
}

// Notice stands on a link where a message would, and says that the link's sender has crashed.
const Notice value.Value = ""

// MostTicks is the longest that a timer can be set for.
const MostTicks = 1000

// A Timer is one of a node's timers, or a change to one.
type Timer struct {
	Name  string
	Ticks int // 0 if it is due, or as a change, if it is stopped
}

// An Answer is the result of a handler and the Settle that follows it.
type Answer struct {
	Vars     value.Value
	Sends    []Send  // in order of receiver, and for each in the order sent
	Entries  int     // 0 or 1, unless it is a model error
	Timers   []Timer // the last change to each, in order of name
	Refusals int     // how many waiting requests end unserved
	Revoked  bool    // the node is no longer inside, unless it enters again
	// ReadTimer says that the call read a timer that has ticks left, so that it might answer differently after a tick.
	ReadTimer bool
}

// Traits is what the author's Actions, Ticket, Token and Bounds say about one state of a node.
type Traits struct {
	Actions  []string    // offered, in order of name
	Optional []string    // those of Actions that no run has to take, in order of name
	Ticket   value.Stamp // of the request that waits or is served
	Token    value.Stamp // the fencing token of a node that is inside
	Beyond   string      // the first of the author's bounds that the state is outside
}

// A View is a whole state, as an invariant sees it.
type View interface {
	// Local has empty Vars for a node that has crashed.
	Local(node int) Local
	// Link lists the messages oldest first, or on a network that reorders, in order of value. A Notice is
	// among them.
	Link(from, to int) []value.Value
}

// An Error is a model error.
type Error struct {
	Reason string
	// Diff compares two answers to one input. Its layout varies from run to run, so it never goes into a file.
	Diff string
	// Impure says that the function gave two answers, so the error may not show again when the run is replayed.
	Impure bool
	// Hung says that the function never returned. The same input gives this error again at once, but each other input
	// that hangs costs half a second and a goroutine for good, so a search should look no further.
	Hung bool
}

func (e *Error) Error() string { return e.Reason }

// Latest returns the latest logical time in the answer, or -1.
func (a Answer) Latest() int64 {
	_, latest := a.Vars.Span()
	for _, send := range a.Sends {
		_, sent := send.Message.Span()
		latest = max(latest, sent)
	}
	return latest
}

// Idle reports whether the answer changes nothing at a node that had these variables. It takes any setting or stopping
// of a timer for a change, so a caller that knows the timers must first drop those that change nothing.
func (a Answer) Idle(before value.Value) bool {
	return a.Vars == before && len(a.Sends) == 0 && a.Entries == 0 && len(a.Timers) == 0 && a.Refusals == 0 && !a.Revoked
}
