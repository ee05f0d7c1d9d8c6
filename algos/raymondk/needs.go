package raymondk

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

func needs(n model.Node, s State, k int) []model.Need[Message] {
	owing := debtors(s)
	if owing.Len() < k {
		return []model.Need[Message]{{What: "enough replies", From: n.Peers().Without(owing), Met: true}}
	}
	need := model.Need[Message]{What: "more replies", From: owing, MetBy: func(m Message) bool { return m.Kind == Reply }}
	if k > 1 {
		need.Note = fmt.Sprintf("it can do without those of %d of them", k-1)
	}
	return []model.Need[Message]{need}
}
