// Package executor takes the steps of one run, one at a time, and judges that run.
//
// It is a second implementation of the rules of the network and the clients, and is plain on purpose. It shares none
// of those rules with the search, and every counterexample of the search is taken again here before it is reported. Both
// call an author's functions through package machine, so neither checks that package.
package executor

import (
	"errors"
	"maps"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// ErrCut is, or is wrapped by, what [Run.Take] returns for a step that the scope's MaxClock or one of the algorithm's Bounds rules out.
var ErrCut = errors.New("the step goes past max-clock or one of the algorithm's bounds")

// A Cut is the ErrCut of a step that one of the algorithm's Bounds rules out.
type Cut struct{ Bound string }

func (Cut) Error() string { return ErrCut.Error() }
func (Cut) Unwrap() error { return ErrCut }

// ErrBug marks an error that is Turnstile's own: two of its independent judges disagree.
var ErrBug = errors.New("this is a bug in Turnstile, so please report it")

// A Run is a system in some state, and the steps that led there.
type Run struct {
	System  *machine.System
	Scope   scope.Scope
	Repeats machine.Repeats // how often each call is repeated to see whether it is pure

	Nodes []Node
	// links holds the messages in flight, oldest first, on each link that has any.
	links     map[Link][]Envelope
	sends     []int32            // how many were ever sent on each link, by link.index
	budget    map[scope.Kind]int // how many more faults of each kind the run may have
	ticks     int                // how many have passed
	stopwatch stopwatch
	entries   *entry // the latest, if the algorithm has fencing tokens

	persistent *int // the client whose way in is sought, which may ask past the scope's number

	Inits   []Record       // one for each node's Init
	Last    *Record        // nil before the first step
	Failure *machine.Error // the model error that has ended the run
}

// A State is what a story shows of one node.
type State struct {
	machine.Local
	Timers          []Timer // in order of name; the slice is shared, so it is replaced and never changed
	Paused, Crashed bool
}

// A Node is the state of one node and its client, with what the judges remember of it.
type Node struct {
	State
	Left int // requests, or Unbounded

	// These follow from the state.
	ticket, token value.Stamp
	actions       []action

	waiting []request // oldest first
	arrival           // of the latest request
}

// Open returns how many of the client's requests wait or are inside.
func (n *Node) Open() int {
	if n.Inside {
		return n.Waiting + 1
	}
	return n.Waiting
}

// A Record is a step and what came of it. The records of a run form a list from the last to the first.
type Record struct {
	scope.Step
	Number   int
	Previous *Record
	Failed   bool // the step is a model error, so it changed nothing

	// Sent lists the messages that the handler sent, or the notices of a crash.
	Sent []Envelope
	// TimerChanges, Revoked, Refusals and Entered are the rest of what the handler did.
	TimerChanges     []machine.Timer
	Revoked, Entered bool
	Refusals         int
	Token            value.Stamp // with which the node entered

	// ReadTimer says that the handler read how long a running timer had left.
	ReadTimer bool

	// Passed counts the older messages on the link that a delivered message leaves behind. Overtook has the newest of
	// them, at most MostOvertaken, in the order sent.
	Passed   int
	Overtook []Envelope
	// Vanished lists the messages that will never be delivered because of this step.
	Vanished []Envelope

	// Idle is what the stopwatch of handover shows after the step, in a run that has one.
	Idle int

	After   State           // of the step's node
	Ticked  map[int][]Timer // for a tick, the timers that each node has afterwards
	Arrived int             // the node whose request arrived in this step, or -1

	served request     // by the entry
	ticket value.Stamp // of that request
}

// MostOvertaken limits Record.Overtook, which would otherwise make a run quadratic in the length of a link.
const MostOvertaken = 3

// Start runs every node's Init. The error is for a bad scope or Spec: a model error is left in the run's Failure.
func Start(algorithm *machine.Definition, within scope.Scope, repeats machine.Repeats) (*Run, error) {
	within, system, err := algorithm.Resolve(within)
	if err != nil {
		return nil, err
	}
	r := &Run{
		System: system, Scope: within, Repeats: repeats,
		Nodes:  make([]Node, within.Nodes),
		links:  map[Link][]Envelope{},
		sends:  make([]int32, within.Nodes*within.Nodes),
		budget: map[scope.Kind]int{},
		Inits:  make([]Record, within.Nodes),
	}
	for _, kind := range scope.Faults {
		if within.Free(kind) {
			r.budget[kind] = scope.MostCount // Take leaves it at that.
		} else if within.Allows(kind) {
			r.budget[kind] = within.Budget(kind)
		}
	}
	for id := range r.Nodes {
		n := Node{State: State{Local: machine.Local{Node: id}}, Left: algorithm.RequestsOf(within, id)}
		answer, failure := system.Call(n.Local, machine.Trigger{Kind: machine.Init}, repeats)
		if failure == nil {
			n.Vars = answer.Vars
			n.Timers = changeTimers(nil, answer.Timers)
			_, failure = r.inspect(&n)
		}
		if failure != nil {
			r.Failure = failure
			break
		}
		r.Nodes[id] = n
		r.Inits[id] = Record{Step: scope.Step{Node: id}, Sent: r.post(id, answer.Sends), TimerChanges: answer.Timers, After: n.State}
	}
	return r, nil
}

// Clone returns a run that goes on independently from the same state.
func (r *Run) Clone() *Run {
	clone := *r
	clone.Nodes = slices.Clone(r.Nodes)
	clone.sends = slices.Clone(r.sends)
	clone.links = maps.Clone(r.links)
	clone.budget = maps.Clone(r.budget)
	for l, envelopes := range r.links {
		clone.links[l] = slices.Clone(envelopes)
	}
	for id := range r.Nodes {
		n := &clone.Nodes[id]
		n.waiting = slices.Clone(n.waiting)
		n.underway = maps.Clone(n.underway)
	}
	return &clone
}

// Len returns the number of steps taken.
func (r *Run) Len() int { return r.Last.Len() }

// Steps returns the steps taken.
func (r *Run) Steps() []scope.Step {
	steps := make([]scope.Step, r.Len())
	for i, e := range r.Records() {
		steps[i] = e.Step
	}
	return steps
}

// Records returns the records of the steps taken.
func (r *Run) Records() []*Record { return r.Last.History() }

// Len returns the number of steps up to and including the record, which may be nil.
func (e *Record) Len() int {
	if e == nil {
		return 0
	}
	return e.Number
}

// History returns the records up to and including this one, which may be nil.
func (e *Record) History() []*Record {
	records := make([]*Record, e.Len())
	for ; e != nil; e = e.Previous {
		records[e.Number-1] = e
	}
	return records
}

// Budget returns how many more faults of a kind the run may have. For a kind that is free it is always scope.MostCount.
func (r *Run) Budget(kind scope.Kind) int { return r.budget[kind] }

// Overtakings counts the deliveries that have passed an older message on their link.
func (r *Run) Overtakings() (count int) {
	for e := r.Last; e != nil; e = e.Previous {
		if e.Passed > 0 {
			count++
		}
	}
	return count
}
