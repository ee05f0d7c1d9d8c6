package machine

import (
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// Judge returns why the view breaks the named invariant or is the named state to reach, and "" if it is not so.
func (s *System) Judge(name string, view View, repeats Repeats) (string, *Error) {
	return s.judge(name, view, guardsFor(repeats, s.Shifted, false))
}

// JudgeOnOrder is to Judge what CallOnOrder is to Call, but a function that ticks a clock gets ErrSeesSpacing too. A
// complaint comes back whatever the function sees, since only a real run can confirm it.
func (s *System) JudgeOnOrder(name string, view View, repeats Repeats) (string, *Error) {
	return s.judge(name, view, guardsFor(repeats, true, true))
}

func (s *System) judge(name string, view View, g guards) (string, *Error) {
	// A property is asked about every state, and no answer is remembered. So it gets fewer calls than a handler does, and
	// the sweep is for the first states of a search.
	const mostMerges, sweepFrom = 64, 8
	g.merges = mostMerges
	g.sweep = g.repeats >= sweepFrom

	q := propertyQuestions.Get().(*propertyQuestion)
	q.system, q.name, q.view = s, name, view
	q.times = q.times[:0]
	q.inquiry.guards = g
	err := q.inquiry.answer(s)
	if err != nil && err.Hung {
		return "", q.close(err)
	}
	complaint := q.inquiry.first
	switch {
	case complaint != "" && (err == nil || err == ErrSeesSpacing):
		err = q.inquiry.recall(s, complaint) // A verdict will rest on this answer.
	case err == nil && q.inquiry.ticked() != nil:
		err = ErrSeesSpacing
	}
	if err != nil {
		return "", q.close(err)
	}
	q.view = nil
	propertyQuestions.Put(q)
	return complaint, nil
}

// A propertyQuestion calls the function of an invariant or of a state to reach. It is also the View which that function
// reads, so that it can move the times, and shut out a call that was given up.
type propertyQuestion struct {
	system   *System
	name     string
	view     View
	retiming *retiming
	times    []int64 // those that the function has been shown, if a guard needs them
	closed   atomic.Bool
	inquiry  inquiry[string]
}

var propertyQuestions = sync.Pool{New: func() any {
	q := new(propertyQuestion)
	q.inquiry.question = q
	return q
}}

// close returns its argument.
func (q *propertyQuestion) close(err *Error) *Error {
	if err.Hung {
		// The caller is about to reuse the view's memory, so a read that is under way gets time to finish.
		q.closed.Store(true)
		time.Sleep(round)
	}
	return err
}

func (q *propertyQuestion) subject() string {
	return fmt.Sprintf("the function of property %q", q.name)
}

func (*propertyQuestion) Same(a, b *string) bool                  { return (*a == "") == (*b == "") }
func (*propertyQuestion) Readable(why *string) any                { return *why }
func (*propertyQuestion) Retimed(_ *retiming, why, moved *string) { *moved = *why }
func (q *propertyQuestion) AppendTimes(to []int64) []int64        { return append(to, q.times...) }

func (q *propertyQuestion) input() string {
	var state strings.Builder
	for from := range q.system.Graph.Size() {
		state.WriteString(q.system.identify(q.view.Local(from)))
		for to := range q.system.Graph.Size() {
			fmt.Fprintf(&state, "%q", q.view.Link(from, to))
		}
	}
	return state.String()
}

func (q *propertyQuestion) Ask(r *retiming, _, why *string) {
	q.retiming = r
	*why = q.system.Test(q.system.Graph, q.name, q)
}

func (q *propertyQuestion) Local(node int) Local {
	q.exitIfClosed()
	local := q.view.Local(node)
	q.noteTimes(local.Vars)
	return local.retimed(q.retiming)
}

func (q *propertyQuestion) Link(from, to int) []value.Value {
	q.exitIfClosed()
	link := q.view.Link(from, to)
	if q.retiming == nil {
		q.noteTimes(link...)
		return link
	}
	moved := make([]value.Value, len(link))
	for i, message := range link {
		moved[i] = q.retiming.value(message)
	}
	return moved
}

func (q *propertyQuestion) noteTimes(shown ...value.Value) {
	needed := q.inquiry.order || q.inquiry.shift && q.inquiry.sweep
	if !needed || q.inquiry.stage != answering {
		return
	}
	for _, v := range shown {
		q.times = v.AppendTimes(q.times)
	}
}

func (q *propertyQuestion) exitIfClosed() {
	if q.closed.Load() {
		runtime.Goexit()
	}
}
