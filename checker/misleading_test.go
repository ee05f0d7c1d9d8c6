package checker_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/algos/central"
	"github.com/turnstile-mc/turnstile/algos/ricartagrawala"
	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// These tests are about verdicts that would be true to the letter, and would still mislead.

type counted struct {
	raState
	Count int
}

// forgetful is Ricart–Agrawala with an Exit that does nothing, so it deadlocks, and an action that counts up to a bound.
func forgetful(optional bool) model.Algorithm {
	base := ricartagrawala.Spec()
	return model.Define("forgetful", model.Spec[counted, raMessage]{
		Init: func(model.Node) (s counted, out model.Effects[raMessage]) { return s, out },
		Request: func(n model.Node, s counted) (_ counted, out model.Effects[raMessage]) {
			s.raState, out = base.Request(n, s.raState)
			return s, out
		},
		Receive: func(n model.Node, s counted, from model.NodeID, m raMessage) (_ counted, out model.Effects[raMessage]) {
			s.raState, out = base.Receive(n, s.raState, from, m)
			return s, out
		},
		Exit: func(_ model.Node, s counted) (_ counted, out model.Effects[raMessage]) { return s, out },
		Actions: func(model.Node, counted) []model.Action[counted, raMessage] {
			return []model.Action[counted, raMessage]{{Name: "count", Optional: optional,
				Do: func(_ model.Node, s counted) (_ counted, out model.Effects[raMessage]) {
					s.Count++
					return s, out
				}}}
		},
		Bounds: map[string]func(model.Node, counted) bool{"few": func(_ model.Node, s counted) bool { return s.Count <= 1 }},
		Reachable: map[string]func(model.View[counted, raMessage]) bool{
			"one": func(v model.View[counted, raMessage]) bool { return v.Vars(0).Count == 1 },
			"two": func(v model.View[counted, raMessage]) bool { return v.Vars(0).Count == 2 },
		},
	})
}

func TestABoundHidesNoDeadlock(t *testing.T) {
	for _, config := range []checker.Config{{Scope: schedules.Scope{Nodes: 2}}, {Scope: schedules.Scope{Nodes: 2}, Full: true}, {RungStates: 500}} {
		config.Properties = []string{"no-deadlock"}
		result := check(t, forgetful(false), config).Properties[0]
		if result.Verdict != checker.Inconclusive || result.Counterexample == nil || !result.Counterexample.Shortest {
			t.Fatalf("%+v", result)
		}
		mustSay(t, result.Reason, `"few"`)
		if result := check(t, forgetful(true), config).Properties[0]; result.Verdict != checker.Violated {
			t.Errorf("with an optional action, no-deadlock is %s", result.Verdict)
		}
	}
}

func TestAStateBeyondABoundIsNotUnreachable(t *testing.T) {
	for _, scope := range []schedules.Scope{{Nodes: 2}, {}} {
		report := check(t, forgetful(false), checker.Config{Scope: scope, Properties: []string{"one", "two"}, RungStates: 500})
		if diff := cmp.Diff(map[string]string{"one": "holds", "two": "inconclusive"}, outcomes(report)); diff != "" {
			t.Error(diff)
		}
	}
	spec := ricartagrawala.Spec()
	spec.Reachable = map[string]func(model.View[raState, raMessage]) bool{
		"late": func(v model.View[raState, raMessage]) bool { return v.Vars(0).Clock.String() == "3" },
	}
	for maxClock, want := range map[int]checker.Verdict{2: checker.Inconclusive, 3: checker.Holds} {
		scope := schedules.Scope{Nodes: 2, Requests: 2, MaxClock: maxClock}
		if got := checkScope(t, model.Define("late", spec), scope, "late").Properties[0]; got.Verdict != want {
			t.Errorf("up to clock %d: %+v", maxClock, got)
		}
	}
}

// hoarder is a coordinator that logs every request, so its graph has no end with unbounded requests.
func hoarder(entry func(from model.NodeID) string) model.Algorithm {
	type desk struct {
		Queue []model.NodeID
		Log   []string
	}
	spec := inert[desk]()
	spec.Request, spec.Exit = sending[desk](0, "ask"), sending[desk](0, "done")
	spec.Receive = func(_ model.Node, s desk, from model.NodeID, m string) (_ desk, out effects) {
		switch m {
		case "grant":
			out.Enter()
			return s, out
		case "ask":
			if s.Queue, s.Log = append(s.Queue, from), append(s.Log, entry(from)); len(s.Queue) > 1 {
				return s, out
			}
		default:
			s.Queue = s.Queue[1:]
		}
		if len(s.Queue) > 0 {
			out.Send(s.Queue[0], "grant")
		}
		return s, out
	}
	return model.Define("hoarder", spec)
}

func TestTheLadderNamesTheRungsThatItGaveUp(t *testing.T) {
	algorithm := hoarder(func(from model.NodeID) string { return fmt.Sprint(from) })
	result := check(t, algorithm, checker.Config{Properties: []string{"mutex"}, RungStates: 2000}).Properties[0]
	at := slices.IndexFunc(result.Unfinished, func(u checker.Unfinished) bool { return u.Scope.Nodes == 2 && u.Scope.Requests == schedules.Unbounded })
	if result.Verdict != checker.Holds || at < 0 {
		t.Fatalf("%+v", result)
	}
	mustSay(t, fmt.Sprint(result.Unfinished[at].Growing), "the variable Log")
}

func TestTheLadderGivesUpSoonOnLargeStates(t *testing.T) {
	algorithm := hoarder(func(model.NodeID) string { return strings.Repeat("x", 2000) })
	for _, search := range checkScope(t, algorithm, schedules.Scope{}, "mutex").Scopes {
		if search.Scope.Requests == schedules.Unbounded {
			if !search.GaveUp || search.Cause != checker.WorkLimit || search.States > 10_000 {
				t.Errorf("%+v", search)
			}
			mustSay(t, search.Stopped, "the size of one node's variables")
		}
	}
}

func TestTheLadderLeavesOutSizesThatAreRefused(t *testing.T) {
	spec := central.Spec()
	spec.Accepts = func(topology model.Topology) error {
		if topology.Size() != 3 {
			return errors.New("it takes three")
		}
		return nil
	}
	report := checkScope(t, model.Define("trio", spec), schedules.Scope{Topology: "line"}, "mutex")
	if report.Properties[0].Verdict != checker.Holds || len(report.Scopes) != 3 {
		t.Errorf("%+v", report)
	}
	mustSay(t, fmt.Sprint(report.Notes), "left out 2 nodes", "left out 4 nodes", "it takes three")
}

func TestAnIdleClockIsNamedAsTheCause(t *testing.T) {
	spec := inert[model.Clock]()
	spec.Request = func(_ model.Node, clock model.Clock) (_ model.Clock, out effects) {
		clock.Tick()
		out.Enter()
		return clock, out
	}
	report := check(t, model.Define("ticker", spec), checker.Config{Scope: forEver(2), Properties: []string{"no-deadlock"}, Full: true})
	mustSay(t, report.Properties[0].Reason, "ticked but never sent or compared")
}

func TestUnusedPartsOfAScopeAreWarnedOf(t *testing.T) {
	loner := inert[bool]()
	loner.Request = func(_ model.Node, s bool) (_ bool, out effects) {
		out.Enter()
		return s, out
	}
	for _, c := range []struct {
		algorithm model.Algorithm
		scope     schedules.Scope
		want      string
	}{
		{builtIn(t, "lamport"), schedules.Scope{Nodes: 2, Pipeline: 2, Network: schedules.Reorder}, "No run used pipeline 2"},
		{builtIn(t, "lamport"), schedules.Scope{PerNode: []int{2, 0}, Pipeline: 2}, ""},
		{builtIn(t, "endless-traversal"), schedules.Scope{Nodes: 2, Network: schedules.Reorder}, "No run used reordering"},
		{model.Define("loner", loner), schedules.Scope{Nodes: 2, Lose: 1}, "No run could spend the budget lose 1"},
		{model.Define("loner", loner), schedules.Scope{Nodes: 2, Crash: 3}, "more than 2 of the budget crash 3"},
		{model.Define("loner", loner), schedules.Scope{Crash: 3}, ""}, // The rung with 3 nodes spends it.
	} {
		report := checkScope(t, c.algorithm, c.scope, "no-deadlock")
		if c.want == "" && report.Warnings != nil || c.want != "" && len(report.Warnings) != 1 {
			t.Errorf("%v: %q", c.scope, report.Warnings)
		}
		mustSay(t, fmt.Sprint(report.Properties[0].Notes), c.want)
	}
}

func TestTooFewClientsToBreakMutexIsAWarning(t *testing.T) {
	for _, c := range []struct {
		name  string
		nodes int
		warns bool
	}{{"lease", 2, true}, {"lease", 3, false}, {"raymond-k", 2, true}, {"raymond-k", 3, false}, {"ricart-agrawala-rw", 2, false}} {
		notes := checkScope(t, builtIn(t, c.name), schedules.Scope{Nodes: c.nodes}, "mutex").Properties[0].Notes
		if strings.Contains(fmt.Sprint(notes), "No run could break mutex") != c.warns {
			t.Errorf("%s on %d nodes: %q", c.name, c.nodes, notes)
		}
	}
}

func TestLimitsCountTheTablesValues(t *testing.T) {
	limit, peak := memory.InUse()+64<<20, atomic.Int64{}
	algorithm := hoarder(func(model.NodeID) string {
		peak.Store(max(peak.Load(), memory.InUse()))
		return strings.Repeat("x", 20_000)
	})
	config := checker.Config{Scope: forEver(3), Properties: []string{"mutex"}, Limits: checker.Limits{MaxMemory: limit}}
	if search := check(t, algorithm, config).Scopes[0]; search.Cause != checker.MemoryLimit || peak.Load() > limit+limit/4 {
		t.Errorf("with a limit of %d MiB, the peak was %d MiB: %+v", limit>>20, peak.Load()>>20, search)
	}
}

func TestLimitsAreHeededWithinABatch(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var late atomic.Int64
	spec := inert[bool]()
	spec.Request = func(_ model.Node, s bool) (_ bool, out effects) {
		late.Add(1)
		interrupt()
		return s, out
	}
	report, err := checker.Check(ctx, model.Define("wide", spec), checker.Config{Scope: schedules.Scope{Nodes: 200}})
	// One answer takes a few dozen calls, and the first state has 200 requests to ask about.
	if err != nil || report.Scopes[0].Cause != checker.Interrupt || late.Load() > 100 {
		t.Errorf("%d calls followed the interrupt: %+v, %v", late.Load(), report.Scopes, err)
	}
}

func TestLimitsEndASearchAtTheFirstHang(t *testing.T) {
	defer machine.ShortenPatience()()
	release := make(chan struct{})
	defer close(release)
	var hangs atomic.Int64
	hang := func() {
		hangs.Add(1)
		<-release
	}
	handler, invariant := ricartagrawala.Spec(), ricartagrawala.Spec()
	handler.Exit = func(_ model.Node, s raState) (_ raState, out model.Effects[raMessage]) {
		hang()
		return s, out
	}
	invariant.Invariants = map[string]func(model.View[raState, raMessage]) error{"slow": func(v model.View[raState, raMessage]) error {
		if len(slices.Collect(v.InFlight())) > 4 {
			hang()
			return errors.New("too late to count")
		}
		return nil
	}}
	for name, spec := range map[string]model.Spec[raState, raMessage]{"Exit": handler, "slow": invariant} {
		hangs.Store(0)
		report := check(t, model.Define("hangs", spec), checker.Config{Scope: schedules.Scope{Nodes: 3}, Limits: checker.Limits{Workers: 1}})
		if report.ModelError == nil || hangs.Load() > 2 {
			t.Fatalf("after %d hangs: %+v", hangs.Load(), report)
		}
		mustSay(t, report.ModelError.Reason, name)
	}
}
