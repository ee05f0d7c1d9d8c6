package executor

import (
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// Take takes a step. A step that is not possible, or is cut ([ErrCut]), changes nothing. One that is a model error is
// recorded, and ends the run.
func (r *Run) Take(step scope.Step) error {
	if err := r.Obstacle(step); err != nil {
		return err
	}
	step.Note = ""
	e := &Record{Step: step, Number: r.Len() + 1, Previous: r.Last, Arrived: -1}
	r.noteOvertaking(e)
	switch step.Kind {
	case scope.Lose:
		e.Vanished = []Envelope{r.remove(step)}
	case scope.Crash:
		r.crash(e)
	case scope.Tick:
		r.tick(e)
	case scope.Pause:
		r.Nodes[step.Node].Paused = true
	case scope.ClockJump:
		r.Nodes[step.Node].addTicks(-1)
	case scope.ClockLag:
		r.Nodes[step.Node].addTicks(1)
	case scope.Request, scope.Deliver, scope.Exit, scope.Action, scope.Duplicate, scope.Timeout, scope.Restart, scope.Cancel:
		if err := r.react(e); err != nil && !e.Failed {
			return err
		}
	}
	e.After, r.Last = r.Nodes[step.Node].State, e
	if e.Failed {
		return r.Failure
	}
	if scope.About(step.Kind).Fault {
		r.budget[step.Kind]--
	}
	return nil
}

// noteOvertaking records the older messages that a delivery passes.
func (r *Run) noteOvertaking(e *Record) {
	if about := scope.About(e.Kind); !about.Message || about.NoHandler {
		return
	}
	l, at := r.Find(e.Step)
	e.Passed = at
	e.Overtook = slices.Clone(r.links[l][max(at-MostOvertaken, 0):at])
}

func (r *Run) crash(e *Record) {
	r.Nodes[e.Node] = Node{State: State{Local: machine.Local{Node: e.Node}, Crashed: true}}
	var notices []machine.Send
	for other := range r.Nodes {
		e.Vanished = append(e.Vanished, r.links[Link{other, e.Node}]...)
		delete(r.links, Link{other, e.Node})
		if r.System.HasDown && !r.Nodes[other].Crashed && r.System.Graph.Distance(e.Node, other) == 1 {
			notices = append(notices, machine.Send{To: other, Message: machine.Notice})
		}
	}
	e.Sent = r.post(e.Node, notices)
}

// react runs the step's handler, and changes the state only if all goes well.
func (r *Run) react(e *Record) error {
	n := r.Nodes[e.Node]
	occasion := r.prepare(&n, e.Step)
	answer, failure := r.System.Call(n.Local, occasion, r.Repeats)
	if failure != nil {
		return r.fail(e, failure)
	}
	if r.Scope.MaxClock > 0 && answer.Latest() > int64(r.Scope.MaxClock) {
		return ErrCut
	}
	n.Local, n.Timers, n.Paused = n.After(answer), changeTimers(n.Timers, answer.Timers), false
	waitedWith := n.ticket
	beyond, failure := r.inspect(&n)
	if failure != nil {
		return r.fail(e, failure)
	}
	if beyond != "" {
		return Cut{beyond}
	}

	r.Nodes[e.Node] = n
	e.TimerChanges, e.Revoked, e.Refusals, e.Entered = answer.Timers, answer.Revoked, answer.Refusals, answer.Entries > 0
	if e.ticket = waitedWith; e.Kind == scope.Request {
		e.ticket = n.ticket
	}
	if e.Kind == scope.Deliver {
		r.noteDelivery(e, r.remove(e.Step))
	}
	e.Sent = r.post(e.Node, answer.Sends)
	for _, sent := range e.Sent {
		if r.Nodes[sent.To].Crashed {
			e.Vanished = append(e.Vanished, sent)
		}
	}
	r.noteRequests(e)
	return nil
}

// prepare does the part of a step that comes before its handler, and returns the occasion for that handler.
func (r *Run) prepare(n *Node, step scope.Step) (occasion machine.Trigger) {
	switch step.Kind {
	case scope.Request:
		if n.Waiting++; n.Left != scope.Unbounded {
			n.Left--
		}
		n.Shared, occasion.Kind = step.Shared, machine.Request
	case scope.Exit:
		n.Inside, occasion.Kind = false, machine.Exit
	case scope.Action:
		occasion = machine.Trigger{Kind: machine.Act, Action: step.Action}
	case scope.Timeout:
		n.Timers = changeTimers(n.Timers, []machine.Timer{{Name: step.Timer}})
		occasion = machine.Trigger{Kind: machine.Timeout, Action: step.Timer}
	case scope.Restart:
		n.Waiting, n.Inside, n.Shared, n.Timers, occasion.Kind = 0, false, false, nil, machine.Recover
	case scope.Cancel:
		n.Waiting, occasion.Kind = n.Waiting-1, machine.Cancel
	case scope.Deliver, scope.Duplicate:
		l, at := r.Find(step)
		if occasion = (machine.Trigger{Kind: machine.Receive, From: l.From, Message: r.links[l][at].Message}); occasion.Message == machine.Notice {
			occasion.Kind = machine.Down
		}
	case scope.Lose, scope.Crash, scope.Tick, scope.Pause, scope.ClockJump, scope.ClockLag: // These run no handler.
	}
	return occasion
}

func (r *Run) fail(e *Record, failure *machine.Error) error {
	e.Failed, r.Failure = true, failure
	return failure
}

// inspect brings up to date what follows from a node's variables, and names a bound that they are beyond.
func (r *Run) inspect(n *Node) (beyond string, failure *machine.Error) {
	traits, failure := r.System.Traits(n.Local, r.Repeats)
	if failure != nil {
		return "", failure
	}
	n.ticket, n.token, n.actions = traits.Ticket, traits.Token, nil
	for _, name := range traits.Actions {
		// An action that is a model error counts as a step, so that a run can take it and show the error.
		answer, failure := r.System.Call(n.Local, machine.Trigger{Kind: machine.Act, Action: name}, r.Repeats)
		a := action{name: name, optional: slices.Contains(traits.Optional, name), timers: answer.Timers}
		answer.Timers = nil
		a.quiet = failure == nil && answer.Idle(n.Vars)
		n.actions = append(n.actions, a)
	}
	return traits.Beyond, nil
}
