package machine

import (
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// Call runs a handler. The client in local has already changed: a request is counted or cancelled, the critical section
// is left, or a restart has ended both.
func (s *System) Call(local Local, event Trigger, repeats Repeats) (Answer, *Error) {
	q := &handlerQuestion{s, local, event}
	answer, err := askGuarded(s, q, repeats.given(local.Vars, event.Message), s.Shifted && event.Kind != Init)
	if err == nil {
		err = s.checkEffects(local, answer)
	} else if err.Hung && s.HasSettle && !s.RunsInit(event) {
		err = &Error{Hung: true, Reason: err.Reason + ", there or in Settle"}
	}
	return answer, err
}

// RunsInit reports whether the Init handler answers the event. No Settle follows that one.
func (d *Definition) RunsInit(event Trigger) bool {
	return event.Kind == Init || event.Kind == Recover && !d.HasRecover
}

// Recall runs a handler again, and returns a model error unless it gives the answer that it gave before.
func (s *System) Recall(local Local, event Trigger, before Answer) *Error {
	return askAgain(s, &handlerQuestion{s, local, event}, before)
}

// checkEffects returns a model error if an answer does what the node cannot do.
func (s *System) checkEffects(local Local, answer Answer) *Error {
	var deed string
	switch {
	case answer.Revoked && !local.Inside:
		deed = "is revoked while it is not inside: revoke only if Node.Inside is true"
	case answer.Refusals > local.Waiting:
		deed = "refuses with no request waiting: refuse only if Node.Waiting is true"
	case answer.Entries > 1 || answer.Entries == 1 && local.Inside && !answer.Revoked:
		deed = "enters while it is already inside: enter only if Node.Waiting is true"
	case answer.Entries == 1 && local.Waiting == answer.Refusals:
		deed = "enters with no request waiting: enter only if Node.Waiting is true"
	case answer.Entries == 1 && s.HasTokens:
		// A model error in Traits is left to the caller, which asks for the traits of the same state.
		if traits, err := s.Traits(local.After(answer), NoRepeat); err == nil && traits.Token == 0 {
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
	system *System
	local  Local
	event  Trigger
}

func (q *handlerQuestion) subject() string {
	name := handlerNames[q.event.Kind] + " handler"
	if q.event.Kind == Act {
		name = fmt.Sprintf("action %q", q.event.Action)
	} else if q.event.Kind == Recover && !q.system.HasRecover {
		name = "restart, which runs Init,"
	}
	return fmt.Sprintf("node %d's %s", q.local.Node, name)
}

var handlerNames = map[TriggerKind]string{
	Init: "Init", Request: "Request", Exit: "Exit", Receive: "Receive", Act: "Do",
	Timeout: "Timeout", Recover: "Recover", Cancel: "Cancel", Down: "Down",
}

func (q *handlerQuestion) input() string {
	return q.system.describe(q.local) + fmt.Sprintf("%#v", q.event)
}

func (q *handlerQuestion) ask(shift int64) Answer {
	event := q.event
	event.Message = event.Message.Shift(shift)
	answer := q.system.Handle(q.system.Graph, q.local.shifted(shift), event)
	answer.Vars = answer.Vars.Shift(-shift)
	for i := range answer.Sends {
		answer.Sends[i].Message = answer.Sends[i].Message.Shift(-shift)
	}
	return answer
}

func (*handlerQuestion) same(a, b Answer) bool {
	return a.Vars == b.Vars && a.Entries == b.Entries && slices.Equal(a.Sends, b.Sends) &&
		a.Refusals == b.Refusals && a.Revoked == b.Revoked && slices.Equal(a.Timers, b.Timers)
}

func (q *handlerQuestion) readable(answer Answer) any {
	type Answer struct {
		Variables       map[string]string
		Sends           []string
		Timers          []Timer
		Refusals        int
		Revoked, Enters bool
	}
	shown := Answer{
		Variables: map[string]string{}, Timers: answer.Timers,
		Refusals: answer.Refusals, Revoked: answer.Revoked, Enters: answer.Entries > 0,
	}
	for _, variable := range q.system.Variables(answer.Vars) {
		shown.Variables[variable.Name] = words.Printable(variable.Text)
	}
	for _, send := range answer.Sends {
		shown.Sends = append(shown.Sends, fmt.Sprintf("%s to %d", words.Printable(q.system.Message(send.Message).Text), send.To))
	}
	return shown
}
