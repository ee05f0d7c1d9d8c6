package locktest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

var errBroken = errors.New("locktest: the connection broke")

// An exchange is a call or a dial that awaits its answer.
type exchange struct {
	done  chan struct{}
	err   error // why no answer came
	ended bool
}

func newExchange() *exchange { return &exchange{done: make(chan struct{})} }

func (e *exchange) hasEnded() bool { return e.ended }

func (e *exchange) end(err error) {
	if !e.ended {
		e.ended = true
		e.err = err
		close(e.done)
	}
}

// Call sends a request from one node to another, runs serve there when it arrives, and returns what serve did when the
// reply arrives. The label stands for the request in a report.
//
// If either message is lost, or the context ends first, Call returns an error. As with a real server, the caller cannot
// tell whether serve has run, and a late request still runs after its caller has given up. So serve must hand back its
// results by returning them, and not through the caller's variables. It runs in a goroutine of its own, but needs no
// mutex against other calls unless it sleeps or blocks.
func Call[T any](ctx context.Context, from, to *Node, label string, serve func() (T, error)) (T, error) {
	var result, none T
	var failed error
	w := from.world
	e := newExchange()
	lose := func() { e.end(errBroken) }
	request := &message{from: from, to: to, label: label, lose: lose}
	reply := &message{from: to, to: from, lose: lose, arrive: func() { e.end(nil) }, unwanted: e.hasEnded}
	answer := func() {
		result, failed = serve()
		reply.label = fmt.Sprintf("%+v", result)
		if failed != nil {
			reply.label = "error: " + failed.Error()
		}
	}
	request.arrive = func() {
		to.serving = append(to.serving, e)
		w.spawn("the call "+label+" at "+to.name, answer, func() {
			to.serving = slices.DeleteFunc(to.serving, func(other *exchange) bool { return other == e })
			w.send(reply)
		})
	}
	err := from.await(ctx, request, e)
	if err != nil {
		return none, err
	}
	return result, failed
}

// await sends a message, and waits for the end of its exchange.
func (n *Node) await(ctx context.Context, m *message, e *exchange) error {
	w := n.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if ctx.Err() == nil && w.phase != closed {
		w.send(m)
	} else if w.phase != judged || n.crashed {
		// The refusal takes time, so that a loop that tries again for ever is reported, and does not spin.
		w.unlocked(func() { time.Sleep(w.options.Lease / 100) })
	}
	w.unlocked(func() {
		select {
		case <-e.done:
		case <-ctx.Done():
		case <-w.open.Done():
		}
	})
	e.end(cmp.Or(ctx.Err(), errBroken))
	w.notify()
	return e.err
}
