// Package limit holds a command to its time, memory and cores, shares them among its parts, and stops it on a signal.
package limit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
)

// Signals are those that ask a command to stop.
var Signals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}

// Interruptible returns a context that any of the Signals cancels. A later signal kills the process as usual, unless it
// follows at once: a closing terminal and the timeout command both send theirs twice.
func Interruptible() context.Context {
	// To listen for SIGHUP under nohup would undo nohup.
	heeded := slices.DeleteFunc(slices.Clone(Signals), func(s os.Signal) bool { return s == syscall.SIGHUP && signal.Ignored(s) })
	ctx, stop := signal.NotifyContext(context.Background(), heeded...)
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second/4, stop) })
	return ctx
}

// Grace is how long work that heeds its context is given to end in good order.
const Grace = 5 * time.Second

// Memory gives the limit in bytes, with its default filled in.
func Memory(limits checker.Limits) int64 { return cmp.Or(limits.MaxMemory, int64(memory.Default())) }

// ErrAbandoned says that work was still running when a limit or a signal ended the command.
var ErrAbandoned = errors.New("stopped with no result")

// Run calls work with a context that ends with ctx, at the timeout, or when the process passes the limit on memory.
// If the work then outlasts the grace, or takes far more memory still, Run returns ErrAbandoned. Go cannot stop a
// goroutine, so the caller must then exit.
func Run[T any](ctx context.Context, limits checker.Limits, grace time.Duration, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if limits.Timeout > 0 {
		defer time.AfterFunc(limits.Timeout, func() { cancel(context.DeadlineExceeded) }).Stop()
	}
	var result, none T
	done := make(chan error, 1)
	go func() {
		done <- Guard(func() (err error) {
			result, err = work(ctx)
			return err
		})
	}()

	// A search stops itself at the limit, and says what grew. The first threshold is a little higher, so as to let it.
	most := float64(Memory(limits))
	passes := func(share float64) bool { return memory.Budget(min(most*share, 1<<62)).Reserve(0) != nil }
	poll := time.NewTicker(10 * time.Millisecond)
	defer poll.Stop()
	var stopped time.Time
	for {
		select {
		case err := <-done:
			return result, err
		case <-poll.C:
		}
		if ctx.Err() == nil && passes(1.125) {
			cancel(memory.ErrFull)
		}
		if ctx.Err() == nil {
			continue
		}
		stopped = cmp.Or(stopped, time.Now())
		if time.Since(stopped) >= grace || passes(2) {
			return none, fmt.Errorf("%w: %s", ErrAbandoned, Why(ctx))
		}
	}
}

const timedOut = "it reached the --timeout"

// Why gives, as a clause, what ended a context of Run's.
func Why(ctx context.Context) string {
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, context.DeadlineExceeded):
		return timedOut
	case errors.Is(cause, memory.ErrFull):
		return "it reached the --max-memory"
	}
	return "it was interrupted"
}

// States scales a cap on states that suits 4 nodes down to a larger system. The size of a state grows with the number
// of links, so the search then takes about as long.
func States(nodes int, states int64) int64 {
	return min(states, max(states*16/int64(nodes*nodes), 100))
}

// Workers gives the number of cores to use, with its default filled in.
func Workers(limits checker.Limits) int { return cmp.Or(limits.Workers, runtime.GOMAXPROCS(0)) }

// Flag names the flag that sets the limit which stopped a search. It gives "" for any other cause.
func Flag(cause checker.StopCause) string {
	switch cause {
	case checker.StateLimit:
		return "--max-states"
	case checker.MemoryLimit:
		return "--max-memory"
	case checker.TimeLimit:
		return "--timeout"
	case checker.WorkLimit, checker.Interrupt, checker.Endless, checker.TooLarge:
	}
	return ""
}
