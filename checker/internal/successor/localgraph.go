package successor

import (
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
)

// A localGraph is some projections of one node, all that silent deliveries make of them, and the steps from each.
//
// The successor function is several times quicker on a batch than on one state, so the graph expands many projections at
// once. Each carries its own number in one more word, which its successors inherit.
type localGraph struct {
	x      *Expander // on projections with that word
	silent func(*Move) bool
	// oneByOne is set once a batch has shown something that cannot be put down to one of its members, such as a cut step.
	oneByOne bool

	node        *nodeLayout
	projections store.List
	vertices    []vertex // of the projections that have been expanded, which are the first
	arcs        []arc
	results     []uint64 // the successor of each arc, side by side
	batch       []uint64
}

// A vertex is what was seen in one projection.
type vertex struct {
	Facts    Facts
	outlook  outlook
	firstArc int32
	cuts     int64
	ticked   tables.Times
	failure  Move // a model error, if the facts say so
}

// An arc is a step from a vertex.
type arc struct {
	Move
	to   int32 // the number of a projection, or none if the step is visible
	next int32 // the vertex's next arc, or none
}

const none = -1

func newLocalGraph(s *Space, silent func(*Move) bool) localGraph {
	numbered := *s
	numbered.Words++
	return localGraph{x: numbered.newLocalExpander(), silent: silent}
}

func (g *localGraph) words() int { return g.x.Words - 1 }

func (g *localGraph) reset(node *nodeLayout) {
	g.node = node
	g.projections.Reset(g.words())
	g.vertices = g.vertices[:0]
	g.arcs = g.arcs[:0]
	g.results = g.results[:0]
}

// add returns a projection's number.
func (g *localGraph) add(projection []uint64) int32 { return int32(g.projections.Index(projection)) }

func (g *localGraph) result(arc int32) []uint64 {
	return g.results[int(arc)*g.x.Words:][:g.words()]
}

// vertex expands a projection if need be. The result is valid until the next call.
func (g *localGraph) vertex(number int32) *vertex {
	for int(number) >= len(g.vertices) {
		g.expandMore()
	}
	return &g.vertices[number]
}

// expandAll reports false if the graph grows past so many projections, or after an Overflow, which leaves some of them
// meaningless.
func (g *localGraph) expandAll(most int) bool {
	for len(g.vertices) < g.projections.Len() {
		if g.projections.Len() > most || g.x.Overflow {
			return false
		}
		g.expandMore()
	}
	return !g.x.Overflow
}

func (g *localGraph) expandMore() {
	const batchSize = 128
	count := min(batchSize, g.projections.Len()-len(g.vertices))
	if count > 1 && !g.oneByOne {
		g.oneByOne = !g.expandBatch(count)
		return
	}
	x := g.x
	g.beginBatch(1)
	v := vertex{firstArc: none, outlook: x.expandNode(g.batch, g.node)}
	v.Facts = x.Facts
	v.cuts = x.Cuts
	v.ticked = x.widener.ticked
	if x.Facts&ModelError != 0 {
		first := slices.IndexFunc(x.Blocked, func(m Move) bool { return m.Has(ModelError) })
		v.failure = x.Blocked[first]
	}
	g.vertices = append(g.vertices, v)
	g.addArcs()
}

// beginBatch numbers the next projections, and returns the flags that the node has in any of them.
func (g *localGraph) beginBatch(count int) (flags tables.LocalID) {
	g.x.widener.ticked = 0
	g.batch = g.batch[:0]
	for number := len(g.vertices); number < len(g.vertices)+count; number++ {
		projection := g.projections.At(number)
		flags |= g.node.localIn(projection)
		g.batch = append(g.batch, projection...)
		g.batch = append(g.batch, uint64(number))
	}
	return flags
}

// expandBatch expands the next projections, unless they show more than their moves tell. It reports whether it has.
func (g *localGraph) expandBatch(count int) bool {
	x := g.x
	flags := g.beginBatch(count)
	x.reset()
	x.draftNode(g.batch, g.node, flags)
	if len(x.Blocked) > 0 || x.Facts&^(stepFacts|Refused) != 0 || x.widener.ticked != 0 {
		return false
	}
	for range count {
		g.vertices = append(g.vertices, vertex{firstArc: none, outlook: atRest})
	}
	g.addArcs()
	return true
}

// addArcs gives each of the latest moves to the vertex that it is from. It goes backwards, which keeps their order.
func (g *localGraph) addArcs() {
	x := g.x
	start := len(g.arcs)
	g.arcs = slices.Grow(g.arcs, len(x.Moves))[:start+len(x.Moves)]
	g.results = append(g.results, x.Next...)
	for i := len(x.Moves) - 1; i >= 0; i-- {
		m, next := &x.Moves[i], x.Successor(i)
		from := &g.vertices[next[g.words()]]
		a := &g.arcs[start+i]
		a.Move = *m
		a.next = from.firstArc
		from.firstArc = int32(start + i)
		a.to = none
		if g.silent(m) {
			a.to = g.add(next[:g.words()])
		}
		if m.Owed() {
			from.outlook = busy
		}
		if x.Facts&Refused != 0 && x.Tables.Effect(m.Effect).Refusals > 0 {
			from.Facts |= Refused
		}
	}
}

// A closure is one projection of a localGraph and all that silent deliveries make of it, in the order that they were found.
type closure struct {
	graph   *localGraph
	members []int32
	has     []bool // by the number of a projection
}

func (c *closure) reset() {
	for _, number := range c.members {
		c.has[number] = false
	}
	c.members = c.members[:0]
}

// add reports whether a projection is new.
func (c *closure) add(number int32) bool {
	for int(number) >= len(c.has) {
		c.has = append(c.has, false)
	}
	if c.has[number] {
		return false
	}
	c.has[number] = true
	c.members = append(c.members, number)
	return true
}

// Len counts the members.
func (c *closure) Len() int { return len(c.members) }

// At returns the projection that was found after i others.
func (c *closure) At(i int) []uint64 { return c.graph.projections.At(int(c.members[i])) }
