package machine

import "github.com/turnstile-mc/turnstile/internal/core/value"

// A function can tell how wide the gap between two logical times is only by ticking into it. These methods ask a
// question once more to see where it ticks.

// Ticks returns each logical time from which a handler ticks a clock.
func (s *System) Ticks(local Local, event Trigger) []int64 {
	return ticksOf(s, &handlerQuestion{s, local, event})
}

// TraitsTick reports whether one of the functions behind Traits ticks a clock.
func (s *System) TraitsTick(local Local) bool {
	return s.HasTraits(local) && len(ticksOf(s, &traitsQuestion{s, local})) > 0
}

// JudgeTicks reports whether the function behind Judge ticks a clock.
func (s *System) JudgeTicks(name string, view View) bool {
	return len(ticksOf(s, &propertyQuestion{system: s, name: name, view: view})) > 0
}

func ticksOf[A any](s *System, q question[A]) []int64 {
	// The question has been answered before, and any model error in it was reported then.
	return value.TraceTicks(func(shift int64) { _, _ = askOnce(s, q, shift) })
}
