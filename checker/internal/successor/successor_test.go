package successor_test

import (
	"fmt"
	"testing"

	"github.com/turnstile-mc/turnstile/checker/internal/fixture"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

func TestTheMovesOfAState(t *testing.T) {
	g := fixture.Search(t, fixture.Graph(t, "central", scope.Scope{PerNode: []int{0, 1}, Lose: 1, Crash: 1}, successor.Options{}), 0)
	describe := func(index uint32) (moves []string, first uint32) {
		all, targets := g.Worker(0).Edges(index)
		for i, m := range all {
			name := fmt.Sprint(m.About().Kind, " ", m.Node)
			if m.Has(successor.LosesSent) {
				name += " (lossy)"
			}
			moves = append(moves, name)
			if m.About().Asks {
				first = targets[i]
			}
		}
		return moves, first
	}
	atStart, asked := describe(0)
	afterAsking, _ := describe(asked)
	if got := fmt.Sprint(atStart, afterAsking); got != "[crash 0 request 1 crash 1] [deliver 0 lose 0 crash 0 crash 1 crash 1 (lossy)]" {
		t.Error(got)
	}
}

// A row in scope.Kinds for which the search has no rule would be a step that it never tries.
func TestEveryKindOfStepIsTaken(t *testing.T) {
	taken := map[scope.Kind]bool{}
	for name, s := range map[string]scope.Scope{
		"lamport-tla": {PerNode: []int{1, 0}, Lose: 1, Duplicate: 1, Crash: 1},
		"lease":       {PerNode: []int{1}, Pause: 1, ClockJump: 1, ClockLag: 1, Restart: 1, Cancel: 1},
	} {
		g := fixture.Search(t, fixture.Graph(t, name, s, successor.Options{}), 0)
		for index := range uint32(g.States()) {
			moves, _ := g.Worker(0).Edges(index)
			for _, m := range moves {
				taken[m.About().Kind] = true
			}
		}
	}
	for _, about := range scope.Kinds {
		if !taken[about.Kind] {
			t.Errorf("the search never takes a step of the kind %s", about.Kind)
		}
	}
}

func TestAReducedMoveUnfoldsIntoSilentDeliveriesAndOneStep(t *testing.T) {
	g := fixture.Search(t, fixture.Graph(t, "ricart-agrawala", scope.Scope{Nodes: 3}, successor.Options{Reduce: true}), 0)
	longest := 0
	for index := range uint32(g.States()) {
		for _, steps := range g.Worker(0).Explain(g.At(index)) {
			m := steps[0]
			longest = max(longest, len(steps))
			for i, step := range steps {
				silent := step.About().Delivers && step.Effect == tables.Silent
				if step.Node != m.Node || silent != (i < len(steps)-1) {
					t.Fatalf("%+v", steps)
				}
			}
		}
	}
	if longest < 2 || g.States() >= 2049 {
		t.Errorf("the longest move has %d steps, and the graph %d states", longest, g.States())
	}
}
