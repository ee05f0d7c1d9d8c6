package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// MaxNodes is the size of the largest system.
const MaxNodes = 256

// Complete names the default topology.
const Complete = "complete"

// linked says, for each named topology, whether nodes a < b of n are neighbours.
var linked = map[string]func(a, b, n int) bool{
	Complete: func(_, _, _ int) bool { return true },
	"ring":   func(a, b, n int) bool { return b == a+1 || b-a == n-1 },
	"line":   func(a, b, _ int) bool { return b == a+1 },
	"star":   func(a, _, _ int) bool { return a == 0 },
	"tree":   func(a, b, _ int) bool { return a == (b-1)/2 },
}

var names = []string{Complete, "ring", "line", "star", "tree"}

// A Shape is a topology by name, which fits any number of nodes, or a list of edges, which sets that number.
type Shape struct {
	name  string
	edges [][2]int
}

// Parse reads a name, or edges such as "0-1,1-2". The empty text is the complete graph.
func Parse(text string) (Shape, error) {
	text = cmp.Or(strings.TrimSpace(text), Complete)
	if !unicode.IsDigit(rune(text[0])) {
		at, err := words.Match("topology", text, names)
		if err != nil {
			return Shape{}, fmt.Errorf("%w (or give edges, such as 0-1,1-2)", err)
		}
		return Shape{name: names[at]}, nil
	}
	var shape Shape
	for item := range strings.SplitSeq(strings.TrimSuffix(text, ","), ",") {
		edge, err := parseEdge(strings.TrimSpace(item))
		if err != nil {
			return Shape{}, err
		}
		shape.edges = append(shape.edges, edge)
	}
	slices.SortFunc(shape.edges, func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
	shape.edges = slices.Compact(shape.edges)
	return shape, nil
}

func parseEdge(text string) ([2]int, error) {
	left, right, _ := strings.Cut(text, "-")
	a, errA := strconv.Atoi(strings.TrimSpace(left))
	b, errB := strconv.Atoi(strings.TrimSpace(right))
	switch {
	case errA != nil || errB != nil || b < 0:
		return [2]int{}, fmt.Errorf("topology: %.40q is not an edge: write edges as 0-1,1-2", text)
	case a == b:
		return [2]int{}, fmt.Errorf("topology: edge %d-%d joins a node to itself: leave it out", a, b)
	case max(a, b) >= MaxNodes:
		return [2]int{}, fmt.Errorf("topology: edge %d-%d names node %d: the highest id is %d", a, b, max(a, b), MaxNodes-1)
	}
	return [2]int{min(a, b), max(a, b)}, nil
}

// Nodes returns the number of nodes that a list of edges implies, and 0 for a name.
func (s Shape) Nodes() (count int) {
	for _, edge := range s.edges {
		count = max(count, edge[1]+1)
	}
	return count
}

// String gives the one spelling of the shape.
func (s Shape) String() string {
	if s.name != "" {
		return s.name
	}
	texts := make([]string, len(s.edges))
	for i, edge := range s.edges {
		texts[i] = fmt.Sprintf("%d-%d", edge[0], edge[1])
	}
	return strings.Join(texts, ",")
}

// Build makes the graph on n nodes.
func (s Shape) Build(n int) (*Graph, error) {
	if named := s.Nodes(); named > n {
		return nil, fmt.Errorf("topology names node %d, but the %d nodes are numbered 0 to %d: "+
			"mend the edge, or let the edges set the number of nodes", named-1, n, n-1)
	}
	edges := s.edges
	if s.name != "" {
		for b := range n {
			for a := range b {
				if linked[s.name](a, b, n) {
					edges = append(edges, [2]int{a, b})
				}
			}
		}
	}
	return newGraph(n, edges)
}
