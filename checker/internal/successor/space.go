// Package successor is the search's own statement of the rules: what a state is made of, which steps are possible in
// it, and what each leads to. The reductions are here too, since each of them changes what a successor is.
//
// A state is a few words of packed numbers from package tables. This package stores no states.
package successor

import (
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// Options choose among the state spaces of one scope.
type Options struct {
	// Reduce turns on the partial-order reduction. It preserves which Facts are seen, and whether any step is cut. It
	// must not be used where messages age, since a delivery may then let time pass.
	Reduce bool
	// Seek names the facts that are wanted. Those that cost nothing are reported in any case. It must have at most
	// one of Overtaken, StaleToken and IdleTooLong, since each needs a history of its own. IdleTooLong adds ticks, so its
	// graph says nothing of any other property.
	Seek Facts
	// Gap, if not 0, caps the gaps between logical times. The tables must be Capped. Symmetry is turned on by the tables.
	Gap int
	// StopRunaway reports Runaway where a link's length, or the spread of logical times, passes RunawayLength.
	StopRunaway bool
}

// RunawayLength is the most messages on one link, and the widest spread of shifted times, that a state space reaches
// before it is taken to grow for ever.
func RunawayLength(s scope.Scope) int {
	most := slices.Max(append([]int{0, s.Requests}, s.PerNode...))
	return 48 + 8*(s.Nodes*s.Pipeline+most) + 4*s.MaxClock
}

// RetriesPileUp reports whether nothing in a scope keeps a client from timing out and asking again, any number of times,
// before its first message arrives.
func RetriesPileUp(system *machine.System, s scope.Scope) bool {
	return system.HasTimeout && s.MaxDelay == 0 && s.Shifts()
}

// A Space is a state space, with one layout of its states. It never changes. When a number outgrows the layout, the
// search moves its states to a Wider space.
type Space struct {
	Options
	Scope  scope.Scope
	Tables *tables.Tables
	// Inits has each node's Init, as a move. InitRenaming follows the last of them.
	Inits        []Move
	InitRenaming Renaming

	layout
	history      Facts  // the fact, if any, for which states remember something of the past
	waysIn       bool   // see WaysIn
	usedLinks    []bool // by sender, then receiver: the links that have ever held a message
	mostUnderway uint32 // the most messages that one request has sent
}

// New returns a state space and its first state, or else the model error in an Init.
func New(t *tables.Tables, s scope.Scope, options Options) (*Space, []uint64, *machine.Error) {
	space := &Space{Options: options, Scope: s, Tables: t, usedLinks: make([]bool, s.Nodes*s.Nodes)}
	space.history = options.Seek & (Overtaken | StaleToken | IdleTooLong)
	locals := make([]tables.LocalID, s.Nodes)
	for node := range locals {
		m := Move{Node: uint8(node)}
		locals[node], m.Effect = t.Init(node)
		if failure := t.Effect(m.Effect).Error; failure != nil {
			return nil, nil, failure
		}
		space.Inits = append(space.Inits, m)
	}
	// The first state may itself need new links and numbers, so it is made again until it fits.
	for x := new(Expander); ; {
		space = space.Wider(x)
		x = space.newExpander()
		state := x.firstState(locals)
		if !x.Overflow {
			return space, state, nil
		}
	}
}

func (x *Expander) firstState(locals []tables.LocalID) []uint64 {
	state := make([]uint64, x.Words)
	for i, local := range locals {
		x.nodes[i].local.put(state, uint32(local))
		x.nodes[i].left.put(state, uint32(max(0, x.RequestsOf(i))))
	}
	for kind, about := range scope.Kinds {
		x.budgets[kind].put(state, uint32(x.Scope.Budget(about.Kind)))
	}
	for i, m := range x.Inits {
		x.send(state, &x.nodes[i], x.Tables.Effect(m.Effect).Sends, false)
	}
	x.InitRenaming = x.normaliser.normalise(state, &x.nodes[0])
	return state
}

// Wider returns the same state space with room for every number that the tables have given out, and for whatever else
// did not fit when these expanders reported Overflow.
func (s *Space) Wider(expanders ...*Expander) *Space {
	wider := *s
	wider.usedLinks = slices.Clone(s.usedLinks)
	for _, x := range expanders {
		for _, link := range x.newLinks {
			wider.usedLinks[link] = true
		}
		wider.mostUnderway = max(wider.mostUnderway, x.underwaySeen)
	}
	wider.layOut()
	return &wider
}

// RequestsOf returns the most requests that a node makes, or scope.Unbounded. A server makes none.
func (s *Space) RequestsOf(node int) int { return s.Tables.System.RequestsOf(s.Scope, node) }

// Local returns one node's part of a state.
func (s *Space) Local(state []uint64, node int) tables.LocalID { return s.nodes[node].localIn(state) }

// flags returns those that any node of a state has.
func (s *Space) flags(state []uint64) (flags tables.LocalID) {
	for i := range s.nodes {
		flags |= s.nodes[i].localIn(state)
	}
	return flags
}

// Waits reports whether some request waits in a state.
func (s *Space) Waits(state []uint64) bool { return s.flags(state)&tables.Waits != 0 }

// RequestsLeft returns how many more requests a node's client may make, if they are bounded.
func (s *Space) RequestsLeft(state []uint64, node int) int { return int(s.nodes[node].left.get(state)) }

// Spent returns how many faults of a kind led to a state. The kind is given by its index in scope.Kinds.
func (s *Space) Spent(state []uint64, kind, budget int) int {
	return budget - int(s.budgets[kind].get(state))
}

// Link returns what is in flight from one node to another.
func (s *Space) Link(state []uint64, from, to int) tables.ContentsID {
	return tables.ContentsID(s.nodes[from].outbox[to].get(state))
}

// Senders lists the nodes that have ever sent to a node.
func (s *Space) Senders(node int) (senders []int) {
	for _, in := range s.nodes[node].inbox {
		senders = append(senders, int(in.from))
	}
	return senders
}

// InFlight reports whether any message is.
func (s *Space) InFlight(state []uint64) bool {
	var bits uint64
	for i, mask := range s.linkBits {
		bits |= state[i] & mask
	}
	return bits != 0
}

// A View shows a state to an invariant.
type View struct {
	Space *Space
	State []uint64
}

// Local implements machine.View.
func (v *View) Local(node int) machine.Local {
	return v.Space.Tables.Plain(node, v.Space.Local(v.State, node))
}

// Link implements machine.View.
func (v *View) Link(from, to int) (messages []value.Value) {
	for _, id := range v.Space.Tables.Contents(v.Space.Link(v.State, from, to)).Messages {
		messages = append(messages, v.Space.Tables.Message(id))
	}
	return messages
}
