package cli_test

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	cr "github.com/turnstile-mc/turnstile/algos/carvalhoroucairol"

	"github.com/turnstile-mc/turnstile/algos/central"
	"github.com/turnstile-mc/turnstile/model"
)

const hostile = "</script>\x1b[31m|\"互斥'"

type (
	vars struct {
		Count int
		Text  string
	}
	effects = model.Effects[string]
)

// variants are the algorithms of the private explore that the scripts call mine.
func variants() []model.Algorithm {
	panics := greedy()
	panics.Exit = func(model.Node, vars) (vars, effects) { panic(hostile) }

	var calls atomic.Int64
	impure := greedy()
	impure.Exit = func(model.Node, vars) (vars, effects) { return vars{Count: int(calls.Add(1))}, effects{} }

	tally := greedy()
	tally.Exit = func(_ model.Node, s vars) (vars, effects) { return vars{Count: s.Count + 1}, effects{} }

	vacuous := central.Spec()
	vacuous.Reachable = map[string]func(model.View[central.State, central.Message]) bool{
		"long-queue": func(v model.View[central.State, central.Message]) bool { return len(v.Vars(0).Queue) > 9 },
	}

	return []model.Algorithm{
		model.Define("shy", shy(nil)),
		model.Define("bounded", shy(map[string]func(model.Node, vars) bool{"once": func(_ model.Node, s vars) bool { return s.Count <= 1 }})),
		model.Define("tally", tally),
		model.Define("greedy", greedy()),
		model.Define("panics", panics),
		model.Define("impure", impure),
		model.Define("vacuous", vacuous),
		model.Define("odd"+hostile, odd()),
		model.Define("ctrl-c", counter(sync.OnceFunc(func() { raise(os.Interrupt) }))),
		model.Define("terminated", counter(sync.OnceFunc(func() { raise(syscall.SIGTERM) }))),
		model.Define("hung-up", counter(sync.OnceFunc(func() { raise(syscall.SIGHUP) }))),
		model.Define("slow", onRequest(sync.OnceFunc(func() { time.Sleep(500 * time.Millisecond) }))),
		model.Define("hoards", onRequest(hoard)),
		model.Define("hangs-up", onRequest(sync.OnceFunc(func() { raise(syscall.SIGHUP) }))),
		model.Define("exits", onRequest(func() {
			fmt.Println("last words")
			os.Exit(7)
		})),
		model.Define("prints", onRequest(func() { fmt.Print("{") })),
		model.Define("recurses", onRequest(func() { fmt.Print(recurse(0)) })),
		model.Define("late", late()),
		model.Define("second-try", secondTry()),
		model.Define("=1+1", central.Spec()),
		model.Define("restamps", restamps()),
		model.Define("stuck", counter(func() {
			for {
				raise(os.Interrupt)
			}
		})),
	}
}

// greedy enters without asking anybody.
func greedy() model.Spec[vars, string] {
	return model.Spec[vars, string]{
		Summary: "enter at once",
		Init:    func(model.Node) (s vars, out effects) { return s, out },
		Request: func(_ model.Node, s vars) (_ vars, out effects) {
			out.Enter()
			return s, out
		},
		Exit:    func(_ model.Node, s vars) (_ vars, out effects) { return s, out },
		Receive: func(_ model.Node, s vars, _ model.NodeID, _ string) (_ vars, out effects) { return s, out },
	}
}

// shy never enters. Given bounds, it counts up meanwhile.
func shy(bounds map[string]func(model.Node, vars) bool) model.Spec[vars, string] {
	spec := greedy()
	if bounds != nil {
		spec = counter(func() {})
	}
	spec.Request, spec.Bounds = spec.Exit, bounds
	return spec
}

// secondTry refuses each node's first request, and grants the rest.
func secondTry() model.Spec[vars, string] {
	spec := greedy()
	spec.Request = func(_ model.Node, s vars) (_ vars, out effects) {
		if s.Count == 0 {
			out.Refuse()
		} else {
			out.Enter()
		}
		return vars{Count: 1}, out
	}
	return spec
}

// odd has hostile text wherever an author can put text.
func odd() model.Spec[vars, string] {
	spec := greedy()
	spec.Summary = hostile
	spec.Exit = func(n model.Node, _ vars) (_ vars, out effects) {
		out.SendAll(n.Peers(), hostile)
		return vars{Text: hostile}, out
	}
	spec.Invariants = map[string]func(model.View[vars, string]) error{hostile: func(v model.View[vars, string]) error {
		if v.Vars(0).Text != "" {
			return errors.New(hostile)
		}
		return nil
	}}
	return spec
}

// counter is greedy, and has no end of states. It calls deep once a run is long enough to have broken mutex.
func counter(deep func()) model.Spec[vars, string] {
	spec := greedy()
	spec.Actions = func(model.Node, vars) []model.Action[vars, string] {
		return []model.Action[vars, string]{{Name: "count", Do: func(_ model.Node, s vars) (_ vars, out effects) {
			s.Count++
			if s.Count == 10 {
				deep()
			}
			return s, out
		}}}
	}
	return spec
}

// late sends its peer some numbers, and a node that waits enters on the last. It remembers their order, so reordering
// makes far more states of that, and no shorter run.
func late() model.Spec[vars, string] {
	const numbers = 5
	spec := greedy()
	spec.Request = func(n model.Node, s vars) (_ vars, out effects) {
		for number := range numbers {
			out.SendAll(n.Peers(), strconv.Itoa(number))
		}
		return s, out
	}
	spec.Receive = func(n model.Node, s vars, _ model.NodeID, number string) (_ vars, out effects) {
		s.Count++
		s.Text += number
		if s.Count == numbers && n.Waiting() {
			out.Enter()
		}
		return s, out
	}
	return spec
}

// restamps is Carvalho–Roucairol, but a node that has to ask again takes a new timestamp.
func restamps() model.Spec[cr.State, cr.Message] {
	spec := cr.Spec()
	receive := spec.Receive
	spec.Receive = func(n model.Node, s cr.State, from model.NodeID, m cr.Message) (cr.State, model.Effects[cr.Message]) {
		mine, theirs := model.Priority{Time: s.Ticket, Node: n.ID()}, model.Priority{Time: m.Time, Node: from}
		if m.Kind == cr.Request && n.Waiting() && s.Held.Has(from) && !mine.Before(theirs) {
			s.Clock.Witness(m.Time)
			s.Clock.Tick()
			s.Ticket = s.Clock.Now()
		}
		return receive(n, s, from, m)
	}
	return spec
}

// onRequest is the central algorithm, with a side effect in one handler.
func onRequest(effect func()) model.Spec[central.State, central.Message] {
	spec := central.Spec()
	request := spec.Request
	spec.Request = func(n model.Node, s central.State) (central.State, model.Effects[central.Message]) {
		effect()
		return request(n, s)
	}
	return spec
}

func recurse(depth int) int {
	if depth < 0 {
		return 0
	}
	return recurse(depth+1) + 1
}

var hoarded atomic.Pointer[[]byte]

// hoard holds on to more memory than the least limit allows, and gives the command time to notice.
var hoard = sync.OnceFunc(func() {
	hoarded.Store(new(make([]byte, 80<<20)))
	time.Sleep(500 * time.Millisecond)
})

// raise sends a signal to this process, and gives it time to arrive.
func raise(signal os.Signal) {
	self, err := os.FindProcess(os.Getpid())
	if err != nil || self.Signal(signal) != nil {
		panic("cannot raise the signal")
	}
	time.Sleep(100 * time.Millisecond)
}
