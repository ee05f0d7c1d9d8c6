package successor

import (
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// Facts is a set of things that were seen in a state, or on a step from it.
type Facts uint32

// The facts about a step.
const (
	Entered     Facts = 1 << iota
	ModelError        // the step is one
	OutOfOrder        // the step breaks timestamp-order
	Overtaken         // the step breaks fifo-fairness
	StaleToken        // the step breaks fencing
	IdleTooLong       // the step is a tick that breaks handover
	LosesSent         // the step is a crash or a restart that loses what its node has sent to others
	Watches           // the step makes the request that is watched from now on
	optional          // the step is an action that no run has to take
	Shifted           // every logical time is made earlier after the step
	takesMarked       // the step delivers a message of the request that is watched
)

// The facts about a state.
const (
	TooManyInside Facts = 1 << (16 + iota)
	Deadlock
	Stalled   // a request waits, every step that is owed is cut, and one of the algorithm's own bounds cuts some
	Skipped   // the tables would not answer for some step, so the results are incomplete
	Refused   // some step refuses a request
	boundCuts // one of the algorithm's own bounds cuts some step
	Runaway   // a link's length or the spread of times has passed RunawayLength
	TooWide   // a reduction has met its limit: of silent deliveries at one node, or of times in one state
	Drifting  // the logical times lie further apart than the shift alone is likely to cope with
)

const stepFacts Facts = 0xffff

// A kind is a kind of step, as its index in scope.Kinds, which takes one byte.
type kind uint8

func kindOf(k scope.Kind) kind {
	return kind(slices.IndexFunc(scope.Kinds, func(about scope.Description) bool { return about.Kind == k }))
}

var (
	request, deliver, exit, act    = kindOf(scope.Request), kindOf(scope.Deliver), kindOf(scope.Exit), kindOf(scope.Action)
	lose, duplicate, crash         = kindOf(scope.Lose), kindOf(scope.Duplicate), kindOf(scope.Crash)
	tick, timeout, cancel, restart = kindOf(scope.Tick), kindOf(scope.Timeout), kindOf(scope.Cancel), kindOf(scope.Restart)
	pause, clockJump, clockLag     = kindOf(scope.Pause), kindOf(scope.ClockJump), kindOf(scope.ClockLag)
)

// A Move is a step, as the search has it.
type Move struct {
	kind       kind
	Node, From uint8
	facts      Facts
	// Argument is the step's message, action or timer, or 1 for a shared request. In a reduced space, it says
	// which of its node's moves this is.
	Argument uint32
	Effect   tables.EffectID
}

// About describes the move's kind of step.
func (m *Move) About() *scope.Description { return &scope.Kinds[m.kind] }

// Has reports whether any of the facts is true of the move.
func (m *Move) Has(facts Facts) bool { return m.facts&facts != 0 }

// Message returns the message of a move that names one.
func (m *Move) Message() tables.MessageID { return tables.MessageID(m.Argument) }

// Owed reports whether the move has to happen in the end, unless another makes it impossible.
func (m Move) Owed() bool { return m.About().Owed && !m.Has(optional) }
