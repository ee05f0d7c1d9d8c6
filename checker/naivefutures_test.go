package checker_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/run/executor"
)

// This file is the naive search's answers about availability and handover.

// searchWaysIn has the executor look for every client's way in from every state, nearest first. It reports false if the
// executor cannot tell.
func (n *naive) searchWaysIn() bool {
	const mostBytes = 256 << 10
	for _, p := range n.points {
		ways := p.JudgeAvailability(context.Background(), mostBytes)
		if ways.Found != nil {
			n.note("availability", p.Len())
			return true
		}
		if ways.Doubt != "" {
			return false
		}
	}
	return true
}

// searchIdleness goes through the runs again, with the stopwatch's ticks. It counts the idle ones for itself. It reports
// false if there are too many runs.
func (n *naive) searchIdleness() bool {
	type timed struct {
		*executor.Run
		idle int
	}
	first := n.first.Clone()
	handover, _ := first.Property("handover")
	first.Watch(handover)
	queue, seen := []timed{{first, 0}}, map[string]bool{}
	for at := 0; at < len(queue) && len(queue) < mostHistories; at++ {
		for _, step := range queue[at].Possible() {
			next := timed{queue[at].Clone(), queue[at].idle}
			if next.Take(step) != nil {
				continue
			}
			waits := slices.ContainsFunc(next.Nodes, func(node executor.Node) bool { return node.Waiting > 0 })
			inside := slices.ContainsFunc(next.Nodes, func(node executor.Node) bool { return node.Inside })
			if !waits || inside {
				next.idle = 0
			} else if step.About().Global {
				next.idle++
			}
			if next.idle > n.scope.MaxIdle {
				n.note("handover", next.Len())
				return true
			}
			key := fmt.Sprint(next.StateKey(), next.idle)
			if !seen[key] {
				seen[key] = true
				queue = append(queue, next)
			}
		}
	}
	return len(queue) < mostHistories
}
