package checker_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/algos/ricartagrawala"
	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/checker/checktest"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A row of a table of expected results has its cells by column, but for those that say "-".
type row map[string]string

func expectedRows(t *testing.T, table string) (rows []row) {
	file, err := os.Open("../testdata/" + table)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma = '\t'
	lines, err := reader.ReadAll()
	if err != nil || len(lines) < 2 {
		t.Fatal("the table has no rows: ", err)
	}
	for _, line := range lines[1:] {
		r := row{}
		for i, cell := range line {
			if cell != "-" {
				r[lines[0][i]] = cell
			}
		}
		rows = append(rows, r)
	}
	return rows
}

func (r row) scope(t *testing.T) schedules.Scope {
	number := func(text string) int { n, _ := strconv.Atoi(text); return n }
	s := schedules.Scope{
		Nodes: number(r["nodes"]), Requests: number(r["requests"]), Pipeline: number(r["pipeline"]),
		Network: schedules.Network(r["network"]), Topology: r["topology"], MaxClock: number(r["max-clock"]),
	}
	if r["requests"] == "unbounded" {
		s.Requests = schedules.Unbounded
	} else if s.Requests == 0 {
		for requests := range strings.SplitSeq(r["requests"], ",") {
			s.PerNode = append(s.PerNode, number(requests))
		}
	}
	for setting := range strings.FieldsFuncSeq(r["faults"], func(c rune) bool { return c == ',' }) {
		flag, text, _ := strings.Cut(setting, "=")
		field, known := scope.FieldOf(flag)
		if !known {
			t.Fatalf("no scope has the field %q", flag)
		}
		if field.Switch {
			text = "true"
		}
		if err := field.Set((*scope.Scope)(&s), text); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// agrees checks the row's verdicts on those of the properties that it has one for.
func (r row) agrees(t *testing.T, full bool, properties ...string) checker.Report {
	properties = slices.DeleteFunc(properties, func(name string) bool { return r[name] == "" })
	report := check(t, builtIn(t, r["algorithm"]), checker.Config{Scope: r.scope(t), Properties: properties, Full: full})
	want, got := map[string]string{}, outcomes(report)
	for _, name := range properties {
		if want[name] = r[name]; r[name] == "violated" && report.Property(name).Verdict == checker.Violated {
			got[name] = "violated" // in any number of steps
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("full %v (-want +got):\n%s", full, diff)
	}
	return report
}

func TestExploreExpectedResults(t *testing.T) {
	for _, r := range slices.Concat(expectedRows(t, "expected.tsv"), expectedRows(t, "expected-time.tsv")) {
		t.Run(fmt.Sprint(r["algorithm"], "/", r.scope(t)), func(t *testing.T) {
			t.Parallel()
			if states, _ := strconv.Atoi(r["states"]); states == 0 || states > 12_000 {
				slow.Skip(t, "its graph is large")
			}
			if r.agrees(t, false, "mutex", "no-deadlock", "no-starvation", "fencing"); r["states"] == "" {
				return
			}
			search := r.agrees(t, true, "mutex", "no-deadlock", "no-starvation", "fifo-fairness", "timestamp-order", "fencing", "request-sets").Scopes[0]
			if want, got := r["states"]+" "+r["transitions"], fmt.Sprint(search.States, search.Transitions); got != want || !search.Complete {
				t.Errorf("the states and transitions are %s, not %s", got, want)
			}
			if r["cost"] == "" {
				return
			}
			cost, err := checker.Cost(t.Context(), builtIn(t, r["algorithm"]), r.scope(t), checker.Limits{})
			if err != nil || cost.Worst.String() != r["cost"] {
				t.Errorf("the worst cost is %v, not %s; error: %v", cost.Worst, r["cost"], err)
			}
		})
	}
}

func TestExploreLamportNeedsFIFOLinks(t *testing.T) {
	lamport := builtIn(t, "lamport")
	report := checkScope(t, lamport, schedules.Scope{Network: schedules.Reorder}, "mutex", "no-deadlock")
	if diff := cmp.Diff(map[string]string{"mutex": "6", "no-deadlock": "8"}, outcomes(report)); diff != "" {
		t.Fatal(diff)
	}
	for _, result := range report.Properties {
		var story strings.Builder
		if err := schedules.Show(&story, lamport, result.Counterexample.Trace, schedules.ShowOptions{}); err != nil {
			t.Fatal(err)
		}
		t.Log("\n", &story)
		if result.Counterexample.Overtakings != 1 {
			t.Errorf("the run that breaks %s has %d overtakings, where one is enough", result.Name, result.Counterexample.Overtakings)
		}
	}
	for _, scope := range []schedules.Scope{{Nodes: 2, Requests: 2, Pipeline: 2}, {PerNode: []int{1, 1, quickOr(0, 1)}}, forEver(2)} {
		checktest.Holds(t, lamport, scope)
	}
}

type (
	raState   = ricartagrawala.State
	raMessage = ricartagrawala.Message
	raEffects = model.Effects[raMessage]
)

// deferringIf is Ricart–Agrawala with another rule for when a node that waits defers its reply.
func deferringIf(defers func(n model.Node, s raState, from model.NodeID, m raMessage) bool) model.Algorithm {
	spec := ricartagrawala.Spec()
	receive := spec.Receive
	spec.Receive = func(n model.Node, s raState, from model.NodeID, m raMessage) (_ raState, out raEffects) {
		if m.Kind != ricartagrawala.Request || !n.Waiting() {
			return receive(n, s, from, m)
		}
		if s.Clock.Witness(m.Time); defers(n, s, from, m) {
			s.Deferred.Add(from)
		} else {
			out.Send(from, raMessage{Kind: ricartagrawala.Reply})
		}
		return s, out
	}
	return model.Define("variant", spec)
}

var (
	bothDefer = deferringIf(func(_ model.Node, s raState, _ model.NodeID, m raMessage) bool { return !s.Ticket.After(m.Time) })
	bothReply = deferringIf(func(_ model.Node, s raState, _ model.NodeID, m raMessage) bool { return s.Ticket.Before(m.Time) })
)

func TestExploreTiesMustBeBroken(t *testing.T) {
	for want, algorithm := range map[[2]string]model.Algorithm{{"holds", "4"}: bothDefer, {"6", "holds"}: bothReply} {
		got := outcomes(checkScope(t, algorithm, schedules.Scope{Nodes: 2}, "mutex", "no-deadlock"))
		if diff := cmp.Diff(map[string]string{"mutex": want[0], "no-deadlock": want[1]}, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestExploreGivesOneTraceForAnyNumberOfWorkers(t *testing.T) {
	for name, scope := range map[string]schedules.Scope{
		"lamport":  {PerNode: quickOr([]int{2, 0, 0}, []int{2, 1, 0}), Pipeline: 2, Network: schedules.Reorder},
		"singhal":  {PerNode: quickOr([]int{2, 1, 1}, []int{2, 2, 2}), Network: schedules.Reorder},
		"election": {Nodes: quickOr(5, 6), Requests: schedules.Unbounded},
	} {
		alone := check(t, builtIn(t, name), checker.Config{Scope: scope, Limits: checker.Limits{Workers: 1}})
		if !slices.ContainsFunc(alone.Properties, func(result checker.Result) bool { return result.Counterexample != nil }) {
			t.Fatalf("%s has no trace to compare", name)
		}
		for _, workers := range []int{2, 8} {
			shared := check(t, builtIn(t, name), checker.Config{Scope: scope, Limits: checker.Limits{Workers: workers}})
			if diff := cmp.Diff(findings(t, alone), findings(t, shared)); diff != "" {
				t.Errorf("%s (-1 worker +%d workers):\n%s", name, workers, diff)
			}
		}
	}
}

func TestExploreReductionIsTenfold(t *testing.T) {
	defer checker.WithoutPairs()()
	requests := quickOr(1, 2)
	fullStates := quickOr[int64](1_402_298, 51_574_482)
	report := checktest.Holds(t, builtIn(t, "ricart-agrawala"), schedules.Scope{Nodes: 4, Requests: requests}, "mutex", "no-deadlock")
	if search := report.Scopes[0]; search.States > fullStates/10 || search.Reduction == "" || report.Properties[0].Reduction == "" {
		t.Errorf("the search took %d states, under the reduction %q", search.States, search.Reduction)
	}
}
