package ricartagrawala

import "github.com/turnstile-mc/turnstile/model"

// read is a REQUEST for shared access. It is no constant of [Kind], since only ReadersWritersSpec ever meets it.
const read = "READ"

// ReadersWritersSpec returns the form for readers and writers. A reader asks with READ in place of REQUEST, and never
// defers its reply to another reader. Any pair with a writer in it follows the usual rule. A reader cannot upgrade
// to writing.
func ReadersWritersSpec() model.Spec[State, Message] {
	spec := Spec()
	spec.Summary = "Ricart–Agrawala for readers and writers: a reader never defers another reader"
	spec.Shared = true
	spec.Ticket = nil
	spec.Promises = []string{"mutex", "no-deadlock", "no-starvation"}
	spec.Request = func(n model.Node, s State) (State, model.Effects[Message]) {
		if n.Shared() {
			return ask(s, n.Peers(), read)
		}
		return request(n, s)
	}
	spec.Receive = func(n model.Node, s State, from model.NodeID, m Message) (_ State, out model.Effects[Message]) {
		if m.Kind == read && n.Shared() {
			s.Clock.Witness(m.Time)
			out.Send(from, Message{Kind: Reply})
			return s, out
		}
		if m.Kind == read {
			m.Kind = Request
		}
		return receive(n, s, from, m)
	}
	spec.Reachable = map[string]func(model.View[State, Message]) bool{"two-readers": twoReaders}
	return spec
}

func twoReaders(v model.View[State, Message]) bool {
	readers := 0
	for n := range v.Nodes() {
		if n.Inside() && n.Shared() {
			readers++
		}
	}
	return readers >= 2
}
