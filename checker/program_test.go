package checker_test

import (
	"errors"
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/model"
)

// A program is a random algorithm: an automaton at each node, with a rule for each phase and occasion.
//
// A message takes a coin from its sender to its receiver, so links stay short while messages may circle for ever.
// Only the messages of a request are free. A node needs a coin to enter, and with one coin in all, mutex can hold.
type program struct {
	Coins    []int
	Rules    [][phases][occasions]rule // by node
	Timed    bool
	Hoards   bool // a node that is inside keeps its coins
	Eager    bool // a node enters whenever it can
	Opens    bool // Init passes a coin on
	Forgets  bool // a rule sets the phase, whatever it was
	Fidgets  bool // node 0 can always flip a bit, so that a deadlock becomes a silent loop
	Actions  int
	Optional bool   // the last action is
	Tripwire [2]int // a node, and a phase that its invariant forbids
	Bounded  bool   // the same as a bound

	// A lock as people run it has these too.
	Timers, Tokens, Shared, Notices bool
	Servers, Capacity               int
	Tries                           bool // a request that cannot enter at once is refused
	Reads                           bool // some rules read their timer
	// A program that is Alike has the same rules at each client, and names no node by its number. One rule of one node may
	// differ all the same.
	Alike bool
	// Ticks says that the rules advance and compare clocks. Apart says that no node sees another's times.
	Ticks, Apart bool
	spy          func(situation)
}

// A situation is what a handler is asked, but for the times.
type situation struct {
	Node                   model.NodeID
	Phase, Coins, Occasion int
	Waiting, Inside        bool
}

const phases = 3

// The occasions.
const (
	onRequest = iota
	onExit
	onFree
	onCoin                 // two kinds
	onAction  = onCoin + 2 // two actions
	onTimeout = onAction + 2
	onRecover = onTimeout + 1
	onCancel  = onTimeout + 2
	onDown    = onTimeout + 3
	occasions = onTimeout + 4
)

type rule struct {
	Advance int // the phase, by this much
	Send    int // to nobody, or to the node this far on; the last is the node itself
	Kind    int
	Enter   bool
	Panic   bool
	Timer   int  // 1 and 2 set the timer to that, and 3 stops it
	Quit    bool // refuse or revoke
	Reads   bool // the phase advances by the ticks that the rule's timer has left, too
	Ticks   int
	Peek    int // if not 0, the rule does nothing where that many more ticks would take the clock past the time heard last
}

type automaton struct {
	Phase, Coins int
	Bit          bool
	Clock        model.Clock
	Ticket       model.Timestamp
	Heard, Token model.Timestamp
	Sender       model.NodeSet // of the latest message, if the program is Alike
}

type note struct {
	Occasion int
	Time     model.Timestamp
}

func (p program) react(n model.Node, s automaton, occasion int) (_ automaton, out model.Effects[note]) {
	r := p.Rules[n.ID()][s.Phase][occasion]
	if p.spy != nil {
		p.spy(situation{n.ID(), s.Phase, s.Coins, occasion, n.Waiting(), n.Inside()})
	}
	if r.Panic {
		panic("a rule of the program")
	}
	if p.Ticks {
		ahead := s.Clock
		for range r.Peek {
			ahead.Tick()
		}
		if r.Peek > 0 && ahead.Now().After(s.Heard) {
			return s, out
		}
		for range r.Ticks {
			s.Clock.Tick()
		}
	}
	if p.Forgets {
		s.Phase = 0
	}
	if r.Reads {
		s.Phase += n.TicksLeft(r.timer())
	}
	s.Phase = (s.Phase + r.Advance) % phases
	enters := (r.Enter || p.Eager && occasion < onAction) && n.Waiting() && s.Coins > 0
	if enters {
		out.Enter()
		if p.Tokens {
			s.Token = s.Clock.Now()
		}
	}
	if p.Timers {
		r.keepTime(&out)
	}
	switch {
	case r.Quit && n.Inside():
		out.Revoke()
	case (r.Quit || p.Tries && occasion == onRequest) && n.Waiting() && !enters:
		out.Refuse()
	}
	to, m := (n.ID()+model.NodeID(r.Send))%model.NodeID(len(p.Coins)), note{Occasion: onCoin + r.Kind}
	others := model.SetOf(to, (n.ID()+1)%model.NodeID(len(p.Coins)))
	if p.Alike {
		to, others = n.ID(), n.Peers()
		for sender := range s.Sender.All() {
			to = sender
		}
	}
	if p.Timed && !p.Apart {
		m.Time = s.Clock.Now()
	}
	switch {
	case r.Send == 0:
	case occasion == onRequest && r.Kind == 0:
		m.Occasion = onFree
		out.SendAll(others, m)
	case s.Coins > 0 && (!p.Hoards || !enters && !n.Inside()):
		s.Coins--
		out.Send(to, m)
	}
	return s, out
}

func (r rule) timer() string { return [...]string{"timer 0", "timer 1"}[r.Kind] }

func (r rule) keepTime(out *model.Effects[note]) {
	if r.Timer == 3 {
		out.StopTimer(r.timer())
	} else if r.Timer > 0 {
		out.SetTimer(r.timer(), r.Timer)
	}
}

func (p program) on(occasion int) model.Handler[automaton, note] {
	return func(n model.Node, s automaton) (automaton, model.Effects[note]) { return p.react(n, s, occasion) }
}

func fidget(_ model.Node, s automaton) (_ automaton, out model.Effects[note]) {
	s.Bit = !s.Bit
	return s, out
}

func (p program) algorithm() model.Algorithm {
	spec := model.Spec[automaton, note]{
		Pipelines: !p.Shared, Shared: p.Shared, Servers: p.Servers, Capacity: p.Capacity,
		Recover: p.on(onRecover), Cancel: p.on(onCancel),
		Init: func(n model.Node) (s automaton, out model.Effects[note]) {
			s.Coins = p.Coins[n.ID()]
			if p.Opens && s.Coins > 0 {
				s.Coins--
				out.Send((n.ID()+1)%model.NodeID(len(p.Coins)), note{Occasion: onCoin})
			}
			return s, out
		},
		Request: func(n model.Node, s automaton) (automaton, model.Effects[note]) {
			if p.Timed {
				s.Clock.Tick()
				s.Ticket = s.Clock.Now()
			}
			return p.react(n, s, onRequest)
		},
		Exit: func(n model.Node, s automaton) (automaton, model.Effects[note]) {
			if !n.Waiting() {
				s.Ticket = model.Timestamp{}
			}
			return p.react(n, s, onExit)
		},
		Receive: func(n model.Node, s automaton, from model.NodeID, m note) (automaton, model.Effects[note]) {
			if p.Alike {
				s.Sender = model.SetOf(from)
			}
			if p.Ticks && m.Occasion == onCoin {
				s.Heard = m.Time // The clock stays behind, and may tick towards it.
			} else {
				s.Clock.Witness(m.Time)
			}
			if m.Occasion != onFree {
				s.Coins++
			}
			return p.react(n, s, m.Occasion)
		},
		Actions: func(n model.Node, s automaton) (offered []model.Action[automaton, note]) {
			if p.Fidgets && n.ID() == 0 {
				offered = append(offered, model.Action[automaton, note]{Name: "fidget", Do: fidget})
			}
			for i := range p.Actions {
				if s.Phase != i+1 {
					action := model.Action[automaton, note]{Name: fmt.Sprint("act ", i), Do: p.on(onAction + i), Optional: p.Optional && i == p.Actions-1}
					offered = append(offered, action)
				}
			}
			return offered
		},
		Invariants: map[string]func(model.View[automaton, note]) error{"tripwire": func(v model.View[automaton, note]) error {
			// Only the invariants that read no link can be cleared under the partial-order reduction.
			tripped := v.Vars(model.NodeID(p.Tripwire[0])).Phase == p.Tripwire[1]
			if tripped && p.Eager && len(slices.Collect(v.InFlight())) == 1 || tripped && !p.Eager && v.Vars(0).Phase+v.Vars(1).Coins == 2 {
				return errors.New("it is tripped")
			}
			return nil
		}},
	}
	if p.Timers {
		spec.Timeout = func(n model.Node, s automaton, _ string) (automaton, model.Effects[note]) {
			return p.react(n, s, onTimeout)
		}
	}
	if p.Notices {
		spec.Down = func(n model.Node, s automaton, _ model.NodeID) (automaton, model.Effects[note]) {
			return p.react(n, s, onDown)
		}
	}
	if p.Tokens {
		spec.Token = func(_ model.Node, s automaton) model.Timestamp { return s.Token }
	}
	if p.Timed && !p.Apart {
		spec.Ticket = func(_ model.Node, s automaton) model.Timestamp { return s.Ticket }
	}
	if p.Bounded {
		spec.Bounds = map[string]func(model.Node, automaton) bool{"phase": func(n model.Node, s automaton) bool {
			return int(n.ID()) != p.Tripwire[0] || s.Phase != p.Tripwire[1]
		}}
	}
	return model.Define("random", spec)
}
