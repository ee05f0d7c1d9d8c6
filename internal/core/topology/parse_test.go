package topology

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func build(t *testing.T, text string, nodes int) *Graph {
	t.Helper()
	shape, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	g, err := shape.Build(nodes)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestParseReadsATopologyAsPeopleTypeIt(t *testing.T) {
	for _, c := range []struct {
		typed, spelling string
		nodes           int
	}{
		{"", "complete", 0},
		{" \t", "complete", 0},
		{"Ring", "ring", 0},
		{" STAR\r\n", "star", 0},
		{"0-1,1-2,1-3", "0-1,1-2,1-3", 4},
		{" 0 - 1, 1 - 2 ", "0-1,1-2", 3},
		{"0-1,1-2, ", "0-1,1-2", 3},
		{"2-1,1-0", "0-1,1-2", 3},
		{"0-1,1-0,0-1", "0-1", 2},
		{"0-10,0-09", "0-9,0-10", 11},
		{"255-0", "0-255", MaxNodes},
	} {
		shape, err := Parse(c.typed)
		if err != nil || shape.String() != c.spelling || shape.Nodes() != c.nodes {
			t.Errorf("%q is %q on %d nodes (%v), want %q on %d", c.typed, shape, shape.Nodes(), err, c.spelling, c.nodes)
		}
	}
}

func TestParseNamesTheCauseAndTheCureInOneLine(t *testing.T) {
	for typed, complaint := range map[string]string{
		"rnig":                    `unknown topology "rnig": did you mean "ring"?`,
		"hypercube":               "use complete, ring, line, star or tree (or give edges, such as 0-1,1-2)",
		"[0-1]":                   "or give edges, such as 0-1,1-2",
		"-1-2":                    "or give edges, such as 0-1,1-2",
		"4":                       `"4" is not an edge: write edges as 0-1,1-2`,
		"0-1,1-":                  `"1-" is not an edge`,
		"0-1,,1-2":                `"" is not an edge`,
		"0-1 1-2":                 `"0-1 1-2" is not an edge`,
		"0-1-2":                   `"0-1-2" is not an edge`,
		"0->1":                    `"0->1" is not an edge`,
		"0--1":                    `"0--1" is not an edge`,
		"0-1,-1-2":                `"-1-2" is not an edge`,
		"0-99999999999999999999":  "is not an edge",
		"0-\x1b[2J":               `"0-\x1b[2J" is not an edge`,
		"0-1,1\n-1":               "edge 1-1 joins a node to itself: leave it out",
		"0-256":                   "edge 0-256 names node 256: the highest id is 255",
		strings.Repeat("0-", 500): "is not an edge",
	} {
		_, err := Parse(typed)
		if err == nil || !strings.Contains(err.Error(), complaint) || strings.Contains(err.Error(), "\n") || len(err.Error()) > 150 {
			t.Errorf("%.40q: got %v, want one short line with %q", typed, err, complaint)
		}
	}
}

func TestBuildRefusesEdgesThatDoNotFitTheNodes(t *testing.T) {
	for text, complaint := range map[string]string{
		"0-1,2-3":     "no path leads from node 0 to node 2",
		"1-2,2-3":     "no path leads from node 0 to node 1",
		"0-1,1-2":     "no path leads from node 0 to node 3",
		"0-1,1-2,2-4": "names node 4, but the 4 nodes are numbered 0 to 3",
	} {
		shape, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := shape.Build(4); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("%s on 4 nodes: got %v, want an error with %q", text, err, complaint)
		}
	}
}

func TestNamesStandForTheirEdges(t *testing.T) {
	for name, edges := range map[string]string{
		"complete": "0-1,0-2,0-3,0-4,1-2,1-3,1-4,2-3,2-4,3-4",
		"ring":     "0-1,1-2,2-3,3-4,4-0",
		"line":     "0-1,1-2,2-3,3-4",
		"star":     "0-1,0-2,0-3,0-4",
		"tree":     "0-1,0-2,1-3,1-4",
	} {
		if diff := cmp.Diff(build(t, edges, 5).neighbours, build(t, name, 5).neighbours); diff != "" {
			t.Errorf("%s on 5 nodes (-want +got):\n%s", name, diff)
		}
		if diff := cmp.Diff([][]int{{1}, {0}}, build(t, name, 2).neighbours); diff != "" {
			t.Errorf("%s on 2 nodes (-want +got):\n%s", name, diff)
		}
	}
}
