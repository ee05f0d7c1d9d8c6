package executor

import (
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// cappedGaps lets a search end although the gaps between logical times grow for ever. A state counts as an earlier one if
// the two differ only in a shift and in wide gaps, none of which is narrower than it was. A gap that narrows may close in
// the end, so such a state is new.
type cappedGaps struct {
	wide int64
	seen map[string][][]int64 // for each state with its gaps capped, the true gaps with which it was new
}

// leastMargin is how much wider than any at the start a gap must grow, at the least, before it counts as wide.
const leastMargin = 4

// capGaps chooses the cap for a search from the present state. A handler can measure a gap by ticking a copy of a clock
// across it, so the cap is beyond the reach of any of the given steps, which are a sample of those that can follow.
func (r *Run) capGaps(sample []scope.Step) *cappedGaps {
	margin := leastMargin
	run := r.Clone()
	for _, step := range sample {
		margin = max(margin, 1+len(run.ticksOf(step)))
		_ = run.Take(step) // These steps have been taken before.
	}
	return &cappedGaps{wide: slices.Max(r.gaps()) + int64(margin), seen: map[string][][]int64{}}
}

// ticksOf lists the times from which some steps would tick a clock, and [value.Read] if one would read a time's number.
func (r *Run) ticksOf(steps ...scope.Step) []int64 {
	return value.TraceTicks(func(shift int64) {
		again := r.retimed(func(time int64) int64 { return time + shift })
		for _, step := range steps {
			_ = again.Take(step) // The caller has taken these steps.
		}
	})
}

// gaps gives the distance of each of the state's times from the one before. It has at least one, and the first is 0.
func (r *Run) gaps() []int64 {
	times := r.times()
	gaps := []int64{0}
	for i := 1; i < len(times); i++ {
		gaps = append(gaps, times[i]-times[i-1])
	}
	return gaps
}

// key stands in for [Run.StateKey].
func (c *cappedGaps) key(r *Run) string {
	times := r.times()
	gaps := r.gaps()
	capped := make([]int64, len(times))
	for i := 1; i < len(times); i++ {
		capped[i] = capped[i-1] + min(gaps[i], c.wide)
	}
	state := r.retimed(func(time int64) int64 { return capped[slices.Index(times, time)] }).StateKey()
	covers := func(earlier []int64) bool {
		return slices.EqualFunc(earlier, gaps, func(was, is int64) bool { return was <= is })
	}
	at := slices.IndexFunc(c.seen[state], covers)
	if at < 0 {
		at = len(c.seen[state])
		c.seen[state] = append(c.seen[state], gaps)
	}
	return fmt.Sprint(at, ":", state)
}
