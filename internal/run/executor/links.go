package executor

import (
	"cmp"
	"maps"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A Link carries messages from one node to another.
type Link struct{ From, To int }

func (l Link) index(nodes int) int { return l.From*nodes + l.To }

// An Envelope is one message, or one notice of a crash, as it was sent.
type Envelope struct {
	Link
	Ordinal int // 1 if it was the first on its link, and so on
	Message value.Value
	sentAt  int // the number of ticks that had passed
}

// Step returns the step of the given kind that names this message.
func (e Envelope) Step(kind scope.Kind) scope.Step {
	return scope.Step{Kind: kind, Node: e.To, From: e.From, Send: e.Ordinal}
}

// A content is what the state holds of a message. Two messages on one link are equal if their contents are.
type content struct {
	message value.Value
	age     int
}

func (a content) compare(b content) int {
	return cmp.Or(cmp.Compare(a.message, b.message), a.age-b.age)
}

func (r *Run) contentOf(e Envelope) content { return content{e.Message, r.age(e.sentAt)} }

// age counts the ticks since a message was sent, up to the scope's MaxDelay. Without one, every age is 0.
func (r *Run) age(sentAt int) int { return min(r.ticks-sentAt, r.Scope.MaxDelay) }

// contents returns a link as the state has it: a sequence, or on a network that reorders, a sorted multiset.
func (r *Run) contents(l Link) []content {
	contents := make([]content, len(r.links[l]))
	for i, e := range r.links[l] {
		contents[i] = r.contentOf(e)
	}
	if r.Scope.Network == scope.Reorder {
		slices.SortFunc(contents, content.compare)
	}
	return contents
}

// Sent returns how many messages have ever been sent on a link.
func (r *Run) Sent(l Link) int { return int(r.sends[l.index(len(r.Nodes))]) }

// Envelopes returns the messages on a link, oldest first. The caller must not change them.
func (r *Run) Envelopes(l Link) []Envelope { return r.links[l] }

// InFlight returns how many messages are on a link.
func (r *Run) InFlight(l Link) int { return len(r.links[l]) }

// BusyLinks returns how many links hold a message.
func (r *Run) BusyLinks() int { return len(r.links) }

// sortedLinks lists the links that hold a message, by receiver and then by sender.
func (r *Run) sortedLinks() []Link {
	return slices.SortedFunc(maps.Keys(r.links), func(a, b Link) int { return cmp.Or(a.To-b.To, a.From-b.From) })
}

// linksToOthers lists the links from a node to another that hold a message.
func (r *Run) linksToOthers(from int) (busy []Link) {
	for to := range r.Nodes {
		if l := (Link{from, to}); to != from && len(r.links[l]) > 0 {
			busy = append(busy, l)
		}
	}
	return busy
}

// Find returns the link of the step's message, and its place there or -1.
func (r *Run) Find(step scope.Step) (Link, int) {
	l := Link{step.From, step.Node}
	at, found := slices.BinarySearchFunc(r.links[l], step.Send, func(e Envelope, ordinal int) int { return e.Ordinal - ordinal })
	if !found {
		return l, -1
	}
	return l, at
}

// post puts messages on their links. One for a node that has crashed gets its ordinal, and vanishes.
func (r *Run) post(from int, sends []machine.Send) []Envelope {
	sent := make([]Envelope, len(sends))
	for i, send := range sends {
		l := Link{from, send.To}
		count := &r.sends[l.index(len(r.Nodes))]
		*count++
		sent[i] = Envelope{l, int(*count), send.Message, r.ticks}
		if !r.Nodes[send.To].Crashed {
			r.links[l] = append(r.links[l], sent[i])
		}
	}
	return sent
}

// Message returns the message that a possible step names.
func (r *Run) Message(step scope.Step) value.Value {
	l, at := r.Find(step)
	return r.links[l][at].Message
}

func (r *Run) remove(step scope.Step) Envelope {
	l, at := r.Find(step)
	removed := r.links[l][at]
	r.links[l] = Without(r.links[l], at)
	if len(r.links[l]) == 0 {
		delete(r.links, l)
	}
	return removed
}

// Without is slices.Delete for one item of a queue. It moves the shorter side, so that to take the oldest or the newest
// costs nothing.
func Without[T any](queue []T, at int) []T {
	if at < len(queue)/2 {
		copy(queue[1:], queue[:at])
		return queue[1:]
	}
	return slices.Delete(queue, at, at+1)
}
