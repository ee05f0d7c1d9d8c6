package executor

import (
	"encoding/binary"

	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// earliest returns the logical time that is subtracted from all others before two states are compared. It is 0 unless
// the scope shifts.
func (r *Run) earliest() int64 {
	earliest := int64(value.NoTime)
	if r.System.Shifted {
		for _, n := range r.Nodes {
			first, _ := n.Vars.Span()
			earliest = min(earliest, first)
		}
		for _, envelopes := range r.links {
			for _, e := range envelopes {
				first, _ := e.Message.Span()
				earliest = min(earliest, first)
			}
		}
	}
	if earliest == value.NoTime {
		return 0
	}
	return earliest
}

// StateKey returns a string that two runs of one algorithm and scope share exactly when they are in the same state.
// With unbounded requests and no MaxClock, that is up to a shift in time. It is not for saving.
func (r *Run) StateKey() string {
	k := key{shift: -r.earliest()}
	for _, kind := range scope.Faults {
		k.numbers(r.budget[kind])
	}
	for _, n := range r.Nodes {
		k.numbers(n.Waiting, bit(n.Inside), bit(n.Shared), bit(n.Paused), n.Left, len(n.Timers))
		k.value(n.Vars)
		for _, timer := range n.Timers {
			k.numbers(timer.Left, len(timer.Name))
			k.bytes = append(k.bytes, timer.Name...)
		}
	}
	for _, l := range r.sortedLinks() {
		k.numbers(l.From, l.To, len(r.links[l]))
		for _, c := range r.contents(l) {
			k.numbers(c.age)
			k.value(c.message)
		}
	}
	return string(k.bytes)
}

// HistoryKey returns what the judge of a property remembers of the run, beyond its state. Two runs with the same
// [Run.StateKey] and the same history key get the same verdicts, however they go on.
func (r *Run) HistoryKey(p property.Property) string {
	k := key{shift: -r.earliest()}
	switch p.Kind {
	case property.FIFOFairness:
		r.addArrivals(&k)
	case property.Fencing:
		r.addTokens(&k)
	case property.Handover:
		k.numbers(min(r.stopwatch.ticks, r.Scope.MaxIdle+1))
	case property.Mutex, property.NoDeadlock, property.NoStarvation, property.TimestampOrder, property.Availability,
		property.Invariant, property.Reachable:
	}
	return string(k.bytes)
}

// A key is a string in the making, from which each part could be read back.
type key struct {
	bytes []byte
	shift int64 // added to every logical time
}

func (k *key) numbers(all ...int) {
	for _, n := range all {
		k.bytes = binary.AppendVarint(k.bytes, int64(n))
	}
}

func (k *key) value(v value.Value) {
	k.numbers(len(v))
	k.bytes = append(k.bytes, v.Shift(k.shift)...)
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}
