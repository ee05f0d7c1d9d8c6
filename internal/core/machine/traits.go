package machine

import (
	"fmt"
	"slices"
	"sync"
)

// Traits calls the author's functions that read a node's state.
func (s *System) Traits(local Local, repeats Repeats) (Traits, *Error) {
	traits, _, err := s.traits(local, guardsFor(repeats, s.Shifted, false))
	return traits, err
}

// TraitsOnOrder is to Traits what CallOnOrder is to Call.
func (s *System) TraitsOnOrder(local Local, repeats Repeats) (traits Traits, ticked []int64, err *Error) {
	return s.traits(local, guardsFor(repeats, true, true))
}

func (s *System) traits(local Local, g guards) (traits Traits, ticked []int64, err *Error) {
	if !s.HasTraits(local) {
		return traits, nil, nil
	}
	q := traitsQuestions.Get().(*traitsQuestion)
	q.system, q.local = s, local
	q.inquiry.guards = g
	q.inquiry.repeats = g.repeats.given(local.Vars)
	err = q.inquiry.answer(s)
	if err != nil {
		return traits, nil, err
	}
	traits, ticked = q.inquiry.first, q.inquiry.ticked()
	traitsQuestions.Put(q)
	if s.HasTickets && traits.Ticket == 0 && local.Waiting > 0 && !local.Inside {
		err = &Error{Reason: fmt.Sprintf("node %d waits, but Ticket returns none: "+
			"return the timestamp of the waiting request, or set Ticket to nil", local.Node)}
	}
	return traits, ticked, err
}

// A traitsQuestion calls the functions that read a node's state and do not change it.
type traitsQuestion struct {
	system  *System
	local   Local
	inquiry inquiry[Traits]
}

var traitsQuestions = sync.Pool{New: func() any {
	q := new(traitsQuestion)
	q.inquiry.question = q
	return q
}}

func (q *traitsQuestion) subject() string {
	if q.system.HasTokens {
		return fmt.Sprintf("node %d's Actions, Ticket, Token or Bounds", q.local.Node)
	}
	return fmt.Sprintf("node %d's Actions, Ticket or Bounds", q.local.Node)
}

func (q *traitsQuestion) input() string                  { return q.system.identify(q.local) }
func (*traitsQuestion) Readable(traits *Traits) any      { return *traits }
func (q *traitsQuestion) AppendTimes(to []int64) []int64 { return q.local.Vars.AppendTimes(to) }

func (q *traitsQuestion) Ask(r *retiming, _, traits *Traits) {
	q.system.Inspect(q.system.Graph, q.local.retimed(r), traits)
}

func (*traitsQuestion) Retimed(r *retiming, traits, moved *Traits) {
	*moved = *traits
	moved.Ticket = traits.Ticket.Retime(r.time)
	moved.Token = traits.Token.Retime(r.time)
}

func (*traitsQuestion) Same(a, b *Traits) bool {
	return a.Ticket == b.Ticket && a.Token == b.Token && a.Beyond == b.Beyond &&
		slices.Equal(a.Actions, b.Actions) && slices.Equal(a.Optional, b.Optional)
}
