package executor

import (
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A request that starves may keep its timestamp while the other times move on. Then no state ever comes back, even up to
// a shift: the times keep their order, but some gaps between them grow on each round. This file decides whether such a
// loop can repeat for ever.

// times lists the distinct logical times of the present state, earliest first.
func (r *Run) times() (all []int64) {
	for _, n := range r.Nodes {
		all = slices.AppendSeq(all, n.Vars.Times())
	}
	for _, envelopes := range r.links {
		for _, e := range envelopes {
			all = slices.AppendSeq(all, e.Message.Times())
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// retimed returns a copy of the run with each time of its present state replaced. The copy makes no guarded calls.
func (r *Run) retimed(replace func(int64) int64) *Run {
	changed := r.Clone()
	system := *r.System
	system.Shifted = false
	changed.System = &system
	changed.Repeats = machine.NoRepeat
	for id, n := range changed.Nodes {
		changed.Nodes[id].Vars = n.Vars.Retime(replace)
	}
	for _, envelopes := range changed.links {
		for i, e := range envelopes {
			envelopes[i].Message = e.Message.Retime(replace)
		}
	}
	return changed
}

// orderKey is StateKey for states that count as one if their times are in the same order.
func (r *Run) orderKey() string {
	times := r.times()
	return r.retimed(func(time int64) int64 { return int64(slices.Index(times, time)) }).StateKey()
}

// repeatsForEver reports whether steps that led from one state to another can be taken again and again. The two states
// must differ only in their times, and have those in the same order.
//
// The steps cannot feel how wide a gap is unless a tick reaches its upper end. So they can be repeated if no gap shrinks,
// and no tick reaches the end of a gap that grows. What a gap has gained stays in the state, and widens some gap of the
// next round, so no tick may reach the end of that one either.
func repeatsForEver(start, end *Run, steps []scope.Step) bool {
	before, after := start.times(), end.times()
	var growing []int // each gap, by the place of its upper end
	for i := 1; i < len(before); i++ {
		gain := after[i] - after[i-1] - (before[i] - before[i-1])
		if gain < 0 {
			return false
		}
		if gain > 0 {
			growing = append(growing, i)
		}
	}
	ticked := start.ticksOf(steps...)
	for i := 0; i < len(growing); i++ {
		upperEnd := before[growing[i]]
		if slices.Contains(ticked, upperEnd-1) || slices.Contains(ticked, value.Read) {
			return false
		}
		if heir, _ := slices.BinarySearch(after, upperEnd); heir > 0 && heir < len(after) && !slices.Contains(growing, heir) {
			growing = append(growing, heir)
		}
	}
	return true
}
