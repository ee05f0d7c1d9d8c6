package machine

import (
	"fmt"
	"slices"
	"sync"

	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// Call runs a handler. The client in local has already changed: a request is counted or cancelled, the critical section
// is left, or a restart has ended both.
func (s *System) Call(local Local, trigger Trigger, repeats Repeats) (Answer, *Error) {
	answer, _, err := s.call(local, trigger, guardsFor(repeats, s.Shifted && trigger.Kind != Init, false))
	return answer, err
}

// CallOnOrder is Call for a search that keeps only the order of logical times, or several separate orders. A handler can
// tell how wide a gap is by ticking into it, so this returns the times from which it ticks. If it can tell in any other
// way, the error is ErrSeesSpacing. The trigger must not be Init, which makes times out of nothing.
func (s *System) CallOnOrder(local Local, trigger Trigger, repeats Repeats) (answer Answer, ticked []int64, err *Error) {
	return s.call(local, trigger, guardsFor(repeats, true, true))
}

func (s *System) call(local Local, trigger Trigger, g guards) (answer Answer, ticked []int64, err *Error) {
	q := s.handlerQuestion(local, trigger)
	q.inquiry.guards = g
	q.inquiry.repeats = g.repeats.given(local.Vars).given(trigger.Message)
	err = q.inquiry.answer(s)
	if err != nil {
		if err.Hung && s.HasSettle && !s.RunsInit(trigger) {
			err = &Error{Hung: true, Reason: err.Reason + ", there or in Settle"}
		}
		return answer, nil, err
	}
	answer, ticked = q.inquiry.first, q.inquiry.ticked()
	handlerQuestions.Put(q)
	return answer, ticked, s.checkEffects(local, &answer)
}

// RunsInit reports whether the Init handler answers the trigger. No Settle follows that one.
func (d *Definition) RunsInit(trigger Trigger) bool {
	return trigger.Kind == Init || trigger.Kind == Recover && !d.HasRecover
}

// Recall runs a handler again, and returns a model error unless it gives the answer that it gave before.
func (s *System) Recall(local Local, trigger Trigger, before Answer) *Error {
	q := s.handlerQuestion(local, trigger)
	err := q.inquiry.recall(s, before)
	if err == nil {
		handlerQuestions.Put(q)
	}
	return err
}

// SeveralLocks ends the model errors that an author meets first with more than one lock, or with a holder that asks again.
const SeveralLocks = `. For several locks, re-entry or a change of mode, see "Several locks" in docs/authoring.md`

// checkEffects returns a model error if an answer does what the node cannot do.
func (s *System) checkEffects(local Local, answer *Answer) *Error {
	var deed string
	switch {
	case answer.Revoked && !local.Inside:
		deed = "is revoked while it is not inside: revoke only if Node.Inside is true" + SeveralLocks
	case answer.Refusals > local.Waiting:
		deed = "refuses with no request waiting: refuse only if Node.Waiting is true"
	case answer.Entries > 1 || answer.Entries == 1 && local.Inside && !answer.Revoked:
		deed = "enters while it is already inside: enter only if Node.Waiting is true" + SeveralLocks
	case answer.Entries == 1 && local.Waiting == answer.Refusals:
		deed = "enters with no request waiting: enter only if Node.Waiting is true" + SeveralLocks
	case answer.Entries == 1 && s.HasTokens:
		// A model error in Traits is left to the caller, which asks for the traits of the same state.
		traits, err := s.Traits(local.After(*answer), NoRepeat)
		if err == nil && traits.Token == 0 {
			deed = "enters, but Token returns none: keep the token in the variables by the end of the step that enters"
		}
	}
	if len(answer.Timers) > 0 && !s.HasTimeout {
		deed = fmt.Sprintf("uses the timer %q, but the algorithm has no Timeout handler: set Spec.Timeout", answer.Timers[0].Name)
	}
	for _, send := range answer.Sends {
		if send.To < 0 || send.To >= s.Graph.Size() {
			deed = fmt.Sprintf("sends to node %d, but the nodes are numbered 0 to %d", send.To, s.Graph.Size()-1)
		} else if s.Graph.Distance(local.Node, send.To) > 1 {
			deed = fmt.Sprintf("sends to node %d, which is not its neighbour: route the message with Node.NextHop", send.To)
		}
	}
	if deed == "" {
		return nil
	}
	return &Error{Reason: fmt.Sprintf("node %d %s", local.Node, deed)}
}

// A handlerQuestion calls a handler, and the Settle that follows it.
type handlerQuestion struct {
	system  *System
	local   Local
	trigger Trigger
	inquiry inquiry[Answer]

	// The arguments and the sends, with their times moved.
	movedLocal   Local
	movedTrigger Trigger
	movedSends   []Send
}

var handlerQuestions = sync.Pool{New: func() any {
	q := new(handlerQuestion)
	q.inquiry.question = q
	return q
}}

// handlerQuestion returns a question that may go back to the pool, unless its inquiry fails.
func (s *System) handlerQuestion(local Local, trigger Trigger) *handlerQuestion {
	q := handlerQuestions.Get().(*handlerQuestion)
	q.system, q.local, q.trigger = s, local, trigger
	return q
}

func (q *handlerQuestion) subject() string {
	name := handlerNames[q.trigger.Kind] + " handler"
	if q.trigger.Kind == Act {
		name = fmt.Sprintf("action %q", q.trigger.Action)
	} else if q.trigger.Kind == Recover && !q.system.HasRecover {
		name = "restart, which runs Init,"
	}
	return fmt.Sprintf("node %d's %s", q.local.Node, name)
}

var handlerNames = map[TriggerKind]string{
	Init: "Init", Request: "Request", Exit: "Exit", Receive: "Receive", Act: "Do",
	Timeout: "Timeout", Recover: "Recover", Cancel: "Cancel", Down: "Down",
}

func (q *handlerQuestion) input() string {
	return q.system.identify(q.local) + fmt.Sprintf("%#v", q.trigger)
}

func (q *handlerQuestion) AppendTimes(to []int64) []int64 {
	return q.trigger.Message.AppendTimes(q.local.Vars.AppendTimes(to))
}

func (q *handlerQuestion) Ask(r *retiming, likely, answer *Answer) {
	if r == nil {
		q.system.Handle(q.system.Graph, &q.local, &q.trigger, likely, answer)
		return
	}
	q.movedLocal = q.local.retimed(r)
	q.movedTrigger = q.trigger
	q.movedTrigger.Message = r.value(q.trigger.Message)
	q.system.Handle(q.system.Graph, &q.movedLocal, &q.movedTrigger, likely, answer)
}

func (q *handlerQuestion) Retimed(r *retiming, answer, moved *Answer) {
	q.movedSends = append(q.movedSends[:0], answer.Sends...)
	for i, send := range answer.Sends {
		if i > 0 && send.Message == answer.Sends[i-1].Message {
			q.movedSends[i].Message = q.movedSends[i-1].Message
		} else {
			q.movedSends[i].Message = r.value(send.Message)
		}
	}
	*moved = *answer
	moved.Vars = r.value(answer.Vars)
	moved.Sends = q.movedSends
}

func (*handlerQuestion) Same(a, b *Answer) bool {
	return a.Vars == b.Vars && a.Entries == b.Entries && slices.Equal(a.Sends, b.Sends) &&
		a.Refusals == b.Refusals && a.Revoked == b.Revoked && a.ReadTimer == b.ReadTimer && slices.Equal(a.Timers, b.Timers)
}

func (q *handlerQuestion) Readable(answer *Answer) any {
	type Answer struct {
		Variables       map[string]string
		Sends           []string
		Timers          []Timer
		Refusals        int
		Revoked, Enters bool
		ReadsTimer      bool
	}
	shown := Answer{
		Variables: map[string]string{}, Timers: answer.Timers,
		Refusals: answer.Refusals, Revoked: answer.Revoked, Enters: answer.Entries > 0, ReadsTimer: answer.ReadTimer,
	}
	for _, variable := range q.system.Variables(answer.Vars) {
		shown.Variables[variable.Name] = words.Printable(variable.Text)
	}
	for _, send := range answer.Sends {
		shown.Sends = append(shown.Sends, fmt.Sprintf("%s to %d", words.Printable(q.system.Message(send.Message).Text), send.To))
	}
	return shown
}
