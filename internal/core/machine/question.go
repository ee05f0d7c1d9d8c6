package machine

import (
	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// Repeats is how many times a call is repeated to see whether it is pure.
type Repeats int

const (
	// NoRepeat makes a single call.
	NoRepeat Repeats = 0
	// OneRepeat catches a global counter or a random number.
	OneRepeat Repeats = 1
	// ManyRepeats catches the order of a map. Go visits a map of two entries in its rarer order one time in eight, so this
	// misses it about one time in 5,000. Any repeat becomes ManyRepeats where the data holds a map.
	ManyRepeats Repeats = 64
)

// RepeatsAfter is high for the first calls of a search, and falls to NoRepeat after some hundreds.
func RepeatsAfter(calls int64) Repeats { return Repeats(512 / (calls + 16)) }

// given raises the repeats if one of the arguments holds a map.
func (r Repeats) given(arguments ...value.Value) Repeats {
	for _, argument := range arguments {
		if r != NoRepeat && argument.HoldsMap() {
			return ManyRepeats
		}
	}
	return r
}

// A question is one of an author's functions together with its arguments.
type question[A any] interface {
	subject() string
	input() string
	// ask calls the function. It adds shift to the logical times that go in, and takes it from those that come out.
	ask(shift int64) A
}

// A pureQuestion must have one answer, however often it is asked and however its logical times are shifted.
type pureQuestion[A any] interface {
	question[A]
	same(a, b A) bool
	// readable returns an answer in a form that suits a diff.
	readable(A) any
}

// An attempt is the job of asking a question once.
type attempt[A any] struct {
	question[A]
	shift  int64
	answer A
}

func (a *attempt[A]) run() { a.answer = a.ask(a.shift) }

func askOnce[A any](s *System, q question[A], shift int64) (answer A, err *Error) {
	a := &attempt[A]{question: q, shift: shift}
	if err := s.protect(a); err != nil {
		return answer, err
	}
	return a.answer, nil
}

// guardShifts are the shifts that the shift guard tries. A shift of 1 shows a counter that wraps or is reset near the
// start of a run, and a shift of Far takes every time past any constant.
var guardShifts = [...]int64{1, value.Far}

// askGuarded answers a question. It asks again to test that the function is pure and, if shifted is set, that it
// depends only on how its logical times compare with each other.
func askGuarded[A any](s *System, q pureQuestion[A], repeats Repeats, shifted bool) (A, *Error) {
	first, err := askOnce(s, q, 0)
	if err != nil {
		return first, err
	}
	for range repeats {
		if err := askAgain(s, q, first); err != nil {
			return first, err
		}
	}
	if !shifted {
		return first, nil
	}
	for _, shift := range guardShifts {
		later, err := askOnce(s, q, shift)
		if err != nil && err.Hung {
			return first, err
		}
		if err != nil || !q.same(first, later) {
			return first, &Error{Reason: q.subject() +
				" answers differently when every logical time is shifted by the same amount, so unbounded requests" +
				" cannot be checked. Compare times only with each other, never with a fresh Clock, and never reset" +
				" one; or set a max-clock or a number of requests"}
		}
	}
	return first, nil
}

// askAgain returns a model error unless the question gets the answer that it got at first.
func askAgain[A any](s *System, q pureQuestion[A], first A) *Error {
	again, err := askOnce(s, q, 0)
	var diff string
	switch {
	case err != nil && err.Hung:
		return err
	case err != nil:
		diff = err.Reason
	case q.same(first, again):
		return nil
	default:
		diff = cmp.Diff(q.readable(first), q.readable(again))
	}
	return &Error{Impure: true, Diff: diff, Reason: q.subject() +
		" is not pure: it gave two answers to the same input. Look for a range over a map, a global variable," +
		" a random number or the wall clock"}
}

// A plainQuestion is a question that is asked seldom, and without the guards.
type plainQuestion[A any] struct {
	name, arguments string
	call            func() A
}

func (q plainQuestion[A]) subject() string { return q.name }
func (q plainQuestion[A]) input() string   { return q.arguments }
func (q plainQuestion[A]) ask(int64) A     { return q.call() }
