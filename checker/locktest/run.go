package locktest

import (
	"context"
	"slices"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// A run is what happened under one plan.
type run struct {
	plan plan
	// applied has the deviations whose messages came up, in order. strayed says that the run before one of them was not
	// the run from which it was chosen.
	applied plan
	strayed bool

	turns []turn
	// firstFree is the index of the first turn after the last deviation.
	firstFree int
	history   uint64

	story []line
	stays []*stay
	// cutShort says that the run was ended with clients still at work, though nobody was cut off for good.
	cutShort bool
	failure  *failure
}

// A turn is the moment at which a message could first arrive.
type turn struct {
	from, to *Node
	number   int
	// history is a hash of the turns so far. It only serves to notice code that does not repeat itself.
	history uint64
}

// A line of a run's story tells of an entry, an exit, a deviation, or else what became of a message.
type line struct {
	at        time.Duration
	stay      *stay
	enters    bool
	deviation *deviation
	message   *message
	dropped   bool
}

func (w *World) record(l line) {
	if w.phase == judged {
		l.at = w.now()
		w.story = append(w.story, l)
	}
}

// A failure is a violation, whose kind is the property, or something else that ends the search.
type failure struct {
	kind, headline, detail string
	// culprits are the holds that break mutex or fencing, in order of entry.
	culprits []*stay
}

// The kinds of failure that are not properties.
const (
	misuse  = "misuse"
	panics  = "panic"
	endless = "endless"
	// A run is marked if the test failed by other means meanwhile, which may be the doing of a run beside it.
	marked = "marked"
	// A stuck run has left goroutines behind, so it is never taken again.
	stuck = "stuck"
	// A search is empty if its runs cannot have shown anything.
	empty = "empty"
)

// mostMessages ends a run that would go on for ever. No search could cover a run that is nearly as long.
const mostMessages = 20_000

// play takes the run, as the main goroutine of a bubble. It counts its steps in progress, for the watchdog.
func (w *World) play(start func(*World), progress *atomic.Int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.began = time.Now()
	w.wake = make(chan struct{}, 1)
	open, shut := context.WithCancel(context.Background())
	w.open = open
	w.counts = map[route]int{}
	w.spawn("the start function", func() { start(w) }, func() { w.ready = true })

	w.carry(progress, func() time.Duration { return w.calm + w.options.Length }, w.isOver)
	w.cutShort = !w.isOver() && !slices.ContainsFunc(w.nodes, func(n *Node) bool { return n.cutUntil == never })
	w.checkEnd()
	w.phase = windingDown
	for _, s := range w.stays {
		w.leave(s)
	}
	w.judge()

	for _, n := range w.nodes {
		if n.cancel != nil {
			n.cancel()
		}
	}
	w.messages = 0
	limit := w.now() + w.options.patience()
	w.carry(progress, func() time.Duration { return limit }, func() bool { return w.lingering() == nil })
	if n := w.lingering(); n != nil {
		w.fail(endless, "%s goes on for ever: it has not returned, long after its context ended. "+
			"Pass that context to whatever it waits for, and leave each loop once ctx.Err() is not nil", n.name)
	}
	shut()
	w.close()
}

// carry passes messages, each when everyone else is at rest, until the run is over or its time is up.
func (w *World) carry(progress *atomic.Int64, limit func() time.Duration, over func() bool) {
	alarm := time.NewTimer(0)
	defer alarm.Stop()
	for {
		w.unlocked(synctest.Wait)
		progress.Add(1)
		w.collect()
		if over() || w.now() >= limit() || w.messages > mostMessages {
			return
		}
		if w.startClient() {
			continue
		}
		m, at := w.next()
		if m != nil {
			w.pass(m)
			continue
		}
		alarm.Reset(min(at, limit()) - w.now())
		w.unlocked(func() {
			select {
			case <-w.wake:
			case <-alarm.C:
			}
		})
	}
}

func (w *World) unlocked(f func()) {
	w.mu.Unlock()
	defer w.mu.Lock()
	f()
}

// startClient starts one client that has yet to start. They start one by one, so that they do so in the same order in
// every run.
func (w *World) startClient() bool {
	at := slices.IndexFunc(w.nodes, func(n *Node) bool { return n.main != nil && n.cancel == nil })
	if at < 0 || !w.ready || w.phase != judged {
		return false
	}
	n := w.nodes[at]
	ctx, cancel := context.WithCancel(context.Background())
	n.cancel = cancel
	w.spawn(n.name, func() { n.main(ctx, n) }, func() { n.returned = true })
	return true
}

func (n *Node) atWork() bool { return n.main != nil && !n.returned && !n.crashed }

func (w *World) isOver() bool {
	inside := slices.ContainsFunc(w.stays, func(s *stay) bool { return s.open })
	return w.failure != nil || w.ready && !inside && !slices.ContainsFunc(w.nodes, (*Node).atWork)
}

// lingering gives a client that has started and not returned, or nil.
func (w *World) lingering() *Node {
	for _, n := range w.nodes {
		if n.cancel != nil && !n.returned {
			return n
		}
	}
	return nil
}

// close ends the network, and gives the goroutines that are left time to end.
func (w *World) close() {
	w.phase = closed
	for _, n := range w.nodes {
		n.hangUp()
	}
	cleanups := slices.Clone(w.cleanups)
	w.spawn("a cleanup", func() {
		for _, f := range slices.Backward(cleanups) {
			f()
		}
	}, func() {})
	w.unlocked(func() { time.Sleep(w.options.patience()) })
}

// checkEnd fails a run that did not come to a proper end.
func (w *World) checkEnd() {
	if !w.ready {
		w.fail(endless, "the start function has not returned, so no client has started. Run each server in a goroutine, as in go server.Serve(listener)")
	}
	if w.messages > mostMessages {
		last := w.turns[len(w.turns)-1]
		w.fail(endless, "the run goes on for ever: it has sent over %s by %v, the last from %s to %s. "+
			"Time passes only while everyone waits, so sleep between tries, for a tenth of a lease or so",
			words.Count(mostMessages, "message"), show(w.now()), last.from.name, last.to.name)
	}
	for _, s := range w.stays {
		if s.open && s.node.returned {
			w.fail(misuse, "%s returned while it was inside, and never left: call the function that Enter returns", s.node.name)
		}
	}
}
