package locktest

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"
)

// A World is the servers and clients of one run, and the network between them.
type World struct {
	options *Options
	began   time.Time
	// wake tells the goroutine that plays the run that it may have something to do.
	wake chan struct{}
	// open ends when the world is closed.
	open context.Context

	// mu guards the rest, and the nodes, connections and calls. Nobody holds it while blocked, or in a user's code.
	mu sync.Mutex
	run
	network
	nodes    []*Node
	cleanups []func()
	ready    bool // the start function has returned
	phase    phase
}

type phase int

const (
	judged      phase = iota // deviations apply, and holds count
	windingDown              // every fault has ended, and the clients are asked to return
	closed                   // nothing is delivered
)

// A Node is a server or a client. Any node can call, dial or listen, so a lock may also be kept among peers.
type Node struct {
	world *World
	name  string
	index int

	// main is nil for a server, and cancel is nil until a client has started.
	main     func(context.Context, *Node)
	cancel   context.CancelFunc
	returned bool
	forget   func()

	crashed  bool
	down     bool          // it is restarting
	cutUntil time.Duration // the end of its partition

	dialled chan net.Conn
	serving []*exchange
}

// Names stand in a schedule, which must be safe between a shell's quotes.
const namePattern = `[\pL\pN._:/-]+`

var validName = regexp.MustCompile("^" + namePattern + "$")

// Server adds a server. Its name is also the address that [Node.Dial] takes.
func (w *World) Server(name string) *Node { return w.add(name, nil) }

// Client adds a client, which runs main in a goroutine of its own once the start function has returned. A run ends when
// all its clients have returned, or else after [Options.Length]. The context ends then, or if the client crashes, and
// main must return soon after.
func (w *World) Client(name string, main func(ctx context.Context, client *Node)) *Node {
	return w.add(name, main)
}

func (w *World) add(name string, main func(context.Context, *Node)) *Node {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !validName.MatchString(name) {
		w.fail(misuse, "%q cannot name a node: use letters, digits and . _ : / -", name)
	} else if w.node(name) != nil {
		w.fail(misuse, "two nodes are named %s: give each a name of its own", name)
	}
	n := &Node{world: w, name: name, index: len(w.nodes), main: main, dialled: make(chan net.Conn)}
	w.nodes = append(w.nodes, n)
	w.notify()
	return n
}

func (w *World) node(name string) *Node {
	at := slices.IndexFunc(w.nodes, func(n *Node) bool { return n.name == name })
	if at < 0 {
		return nil
	}
	return w.nodes[at]
}

// Cleanup has f called at the end of the run, once the clients have returned and every connection and listener is closed.
// Use it to stop a server's goroutines. The function that was added last is called first.
func (w *World) Cleanup(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cleanups = append(w.cleanups, f)
}

// OnRestart lets a server restart. A restart closes the server's connections, fails the calls that are running there, and
// calls forget, which must drop whatever the real server would lose. The server is down until forget returns, so forget
// may sleep.
func (n *Node) OnRestart(forget func()) {
	n.world.mu.Lock()
	defer n.world.mu.Unlock()
	n.forget = forget
}

// A Hold describes one stay inside a lock. The zero Hold is an exclusive one, of the only lock.
type Hold struct {
	// Lock names the lock, if there are several.
	Lock string
	// Shared says that other shared holders may be inside too.
	Shared bool
	// Token is the fencing token. A lock whose tokens are all 0 has none.
	Token int64
	// Asked is when the successful try began. The token must be above those of all who had entered by then. The default is
	// now, so that tokens must rise from each entry to the next.
	Asked time.Time
}

// A stay is a hold as it is judged.
type stay struct {
	Hold
	node                 *Node
	asked, entered, left time.Duration
	open                 bool
}

// Enter says that the client now acts as a holder of the lock. Call leave when it has stopped doing so, which is before
// it releases. Virtual time must pass in between, as by [time.Sleep]: holds that take no time never overlap.
func (n *Node) Enter(hold Hold) (leave func()) {
	w := n.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.phase != judged || n.crashed {
		return func() {}
	}
	if hold.Token < 0 {
		w.fail(misuse, "%s entered with the token %d: a fencing token is not negative", n.name, hold.Token)
	}
	s := &stay{Hold: hold, node: n, asked: w.now(), entered: w.now(), open: true}
	if !hold.Asked.IsZero() {
		s.asked = hold.Asked.Sub(w.began)
	}
	if s.asked < 0 || s.asked > s.entered {
		w.fail(misuse, "%s entered with an Asked that is not a past time of this run: take it from time.Now before the try", n.name)
	}
	w.stays = append(w.stays, s)
	w.record(line{stay: s, enters: true})
	w.hasten(func(m *message) bool { return m.until == entry })
	w.notify()
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.leave(s)
	}
}

func (w *World) leave(s *stay) {
	if s.open {
		s.open = false
		s.left = w.now()
		w.record(line{stay: s})
		w.notify()
	}
}

func (w *World) now() time.Duration { return time.Since(w.began) }

func (w *World) notify() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// fail keeps the first reason for which the run has failed.
func (w *World) fail(kind, format string, args ...any) {
	if w.failure == nil {
		w.failure = &failure{kind: kind, headline: fmt.Sprintf(format, args...)}
	}
	w.notify()
}

// spawn runs a user's function in a goroutine, and then calls after with the mutex held. A panic fails the run.
func (w *World) spawn(who string, f, after func()) {
	go func() {
		returned := false
		defer func() {
			panicked := recover()
			w.mu.Lock()
			defer w.mu.Unlock()
			if !returned && w.failure == nil {
				w.failure = abrupt(who, panicked)
			}
			after()
			w.notify()
		}()
		f()
		returned = true
	}()
}

// abrupt describes a goroutine that is ending without a return. It must be called from a function that was deferred there.
func abrupt(who string, panicked any) *failure {
	stack := string(debug.Stack())
	if panicked == nil {
		_, stack, _ = strings.Cut(stack, "\nruntime.Goexit")
		return &failure{kind: panics, headline: who + " stopped without returning, as t.Fatal makes it do", detail: frames(stack) +
			"Faults make calls fail, so a client must go on or return after an error, as it would in production."}
	}
	stack = stack[strings.LastIndex(stack, "\npanic(")+1:]
	return &failure{kind: panics, headline: fmt.Sprintf("%s panicked: %v", who, panicked), detail: frames(stack) +
		"If the panic is on an error that a fault caused, handle the error, or leave that fault out of Options.Faults."}
}
