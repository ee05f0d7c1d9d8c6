package tables

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A MessageID numbers a message. Its lowest bit is Marked.
type MessageID uint32

// Marked tells a message that the search follows from others that say the same. No handler sees it.
const Marked MessageID = 1

// A message in flight has an age in ticks. That stays 0 unless the scope has a greatest delay.
type message struct {
	value.Value
	age int
}

// Message looks up a MessageID.
func (t *Tables) Message(id MessageID) value.Value { return t.messages.at(uint32(id >> 1)).Value }

// Age returns the ticks that a message has been in flight, up to the scope's greatest delay.
func (t *Tables) Age(id MessageID) int { return t.messages.at(uint32(id >> 1)).age }

// MessageID numbers a message that has just been sent.
func (t *Tables) MessageID(v value.Value) MessageID { return t.addMessage(message{Value: v}) }

func (t *Tables) addMessage(m message) MessageID {
	return MessageID(t.messages.add(m, func(slot *message) {
		*slot = m
		t.charge(m.Value)
	}) << 1)
}

// Keep returns contents that hold nothing but a logical time. A state can remember a time in that form, and the time is
// then shifted along with those on the links.
func (t *Tables) Keep(time value.Stamp) ContentsID { return t.Push(Empty, t.MessageID(value.Of(time))) }

// A ContentsID numbers what is in flight on a link. All links share the numbers.
type ContentsID uint32

// Empty is the ContentsID of a link with no message.
const Empty ContentsID = 0

// Contents is what a ContentsID stands for.
type Contents struct {
	choices atomic.Pointer[[]choice] // made on demand, since a multiset has many subsets
	Span
	Messages []MessageID // oldest first, or on a network that reorders, in order of value
	Overdue  bool        // some message has reached the greatest age

	profile   atomic.Pointer[Profile] // made on demand
	visitedBy uint32                  // see Visit
}

// Contents looks up a ContentsID.
func (t *Tables) Contents(id ContentsID) *Contents { return t.contents.at(uint32(id)) }

// ContentsLimit returns a number above each ContentsID so far.
func (t *Tables) ContentsLimit() ContentsID { return ContentsID(t.contents.size.Load()) }

func (t *Tables) addContents(messages []MessageID) ContentsID {
	t.fills.Add(1)
	if t.reorders {
		slices.SortFunc(messages, func(a, b MessageID) int {
			return cmp.Or(cmp.Compare(t.Message(a), t.Message(b)), cmp.Compare(t.Age(b), t.Age(a)), cmp.Compare(a&Marked, b&Marked))
		})
	}
	var key []byte
	span, overdue := t.spanOf(""), false
	for _, id := range messages {
		key = binary.AppendUvarint(key, uint64(id))
		overdue = overdue || t.maxDelay > 0 && t.Age(id) == t.maxDelay
		span = span.Join(t.spanOf(t.Message(id)))
	}
	return ContentsID(t.contents.add(string(key), func(slot *Contents) { slot.Span, slot.Messages, slot.Overdue = span, messages, overdue }))
}

// Push returns the contents with one more message.
func (t *Tables) Push(id ContentsID, message MessageID) ContentsID {
	key := (uint64(id)+1)<<32 | uint64(message)
	if known, ok := t.pushes.get(key); ok {
		return ContentsID(known)
	}
	longer := t.addContents(append(slices.Clip(t.Contents(id).Messages), message))
	t.pushes.put(key, uint64(longer))
	return longer
}

// RewindContents returns the contents with each logical time earlier by the given amount, which is above 0.
func (t *Tables) RewindContents(id ContentsID, by uint32) ContentsID {
	return t.rewrite(&t.shifts, uint64(by)<<32|uint64(id), id, func(m *message) { m.Value = m.Shift(-int64(by)) })
}

// Aged returns the contents after a tick.
func (t *Tables) Aged(id ContentsID) ContentsID {
	return t.rewrite(&t.agings, uint64(id)+1, id, func(m *message) { m.age = min(m.age+1, t.maxDelay) })
}

// rewrite returns the contents with each message changed, and remembers that under a key.
func (t *Tables) rewrite(known *memo, key uint64, id ContentsID, change func(*message)) ContentsID {
	if changed, ok := known.get(key); ok {
		return ContentsID(changed)
	}
	var messages []MessageID
	for _, old := range t.Contents(id).Messages {
		m := *t.messages.at(uint32(old >> 1))
		change(&m)
		messages = append(messages, t.addMessage(m)|old&Marked)
	}
	changed := t.addContents(messages)
	known.put(key, uint64(changed))
	return changed
}
