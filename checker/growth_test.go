package checker_test

import (
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/checker/checktest"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// These tests are about what a search that was stopped says was still growing.

func stoppedAt(t *testing.T, states int64, algorithm model.Algorithm, within schedules.Scope) string {
	t.Helper()
	config := checker.Config{Scope: within, Properties: []string{"no-deadlock"}, Limits: checker.Limits{MaxStates: states}}
	result := check(t, algorithm, config).Properties[0]
	if result.Verdict != checker.Inconclusive {
		t.Fatalf("%+v", result)
	}
	return result.Reason
}

func TestACounterThatGrowsIsNamed(t *testing.T) {
	type state struct {
		Backoff struct{ Retries int }
		Asked   bool
	}
	spec := inert[state]()
	spec.Request = sending[state](0, "try")
	spec.Receive = func(_ model.Node, s state, from model.NodeID, m string) (_ state, out effects) {
		s.Asked = true
		if m == "try" {
			out.Send(from, "busy")
		} else {
			s.Backoff.Retries++
			out.Send(from, "try")
		}
		return s, out
	}
	for _, within := range []schedules.Scope{{PerNode: []int{0, 1}}, {Nodes: 3}, forEver(2)} {
		mustSay(t, stoppedAt(t, 20_000, model.Define("retrier", spec), within), "the variable Backoff, which has counted to", "Spec.Bounds")
	}
}

func TestALinkThatHeartbeatsFillNeedsMaxDelay(t *testing.T) {
	spec := inert[bool]()
	spec.Request = func(_ model.Node, s bool) (_ bool, out effects) {
		out.Refuse()
		return s, out
	}
	spec.Timeout = func(n model.Node, s bool, timer string) (_ bool, out effects) {
		if timer == "beat" {
			out.SendAll(n.Peers(), "alive")
			out.SetTimer("beat", 1)
		}
		return s, out
	}
	spec.Init = func(n model.Node) (bool, effects) { return spec.Timeout(n, false, "beat") }
	spec.Receive = func(_ model.Node, s bool, _ model.NodeID, _ string) (_ bool, out effects) {
		out.SetTimer("silence", 2)
		return s, out
	}
	beating := model.Define("beating", spec)
	for _, within := range []schedules.Scope{{Nodes: 2}, {Nodes: 3}, {Nodes: 5}} {
		mustSay(t, stoppedAt(t, 2000, beating, within), `the links out of node 0, whose timer "beat"`, "set max-delay")
	}
	if reason := stoppedAt(t, 2000, beating, forEver(2)); strings.Count(reason, "set max-delay") != 1 {
		t.Error(reason)
	}
	checktest.Holds(t, beating, schedules.Scope{Nodes: 2, MaxDelay: 1}, "no-deadlock")
}

func TestAGraphThatIsOnlyLargeGetsNoHint(t *testing.T) {
	for name, within := range map[string]schedules.Scope{"ricart-agrawala": {Nodes: 5}, "lease": {Nodes: 4, Requests: 2}} {
		if reason := stoppedAt(t, 3000, builtIn(t, name), within); strings.Contains(reason, "Still growing") {
			t.Errorf("%s: %s", name, reason)
		}
	}
}

// The times of two separate orders lie trillions apart, which is no lag.
func TestCappedGapsShowNoLag(t *testing.T) {
	defer checker.OnlyMethod("glued, gaps of 2")()
	reason := stoppedAt(t, 2000, builtIn(t, "lease-election"), forEver(3))
	mustSay(t, reason, "Still growing")
	if strings.Contains(reason, "lag") {
		t.Error(reason)
	}
}
