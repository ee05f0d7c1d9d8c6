package maekawa

import (
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/model"
)

func (q quorums) needs(v model.View[State, Message], n model.Node, s State) (all []model.Need[Message]) {
	for arbiter := range q.of(n).All() {
		need := grantFrom(arbiter, s.Granted)
		holder := v.Vars(arbiter).Holder
		if !need.Met && !holder.Time.IsNone() && holder.Node != n.ID() {
			need = heldBy(need, holder.Node)
			need.Note += fateOfInquiry(v, arbiter, holder.Node)
		}
		all = append(all, need)
	}
	return all
}

// fateOfInquiry says why a holder that waits has not answered the arbiter's INQUIRE, if the state shows why.
func fateOfInquiry(v model.View[State, Message], arbiter, holder model.NodeID) string {
	theirs := v.Vars(holder)
	if !v.Node(holder).Waiting() || !theirs.Granted.Has(arbiter) {
		return ""
	}
	if theirs.Inquirers.Has(arbiter) {
		return " (asked by INQUIRE to give it back, which it does only after a FAILED that it has not had)"
	}
	onItsWay := slices.ContainsFunc(v.Link(arbiter, holder), func(m Message) bool { return m.Kind == Inquire })
	if v.Vars(arbiter).Inquired && !onItsWay {
		// The state does not show whether the INQUIRE was ignored or lost. The story tells that from the run.
		return " (which has no record of the INQUIRE that asked for it back, and is not asked twice)"
	}
	return ""
}

func (q quorums) needsBasic(v model.View[BasicState, Message], n model.Node, s BasicState) (all []model.Need[Message]) {
	for arbiter := range q.of(n).All() {
		need := grantFrom(arbiter, s.Granted)
		queue := v.Vars(arbiter).Queue
		if !need.Met && len(queue) > 0 && queue[0] != n.ID() {
			need = heldBy(need, queue[0])
		}
		all = append(all, need)
	}
	return all
}

func grantFrom(arbiter model.NodeID, granted model.NodeSet) model.Need[Message] {
	return model.Need[Message]{
		What: "a grant", From: model.SetOf(arbiter), Met: granted.Has(arbiter),
		MetBy: func(m Message) bool { return m.Kind == Grant },
	}
}

// heldBy makes a node wait for the holder of a grant, and not for its arbiter.
func heldBy(need model.Need[Message], holder model.NodeID) model.Need[Message] {
	need.Behind = model.SetOf(holder)
	need.Note = fmt.Sprintf("that grant has gone to node %d", holder)
	return need
}
