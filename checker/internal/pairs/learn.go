package pairs

import (
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// This file turns a handler's answer into the node's next state, and into one rule for each peer.

// scratch is the space that a node's search uses again and again.
type scratch struct {
	steps []trial
	gaps  []gap
	// asked has the times of a question, and joint those of its answer too. The others hold a few of them.
	asked, joint, picked, own timeline
	sent, sentToPeer          []term
	key                       []byte
	cutter                    cutter
}

// A start is a node after its Init, in the order of its real times.
type start struct {
	times timeline
	cuts  []term   // by peer
	sends [][]term // by peer
}

func (a *alone) start() (start, error) {
	local := machine.Local{Node: a.node}
	answer, failure := a.system.Call(local, machine.Trigger{Kind: machine.Init}, machine.ManyRepeats)
	if failure != nil {
		return start{}, failure
	}
	return a.startFrom(local, answer)
}

func (a *alone) startFrom(local machine.Local, answer machine.Answer) (start, error) {
	first := start{times: timesOf(nil, answer), sends: make([][]term, a.system.Graph.Size())}
	state, at, err := a.add(local.After(answer), a.appendSentToSelf(nil, answer), first.times)
	if err != nil {
		return start{}, err
	}
	for _, cut := range state.cuts {
		first.cuts = append(first.cuts, cut.spread(at))
	}
	for _, send := range answer.Sends {
		first.sends[send.To] = append(first.sends[send.To], a.termOf(send.Message, first.times))
	}
	return first, nil
}

func timesOf(onto timeline, answer machine.Answer) timeline {
	onto = onto.withTimesOf(answer.Vars)
	for _, send := range answer.Sends {
		onto = onto.withTimesOf(send.Message)
	}
	return onto
}

func (a *alone) appendSentToSelf(link []value.Value, answer machine.Answer) []value.Value {
	for _, send := range answer.Sends {
		if send.To == a.node {
			link = append(link, send.Message)
		}
	}
	return link
}

// take follows a step, which was asked with the given times, to its next state and its rules.
func (a *alone) take(s *trial, asked timeline, answer machine.Answer) error {
	if a.isOversized(answer) {
		return ErrGrowing
	}
	a.transitions++
	a.refused = a.refused || answer.Refusals > 0
	a.joint = timesOf(append(a.joint[:0], asked...), answer)

	var ownLink []value.Value
	for _, message := range s.ownLink {
		a.picked = asked.pick(a.picked[:0], s.at)
		ownLink = append(ownLink, message.Retime(a.picked.timeAt))
	}
	next, nextAt, err := a.add(s.client.After(answer), a.appendSentToSelf(ownLink, answer), a.joint)
	if err != nil {
		return err
	}

	a.sent = a.sent[:0]
	for i, send := range answer.Sends {
		if i > 0 && send.Message == answer.Sends[i-1].Message {
			a.sent = append(a.sent, a.sent[i-1]) // A broadcast is looked up once.
		} else {
			a.sent = append(a.sent, a.termOf(send.Message, a.joint))
		}
	}
	askedAt := a.joint.placesOf(asked)
	beforeAt := s.at.spread(askedAt)
	for peer := range next.cuts {
		if peer == a.node {
			continue
		}
		r := rule{before: s.from.cuts[peer].spread(beforeAt), after: next.cuts[peer].spread(nextAt), sends: a.sentTo(peer, answer)}
		if s.trigger.From == peer {
			r.message = s.message.spread(askedAt)
		}
		a.learn(r)
	}
	if len(a.known) > mostRules {
		return ErrGrowing
	}
	return nil
}

func (a *alone) sentTo(peer int, answer machine.Answer) []term {
	a.sentToPeer = a.sentToPeer[:0]
	for i, send := range answer.Sends {
		if send.To == peer {
			a.sentToPeer = append(a.sentToPeer, a.sent[i])
		}
	}
	return a.sentToPeer
}

func (a *alone) learn(r rule) {
	if r.idle() {
		return
	}
	r.tighten()
	a.key = r.appendKey(a.key[:0])
	if _, known := a.known[string(a.key)]; !known {
		a.known[string(a.key)] = struct{}{}
		r.sends = slices.Clone(r.sends)
		a.found = append(a.found, r)
	}
}

// termOf returns a message, with the places that its times have among some others.
func (a *alone) termOf(message value.Value, among timeline) term {
	a.own = a.own[:0].withTimesOf(message)
	return term{a.forms.ofMessage(message.Retime(a.own.placeOf)), among.placesOf(a.own)}
}

// add returns the stored form of a state, and the places that its times have among some others. It changes the link.
func (a *alone) add(local machine.Local, ownLink []value.Value, among timeline) (*nodeState, places, error) {
	if len(among) > mostTimes || len(ownLink) > mostMessages*a.pipeline {
		return nil, 0, ErrGrowing
	}
	a.own = a.own[:0].withTimesOf(local.Vars)
	for _, message := range ownLink {
		a.own = a.own.withTimesOf(message)
	}
	at := among.placesOf(a.own)
	local.Vars = local.Vars.Retime(a.own.placeOf)
	for i, message := range ownLink {
		ownLink[i] = message.Retime(a.own.placeOf)
	}
	if a.reorders {
		slices.Sort(ownLink)
	}
	a.reordered = a.reordered || slices.ContainsFunc(ownLink, func(message value.Value) bool { return message != ownLink[0] })

	a.key = appendValue(appendClient(a.key[:0], local), local.Vars)
	for _, message := range ownLink {
		a.key = appendValue(a.key, message)
	}
	state := a.seen[string(a.key)]
	if state == nil {
		state = &nodeState{Local: local, ownLink: ownLink, times: len(a.own)}
		a.seen[string(a.key)] = state
		a.states = append(a.states, state)
		a.fresh = append(a.fresh, state)
		a.prover.states.Add(1)
		state.cuts = a.cutsOf(local)
	}
	return state, at, nil
}

// isOversized reports whether an answer has a value so large that no search could hold many of its kind.
func (a *alone) isOversized(answer machine.Answer) bool {
	most := mostBytes * a.pipeline * a.system.Graph.Size()
	return len(answer.Vars) > most || slices.ContainsFunc(answer.Sends, func(send machine.Send) bool { return len(send.Message) > most })
}

func appendClient(key []byte, local machine.Local) []byte {
	key = binary.AppendUvarint(key, uint64(local.Waiting))
	return appendFlag(appendFlag(key, local.Inside), local.Shared)
}

func appendFlag(key []byte, set bool) []byte {
	if set {
		return append(key, 1)
	}
	return append(key, 0)
}

func appendValue(key []byte, v value.Value) []byte {
	return append(binary.AppendUvarint(key, uint64(len(v))), v...)
}

// cutsOf cuts a state for each peer. The node's own entry is the zero term, for which there is no offer.
func (a *alone) cutsOf(local machine.Local) []term {
	variables := a.system.DecodeVariables(local.Vars)
	cuts := make([]term, a.system.Graph.Size())
	for peer := range cuts {
		if peer != a.node {
			cuts[peer] = a.cut(local, variables, peer)
		}
	}
	return cuts
}

func (a *alone) cut(local machine.Local, variables reflect.Value, peer int) term {
	c := &a.cutter
	c.nodes = a.system.Graph.Size()
	c.pair = [2]int{min(a.node, peer), max(a.node, peer)}
	c.cutText = cutText{shape: appendClient(c.shape[:0], local), times: c.times[:0]}
	c.flag(a.node > peer)
	c.write(variables)

	var at places
	for _, place := range c.times {
		at |= 1 << place
	}
	for _, place := range c.times {
		c.number(uint64(places(1 << place).squeeze(at)))
	}
	return term{a.forms.ofCut(c.shape, local.Inside, local.Shared), at}
}
