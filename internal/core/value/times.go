package value

import (
	"encoding/binary"
	"iter"
	"slices"
	"sync"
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
	return Value(changed)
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

// A function may tick a copy of a clock, compare it and throw it away, so its answer does not show which ticks it made.
// A clock has no room for a pointer to a log, either. So TraceTicks shifts the times into a range that nothing else
// uses, and every tick in that range is logged here.
const traced = 1 << 60

var tracer struct {
	turn sync.Mutex // held for a whole call of TraceTicks
	log  sync.Mutex
	from []int64
}

// Read stands among the results of TraceTicks if the call has turned a time into a number. It can then tell any two
// gaps apart, as if it had ticked through all of them.
const Read = -1

func trace(from int64) {
	tracer.log.Lock()
	defer tracer.log.Unlock()
	if !slices.Contains(tracer.from, from) {
		tracer.from = append(tracer.from, from)
	}
}

// Next returns the reading after a tick.
func (t Ticks) Next() Ticks {
	if t >= traced {
		trace(int64(t - traced))
	}
	return t + 1
}

// Number returns the logical time of a Stamp that is not "none".
func (s Stamp) Number() int64 {
	if s > traced {
		trace(Read)
	}
	return int64(s - 1)
}

// TraceTicks returns each time from which a clock was ticked during a call. The call must add the given shift to all
// the times that it works on.
func TraceTicks(call func(shift int64)) (from []int64) {
	tracer.turn.Lock()
	defer tracer.turn.Unlock()
	call(traced)
	tracer.log.Lock()
	defer tracer.log.Unlock()
	from, tracer.from = tracer.from, nil
	return from
}
