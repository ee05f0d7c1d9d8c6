package algos_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// verdicts has, by property, "holds" or the like, or the length of the shortest run that breaks it, as in "6 steps".
type verdicts map[string]string

var twoNodes = schedules.Scope{Nodes: 2}

// These searches are too small to gain from a second worker, which would only repeat the first one's calls.
var oneWorker = checker.Limits{Workers: 1}

func builtIn(t *testing.T, name string) model.Algorithm {
	t.Helper()
	algorithm, ok := algos.Lookup(name)
	if !ok {
		t.Fatalf("no algorithm is called %q", name)
	}
	return algorithm
}

func with(t *testing.T, algorithm model.Algorithm, settings map[string]string) model.Algorithm {
	t.Helper()
	algorithm, err := algorithm.With(settings)
	if err != nil {
		t.Fatal(err)
	}
	return algorithm
}

// expect checks the properties that want names, and under -v logs the story of each violation. One that does not apply
// can only be checked by asking for all.
func expect(t *testing.T, algorithm model.Algorithm, scope schedules.Scope, want verdicts) checker.Report {
	t.Helper()
	config := checker.Config{Scope: scope, Limits: oneWorker}
	if !slices.Contains(slices.Collect(maps.Values(want)), string(checker.NotApplicable)) {
		config.Properties = slices.Sorted(maps.Keys(want))
	}
	report, err := checker.Check(t.Context(), algorithm, config)
	if err != nil {
		t.Fatal(err)
	}
	if report.ModelError != nil {
		t.Fatalf("%s on %v: %s", algorithm.Name(), scope, story(t, algorithm, report.ModelError.Trace))
	}
	got := verdicts{}
	for property := range want {
		result := report.Property(property)
		got[property] = verdict(result)
		wanted := testing.Verbose() || got[property] != want[property]
		if result.Counterexample != nil && wanted {
			t.Log(story(t, algorithm, result.Counterexample.Trace))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s %v on %v (-want +got):\n%s", algorithm.Name(), algorithm.Settings(), scope, diff)
	}
	return report
}

func verdict(result checker.Result) string {
	if result.Counterexample == nil {
		return string(result.Verdict)
	}
	trace := result.Counterexample.Trace
	if trace.LoopStart == 0 {
		return strconv.Itoa(len(trace.Steps)) + " steps"
	}
	return "loop"
}

func story(t *testing.T, algorithm model.Algorithm, trace schedules.Trace) string {
	t.Helper()
	var text strings.Builder
	if err := schedules.Show(&text, algorithm, trace, schedules.ShowOptions{}); err != nil {
		t.Fatal(err)
	}
	return "\n" + text.String()
}

func cost(t *testing.T, algorithm model.Algorithm, scope schedules.Scope) checker.CostReport {
	t.Helper()
	report, err := checker.Cost(t.Context(), algorithm, scope, oneWorker)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// expectCost checks the best and the worst messages per entry: "2 to 4", or "3" if they are equal.
func expectCost(t *testing.T, algorithm model.Algorithm, scope schedules.Scope, want string) {
	t.Helper()
	report := cost(t, algorithm, scope)
	got := report.Best.String()
	if report.Worst != report.Best {
		got += " to " + report.Worst.String()
	}
	if got != want {
		t.Errorf("%s on %v costs %s, want %s", algorithm.Name(), scope, got, want)
	}
}

// askers gives one request to each of the listed nodes, and none to the rest.
func askers(nodes int, ids ...int) []int {
	requests := make([]int, nodes)
	for _, id := range ids {
		requests[id] = 1
	}
	return requests
}
