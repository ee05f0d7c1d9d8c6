package model

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A Clock is a node's logical clock. The zero value reads 0.
//
// Clock and [Timestamp] give a handler no number, and == does not compile on them: times can only be advanced and
// compared with each other. That is what lets the checker treat two states that differ by a constant in every time as
// one, and so verify any number of requests. Use a plain integer for a counter that wraps or is reset.
type Clock struct {
	_     [0]func()
	ticks value.Ticks
}

// Tick advances the clock by one.
func (c *Clock) Tick() { c.ticks = c.ticks.Next() }

// Witness advances the clock to t, if t is later. It does not tick.
func (c *Clock) Witness(t Timestamp) {
	if t.After(c.Now()) {
		c.ticks = value.Ticks(t.stamp - 1)
	}
}

// Now returns the clock's reading.
func (c Clock) Now() Timestamp { return Timestamp{stamp: value.Stamp(c.ticks + 1)} }

// String is for showing the clock to people. A handler must not read a number from it.
func (c Clock) String() string { return c.Now().String() }

// MarshalJSON gives the clock's reading as a number. Like String, it is not for handlers.
func (c Clock) MarshalJSON() ([]byte, error) { return c.Now().MarshalJSON() }

// A Timestamp is a reading of a [Clock]. The zero value is "none", which comes before every time, 0 included.
type Timestamp struct {
	_     [0]func()
	stamp value.Stamp
}

// IsNone reports whether t is the zero value.
func (t Timestamp) IsNone() bool { return t.stamp == 0 }

// Compare returns -1, 0 or +1 as t is before, equal to or after u.
func (t Timestamp) Compare(u Timestamp) int {
	// The shift guard moves every time of the run far ahead, so a time that stayed behind was made by the handler.
	if gap := t.stamp - u.stamp; !t.IsNone() && !u.IsNone() && max(gap, -gap) > value.Far/2 {
		panic(machine.Misuse("a time is compared with a constant"))
	}
	return cmp.Compare(t.stamp, u.stamp)
}

// Before reports whether t is strictly earlier than u.
func (t Timestamp) Before(u Timestamp) bool { return t.Compare(u) < 0 }

// After reports whether t is strictly later than u.
func (t Timestamp) After(u Timestamp) bool { return t.Compare(u) > 0 }

// Equal reports whether t and u are the same time, or both none.
func (t Timestamp) Equal(u Timestamp) bool { return t.Compare(u) == 0 }

// String is for showing the timestamp to people. A handler must not read a number from it.
func (t Timestamp) String() string {
	if t.IsNone() {
		return "none"
	}
	return strconv.FormatInt(t.stamp.Number(), 10)
}

// MarshalJSON gives a number, or null for none. Like String, it is not for handlers.
func (t Timestamp) MarshalJSON() ([]byte, error) {
	if t.IsNone() {
		return []byte("null"), nil
	}
	return []byte(t.String()), nil
}

// A Priority places a request in the total order of timestamps, with ties broken by the lower node.
type Priority struct {
	Time Timestamp
	Node NodeID
}

// Compare returns -1, 0 or +1 as p is before, equal to or after q.
func (p Priority) Compare(q Priority) int {
	return cmp.Or(p.Time.Compare(q.Time), cmp.Compare(p.Node, q.Node))
}

// Before reports whether p is to be served before q.
func (p Priority) Before(q Priority) bool { return p.Compare(q) < 0 }

// String gives "(time, node)".
func (p Priority) String() string { return fmt.Sprintf("(%v, %d)", p.Time, p.Node) }
