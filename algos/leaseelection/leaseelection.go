// Package leaseelection is the leader election of Kubernetes (client-go's leaderelection package).
//
// The server stores one record, which names the leader, and writes it only by compare-and-swap. It keeps no time. A
// candidate polls the record, and takes it over if it is free or if the candidate has seen no change in it for a whole
// lease. The leader renews it by writing it again, and steps down at a deadline that is shorter than the lease.
//
// It relies on clocks that run at one rate, and on no pause. There is no fencing token, and a candidate can starve.
//
// The model departs from client-go 0.36.0 in four ways. A leader renews once, which keeps the versions finite. A
// candidate whose call goes unanswered gives up, where client-go tries again. The deadline counts from when a write is
// sent, where client-go starts it after the last write was answered, and so relies on answers that are faster than its
// margin. And a leader both releases on exit and stops at its deadline, where client-go does the first only with
// ReleaseOnCancel, and the second only without. The parameter release-on-cancel models that option, and breaks mutex
// with no fault.
package leaseelection

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

const server model.NodeID = 0

// The timers of a client, after client-go's RetryPeriod, RenewDeadline and LeaseDuration.
const (
	retryTimer    = "retry"
	DeadlineTimer = "deadline"
	renewedTimer  = "renewed deadline" // runs from when the renewal is sent, and replaces the deadline if that succeeds
	leaseTimer    = "lease"
	releaseTimer  = "release" // how long the release of release-on-cancel blocks

	retryTicks    = 1
	deadlineTicks = 2
	leaseTicks    = 3
)

// State is the variables of one node.
type State struct {
	// At a client.
	Clock   model.Clock
	Attempt model.Timestamp // names my open request, so that an answer to an earlier one is ignored
	Seen    model.Timestamp // the version of the record that I saw last
	Expired bool            // a lease has passed since I first saw that version
	Writing bool            // my UPDATE has had no answer

	// At the server: the record.
	Version model.Clock
	Leader  model.NodeSet // one client, or none
}

// Kind says what a message is.
type Kind string

// The kinds of message. UPDATE and RELEASE take effect only if the record still has their Version.
const (
	Get      Kind = "GET"
	Record   Kind = "RECORD"
	Update   Kind = "UPDATE"
	Written  Kind = "WRITTEN"
	Conflict Kind = "CONFLICT"
	Release  Kind = "RELEASE"
)

// Message belongs to one attempt of a client's. Only a RECORD has a Leader.
type Message struct {
	Kind             Kind
	Attempt, Version model.Timestamp
	Leader           model.NodeSet
}

func (m Message) String() string {
	switch {
	case m.Kind == Record:
		return fmt.Sprintf("%s(%v, v%v, leader %v)", m.Kind, m.Attempt, m.Version, m.Leader)
	case m.Version.IsNone():
		return fmt.Sprintf("%s(%v)", m.Kind, m.Attempt)
	}
	return fmt.Sprintf("%s(%v, v%v)", m.Kind, m.Attempt, m.Version)
}

// Spec returns the algorithm.
func Spec() model.Spec[State, Message] { return SpecWith(model.Parameters{}) }

// SpecWith is [Spec] for [model.DefineWith].
func SpecWith(p model.Parameters) model.Spec[State, Message] {
	c := candidate{
		releaseOnCancel: p.Bool("release-on-cancel", false, "a leader whose deadline passes stops only after a release, as with client-go's ReleaseOnCancel"),
	}
	return model.Spec[State, Message]{
		Summary:  "Kubernetes' leader lease: compare-and-swap on one record, which expires when it stops changing",
		Rule:     "it has written its own name over a record that was free, or that it saw unchanged for a whole lease",
		Needs:    needs,
		Servers:  1,
		Promises: []string{"mutex", "no-deadlock", "availability"},
		Accepts:  model.NeedsComplete,
		Init:     func(model.Node) (s State, out model.Effects[Message]) { return s, out },
		Request:  request,
		Receive: func(n model.Node, s State, from model.NodeID, m Message) (State, model.Effects[Message]) {
			if n.IsServer() {
				return serve(s, from, m)
			}
			return hear(n, s, m)
		},
		Timeout: c.timeout,
		Exit:    c.exit,
		Cancel:  c.stop,
		Recover: c.stop,
	}
}

func serve(s State, client model.NodeID, m Message) (_ State, out model.Effects[Message]) {
	current := m.Version.Equal(s.Version.Now())
	switch {
	case m.Kind == Get:
		out.Send(client, Message{Kind: Record, Attempt: m.Attempt, Version: s.Version.Now(), Leader: s.Leader})
	case m.Kind == Update && current:
		s.Version.Tick()
		s.Leader = model.SetOf(client)
		out.Send(client, Message{Kind: Written, Attempt: m.Attempt, Version: s.Version.Now()})
	case m.Kind == Update:
		out.Send(client, Message{Kind: Conflict, Attempt: m.Attempt})
	case m.Kind == Release && current:
		s.Version.Tick()
		s.Leader = model.NodeSet{}
	}
	return s, out
}
