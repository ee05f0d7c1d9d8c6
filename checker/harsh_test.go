package checker_test

import (
	"testing"

	"github.com/turnstile-mc/turnstile/algos/lease"
	"github.com/turnstile-mc/turnstile/algos/ricartagrawala"
	"github.com/turnstile-mc/turnstile/checker/checktest"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// Each of these locks passes in a kinder world than the real one.

// standby has node 0 lead, and send node 1 a heartbeat on every tick. Node 1 takes over after four ticks without one. A
// leader lets its own client in. If it stepsDown, node 0 leads only for two ticks after each answer to a heartbeat.
func standby(stepsDown bool) model.Algorithm {
	spec := inert[bool]()
	spec.Init = func(n model.Node) (leads bool, out effects) {
		if n.ID() == 1 {
			out.SetTimer("silence", 4)
			return false, out
		}
		out.SetTimer("beat", 1)
		if stepsDown {
			out.SetTimer("unanswered", 2)
		}
		return true, out
	}
	spec.Request = func(_ model.Node, leads bool) (_ bool, out effects) {
		if leads {
			out.Enter()
		} else {
			out.Refuse()
		}
		return leads, out
	}
	spec.Receive = func(_ model.Node, leads bool, _ model.NodeID, m string) (_ bool, out effects) {
		switch {
		case m == "beat" && !leads:
			out.SetTimer("silence", 4)
			out.Send(0, "answer")
		case m == "answer" && leads && stepsDown:
			out.SetTimer("unanswered", 2)
		}
		return leads, out
	}
	spec.Timeout = func(n model.Node, leads bool, timer string) (_ bool, out effects) {
		switch timer {
		case "beat":
			out.Send(1, "beat")
			out.SetTimer("beat", 1)
		case "silence":
			leads = true
		case "unanswered":
			leads = false
			if n.Inside() {
				out.Revoke()
			}
		}
		return leads, out
	}
	return model.Define("standby", spec)
}

func TestExploreAPartitionNeedsNoGuessAtTheLosses(t *testing.T) {
	partition := schedules.Scope{Nodes: 2, MaxDelay: 1, Partition: true}
	checktest.Holds(t, standby(false), schedules.Scope{Nodes: 2, MaxDelay: 1, Lose: 1}, "mutex")
	checktest.Violates(t, standby(false), schedules.Scope{Nodes: 2, MaxDelay: 1, Lose: 2}, "mutex")
	checktest.Violates(t, standby(false), partition, "mutex")
	checktest.Holds(t, standby(true), partition, "mutex")
}

// To lose every try would starve the client, but a partition heals.
func TestConditionsOfAPartition(t *testing.T) {
	try := func(_ model.Node, _ *gadget, out *gadgetEffects) {
		out.Send(0, gadgetNote{})
		out.SetTimer("retry", 2)
	}
	arrive := func(_ model.Node, _ *gadget, out *gadgetEffects) {
		out.StopTimer("retry")
		out.Enter()
	}
	for _, requests := range []int{1, schedules.Unbounded} {
		toSelf := func(n model.Node, s *gadget, out *gadgetEffects) {
			if n.ID() == 0 {
				try(n, s, out)
			} else {
				out.Refuse()
			}
		}
		within := schedules.Scope{Nodes: 2, Requests: requests, MaxDelay: 1, Partition: true}
		checktest.Holds(t, gadgetRules{request: toSelf, timeout: try, receive: arrive}.define(), within, "no-starvation")
		checktest.Violates(t, gadgetRules{request: toSelf, receive: arrive}.define(), within, "no-starvation")
	}
}

// timedLease has a server grant the lock for four ticks. Its client holds it for three, which it counts from when it sent
// its request, or else from the answer.
func timedLease(fromSending bool) model.Algorithm {
	const term, patience = 3, 5
	spec := inert[bool]()
	spec.Servers = 1
	spec.Request = func(_ model.Node, s bool) (_ bool, out effects) {
		out.Send(0, "ask")
		out.SetTimer("client", patience)
		return s, out
	}
	spec.Receive = func(n model.Node, held bool, from model.NodeID, _ string) (_ bool, out effects) {
		left := term
		if fromSending {
			left -= patience - n.TicksLeft("client")
		}
		switch {
		case n.IsServer() && !held:
			held = true
			out.SetTimer("server", term+1)
			out.Send(from, "grant")
		case n.Waiting() && left > 0:
			out.SetTimer("client", left)
			out.Enter()
		}
		return held, out
	}
	spec.Timeout = func(n model.Node, _ bool, _ string) (_ bool, out effects) {
		if n.Inside() {
			out.Revoke()
		} else if n.Waiting() {
			out.Refuse()
		}
		return false, out
	}
	return model.Define("timed-lease", spec)
}

func TestExploreADeadlineCountsFromTheRequest(t *testing.T) {
	checktest.Violates(t, timedLease(false), schedules.Scope{Nodes: 3}, "mutex")
	checktest.Holds(t, timedLease(true), schedules.Scope{Nodes: 3}, "mutex")
}

// The tests below are the ways in which the docs say that the world is still too kind. Each shows a "holds", and then
// the violation that appears once the author has modelled what is missing.

// A restart finds the variables as the last handler left them. A disk may be behind, if it is written after the answer.
func TestLimitOfTheWorldADiskLosesNoWrite(t *testing.T) {
	within := schedules.Scope{Nodes: 3, Restart: 1, FaultsAt: "servers"}
	checktest.Holds(t, builtIn(t, "lease"), within, "mutex", "fencing")

	type state struct{ Memory, Disk lease.State }
	type outgoing = model.Effects[lease.Message]
	base := lease.Spec()
	inMemory := func(handle model.Handler[lease.State, lease.Message]) model.Handler[state, lease.Message] {
		return func(n model.Node, s state) (_ state, out outgoing) {
			s.Memory, out = handle(n, s.Memory)
			return s, out
		}
	}
	flush := func(_ model.Node, s state) (_ state, out outgoing) { return state{s.Memory, s.Memory}, out }
	flushesLater := model.Define("flushes-later", model.Spec[state, lease.Message]{
		Servers: 1,
		Init:    func(model.Node) (s state, out outgoing) { return s, out },
		Request: inMemory(base.Request),
		Exit:    inMemory(base.Exit),
		Receive: func(n model.Node, s state, from model.NodeID, m lease.Message) (_ state, out outgoing) {
			s.Memory, out = base.Receive(n, s.Memory, from, m)
			return s, out
		},
		Timeout: func(n model.Node, s state, timer string) (_ state, out outgoing) {
			s.Memory, out = base.Timeout(n, s.Memory, timer)
			return s, out
		},
		Recover: func(n model.Node, s state) (state, outgoing) { return inMemory(base.Recover)(n, state{s.Disk, s.Disk}) },
		Actions: func(n model.Node, _ state) []model.Action[state, lease.Message] {
			if !n.IsServer() {
				return nil
			}
			return []model.Action[state, lease.Message]{{Name: "flush", Do: flush}}
		},
		Token: func(_ model.Node, s state) model.Timestamp { return s.Memory.Token },
	})
	checktest.Violates(t, flushesLater, within, "mutex")
	checktest.Violates(t, flushesLater, within, "fencing")
}

// A notice says that its sender has crashed, and is never wrong. A broken connection says the same of a node that lives.
func TestLimitOfTheWorldANoticeIsNeverWrong(t *testing.T) {
	checktest.Holds(t, builtIn(t, "ricart-agrawala-tolerant"), schedules.Scope{Nodes: 2, Crash: 1, Partition: true}, "mutex")

	spec := ricartagrawala.TolerantSpec()
	spec.Actions = func(model.Node, ricartagrawala.TolerantState) []model.Action[ricartagrawala.TolerantState, raMessage] {
		suspect := func(n model.Node, s ricartagrawala.TolerantState) (ricartagrawala.TolerantState, raEffects) {
			return spec.Down(n, s, 1-n.ID())
		}
		return []model.Action[ricartagrawala.TolerantState, raMessage]{{Name: "connection resets", Optional: true, Do: suspect}}
	}
	checktest.Violates(t, model.Define("suspicious", spec), schedules.Scope{Nodes: 2}, "mutex")
}

// A restart takes no time, and keeps the messages that are on their way to the node. A real one resets its connections.
func TestLimitOfTheWorldARestartLosesNothingThatComesIn(t *testing.T) {
	// The coordinator keeps its queue on disk, and says again after a restart whose turn it is. No client ever asks twice.
	spec := inert[[]model.NodeID]()
	spec.Servers = 1
	spec.Request = sending[[]model.NodeID](0, "ask")
	spec.Exit = sending[[]model.NodeID](0, "done")
	spec.Recover = func(_ model.Node, queue []model.NodeID) (_ []model.NodeID, out effects) {
		if len(queue) > 0 {
			out.Send(queue[0], "grant")
		}
		return queue, out
	}
	spec.Receive = func(n model.Node, queue []model.NodeID, from model.NodeID, m string) (_ []model.NodeID, out effects) {
		switch {
		case m == "done":
			return spec.Recover(n, queue[1:])
		case m == "ask" && len(queue) == 0:
			return spec.Recover(n, []model.NodeID{from})
		case m == "ask":
			queue = append(queue, from)
		case n.Waiting():
			out.Enter()
		}
		return queue, out
	}
	durable := model.Define("durable", spec)
	checktest.Holds(t, durable, schedules.Scope{Nodes: 3, Restart: 2, FaultsAt: "servers"}, "mutex", "no-deadlock", "no-starvation")
	checktest.Violates(t, durable, schedules.Scope{Nodes: 3, Restart: 1, Lose: 1, FaultsAt: "servers"}, "no-deadlock")
}
