package successor

import "github.com/turnstile-mc/turnstile/checker/internal/tables"

// A writer stores numbers in the states of a space, and notes those for which its layout has no room.
type writer struct {
	*Space
	// Overflow says that a number did not fit the layout. The results are then worthless, and so is the Expander: the
	// states have to move to a Wider space.
	Overflow bool

	newLinks     []int  // those that had no room when they were first used
	underwaySeen uint32 // the most messages that a watched request has sent
}

// set stores a number that may not fit its field.
func (w *writer) set(state []uint64, f *field, n uint32) {
	if uint64(n) > f.mask {
		w.Overflow = true
		return
	}
	f.put(state, n)
}

// setAll is set for states that lie side by side.
func (w *writer) setAll(states []uint64, f *field, numbers []uint32) {
	fits := f.putAll(states, w.Words, numbers)
	if !fits {
		w.Overflow = true
	}
}

// setLink stores contents that are not empty, on a link that may not have been used before.
func (w *writer) setLink(state []uint64, from *nodeLayout, to uint8, contents tables.ContentsID) {
	link := &from.outbox[to]
	if link.mask == 0 {
		w.newLinks = append(w.newLinks, int(from.id)*len(w.nodes)+int(to))
	}
	w.set(state, link, uint32(contents))
}
