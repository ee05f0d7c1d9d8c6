package pairs

import (
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
)

// This file puts a step to the real handler. That needs real times, where a state has only their order.
//
// A handler can feel the width of a gap only by ticking into it. So each gap is wide at first. Where the ticks reach d
// into one, the step is asked again with that gap 1, 2, … d wide, and the first answer stands for every greater width.

// wide is the width of a gap that no handler ticks through.
const wide = 64

// A gap is what is assumed of the distance from one time to the next.
type gap struct {
	least int64
	exact bool
}

func (g gap) width() int64 {
	if g.exact {
		return g.least
	}
	return wide
}

func (a *alone) tryEachWidth(s *trial) error {
	a.gaps = a.gaps[:0]
	for range s.times() {
		a.gaps = append(a.gaps, gap{least: 1})
	}
	return a.tryWidths(s, a.gaps)
}

// tryWidths takes a step with all the widths that some assumptions allow. It changes the assumptions.
func (a *alone) tryWidths(s *trial, gaps []gap) error {
	times := a.asked[:0]
	var time int64
	for _, g := range gaps {
		times = append(times, time)
		time += g.width()
	}
	a.asked = times
	answer, ticked, err := a.ask(s, times)
	if err != nil {
		return err
	}
	depths := depthsOf(ticked, times)
	if err := a.take(s, times, answer); err != nil {
		return err
	}
	for i, depth := range depths {
		if depth >= wide/2 {
			return ErrUnsuited
		}
		for ; !gaps[i].exact && gaps[i].least <= depth; gaps[i].least++ {
			narrow := slices.Clone(gaps)
			narrow[i].exact = true
			if err := a.tryWidths(s, narrow); err != nil {
				return err
			}
		}
	}
	return nil
}

// depthsOf returns how far the ticks reach into each gap, or nil if they reach into none. There is no gap after the
// last time.
func depthsOf(ticked []int64, times timeline) (depths []int64) {
	for _, from := range ticked {
		below := int(times.placeOf(from+1)) - 1
		if below < 0 || below == len(times)-1 {
			continue
		}
		if depths == nil {
			depths = make([]int64, len(times))
		}
		depths[below] = max(depths[below], from+1-times[below])
	}
	return depths
}

// ask calls the handler with every guard on, and also returns the times from which it ticks.
func (a *alone) ask(s *trial, times timeline) (machine.Answer, []int64, error) {
	local, trigger := s.client, s.trigger
	a.picked = times.pick(a.picked[:0], s.at)
	local.Vars = local.Vars.Retime(a.picked.timeAt)
	if s.message.form != nil {
		a.picked = times.pick(a.picked[:0], s.message.at)
	}
	trigger.Message = trigger.Message.Retime(a.picked.timeAt)

	answer, ticked, failure := a.system.CallOnOrder(local, trigger, a.repeats(local, trigger))
	if failure != nil {
		return answer, nil, failure
	}
	return answer, ticked, nil
}

// actionsOf returns the actions that a state offers. They must not depend on the width of any gap.
func (a *alone) actionsOf(state *nodeState) ([]string, error) {
	if !a.system.HasTraits(state.Local) {
		return nil, nil
	}
	traits, ticked, failure := a.system.TraitsOnOrder(state.Local, a.repeats(state.Local, machine.Trigger{}))
	if failure != nil {
		return nil, failure
	}
	if traits.Beyond != "" || len(ticked) > 0 {
		return nil, ErrUnsuited
	}
	return traits.Actions, nil
}

// repeats counts the work of a question, and says how hard the guards are to look at it.
func (a *alone) repeats(local machine.Local, trigger machine.Trigger) machine.Repeats {
	hasMap := local.Vars.HoldsMap() || trigger.Message.HoldsMap()
	a.unspent += questionWork
	if hasMap {
		a.unspent += mapWork
	}
	switch {
	case a.sampler.Picks(local, trigger):
		return machine.ManyRepeats
	case local.Vars.Timed() && !hasMap:
		return machine.NoRepeat // Each guard on the times asks again, so an impure answer shows all the same.
	}
	return machine.OneRepeat
}
