package checker_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A tally counts the kinds of case that a random test has met, so that it can show that it met them all.
type tally map[string]int

func (seen tally) require(t *testing.T, kinds ...string) {
	t.Helper()
	if checks, _ := strconv.Atoi(flag.Lookup("rapid.checks").Value.String()); checks < thorough {
		return
	}
	rare := slices.DeleteFunc(kinds, func(kind string) bool { return seen[kind] >= 3 })
	if len(rare) > 0 && !t.Failed() {
		t.Errorf("too few cases were of the kinds %q, among %v", rare, seen)
	}
}

func (s subject) check(t *rapid.T, config checker.Config) checker.Report {
	defer machine.SpareGuards()()
	defer checker.SetWayStates(3000)()
	config.Scope = s.scope
	// No sound search comes near these. One with a broken reduction may have no end.
	config.MaxMemory = 1 << 30
	config.Timeout = time.Minute
	report, err := checker.Check(context.Background(), s.algorithm, config)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// properties lists those that apply to the subject, whether it promises them or not.
func (s subject) properties() []string {
	definition := machine.Of(s.algorithm)
	return property.Names(slices.DeleteFunc(property.All(definition), func(p property.Property) bool {
		return p.Inapplicable(definition, scope.Scope(s.scope)) != ""
	}))
}

// outcomes gives each verdict as expected.tsv has it, with a length in place of "violated" where that is the shortest.
func outcomes(report checker.Report) map[string]string {
	all := map[string]string{}
	for _, result := range report.Properties {
		all[result.Name] = string(result.Verdict)
		if result.Verdict == checker.Violated && result.Counterexample != nil && result.Counterexample.Shortest {
			all[result.Name] = fmt.Sprint(len(result.Counterexample.Trace.Steps))
		}
	}
	if report.ModelError != nil {
		all["model-error"] = fmt.Sprint(len(report.ModelError.Trace.Steps))
	}
	return all
}

func (n *naive) outcome(property string, seen tally) string {
	if steps, violated := n.shortest[property]; violated {
		return fmt.Sprint(steps)
	}
	if property == "availability" && !n.refused {
		return string(checker.NotApplicable)
	}
	if property == "availability" && n.cuts > 0 {
		return "inconclusive"
	}
	if reached, toReach := n.reached[property]; toReach && !reached && n.cuts > 0 {
		return "inconclusive"
	} else if toReach && !reached {
		return "violated"
	}
	if property == "no-deadlock" && n.stalled {
		seen["stalled"]++
		return "inconclusive"
	}
	if property != "no-starvation" {
		return "holds"
	}
	switch onAny, onFair := n.starves(); {
	case onFair:
		return "violated"
	case n.cuts > 0:
		return "inconclusive"
	case onAny:
		seen["only unfair cycles"]++
	}
	return "holds"
}

// searchFurther makes the search that a property needs of its own, if any, and reports whether that gave an answer.
func (n *naive) searchFurther(property string) bool {
	switch property {
	case "fifo-fairness", "fencing":
		return n.searchHistories(property)
	case "handover":
		return n.searchIdleness()
	case "availability":
		_, fails := n.shortest["model-error"]
		return !fails && (!n.refused || n.searchWaysIn())
	}
	return true
}

func TestSearchAgreesWithNaiveSearch(t *testing.T) {
	seen := tally{}
	checkSubjects(t, func(t *rapid.T, s subject) {
		scope, err := s.scope.Resolve(s.algorithm)
		if err != nil {
			t.Fatal(err)
		}
		properties := s.properties()
		n, err := newNaive(s.algorithm, scope)
		if err != nil {
			t.Fatal(err)
		}
		if !n.search(500, properties) {
			return
		}
		properties = slices.DeleteFunc(properties, func(name string) bool { return !n.searchFurther(name) })
		report := s.check(t, checker.Config{Properties: properties, Full: true})
		want, got := map[string]string{}, outcomes(report)
		for _, property := range properties {
			want[property] = n.outcome(property, seen)
		}
		if steps, fails := n.shortest["model-error"]; fails {
			seen["model error"]++
			want["model-error"] = fmt.Sprint(steps)
			for _, property := range properties {
				if got[property] == "inconclusive" || want[property] == "holds" {
					want[property] = "inconclusive"
				}
			}
		} else {
			compareCounts(t, n, report.Scopes[0].Graph)
			compareCost(t, n, s, seen)
			if diff := cmp.Diff(want, outcomes(s.check(t, checker.Config{Properties: properties}))); diff != "" {
				t.Fatalf("with early stops (-naive +fast):\n%s", diff)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("-naive +fast:\n%s", diff)
		}
		seen.add(scope, want, n.entered)
		if n.shortest["availability"] > 2 {
			seen["a late lockout"]++
		}
		for kind := range n.kinds {
			seen["step "+kind]++
		}
	})
	for _, about := range scope.Kinds {
		seen.require(t, "step "+string(about.Kind))
	}
	for _, p := range property.BuiltIn() {
		seen.require(t, p.Name+" holds", p.Name+map[bool]string{false: " steps", true: " violated"}[p.Lassos])
	}
	seen.require(t, "no-starvation inconclusive", "only unfair cycles", "stalled", "max-delay", "tripwire holds", "tripwire steps", "model error",
		"fifo", "reorder", "unbounded", "pipeline", "lose", "duplicate", "crash", "cost unbounded", "cost exact", "cost none",
		"partition", "step lossy crash", "step lossy restart", "availability not-applicable", "a late lockout")
}

// add counts only the cases in which some node enters.
func (seen tally) add(scope schedules.Scope, verdicts map[string]string, entered bool) {
	if !entered {
		return
	}
	for property, verdict := range verdicts {
		if verdict[0] <= '9' {
			verdict = "steps"
		}
		seen[property+" "+verdict]++
	}
	for kind, is := range map[string]bool{
		string(scope.Network): true, "unbounded": scope.Requests == schedules.Unbounded, "pipeline": scope.Pipeline > 1,
		"max-delay": scope.MaxDelay > 0, "lose": scope.Lose > 0, "duplicate": scope.Duplicate > 0, "crash": scope.Crash > 0,
		"restart": scope.Restart > 0, "partition": scope.Partition,
	} {
		if is {
			seen[kind]++
		}
	}
}

func compareCounts(t *rapid.T, n *naive, got checker.Graph) {
	want := checker.Graph{States: int64(len(n.states)), Cut: int64(n.cuts), Depth: got.Depth, Complete: true}
	for _, state := range n.states {
		want.Transitions += int64(len(state.edges))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-naive +fast:\n%s", diff)
	}
}

func compareCost(t *rapid.T, n *naive, s subject, seen tally) {
	if n.scope.Requests == schedules.Unbounded || n.scope.Faulty() {
		return
	}
	defer machine.SpareGuards()()
	report, err := checker.Cost(context.Background(), s.algorithm, s.scope, checker.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	if worst, best := n.cost(); worst != report.Worst.String() || best != report.Best.String() {
		t.Fatalf("the worst and best costs are %v and %v, and the naive search finds %s and %s", report.Worst, report.Best, worst, best)
	}
	seen["cost "+string(report.Worst.Kind)]++
}

// gist is what a reduction must keep of a result: the verdict, the run, and the notes but for how many steps were cut.
func gist(t rapid.TB, result checker.Result) []string {
	parts := []string{string(result.Verdict)}
	for _, note := range result.Notes {
		note, _, _ = strings.Cut(note, "which cut")
		parts = append(parts, note)
	}
	if result.Counterexample != nil {
		parts = append(parts, traceFile(t, result.Counterexample.Trace))
	}
	return parts
}

func traceFile(t rapid.TB, trace schedules.Trace) string {
	content, err := json.Marshal(trace)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// findings is all of a report that must not depend on the workers.
func findings(t rapid.TB, report checker.Report) (parts []string) {
	for _, search := range report.Scopes {
		parts = append(parts, fmt.Sprint(search.Scope, search.Graph, search.Reduced, search.Stopped))
	}
	for _, result := range report.Properties {
		parts = append(parts, gist(t, result)...)
	}
	if report.ModelError != nil {
		parts = append(parts, traceFile(t, report.ModelError.Trace))
	}
	return parts
}

func TestWorkersChangeNothing(t *testing.T) {
	seen := tally{}
	rapid.Check(t, func(t *rapid.T) {
		s := subjects.Draw(t, "subject")
		if !oneIn(t, 4, "tried") {
			return
		}
		config := checker.Config{Full: oneIn(t, 2, "full"), Limits: smallEnough}
		if oneIn(t, 3, "reduced") {
			config.Properties = []string{"mutex", "no-deadlock"}
		}
		config.Workers = 1
		alone := s.check(t, config)
		for _, config.Workers = range []int{2, 8} {
			if diff := cmp.Diff(findings(t, alone), findings(t, s.check(t, config))); diff != "" {
				t.Fatalf("-1 worker +%d workers:\n%s", config.Workers, diff)
			}
		}
		if search := alone.Scopes[0]; search.Stopped != "" {
			seen["stopped"]++
		} else if search.States > 1000 {
			seen["wide enough to share"]++
		}
	})
	seen.require(t, "stopped", "wide enough to share")
}
