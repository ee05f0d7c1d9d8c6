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
func spans(holds []hold, r reading) []span {
	all := make([]span, len(holds))
	for i := range holds {
		h := &holds[i]
		all[i] = span{h, h.enter.Time, h.until}
		if h.end == nil && r == kindest {
			all[i].to = all[i].from
		}
	}
	return all
}

// A crowd counts those who are inside a lock.
type crowd struct{ shared, exclusive int }

func (c crowd) plus(s *span, n int) crowd {
	if s.shared {
		c.shared += n
	} else {
		c.exclusive += n
	}
	return c
}

// A mutexJudge decides whether some order of the events fits a lock. Each event may take effect at any moment from its
// time to its time plus its blur and the skew. That lets two exact events swap just if they lie within the skew.
type mutexJudge struct {
	capacity int
	sharing  bool // an exclusive holder must be alone, and the capacity is for the others
	skew     int64
}

func (j mutexJudge) allows(c crowd) bool {
	all := c.shared + c.exclusive
	return all <= 1 || all <= j.capacity && (!j.sharing || c.exclusive == 0)
}

// model is the same rule, for Porcupine.
func (j mutexJudge) model() porcupine.Model {
	if j.sharing {
		return lockmodel.ReadersWriters(j.capacity)
	}
	return lockmodel.Semaphore(j.capacity)
}

// late is the latest moment at which a span can have begun.
func (j mutexJudge) late(s *span) int64 { return s.from + int64(s.blur) + j.skew }

// judge splits spans, which are in order of entry, at each quiet moment: one at which the log has nobody inside. No skew
// can make two spans clash across such a moment. It calls found for each illegal stretch, with those that the lock refuses.
func (j mutexJudge) judge(all []span, found func(stretch []span, refused []*span)) error {
	for len(all) > 0 {
		n := 1
		for busy := all[0].to; n < len(all) && all[n].from < busy; n++ {
			busy = max(busy, all[n].to)
		}
		refused, err := j.refusals(all[:n])
		if err != nil {
			return err
		}
		if refused != nil {
			found(all[:n], refused)
		}
		all = all[n:]
	}
	return nil
}

// mostSearched is the most spans among whose orders Porcupine searches. That search is exponential in their number.
const mostSearched = 6

// refusals lists the spans that the lock cannot admit, and has Porcupine confirm whether there are any. A short stretch
// goes to it with all the freedom that the times give. A long one goes in the most lenient order.
func (j mutexJudge) refusals(stretch []span) ([]*span, error) {
	if len(stretch) == 1 {
		return nil, nil
	}
	order, refused := j.lenientOrder(stretch)
	var legal bool
	if len(stretch) <= mostSearched {
		legal = porcupine.CheckOperations(j.model(), j.operations(stretch))
	} else {
		legal = j.fits(order)
	}
	if legal != (refused == nil) {
		return nil, disagreement("mutex", stretch[0].hold)
	}
	return refused, nil
}

// operations leaves out the requests. A request changes nothing, and those that wait together would all overlap.
func (j mutexJudge) operations(stretch []span) (all []porcupine.Operation) {
	for _, s := range stretch {
		claim := &lockmodel.Claim{Shared: s.shared}
		slack := int64(s.blur) + j.skew
		all = append(all,
			porcupine.Operation{Input: lockmodel.Acquire{Claim: claim}, Call: s.from, Return: s.from + slack},
			porcupine.Operation{Input: lockmodel.Release{Claim: claim}, Call: s.to, Return: s.to + slack})
	}
	return all
}

// A move is one operation of an order. Holders of one mode are interchangeable, so it does not say whose.
type move struct{ enters, shared bool }

var claims = map[bool]*lockmodel.Claim{false: {}, true: {Shared: true}}

// fits has Porcupine check one order. It goes in pieces, since Porcupine's memory grows with the square of a history.
func (j mutexJudge) fits(order []move) bool {
	const pieceLength = 256
	lock := j.model()
	state := lock.Init()
	lock.Init = func() any { return state }
	operations := make([]porcupine.Operation, 0, min(len(order), pieceLength))
	for piece := range slices.Chunk(order, pieceLength) {
		operations = operations[:0]
		for i, m := range piece {
			var input any = lockmodel.Release{Claim: claims[m.shared]}
			if m.enters {
				input = lockmodel.Acquire{Claim: claims[m.shared]}
			}
			operations = append(operations, porcupine.Operation{Input: input, Call: int64(i), Return: int64(i)})
		}
		if !porcupine.CheckOperations(lock, operations) {
			return false
		}
		for _, operation := range operations {
			_, state = lock.Step(state, operation.Input, nil)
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

// marksOf lists in order what happens to the spans, if each begins at the given time and ends as early as it can.
func marksOf(stretch []span, begins func(*span) int64) []mark {
	marks := make([]mark, 0, 2*len(stretch))
	for i := range stretch {
		s := &stretch[i]
		if from := begins(s); from < s.to {
			marks = append(marks, mark{from, int32(i), enters}, mark{s.to, int32(i), leaves})
		} else {
			marks = append(marks, mark{s.to, int32(i), mayPass}, mark{from, int32(i), mustPass})
		}
	}
	slices.SortFunc(marks, func(a, b mark) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return cmp.Or(cmp.Compare(a.phase, b.phase), cmp.Compare(a.span, b.span))
	})
	return marks
}

// lenientOrder makes every entry as late and every exit as early as the times allow, which can only make an order more
// legal. A span that is too brief for that shrinks to a single moment, and takes the first at which the lock would
// admit it. That order also keeps each client's own events in sequence. So it is legal if any order is.
func (j mutexJudge) lenientOrder(stretch []span) (order []move, refused []*span) {
	order = make([]move, 0, 2*len(stretch))
	var inside crowd
	var ready [2][]int32 // the brief spans that wait to pass, exclusive and shared
	passed := make([]bool, len(stretch))
	pass := func(i int32) {
		passed[i] = true
		order = append(order, move{true, stretch[i].shared}, move{false, stretch[i].shared})
	}
	for _, m := range marksOf(stretch, j.late) {
		s := &stretch[m.span]
		switch m.phase {
		case leaves:
			inside = inside.plus(s, -1)
			order = append(order, move{false, s.shared})
		case mayPass:
			ready[one(s.shared)] = append(ready[one(s.shared)], m.span)
		case mustPass:
			if !passed[m.span] {
				refused = append(refused, s)
				pass(m.span)
			}
		case enters:
			inside = inside.plus(s, 1)
			order = append(order, move{true, s.shared})
			if !j.allows(inside) {
				refused = append(refused, s)
			}
		}
		for mode, waiting := range ready {
			if len(waiting) == 0 || !j.allows(inside.plus(&stretch[waiting[0]], 1)) {
				continue
			}
			for _, i := range waiting {
				if !passed[i] {
					pass(i)
				}
			}
			ready[mode] = waiting[:0]
		}
	}
	return order, refused
}

// proof cuts the spans down to a few among which the lock still refuses the given one, and has Porcupine confirm that.
func (j mutexJudge) proof(all []span, culprit span) ([]span, error) {
	var kept []span
	for _, s := range all {
		if s.hold == culprit.hold || j.late(&s) <= j.late(&culprit) && s.to > min(culprit.to, j.late(&culprit)) {
			kept = append(kept, s)
		}
	}
	const mostPieces = 512 // so that a proof that needs thousands of spans does not take quadratic time
	for size := len(kept) / 2; size >= 1 && len(kept)/size <= mostPieces; size /= 2 {
		for end := len(kept); end > 0; end -= size {
			fewer := slices.Concat(kept[:max(end-size, 0)], kept[end:])
			_, refused := j.lenientOrder(fewer)
			if slices.ContainsFunc(refused, func(s *span) bool { return s.hold == culprit.hold }) {
				kept = fewer
			}
		}
	}
	refused, err := j.refusals(kept)
	if err == nil && refused == nil {
		err = disagreement("mutex", culprit.hold)
	}
	return kept, err
}

// mostSkewRefuted gives the largest skew under which an illegal stretch is still illegal.
func (j mutexJudge) mostSkewRefuted(stretch []span) int64 {
	var longest int64
	for _, s := range stretch {
		longest = max(longest, s.to-s.from)
	}
	refuted := j.skew
	for step := longest/2 + 1; step > 0; {
		j.skew = refuted + step
		if _, refused := j.lenientOrder(stretch); refused != nil {
			refuted = j.skew
		} else {
			step /= 2
		}
	}
	return refuted
}
