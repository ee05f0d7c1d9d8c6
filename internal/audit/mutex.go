package audit

import (
	"cmp"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/turnstile-mc/turnstile/internal/run/lockmodel"
)

// A span is the time for which a hold is taken to have lasted, by its client's clock.
type span struct {
	*hold
	from, to int64
}

// spans gives the time of each hold. One whose end the log lacks lasts as long as it could have, or else no time at all.
func spans(holds []hold, longest bool) []span {
	all := make([]span, len(holds))
	for i := range holds {
		h := &holds[i]
		all[i] = span{h, h.enter.Time, h.until}
		if h.end == nil && !longest {
			all[i].to = all[i].from
		}
	}
	return all
}

// A mutexJudge decides whether some order of the events fits a lock. With a skew, each event may take effect at any
// moment from its time to its time plus the skew. That lets two events swap exactly if they lie within the skew.
type mutexJudge struct {
	lock porcupine.Model
	skew int64
}

// judge splits spans, which are in order of entry, at each quiet moment: one at which the log has nobody inside. No skew
// can make two spans clash across such a moment. It returns how many of the stretches are illegal, and the first.
func (j mutexJudge) judge(all []span) (illegal int, first []span, err error) {
	for len(all) > 0 {
		n := 1
		for busy := all[0].to; n < len(all) && all[n].from < busy; n++ {
			busy = max(busy, all[n].to)
		}
		legal, err := j.isLegal(all[:n])
		if err != nil {
			return 0, nil, err
		}
		if !legal {
			if illegal++; first == nil {
				first = all[:n]
			}
		}
		all = all[n:]
	}
	return illegal, first, nil
}

// mostSearched is the most spans among whose orders Porcupine searches. That search is exponential in their number.
const mostSearched = 6

// isLegal puts a stretch to Porcupine. A short stretch goes with all the freedom that the skew gives. A long one goes in
// the most lenient order, which is legal if any order is.
func (j mutexJudge) isLegal(stretch []span) (bool, error) {
	if len(stretch) == 1 {
		return true, nil
	}
	order, stuck := j.lenientOrder(stretch)
	var legal bool
	if len(stretch) <= mostSearched {
		legal = porcupine.CheckOperations(j.lock, j.operations(stretch))
	} else {
		legal = j.fits(order)
	}
	if legal != (stuck == nil) {
		return false, disagreement("mutex", stretch[0].hold)
	}
	return legal, nil
}

// operations leaves out the requests. A request changes nothing, and those that wait together would all overlap.
func (j mutexJudge) operations(stretch []span) (all []porcupine.Operation) {
	for _, s := range stretch {
		claim := &lockmodel.Claim{Shared: s.shared}
		all = append(all,
			porcupine.Operation{Input: lockmodel.Acquire{Claim: claim}, Call: s.from, Return: s.from + j.skew},
			porcupine.Operation{Input: lockmodel.Release{Claim: claim}, Call: s.to, Return: s.to + j.skew})
	}
	return all
}

// fits has Porcupine check one order. It goes in pieces, since Porcupine's memory grows with the square of a history.
func (j mutexJudge) fits(order []any) bool {
	const pieceLength = 256
	lock, state := j.lock, j.lock.Init()
	lock.Init = func() any { return state }
	operations := make([]porcupine.Operation, 0, pieceLength)
	for piece := range slices.Chunk(order, pieceLength) {
		operations = operations[:0]
		for i, input := range piece {
			operations = append(operations, porcupine.Operation{Input: input, Call: int64(i), Return: int64(i)})
		}
		if !porcupine.CheckOperations(lock, operations) {
			return false
		}
		for _, input := range piece {
			_, state = lock.Step(state, input, nil)
		}
	}
	return true
}

// A phase is what happens to a span at one moment. At equal times the phases come in this order.
type phase int8

const (
	leaves   phase = iota
	mayPass        // from now on, a brief span can enter and leave at once
	mustPass       // and now is its last chance
	enters
)

type mark struct {
	time  int64
	span  int32
	phase phase
}

// Holders of one mode are interchangeable, so one claim stands for them all.
var claims = map[bool]*lockmodel.Claim{false: {}, true: {Shared: true}}

// lenientOrder makes every entry as late and every exit as early as the skew allows, which can only make an order more
// legal. A span that is no longer than the skew shrinks to a single moment, and takes the first at which the lock would
// admit it. That order also keeps each client's own events in sequence.
//
// The order ends early if the lock refuses a span, which is returned too.
func (j mutexJudge) lenientOrder(stretch []span) (order []any, stuck *span) {
	marks := make([]mark, 0, 2*len(stretch))
	for i, s := range stretch {
		if late := s.from + j.skew; late < s.to {
			marks = append(marks, mark{late, int32(i), enters}, mark{s.to, int32(i), leaves})
		} else {
			marks = append(marks, mark{s.to, int32(i), mayPass}, mark{late, int32(i), mustPass})
		}
	}
	slices.SortFunc(marks, func(a, b mark) int {
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.phase, b.phase), cmp.Compare(a.span, b.span))
	})
	order = make([]any, 0, len(marks))
	state, passed, ready := j.lock.Init(), make([]bool, len(stretch)), map[bool][]int32{}
	apply := func(input any) (legal bool) {
		legal, state = j.lock.Step(state, input, nil)
		order = append(order, input)
		return legal
	}
	for _, m := range marks {
		s := &stretch[m.span]
		switch m.phase {
		case leaves:
			apply(lockmodel.Release{Claim: claims[s.shared]})
		case mayPass:
			ready[s.shared] = append(ready[s.shared], m.span)
		case mustPass, enters:
			if !passed[m.span] && !apply(lockmodel.Acquire{Claim: claims[s.shared]}) {
				return order, s
			}
			continue
		}
		for _, shared := range []bool{false, true} {
			if len(ready[shared]) == 0 {
				continue
			}
			if admitted, _ := j.lock.Step(state, lockmodel.Acquire{Claim: claims[shared]}, nil); admitted {
				for _, i := range ready[shared] {
					passed[i] = true
					order = append(order, lockmodel.Acquire{Claim: claims[shared]}, lockmodel.Release{Claim: claims[shared]})
				}
				ready[shared] = ready[shared][:0]
			}
		}
	}
	return order, nil
}

// proof cuts an illegal stretch down to a few spans that are illegal by themselves, and has Porcupine confirm that.
func (j mutexJudge) proof(stretch []span) ([]span, error) {
	_, stuck := j.lenientOrder(stretch)
	kept := slices.DeleteFunc(slices.Clone(stretch), func(s span) bool {
		return s.hold != stuck.hold && (s.from > stuck.from || s.to <= min(stuck.to, stuck.from+j.skew))
	})
	const mostPieces = 512 // so that a proof that needs thousands of spans does not take quadratic time
	for size := len(kept) / 2; size >= 1 && len(kept)/size <= mostPieces; size /= 2 {
		for end := len(kept); end > 0; end -= size {
			fewer := slices.Concat(kept[:max(end-size, 0)], kept[end:])
			if _, stuck := j.lenientOrder(fewer); stuck != nil {
				kept = fewer
			}
		}
	}
	legal, err := j.isLegal(kept)
	if legal {
		return nil, disagreement("mutex", stuck.hold)
	}
	return kept, err
}
