package analysis

import (
	"context"
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// price counts the messages that a move sends to other nodes.
func price(g *graph.Graph, m *successor.Move) (messages uint64) {
	for _, send := range g.Tables.Effect(m.Effect).Sends {
		if send.To != m.Node {
			messages++
		}
	}
	return messages
}

// SendsForEver reports whether a cycle of the expanded graph sends a message.
func SendsForEver(ctx context.Context, g *graph.Graph) (bool, error) {
	return someComponent(ctx, g, g.Worker(0), everywhere, func(c *components, members []uint32) bool {
		return slices.ContainsFunc(members, func(state uint32) bool {
			moves, targets := c.w.Edges(state)
			for i, target := range targets {
				if c.inside(&moves[i], target) && price(g, &moves[i]) > 0 {
					return true
				}
			}
			return false
		})
	})
}

// An Extreme is the cost of the costliest or cheapest run. It has no entries if there is no run to price.
type Extreme struct {
	Messages, Entries int
	Steps             []scope.Step // for the costliest
}

// ExtremeCost prices the runs of a complete graph with bounded requests that have an entry and end at rest. It must not be
// asked for the costliest run if SendsForEver is true of the graph.
//
// A state at rest and the number of refusals fix the number of entries, so it is enough to know the most or the fewest
// messages on the way to each such pair.
func ExtremeCost(ctx context.Context, g *graph.Graph, costliest bool) (Extreme, error) {
	better := func(a, b uint64) bool { return a != b && a > b == costliest }
	var sent memory.Array[uint64] // the messages plus one, or 0 for a vertex not reached yet
	defer sent.Free()
	c := counter(1)
	for node := 0; node < g.Scope.Nodes && g.Seen&successor.Refused != 0; node++ {
		c += counter(g.RequestsOf(node))
	}
	if g.States()*int64(c) > store.MostStates {
		return Extreme{}, store.ErrTooMany
	}
	if err := relax(ctx, g, c, &sent, better); err != nil {
		return Extreme{}, err
	}
	var messages, entries uint64
	for index := range uint32(len(sent.Data)) {
		own := entriesAtRest(g, c, index)
		if sent.Data[index] == 0 || own == 0 {
			continue
		}
		mine, theirs := (sent.Data[index]-1)*entries, messages*own
		if entries == 0 || better(mine, theirs) || mine == theirs && own < entries {
			messages, entries = sent.Data[index]-1, own
		}
	}
	extreme := Extreme{Messages: int(messages), Entries: int(entries)}
	if !costliest || entries == 0 {
		return extreme, nil
	}
	way, _, err := c.walk(ctx, g, 0,
		func(e edge) bool { return sent.Data[e.to] == sent.Data[e.from]+price(g, e.Move) },
		func(e edge) bool { return sent.Data[e.to]-1 == messages && entriesAtRest(g, c, e.to) == entries })
	extreme.Steps = trace(g, way)
	return extreme, err
}

// relax sweeps over the vertices, passing on each improvement, until there is none. Most edges lead forwards, so one
// sweep does nearly all.
func relax(ctx context.Context, g *graph.Graph, c counter, sent *memory.Array[uint64], better func(a, b uint64) bool) error {
	if err := sent.Grow(g.Memory, int(g.States())*int(c)); err != nil {
		return err
	}
	const improved = 1 << 63
	sent.Data[0] = 1 | improved
	for i := range g.Inits {
		sent.Data[0] += price(g, &g.Inits[i])
	}
	for start, end := uint32(0), uint32(len(sent.Data)); start < end; {
		again := end
		for index := start; index < end; index++ {
			if index%1024 == 0 && ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if sent.Data[index]&improved == 0 {
				continue
			}
			sent.Data[index] &^= improved
			for e := range c.edges(g, index) {
				target, total := e.to, sent.Data[index]+price(g, e.Move)
				if known := sent.Data[target] &^ improved; known == 0 || better(total, known) {
					sent.Data[target] = total | improved
					if target < index {
						again = min(again, target)
					}
				}
			}
		}
		start = again
	}
	return nil
}

// entriesAtRest returns how many entries led to a vertex at which the network is empty and nobody waits or is inside,
// and 0 for any other vertex.
func entriesAtRest(g *graph.Graph, c counter, vertex uint32) (entries uint64) {
	state := g.At(c.state(vertex))
	if g.InFlight(state) {
		return 0
	}
	for node := range g.Scope.Nodes {
		if g.Local(state, node)&(tables.Inside|tables.Waits) != 0 {
			return 0
		}
		entries += uint64(g.RequestsOf(node) - g.RequestsLeft(state, node))
	}
	return entries - uint64(c.refusals(vertex))
}
