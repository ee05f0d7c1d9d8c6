package pairs

import (
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// This file lists the steps of one real node, whose peers may send it whatever the pair has been offered.

// A nodeState is the whole state of one node, with each time replaced by its place.
type nodeState struct {
	machine.Local
	ownLink []value.Value // the messages that it has sent to itself, oldest first
	times   int
	cuts    []term // by peer
}

// An alone is the search of one node. Only one worker uses it at a time.
type alone struct {
	*prover
	node   int
	states []*nodeState
	seen   map[string]*nodeState
	old    int // the states below this have been expanded in an earlier round

	known map[string]struct{} // the keys of the rules that this node has found
	found []rule              // those of them that are not yet filed

	questions, transitions int64
	refused                bool

	mergers mergers
	scratch
}

func newAlone(p *prover, node int) *alone {
	return &alone{prover: p, node: node, seen: map[string]*nodeState{}, known: map[string]struct{}{}, mergers: mergers{}}
}

// A step is a question to a handler, in an order that has the times of the node's state and of its message.
type step struct {
	from    *nodeState
	at      places        // of the state's times
	client  machine.Local // the state once its client has changed
	trigger machine.Trigger
	message term          // from a peer
	ownLink []value.Value // what the step leaves of the state's
}

func (s *step) times() int { return (s.at | s.message.at).count() }

// search expands the node until it has no new state.
func (a *alone) search() error {
	for i := 0; i < len(a.states) && !a.failed.Load(); i++ {
		before := a.questions
		if err := a.expand(a.states[i], i >= a.old); err != nil {
			return err
		}
		if err := a.spend(1 + (a.questions-before)*questionWork); err != nil {
			return err
		}
	}
	a.old = len(a.states)
	return nil
}

func (a *alone) expand(from *nodeState, isNew bool) error {
	steps := a.steps[:0]
	since := a.round
	if isNew {
		actions, err := a.actionsOf(from)
		if err != nil {
			return err
		}
		steps = a.appendOwnSteps(steps, from, actions)
		since = 0
	}
	a.steps = a.appendDeliveries(steps, from, since)
	for i := range a.steps {
		if err := a.tryEachWidth(&a.steps[i]); err != nil {
			return err
		}
	}
	return nil
}

func stepFrom(from *nodeState, trigger machine.Trigger) step {
	return step{from: from, at: firstPlaces(from.times), client: from.Local, trigger: trigger, ownLink: from.ownLink}
}

// appendOwnSteps lists the steps that need nothing from a peer. The client asks and exits as it likes.
func (a *alone) appendOwnSteps(steps []step, from *nodeState, actions []string) []step {
	open := from.Waiting
	if from.Inside {
		open++
		exit := stepFrom(from, machine.Trigger{Kind: machine.Exit})
		exit.client.Inside = false
		steps = append(steps, exit)
	}
	if open < a.pipeline && a.node >= a.system.Servers {
		request := stepFrom(from, machine.Trigger{Kind: machine.Request})
		request.client.Waiting++
		steps = append(steps, request)
		if a.system.Shared {
			request.client.Shared = true
			steps = append(steps, request)
		}
	}
	for _, name := range actions {
		steps = append(steps, stepFrom(from, machine.Trigger{Kind: machine.Act, Action: name}))
	}
	for i, message := range from.ownLink {
		if i == 0 || a.reorders {
			delivery := stepFrom(from, machine.Trigger{Kind: machine.Receive, From: a.node, Message: message})
			delivery.ownLink = slices.Concat(from.ownLink[:i], from.ownLink[i+1:])
			steps = append(steps, delivery)
		}
	}
	return steps
}

// appendDeliveries lists the deliveries from peers that have been offered since a round. An offer places the message's
// times only among those of the cut, so they go to every place in the node's order that fits.
func (a *alone) appendDeliveries(steps []step, from *nodeState, since int) []step {
	for peer, cut := range from.cuts {
		for _, o := range a.offers[cut.form] {
			if o.round < since {
				continue
			}
			offered := order{(o.cut.at | o.message.at).count(), o.cut.at}
			for _, m := range a.mergers.of(order{from.times, cut.at}, offered) {
				delivery := stepFrom(from, machine.Trigger{Kind: machine.Receive, From: peer, Message: o.message.message})
				delivery.at = m.first
				delivery.message = o.message.spread(m.second)
				steps = append(steps, delivery)
			}
		}
	}
	return steps
}
