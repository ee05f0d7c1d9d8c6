package algos_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/schedules"
)

func TestExploreLamportCostsThreeMessagesForEachPeer(t *testing.T) {
	for _, name := range []string{"lamport", "lamport-any-ack", "lamport-tla"} {
		costsForEachPeer(t, name, 3)
	}
}

func TestExploreRicartAgrawalaCostsTwoMessagesForEachPeer(t *testing.T) {
	costsForEachPeer(t, "ricart-agrawala", 2)
}

func costsForEachPeer(t *testing.T, name string, messages int) {
	t.Helper()
	for _, requests := range [][]int{{2, 2}, {1, 0, 1}, askers(4, 2), askers(5, 0), askers(6, 5)} {
		expectCost(t, builtIn(t, name), schedules.Scope{PerNode: requests}, strconv.Itoa(messages*(len(requests)-1)))
	}
}

func TestExploreCentralCostsThreeTimesTheDistance(t *testing.T) {
	central := builtIn(t, "central")
	for _, g := range connectedGraphs(12, 7) {
		for id, distance := range g.distancesFromZero() {
			scope := schedules.Scope{Topology: g.String(), PerNode: askers(g.nodes, id)}
			expectCost(t, central, scope, strconv.Itoa(3*distance))
		}
	}
	for _, g := range connectedGraphs(6, 4) {
		scope := schedules.Scope{Topology: g.String()}
		expectCost(t, central, scope, "0 to "+strconv.Itoa(3*slices.Max(g.distancesFromZero())))
	}
}

func TestExploreOnDemandTraversalCostsAtMostTwoLapsLessTwo(t *testing.T) {
	graphs := connectedGraphs(12, 4)
	if slow.Wanted() {
		graphs = append(graphs, connectedGraphs(6, 5)...)
	}
	for _, g := range graphs {
		worst := worstCost(t, "on-demand-traversal", schedules.Scope{Topology: g.String()})
		bound := float64(2 * (g.positions() - 1))
		if worst > bound || g.positions() == g.nodes && worst != bound {
			t.Errorf("on %v it costs %v, and the bound, which a cycle reaches, is %v", g, worst, bound)
		}
	}
}

func TestExploreOnDemandTraversalExceedsTheTextbookBoundOnAStar(t *testing.T) {
	for nodes := 3; nodes <= 6; nodes++ {
		scope := schedules.Scope{Topology: "star", PerNode: askers(nodes, nodes-1)}
		expectCost(t, builtIn(t, "on-demand-traversal"), scope, strconv.Itoa(4*nodes-6)) // and not 4(n−2)
	}
	expectCost(t, builtIn(t, "on-demand-traversal"), schedules.Scope{Nodes: 4, Topology: "star"}, "0 to 10")
}

func TestExploreOnDemandTraversalIsCheaperThanCentralOnTwoNodes(t *testing.T) {
	scope := schedules.Scope{Nodes: 2, Requests: 2}
	expectCost(t, builtIn(t, "on-demand-traversal"), scope, "0 to 2")
	expectCost(t, builtIn(t, "central"), scope, "0 to 3")
}

func TestExploreEndlessTraversalLapsACycleOrTheTourOfATree(t *testing.T) {
	cycles := 0
	graphs := connectedGraphs(40, 7)
	for _, g := range graphs {
		if got := lap(t, schedules.Scope{Topology: g.String()}); got != g.positions() {
			t.Errorf("a lap of %v is %d messages, want %d", g, got, g.positions())
		}
		if g.positions() == g.nodes {
			cycles++
		}
	}
	if cycles == 0 || cycles == len(graphs) {
		t.Errorf("%d of %d graphs have a Hamiltonian cycle, so one kind of ring went untested", cycles, len(graphs))
	}
}

// lap counts the deliveries that bring an idle system back to its first state.
func lap(t *testing.T, scope schedules.Scope) int {
	t.Helper()
	run, err := schedules.Start(builtIn(t, "endless-traversal"), scope)
	if err != nil {
		t.Fatal(err)
	}
	first := run.StateKey()
	for run.Len() == 0 || run.StateKey() != first && run.Len() < 100 {
		steps := run.Possible()
		at := slices.IndexFunc(steps, func(step schedules.Step) bool { return step.Kind == schedules.Deliver })
		if err := run.Take(steps[at]); err != nil {
			t.Fatal(err)
		}
	}
	return run.Len()
}

func TestExploreTreeAlgorithmsCostAtMostTwiceTheDiameter(t *testing.T) {
	requests := 1
	if slow.Wanted() {
		requests = 2
	}
	for _, name := range []string{"arrow", "raymond"} {
		for topology, diameter := range map[string]float64{"line": 3, "star": 2, "0-1,1-2,1-3": 2} {
			worst := worstCost(t, name, schedules.Scope{Nodes: 4, Requests: requests, Topology: topology})
			if worst > 2*diameter {
				t.Errorf("%s costs %v on %s, whose diameter is %v", name, worst, topology, diameter)
			}
		}
		expectCost(t, builtIn(t, name), schedules.Scope{Topology: "line", PerNode: askers(6, 5)}, "10")
	}
}

func TestExploreSuzukiKasamiCostsNothingOrOneMessageForEachNode(t *testing.T) {
	for nodes := 2; nodes <= 5; nodes++ {
		scope := schedules.Scope{PerNode: askers(nodes, 0, 1)}
		expectCost(t, builtIn(t, "suzuki-kasami"), scope, "0 to "+strconv.Itoa(nodes))
	}
}

func worstCost(t *testing.T, name string, scope schedules.Scope) float64 {
	t.Helper()
	worst := cost(t, builtIn(t, name), scope).Worst
	if worst.Kind != checker.ExactCost {
		t.Fatalf("the worst cost of %s on %v is %v", name, scope, worst)
	}
	return float64(worst.Messages) / float64(worst.Entries)
}
