// Package memory keeps the search within a limit on the whole process, and gives it large arrays that come and go
// without waiting for the garbage collector.
package memory

import (
	"errors"
	"math"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// ErrFull says that going on would pass the limit.
var ErrFull = errors.New("out of memory")

// A Budget is the most bytes that the process may use.
type Budget int64

// Default is three quarters of what the machine, the cgroup and ulimit -v allow.
var Default = sync.OnceValue(func() Budget {
	allowed := uint64(math.MaxInt64)
	for _, source := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem, fromAddressSpace} {
		if bytes, err := source(); err == nil && bytes > 0 {
			allowed = min(allowed, bytes)
		}
	}
	return Budget(allowed / 4 * 3)
})

// mapped counts the bytes that Arrays hold outside the Go heap.
var mapped atomic.Int64

// program is about how much of the program's own code is in memory during a search. The runtime's figures leave it out.
const program = 12 << 20

// InUse returns the bytes that the process holds.
func InUse() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64()-samples[1].Value.Uint64()) + mapped.Load() + program
}

// Exceeded reports whether the process holds more than the budget, counting garbage.
func (b Budget) Exceeded() bool { return InUse() > int64(b) }

// Reserve returns ErrFull unless that many more bytes fit, after a collection if need be.
func (b Budget) Reserve(bytes int64) error {
	if InUse()+bytes <= int64(b) {
		return nil
	}
	debug.FreeOSMemory()
	// Without the margin, a search near the limit would do little but collect.
	if InUse()+bytes > int64(b-b/16) {
		return ErrFull
	}
	return nil
}
