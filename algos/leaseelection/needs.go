package leaseelection

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

func needs(v model.View[State, Message], n model.Node, s State) []model.Need[Message] {
	need := model.Need[Message]{
		What: "word that its write succeeded", From: model.SetOf(server),
		MetBy: func(m Message) bool { return m.Kind == Written && m.Attempt.Equal(s.Attempt) },
	}
	if !v.Crashed(server) {
		record := v.Vars(server)
		need.Behind = record.Leader.Without(model.SetOf(n.ID()))
		need.Note = fmt.Sprintf("the record is at version %v, with the leader %v", record.Version, record.Leader)
	}
	return []model.Need[Message]{need}
}
