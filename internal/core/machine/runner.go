package machine

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Go can neither interrupt a function that never returns nor undo a runtime.Goexit. So an author's function runs on a
// goroutine of its own, a runner, while its caller waits. A watchdog releases the caller if the call takes too long.
//
// A runner is the coroutine of an iter.Pull. Handing calls over on channels would be plainer, but it wakes the
// scheduler twice a call, which doubled the time of a search with an invariant.
//
// The watchdog counts its own rounds and never reads a clock. A suspended process makes no rounds, and before each
// round the watchdog lets the other goroutines run, so a call that only waits for a processor is not taken for a hang.
const (
	round = 100 * time.Millisecond
	// patience is how long a call may take.
	patience = 10 * time.Second
	// shortPatience applies once an algorithm has hung. It has a model error by then, and often many inputs that hang.
	shortPatience = 500 * time.Millisecond
	// idleLife is how long a runner stays without work, so that a finished check leaves no goroutine behind.
	idleLife = 500 * time.Millisecond
)

var impatient atomic.Bool

// ShortenPatience makes the watchdog give up early, until restore is called. It is for tests of functions that hang.
func ShortenPatience() (restore func()) {
	impatient.Store(true)
	return func() { impatient.Store(false) }
}

// A job is one or more calls of an author's function.
type job interface {
	named
	// run calls the runner's renew before each call but the first.
	run(*runner)
}

type named interface {
	// subject names the function, for a model error.
	subject() string
	// input is equal for two calls of one subject exactly when their arguments are.
	input() string
}

// A hangLog holds the calls of one algorithm that never returned, so that a replay need not wait for them again.
type hangLog struct {
	any   atomic.Bool
	calls sync.Map // keyed by subject and input
}

// protect does a job. It returns a model error if the job panics, ends its goroutine or does not return. After a hang
// the job may still be running, so its results must not be read.
func (s *System) protect(j job) *Error {
	hungBefore := s.hangs.any.Load()
	if hungBefore {
		if known, ok := s.hangs.calls.Load([2]string{j.subject(), j.input()}); ok {
			return known.(*Error)
		}
	}
	var err *Error
	if s.AnyThread {
		result := make(chan *Error)
		go func() { result <- claimRunner().do(j, hungBefore) }()
		err = <-result
	} else {
		err = claimRunner().do(j, hungBefore)
	}
	if err != errHung {
		return err
	}
	err = &Error{Hung: true, Reason: fmt.Sprintf("%s does not return within %v: "+
		"look for an endless loop, or a wait for a lock or a channel", j.subject(), patience)}
	s.hangs.calls.Store([2]string{j.subject(), j.input()}, err)
	s.hangs.any.Store(true)
	return err
}

// lockedToThread reports whether this goroutine is locked to its thread, as it is during package initialisation. Such
// a goroutine must not switch to a shared coroutine. The runtime tells this only in the first line of a stack trace.
func lockedToThread() bool {
	var header [128]byte
	return bytes.Contains(header[:runtime.Stack(header[:], false)], []byte("locked to thread"))
}

// errHung is the result that the watchdog gives in a runner's place.
var errHung = new(Error)

// retired is the turn of a runner that takes no more jobs.
const retired = -1

type runner struct {
	resume  func() (*Error, bool) // switches from the caller to the runner
	yield   func(*Error) bool     // switches back to the caller, from whichever goroutine calls it
	stop    func()
	job     job
	ownTurn int64 // the turn as the runner itself last set it

	claimed, hurried atomic.Bool
	// turn is odd while a job runs, and grows with each change. Whoever changes an odd turn must call yield.
	turn atomic.Int64

	// The watchdog alone uses these: the turn that it last saw, and for how long it has seen it.
	seen    int64
	seenFor time.Duration
	_       [64]byte // keeps two runners off one cache line
}

var runners struct {
	idle sync.Pool // a cache, which spares the workers of a search the lock
	sync.Mutex
	all []*runner
}

// claimRunner returns a runner for one call of do.
func claimRunner() *runner {
	if r, ok := runners.idle.Get().(*runner); ok && !r.claimed.Swap(true) {
		return r
	}
	runners.Lock()
	defer runners.Unlock()
	for _, r := range runners.all {
		if !r.claimed.Swap(true) {
			return r
		}
	}
	if len(runners.all) == 0 {
		go watch()
	}
	r := new(runner)
	r.claimed.Store(true)
	r.resume, r.stop = iter.Pull(r.serve)
	runners.all = append(runners.all, r)
	return r
}

func (r *runner) do(j job, hurried bool) *Error {
	r.job = j
	if r.hurried.Load() != hurried {
		r.hurried.Store(hurried)
	}
	err, _ := r.resume()
	switch err {
	case nil:
		r.job = nil
		r.claimed.Store(false)
		runners.idle.Put(r)
	case errHung:
	default:
		r.turn.Store(retired)
		go r.stop() // If the job called runtime.Goexit, stop does so too.
	}
	return err
}

// serve does one job after another, until one does not return normally.
func (r *runner) serve(yield func(*Error) bool) {
	// A call that was given up may wake, and read memory that the search has unmapped since.
	debug.SetPanicOnFault(true)
	r.yield = yield
	report := func(err *Error) bool {
		r.advance(1)
		return yield(err)
	}
	stopped := false
	defer func() {
		if !stopped {
			report(abortError(r.job.subject(), recover()))
		}
	}()
	for !stopped {
		r.ownTurn = r.turn.Add(1)
		r.job.run(r)
		stopped = !report(nil)
	}
}

// renew gives the job's next call the whole of the watchdog's patience.
func (r *runner) renew() { r.advance(2) }

func (r *runner) advance(turns int64) {
	if !r.turn.CompareAndSwap(r.ownTurn, r.ownTurn+turns) {
		select {} // The watchdog has answered, so there is no caller to switch to.
	}
	r.ownTurn += turns
}

// watch is the watchdog. It ends with the last runner.
func watch() {
	// A stack can pass Go's own limit within a few rounds, so the stacks are looked at more often.
	const checksPerRound = 4
	stacks := stackWatch{least: math.MaxUint64}
	for left := 1; left > 0; {
		for range checksPerRound {
			time.Sleep(round / checksPerRound)
			stacks.check()
		}
		runtime.Gosched()
		runners.Lock()
		runners.all = slices.DeleteFunc(runners.all, (*runner).retireIfOverdue)
		left = len(runners.all)
		runners.Unlock()
	}
}

// retireIfOverdue reports whether the runner is retired, which it becomes when it has been busy or idle for too long.
func (r *runner) retireIfOverdue() bool {
	turn := r.turn.Load()
	if turn != r.seen {
		r.seen, r.seenFor = turn, 0
		return turn == retired
	}
	r.seenFor += round
	if turn%2 == 0 {
		if r.seenFor < idleLife || r.claimed.Swap(true) {
			return false
		}
		r.stop()
		return true
	}
	overdue := r.seenFor >= patience || r.seenFor >= shortPatience && (r.hurried.Load() || impatient.Load())
	if !overdue || !r.turn.CompareAndSwap(turn, retired) {
		return false
	}
	go r.yield(errHung)
	return true
}
