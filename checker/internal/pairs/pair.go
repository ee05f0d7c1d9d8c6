package pairs

import (
	"cmp"
	"slices"
)

// A pairState is two cut states and the links between them. Side 0 is the lower node.
type pairState struct {
	cuts    [2]term
	inboxes [2][]term // the link into each side, oldest first
}

func (s *pairState) places() places {
	all := s.cuts[0].at | s.cuts[1].at
	for _, inbox := range s.inboxes {
		for _, message := range inbox {
			all |= message.at
		}
	}
	return all
}

// A pairSearch moves a pair by the rules, and notes each message that it offers to a side.
type pairSearch struct {
	*prover
	states  []pairState
	seen    map[string]struct{}
	offered map[situation]bool
	old     int // the states below this have been expanded in an earlier round

	transitions int64
	reordered   bool

	mergers mergers
	next    pairState // scratch space, like key
	key     []byte
}

func newPairSearch(p *prover) *pairSearch {
	return &pairSearch{prover: p, seen: map[string]struct{}{}, offered: map[situation]bool{}, mergers: mergers{}}
}

// start adds the first state of each two real nodes. Their times are still the real ones, so there is only one order.
func (s *pairSearch) start(starts []start) error {
	for high := range starts {
		for low := range high {
			var times timeline
			for _, time := range slices.Concat(starts[low].times, starts[high].times) {
				times = times.with(time)
			}
			var first pairState
			for side, nodes := range [2][2]int{{low, high}, {high, low}} {
				node, peer := starts[nodes[0]], nodes[1]
				at := times.placesOf(node.times)
				first.cuts[side] = node.cuts[peer].spread(at)
				for _, sent := range node.sends[peer] {
					first.inboxes[1-side] = append(first.inboxes[1-side], sent.spread(at))
				}
			}
			if err := s.add(&first); err != nil {
				return err
			}
		}
	}
	return nil
}

// search expands the pair until it has no new state.
func (s *pairSearch) search() error {
	for i := 0; i < len(s.states); i++ {
		since := 0
		if i < s.old {
			since = s.round
		}
		before := s.transitions
		if err := s.expand(s.states[i], since); err != nil {
			return err
		}
		if err := s.spend(1 + s.transitions - before); err != nil {
			return err
		}
	}
	s.old = len(s.states)
	return nil
}

// noMessage stands for the index of a message in a step that takes none from the peer.
const noMessage = -1

// expand takes each step of a state whose rule is from the given round or a later one.
func (s *pairSearch) expand(from pairState, since int) error {
	for side, inbox := range from.inboxes {
		deliverable := len(inbox)
		if !s.reorders {
			deliverable = min(deliverable, 1)
		}
		for taken := noMessage; taken < deliverable; taken++ {
			if err := s.applyRules(&from, side, taken, since); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *pairSearch) applyRules(from *pairState, side, taken, since int) error {
	var message term
	if taken != noMessage {
		message = from.inboxes[side][taken]
	}
	here := situationOf(from.cuts[side], message)
	if taken != noMessage && !s.offered[here] {
		s.offered[here] = true
		s.offers[here.cut.form] = append(s.offers[here.cut.form], offer{here, s.round + 1})
	}
	ours := order{from.places().count(), from.cuts[side].at | message.at}
	for _, r := range s.rules[here] {
		if r.round < since {
			continue
		}
		// A time that is new to the rule goes to every place in the pair's order that the rule leaves open.
		for _, m := range s.mergers.of(ours, order{r.places().count(), r.before.at | r.message.at}) {
			s.transitions++
			if err := s.add(s.successor(from, side, taken, &r, m)); err != nil {
				return err
			}
		}
	}
	return nil
}

// successor returns the state after a step. It is good until the next call.
func (s *pairSearch) successor(from *pairState, side, taken int, r *rule, m merger) *pairState {
	next, peer := &s.next, 1-side
	next.cuts[side] = r.after.spread(m.second)
	next.cuts[peer] = from.cuts[peer].spread(m.first)
	for to, inbox := range from.inboxes {
		next.inboxes[to] = next.inboxes[to][:0]
		for i, message := range inbox {
			if to != side || i != taken {
				next.inboxes[to] = append(next.inboxes[to], message.spread(m.first))
			}
		}
	}
	for _, sent := range r.sends {
		next.inboxes[peer] = append(next.inboxes[peer], sent.spread(m.second))
	}
	return next
}

// add brings a state into its stored form, and keeps a copy of it if it is new.
func (s *pairSearch) add(state *pairState) error {
	kept := state.places()
	s.key = s.key[:0]
	for side, inbox := range state.inboxes {
		state.cuts[side] = state.cuts[side].squeeze(kept)
		for i, message := range inbox {
			inbox[i] = message.squeeze(kept)
		}
		if s.reorders {
			slices.SortFunc(inbox, func(a, b term) int { return cmp.Or(cmp.Compare(a.message, b.message), cmp.Compare(a.at, b.at)) })
		}
		s.key = state.cuts[side].appendKey(s.key)
		for _, message := range inbox {
			s.key = message.appendKey(s.key)
		}
		s.key = term{}.appendKey(s.key)
	}
	if _, known := s.seen[string(s.key)]; known {
		return nil
	}
	s.seen[string(s.key)] = struct{}{}
	s.states = append(s.states, pairState{state.cuts, [2][]term{slices.Clone(state.inboxes[0]), slices.Clone(state.inboxes[1])}})
	s.prover.states.Add(1)
	return s.judge(state)
}

func (s *pairSearch) judge(state *pairState) error {
	low, high := state.cuts[0], state.cuts[1]
	mayShare := s.system.Capacity > 1 && (!s.system.Shared || low.shared && high.shared)
	if low.inside && high.inside && !mayShare {
		return ErrBothInside
	}
	for _, inbox := range state.inboxes {
		if len(inbox) > mostMessages*s.pipeline {
			return ErrGrowing
		}
		s.reordered = s.reordered || slices.ContainsFunc(inbox, func(message term) bool { return message != inbox[0] })
	}
	if state.places().count() > mostTimes {
		return ErrGrowing
	}
	return nil
}
