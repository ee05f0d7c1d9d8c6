package sessionqueue

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

func needs(v model.View[State, Message], n model.Node, s State) []model.Need[Message] {
	queue := v.Vars(server).Queue
	need := model.Need[Message]{
		What: "word that its entry is the first", From: model.SetOf(server),
		MetBy: func(m Message) bool { return m.Kind == First && m.Session.Equal(s.Session) },
	}
	if !v.Crashed(server) {
		need.Note = fmt.Sprintf("the server's queue is %v", queue)
	}
	at := placeOf(queue, n.ID())
	if at > 0 {
		need.Behind = model.SetOf(queue[at-1].Client)
	}
	return []model.Need[Message]{need}
}
