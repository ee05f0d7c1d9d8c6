package checker_test

import (
	"testing"

	"github.com/turnstile-mc/turnstile/checker/checktest"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// These figures come from a separate, plain explorer, like those in the tables of expected results.
func TestExploreHandoverCountsMessageHops(t *testing.T) {
	for _, c := range []struct {
		maxIdle, crash int
		want           string
	}{{1, 0, "5"}, {2, 0, "10"}, {3, 0, "holds"}, {3, 1, "12"}} {
		within := schedules.Scope{Nodes: 3, MaxDelay: 1, MaxIdle: c.maxIdle, Crash: c.crash}
		if got := outcomes(checkScope(t, builtIn(t, "ricart-agrawala-tolerant"), within, "handover"))["handover"]; got != c.want {
			t.Errorf("%v: got %s, not %s", within, got, c.want)
		}
	}
}

// poller is a lock on one key. A client that loses reads the key, to learn how long to sleep before it tries again. If
// the key has been released meanwhile, it finds a blank, and sleeps for so many ticks.
func poller(sleepOnBlank int) model.Algorithm {
	spec := inert[bool]()
	spec.Servers = 1
	spec.Request = sending[bool](0, "set")
	spec.Exit = sending[bool](0, "delete")
	spec.Timeout = func(n model.Node, s bool, _ string) (bool, effects) { return spec.Request(n, s) }
	spec.Receive = func(_ model.Node, held bool, from model.NodeID, m string) (_ bool, out effects) {
		switch m {
		case "set":
			out.Send(from, map[bool]string{false: "yours", true: "taken"}[held])
			held = true
		case "get":
			out.Send(from, map[bool]string{false: "blank", true: "held"}[held])
		case "delete":
			held = false
		case "yours":
			out.Enter()
		case "taken":
			out.Send(from, "get")
		case "held":
			out.SetTimer("sleep", 1)
		case "blank":
			out.SetTimer("sleep", sleepOnBlank)
		}
		return held, out
	}
	return model.Define("poller", spec)
}

func TestExploreALongSleepStarvesNobodyButIdlesTheLock(t *testing.T) {
	within := schedules.Scope{Nodes: 3, MaxDelay: 1, MaxIdle: 10}
	checktest.Holds(t, poller(8), within, "mutex", "no-deadlock", "no-starvation")
	checktest.Violates(t, poller(8), within, "handover")
	checktest.Holds(t, poller(1), within, "handover")
}

func TestConditionsOfHandover(t *testing.T) {
	within := schedules.Scope{PerNode: []int{3, 0}, MaxDelay: 1, MaxIdle: 1}
	waits := func(n model.Node, _ gadget) bool { return n.Waiting() }
	// Each wait lasts one tick at most, and the stopwatch starts anew for the next.
	oneHop := gadgetRules{receive: enter, request: func(n model.Node, _ *gadget, out *gadgetEffects) { out.Send(n.ID(), gadgetNote{}) }}
	checktest.Holds(t, oneHop.define(), within, "handover")
	// An action takes no time, unless it changes nothing, and so is no step.
	checktest.Holds(t, gadgetRules{offers: waits, action: enter}.define(), within, "handover")
	checktest.Violates(t, gadgetRules{offers: waits}.define(), within, "handover")
	// A node that owes an action may pause.
	within.Pause = 1
	checktest.Violates(t, gadgetRules{offers: waits, action: enter}.define(), within, "handover")
}

// The stopwatch's ticks are no steps of the scope, so the run to a model error must not have one.
func TestAModelErrorIsShownWithoutTheStopwatch(t *testing.T) {
	rules := gadgetRules{request: tellOthers, receive: explode}
	report := checkScope(t, rules.define(), schedules.Scope{PerNode: []int{1, 0, 0}, MaxDelay: 1, MaxIdle: 3}, "handover")
	if got := outcomes(report); got["model-error"] != "2" || got["handover"] != "inconclusive" {
		t.Error(got)
	}
}
