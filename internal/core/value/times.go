package value

import (
	"encoding/binary"
	"iter"
)

// Times yields each logical time in v.
func (v Value) Times() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		start, end, _ := v.header()
		for at := start; at < end && yield(timeAt(v, at)); at += timeBytes {
			continue
		}
	}
}

// AppendTimes appends each logical time in v.
func (v Value) AppendTimes(to []int64) []int64 {
	start, end, _ := v.header()
	for at := start; at < end; at += timeBytes {
		to = append(to, timeAt(v, at))
	}
	return to
}

// Retime returns v with each of its logical times replaced.
func (v Value) Retime(replace func(int64) int64) Value {
	start, end, _ := v.header()
	if start == end {
		return v
	}
	changed := []byte(v)
	for at := start; at < end; at += timeBytes {
		binary.BigEndian.PutUint64(changed[at:], uint64(replace(timeAt(v, at))))
	}
	return borrow(changed) // Nothing else has these bytes.
}

// Rest returns the bytes of v that follow its logical times.
func (v Value) Rest() string {
	_, end, _ := v.header()
	return string(v[end:])
}

// Untimed returns v with each of its logical times set to 0, which is the same for all data that differs only in them.
func (v Value) Untimed() Value { return v.Retime(func(int64) int64 { return 0 }) }

// Retime returns s replaced, unless it is "none".
func (s Stamp) Retime(replace func(int64) int64) Stamp {
	if s == 0 {
		return 0
	}
	return Stamp(replace(int64(s)-1) + 1)
}

// LaneShift serves a search that keeps several orders of time apart. The times of order k start at k<<LaneShift, which
// puts two lanes much further apart than Far, the furthest that a comparison may reach.
const LaneShift = 44
