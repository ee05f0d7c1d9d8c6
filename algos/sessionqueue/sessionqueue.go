// Package sessionqueue is the lock recipe of ZooKeeper and etcd.
//
// A client creates a numbered entry that lives as long as its session, and holds the lock while that entry is the
// first. Otherwise it watches the entry before its own, and looks again when that one is gone. Heartbeats keep the
// session alive, and a client whose heartbeat goes unanswered gives up before the server can expire it. The entry's
// number is the fencing token.
//
// It needs reliable FIFO links, as a TCP connection gives, clocks that run at one rate, and no pause. A slow message
// can cost a client its session. With a MaxDelay of 1 none does, and every request is served.
//
// etcd's Go client (3.7.5) does not give up first. It counts the whole session from the answer to a heartbeat, and looks
// at that deadline once a second. The parameter from-answer models that, and breaks mutex with no fault.
//
// The one server stands for a service that keeps consensus, with no stale reads. It lists the entries and sets the watch
// in one step, where ZooKeeper takes two calls. Each request has a session of its own, and a client never reconnects, so
// a lost GONE is never made good. The application is taken to stop when its session fails, which the recipes leave to
// it. Heartbeats are not numbered, since they travel over TCP, so a duplicated message breaks the model.
package sessionqueue

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/model"
)

const server model.NodeID = 0

// A heartbeat outlasts a round trip of one tick each way. A client gives up two heartbeats after it sent the last
// message that was answered, and the server waits one tick longer than that.
const (
	heartbeatTicks = 3
	sessionTicks   = 2*heartbeatTicks + 1
)

// State is the variables of one node.
type State struct {
	// At a client.
	Clock      model.Clock
	Session    model.Timestamp // of my open request
	Number     model.Timestamp // of my entry, once I know it
	Unanswered bool            // my latest CREATE or PING has had no answer

	// At the server.
	Counter model.Clock
	Queue   []Entry // in order of number
}

// An Entry is an ephemeral, sequential node in ZooKeeper, or a key with a lease in etcd.
type Entry struct {
	Client          model.NodeID
	Session, Number model.Timestamp
	Watches         model.Timestamp // the number of the entry whose removal its client is to hear of
}

func (e Entry) String() string {
	if e.Watches.IsNone() {
		return fmt.Sprintf("#%v of client %d", e.Number, e.Client)
	}
	return fmt.Sprintf("#%v of client %d watching #%v", e.Number, e.Client, e.Watches)
}

// Kind says what a message is.
type Kind string

// The kinds of message. The server answers CREATE and LOOK with FIRST or BEHIND, and PING with PONG.
const (
	Create Kind = "CREATE"
	Look   Kind = "LOOK"
	Ping   Kind = "PING"
	Close  Kind = "CLOSE"
	First  Kind = "FIRST"
	Behind Kind = "BEHIND"
	Pong   Kind = "PONG"
	Gone   Kind = "GONE" // the watched entry is removed
)

// Message belongs to one session. FIRST and BEHIND carry the Number of its entry.
type Message struct {
	Kind            Kind
	Session, Number model.Timestamp
}

func (m Message) String() string {
	if m.Number.IsNone() {
		return fmt.Sprintf("%s(%v)", m.Kind, m.Session)
	}
	return fmt.Sprintf("%s(%v, #%v)", m.Kind, m.Session, m.Number)
}

// Spec returns the algorithm.
func Spec() model.Spec[State, Message] { return SpecWith(model.Parameters{}) }

// SpecWith is [Spec] for [model.DefineWith].
func SpecWith(p model.Parameters) model.Spec[State, Message] {
	c := client{
		fromAnswer: p.Bool("from-answer", false, "a client counts its whole session from the last answer, as etcd's does"),
	}
	spec := model.Spec[State, Message]{
		Summary:  "ZooKeeper's and etcd's lock: a numbered entry in a session, and a watch on the one before",
		Rule:     "the server has said that its entry is the first, and its heartbeats are being answered",
		Needs:    needs,
		Servers:  1,
		Promises: []string{"mutex", "no-deadlock", "no-starvation", "fifo-fairness", "fencing", "availability"},
		Accepts:  model.NeedsComplete,
		Init:     func(model.Node) (s State, out model.Effects[Message]) { return s, out },
		Request:  c.request,
		Receive: func(n model.Node, s State, from model.NodeID, m Message) (State, model.Effects[Message]) {
			if n.IsServer() {
				return serve(s, from, m)
			}
			return c.hear(n, s, m)
		},
		Timeout: func(n model.Node, s State, timer string) (State, model.Effects[Message]) {
			if n.IsServer() {
				return expire(s, timer)
			}
			return c.timeout(n, s, timer)
		},
		Exit:   c.closeSession,
		Cancel: c.closeSession,
		Recover: func(_ model.Node, s State) (_ State, out model.Effects[Message]) {
			for _, entry := range s.Queue {
				out.SetTimer(sessionTimer(entry.Client), sessionTicks)
			}
			return forgetSession(s), out
		},
		Token: func(_ model.Node, s State) model.Timestamp { return s.Number },
	}
	if c.fromAnswer {
		spec.Rule = "the server has said that its entry is the first, and a whole session has not passed since the last answer"
	}
	return spec
}
