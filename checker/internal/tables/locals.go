package tables

import (
	"slices"
	"sync/atomic"

	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A LocalID numbers one node's state: its variables, its client and its timers. The low bits answer the search's
// commonest questions without a look-up.
type LocalID uint32

// The flags of a LocalID.
const (
	Inside LocalID = 1 << iota
	Waits          // a request waits, even behind one that is inside
	Acts           // the node offers an action, or has a timer

	flagBits = iota
)

// Crashed is the LocalID of a node that has crashed.
const Crashed LocalID = 0

// Serial numbers a node's LocalIDs densely from 0.
func (id LocalID) Serial() uint32 { return uint32(id >> flagBits) }

// A Local is what a LocalID stands for.
type Local struct {
	Span
	Vars          value.Value
	Ticket, Token value.Stamp
	Waiting       int
	Extra         *Extra // nil for most nodes of most algorithms
	Shared        bool
	Paused        bool

	inside    bool
	visitedBy uint32                  // see Visit
	profile   atomic.Pointer[Profile] // made on demand
}

// Extra is the rarer part of a Local.
type Extra struct {
	Actions  []uint32 // in order of name
	Optional []bool   // for each of the Actions, whether no run has to take it
	Due      []uint32 // the names of the timers that have no ticks left, in order
	Running  bool     // some timer has ticks left

	timers  []machine.Timer // with the ticks left, in order of name
	traits  machine.Traits
	failure *machine.Error
}

// A nodeState is a node's state in plain values.
type nodeState struct {
	machine.Local
	timers []machine.Timer
	paused bool
}

func (n *nodeState) hash() hash {
	h := hashText(n.Vars).and(uint64(n.Waiting)).and(uint64(column.OneIf(n.Inside)))
	for _, timer := range n.timers {
		h = h.and(uint64(hashText(timer.Name))).and(uint64(timer.Ticks))
	}
	return h
}

// is reports whether a Local, of the same node, stands for the state.
func (n *nodeState) is(local *Local) bool {
	return local.Vars == n.Vars && local.Waiting == n.Waiting && local.inside == n.Inside && local.Shared == n.Shared &&
		local.Paused == n.paused && slices.Equal(local.timers(), n.timers)
}

func (l *Local) timers() []machine.Timer {
	if l.Extra == nil {
		return nil
	}
	return l.Extra.timers
}

// Local looks up a LocalID.
func (t *Tables) Local(node int, id LocalID) *Local { return t.nodes[node].locals.at(id.Serial()) }

// Plain gives a LocalID as the author's functions take it.
func (t *Tables) Plain(node int, id LocalID) machine.Local {
	local := t.Local(node, id)
	return machine.Local{Node: node, Vars: local.Vars, Waiting: local.Waiting, Inside: id&Inside != 0, Shared: local.Shared}
}

func (t *Tables) stateOf(node int, id LocalID) nodeState {
	local := t.Local(node, id)
	return nodeState{Local: t.Plain(node, id), timers: local.timers(), paused: local.Paused}
}

// LocalLimit returns a number above each of a node's LocalIDs so far.
func (t *Tables) LocalLimit(node int) LocalID {
	return LocalID(t.nodes[node].locals.size.Load() << flagBits)
}

// Name looks up the name of an action or a timer.
func (t *Tables) Name(number uint32) string { return *t.names.at(number) }

func (t *Tables) nameID(name string) uint32 {
	isSame := func(other *string) bool { return *other == name }
	return t.names.add(hashText(name), isSame, func(slot *string) { *slot = name })
}

// localID numbers a node's state. For a new one, it asks the author's functions what follows from it.
func (t *Tables) localID(n nodeState) LocalID {
	serial, found := t.nodes[n.Node].locals.find(n.hash(), n.is)
	if found {
		return t.withFlags(n.Local, serial)
	}
	traits, failure := t.askTraits(n.Local)
	return t.addLocal(n, traits, failure)
}

func (t *Tables) askTraits(local machine.Local) (machine.Traits, *machine.Error) {
	if !t.System.HasTraits(local) {
		return machine.Traits{}, nil
	}
	repeats := t.repeatsFor(local, machine.Trigger{}, machine.OneRepeat)
	if !t.Capped {
		return t.System.Traits(local, repeats)
	}
	traits, ticked, failure := t.System.TraitsOnOrder(local, repeats)
	if failure == nil && len(ticked) > 0 {
		failure = ErrNotCappable
	}
	return traits, failure
}

func (t *Tables) addLocal(n nodeState, traits machine.Traits, failure *machine.Error) LocalID {
	t.charge(n.Vars)
	serial := t.nodes[n.Node].locals.add(n.hash(), n.is, func(slot *Local) {
		*slot = Local{
			Span: t.spanOf(n.Vars), Vars: n.Vars, Ticket: traits.Ticket, Token: traits.Token,
			Waiting: n.Waiting, Shared: n.Shared, Paused: n.paused, inside: n.Inside,
			Extra: t.extraOf(n.timers, traits, failure),
		}
	})
	return t.withFlags(n.Local, serial)
}

func (t *Tables) extraOf(timers []machine.Timer, traits machine.Traits, failure *machine.Error) *Extra {
	if len(traits.Actions) == 0 && len(timers) == 0 && traits.Beyond == "" && failure == nil {
		return nil
	}
	extra := &Extra{timers: timers, traits: traits, failure: failure}
	for _, name := range traits.Actions {
		extra.Actions = append(extra.Actions, t.nameID(name))
		extra.Optional = append(extra.Optional, slices.Contains(traits.Optional, name))
	}
	for _, timer := range timers {
		if timer.Ticks > 0 {
			extra.Running = true
		} else {
			extra.Due = append(extra.Due, t.nameID(timer.Name))
		}
	}
	return extra
}

func (t *Tables) withFlags(local machine.Local, serial uint32) LocalID {
	id := LocalID(serial << flagBits)
	if local.Inside {
		id |= Inside
	}
	if local.Waiting > 0 {
		id |= Waits
	}
	if extra := t.Local(local.Node, id).Extra; extra != nil && len(extra.Actions)+len(extra.timers) > 0 {
		id |= Acts
	}
	return id
}

// traitsOf returns what the author's functions have said about a node's state.
func (t *Tables) traitsOf(node int, id LocalID) (traits machine.Traits) {
	local := t.Local(node, id)
	if local.Extra != nil {
		traits = local.Extra.traits
	}
	traits.Ticket, traits.Token = local.Ticket, local.Token
	return traits
}

// RewindLocal returns the LocalID with each logical time earlier by the given amount, which is above 0.
func (t *Tables) RewindLocal(node int, id LocalID, by uint32) LocalID {
	key := uint64(by)<<32 | uint64(id)
	if known, ok := t.nodes[node].shifts.get(key); ok {
		return LocalID(known)
	}
	return t.retimeLocal(node, id, key, func(time int64) int64 { return time - int64(by) })
}

// retimeLocal replaces the logical times of a node's state in a way that keeps their order, and remembers the result.
// The traits follow the times: the shift guard has seen to that, and so has askTraits where gaps are capped.
func (t *Tables) retimeLocal(node int, id LocalID, key uint64, replace func(int64) int64) LocalID {
	t.fills.Add(1)
	n, traits := t.stateOf(node, id), t.traitsOf(node, id)
	n.Vars = n.Vars.Retime(replace)
	traits.Ticket = traits.Ticket.Retime(replace)
	traits.Token = traits.Token.Retime(replace)
	changed := t.addLocal(n, traits, nil)
	t.nodes[node].shifts.put(key, uint64(changed))
	return changed
}
