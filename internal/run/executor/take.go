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
		r.addTicks(&r.Nodes[step.Node], -1)
	case scope.ClockLag:
		r.addTicks(&r.Nodes[step.Node], 1)
	case scope.Request, scope.Deliver, scope.Exit, scope.Action, scope.Duplicate, scope.Timeout, scope.Restart, scope.Cancel:
		err := r.react(e)
		if err != nil && !e.Failed {
			return err
		}
	}
	e.After = r.Nodes[step.Node].State
	r.Last = e
	if e.Failed {
		return r.Failure
	}
	r.noteIdleness(e)
	if step.About().Fault && !r.Scope.Free(step.Kind) {
		r.budget[step.Kind]--
	}
	return nil
}

// noteOvertaking records the older messages that a delivery passes.
func (r *Run) noteOvertaking(e *Record) {
	if !e.About().Delivers {
		return
	}
	l, at := r.Find(e.Step)
	e.Passed = at
	e.Overtook = slices.Clone(r.links[l][max(at-MostOvertaken, 0):at])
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
	n.apply(answer)
	waitedWith := n.ticket
	beyond, failure := r.inspect(&n)
	if failure != nil {
		return r.fail(e, failure)
	}
	if beyond != "" {
		return Cut{beyond}
	}

	r.Nodes[e.Node] = n
	e.TimerChanges = answer.Timers
	e.Revoked = answer.Revoked
	e.Refusals = answer.Refusals
	e.Entered = answer.Entries > 0
	e.ReadTimer = answer.ReadTimer
	e.ticket = waitedWith
	about := e.About()
	if about.Asks {
		e.ticket = n.ticket
	}
	if about.Delivers && !about.Copies {
		delivered := r.remove(e.Step)
		r.noteDelivery(e, delivered)
	}
	r.loseSent(e)
	e.Sent = r.post(e.Node, answer.Sends)
	for _, sent := range e.Sent {
		if r.Nodes[sent.To].Crashed {
			e.Vanished = append(e.Vanished, sent)
		}
	}
	r.noteRequests(e)
	return nil
}

// apply changes a node as its handler has answered: it is revoked, then refuses, and then enters.
func (n *Node) apply(answer machine.Answer) {
	n.Vars = answer.Vars
	n.Timers = changeTimers(n.Timers, answer.Timers)
	n.Paused = false
	if answer.Revoked {
		n.Inside = false
	}
	n.Waiting -= answer.Refusals
	if answer.Entries > 0 {
		n.Waiting--
		n.Inside = true
	}
	if n.Open() == 0 {
		n.Shared = false
	}
}

// prepare does the part of a step that comes before its handler, and returns the occasion for that handler.
func (r *Run) prepare(n *Node, step scope.Step) (occasion machine.Trigger) {
	switch step.Kind {
	case scope.Request:
		n.Waiting++
		if n.Left > 0 {
			n.Left--
		}
		n.Shared = step.Shared
		occasion.Kind = machine.Request
	case scope.Exit:
		n.Inside = false
		occasion.Kind = machine.Exit
	case scope.Action:
		occasion = machine.Trigger{Kind: machine.Act, Action: step.Action}
	case scope.Timeout:
		n.Timers = changeTimers(n.Timers, []machine.Timer{{Name: step.Timer}})
		occasion = machine.Trigger{Kind: machine.Timeout, Action: step.Timer}
	case scope.Restart:
		n.State = State{Local: machine.Local{Node: n.Node, Vars: n.Vars}}
		occasion.Kind = machine.Recover
	case scope.Cancel:
		n.Waiting--
		occasion.Kind = machine.Cancel
	case scope.Deliver, scope.Duplicate:
		occasion = machine.Trigger{Kind: machine.Receive, From: step.From, Message: r.Message(step)}
		if occasion.Message == machine.Notice {
			occasion.Kind = machine.Down
		}
	case scope.Lose, scope.Crash, scope.Tick, scope.Pause, scope.ClockJump, scope.ClockLag: // These run no handler.
	}
	occasion.Timers = n.readableTimers()
	return occasion
}

func (r *Run) fail(e *Record, failure *machine.Error) error {
	e.Failed = true
	r.Failure = failure
	return failure
}

// inspect brings up to date what follows from a node's variables, and names a bound that they are beyond.
func (r *Run) inspect(n *Node) (beyond string, failure *machine.Error) {
	traits, failure := r.System.Traits(n.Local, r.Repeats)
	if failure != nil {
		return "", failure
	}
	n.ticket = traits.Ticket
	n.token = traits.Token
	n.actions = nil
	for _, name := range traits.Actions {
		n.actions = append(n.actions, r.foresee(n, name, slices.Contains(traits.Optional, name)))
	}
	return traits.Beyond, nil
}

// foresee works out what an action would do now. One that is a model error counts as a step, so that a run can take it
// and show the error.
func (r *Run) foresee(n *Node, name string, optional bool) action {
	occasion := machine.Trigger{Kind: machine.Act, Action: name, Timers: n.readableTimers()}
	answer, failure := r.System.Call(n.Local, occasion, r.Repeats)
	movesClient := answer.Revoked || answer.Refusals > 0 || answer.Entries > 0
	return action{
		name: name, optional: optional, timers: answer.Timers,
		quiet: failure == nil && answer.Vars == n.Vars && len(answer.Sends) == 0 && !movesClient,
		timed: failure != nil || answer.ReadTimer,
	}
}
