package election

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

func needs(v model.View[State, Message], n model.Node, _ State) []model.Need[Message] {
	me := Candidate(n.ID())
	need := model.Need[Message]{
		What: "a ballot in its own name", Routed: true,
		// If no message goes round any more, what the node lacks is that message, whatever it said.
		MetBy: func(Message) bool { return true },
	}
	for m := range v.InFlight() {
		need.MetBy = func(m Message) bool { return m.Candidate == me }
		if m.Candidate != None && m.Candidate != me {
			need.Note = fmt.Sprintf("node %d has claimed the present one", m.Candidate)
		}
	}
	return []model.Need[Message]{need}
}
