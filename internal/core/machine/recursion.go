package machine

import (
	"fmt"
	"runtime/metrics"
	"sync/atomic"
)

// Go cannot recover from a stack overflow. It ends the process with a dump, once a stack would pass 1 GB. A program that
// owns its process can do better, because the watchdog sees the stacks grow long before that.

// mostStackGrowth is how many bytes the stacks may gain while one call of an author's function runs.
const mostStackGrowth = 32 << 20

var onRecursion atomic.Pointer[func(*Error)]

// OnEndlessRecursion sets what happens when an author's function keeps on growing its stack. Nothing can stop that
// function, so report must end the process, and within a moment.
func OnEndlessRecursion(report func(*Error)) { onRecursion.Store(&report) }

// stackBytes returns the size of all the stacks, or 0 if nobody is to be told of a recursion.
func stackBytes() int64 {
	if onRecursion.Load() == nil {
		return 0
	}
	sample := []metrics.Sample{{Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func reportRecursion(subject string) {
	report := *onRecursion.Load()
	report(&Error{Hung: true, Reason: fmt.Sprintf("%s has used more than %d MiB of stack: "+
		"look for a function that calls itself without end", subject, mostStackGrowth>>20)})
}
