package play

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newGame(t *testing.T, algorithm model.Algorithm, trace tracefile.Trace, properties ...string) *Game {
	t.Helper()
	g, err := NewGame(t.Context(), machine.Of(algorithm), trace, properties)
	must(t, err)
	return g
}

func (g *Game) start(t *testing.T) *executor.Run {
	t.Helper()
	p, err := g.take(t.Context(), g.opening.Steps)
	must(t, err)
	return p.run
}

const never = math.MaxInt32

// nearest counts the steps to a violation, the given one included. It tries every run, and merges no two.
func nearest(run *executor.Run, step scope.Step, watched []property.Property) int {
	run = run.Clone()
	if errors.Is(run.Take(step), executor.ErrCut) {
		return never
	}
	if judge(run, watched) != nil || run.Failure != nil {
		return 1
	}
	least := never
	for _, next := range run.Possible() {
		least = min(least, nearest(run, next, watched)+1)
	}
	return least
}

// Hints are compared along random runs, from the step at which what is left is small enough to try without merging.
func TestHintsAgreeWithTryingEveryRun(t *testing.T) {
	pair := scope.Scope{Nodes: 2, Network: scope.Reorder}
	for _, c := range []struct {
		algorithm, property string
		within              scope.Scope
		skip                int
	}{
		{"lamport", "mutex", pair, 2},
		{"lamport", "timestamp-order", pair, 2},
		{"lamport", "no-deadlock", scope.Scope{PerNode: []int{2, 0}, Pipeline: 2, Network: scope.Reorder}, 2},
		{"central", "no-starvation", scope.Scope{PerNode: []int{0, 1}, Lose: 1}, 0},
		{"raymond", "fifo-fairness", scope.Scope{PerNode: []int{0, 1, 1, 0}, Topology: "0-3,3-1,0-2"}, 0},
	} {
		t.Run(c.algorithm+" "+c.property, func(t *testing.T) {
			g := newGame(t, toy.BuiltIn(t, c.algorithm), tracefile.Trace{Scope: c.within}, c.property)
			seen, random := map[outlook]int{}, rand.New(rand.NewPCG(1, 0))
			for range 4 {
				for run := g.start(t); len(run.Possible()) > 0; {
					possible := run.Possible()
					if run.Len() >= c.skip {
						agree(t, run, g.watched, seen)
					}
					must(t, run.Take(possible[random.IntN(len(possible))]))
				}
			}
			if seen[safe] == 0 || seen[doomed] == 0 {
				t.Errorf("the hints are too alike to show anything: %v", seen)
			}
		})
	}
}

// agree checks the hints of a full search, and of searches that their limit stops.
func agree(t *testing.T, run *executor.Run, watched []property.Property, seen map[outlook]int) {
	t.Helper()
	var want []int
	for _, step := range run.Possible() {
		want = append(want, nearest(run, step, watched))
	}
	for _, bytes := range []int{4_000, 30_000, mostBytes} {
		all, _ := hints(t.Context(), run, watched, bytes)
		for i, got := range all {
			seen[got.Outlook]++
			right := map[outlook]bool{
				safe:    want[i] == never,
				doomed:  got.Steps == want[i] || got.Steps > want[i] && strings.Contains(got.Text, "perhaps fewer"),
				unknown: bytes < mostBytes,
			}
			if !right[got.Outlook] {
				t.Fatalf("after %v, %v has the hint %q, and a violation is %d steps away", run.Steps(), run.Possible()[i], got.Text, want[i])
			}
		}
	}
}

// Two requests that send nothing lead to one state in either order. Only node 1 can enter, which is unfair only if it
// asked second. A search that merged on the state alone would call the first request safe or both doomed.
func TestHintsKeepApartRunsThatDifferOnlyInTheirPast(t *testing.T) {
	for favourite := range model.NodeID(2) {
		spec := toy.Spec{Actions: func(n model.Node, _ toy.Vars) []toy.Action {
			if n.ID() == favourite && n.Waiting() {
				return []toy.Action{{Name: "enter", Do: toy.Enter}}
			}
			return nil
		}}
		g := newGame(t, toy.Define(spec), tracefile.Trace{Scope: scope.Scope{Nodes: 2}}, "fifo-fairness")
		all, _ := hints(t.Context(), g.start(t), g.watched, mostBytes)
		toy.WantEqual(t, "the favourite asks first", "cannot lead to a violation of fifo-fairness", all[favourite].Text)
		toy.WantEqual(t, "the other asks first", "can break fifo-fairness in 3 steps", all[1-favourite].Text)
	}
}

func TestHintsSayWhenTheyCannotTell(t *testing.T) {
	offers := func(do toy.Handler) model.Algorithm {
		return toy.Define(toy.Spec{Actions: toy.Offers(toy.Action{Name: "spin", Do: do})})
	}
	for _, c := range []struct {
		algorithm      model.Algorithm
		maxClock       int
		property, want string
	}{
		{offers(toy.Flip), 0, "no-starvation", "an endless one might starve a request"},
		{offers(toy.Flip), 0, "mutex", "cannot lead to a violation"},
		{offers(toy.Tick), 2, "mutex", "a bound cuts some runs short"},
		{offers(toy.Count), 0, "mutex", "the search reached its limit"},
		{offers(toy.Enter), 0, "mutex", "can meet a model error in 3 steps"},
	} {
		g := newGame(t, c.algorithm, tracefile.Trace{Scope: scope.Scope{PerNode: []int{1, 0}, MaxClock: c.maxClock}}, c.property)
		all, _ := hints(t.Context(), g.start(t), g.watched, 200_000)
		toy.WantText(t, all[0].Text, c.want)
	}
}
