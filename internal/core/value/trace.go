package value

import (
	"slices"
	"sync"
)

// A function may tick a copy of a clock, compare it and throw it away, so its answer does not show which ticks it made.
// A clock has no room for a pointer to a log, either. So a Tracer owns a range of times that nothing else uses. The
// caller shifts a function's times into that range, and every tick there is logged.
const (
	traced      = 1 << 60 // where the first range starts
	rangeShift  = 50      // A range has room for every lane.
	mostTracers = traced >> rangeShift
)

// Read stands among the results of a Tracer if a time was turned into a number. The function can then tell any two gaps
// apart, as if it had ticked through all of them.
const Read = -1

// A Tracer logs the times from which clocks are ticked.
type Tracer struct {
	turn  sync.Mutex // held from StartTracer to Stop
	log   sync.Mutex
	from  []int64
	shift int64
	_     [64]byte // keeps two tracers off one cache line
}

var (
	tracers     [mostTracers]Tracer
	idleTracers sync.Pool // a cache, which lets each processor keep to one tracer
)

// StartTracer returns a tracer for the caller alone, who must stop it.
func StartTracer() *Tracer {
	t, ok := idleTracers.Get().(*Tracer)
	if ok && t.turn.TryLock() {
		return t
	}
	for i := 0; ; i = (i + 1) % mostTracers {
		t = &tracers[i]
		if t.turn.TryLock() {
			t.shift = traced + int64(i)<<rangeShift
			return t
		}
	}
}

// Shift returns what must be added to each time whose ticks are to be logged.
func (t *Tracer) Shift() int64 { return t.shift }

// Stop appends each time from which a clock was ticked, without the shift, and gives the tracer back.
func (t *Tracer) Stop(to []int64) []int64 {
	t.log.Lock()
	to = append(to, t.from...)
	t.from = t.from[:0]
	t.log.Unlock()
	t.turn.Unlock()
	idleTracers.Put(t)
	return to
}

// trace logs something in the tracer that owns a time.
func trace(time, entry int64) {
	t := &tracers[time>>rangeShift%mostTracers]
	t.log.Lock()
	if !slices.Contains(t.from, entry) {
		t.from = append(t.from, entry)
	}
	t.log.Unlock()
}

// Next returns the reading after a tick.
func (t Ticks) Next() Ticks {
	if t >= traced {
		trace(int64(t), int64(t)%(1<<rangeShift))
	}
	if t == 0 && bans.Load() > 0 && isUnderBan() {
		panic(Unsupported("a fresh Clock is ticked"))
	}
	return t + 1
}

// Number returns the logical time of a Stamp that is not "none".
func (s Stamp) Number() int64 {
	if s > traced {
		trace(int64(s-1), Read)
	}
	return int64(s - 1)
}

// TraceTicks returns each time from which a clock was ticked during a call. The call must add the given shift to all
// the times that it works on.
func TraceTicks(call func(shift int64)) []int64 {
	t := StartTracer()
	call(t.Shift())
	return t.Stop(nil)
}
