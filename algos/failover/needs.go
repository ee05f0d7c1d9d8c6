package failover

import "github.com/turnstile-mc/turnstile/model"

func needs(v model.View[State, Message], n model.Node, s State) []model.Need[Message] {
	need := model.Need[Message]{
		What: "a grant", From: model.SetOf(inCharge(s)),
		MetBy: func(m Message) bool { return m.Kind == Grant && m.Key.equal(myKey(n, s)) },
	}
	key := v.Vars(inCharge(s)).Key
	if !key.isNone() && key.Client != n.ID() {
		need.Behind = model.SetOf(key.Client)
	}
	return []model.Need[Message]{need}
}
