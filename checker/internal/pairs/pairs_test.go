package pairs

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/testkit/seeded"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
)

func TestMain(m *testing.M) {
	seeded.Run(m, slow.Cases(2, 30))
}

var roomy = Limits{Workers: 2, MaxStates: 200_000, MaxWork: 1 << 21, Memory: math.MaxInt64}

func bind(t rapid.TB, v variant, within scope.Scope) (*machine.System, scope.Scope) {
	within.Requests = scope.Unbounded
	within, system, err := machine.Of(v.algorithm()).Resolve(within)
	if err != nil {
		t.Fatal(err)
	}
	return system, within
}

// visitRuns takes the plain executor breadth first to the nearest states, and then on random runs to farther ones. It
// stops when visit returns false.
func visitRuns(t rapid.TB, system *machine.System, within scope.Scope, states int, visit func(*executor.Run) bool) {
	first, err := executor.Start(system.Definition, within, machine.NoRepeat)
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for queue := []*executor.Run{first}; len(queue) > 0 && len(seen) < states; queue = queue[1:] {
		for _, step := range queue[0].Possible() {
			next := queue[0].Clone()
			if next.Take(step) != nil || seen[next.StateKey()] {
				continue
			}
			if !visit(next) {
				return
			}
			seen[next.StateKey()] = true
			queue = append(queue, next)
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range states / 100 {
		run := first.Clone()
		for range 100 {
			possible := run.Possible()
			if len(possible) == 0 || run.Take(possible[random.IntN(len(possible))]) != nil {
				break
			}
			if !visit(run) {
				return
			}
		}
	}
}

func breaksMutex(t rapid.TB, system *machine.System, within scope.Scope, states int) (broken bool) {
	visitRuns(t, system, within, states, func(run *executor.Run) bool {
		broken = run.Judge(property.BuiltIn()[0]) != nil
		return !broken
	})
	return broken
}

// has reports whether the two searches have reached a real state: they must not grow if they are started from it.
func (p *prover) has(run *executor.Run) bool {
	before := p.states.Load()
	var starts []start
	for node, a := range p.nodes {
		inFlight := machine.Answer{Vars: run.Nodes[node].Vars}
		for to := range p.nodes {
			for _, e := range run.Envelopes(executor.Link{From: node, To: to}) {
				inFlight.Sends = append(inFlight.Sends, machine.Send{To: to, Message: e.Message})
			}
		}
		here, err := a.startFrom(run.Nodes[node].Local, inFlight)
		if err != nil {
			return false
		}
		starts = append(starts, here)
	}
	return p.pair.start(starts) == nil && p.states.Load() == before
}

func TestPairsLoseNoState(t *testing.T) {
	var mapped, proved, broken int
	rapid.Check(t, func(t *rapid.T) {
		v := drawVariant(t)
		network := rapid.SampledFrom([]scope.Network{scope.FIFO, scope.Reorder}).Draw(t, "network")
		system, within := bind(t, v, scope.Scope{Nodes: rapid.SampledFrom([]int{3, 3, 2}).Draw(t, "nodes"), Network: network})
		_, err := Prove(context.Background(), system, within, roomy)
		if err == nil {
			proved++
		}
		if v.flaw != "" && breaksMutex(t, system, within, 500) {
			broken++
			if err == nil {
				t.Fatal("it is proved, and two nodes can be inside")
			}
		}

		v.capacity = within.Nodes // The searches then go on past a pair with both inside.
		system, within = bind(t, v, within)
		p, err := newProver(context.Background(), system, within, roomy)
		if err != nil || p.run() != nil {
			return
		}
		mapped++
		visitRuns(t, system, within, 300, func(run *executor.Run) bool {
			if !p.has(run) {
				t.Fatalf("the searches have missed the state after %v", run.Steps())
			}
			return true
		})
	})
	t.Logf("%d were mapped, %d proved and %d broken", mapped, proved, broken)
	if !t.Failed() && (mapped == 0 || slow.Wanted() && (proved == 0 || broken == 0)) {
		t.Error("that is too few")
	}
}

// Each flaw shows only through one thing that the proof has to get right. Without the flaw, the proof succeeds.
func TestConditionsOfPairs(t *testing.T) {
	two, three := scope.Scope{Nodes: 2}, scope.Scope{Nodes: 3}
	proved := map[variant]bool{}
	for _, c := range []struct {
		variant
		within scope.Scope
	}{
		{variant{flaw: noTieBreak}, two},
		{variant{flaw: yieldsAtGap, size: 1}, two},
		{variant{flaw: yieldsAtGap, size: 3, requestTicks: 2}, two},
		{variant{flaw: yieldsAtGaps, requestTicks: 1, receiveTicks: 1}, three},
		{variant{flaw: comparesDeeply, size: 3, requestTicks: 2}, two},
		{variant{flaw: trustsThird}, three},
		{variant{flaw: oneYields, size: 2, store: 1}, three},
		{variant{flaw: fewReplies, size: 1, store: 2}, three},
		{variant{flaw: grantsItself}, two},
		{variant{flaw: secondToItself}, scope.Scope{Nodes: 2, Network: scope.Reorder}},
		{variant{flaw: initReplies, store: 3}, two},
		{variant{flaw: barges, entry: 1}, two},
		{variant{flaw: bargesAtGap, requestTicks: 1}, three},
		{variant{flaw: asksTwice}, scope.Scope{Nodes: 2, Pipeline: 2}},
		{variant{flaw: readersYield, shared: true}, two},
	} {
		system, within := bind(t, c.variant, c.within)
		if !breaksMutex(t, system, within, 10_000) {
			t.Errorf("%s, and no run breaks mutex", c.flaw)
		}
		if _, err := Prove(t.Context(), system, within, roomy); err == nil {
			t.Fatalf("%s, and it is proved", c.flaw)
		}
		mended := c.variant
		mended.flaw = ""
		mended.size = 0
		if proved[mended] {
			continue
		}
		proved[mended] = true
		c.within.Pipeline = 1
		system, within = bind(t, mended, c.within)
		if _, err := Prove(t.Context(), system, within, roomy); err != nil {
			t.Errorf("unless %s, it should be proved: %v", c.flaw, err)
		}
	}
}

func TestConditionsOfPairsOnTheScope(t *testing.T) {
	for _, c := range []struct {
		variant
		within scope.Scope
		suits  bool
	}{
		{variant{}, scope.Scope{Nodes: 3}, true},
		{variant{shared: true}, scope.Scope{Nodes: 3}, true},
		{variant{shared: true, capacity: 2}, scope.Scope{Nodes: 3}, false},
		{variant{capacity: 2}, scope.Scope{Nodes: 3}, false},
		{variant{}, scope.Scope{Nodes: 3, Duplicate: 1}, false},
		{variant{}, scope.Scope{Nodes: 3, Partition: true}, false},
		{variant{}, scope.Scope{Nodes: 3, MaxClock: 3}, false},
		{variant{timed: true}, scope.Scope{Nodes: 3}, false},
	} {
		if got := Suits(bind(t, c.variant, c.within)); got != c.suits {
			t.Errorf("for %+v in %v, Suits is %v", c.variant, c.within, got)
		}
	}
}

func TestNoFigureDependsOnTheWorkersAndLimitsEndAProof(t *testing.T) {
	system, within := bind(t, variant{}, scope.Scope{Nodes: 3})
	limits := roomy
	limits.Workers = 1
	one, err := Prove(t.Context(), system, within, limits)
	limits.Workers = 8
	if many, _ := Prove(t.Context(), system, within, limits); err != nil || many != one {
		t.Errorf("one worker gives %+v and %v, and eight give %+v", one, err, many)
	}
	limits.MaxWork = one.Work - 1
	if _, err := Prove(t.Context(), system, within, limits); !errors.Is(err, ErrTooLarge) {
		t.Errorf("with too little work allowed: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Prove(ctx, system, within, roomy); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: %v", err)
	}
}

// The numbers of ways to merge two orders that share no place are the Delannoy numbers.
func TestMergersAreAllThereAre(t *testing.T) {
	for _, c := range []struct {
		first, second order
		want          int
	}{{order{1, 0}, order{1, 0}, 3}, {order{3, 0}, order{3, 0}, 63}, {order{3, 0b010}, order{3, 0b010}, 9}, {order{2, 0b01}, order{2, 0b10}, 1}} {
		if got := len(mergers{}.of(c.first, c.second)); got != c.want {
			t.Errorf("%v and %v have %d mergers, not %d", c.first, c.second, got, c.want)
		}
	}
}
