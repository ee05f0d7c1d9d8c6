// Package tables numbers each distinct node state, message and link content, and remembers what each handler does to
// them. The search then runs on numbers. Everything here is safe for concurrent use, and takes a lock only on a miss.
//
// The numbers depend on which worker came first, so nothing that is reported may depend on them. Where an order is
// needed, it is that of the values.
package tables

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// Options prepare the tables for a reduction. The zero value serves the others.
type Options struct {
	// Capped is for a search that caps the gaps between logical times, and OrderPerNode keeps each node's times apart.
	Capped, OrderPerNode bool
	Symmetry             Symmetry
	// NoSweeps spares a test that makes many tables the costliest part of the guards on logical times.
	NoSweeps bool
}

// Tables are those of one algorithm in one scope.
type Tables struct {
	Options
	System   *machine.System
	maxClock int64
	maxDelay int
	reorders bool
	sampler  *machine.Sampler // nil if no call gets a sweep

	nodes       []nodeTables
	messages    catalogue[message]
	contents    catalogue[Contents]
	effects     catalogue[Effect]
	names       catalogue[string] // of actions and timers
	pushes      memo
	shifts      memo // of contents
	agings      memo
	renamings   memo
	timeSets    catalogue[Times]
	timeNumbers memo // a quick way into timeSets

	halt     *halt
	hung     atomic.Bool
	searches atomic.Uint32

	_       [cacheLine]byte // keeps what changes with each miss off the line that every reader needs
	fills   atomic.Int64
	calls   atomic.Int64 // of handlers
	lock    sync.Mutex
	cutBy   map[string]bool
	samples []sample
	asked   []asked // see Asymmetries
}

type nodeTables struct {
	locals    catalogue[Local]
	answers   memo
	shifts    memo
	renamings memo
	ticks     memo // see Ticked
}

// New returns empty tables.
func New(system *machine.System, s scope.Scope, options Options) *Tables {
	t := &Tables{
		Options: options, System: system, maxClock: int64(s.MaxClock), maxDelay: s.MaxDelay, reorders: s.Network == scope.Reorder,
		nodes: make([]nodeTables, system.Graph.Size()), cutBy: map[string]bool{},
	}
	if system.Shifted && !options.NoSweeps {
		t.sampler = new(machine.Sampler)
	}
	t.Limit(context.Background(), math.MaxInt64)
	for _, m := range []*memo{&t.pushes, &t.shifts, &t.agings, &t.renamings, &t.timeNumbers} {
		m.start()
	}
	for node := range t.nodes {
		for _, m := range []*memo{&t.nodes[node].answers, &t.nodes[node].shifts, &t.nodes[node].renamings, &t.nodes[node].ticks} {
			m.start()
		}
		t.addLocal(nodeState{Local: machine.Local{Node: node}}, machine.Traits{}, nil) // Crashed
	}
	t.addContents(nil)                                     // Empty
	t.effects.add(0, new(Effect).equals, func(*Effect) {}) // Silent
	return t
}

// The most of each kind of number. The search stops at half of this, long before a batch of work could use the rest.
const (
	mostArguments = 1 << argumentBits
	mostLocals    = 1 << (32 - flagBits)
	mostOthers    = 1 << 31
)

// Crowded reports whether some kind of number is running out.
func (t *Tables) Crowded() bool {
	for node := range t.nodes {
		if t.nodes[node].locals.size.Load() > mostLocals/2 {
			return true
		}
	}
	return max(2*t.messages.size.Load(), t.names.size.Load()) > mostArguments/2 ||
		max(t.contents.size.Load(), t.effects.size.Load()) > mostOthers/2
}

// Fills counts the misses so far. The tables grow only when it does.
func (t *Tables) Fills() int64 { return t.fills.Load() }

// CutBy names the algorithm's bounds that have cut a step. The scope's max-clock is among them as "".
func (t *Tables) CutBy() []string {
	t.lock.Lock()
	defer t.lock.Unlock()
	return slices.Sorted(maps.Keys(t.cutBy))
}

// Reordered reports whether some link has held two different messages at once.
func (t *Tables) Reordered() bool {
	for id := range t.ContentsLimit() {
		if messages := t.Contents(id).Messages; slices.ContainsFunc(messages, func(m MessageID) bool { return t.Message(m) != t.Message(messages[0]) }) {
			return true
		}
	}
	return false
}

// A Span sums up the logical times in something.
type Span struct {
	Earliest, Latest int64 // value.NoTime and -1 if there are none
	Times            Times // only if the tables are Capped
}

// Join returns the span of the times in both.
func (s Span) Join(other Span) Span {
	return Span{min(s.Earliest, other.Earliest), max(s.Latest, other.Latest), s.Times | other.Times}
}

func (t *Tables) spanOf(v value.Value) (span Span) {
	span.Earliest, span.Latest = v.Span()
	if t.Capped {
		for time := range v.Times() {
			span.Times |= t.bitOf(time)
		}
	}
	return span
}
