package model

import (
	"fmt"
	"iter"
	"slices"
	"unicode/utf8"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// Effects is what a node does in a step, besides changing its variables. The zero value does nothing.
type Effects[M any] struct {
	// The sends are a list from the last to the first. Its items never change, so copies of one Effects can share them.
	last *send[M]
	localEffects
}

// localEffects is what a step does to the node's own client and timers.
type localEffects struct {
	timers            []machine.Timer // in the order of the calls
	entries, refusals int
	revoked           bool
}

type send[M any] struct {
	to       NodeID
	message  M
	previous *send[M]
}

// Send puts a copy of the message on the link to a neighbour, or to the node itself.
func (e *Effects[M]) Send(to NodeID, message M) {
	e.last = &send[M]{to, value.Copy(message), e.last}
}

// SendAll sends the message to each node of the set.
func (e *Effects[M]) SendAll(to NodeSet, message M) {
	message = value.Copy(message)
	sends := make([]send[M], 0, to.Len())
	for id := range to.All() {
		sends = append(sends, send[M]{id, message, e.last})
		e.last = &sends[len(sends)-1]
	}
}

// inOrder returns the sends from the first to the last.
func (e Effects[M]) inOrder() []*send[M] {
	sends := make([]*send[M], 0, 8)
	for sent := e.last; sent != nil; sent = sent.previous {
		sends = append(sends, sent)
	}
	slices.Reverse(sends)
	return sends
}

// Enter lets the client into the critical section, which serves its oldest waiting request.
func (e *Effects[M]) Enter() { e.entries++ }

// Refuse ends the oldest waiting request unserved, as when a try-lock fails.
func (e *Effects[M]) Refuse() { e.refusals++ }

// Revoke puts the client out of the critical section, as when its lease runs out. The Exit handler does not run.
func (e *Effects[M]) Revoke() {
	checkRevocation(e.revoked, e.entries)
	e.revoked = true
}

// checkRevocation panics if a step that has done this much cannot go on to revoke.
func checkRevocation(revoked bool, entries int) {
	if entries > 0 {
		panic(machine.Misuse("the node enters and is then revoked in one step: refuse the request instead"))
	}
	if revoked {
		panic(machine.Misuse("the node is revoked twice in one step: revoke only if Node.Inside is true"))
	}
}

// SetTimer starts the node's timer of that name, or starts it anew. After 1 to 1,000 ticks, [Spec.Timeout] runs. Each
// tick is a step of the search, so use the smallest numbers that keep your durations in their order.
func (e *Effects[M]) SetTimer(name string, ticks int) {
	if ticks < 1 || ticks > machine.MostTicks {
		panic(machine.Misuse(fmt.Sprintf("the timer %q is set to %d ticks: use 1 to %d, and as few as will do", name, ticks, machine.MostTicks)))
	}
	e.changeTimer(name, ticks)
}

// StopTimer stops the timer of that name, if it is running or due.
func (e *Effects[M]) StopTimer(name string) { e.changeTimer(name, 0) }

func (e *Effects[M]) changeTimer(name string, ticks int) {
	if name == "" || !utf8.ValidString(name) {
		panic(machine.Misuse(fmt.Sprintf("the timer's name %q is empty or not valid UTF-8: rename it", name)))
	}
	e.timers = append(slices.Clip(e.timers), machine.Timer{Name: name, Ticks: ticks})
}

// Sends yields each receiver and message, in the order sent. With Enters, Refusals, Revokes and Timers, it lets a
// variant call a handler and rewrite what that did.
func (e Effects[M]) Sends() iter.Seq2[NodeID, M] {
	return func(yield func(NodeID, M) bool) {
		for _, send := range e.inOrder() {
			if !yield(send.to, value.Copy(send.message)) {
				return
			}
		}
	}
}

// Enters reports whether Enter was called.
func (e Effects[M]) Enters() bool { return e.entries > 0 }

// Refusals returns how many times Refuse was called.
func (e Effects[M]) Refusals() int { return e.refusals }

// Revokes reports whether Revoke was called.
func (e Effects[M]) Revokes() bool { return e.revoked }

// Timers yields the name and the ticks of each call of SetTimer, and the name and 0 for each of StopTimer, in order.
// The last call for a name is the one that counts.
func (e Effects[M]) Timers() iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for _, timer := range e.timers {
			if !yield(timer.Name, timer.Ticks) {
				return
			}
		}
	}
}
