package lease

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

func needs(v model.View[State, Message], n model.Node, s State) []model.Need[Message] {
	need := model.Need[Message]{
		What: "a grant", From: s.Granted, Met: isMajority(n, s.Granted),
		MetBy: func(m Message) bool { return m.Kind == Grant && answers(m, s) },
	}
	servers := n.Servers().Len()
	if servers > 1 {
		need.Note = fmt.Sprintf("it has %d, and a majority of %d servers is %d", s.Granted.Len(), servers, servers/2+1)
	}
	if need.Met {
		return []model.Need[Message]{need}
	}
	need.From = n.Servers().Without(s.Granted)
	for server := range need.From.All() {
		holder := v.Vars(server).Holder
		if !holder.Attempt.IsNone() && holder.Client != n.ID() {
			need.Behind.Add(holder.Client)
		}
	}
	return []model.Need[Message]{need}
}
