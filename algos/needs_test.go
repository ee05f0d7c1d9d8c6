package algos_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/algos/maekawa"
	"github.com/turnstile-mc/turnstile/checker/checktest"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/value"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A walk is a run on FIFO links, with no faults and no time.
type walk struct {
	t      *testing.T
	system *machine.System
	locals []machine.Local
	links  map[[2]int][]value.Value
	// grounds is why the latest step entered, or nil.
	grounds []machine.Need
}

func (w *walk) Local(node int) machine.Local    { return w.locals[node] }
func (w *walk) Link(from, to int) []value.Value { return w.links[[2]int{from, to}] }

func startWalk(t *testing.T, algorithm model.Algorithm, nodes int) *walk {
	system, err := machine.Bind(machine.Of(algorithm), "", nodes, false)
	if err != nil {
		t.Fatal(err)
	}
	w := &walk{t: t, system: system, locals: make([]machine.Local, nodes), links: map[[2]int][]value.Value{}}
	for node := range nodes {
		w.call(machine.Local{Node: node}, machine.Trigger{Kind: machine.Init})
	}
	return w
}

func (w *walk) call(local machine.Local, event machine.Trigger) {
	answer, err := w.system.Call(local, event, machine.NoRepeat)
	w.grounds = nil
	if err == nil && answer.Entries > 0 {
		w.grounds, err = w.system.Grounds(w, local, event)
		if len(w.grounds) == 0 {
			w.t.Errorf("node %d enters on no grounds", local.Node)
		}
	}
	if err != nil {
		w.t.Fatal(err)
	}
	w.locals[local.Node] = local.After(answer)
	for _, send := range answer.Sends {
		w.links[[2]int{local.Node, send.To}] = append(w.Link(local.Node, send.To), send.Message)
	}
}

func (w *walk) request(node int, shared bool) {
	local := w.locals[node]
	local.Waiting = 1
	local.Shared = shared
	w.call(local, machine.Trigger{Kind: machine.Request})
}

func (w *walk) deliver(from, to int) {
	link := w.Link(from, to)
	w.links[[2]int{from, to}] = link[1:]
	w.call(w.locals[to], machine.Trigger{Kind: machine.Receive, From: from, Message: link[0]})
}

func (w *walk) needs(node int) []machine.Need {
	needs, err := w.system.Needs(w, node)
	if err != nil {
		w.t.Fatal(err)
	}
	return needs
}

func unmet(need machine.Need) bool { return !need.Met }

// Needs restates the rule that the handlers apply, so the two could drift apart.
func TestANodeEntersExactlyWhenItsNeedsAreMet(t *testing.T) {
	walks := 3
	if slow.Wanted() {
		walks = 20
	}
	for _, algorithm := range algos.All() {
		t.Run(algorithm.Name(), func(t *testing.T) {
			entries := 0
			random := rand.New(rand.NewPCG(1, 2))
			for range walks {
				nodes := algorithm.Servers() + 3
				w := startWalk(t, algorithm, nodes)
				for range 200 {
					from := random.IntN(nodes)
					node := random.IntN(nodes)
					local := w.locals[node]
					traits, _ := w.system.Traits(local, machine.NoRepeat)
					if local.Waiting > 0 && len(traits.Actions) == 0 && !slices.ContainsFunc(w.needs(node), unmet) {
						t.Fatalf("node %d waits, and lacks nothing: %+v", node, w.needs(node))
					}
					switch {
					case len(w.Link(from, node)) > 0:
						w.deliver(from, node)
					case len(traits.Actions) > 0:
						w.call(local, machine.Trigger{Kind: machine.Act, Action: traits.Actions[0]})
					case local.Inside:
						local.Inside = false
						w.call(local, machine.Trigger{Kind: machine.Exit})
					case local.Waiting == 0 && node >= algorithm.Servers():
						w.request(node, w.system.Shared && from%2 == 0)
					}
					if slices.ContainsFunc(w.grounds, unmet) {
						t.Fatalf("node %d enters against its rule: %+v", node, w.grounds)
					}
					entries += min(len(w.grounds), 1)
					w.grounds = nil
				}
			}
			if entries == 0 || machine.Of(algorithm).Rule == "" {
				t.Errorf("there are %d entries, under the rule %q", entries, machine.Of(algorithm).Rule)
			}
		})
	}
}

func TestANeedSaysWhetherAMessageIsOnItsWay(t *testing.T) {
	w := startWalk(t, builtIn(t, "ricart-agrawala"), 3)
	w.request(0, false)
	w.deliver(0, 2)
	want := []machine.Need{
		{What: "a reply", From: []int{1}, Coming: machine.NoneComing},
		{What: "a reply", From: []int{2}, Coming: machine.OnItsWay},
	}
	if diff := cmp.Diff(want, w.needs(0)); diff != "" || w.needs(1) != nil {
		t.Error(diff, w.needs(1))
	}
}

func TestGroundsShowAnEntryAgainstTheRule(t *testing.T) {
	w := startWalk(t, builtIn(t, "ricart-agrawala"), 3)
	w.request(0, false)
	w.deliver(0, 2)
	grounds, err := w.system.Grounds(w, w.locals[0], machine.Trigger{Kind: machine.Receive, From: 2, Message: w.Link(2, 0)[0]})
	if err != nil || grounds[0].Met || !grounds[1].Met {
		t.Errorf("%+v, %v", grounds, err)
	}
}

func TestInMaekawaANodeWaitsForTheHolderAndNotTheArbiter(t *testing.T) {
	arbiters := model.SetOf(2, 3)
	w := startWalk(t, model.Define("two arbiters", maekawa.BasicSpec(arbiters, arbiters, arbiters, arbiters)), 4)
	w.request(0, false)
	w.request(1, false)
	for _, link := range [][2]int{{0, 2}, {1, 3}, {0, 3}, {1, 2}, {2, 0}, {3, 1}} {
		w.deliver(link[0], link[1])
	}
	if got := fmt.Sprint(w.needs(0)[1].WaitsFor(), w.needs(1)[0].WaitsFor(), w.needs(1)[1].WaitsFor()); got != "[1] [0] []" {
		t.Error(got)
	}
}

func TestAStoryGivesOnlyTheCauseThatTheStateShows(t *testing.T) {
	for _, test := range []struct {
		algorithm, property string
		scope               schedules.Scope
		says, neverSays     string
	}{
		{"election", "no-deadlock", schedules.Scope{Nodes: 3, Crash: 1}, "needs a ballot in its own name", "claimed"},
		{"maekawa", "no-deadlock", schedules.Scope{Nodes: 2, Network: schedules.Reorder}, "node 1 (which has no record of the INQUIRE", "only after a FAILED"},
		{"maekawa", "no-deadlock", schedules.Scope{Nodes: 3}, "only after a FAILED", "no record"},
		{"central", "no-deadlock", schedules.Scope{PerNode: askers(2, 1), Crash: 1}, "needs a grant", "queue is []"},
	} {
		algorithm := builtIn(t, test.algorithm)
		run := checktest.Violates(t, algorithm, test.scope, test.property).Counterexample
		text := strings.Join(strings.Fields(story(t, algorithm, run.Trace)), " ")
		if !strings.Contains(text, test.says) || strings.Contains(text, test.neverSays) {
			t.Errorf("%s on %v must say %q, and not %q: %s", test.algorithm, test.scope, test.says, test.neverSays, text)
		}
	}
}

func TestMaekawaSaysWhoIsInEachQuorum(t *testing.T) {
	for _, name := range []string{"maekawa-basic", "maekawa", "maekawa-sanders"} {
		system := startWalk(t, builtIn(t, name), 3).system
		for node, want := range []string{"quorum {0, 1, 2}", "quorum {0, 1}", "quorum {0, 2}"} {
			got, err := system.Describe(node)
			if got != want || err != nil {
				t.Errorf("%s says %q of node %d, with the error %v", name, got, node, err)
			}
		}
	}
}
