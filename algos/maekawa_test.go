package algos_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/algos/maekawa"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// pairwise gives every two of three nodes exactly one arbiter in common.
var pairwise = []model.NodeSet{model.SetOf(0, 1), model.SetOf(1, 2), model.SetOf(2, 0)}

// The two deadlocks are looked for with no scope, which climbs the ladder.

func TestExploreBasicMaekawaDeadlocksWhenEachHoldsAGrant(t *testing.T) {
	expect(t, builtIn(t, "maekawa-basic"), schedules.Scope{}, verdicts{"no-deadlock": "8 steps"})
}

func TestExploreMaekawaDeadlocksOnADisplacedWaiterUnlessItIsTold(t *testing.T) {
	report := expect(t, builtIn(t, "maekawa"), schedules.Scope{}, verdicts{"no-deadlock": "18 steps"})
	if run := report.Property("no-deadlock").Counterexample; run != nil {
		expect(t, builtIn(t, "maekawa-sanders"), run.Trace.Scope, verdicts{"no-deadlock": "holds"})
	}
}

// That deadlock needs three requesters at one arbiter, and here each has two.
func TestExplorePairwiseQuorumsHideMaekawasSecondDeadlock(t *testing.T) {
	scope := schedules.Scope{Nodes: 3}
	expect(t, model.Define("basic-pairwise", maekawa.BasicSpec(pairwise...)), scope, verdicts{"no-deadlock": "12 steps"})
	expect(t, model.Define("pairwise", maekawa.Spec(pairwise...)), scope, verdicts{"mutex": "holds", "no-deadlock": "holds"})
}

func TestExploreMaekawaAloneCostsThreeMessagesForEachOtherArbiter(t *testing.T) {
	for nodes, others := range map[int]int{2: 1, 4: 2, 9: 4} {
		for _, name := range []string{"maekawa-basic", "maekawa", "maekawa-sanders"} {
			expectCost(t, builtIn(t, name), schedules.Scope{PerNode: askers(nodes, 1)}, strconv.Itoa(3*others))
		}
	}
}

func TestGridQuorumsIntersectOnAnyNumberOfNodes(t *testing.T) {
	for nodes := 2; nodes <= 50; nodes++ {
		// The nodes that a request goes to are its quorum, and Accepts judges quorums that are given to it.
		spy := maekawa.BasicSpec()
		grid := make([]model.NodeSet, nodes)
		spy.Init = func(n model.Node) (s maekawa.BasicState, out model.Effects[maekawa.Message]) {
			_, request := spy.Request(n, s)
			for arbiter := range request.Sends() {
				grid[n.ID()].Add(arbiter)
			}
			return s, out
		}
		scope := schedules.Scope{Nodes: nodes}
		if _, err := schedules.Start(model.Define("spy", spy), scope); err != nil {
			t.Fatal(err)
		}
		if _, err := scope.Resolve(model.Define("grid", maekawa.Spec(grid...))); err != nil {
			t.Error(err)
		}
	}
}

func TestMaekawaRefusesBadQuorums(t *testing.T) {
	for complaint, quorums := range map[string][]model.NodeSet{
		"nodes 0 and 2, {0, 1} and {2}, do not intersect": {model.SetOf(0, 1), model.SetOf(1, 2), model.SetOf(2)},
		"node 0's quorum is empty":                        {{}, model.SetOf(0), model.SetOf(0)},
		"has node 3":                                      {model.SetOf(3), model.SetOf(3), model.SetOf(3)},
		"give one for each node":                          pairwise[:2],
	} {
		_, err := schedules.Scope{Nodes: 3}.Resolve(model.Define("bad-quorums", maekawa.Spec(quorums...)))
		if err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("quorums %v: got %v, want an error with %q", quorums, err, complaint)
		}
	}
}
