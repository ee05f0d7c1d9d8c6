package checker_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/algos/lease"
	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/checker/checktest"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// neverFreed is a lease whose server ignores both release and expiry.
func neverFreed() model.Algorithm {
	spec := lease.Spec()
	receive, timeout := spec.Receive, spec.Timeout
	spec.Receive = func(n model.Node, s lease.State, from model.NodeID, m lease.Message) (_ lease.State, out model.Effects[lease.Message]) {
		if m.Kind == lease.Release {
			return s, out
		}
		return receive(n, s, from, m)
	}
	spec.Timeout = func(n model.Node, s lease.State, timer string) (_ lease.State, out model.Effects[lease.Message]) {
		if n.IsServer() {
			return s, out
		}
		return timeout(n, s, timer)
	}
	return model.Define("never-freed", spec)
}

// Each try ticks the client's clock, so it takes capped gaps to show that none will ever succeed.
func TestExploreALockThatIsNeverFreeAgain(t *testing.T) {
	for _, within := range []schedules.Scope{{Nodes: 3}, {Nodes: 3, MaxDelay: 1}, {Nodes: 3, Partition: true}} {
		checktest.Holds(t, neverFreed(), within, "mutex", "no-deadlock", "no-starvation")
		found := checktest.Violates(t, neverFreed(), within, "availability").Counterexample
		if len(found.Trace.Steps) != 2 || !found.Shortest {
			t.Errorf("%v: %+v", within, found)
		}
		checktest.Holds(t, builtIn(t, "lease"), within, "availability")
	}
}

// recordWatcher is a try-lock with no expiry. A client that is refused is told whose record is in the way, and may take
// the lock over if it finds the same record on its next try.
func recordWatcher(remembers bool) model.Algorithm {
	type state struct{ Record string }
	spec := inert[state]()
	spec.Servers = 1
	spec.Request = func(_ model.Node, s state) (_ state, out effects) {
		out.Send(0, s.Record)
		return s, out
	}
	spec.Exit = sending[state](0, "release")
	spec.Receive = func(n model.Node, s state, from model.NodeID, m string) (_ state, out effects) {
		switch {
		case m == "release":
			s.Record = ""
		case m == "grant":
			s.Record = ""
			out.Enter()
		case !n.IsServer():
			if remembers {
				s.Record = m
			}
			out.Refuse()
		case s.Record == "" || s.Record == m:
			s.Record = fmt.Sprint("held by ", from)
			out.Send(from, "grant")
		default:
			out.Send(from, s.Record)
		}
		return s, out
	}
	return model.Define("record-watcher", spec)
}

func TestExploreAClientMustRememberADeadHoldersRecord(t *testing.T) {
	holderDies := schedules.Scope{Nodes: 3, Requests: 1, Crash: 1, FaultsAt: "clients"}
	checktest.Holds(t, recordWatcher(false), schedules.Scope{Nodes: 3}, "availability")
	checktest.Violates(t, recordWatcher(false), holderDies, "availability")
	checktest.Holds(t, recordWatcher(true), holderDies, "availability") // It takes two tries, though the scope has one.
}

func TestAvailabilityIsOnlyForAlgorithmsThatRefuse(t *testing.T) {
	// This one deadlocks, so that some client has no way in.
	result := checkScope(t, bothDefer, schedules.Scope{Nodes: 2}, "availability").Properties[0]
	if result.Verdict != checker.NotApplicable {
		t.Errorf("%+v", result)
	}
}

// triesUntil is a request that is refused, unless it is lucky. It changes the variables first.
func triesUntil(lucky func(n model.Node, s *gadget) bool) gadgetRule {
	return func(n model.Node, s *gadget, out *gadgetEffects) {
		if lucky(n, s) {
			out.Enter()
		} else {
			out.Refuse()
		}
	}
}

func TestConditionsOfAvailability(t *testing.T) {
	defer checker.SetProbeStates(1)()
	alone := schedules.Scope{PerNode: []int{1, 0}}
	onceFlagged := triesUntil(func(_ model.Node, s *gadget) bool { return s.Flag })
	never := triesUntil(func(model.Node, *gadget) bool { return false })
	beat := func(_ model.Node, _ *gadget, out *gadgetEffects) { out.SetTimer("beat", 1) }
	start := func(ticks int) gadgetRule {
		return func(_ model.Node, s *gadget, _ *gadgetEffects) { s.A = ahead(s.A, ticks) }
	}
	meetsA := triesUntil(func(_ model.Node, s *gadget) bool {
		s.B = ahead(s.B, 2)
		return s.B.Now().Equal(s.A.Now())
	})
	overtakesA := triesUntil(func(_ model.Node, s *gadget) bool {
		s.B.Tick()
		return s.B.Now().After(s.A.Now())
	})
	for name, c := range map[string]struct {
		gadgetRules
		scope schedules.Scope
		want  checker.Verdict
		says  string
	}{
		"it never comes to rest": {gadgetRules{init: beat, timeout: beat, request: never}, alone, checker.Violated, ""},
		"a fault is no way in":   {gadgetRules{request: onceFlagged, restart: raiseFlag}, schedules.Scope{PerNode: []int{1, 0}, Restart: 1}, checker.Violated, ""},
		"a loss is no way in": {gadgetRules{
			request: func(n model.Node, s *gadget, out *gadgetEffects) {
				out.Send(n.ID(), gadgetNote{})
				triesUntil(func(model.Node, *gadget) bool { return s.Flag })(n, s, out)
				s.Flag = true
			},
			receive: func(_ model.Node, s *gadget, _ *gadgetEffects) { s.Flag = false },
		}, schedules.Scope{PerNode: []int{1, 0}, Partition: true}, checker.Violated, ""},
		"an optional action is no way in": {gadgetRules{request: onceFlagged, finish: func(spec *gadgetSpec) {
			spec.Actions = func(model.Node, gadget) []model.Action[gadget, gadgetNote] {
				return []model.Action[gadget, gadgetNote]{{Name: "luck", Optional: true, Do: gadgetRule(raiseFlag).handle}}
			}
		}}, alone, checker.Violated, ""},
		"another's request is no way in": {gadgetRules{receive: raiseFlag, request: func(n model.Node, s *gadget, out *gadgetEffects) {
			out.SendAll(n.Peers(), gadgetNote{})
			onceFlagged(n, s, out)
		}}, schedules.Scope{Nodes: 2}, checker.Violated, ""},
		// Client 0 cannot be settled, as a bound cuts its second try. That hides nothing about client 1.
		"one client is in doubt, and another locked out": {gadgetRules{request: triesUntil(func(n model.Node, s *gadget) bool {
			if n.ID() == 0 {
				s.A.Tick()
			}
			return false
		})}, schedules.Scope{Nodes: 2, MaxClock: 1}, checker.Violated, ""},
		"the twelfth try succeeds":     {gadgetRules{init: start(11), request: overtakesA}, alone, checker.Holds, ""},
		"only capped gaps have a way":  {gadgetRules{init: start(31), request: meetsA}, alone, checker.Inconclusive, "ever new states"},
		"the way lies beyond a bound":  {gadgetRules{init: start(2), request: overtakesA}, schedules.Scope{PerNode: []int{1, 0}, MaxClock: 2}, checker.Inconclusive, "bound"},
		"the second try is in trouble": {gadgetRules{request: secondTry(explode)}, alone, checker.Inconclusive, "model error"},
	} {
		t.Run(name, func(t *testing.T) {
			result := checkScope(t, c.define(), c.scope, "availability").Properties[0]
			if result.Verdict != c.want {
				t.Errorf("%+v", result)
			}
			mustSay(t, result.Reason, c.says)
		})
	}
}

// secondTry refuses a client's first request, and leaves the others to a rule.
func secondTry(later gadgetRule) gadgetRule {
	return func(n model.Node, s *gadget, out *gadgetEffects) {
		if s.Flag {
			later(n, s, out)
		} else {
			out.Refuse()
		}
		s.Flag = true
	}
}

// The clients are alike within the scope's one request, and one of them differs only beyond it.
func TestConditionsOfAvailabilityUnderSymmetry(t *testing.T) {
	defer checker.SetProbeStates(1)()
	for odd := range model.NodeID(3) {
		rules := gadgetRules{request: secondTry(triesUntil(func(n model.Node, _ *gadget) bool { return n.ID() != odd }))}
		checktest.Violates(t, rules.define(), schedules.Scope{Nodes: 3}, "availability")
	}
}

// The client's last exit sends the server a message by way of node 2, which jams it without a sound. Until that is
// delivered, a further try can still come first. So every state that the reduced graph stores has a way in.
func TestConditionsOfAvailabilityBehindSilentDeliveries(t *testing.T) {
	defer checker.SetProbeStates(1)()
	type state struct{ Tried, Jammed bool }
	spec := inert[state]()
	spec.Request = func(_ model.Node, s state) (_ state, out effects) {
		if s.Tried {
			out.Send(0, "ask")
		} else {
			out.Refuse()
		}
		s.Tried = true
		return s, out
	}
	spec.Exit = sending[state](2, "pass on")
	spec.Receive = func(_ model.Node, s state, from model.NodeID, m string) (_ state, out effects) {
		switch {
		case m == "pass on":
			out.Send(0, "jam")
		case m == "jam":
			s.Jammed = true
		case m == "ask" && !s.Jammed:
			out.Send(from, "grant")
		case m == "grant":
			out.Enter()
		}
		return s, out
	}
	found := checktest.Violates(t, model.Define("jammed", spec), schedules.Scope{PerNode: []int{0, 2, 0}}, "availability").Counterexample
	if len(found.Trace.Steps) != 7 || !found.Shortest {
		t.Errorf("%+v", found)
	}
}

// Only the search for a way in makes a second try, and here that try interrupts the check.
func TestAvailabilityHoldsUpNoOtherVerdict(t *testing.T) {
	defer checker.SetProbeStates(1)()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	rules := gadgetRules{request: secondTry(func(_ model.Node, s *gadget, out *gadgetEffects) {
		interrupt()
		s.A.Tick()
		out.Refuse()
	})}
	config := checker.Config{Scope: schedules.Scope{Nodes: 2}, Properties: []string{"availability", "mutex", "no-starvation", "fifo-fairness"}}
	report, err := checker.Check(ctx, rules.define(), config)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"availability": "inconclusive", "mutex": "holds", "no-starvation": "holds", "fifo-fairness": "holds"}
	if diff := cmp.Diff(want, outcomes(report)); diff != "" {
		t.Error(diff)
	}
}

// Until node 1's word arrives, the client counts its tries, so its states have no end. From then on it is plainly locked out.
func TestALockoutStandsThoughAnEarlierStateIsInDoubt(t *testing.T) {
	defer checker.SetProbeStates(1)()
	defer checker.SetWayStates(1000)()
	const stopped = -1
	spec := inert[int]()
	spec.Init = func(n model.Node) (tries int, out effects) {
		if n.ID() == 1 {
			out.Send(1, "stop")
		}
		return 0, out
	}
	spec.Request = func(_ model.Node, tries int) (_ int, out effects) {
		if tries != stopped {
			tries++
		}
		out.Refuse()
		return tries, out
	}
	spec.Receive = func(n model.Node, _ int, _ model.NodeID, m string) (_ int, out effects) {
		if n.ID() == 1 {
			out.Send(0, m)
		}
		return stopped, out
	}
	alone := schedules.Scope{PerNode: []int{1, 0}}
	result := checktest.Violates(t, model.Define("counts", spec), alone, "availability")
	mustSay(t, fmt.Sprint(result.Notes), "A shorter run may exist")

	// With a bound on the count, every state can be looked at.
	spec.Bounds = map[string]func(model.Node, int) bool{"tries": func(_ model.Node, tries int) bool { return tries < 3 }}
	for _, full := range []bool{false, true} {
		config := checker.Config{Scope: alone, Properties: []string{"availability"}, Full: full}
		if got := outcomes(check(t, model.Define("bounded", spec), config))["availability"]; got != "1" {
			t.Errorf("full %v: %s", full, got)
		}
	}
}
