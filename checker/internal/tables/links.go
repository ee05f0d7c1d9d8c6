package tables

import (
	"cmp"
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
	isSame := func(other *message) bool { return *other == m }
	return MessageID(t.messages.add(hashText(m.Value).and(uint64(m.age)), isSame, func(slot *message) {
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
	// The deliveries are made on demand, since a multiset has many subsets. See deliveries.go.
	only     atomic.Uint64
	Messages []MessageID // oldest first, or on a network that reorders, in order of value
	choices  atomic.Pointer[[]choice]
	Span
	Overdue bool // some message has reached the greatest age

	profile   atomic.Pointer[Profile] // made on demand
	visitedBy uint32                  // see Visit
}

// Contents looks up a ContentsID.
func (t *Tables) Contents(id ContentsID) *Contents { return t.contents.at(uint32(id)) }

// ContentsLimit returns a number above each ContentsID so far.
func (t *Tables) ContentsLimit() ContentsID { return ContentsID(t.contents.size.Load()) }

// addContents may sort the messages, and keeps a copy of them.
func (t *Tables) addContents(messages []MessageID) ContentsID {
	t.fills.Add(1)
	if t.reorders {
		slices.SortFunc(messages, func(a, b MessageID) int {
			return cmp.Or(cmp.Compare(t.Message(a), t.Message(b)), cmp.Compare(t.Age(b), t.Age(a)), cmp.Compare(a&Marked, b&Marked))
		})
	}
	var h hash
	for _, id := range messages {
		h = h.and(uint64(id))
	}
	isSame := func(other *Contents) bool { return slices.Equal(other.Messages, messages) }
	return ContentsID(t.contents.add(h, isSame, func(slot *Contents) {
		slot.Messages = append([]MessageID(nil), messages...)
		slot.Span = t.spanOf("")
		for _, id := range messages {
			slot.Overdue = slot.Overdue || t.maxDelay > 0 && t.Age(id) == t.maxDelay
			slot.Span = slot.Join(t.spanOf(t.Message(id)))
		}
	}))
}

// shortLink is room for the messages of most links, which a function can have on its stack.
type shortLink [16]MessageID

// Push returns the contents with one more message.
func (t *Tables) Push(id ContentsID, message MessageID) ContentsID {
	key := (uint64(id)+1)<<32 | uint64(message)
	if known, ok := t.pushes.get(key); ok {
		return ContentsID(known)
	}
	var room shortLink
	messages := room[:0]
	messages = append(messages, t.Contents(id).Messages...)
	messages = append(messages, message)
	longer := t.addContents(messages)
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
	var room shortLink
	messages := room[:0]
	for _, old := range t.Contents(id).Messages {
		m := *t.messages.at(uint32(old >> 1))
		change(&m)
		messages = append(messages, t.addMessage(m)|old&Marked)
	}
	changed := t.addContents(messages)
	known.put(key, uint64(changed))
	return changed
}
