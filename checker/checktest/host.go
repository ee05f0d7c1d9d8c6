package checktest

import (
	"bytes"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
)

// patience is how long a call of the implementation may take. It is a variable so that a test can lower it.
var patience = 10 * time.Second

// virtualPatience is how long a call may take by the clock of a testing/synctest bubble. It is long, since an adapter may
// sleep to let a lease run out, and it costs nothing.
const virtualPatience = 24 * time.Hour

// inBubble reports whether this goroutine is in a bubble of testing/synctest. The runtime tells this only in the first
// line of a stack trace.
func inBubble() bool {
	var trace [128]byte
	header, _, _ := bytes.Cut(trace[:runtime.Stack(trace[:], false)], []byte("\n"))
	return bytes.Contains(header, []byte("synctest bubble"))
}

// refuseBubble ends a test that checks a model inside a bubble, where there is nothing to gain and the runtime would
// abort the process.
func refuseBubble(t testing.TB) {
	t.Helper()
	if inBubble() {
		t.Fatal("a model has no goroutines and no clock, so check it outside synctest.Test: only Conforms runs in a bubble")
	}
}

// A host runs the implementation's code where the test is. The zero value is for a test that is in no bubble.
//
// The goroutines that call a model are shared by the whole process, and watched in real time, so they cannot belong to a
// bubble. In one, the model therefore moves out, and hands each call of the implementation back to the test's goroutine.
type host struct {
	calls chan func() // to the bubble
	done  chan struct{}
}

// hosting calls drive, which works on the model and leaves the implementation to the host.
func hosting(drive func(host)) {
	if !inBubble() {
		drive(host{})
		return
	}
	var h host
	var ready atomic.Bool
	// A cleanup is the one way to start a goroutine outside the bubble. Channels that are made there work on both sides.
	runtime.AddCleanup(new([64]byte), func(drive func(host)) {
		h = host{calls: make(chan func()), done: make(chan struct{}, 1)}
		ready.Store(true)
		go func() {
			defer close(h.calls)
			drive(h)
		}()
	}, drive)
	for !ready.Load() {
		runtime.GC()
	}
	for call := range h.calls {
		call()
		h.done <- struct{}{}
	}
}

// do runs some of our own code where the test is.
func (h host) do(call func()) {
	if h.calls == nil {
		call()
		return
	}
	h.calls <- call
	<-h.done
}

// A mishap is a call of the implementation that did not return normally.
type mishap struct {
	deed string // what the code does, as in "panics"
	// final says that the call must not be made again, as it would once more take long, or fail the test.
	final bool
	// wedged says that the bubble can never end, because one of its goroutines is neither finished nor durably blocked.
	wedged bool
}

// missing is what a call panics with if the Node lacks a function.
type missing string

// attempt calls the implementation. It returns the zero mishap if all goes well.
func (h host) attempt(call func()) mishap {
	const hint = ": look for a lock that is held, or a channel that nobody serves"
	blocks := mishap{deed: fmt.Sprintf("does not return within %v", patience) + hint, final: true}
	if h.calls == nil {
		return await(call, patience, blocks)
	}
	var result mishap
	h.calls <- func() { result = await(call, virtualPatience, mishap{deed: "blocks for ever" + hint, final: true}) }
	select {
	case <-h.done:
		return result
	case <-time.After(patience):
		blocks.wedged = true
		return blocks
	}
}

// await makes a call on a goroutine of its own, so that it can give up.
func await(call func(), limit time.Duration, late mishap) mishap {
	result := make(chan mishap, 1)
	go func() {
		outcome := mishap{deed: "ends its goroutine, as t.Fatal does", final: true}
		defer func() {
			switch cause := recover().(type) {
			case nil:
			case missing:
				outcome = mishap{deed: fmt.Sprintf("has no Node.%s: set it in the adapter", cause)}
			default:
				outcome = mishap{deed: fmt.Sprintf("panics%s: %v", machine.AuthorsFrame(), cause)}
			}
			result <- outcome
		}()
		call()
		outcome = mishap{}
	}()
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case outcome := <-result:
		return outcome
	case <-timer.C:
		return late
	}
}
