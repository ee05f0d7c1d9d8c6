package checktest

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/model"
)

// A follower is a running implementation, whatever its type of message.
type follower interface {
	// follow takes the steps that it has not yet taken of the run that ends with last, up to the first difference.
	follow(last *executor.Record) *difference
	// last returns the latest step that it has taken as the model did.
	last() *executor.Record
	stop()
}

// A difference is a step in which the implementation does not do what the model does.
type difference struct {
	origin      *executor.Run
	event       *executor.Record // its Number is 0 for the start of a node
	model, code string
	mishap      // if that is what the code did
}

func (d *difference) Error() string {
	when := fmt.Sprintf("in step %d, the last of the run below", d.event.Number)
	if d.event.Number == 0 {
		when = fmt.Sprintf("as node %d starts", d.event.Node)
	}
	return fmt.Sprintf("the implementation differs from %s %s:\n  the model %s\n  the code  %s",
		words.Printable(d.origin.System.Label()), when, words.Printable(d.model), words.Printable(d.code))
}

// A system is the nodes of an implementation, and the messages that they have sent.
type system[M any] struct {
	ctx    context.Context // the test's
	host   host
	wedged bool // so that the host takes no more calls
	origin *executor.Run
	start  func(context.Context, model.NodeID, int, *model.Effects[M]) Node[M]
	nodes  []*process[M] // nil until they have started
	// sent has the implementation's counterpart of each of the model's messages, apart from notices of a crash.
	sent   map[scope.Step]M
	latest *executor.Record
}

type process[M any] struct {
	Node[M]
	out    model.Effects[M]
	ctx    context.Context
	stop   context.CancelFunc
	timers []executor.Timer // as the model has them
}

func (s *system[M]) last() *executor.Record { return s.latest }

func (s *system[M]) stop() {
	if s.wedged {
		return
	}
	s.host.do(func() {
		for _, p := range s.nodes {
			p.stop()
		}
	})
}

func (s *system[M]) follow(last *executor.Record) *difference {
	events := last.History()[s.latest.Len():]
	s.latest = nil
	for id := len(s.nodes); id < len(s.origin.Inits); id++ {
		s.nodes = append(s.nodes, nil)
		d := s.launch(&s.origin.Inits[id])
		if d != nil {
			return d
		}
	}
	for _, e := range events {
		d := s.take(e)
		if d != nil {
			return d
		}
	}
	s.latest = last
	return nil
}

func (s *system[M]) take(e *executor.Record) *difference {
	p := s.nodes[e.Node]
	switch about := e.About(); {
	case about.Final:
		s.host.do(p.stop)
		p.Tick = nil
		return nil
	case about.Wipes && p.Recover == nil:
		s.host.do(p.stop)
		return s.launch(e)
	case about.Global || about.Skews:
		return s.moveClocks(e)
	case about.NoHandler:
		return nil
	}
	return s.compare(e, func() { s.handle(e.Step) })
}

// launch starts a new node, for the record of an Init or of a restart.
func (s *system[M]) launch(e *executor.Record) *difference {
	p := new(process[M])
	s.host.do(func() { p.ctx, p.stop = context.WithCancel(s.ctx) })
	s.nodes[e.Node] = p
	return s.compare(e, func() { p.Node = s.start(p.ctx, model.NodeID(e.Node), len(s.origin.Nodes), &p.out) })
}

// moveClocks tells the nodes that want to know that their time has moved. Whatever one does in answer stays in its
// effects, and so shows as a difference in its next step.
func (s *system[M]) moveClocks(e *executor.Record) *difference {
	ticks := 1
	if e.About().Lags {
		ticks = -1
	}
	for id, p := range s.nodes {
		if p.Tick == nil || !e.About().Global && id != e.Node {
			continue
		}
		d := s.attempt(e, func() string { return "lets time pass" }, func() { p.Tick(ticks) })
		if d != nil {
			return d
		}
	}
	return nil
}

// attempt calls the implementation, and returns a difference if that call does not return normally. Only then does it
// ask for the words for what the model does.
func (s *system[M]) attempt(e *executor.Record, wanted func() string, call func()) *difference {
	m := s.host.attempt(call)
	if m.deed == "" {
		return nil
	}
	s.wedged = m.wedged
	return &difference{origin: s.origin, event: e, model: wanted(), code: m.deed, mishap: m}
}

func (s *system[M]) handle(step scope.Step) {
	p := s.nodes[step.Node]
	call := func(name string, absent bool, f func()) {
		if absent {
			panic(missing(name))
		}
		f()
	}
	from := model.NodeID(step.From)
	switch step.Kind {
	case scope.Request:
		if step.Shared {
			call("RequestShared", p.RequestShared == nil, p.RequestShared)
		} else {
			call("Request", p.Request == nil, p.Request)
		}
	case scope.Exit:
		call("Exit", p.Exit == nil, p.Exit)
	case scope.Cancel:
		call("Cancel", p.Cancel == nil, p.Cancel)
	case scope.Action:
		call("Action", p.Action == nil, func() { p.Action(step.Action) })
	case scope.Timeout:
		call("Timeout", p.Timeout == nil, func() { p.Timeout(step.Timer) })
	case scope.Deliver, scope.Duplicate:
		step.Kind = scope.Deliver
		if message, sent := s.sent[step]; sent {
			call("Receive", p.Receive == nil, func() { p.Receive(from, value.Copy(message)) })
		} else {
			call("Down", p.Down == nil, func() { p.Down(from) })
		}
	case scope.Restart:
		p.Recover()
	case scope.Lose, scope.Crash, scope.Tick, scope.Pause, scope.ClockJump, scope.ClockLag:
	}
}

// compare runs the implementation's part of a step, and holds what that did to what the model did.
func (s *system[M]) compare(e *executor.Record, run func()) *difference {
	p := s.nodes[e.Node]
	running := slices.DeleteFunc(slices.Clone(p.timers), func(t executor.Timer) bool { return t.Name == e.Timer || e.About().Wipes })
	want := conductOf(e, s.origin.System)
	want.normalise(running, s.origin.Scope.Network)
	failure := s.attempt(e, want.String, run)
	if failure != nil {
		return failure
	}
	got := conduct{entered: p.out.Enters(), refusals: p.out.Refusals(), revoked: p.out.Revokes(), timers: maps.Collect(p.out.Timers())}
	var messages []M
	for to, message := range p.out.Sends() {
		got.sends = append(got.sends, send{int(to), fmt.Sprint(message), len(messages)})
		messages = append(messages, message)
	}
	got.normalise(running, s.origin.Scope.Network)
	if !want.equal(got) {
		wanted, done := contrast(want, got)
		return &difference{origin: s.origin, event: e, model: wanted, code: done}
	}
	for i, send := range want.sends { // which are now in the same order as got.sends
		s.sent[e.Sent[send.index].Step(scope.Deliver)] = messages[got.sends[i].index]
	}
	p.out = model.Effects[M]{}
	p.timers = e.After.Timers
	return nil
}
