package checker_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/checker/checktest"
	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// drifting subjects have unbounded requests, and clocks that tick up to three times in one handler.
var drifting = rapid.Custom(func(t *rapid.T) subject {
	s := subject{scope: drawScope(t)}
	s.scope.Nodes = 2
	s.scope.Duplicate = 0
	s.program = new(drawProgram(t, s.scope.Nodes))
	s.program.Actions /= 2
	if oneIn(t, 4, "time") {
		s.addTime(t)
	} else if oneIn(t, 2, "faultless") { // Only then does fifo-fairness apply.
		s.scope = schedules.Scope(scope.Scope(s.scope).WithoutFaults())
	}
	s.addTicks(t)
	s.program.eachRule(func(r *rule, _ int) { r.Panic = false })
	s.algorithm = s.program.algorithm()
	return s
})

// grow searches until the graph is complete, has a model error, or meets its limit.
func (s subject) grow(t *rapid.T, prepared tables.Options, options successor.Options, most int64) *graph.Graph {
	within, system, err := machine.Of(s.algorithm).Resolve(scope.Scope(s.scope))
	if err != nil {
		t.Fatal(err)
	}
	options.StopRunaway = true
	defer machine.SpareGuards()()
	space, first, _ := successor.New(tables.New(system, within, prepared), within, options)
	g := graph.New(space, first, graph.Limits{Workers: 1, MaxStates: most, Memory: math.MaxInt64})
	t.Cleanup(g.Close)
	for err == nil && !g.Complete() && g.Seen&successor.ModelError == 0 {
		_, err = g.Advance(context.Background(), nil)
	}
	return g
}

// cappedKey describes a state with its gaps capped. It shares no code with the search's own capping.
func cappedKey(g *graph.Graph, index uint32, gap int64) string {
	view := successor.View{Space: g.Space, State: g.At(index)}
	var data []value.Value
	key := ""
	for node := range g.Scope.Nodes {
		local := view.Local(node)
		data, key = append(data, local.Vars), key+fmt.Sprint(local.Waiting, local.Inside)
		for to := range g.Scope.Nodes {
			data, key = append(data, view.Link(node, to)...), key+fmt.Sprint(len(view.Link(node, to)), " ")
		}
	}
	var times []int64
	for _, v := range data {
		times = slices.AppendSeq(times, v.Times())
	}
	slices.Sort(times)
	capped := map[int64]int64{}
	for i, time := range times {
		if order := (time + 1<<43) >> 44; i == 0 || (times[i-1]+1<<43)>>44 != order {
			capped[time] = order << 44
		} else {
			capped[time] = capped[times[i-1]] + min(time-times[i-1], gap)
		}
	}
	for _, v := range data {
		key += string(v.Retime(func(time int64) int64 { return capped[time] }))
	}
	return key
}

func TestCappedGapsLoseNoState(t *testing.T) {
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		s := drifting.Draw(t, "subject")
		gap, reduce := 1+evenly(t, 2, "gap"), oneIn(t, 2, "reduce") && s.scope.MaxDelay == 0
		capped := s.grow(t, tables.Options{Capped: true, OrderPerNode: s.program.Apart}, successor.Options{Gap: gap, Reduce: reduce}, 1000)
		if !capped.Complete() || capped.Seen&successor.ModelError != 0 {
			return
		}
		kept := map[string]bool{}
		for index := range uint32(capped.States()) {
			kept[cappedKey(capped, index, int64(gap))] = true
		}
		exact := s.grow(t, tables.Options{OrderPerNode: s.program.Apart}, successor.Options{Reduce: reduce}, 1000)
		for index := range uint32(exact.States()) {
			if !kept[cappedKey(exact, index, int64(gap))] {
				t.Fatalf("with a cap of %d, a state at depth %d is lost", gap, exact.DepthOf(index))
			}
		}
		if !exact.Complete() {
			seen[fmt.Sprint("endless, gap ", gap, ", reduced ", reduce)]++
			seen[fmt.Sprint("apart ", s.program.Apart)]++
		}
	})
	seen.require(t, "endless, gap 1, reduced false", "endless, gap 1, reduced true", "endless, gap 2, reduced false", "endless, gap 2, reduced true",
		"apart true", "apart false")
}

// The exact graph has no end, so its search can only find violations. Capped gaps must not hide one.
func TestCappedGapsHideNoViolation(t *testing.T) {
	slow.Skip(t, "it searches each endless graph many times")
	defer checker.SetDriftStates(0)()
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		s := drifting.Draw(t, "subject")
		limits := checker.Limits{MaxStates: 400}
		// A graph with capped gaps does not decide availability.
		kept := slices.DeleteFunc(s.properties(), func(name string) bool { return name == "availability" })
		capped := s.check(t, checker.Config{Properties: kept, Limits: limits})
		if !slices.ContainsFunc(capped.Properties, func(r checker.Result) bool { return strings.Contains(r.Reduction, "gaps") }) {
			return
		}
		exact := s.check(t, checker.Config{Properties: kept, Full: true, Limits: limits})
		for _, result := range capped.Properties {
			want, got := outcomes(exact)[result.Name], outcomes(capped)[result.Name]
			unproven := result.Verdict == checker.Inconclusive || result.Verdict == checker.Violated && (got == "violated" || want == "violated")
			if want != "inconclusive" && want != got && !unproven {
				t.Fatalf("%s: the exact search gives %s, and capped gaps give %s", result.Name, want, got)
			}
			if want == "inconclusive" {
				kind := strings.NewReplacer("fifo-fairness", "a history", "fencing", "a history").Replace(result.Name)
				seen[kind+" "+string(result.Verdict)]++
			}
		}
	})
	seen.require(t, "mutex holds", "no-deadlock holds", "no-starvation violated", "a history holds", "tripwire holds")
}

// newestFirst is a coordinator that stamps each request, and serves the newest.
func newestFirst() model.Algorithm {
	type desk struct {
		Clock model.Clock
		Queue []model.Priority
		Busy  bool
	}
	spec := inert[desk]()
	spec.Request, spec.Exit = sending[desk](0, "ask"), sending[desk](0, "done")
	spec.Receive = func(_ model.Node, s desk, from model.NodeID, m string) (_ desk, out effects) {
		switch m {
		case "ask":
			s.Clock.Tick()
			s.Queue = append(s.Queue, model.Priority{Time: s.Clock.Now(), Node: from})
		case "done":
			s.Busy = false
		case "grant":
			out.Enter()
		}
		if last := len(s.Queue) - 1; last >= 0 && !s.Busy {
			out.Send(s.Queue[last].Node, "grant")
			s.Queue, s.Busy = s.Queue[:last], true
		}
		return s, out
	}
	return model.Define("newest-first", spec)
}

func TestExploreStarvationWhoseGapGrows(t *testing.T) {
	result := checktest.Violates(t, newestFirst(), schedules.Scope{}, "no-starvation")
	var story strings.Builder
	if err := schedules.Show(&story, newestFirst(), result.Counterexample.Trace, schedules.ShowOptions{}); err != nil {
		t.Fatal(err)
	}
	mustSay(t, strings.Join(strings.Fields(story.String()), " "), "starves", "grows on each round")
}

func TestExploreAnyNumberOfRequestsWithCappedGaps(t *testing.T) {
	defer checker.WithoutPairs()()
	for name, within := range map[string]schedules.Scope{
		"singhal": forEver(quickOr(2, 3)), "carvalho-roucairol": forEver(quickOr(2, 3)), "lamport-tla": forEver(2),
	} {
		for _, result := range checktest.Holds(t, builtIn(t, name), within, "mutex", "no-deadlock", "no-starvation").Properties {
			mustSay(t, result.Reduction, "gaps between times capped at 2")
		}
	}
}

func TestExploreAnyNumberOfRequestsOfALease(t *testing.T) {
	checktest.Holds(t, builtIn(t, "lease"), schedules.Scope{Requests: schedules.Unbounded, MaxDelay: 1}, "mutex", "fencing")
	flooded := checkScope(t, builtIn(t, "lease"), schedules.Scope{Requests: schedules.Unbounded}, "mutex").Properties[0]
	mustSay(t, string(flooded.Verdict)+flooded.Reason, "inconclusive", "retries", "max-delay")
}
