package executor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// This file judges the properties about the order of entries, and keeps what they need to remember of a run.

// A request is one that waits.
type request struct {
	step int
	// after is the entry with the latest token of those before the request, if the algorithm has tokens.
	after *entry
}

// An entry is remembered for its fencing token.
type entry struct {
	node, step int
	token      value.Stamp
	previous   *entry
	highest    *entry // of this one and those before, the one with the latest token
}

// An arrival follows a request's own messages until the last is delivered.
type arrival struct {
	AskedAt   int // a step
	arrivedAt int // a step, or 0
	sentAt    int // in ticks
	underway  map[lookalike]int
}

// A lookalike stands for the messages that arrival cannot tell apart: one message on a FIFO link, or all equal ones on
// a link that reorders.
type lookalike struct {
	to, ordinal int
	message     value.Value
}

func (r *Run) lookalike(e Envelope) lookalike {
	if r.Scope.Network == scope.Reorder {
		return lookalike{to: e.To, message: e.Message}
	}
	return lookalike{to: e.To, ordinal: e.Ordinal}
}

// noteRequests follows the requests that a step has made and ended.
func (r *Run) noteRequests(e *Record) {
	n := &r.Nodes[e.Node]
	if e.About().Asks {
		made := request{step: e.Number}
		if r.entries != nil {
			made.after = r.entries.highest
		}
		n.waiting = append(n.waiting, made)
		n.arrival = arrival{AskedAt: e.Number, sentAt: r.ticks}
		if len(e.Sent) == 0 {
			n.arrivedAt = e.Number
			e.Arrived = e.Node
		} else {
			n.underway = map[lookalike]int{}
		}
		for _, sent := range e.Sent {
			n.underway[r.lookalike(sent)]++
		}
	}
	// Requests end oldest first, and an entry comes after any refusal.
	ended := len(n.waiting) - n.Waiting
	if e.Entered {
		e.served = n.waiting[ended-1]
		e.Token = n.token
	}
	n.waiting = n.waiting[ended:]
	if e.Entered && r.System.HasTokens {
		made := &entry{node: e.Node, step: e.Number, token: n.token, previous: r.entries}
		made.highest = made
		if r.entries != nil && r.entries.highest.token >= made.token {
			made.highest = r.entries.highest
		}
		r.entries = made
	}
}

// noteDelivery follows the sender's request towards its arrival.
func (r *Run) noteDelivery(e *Record, delivered Envelope) {
	sender := &r.Nodes[delivered.From]
	key := r.lookalike(delivered)
	if sender.underway[key] == 0 || r.age(delivered.sentAt) != r.age(sender.sentAt) {
		return
	}
	sender.underway[key]--
	if sender.underway[key] == 0 {
		delete(sender.underway, key)
	}
	if len(sender.underway) == 0 {
		sender.arrivedAt = e.Number
		e.Arrived = delivered.From
	}
}

// precedes reports whether a node waits with a request that had arrived when another node's latest was made.
func (n *Node) precedes(late *Node) bool {
	return n.Waiting > 0 && n.arrivedAt > 0 && n.arrivedAt < late.AskedAt
}

func (r *Run) judgeFIFO() *Finding {
	if r.Last == nil || !r.Last.Entered {
		return nil
	}
	late := &r.Nodes[r.Last.Node]
	passed := r.NodesWhere(func(n *Node) bool { return n.precedes(late) })
	if len(passed) == 0 {
		return nil
	}
	early := &r.Nodes[passed[0]]
	first, second := r.name(early.Node), r.name(late.Node)
	why := []string{
		sentence("%s asked in step %d, and its request had arrived by step %d", first, early.AskedAt, early.arrivedAt),
		sentence("%s asked only in step %d, yet it entered in step %d while %s still waits", second, late.AskedAt, r.Len(), first),
	}
	if early.AskedAt == early.arrivedAt {
		why[0] = sentence("%s asked in step %d", first, early.AskedAt)
		why = append(why, "The earlier request sent no message, so it counts as arrived at once.")
	} else if !r.reached(early, late.Node) {
		why = append(why, sentence("%s's request had arrived wherever it was first sent, but it was not sent straight to %s. "+
			"Where a request is passed on, or does not go to every node, a later one can get ahead", first, second))
	}
	return &Finding{
		Headline: sentence("%s is served ahead of %s, whose request had already arrived", second, first),
		Why:      why,
		Nodes:    []int{early.Node, late.Node},
	}
}

// reached reports whether the step of a node's latest request sent a message to another node.
func (r *Run) reached(from *Node, to int) bool {
	e := r.Last
	for e != nil && e.Number != from.AskedAt {
		e = e.Previous
	}
	return e != nil && slices.ContainsFunc(e.Sent, func(sent Envelope) bool { return sent.To == to })
}

// addArrivals adds, for each waiting request, which later requests it precedes and which messages have yet to arrive.
func (r *Run) addArrivals(k *key) {
	waiting := r.WaitingNodes()
	for _, id := range waiting {
		early := &r.Nodes[id]
		for _, late := range waiting {
			k.numbers(bit(early.precedes(&r.Nodes[late])))
		}
		k.numbers(len(early.underway))
		for _, own := range slices.SortedFunc(maps.Keys(early.underway), func(a, b lookalike) int {
			return cmp.Or(a.to-b.to, a.ordinal-b.ordinal, cmp.Compare(a.message, b.message))
		}) {
			_, place := r.Find(scope.Step{From: id, Node: own.to, Send: own.ordinal})
			k.numbers(own.to, place, early.underway[own], r.age(early.sentAt))
			k.value(own.message)
		}
	}
}

func (r *Run) judgeTimestamps() *Finding {
	if r.Last == nil || !r.Last.Entered {
		return nil
	}
	late := r.Last.Node
	ticket := r.Last.ticket
	passed := r.NodesWhere(func(n *Node) bool {
		return n.Waiting > 0 && (ticket == 0 || cmp.Or(cmp.Compare(n.ticket, ticket), n.Node-late) < 0)
	})
	if len(passed) == 0 {
		return nil
	}
	early := passed[0]
	lateTicket := "no timestamp, which counts as the latest"
	if ticket != 0 {
		lateTicket = fmt.Sprintf("(timestamp, node) = (%d, %d)", Time(ticket), late)
	}
	return &Finding{
		Headline: sentence("%s is served ahead of %s, whose request comes first in timestamp order", r.name(late), r.name(early)),
		Why: []string{sentence("%s entered in step %d with %s, while %s waits with (%d, %d)",
			r.name(late), r.Len(), lateTicket, r.name(early), Time(r.Nodes[early].ticket), early)},
		Nodes: []int{early, late},
	}
}

// Time returns the number that people see for a timestamp other than none.
func Time(stamp value.Stamp) int64 { return int64(stamp) - 1 }

func (r *Run) judgeFencing() *Finding {
	if r.Last == nil || !r.Last.Entered || r.entries.highest == r.entries {
		return nil
	}
	late := r.entries
	earlier := r.entries.previous
	for earlier != nil && earlier.token != late.token {
		earlier = earlier.previous
	}
	entered := func(e *entry) string {
		return sentence("%s entered in step %d with token %d", r.name(e.node), e.step, Time(e.token))
	}
	if earlier != nil {
		return &Finding{
			Headline: fmt.Sprintf("Two entries have the same fencing token, %d.", Time(late.token)),
			Why:      []string{entered(earlier), entered(late), "A resource that checks tokens cannot tell the two holders apart."},
			Nodes:    slices.Compact([]int{earlier.node, late.node}),
		}
	}
	earlier = r.Last.served.after
	if earlier == nil || earlier.token < late.token {
		return nil
	}
	return &Finding{
		Headline: sentence("%s enters with fencing token %d, although token %d had been used before it asked",
			r.name(late.node), Time(late.token), Time(earlier.token)),
		Why: []string{
			entered(earlier), sentence("%s asked afterwards, in step %d", r.name(late.node), r.Last.served.step), entered(late),
			"A resource that checks tokens would turn the new holder away, and still accept the old one.",
		},
		Nodes: slices.Compact([]int{late.node, earlier.node}),
	}
}

// addTokens adds the tokens that have been used, and for each waiting request the latest that was used before it.
func (r *Run) addTokens(k *key) {
	var used []int
	for e := r.entries; e != nil; e = e.previous {
		used = append(used, int(int64(e.token)+k.shift))
	}
	slices.Sort(used)
	k.numbers(len(used))
	k.numbers(used...)
	for _, n := range r.Nodes {
		for _, waiting := range n.waiting {
			k.numbers(bit(waiting.after != nil))
			if waiting.after != nil {
				k.numbers(int(int64(waiting.after.token) + k.shift))
			}
		}
	}
}
