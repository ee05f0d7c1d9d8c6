package history

import (
	"cmp"
	"fmt"

	"github.com/anishathalye/porcupine"

	"github.com/turnstile-mc/turnstile/internal/run/lockmodel"
)

// A moment is the time of an event. The zero value is "never".
type moment struct {
	tick int64
	step int
}

// ticksPerEvent leaves a free tick on each side of an event's, since Porcupine takes equal times as concurrent.
const ticksPerEvent = 3

func (m moment) happened() bool    { return m.tick > 0 }
func (m moment) plus(n int) moment { return moment{m.tick + int64(n), m.step} }

// A request is the life of one request.
type request struct {
	node   int
	number int // from 1, among its node's
	row    int // on Porcupine's page

	claim lockmodel.Claim

	asked, arrived, entered, left moment
	refused                       moment // when it ended unserved
}

// ended returns when the request stopped waiting.
func (r *request) ended() moment { return cmp.Or(r.entered, r.refused) }

func (r *request) String() string { return fmt.Sprintf("request %d of node %d", r.number, r.node) }

func (r *request) operation(input any, from, to moment) porcupine.Operation {
	when := fmt.Sprintf("%v, steps %d to %d", r, from.step, to.step)
	if from.step == to.step {
		when = fmt.Sprintf("%v, step %d", r, from.step)
	}
	return porcupine.Operation{ClientId: r.row, Input: input, Call: from.tick, Return: to.tick, Metadata: when}
}

// A ledger is a history by request.
type ledger struct {
	requests []*request // in the order made
	end      moment     // after every event
}

// A client is one node's requests. Those before served have entered or been refused.
type client struct {
	requests []*request
	served   int
	inside   *request
}

func readRequests(events []ClientEvent) ledger {
	all := ledger{end: moment{tick: ticksPerEvent * int64(len(events)+1)}}
	clients := map[int]*client{}
	mostOpen := 1
	for i, e := range events {
		if clients[e.Node] == nil {
			clients[e.Node] = new(client)
		}
		c := clients[e.Node]
		c.note(e, moment{ticksPerEvent * int64(i+1), e.Step})
		if e.Kind == Ask {
			all.requests = append(all.requests, c.requests[len(c.requests)-1])
			mostOpen = max(mostOpen, c.open())
		}
		all.end.step = e.Step
	}
	for _, r := range all.requests { // a node's open requests need a row each
		r.row = r.node*mostOpen + (r.number-1)%mostOpen
	}
	return all
}

func (c *client) note(e ClientEvent, now moment) {
	switch e.Kind {
	case Ask:
		claim := lockmodel.Claim{Owner: fmt.Sprint("node ", e.Node), Shared: e.Shared}
		c.requests = append(c.requests, &request{node: e.Node, number: len(c.requests) + 1, claim: claim, asked: now})
	case Arrive:
		c.requests[len(c.requests)-1].arrived = now
	case Enter:
		c.inside = c.requests[c.served]
		c.inside.entered = now
		c.inside.claim.Token = e.Token
		c.served++
	case Refuse:
		c.requests[c.served].refused = now
		c.served++
	case Exit, Crash:
		if c.inside != nil {
			c.inside.left = now
			c.inside = nil
		}
		for ; e.Kind == Crash && c.served < len(c.requests); c.served++ {
			c.requests[c.served].refused = now
		}
	}
}

func (c *client) open() int {
	if c.inside != nil {
		return len(c.requests) - c.served + 1
	}
	return len(c.requests) - c.served
}
