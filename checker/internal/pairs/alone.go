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
	fresh  []*nodeState // the states that have never been expanded

	known map[string]struct{} // the keys of the rules that this node has found
	found []rule              // those of them that are not yet filed

	transitions        int64
	unspent            int64 // work that is not yet in the prover's total
	refused, reordered bool

	mergers mergers
	scratch
}

func newAlone(p *prover, node int) *alone {
	return &alone{prover: p, node: node, seen: map[string]*nodeState{}, known: map[string]struct{}{}, mergers: mergers{}}
}

// A trial is a step as a question to a handler, in an order that has the times of the node's state and of its message.
type trial struct {
	from    *nodeState
	at      places        // of the state's times
	client  machine.Local // the state once its client has changed
	trigger machine.Trigger
	message term          // from a peer
	ownLink []value.Value // what the step leaves of the state's
}

func (s *trial) times() int { return (s.at | s.message.at).count() }

// search expands the node until it has no new state. It goes depth first, so that a counter or a queue that grows
// without end soon makes too many rules.
func (a *alone) search() error {
	for _, old := range a.states[:len(a.states)-len(a.fresh)] {
		if err := a.expand(old, false); err != nil {
			return err
		}
	}
	for len(a.fresh) > 0 {
		last := len(a.fresh) - 1
		newest := a.fresh[last]
		a.fresh = a.fresh[:last]
		if err := a.expand(newest, true); err != nil {
			return err
		}
	}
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
	work := 1 + a.unspent
	a.unspent = 0
	return a.spend(work)
}

func trialFrom(from *nodeState, trigger machine.Trigger) trial {
	return trial{from: from, at: firstPlaces(from.times), client: from.Local, trigger: trigger, ownLink: from.ownLink}
}

// appendOwnSteps lists the steps that need nothing from a peer. The client asks and exits as it likes.
func (a *alone) appendOwnSteps(steps []trial, from *nodeState, actions []string) []trial {
	open := from.Waiting
	if from.Inside {
		open++
		exit := trialFrom(from, machine.Trigger{Kind: machine.Exit})
		exit.client.Inside = false
		steps = append(steps, exit)
	}
	if open < a.pipeline && a.node >= a.system.Servers {
		request := trialFrom(from, machine.Trigger{Kind: machine.Request})
		request.client.Waiting++
		steps = append(steps, request)
		if a.system.Shared {
			request.client.Shared = true
			steps = append(steps, request)
		}
	}
	for _, name := range actions {
		steps = append(steps, trialFrom(from, machine.Trigger{Kind: machine.Act, Action: name}))
	}
	for i, message := range from.ownLink {
		if i == 0 || a.reorders {
			delivery := trialFrom(from, machine.Trigger{Kind: machine.Receive, From: a.node, Message: message})
			delivery.ownLink = slices.Concat(from.ownLink[:i], from.ownLink[i+1:])
			steps = append(steps, delivery)
		}
	}
	return steps
}

// appendDeliveries lists the deliveries from peers that have been offered since a round. An offer places the message's
// times only among those of the cut, so they go to every place in the node's order that fits.
func (a *alone) appendDeliveries(steps []trial, from *nodeState, since int) []trial {
	for peer, cut := range from.cuts {
		for _, o := range a.offers[cut.form] {
			if o.round < since {
				continue
			}
			offered := order{(o.cut.at | o.message.at).count(), o.cut.at}
			for _, m := range a.mergers.of(order{from.times, cut.at}, offered) {
				delivery := trialFrom(from, machine.Trigger{Kind: machine.Receive, From: peer, Message: o.message.message})
				delivery.at = m.first
				delivery.message = o.message.spread(m.second)
				steps = append(steps, delivery)
			}
		}
	}
	return steps
}
