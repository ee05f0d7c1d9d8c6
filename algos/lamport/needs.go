package lamport

import (
	"fmt"
	"strings"

	"github.com/turnstile-mc/turnstile/model"
)

func needs(_ model.View[State, Message], n model.Node, s State) []model.Need[Message] {
	mine, all := headOfQueue(n, s.Queue)
	for peer := range n.Peers().All() {
		need := model.Need[Message]{
			What: fmt.Sprintf("a reply later than %v", mine.Time), From: model.SetOf(peer),
			MetBy: func(m Message) bool { return m.Kind == Reply && m.Time.After(mine.Time) },
		}
		var tooEarly []string
		for _, reply := range s.Replies {
			if reply.Node != peer {
				continue
			}
			m := Message{Kind: Reply, Time: reply.Time}
			if need.MetBy(m) {
				need.Met = true
				need.Note = "entering uses up " + m.String()
				break
			}
			tooEarly = append(tooEarly, m.String())
		}
		if !need.Met && tooEarly != nil {
			need.Note = "it holds only " + strings.Join(tooEarly, " and ")
		}
		all = append(all, need)
	}
	return all
}

func needsAnyAck(_ model.View[AnyAckState, Message], n model.Node, s AnyAckState) []model.Need[Message] {
	mine, all := headOfQueue(n, s.Queue)
	for peer := range n.Peers().All() {
		later := func(m Message) bool { return mine.Before(model.Priority{Time: m.Time, Node: peer}) }
		need := model.Need[Message]{
			What: fmt.Sprintf("a message later than its request %v", mine), From: model.SetOf(peer),
			Met: later(Message{Time: s.Heard[peer]}), MetBy: later,
		}
		if !s.Heard[peer].IsNone() {
			need.Note = fmt.Sprintf("the latest that it has had is stamped %v", s.Heard[peer])
		}
		all = append(all, need)
	}
	return all
}

func needsTLA(_ model.View[TLAState, Message], n model.Node, s TLAState) []model.Need[Message] {
	var queue []model.Priority
	for node, time := range s.Requests {
		if !time.IsNone() {
			queue = insert(queue, time, model.NodeID(node))
		}
	}
	_, all := headOfQueue(n, queue)
	for peer := range n.Peers().All() {
		all = append(all, model.Need[Message]{
			What: "an acknowledgement", From: model.SetOf(peer), Met: s.Acks.Has(peer),
			MetBy: func(m Message) bool { return m.Kind == Ack },
		})
	}
	return all
}

// headOfQueue returns the node's oldest request, and what it needs for that request to head its queue.
func headOfQueue(n model.Node, queue []model.Priority) (mine model.Priority, all []model.Need[Message]) {
	place := oldest(queue, n.ID())
	if place < 0 {
		return mine, []model.Need[Message]{{What: "a place in its own queue"}}
	}
	note := fmt.Sprintf("its queue of (timestamp, node) is %v", queue)
	if place == 0 {
		return queue[0], []model.Need[Message]{{What: "first place in its queue", Met: true, Note: note}}
	}
	for _, ahead := range queue[:place] {
		all = append(all, model.Need[Message]{
			What: fmt.Sprintf("the release of the request stamped %v", ahead.Time), From: model.SetOf(ahead.Node), Note: note,
			MetBy: func(m Message) bool { return m.Kind == Release },
		})
	}
	return queue[place], all
}
