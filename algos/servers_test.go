package algos_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/algos/lease"
	"github.com/turnstile-mc/turnstile/algos/leaseelection"
	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

type (
	leaseSpec       = model.Spec[lease.State, lease.Message]
	leaseEffects    = model.Effects[lease.Message]
	electionEffects = model.Effects[leaseelection.Message]
)

func TestExploreCatchesMistakesInLocksWithServers(t *testing.T) {
	verifyMistakes(t, "Mistakes in locks with servers", map[string]func(string) model.Algorithm{
		"late-timer":       startsItsTimerOnEntry,
		"any-grant":        takesAnyGrant,
		"volatile-counter": losesItsCounter,
		"late-deadline":    countsFromTheAnswer,
		"stale-entry":      func(name string) model.Algorithm { return model.Define(name, queueLock(false)) },
		"never-freed":      neverFrees,
		"forgotten-record": func(name string) model.Algorithm { return model.Define(name, recordTryLock(false)) },
		"blank-penalty":    func(name string) model.Algorithm { return model.Define(name, pollingLock(8)) },
	})
	mended := model.Define("removed-entry", queueLock(true))
	expect(t, mended, schedules.Scope{Nodes: 3, Cancel: 1}, verdicts{"mutex": "holds", "no-deadlock": "holds"})
}

func TestExploreCountsTheStatesOfTwoLeases(t *testing.T) {
	for _, test := range []struct {
		algorithm model.Algorithm
		scope     schedules.Scope
		states    int64
	}{
		{losesItsCounter("volatile-counter"), schedules.Scope{Nodes: 3, Restart: 1}, 1682},
		{with(t, builtIn(t, "lease"), map[string]string{"lease": "2"}), schedules.Scope{Nodes: 3}, 825},
	} {
		report, err := checker.Check(t.Context(), test.algorithm, checker.Config{Scope: test.scope, Full: true})
		if err != nil || report.Scopes[0].States != test.states {
			t.Errorf("%s has the searches %+v, and the error %v", test.algorithm.Name(), report.Scopes, err)
		}
	}
}

func startsItsTimerOnEntry(name string) model.Algorithm {
	base := lease.Spec()
	spec := base
	spec.Request = func(n model.Node, s lease.State) (lease.State, leaseEffects) {
		s, out := base.Request(n, s)
		out.StopTimer(lease.LeaseTimer)
		return s, out
	}
	spec.Receive = func(n model.Node, s lease.State, from model.NodeID, m lease.Message) (lease.State, leaseEffects) {
		s, out := base.Receive(n, s, from, m)
		if out.Enters() {
			out.SetTimer(lease.LeaseTimer, 1)
		}
		return s, out
	}
	return model.Define(name, spec)
}

func takesAnyGrant(name string) model.Algorithm {
	spec := lease.Spec()
	receive := spec.Receive
	spec.Receive = func(n model.Node, s lease.State, from model.NodeID, m lease.Message) (lease.State, leaseEffects) {
		if m.Kind == lease.Grant {
			m.Attempt = s.Attempt
		}
		return receive(n, s, from, m)
	}
	return model.Define(name, spec)
}

func losesItsCounter(name string) model.Algorithm {
	spec := lease.Spec()
	restore := spec.Recover
	spec.Recover = func(n model.Node, s lease.State) (lease.State, leaseEffects) {
		s.Counter = model.Clock{}
		return restore(n, s)
	}
	return model.Define(name, spec)
}

// countsFromTheAnswer starts its deadline anew when it learns that it leads.
func countsFromTheAnswer(name string) model.Algorithm {
	spec := leaseelection.Spec()
	receive := spec.Receive
	spec.Receive = func(n model.Node, s leaseelection.State, from model.NodeID, m leaseelection.Message) (leaseelection.State, electionEffects) {
		s, out := receive(n, s, from, m)
		if out.Enters() {
			out.SetTimer(leaseelection.DeadlineTimer, 2)
		}
		return s, out
	}
	return model.Define(name, spec)
}

// queueLock is a fair lock whose server grants to the head of a queue. A client that gives up either tells the server,
// or just walks away.
func queueLock(tellsTheServer bool) model.Spec[[]model.NodeID, string] {
	type (
		queue   = []model.NodeID
		effects = model.Effects[string]
	)
	say := func(message string) model.Handler[queue, string] {
		return func(_ model.Node, q queue) (_ queue, out effects) {
			if message != "" {
				out.Send(0, message)
			}
			return q, out
		}
	}
	spec := model.Spec[queue, string]{
		Servers: 1, Request: say("JOIN"), Exit: say("LEAVE"), Cancel: say(""),
		Init: func(model.Node) (q queue, out effects) { return q, out },
		Receive: func(n model.Node, q queue, from model.NodeID, m string) (_ queue, out effects) {
			switch {
			case m == "JOIN":
				q = append(q, from)
				if len(q) == 1 {
					out.Send(from, "GRANT")
				}
			case m == "LEAVE":
				place := slices.Index(q, from)
				q = slices.Delete(q, place, place+1)
				if place == 0 && len(q) > 0 {
					out.Send(q[0], "GRANT")
				}
			case n.Waiting():
				out.Enter()
			}
			return q, out
		},
	}
	if tellsTheServer {
		spec.Cancel = spec.Exit
	}
	return spec
}

func TestSessionQueueRefusesNobodyWhenDelaysAreBounded(t *testing.T) {
	slow.Skip(t, "its scopes are large")
	for delay, refuses := range []bool{true, false, true} {
		scope := schedules.Scope{Nodes: 3, MaxDelay: delay}
		notes := expect(t, builtIn(t, "session-queue"), scope, verdicts{"no-starvation": "holds"}).Property("no-starvation").Notes
		if strings.Contains(strings.Join(notes, " "), "refused") != refuses {
			t.Errorf("with %v the notes are %q", scope, notes)
		}
	}
}
