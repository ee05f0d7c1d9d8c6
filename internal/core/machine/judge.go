package machine

import (
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// Judge returns why the view breaks the named invariant or is the named state to reach, and "" if it is not so.
func (s *System) Judge(name string, view View, repeats Repeats) (string, *Error) {
	q := &propertyQuestion{system: s, name: name, view: view}
	complaint, err := askGuarded(s, q, repeats, s.Shifted)
	if complaint != "" && err == nil {
		err = askAgain(s, q, complaint) // A verdict will rest on this answer.
	}
	if err != nil && err.Hung {
		// The caller is about to reuse the view's memory, so a read that is under way gets time to finish.
		q.closed.Store(true)
		time.Sleep(round)
	}
	return complaint, err
}

// A propertyQuestion calls the function of an invariant or of a state to reach. It is also the View which that function
// reads, so that it can shift the times, and shut out a call that was given up.
type propertyQuestion struct {
	system *System
	name   string
	view   View
	shift  int64
	closed atomic.Bool
}

func (q *propertyQuestion) subject() string {
	return fmt.Sprintf("the function of property %q", q.name)
}
func (*propertyQuestion) same(a, b string) bool   { return (a == "") == (b == "") }
func (*propertyQuestion) readable(why string) any { return why }

func (q *propertyQuestion) input() string {
	var state strings.Builder
	for from := range q.system.Graph.Size() {
		state.WriteString(q.system.describe(q.view.Local(from)))
		for to := range q.system.Graph.Size() {
			fmt.Fprintf(&state, "%q", q.view.Link(from, to))
		}
	}
	return state.String()
}

func (q *propertyQuestion) ask(shift int64) string {
	q.shift = shift
	return q.system.Test(q.system.Graph, q.name, q)
}

func (q *propertyQuestion) Local(node int) Local {
	q.exitIfClosed()
	return q.view.Local(node).shifted(q.shift)
}

func (q *propertyQuestion) Link(from, to int) (shifted []value.Value) {
	q.exitIfClosed()
	if q.shift == 0 {
		return q.view.Link(from, to)
	}
	for _, message := range q.view.Link(from, to) {
		shifted = append(shifted, message.Shift(q.shift))
	}
	return shifted
}

func (q *propertyQuestion) exitIfClosed() {
	if q.closed.Load() {
		runtime.Goexit()
	}
}
