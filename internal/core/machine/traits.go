package machine

import (
	"fmt"
	"slices"
)

// Traits calls the author's functions that read a node's state.
func (s *System) Traits(local Local, repeats Repeats) (Traits, *Error) {
	if !s.HasTraits(local) {
		return Traits{}, nil
	}
	traits, err := askGuarded(s, &traitsQuestion{s, local}, repeats.given(local.Vars), s.Shifted)
	if err == nil && s.HasTickets && traits.Ticket == 0 && local.Waiting > 0 && !local.Inside {
		err = &Error{Reason: fmt.Sprintf("node %d waits, but Ticket returns none: "+
			"return the timestamp of the waiting request, or set Ticket to nil", local.Node)}
	}
	return traits, err
}

// A traitsQuestion calls the functions that read a node's state and do not change it.
type traitsQuestion struct {
	system *System
	local  Local
}

func (q *traitsQuestion) subject() string {
	if q.system.HasTokens {
		return fmt.Sprintf("node %d's Actions, Ticket, Token or Bounds", q.local.Node)
	}
	return fmt.Sprintf("node %d's Actions, Ticket or Bounds", q.local.Node)
}

func (q *traitsQuestion) input() string            { return q.system.describe(q.local) }
func (*traitsQuestion) readable(traits Traits) any { return traits }

func (q *traitsQuestion) ask(shift int64) Traits {
	traits := q.system.Inspect(q.system.Graph, q.local.shifted(shift))
	traits.Ticket, traits.Token = traits.Ticket.Shift(-shift), traits.Token.Shift(-shift)
	return traits
}

func (*traitsQuestion) same(a, b Traits) bool {
	return a.Ticket == b.Ticket && a.Token == b.Token && a.Beyond == b.Beyond &&
		slices.Equal(a.Actions, b.Actions) && slices.Equal(a.Optional, b.Optional)
}
