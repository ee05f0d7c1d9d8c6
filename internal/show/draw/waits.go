package draw

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/show/story"
)

// A waitGraph is the picture of who waits for whom: the nodes on a circle, with the cycle's next to each other.
type waitGraph struct {
	story.WaitFor
	names   map[int]*label
	caption *label
	size    image.Point
}

// layOutWaits returns nil if nobody is known to wait for another node.
func layOutWaits(s *story.Story) *waitGraph {
	const mostDrawn, nameRoom, arcPerNode, leastRadius = 16, 80, 84, 56
	g := &waitGraph{WaitFor: s.WaitFor(), names: map[int]*label{}}
	if len(g.Edges) == 0 {
		return nil
	}
	caption := []passage{{strongFont, "Who waits for whom"}}
	if g.Cycle != nil {
		caption = append(caption, passage{asideFont, "thick arrows: the cycle"})
	}
	if len(g.Nodes) > mostDrawn {
		caption = append(caption, passage{asideFont, fmt.Sprintf("%d of %d nodes", mostDrawn, len(g.Nodes))})
		g.Nodes = g.Nodes[:mostDrawn]
	}
	radius := max(leastRadius, float64(len(g.Nodes))*arcPerNode/(2*math.Pi))
	var bounds image.Rectangle
	for i, id := range g.Nodes {
		class := "waiter"
		if slices.Contains(g.Cycle, id) {
			class = "cycle"
		}
		// The first node is on the left, so that a graph of two nodes is one low row.
		sin, cos := math.Sincos(math.Pi + 2*math.Pi*float64(i)/float64(len(g.Nodes)))
		g.names[id] = newPill(class, nameRoom, passage{strongFont, s.Name(id)}).centreOn(image.Pt(int(1.2*radius*cos), int(radius*sin)))
		bounds = bounds.Union(g.names[id].box.Inset(-rowPadding))
	}
	g.caption = newPill("caption", bounds.Dx(), caption...)
	g.caption.centreOn(image.Pt(bounds.Dx()/2, g.caption.height()/2))
	for _, name := range g.names {
		name.box = name.box.Add(image.Pt(0, g.caption.height()).Sub(bounds.Min))
	}
	g.size = bounds.Size().Add(image.Pt(0, g.caption.height()))
	return g
}

func (g *waitGraph) paint(c *canvas) {
	const headLength, apart = 10, 5
	for _, edge := range g.Edges {
		waiter, awaited := g.names[edge[0]], g.names[edge[1]]
		if waiter == nil || awaited == nil {
			continue
		}
		from, to := waiter.centre(), awaited.centre()
		along := to.Sub(from)
		if slices.Contains(g.Edges, [2]int{edge[1], edge[0]}) { // each of the two keeps to its own side
			aside := towards(image.Point{}, image.Pt(along.Y, -along.X), apart)
			from, to = from.Add(aside), to.Add(aside)
		}
		short := 0
		for towards(to, from, short).In(awaited.box.Inset(-2)) {
			short++
		}
		class := "arrow"
		if g.InCycle(edge) {
			class += " cycle"
		}
		tip := towards(to, from, short+headLength)
		c.printf(`<g class="%s" data-edge="%d %d">`, class, edge[0], edge[1])
		c.line("shaft", from, tip)
		c.head(tip, along)
		c.printf("</g>\n")
	}
	c.label(g.caption)
	for _, id := range g.Nodes {
		c.label(g.names[id])
	}
}
