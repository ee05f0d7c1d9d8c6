package machine

import (
	"slices"
	"sync/atomic"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// The guards ask a question again and again, to check on the answers what a search assumes of an author's function.

// guards says what is to be checked.
type guards struct {
	repeats Repeats
	shift   bool // the answer follows when a constant is added to every logical time
	order   bool // the answer depends only on the order of the times, and on where the function ticks
	sweep   bool // every small shift and width is tried, and not only the extremes
	merges  int  // the most ways to merge separate orders that are worth trying
}

var spared atomic.Bool

// SpareGuards is for a test that makes thousands of searches. Until restore is called, no call is repeated more than once
// unless its data holds a map, and no guard sweeps.
func SpareGuards() (restore func()) {
	spared.Store(true)
	return func() { spared.Store(false) }
}

func guardsFor(repeats Repeats, shift, order bool) guards {
	const mostMerges = 2000
	if spared.Load() {
		repeats = min(repeats, OneRepeat)
	}
	return guards{repeats: repeats, shift: shift, order: order, sweep: repeats >= ManyRepeats, merges: mostMerges}
}

// A stage is the guard that is at work, and so the one to which a wrong answer or a panic is put down.
type stage uint8

const (
	answering stage = iota
	repeating
	shifting
	respacing
)

// sweepLimit is the greatest time, and the greatest difference of two times, that a sweep is sure to try.
const sweepLimit = 128

// ErrSeesSpacing says that a function can tell more about logical times than their order and its own ticks show, or that
// this cannot be checked. That is no mistake of the author's, but a search that keeps only the order must give up.
var ErrSeesSpacing = &Error{Reason: "the algorithm can see what a search that keeps only the order of times forgets"}

// An inquiry is the job of asking a question under the guards. It keeps its scratch space from one use to the next.
type inquiry[A any] struct {
	question[A]
	guards
	runner *runner
	stage  stage
	passed bool

	first, expected, again A
	retiming               retiming
	points                 points
}

// answer leaves the answer in i.first, unless it returns an error. After an error the inquiry must not be used again.
func (i *inquiry[A]) answer(s *System) *Error {
	i.stage = answering
	return i.finish(s)
}

// recall returns a model error unless the question gets the answer that it got before.
func (i *inquiry[A]) recall(s *System, before A) *Error {
	i.first = before
	i.guards = guards{repeats: OneRepeat}
	i.stage = repeating
	return i.finish(s)
}

// ticked returns the times from which the function ticks a clock, if the guard on order has been at work.
func (i *inquiry[A]) ticked() []int64 {
	if !i.order {
		return nil
	}
	return append([]int64(nil), i.points.ticked...)
}

func (i *inquiry[A]) finish(s *System) *Error {
	i.passed = false
	abort := s.protect(i)
	if abort != nil && abort.Hung {
		return abort // The job may still be running, so nothing of it can be read.
	}
	if i.passed {
		return nil
	}
	switch i.stage {
	case repeating:
		return i.impurity(abort)
	case shifting:
		return i.shiftError(abort)
	case respacing:
		return ErrSeesSpacing
	case answering:
	}
	return abort
}

func (i *inquiry[A]) run(r *runner) {
	i.runner = r
	if i.stage == answering {
		var nothing A
		i.expected = nothing
		i.first = nothing
		i.Ask(nil, &i.expected, &i.first)
	}
	i.passed = i.isPure() && (!i.shift || i.followsShifts()) && (!i.order || i.seesOnlyOrder())
}

func (i *inquiry[A]) isPure() bool {
	i.stage = repeating
	for range i.repeats {
		i.runner.renew()
		i.Ask(nil, &i.first, &i.again)
		if !i.Same(&i.first, &i.again) {
			return false
		}
	}
	return true
}

// follows reports whether moving the times of the question moves those of the answer alike, and changes nothing else.
func (i *inquiry[A]) follows(r retiming) bool {
	i.runner.renew()
	i.retiming = r
	i.Retimed(&i.retiming, &i.first, &i.expected)
	i.Ask(&i.retiming, &i.expected, &i.again)
	return i.Same(&i.expected, &i.again)
}

// followsShifts tries a shift of 1, which shows a counter that wraps or is reset near the start of a run, and one that
// takes every time past any constant.
func (i *inquiry[A]) followsShifts() bool {
	i.stage = shifting
	if !i.follows(retiming{shift: 1}) || !i.followsFarShift() {
		return false
	}
	return !i.sweep || i.makesNoConstant() && i.followsSmallShifts()
}

// makesNoConstant reports whether the function ticks no fresh clock. It could compare that with a time in ways that no
// method sees, and that no shift happens to show.
func (i *inquiry[A]) makesNoConstant() (follows bool) {
	value.BanFreshClocks(func() { follows = i.follows(retiming{shift: value.Far}) })
	return follows
}

// followsSmallShifts puts the earliest time at each small number. That depends only on the distances between the times,
// so the executor, whose times are not rewound, finds what a search finds.
func (i *inquiry[A]) followsSmallShifts() bool {
	i.points.times = i.AppendTimes(i.points.times[:0])
	if len(i.points.times) == 0 {
		return true
	}
	earliest := slices.Min(i.points.times)
	for place := range int64(sweepLimit + 1) {
		if !i.follows(retiming{shift: place - earliest}) {
			return false
		}
	}
	return true
}

// followsFarShift also notes where the function ticks, if the guard on order is to follow.
func (i *inquiry[A]) followsFarShift() bool {
	if !i.order {
		return i.follows(retiming{shift: value.Far})
	}
	tracer := value.StartTracer()
	defer func() { i.points.ticked = tracer.Stop(i.points.ticked[:0]) }()
	return i.follows(retiming{shift: tracer.Shift()})
}

// seesOnlyOrder lays the times out in other ways that keep their order and the function's ticks. The methods of a time
// cannot tell those apart, but reflection can, and so can fmt and reflect.DeepEqual.
func (i *inquiry[A]) seesOnlyOrder() bool {
	i.stage = respacing
	p := &i.points
	if slices.Contains(p.ticked, value.Read) {
		return false
	}
	p.gather(i.AppendTimes(p.times[:0]))
	follows := func() bool { return p.onlyShifted() || i.follows(retiming{from: p.times, to: p.moved}) }
	if !p.spreadWide(follows) || !p.eachMerge(i.merges, follows) {
		return false
	}
	return !i.sweep || p.eachWidth(follows) && p.eachOffset(follows)
}

func (i *inquiry[A]) impurity(abort *Error) *Error {
	failure := &Error{Impure: true, Reason: i.subject() +
		" is not pure: it gave two answers to the same input. Look for a range over a map, a global variable," +
		" a random number or the wall clock"}
	if abort != nil {
		failure.Diff = abort.Reason
	} else {
		failure.Diff = cmp.Diff(i.Readable(&i.first), i.Readable(&i.again))
	}
	return failure
}

// A shiftBlamer is a question that can say which part of its answer did not follow a shift.
type shiftBlamer[A any] interface {
	// Blame returns a clause and a cure, or "" for both.
	Blame(first, expected, got *A) (deed, cure string)
}

func (i *inquiry[A]) shiftError(abort *Error) *Error {
	var deed, cure string
	blamer, canBlame := i.question.(shiftBlamer[A])
	if canBlame && abort == nil {
		deed, cure = blamer.Blame(&i.first, &i.expected, &i.again)
	}
	if deed == "" {
		deed, cure = answersDifferently, compareTimes
	}
	return &Error{Reason: i.subject() + " " + deed + ", so unbounded requests cannot be checked. " + cure +
		"; or set a max-clock or a number of requests"}
}

const (
	answersDifferently = "answers differently when every logical time is shifted by the same amount"
	compareTimes       = "Compare times only with each other, never with a fresh Clock, and never reset one"
)
