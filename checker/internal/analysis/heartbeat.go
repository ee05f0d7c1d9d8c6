package analysis

import (
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
)

// Without a greatest delay, a timer can fire any number of times while one message is in flight. With several nodes, the
// states run out long before any link is very full, so such a timer is found by letting its node run alone.

const (
	earlyStates = 1000 // the levels that begin within so many states are looked at
	manyBeats   = 20   // a timer that sends so often, with no word from anybody, is taken to go on for ever
	mostEvents  = 1000 // the ticks and timeouts of one node's run
)

// heartbeat names a timer that fills its node's links, as a clause, or returns "".
func heartbeat(g *graph.Graph) string {
	if !g.Tables.System.HasTimeout || g.Scope.MaxDelay > 0 {
		return ""
	}
	_, end := g.Level(g.DepthOf(uint32(min(g.States(), earlyStates) - 1)))
	for node := range g.Scope.Nodes {
		tried := map[tables.LocalID]bool{}
		var names []string
		for index := range uint32(end) {
			local := g.Local(g.At(index), node)
			if tried[local] {
				continue
			}
			tried[local] = true
			if name, found := keepsSending(g.Tables, node, local); found {
				names = append(names, name)
			}
		}
		if len(names) > 0 {
			return fmt.Sprintf("the links out of node %d, whose timer %q sends again and again while a message can take any time (set max-delay)",
				node, slices.Min(names))
		}
	}
	return ""
}

// keepsSending lets only time pass at a node, and returns the first timer that sends many times.
func keepsSending(t *tables.Tables, node int, local tables.LocalID) (name string, found bool) {
	beats := map[uint32]int{}
	for range mostEvents {
		timers := t.Local(node, local).Extra
		if timers == nil || !timers.Running && len(timers.Due) == 0 {
			break
		}
		if len(timers.Due) == 0 {
			local = t.Answer(node, tables.Ask(local, tables.TickEvent)).After()
			continue
		}
		timer := timers.Due[0]
		answer := t.Answer(node, tables.Ask(local, tables.TimeoutEvent(timer)))
		local = answer.After()
		if len(t.Effect(answer.Effect()).Sends) > 0 {
			beats[timer]++
		}
		if beats[timer] == manyBeats {
			return t.Name(timer), true
		}
	}
	return "", false
}
