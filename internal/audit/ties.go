package audit

import (
	"cmp"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
)

// A reading settles what a client's events of equal times leave open: their order, and which of them are copies.
// Every reading that makes sense has the client inside whenever the kindest does, and only when the harshest does.
type reading int

const (
	kindest reading = iota
	harshest
	plainest // takes as few lines for copies as it can, and gives the figures and the notes
)

// follow takes all the events of a client. If they make sense as they were written, that is their order.
func (c *client) follow(events []locklog.Event, r reading) {
	ordered := !slices.ContainsFunc(events, func(e locklog.Event) bool { return c.log.File(&e).Order == locklog.Shuffled })
	if c.log.Exact || !hasTies(events) || ordered && makeSense(events) {
		// "exit, enter" at the very start may as well be a whole hold, whose lines were swapped.
		entry := slices.IndexFunc(events, func(e locklog.Event) bool { return e.Kind == locklog.Enter })
		startIsOpen := !c.log.Exact && isEnd(events[0].Kind) && entry > 0 && events[entry].Time == events[0].Time
		c.ambiguous = c.ambiguous || startIsOpen
		if r != kindest || !startIsOpen {
			before := len(c.holds)
			for i := range events {
				c.take(&events[i])
			}
			for i := range c.holds[before:] {
				c.holds[before+i].guessed = startIsOpen
			}
			return
		}
	}
	c.reconstruct(events, r, ordered)
}

func hasTies(events []locklog.Event) bool {
	for same := range runs(events, timeOf) {
		if len(same) > 1 {
			return true
		}
	}
	return false
}

// makeSense says whether a client's events need no line to be added, dropped or moved. They may begin inside.
func makeSense(events []locklog.Event) bool {
	inside := events[0].Kind == locklog.Exit || events[0].Kind == locklog.Revoke
	ousted := false
	waiting := 0
	unasked := int64(-1) // the time of the latest entry that had no request
	for i, e := range events {
		isCopy := i > 0 && events[i-1].Kind == e.Kind && events[i-1].Time == e.Time
		switch e.Kind {
		case locklog.Request:
			endsMoment := i+1 == len(events) || events[i+1].Time != e.Time
			if isCopy || endsMoment && unasked == e.Time {
				return false
			}
			waiting++
		case locklog.Refuse:
			if isCopy {
				return false
			}
			waiting = max(waiting-1, 0)
		case locklog.Enter:
			if inside {
				return false
			}
			if waiting == 0 {
				unasked = e.Time
			}
			waiting = max(waiting-1, 0)
			inside = true
		case locklog.Exit:
			if !inside && !ousted {
				return false
			}
			inside = false
			ousted = false
		case locklog.Revoke:
			ousted = ousted || inside
			inside = false
		case locklog.Crash:
			inside = false
		}
	}
	return true
}

// A moment is the events of one client that have the same time.
type moment struct {
	events []locklog.Event
	// entries and ends count lines. Entries with the same token count once.
	entries, ends int
	// sureEntries is how many entries there are if those with no token are copies of each other.
	sureEntries int
	// mustExit says that some exit ended a hold, since no revoke excuses it.
	mustExit bool
	// stays says whether the client is inside afterwards, on the reading at hand.
	stays bool
}

func isEnd(k locklog.Kind) bool {
	return k == locklog.Exit || k == locklog.Revoke || k == locklog.Crash
}

func (m moment) having(match func(locklog.Kind) bool) (found []*locklog.Event) {
	for i := range m.events {
		if match(m.events[i].Kind) {
			found = append(found, &m.events[i])
		}
	}
	return found
}

func (m moment) all(kind locklog.Kind) []*locklog.Event {
	return m.having(func(k locklog.Kind) bool { return k == kind })
}

func (m moment) has(kind locklog.Kind) bool {
	return slices.ContainsFunc(m.events, func(e locklog.Event) bool { return e.Kind == kind })
}

// distinctEntries lists the entries in the order of their tokens, which is the only order that fencing could accept.
func (m moment) distinctEntries() []*locklog.Event {
	entries := m.all(locklog.Enter)
	slices.SortStableFunc(entries, func(a, b *locklog.Event) int { return cmp.Compare(a.Token, b.Token) })
	return slices.CompactFunc(entries, func(a, b *locklog.Event) bool { return a.Token == b.Token && a.Token != locklog.NoToken })
}

func newMoment(events []locklog.Event) moment {
	m := moment{events: events}
	for _, e := range events {
		m.ends += one(isEnd(e.Kind))
		m.entries += one(e.Kind == locklog.Enter)
	}
	m.sureEntries = m.entries
	if m.entries > 1 {
		entries := m.distinctEntries()
		m.entries = len(entries)
		m.sureEntries = len(slices.CompactFunc(entries, func(a, b *locklog.Event) bool { return a.Token == b.Token }))
	}
	return m
}

func one(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

// mustStay and mayStay say whether the client is inside after the moment on all of its orders, or on any.
func (m moment) mustStay(inside bool) bool { return one(inside)+m.sureEntries > m.ends }

func (m moment) mayStay(inside bool) bool {
	return one(inside)+m.entries > one(m.mustExit) && (m.entries > 0 || m.ends == 0)
}

// canBeInside says, before each moment and after the last, whether the later events can follow if the client is inside.
func canBeInside(moments []moment, atEnd bool) []bool {
	can := make([]bool, len(moments)+1)
	can[len(moments)] = atEnd
	for i, m := range slices.Backward(moments) {
		can[i] = 1+m.sureEntries-m.ends <= one(can[i+1])
	}
	return can
}

// decideKindest has the client stay only if it must, and if a later end of the hold shows that it did not die.
func decideKindest(moments []moment) {
	leavesLater := canBeInside(moments, false)
	inside := false
	for i, m := range moments {
		inside = m.mustStay(inside) && (leavesLater[i+1] || m.ends == 0)
		moments[i].stays = inside
	}
}

func decidePlainest(moments []moment) {
	inside := false
	for i, m := range moments {
		inside = one(inside)+m.entries > m.ends
		moments[i].stays = inside
	}
}

// decideHarshest has the client stay whenever some reading does, and says whether one has it inside from the start.
func decideHarshest(moments []moment, ordered bool) (beginsInside bool) {
	// Holds that are whole within their moments could all be read as turned inside out: an exit, and then an entry.
	// That takes a client that is inside at both ends of the log, and the order of the lines speaks against it.
	firstKind := moments[0].events[0].Kind
	mayBeInsideOut := !ordered || isEnd(firstKind)
	canAfterOutside := canBeInside(moments, true)
	canAfterInside := canBeInside(moments, mayBeInsideOut)
	beginsInside = moments[0].ends > 0 && canAfterInside[0] && (!ordered || firstKind != locklog.Request)

	decidePlainest(moments)
	fromInside := beginsInside
	fromOutside := false
	for i, m := range moments {
		fromInside = m.mayStay(fromInside) && canAfterInside[i+1]
		fromOutside = m.mayStay(fromOutside) && canAfterOutside[i+1]
		moments[i].stays = m.stays || fromInside || fromOutside
	}
	return beginsInside
}

// reconstruct takes the events of a client whose lines may be out of order, repeated or missing.
func (c *client) reconstruct(events []locklog.Event, r reading, ordered bool) {
	var moments []moment
	var modes [locklog.Shared + 1]bool // of the requests
	revoked := false
	tied := false
	for same := range runs(events, timeOf) {
		m := newMoment(same)
		revoked = revoked || m.has(locklog.Revoke)
		m.mustExit = m.has(locklog.Exit) && !revoked
		revoked = m.has(locklog.Revoke) || revoked && !m.has(locklog.Exit) && m.entries == 0
		moments = append(moments, m)
		for _, e := range same {
			tied = tied || e.Kind != same[0].Kind || e.Mode != same[0].Mode
			modes[e.Mode] = modes[e.Mode] || e.Kind == locklog.Request
		}
	}
	c.ambiguous = c.ambiguous || tied

	inside := false
	switch r {
	case kindest:
		decideKindest(moments)
	case harshest:
		inside = decideHarshest(moments, ordered)
	case plainest:
		decidePlainest(moments)
	}
	before := len(c.holds)
	for _, m := range moments {
		open := c.inside
		c.takeMoment(m, inside, r)
		inside = m.stays
		for _, i := range [...]int{open, c.inside} {
			if i >= 0 && m.entries > 0 && m.ends > 0 {
				c.holds[i].guessed = true
			}
		}
	}
	if !tied {
		return
	}
	modesVary := modes[locklog.Shared] && (modes[locklog.Exclusive] || modes[locklog.Unstated])
	for i := range c.holds[before:] {
		h := &c.holds[before+i]
		if r != plainest && modesVary && h.enter.Mode == locklog.Unstated {
			h.shared = r == kindest
			h.guessed = true
		}
		if r == kindest && h.request != nil && h.request.Time == h.enter.Time {
			h.request = nil // It may have come after the entry, whose own request the log lacks.
		}
	}
}

// takeMoment takes a moment's events in an order that leaves the client as was decided. It drops as few as it can.
func (c *client) takeMoment(m moment, inside bool, r reading) {
	if len(m.events) == 1 {
		c.take(&m.events[0])
		return
	}
	before := c.taken
	ends := m.having(isEnd)
	slices.SortStableFunc(ends, func(a, b *locklog.Event) int { return cmp.Compare(a.Kind, b.Kind) }) // Exits come first.
	requests := m.all(locklog.Request)
	next := func(events *[]*locklog.Event) {
		if len(*events) > 0 {
			c.take((*events)[0])
			*events = (*events)[1:]
		}
	}
	request := func() {
		if len(c.queue) == 0 {
			next(&requests)
		}
	}

	if inside && (m.stays || m.ends > m.sureEntries) {
		next(&ends)
	}
	entries := m.distinctEntries() // Those with no token come first, and only they can be spared.
	spare := min(len(entries)-len(ends)-one(m.stays), m.entries-m.sureEntries)
	entries = entries[max(spare, 0):]
	// The last entry is the one that stays, and a shared one does less harm.
	slices.SortStableFunc(entries, func(a, b *locklog.Event) int {
		return cmp.Compare(one((a.Mode == locklog.Shared) == (r == kindest)), one((b.Mode == locklog.Shared) == (r == kindest)))
	})
	for len(entries) > 0 {
		request()
		next(&entries)
		if len(entries) > 0 || !m.stays {
			next(&ends)
		}
	}
	for _, refusal := range m.all(locklog.Refuse) {
		request()
		if len(c.queue) > 0 || c.taken == before {
			c.take(refusal)
		}
	}
	exited := len(ends) < m.ends
	for _, end := range ends {
		if end.Kind == locklog.Crash {
			request()
		}
		if !m.stays && (end.Kind != locklog.Exit || !exited) {
			c.take(end)
			exited = true
		} else if end.Kind == locklog.Exit && end.Time < c.twinUntil { // It is no copy if it ends the hold that seemed to have no end.
			c.keepFirst(&c.stray, end)
		}
	}
	request()
	if int(c.taken-before) < len(m.events) {
		c.keepFirst(&c.copied, &m.events[len(m.events)-1])
	}
}
