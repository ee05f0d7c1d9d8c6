package successor

import (
	"math/bits"
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/tables"
)

// Capped gaps make a state space finite where the shift alone does not. A state keeps the order of its logical times,
// and a gap of Options.Gap between two neighbours stands for that much or more. docs/reduction.md has the argument.

// mostWidenings is the most forms of one state in which a node's steps are tried.
const mostWidenings = 256

// times returns the set of all the logical times in a state.
func (s *Space) times(state []uint64) (all tables.Times) {
	for i := range s.nodes {
		all |= s.Tables.Local(i, s.nodes[i].localIn(state)).Times
	}
	for i := range s.carriers {
		all |= s.Tables.Contents(tables.ContentsID(s.carriers[i].get(state))).Times
	}
	return all
}

func (w *writer) retime(state []uint64, r tables.Retiming) {
	for i := range w.nodes {
		w.set(state, &w.nodes[i].local, uint32(w.Tables.RetimeLocal(i, w.nodes[i].localIn(state), r)))
	}
	for i := range w.carriers {
		if id := tables.ContentsID(w.carriers[i].get(state)); id != tables.Empty {
			w.set(state, &w.carriers[i], uint32(w.Tables.RetimeContents(id, r)))
		}
	}
}

// capGaps starts each order of a state at 0, and narrows each of its gaps to the cap.
func (n *normaliser) capGaps(state []uint64) (r tables.Retiming) {
	r.From = n.times(state)
	if r.From == tables.TooMany {
		*n.facts |= TooWide
		return tables.Retiming{}
	}
	width := n.Tables.LaneWidth()
	var laneEnd, last, at int
	for rest := r.From; rest != 0; rest = withoutEarliest(rest) {
		time := earliest(rest)
		at += min(time-last, n.Gap)
		if time >= laneEnd {
			at = time - time%width
			laneEnd = at + width
		}
		r.To |= 1 << at
		last = time
	}
	if r.From != r.To {
		n.retime(state, r)
	}
	return r
}

func earliest(set tables.Times) int                 { return bits.TrailingZeros64(uint64(set)) }
func withoutEarliest(set tables.Times) tables.Times { return set & (set - 1) }

// timesFrom returns the set of the times from one up to, but without, another.
func timesFrom(first, end int) tables.Times { return 1<<end - 1<<first }

// A widener finds the forms of a state, with some of its capped gaps wider, that a node's steps can tell apart.
type widener struct {
	*writer
	facts *Facts // where it notes that there are too many forms

	ticked  tables.Times    // the times from which the steps that were tried on the present form tick
	widened tables.Retiming // what makes the present form of the state
	forms   []tables.Times  // the times of each form so far
	form    []uint64
}

// eachWidening has a node's steps tried on a state, and again on each form of it with wider gaps that they can tell
// apart. The function that tries them must add the times from which they tick to w.ticked.
//
// A step can feel a capped gap only by ticking into it. So a gap is widened by one, again and again, until what the
// ticks leave of it still reaches the cap. Any wider gap gives the same successors.
func (w *widener) eachWidening(state []uint64, try func(form []uint64)) {
	w.ticked = 0
	try(state)
	if w.ticked == 0 {
		return
	}
	narrowest := w.times(state)
	w.forms = append(w.forms[:0], narrowest)
	w.widen(narrowest, narrowest)
	for i := 1; i < len(w.forms) && *w.facts&TooWide == 0; i++ {
		w.widened = tables.Retiming{From: narrowest, To: w.forms[i]}
		w.form = append(w.form[:0], state...)
		w.retime(w.form, w.widened)
		if w.Overflow {
			break
		}
		w.ticked = 0
		try(w.form)
		w.widen(narrowest, w.forms[i])
	}
	w.widened = tables.Retiming{}
}

// widen lists a form with one gap wider, for each capped gap of the present form that the ticks have left too narrow.
func (w *widener) widen(narrowest, present tables.Times) {
	capped, rest := narrowest, present
	for withoutEarliest(rest) != 0 {
		low, cappedLow := earliest(rest), earliest(capped)
		rest = withoutEarliest(rest)
		capped = withoutEarliest(capped)
		high, cappedHigh := earliest(rest), earliest(capped)

		reached := bits.Len64(uint64(w.ticked & timesFrom(low, high))) // the latest time that a tick makes in this gap, or 0
		if reached != 0 && high-reached < w.Gap && cappedHigh-cappedLow == w.Gap {
			w.widenGap(present, low, high)
		}
	}
}

// widenGap lists the form in which the gap between two neighbouring times is wider by one, if they are of one order.
func (w *widener) widenGap(present tables.Times, low, high int) {
	width := w.Tables.LaneWidth()
	if low/width != high/width {
		return
	}
	laneEnd := (high/width + 1) * width
	above := present & timesFrom(high, laneEnd)
	wider := present&^above | above<<1
	leavesLane := above>>(laneEnd-1) != 0
	if leavesLane || len(w.forms) == mostWidenings {
		*w.facts |= TooWide
	} else if !slices.Contains(w.forms, wider) {
		w.forms = append(w.forms, wider)
	}
}
