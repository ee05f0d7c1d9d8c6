package central

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

func needs(v model.View[State, Message], n model.Node, _ State) []model.Need[Message] {
	queue := v.Vars(coordinator).Queue
	need := model.Need[Message]{
		What: "a grant", From: model.SetOf(coordinator),
		MetBy: func(m Message) bool { return m == Message{Kind: Grant, Client: n.ID()} }, Routed: true,
	}
	if !v.Crashed(coordinator) {
		need.Note = fmt.Sprintf("the coordinator's queue is %v", queue)
	}
	if len(queue) > 0 && queue[0] != n.ID() {
		need.Behind = model.SetOf(queue[0])
	} else if len(queue) > 0 {
		need.Met = n.ID() == coordinator // The coordinator sends itself no message.
	}
	return []model.Need[Message]{need}
}
