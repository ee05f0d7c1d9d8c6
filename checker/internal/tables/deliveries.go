package tables

import "github.com/turnstile-mc/turnstile/checker/internal/column"

// A choice is a message that can be delivered, and below it the ContentsID of what that leaves on the link.
type choice uint64

// known marks Contents.only, since a choice can be 0. No MessageID has so high a bit.
const known choice = 1 << 63

func choiceOf(message MessageID, rest ContentsID) choice { return choice(message)<<32 | choice(rest) }

func (c choice) message() MessageID { return MessageID(c &^ known >> 32) }
func (c choice) rest() uint32       { return uint32(c) }

// offers reports whether a delivery can take the message at some place, and differs from those before it.
func (t *Tables) offers(c *Contents, place int) bool {
	return place == 0 || t.reorders && c.Messages[place] != c.Messages[place-1]
}

func (t *Tables) countChoices(c *Contents) (count int) {
	for place := range c.Messages {
		count += column.OneIf(t.offers(c, place))
	}
	return count
}

// makeChoices lists the distinct deliveries from some contents, in a canonical order. A single one, which is all that a
// FIFO link has, is kept in the Contents itself, where to read it costs no further cache miss.
func (t *Tables) makeChoices(c *Contents) {
	if c.only.Load() != 0 || c.choices.Load() != nil {
		return
	}
	choices := make([]choice, 0, 8)
	for place, message := range c.Messages {
		if t.offers(c, place) {
			var room shortLink
			rest := room[:0]
			rest = append(rest, c.Messages[:place]...)
			rest = append(rest, c.Messages[place+1:]...)
			choices = append(choices, choiceOf(message, t.addContents(rest)))
		}
	}
	if len(choices) == 1 {
		c.only.Store(uint64(choices[0] | known))
	} else {
		c.choices.Store(new(append([]choice(nil), choices...)))
	}
}

// Deliveries are those that one link offers in a batch of states. Each has a message, the ContentsID of the rest, and
// the start of its state in the batch.
type Deliveries struct {
	Messages      []MessageID
	Rests, Starts []uint32
}

// ListDeliveries lists the deliveries from some states, given where each starts and the ContentsID of its link. It
// returns the most messages that one of the links holds.
func (t *Tables) ListDeliveries(d *Deliveries, contents, starts []uint32) (longest int) {
	for {
		count, longest, complete := d.fill(*t.contents.pages.Load(), contents, starts)
		switch {
		case !complete:
			for _, id := range contents {
				t.makeChoices(t.Contents(ContentsID(id)))
			}
		case count > cap(d.Starts):
			*d = Deliveries{make([]MessageID, 2*count), make([]uint32, 2*count), make([]uint32, 2*count)}
		default:
			d.Messages, d.Rests, d.Starts = d.Messages[:count], d.Rests[:count], d.Starts[:count]
			return longest
		}
	}
}

// fill counts the deliveries, and writes down those that there is room for. It gives up at contents whose choices are
// not yet known, because any call in its loop would slow it down.
func (d *Deliveries) fill(pages []*[pageSize]Contents, contents, starts []uint32) (count, longest int, complete bool) {
	room := cap(d.Starts)
	messages, rests, from := d.Messages[:room], d.Rests[:room], d.Starts[:room]
	for i, id := range contents {
		c := &pages[id/pageSize][id%pageSize]
		longest = max(longest, len(c.Messages))
		only := [1]choice{choice(c.only.Load())}
		choices := only[:]
		if only[0] == 0 {
			several := c.choices.Load()
			if several == nil {
				return 0, 0, false
			}
			choices = *several
		}
		for _, choice := range choices {
			if uint(count) < uint(room) {
				messages[count] = choice.message()
				rests[count] = choice.rest()
				from[count] = starts[i]
			}
			count++
		}
	}
	return count, longest, true
}
