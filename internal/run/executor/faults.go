package executor

import "github.com/turnstile-mc/turnstile/internal/core/machine"

// This file has what a crash or a restart does to the links. Every other effect of a fault is one case of Take or
// prepare, in take.go, and possible.go says when each fault may strike.

// loseSent empties the links from the step's node to the others, if the step says so.
func (r *Run) loseSent(e *Record) {
	if !e.LosesSent {
		return
	}
	for _, l := range r.linksToOthers(e.Node) {
		e.Vanished = append(e.Vanished, r.links[l]...)
		delete(r.links, l)
	}
}

func (r *Run) crash(e *Record) {
	r.loseSent(e)
	r.Nodes[e.Node] = Node{State: State{Local: machine.Local{Node: e.Node}, Crashed: true}}
	var notices []machine.Send
	for other := range r.Nodes {
		e.Vanished = append(e.Vanished, r.links[Link{other, e.Node}]...)
		delete(r.links, Link{other, e.Node})
		if r.System.HasDown && !r.Nodes[other].Crashed && r.System.Graph.Distance(e.Node, other) == 1 {
			notices = append(notices, machine.Send{To: other, Message: machine.Notice})
		}
	}
	e.Sent = r.post(e.Node, notices)
}
