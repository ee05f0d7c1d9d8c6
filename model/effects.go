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
	_       [0]*M // keeps the Effects of one algorithm from being converted to those of another
	effects effects
}

// effects is [Effects] without its type.
type effects struct {
	// The sends are a list from the last to the first. Its items never change, so copies of one Effects can share them.
	last              *send
	timers            []machine.Timer // in the order of the calls
	entries, refusals int
	revoked           bool
}

type send struct {
	to       NodeID
	message  any // a *M
	previous *send
}

// Send puts a copy of the message on the link to a neighbour, or to the node itself.
func (e *Effects[M]) Send(to NodeID, message M) { e.effects.send(to, &message) }

func (e *effects) send(to NodeID, message any) {
	value.Detach(message)
	e.last = &send{to, message, e.last}
}

// SendAll sends the message to each node of the set.
func (e *Effects[M]) SendAll(to NodeSet, message M) { e.effects.sendAll(to, &message) }

func (e *effects) sendAll(to NodeSet, message any) {
	value.Detach(message)
	sends := make([]send, 0, to.Len())
	for id := range to.All() {
		sends = append(sends, send{id, message, e.last})
		e.last = &sends[len(sends)-1]
	}
}

// appendSends appends the sends from the first to the last.
func (e *effects) appendSends(sends []*send) []*send {
	start := len(sends)
	for sent := e.last; sent != nil; sent = sent.previous {
		sends = append(sends, sent)
	}
	slices.Reverse(sends[start:])
	return sends
}

// Enter lets the client into the critical section, which serves its oldest waiting request.
func (e *Effects[M]) Enter() { e.effects.entries++ }

// Refuse ends the oldest waiting request unserved, as when a try-lock fails.
func (e *Effects[M]) Refuse() { e.effects.refusals++ }

// Revoke puts the client out of the critical section, as when its lease runs out. The Exit handler does not run.
func (e *Effects[M]) Revoke() { e.effects.revoke() }

func (e *effects) revoke() {
	checkRevocation(e.revoked, e.entries)
	e.revoked = true
}

// checkRevocation panics if a step that has done this much cannot go on to revoke.
func checkRevocation(revoked bool, entries int) {
	if entries > 0 {
		panic(machine.Misuse("the node enters and is then revoked in one step: refuse the request instead"))
	}
	if revoked {
		panic(machine.Misuse("the node is revoked twice in one step: revoke only if Node.Inside is true" + machine.SeveralLocks))
	}
}

// SetTimer starts the node's timer of that name, or starts it anew. After 1 to 1,000 ticks, [Spec.Timeout] runs. Each
// tick is a step of the search, so use the smallest numbers that keep your durations in their order.
func (e *Effects[M]) SetTimer(name string, ticks int) { e.effects.setTimer(name, ticks) }

func (e *effects) setTimer(name string, ticks int) {
	if ticks < 1 || ticks > machine.MostTicks {
		panic(machine.Misuse(fmt.Sprintf("the timer %q is set to %d ticks: use 1 to %d, and as few as will do", name, ticks, machine.MostTicks)))
	}
	e.changeTimer(name, ticks)
}

// StopTimer stops the timer of that name, if it is running or due.
func (e *Effects[M]) StopTimer(name string) { e.effects.changeTimer(name, 0) }

func (e *effects) changeTimer(name string, ticks int) {
	if name == "" || !utf8.ValidString(name) {
		panic(machine.Misuse(fmt.Sprintf("the timer's name %q is empty or not valid UTF-8: rename it", name)))
	}
	e.timers = append(slices.Clip(e.timers), machine.Timer{Name: name, Ticks: ticks})
}

// Sends yields each receiver and message, in the order sent. With Enters, Refusals, Revokes and Timers, it lets a
// variant call a handler and rewrite what that did.
//
//go:noinline
func (e Effects[M]) Sends() iter.Seq2[NodeID, M] {
	return func(yield func(NodeID, M) bool) {
		e.effects.eachSend(func(to NodeID, message any) bool { return yield(to, value.Copy(*message.(*M))) })
	}
}

func (e effects) eachSend(yield func(to NodeID, message any) bool) {
	for _, sent := range e.appendSends(nil) {
		if !yield(sent.to, sent.message) {
			return
		}
	}
}

// Enters reports whether Enter was called.
func (e Effects[M]) Enters() bool { return e.effects.entries > 0 }

// Refusals returns how many times Refuse was called.
func (e Effects[M]) Refusals() int { return e.effects.refusals }

// Revokes reports whether Revoke was called.
func (e Effects[M]) Revokes() bool { return e.effects.revoked }

// Timers yields the name and the ticks of each call of SetTimer, and the name and 0 for each of StopTimer, in order.
// The last call for a name is the one that counts.
func (e Effects[M]) Timers() iter.Seq2[string, int] { return timerChanges(e.effects.timers) }

//go:noinline
func timerChanges(changes []machine.Timer) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for _, timer := range changes {
			if !yield(timer.Name, timer.Ticks) {
				return
			}
		}
	}
}
