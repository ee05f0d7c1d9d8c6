package algos_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/checker/checktest"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/schedules"
)

func idleFor(ticks int) schedules.Scope {
	return schedules.Scope{Nodes: 3, MaxDelay: 1, MaxIdle: ticks}
}

func TestExploreGivesTheIdleWaitsOfTheManual(t *testing.T) {
	longest := map[string]string{}
	_, rows := table(t, manual, "Idle waits")
	for _, row := range rows {
		for name := range strings.SplitSeq(row[1], ", ") {
			longest[name] = row[0]
		}
	}
	large := []string{"lamport", "lamport-any-ack", "lamport-tla", "maekawa", "maekawa-sanders", "ricart-agrawala-rw", "raymond-k"}
	for _, algorithm := range algos.All() {
		if algorithm.Servers() > 0 {
			continue
		}
		t.Run(algorithm.Name(), func(t *testing.T) {
			cell, found := longest[algorithm.Name()]
			if !found {
				t.Fatal("the table lacks it")
			}
			if slices.Contains(large, algorithm.Name()) {
				slow.Skip(t, "its scope is large")
			}
			if cell == "no limit" {
				checktest.Violates(t, algorithm, idleFor(0), "no-deadlock")
				return
			}
			ticks := number(t, cell)
			checktest.Holds(t, algorithm, idleFor(ticks), "handover")
			checktest.Violates(t, algorithm, idleFor(ticks-1), "handover")
		})
	}
}
