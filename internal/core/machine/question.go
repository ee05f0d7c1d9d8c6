package machine

import (
	"reflect"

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
	// misses it about one time in 5,000. Any repeat becomes as many where the data holds a map. To ask for ManyRepeats
	// also makes the guards on logical times sweep, which takes some hundreds of calls.
	ManyRepeats Repeats = 64
)

// RepeatsAfter is high for the first calls of a search, and falls to NoRepeat after some hundreds.
func RepeatsAfter(calls int64) Repeats { return Repeats(512 / (calls + 16)) }

// given raises the repeats if an argument holds a map.
func (r Repeats) given(argument value.Value) Repeats {
	if r != NoRepeat && argument.HoldsMap() {
		return ManyRepeats
	}
	return r
}

// A question is one of an author's functions together with its arguments. It must have one answer, however often it is
// asked, and that answer must follow the logical times when they are moved.
//
// The methods are exported because the linter takes the unexported methods of a generic interface for unused.
type question[A any] interface {
	named
	// Ask calls the function, after moving the logical times that go in. The likely answer only saves memory.
	Ask(r *retiming, likely, answer *A)
	// Retimed gives an answer with its logical times moved.
	Retimed(r *retiming, answer, moved *A)
	Same(a, b *A) bool
	// AppendTimes appends each logical time that went into the first call.
	AppendTimes(to []int64) []int64
	// Readable returns an answer in a form that suits a diff.
	Readable(*A) any
}

// A plainJob is a call that is made seldom, and without the guards.
type plainJob struct {
	name, arguments string
	call            func()
}

func (j *plainJob) subject() string { return j.name }
func (j *plainJob) input() string   { return j.arguments }
func (j *plainJob) run(*runner)     { j.call() }

// askPlainly calls an author's function once.
func askPlainly[A any](s *System, name, arguments string, call func() A) (answer A, err *Error) {
	result := new(A) // A call that was given up may still write to this.
	err = s.protect(&plainJob{name, arguments, func() { *result = call() }})
	if err != nil {
		return answer, err
	}
	return *result, nil
}

// askTwice calls an author's function that must be pure, but on which no verdict depends.
func askTwice[A any](s *System, name, arguments string, call func() A) (answer A, err *Error) {
	i := inquiry[any]{question: &timelessQuestion{name, arguments, func() any { return call() }}, guards: guards{repeats: OneRepeat}}
	err = i.answer(s)
	if err != nil {
		return answer, err
	}
	return i.first.(A), nil
}

// A timelessQuestion is never asked with its logical times moved.
type timelessQuestion struct {
	name, arguments string
	call            func() any
}

func (q *timelessQuestion) subject() string                 { return q.name }
func (q *timelessQuestion) input() string                   { return q.arguments }
func (q *timelessQuestion) Ask(_ *retiming, _, answer *any) { *answer = q.call() }
func (*timelessQuestion) Retimed(_ *retiming, _, _ *any)    {}
func (*timelessQuestion) AppendTimes(to []int64) []int64    { return to }
func (*timelessQuestion) Same(a, b *any) bool               { return reflect.DeepEqual(*a, *b) }
func (*timelessQuestion) Readable(answer *any) any          { return *answer }
