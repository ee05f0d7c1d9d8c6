// Package story is a run as it is told to people. The replay fills in plain facts, this package words them, and each
// format draws them.
//
// Steps are numbered from 1, so step k is Steps[k-1], and "step 0" is the start. Every string may hold an author's
// text, with any characters at all.
package story

import (
	"maps"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A Story is one run, and what is wrong with it.
type Story struct {
	Algorithm string
	Summary   string // describes the algorithm to a reader who has not met it; it may be empty
	Rule      string // completes "a node enters when"; it may be empty
	Servers   int    // how many of the first nodes are servers
	Scope     string // in words
	Reorders  bool   // the network may deliver a link's messages in any order
	Partition bool   // a loss means that its link is down

	Fixed map[int]string // describes what never changes about a node, such as its quorum; most algorithms have none

	Property string        // empty for a run that breaks nothing, such as the costliest
	Kind     property.Kind // of the property
	Headline string        // one short sentence
	Why      []string      // how the run breaks the property, in sentences
	Notes    []string      // further sentences, which even the briefest form keeps
	Culprits []int         // the nodes that the violation is about; the one that suffers from it comes first
	// Violated says that the last step, or the loop, breaks the property. It is false for a run that replays clean.
	Violated bool

	Start    []Node // each node's state after Init
	Steps    []Scene
	Messages []Message // in the order sent
	Loop     int       // the step at which the loop starts, which runs to the last step and repeats; 0 for none
	Futile   int       // the first step after a client has lost every way in, from which the run shows one attempt; 0 for none

	Needs map[int][]machine.Need // the conditions on which each waiting node may enter, as they stand at the end
	Other *Other                 // nil unless the run rests on an overtaking or a fault
	// Blamed lists the faults and overtakings without which the run goes well. It is empty if that is not known of any.
	Blamed []int

	everSet map[int]map[string]bool // by node, the variables that are worth showing; see [Story.Variables]
}

// Other is the nearest run without some overtakings or faults. The executor has taken it, and judged the same property.
type Other struct {
	Run     *Story
	Without []int // the steps of the bad run that it leaves out, in order
}

// Parts returns the first step in which the two runs differ.
func (o *Other) Parts() int { return o.Without[0] }

// A Node is one node's state.
type Node struct {
	Waiting int // how many of its requests wait
	Inside  bool
	Shared  bool // its oldest open request is for shared access
	Crashed bool
	Paused  bool
	Timers  []Timer
	// Show makes the variables readable, and is nil after a crash. It is a function because a readable value is many
	// times larger than a stored one, and most formats need few of them.
	Show func() []value.Shown
}

// Variables lists the node's variables. Each call works them out anew.
func (n Node) Variables() []value.Shown {
	if n.Show == nil {
		return nil
	}
	return n.Show()
}

// A Timer is running, or is due if it has no ticks left.
type Timer struct {
	Name string
	Left int
}

// A Scene changes one node or, if it is a tick, the timers of all. Messages are given by their index in Story.Messages.
type Scene struct {
	Kind    scope.Kind // whose row in scope.Kinds says how the step is told and drawn
	Node    int        // for a message, its receiver; for a tick, -1
	Message int        // the message that is delivered, lost or duplicated; otherwise -1
	Action  string     // the name of the action that is taken
	Timer   string     // the name of the timer that runs out
	Shared  bool       // the step requests shared access
	// Passed counts the older messages on the same link that are still in flight. Overtook lists the newest of them, in
	// the order sent.
	Passed   int
	Overtook []int

	Unsent []int // the messages that a crash or a restart loses, since they have not yet left the node

	Sent                      []int
	Entered, Refused, Revoked bool
	Token                     string         // the fencing token with which the node enters
	Grounds                   []machine.Need // the conditions on which it enters; set only for the last entry of a culprit
	Failed                    bool           // the step is a model error, so it changed nothing
	Before, After             Node
	Ticked                    map[int][]Timer // for a tick, the timers that each node has afterwards
	Idle                      int             // how many ticks in a row the lock has now stood idle, in a run that watches handover

	Remark string // a few words with which every format marks the step
}

// About returns the row of scope.Kinds for the step.
func (step Scene) About() scope.Description { return scope.About(step.Kind) }

// IsTick reports whether the step belongs to no one node.
func (step Scene) IsTick() bool { return step.Node < 0 }

// Apply brings the nodes' states up to date with the step, and returns the nodes that it changes.
func (step Scene) Apply(nodes []Node) []int {
	if !step.IsTick() {
		nodes[step.Node] = step.After
		return []int{step.Node}
	}
	for id, timers := range step.Ticked {
		nodes[id].Timers = timers
	}
	return slices.Sorted(maps.Keys(step.Ticked))
}

// A Message is one send, or the notice of a crash.
type Message struct {
	From, To int
	Shown    value.Shown
	Notice   bool // it tells of its sender's crash
	SentAt   int  // the step, or 0 if Init sent it
	GoneAt   int  // the step that took it off its link, or -1 if it is still in flight at the end
	Vanished bool // it was lost or never left, or its receiver crashed; one sent to a crashed node is gone at the step that sent it
}

// Text gives the message's content, cut short if it is long.
func (m Message) Text() string { return excerpt(m.Shown.Text, 0) }

// NodesAt returns the state of every node after the given step.
func (s *Story) NodesAt(step int) []Node {
	nodes := slices.Clone(s.Start)
	for _, taken := range s.Steps[:step] {
		taken.Apply(nodes)
	}
	return nodes
}

// InFlightAt lists the messages that are on a link after the given step, oldest first.
func (s *Story) InFlightAt(step int) (indices []int) {
	for i, m := range s.Messages {
		if m.SentAt <= step && (m.GoneAt < 0 || m.GoneAt > step) {
			indices = append(indices, i)
		}
	}
	return indices
}

// StepsWhere lists the numbers of the steps that satisfy fits.
func (s *Story) StepsWhere(fits func(Scene) bool) (numbers []int) {
	for i, step := range s.Steps {
		if fits(step) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

// Requests lists the steps in which a node asks. The node's requests end in this order.
func (s *Story) Requests(node int) []int {
	return s.StepsWhere(func(step Scene) bool { return step.Node == node && step.About().Asks })
}

// Overtakings counts the deliveries that pass an older message on their link.
func (s *Story) Overtakings() int {
	return len(s.StepsWhere(func(step Scene) bool { return step.Passed > 0 }))
}

// Cost counts the messages sent to other nodes, and the entries.
func (s *Story) Cost() (messages, entries int) {
	for _, m := range s.Messages {
		if m.From != m.To && !m.Notice {
			messages++
		}
	}
	return messages, len(s.StepsWhere(func(step Scene) bool { return step.Entered }))
}

// Failed reports whether the last step is a model error.
func (s *Story) Failed() bool { return len(s.Steps) > 0 && s.Steps[len(s.Steps)-1].Failed }
