package locktest

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const never = time.Duration(math.MaxInt64)

// A message is a request, a reply, what was written to a connection in one go, or the closing of one.
type message struct {
	from, to *Node
	// number counts the messages of one route from 1. It is 0 until the sender has come to rest.
	number int
	label  string
	data   []byte
	// stream identifies the socket that sent the message, and is 0 for any other.
	stream int
	// control marks the opening or the closing of a connection, which has no number, and no deviation.
	control bool
	// posthumous marks a message from a client that has crashed, whose goroutines we cannot stop.
	posthumous bool

	arrive, lose func()
	// unwanted, if it is set, says whether the receiver has gone.
	unwanted func() bool

	sent, due time.Duration
	// until is what makes the message due sooner, if anything does.
	until             cue
	hadTurn, deviated bool
}

func (m *message) route() route { return route{m.from.name, m.to.name} }

// A network holds the messages that are on their way.
type network struct {
	// fresh has the messages that were sent since everyone was last at rest, and queue has the others, oldest first.
	fresh, queue []*message
	counts       map[route]int
	messages     int
	sockets      []*socket
	// calm is when the last fault so far ends, apart from those that are for good.
	calm time.Duration
}

func (w *World) send(m *message) {
	m.sent = w.now()
	m.posthumous = m.from.crashed
	w.fresh = append(w.fresh, m)
	w.notify()
}

// collect numbers the fresh messages. It sorts them first, so that the order in which goroutines ran does not matter.
func (w *World) collect() {
	slices.SortStableFunc(w.fresh, func(a, b *message) int {
		return cmp.Or(a.from.index-b.from.index, a.to.index-b.to.index, a.stream-b.stream, cmp.Compare(a.label, b.label))
	})
	for _, m := range w.fresh {
		if !m.control {
			w.counts[m.route()]++
			w.messages++
			m.number = w.counts[m.route()]
		}
	}
	w.queue = append(w.queue, w.fresh...)
	w.fresh = w.fresh[:0]
}

// arrival gives the time from which a message can arrive, as far as is known now.
func (w *World) arrival(m *message) time.Duration {
	switch {
	case w.phase != judged:
		return 0
	case m.posthumous || m.to.crashed || m.to.down || m.from.down:
		return never
	}
	return max(m.due, m.from.cutUntil, m.to.cutUntil)
}

// hasten ends the delay of some messages.
func (w *World) hasten(which func(*message) bool) {
	for _, m := range w.queue {
		if which(m) {
			m.due = 0
		}
	}
}

func (w *World) dropUnwanted() {
	wanted := w.queue[:0]
	for _, m := range w.queue {
		if m.unwanted == nil || !m.unwanted() {
			wanted = append(wanted, m)
		} else if !m.control {
			w.record(line{message: m, dropped: true})
		}
	}
	w.queue = wanted
}

// next gives the oldest message that can arrive now. If there is none, it gives the time at which to look again.
func (w *World) next() (*message, time.Duration) {
	w.dropUnwanted()
	now := w.now()
	soonest := never
	var blocked []int
	for _, m := range w.queue {
		if slices.Contains(blocked, m.stream) {
			continue
		}
		at := w.arrival(m)
		if at <= now {
			return m, now
		}
		soonest = min(soonest, at)
		if m.stream != 0 {
			blocked = append(blocked, m.stream)
		}
	}
	return nil, soonest
}

func (w *World) remove(m *message) {
	at := slices.Index(w.queue, m)
	w.queue = slices.Delete(w.queue, at, at+1)
}

// pass lets a message arrive, unless this is its turn and the plan has a deviation for it.
func (w *World) pass(m *message) {
	if w.phase == judged && !m.control && !m.hadTurn {
		m.hadTurn = true
		w.takeTurn(m)
		if m.deviated {
			return
		}
	}
	w.remove(m)
	m.arrive()
	if !m.control {
		w.record(line{message: m})
		w.hasten(func(held *message) bool { return held.until == overtaken && held.to == m.to && held.from != m.from })
	}
}

// takeTurn notes that a deviation is possible at this message, and applies the plan's, if it has one.
func (w *World) takeTurn(m *message) {
	const prime = 1099511628211 // FNV's
	for _, part := range []int64{int64(m.from.index), int64(m.to.index), int64(m.number), int64(w.now())} {
		w.history = (w.history ^ uint64(part)) * prime
	}
	t := turn{m.from, m.to, m.number, w.history}
	w.turns = append(w.turns, t)
	at := slices.IndexFunc(w.plan, func(d deviation) bool { return d.route == m.route() && d.number == m.number })
	if at < 0 {
		return
	}
	d := w.plan[at]
	if !slices.ContainsFunc(w.options.choices(t), d.resembles) {
		w.fail(misuse, "this test cannot take the deviation %v. If its Faults or its nodes have changed, explore again", d)
		return
	}
	m.deviated = true
	w.applied = append(w.applied, d)
	w.firstFree = len(w.turns)
	w.strayed = w.strayed || d.history != w.history
	w.record(line{deviation: &d, message: m})
	w.apply(d, m)
}

func (w *World) apply(d deviation, m *message) {
	until := never
	if d.length != never {
		until = w.now() + d.length
		w.calm = max(w.calm, until)
	}
	n := w.node(d.node)
	switch d.fault {
	case delay:
		m.due = until
		m.until = d.until
	case lose:
		w.remove(m)
		m.lose()
	case partition:
		n.cutUntil = until
	case restart:
		w.restart(n)
	case crash:
		w.remove(m)
		m.lose()
		w.crash(n)
	}
}

func (w *World) restart(n *Node) {
	n.down = true
	n.hangUp()
	w.spawn("the restart of "+n.name, n.forget, func() {
		n.down = false
		w.calm = max(w.calm, w.now())
	})
}

func (w *World) crash(n *Node) {
	n.hangUp()
	n.crashed = true
	for _, s := range w.stays {
		if s.node == n {
			w.leave(s)
		}
	}
	if n.cancel != nil {
		n.cancel()
	}
}
