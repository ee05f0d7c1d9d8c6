package successor

import (
	"math/bits"
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/tables"
)

// An outlook says whether a node has a step that is owed. Only such steps keep a state from being a deadlock.
type outlook uint8

const (
	atRest     outlook = iota // it has none
	cutByClock                // it has some, and max-clock cuts them all
	cutByBound                // it has some, all are cut, and one of the algorithm's own bounds cuts at least one
	busy                      // it has one that is not cut
)

// outlooks is a set, with a bit for each outlook.
type outlooks uint8

func only(o outlook) outlooks           { return 1 << o }
func (set outlooks) has(o outlook) bool { return set&only(o) != 0 }

// halts leaves out the one outlook in which a node can go on.
func (set outlooks) halts() outlooks { return set &^ only(busy) }

// worstHalt returns the last of the halts, of which there must be one.
func (set outlooks) worstHalt() outlook { return outlook(bits.Len8(uint8(set.halts())) - 1) }

// A standstill sums up the outlooks that silent deliveries can give the nodes of a state. The deliveries at different
// nodes are independent, so each node can be brought to any of its own.
type standstill struct {
	oneGoesOn, oneNeverRests, oneStalls bool
}

func (s *standstill) add(node outlooks) {
	s.oneGoesOn = s.oneGoesOn || node.halts() == 0
	s.oneNeverRests = s.oneNeverRests || !node.has(atRest)
	s.oneStalls = s.oneStalls || node.has(cutByBound)
}

// facts returns what lies behind the state, if a request waits in it and time cannot pass.
func (s *standstill) facts() (facts Facts) {
	if !s.oneNeverRests {
		facts |= Deadlock
	}
	if s.oneStalls && !s.oneGoesOn {
		facts |= Stalled
	}
	return facts
}

// expandNode replaces the results with one node's moves, and returns that node's outlook.
func (x *Expander) expandNode(state []uint64, node *nodeLayout) (o outlook) {
	x.reset()
	x.draftNode(state, node, node.localIn(state))
	if slices.ContainsFunc(x.Moves, Move.Owed) {
		return busy
	}
	for _, m := range x.Blocked {
		switch effect := x.Tables.Effect(m.Effect); {
		case !m.Owed():
		case !effect.Cut:
			return busy
		case effect.ByBound:
			o = cutByBound
		default:
			o = max(o, cutByClock)
		}
	}
	return o
}

// worstOutlook returns the last outlook that any node of a state has.
func (x *Expander) worstOutlook(state []uint64) outlook {
	if x.scout == nil {
		x.scout = x.newLocalExpander()
	}
	worst := atRest
	for i := 0; i < len(x.nodes) && worst != busy; i++ {
		worst = max(worst, x.scout.expandNode(state, &x.nodes[i]))
	}
	return worst
}

// judgeProgress notes whether a state is a Deadlock, or is Stalled. That is slow, so it is asked only of the states
// that might be one or the other.
func (x *Expander) judgeProgress(state []uint64) {
	if x.flags(state)&tables.Waits == 0 || x.canTick(state) {
		return
	}
	switch x.worstOutlook(state) {
	case atRest:
		x.Facts |= Deadlock
	case cutByBound:
		x.Facts |= Stalled
	case cutByClock, busy:
	}
}
