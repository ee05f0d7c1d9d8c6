// Package value turns an author's variables and messages into canonical strings and back, so that they can be
// compared, copied, shifted in time and shown without any help from the author.
package value

import (
	"encoding/binary"
	"math"
)

// A Value is the canonical encoding of one piece of data: equal data gives equal Values.
//
// A Value consists of a header, then the logical times at a fixed width, then everything else. Because the times stand
// apart, they can be shifted without knowing the data's type. Shifting two Values alike keeps their order as strings.
// The empty Value stands for no data.
type Value string

// Ticks is the reading of a clock. The codec finds it by its type.
type Ticks int64

// Stamp is a logical time plus one, so that its zero value is "none". The codec finds it by its type.
type Stamp int64

// Bits is a set of node ids.
type Bits [4]uint64

// Joined marks a struct as its first of three fields. The variables in the other two are then shown as one list.
type Joined struct{}

const (
	// NoTime is the earliest time of a Value that holds none.
	NoTime = math.MaxInt64
	// Far is a shift that no run reaches. Two times this far apart cannot both have come from the run.
	Far = 1 << 40

	timeBytes = 8
)

// The header is one number: the count of the times, and below it a flag.
const (
	unorderedFlag = 1
	countShift    = 1
)

// numberAt reads a number in the form that binary.AppendUvarint writes, and returns where it ends.
func numberAt(v Value, at int) (number uint64, end int) {
	const more = 0x80
	for shift := 0; ; shift += 7 {
		b := v[at]
		at++
		number |= uint64(b&^more) << (shift & 63)
		if b < more {
			return number, at
		}
	}
}

// header returns where the times start and end, and whether the data holds a map of two or more entries.
func (v Value) header() (start, end int, unordered bool) {
	if v == "" {
		return 0, 0, false
	}
	word, size := numberAt(v, 0)
	return size, size + int(word>>countShift)*timeBytes, word&unorderedFlag != 0
}

func timeAt(v Value, at int) int64 {
	return int64(binary.BigEndian.Uint64([]byte(v[at : at+timeBytes])))
}

// HoldsMap reports whether v holds a map of two or more entries.
func (v Value) HoldsMap() bool {
	_, _, unordered := v.header()
	return unordered
}

// Span returns the earliest and latest logical time in v, or NoTime and -1 if it holds none.
func (v Value) Span() (earliest, latest int64) {
	earliest, latest = NoTime, -1
	start, end, _ := v.header()
	for at := start; at < end; at += timeBytes {
		t := timeAt(v, at)
		earliest, latest = min(earliest, t), max(latest, t)
	}
	return earliest, latest
}

// Timed reports whether v holds a logical time.
func (v Value) Timed() bool {
	start, end, _ := v.header()
	return start < end
}

// Shift returns v with delta added to each of its logical times.
func (v Value) Shift(delta int64) Value {
	if delta == 0 {
		return v
	}
	return v.Retime(func(time int64) int64 { return time + delta })
}

// Shift returns s with delta added, unless it is "none".
func (s Stamp) Shift(delta int64) Stamp {
	if s == 0 {
		return 0
	}
	return s + Stamp(delta)
}

// Of returns a Value that holds one logical time, which is not "none", and nothing else.
func Of(time Stamp) Value {
	return Value(binary.BigEndian.AppendUint64([]byte{1 << countShift}, uint64(time-1)))
}
