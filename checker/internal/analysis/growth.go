package analysis

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// This file explains why a search that was stopped might never have ended.

// notable is the least size that is worth a mention, since any graph grows at first.
const notable = 4

// MayBeEndless reports whether a graph that was stopped is worth a call of Growth. With bounded requests, that takes a
// sign: runs far longer than the requests account for, a link far fuller, or a heartbeat.
func MayBeEndless(g *graph.Graph) bool {
	if g.Scope.Requests == scope.Unbounded || g.Depth() > 2*usualCount(g) {
		return true
	}
	for id := range g.Tables.ContentsLimit() {
		if len(g.Tables.Contents(id).Messages) > 4*g.Scope.Nodes {
			return true
		}
	}
	return heartbeat(g) != ""
}

// usualCount is more than most algorithms count to, if all that they count is nodes, requests and messages about those.
func usualCount(g *graph.Graph) int {
	count := g.Scope.Nodes
	for node := range g.Scope.Nodes {
		count += max(0, g.RequestsOf(node))
	}
	return 4 * count
}

// Growth names what was still growing when the search stopped, by comparing its last level with the one halfway.
// It gives up, and returns nothing, when the context ends.
func Growth(ctx context.Context, g *graph.Graph) (clauses []string) {
	atDepth := func(depth int) survey {
		from, to := g.Level(depth)
		return takeSurvey(ctx, g, from, to)
	}
	last := g.DepthOf(uint32(g.States() - 1))
	early, late := atDepth(last/2), atDepth(last)
	if ctx.Err() != nil {
		return nil
	}
	for _, describe := range []func(g *graph.Graph, early, late survey) string{growingLink, growingLag, growingSize, growingVariable} {
		if clause := describe(g, early, late); clause != "" {
			clauses = append(clauses, clause)
		}
	}
	// Where the clients' own retries pile up too, there is a second cure, and the report gives both.
	if clause := heartbeat(g); clause != "" && !successor.RetriesPileUp(g.Tables.System, g.Scope) {
		clauses = append(clauses, clause)
	}
	return clauses
}

func growingLink(g *graph.Graph, early, late survey) string {
	most := slices.Max(late.longest)
	if most < notable || most <= slices.Max(early.longest) {
		return ""
	}
	link := slices.Index(late.longest, most)
	return fmt.Sprintf("the link from node %d to node %d, to %s", link/g.Scope.Nodes, link%g.Scope.Nodes, words.Count(most, "message"))
}

func growingLag(g *graph.Graph, early, late survey) string {
	most := slices.Max(late.lag)
	if most < notable || most <= slices.Max(early.lag) {
		return ""
	}
	clause := fmt.Sprintf("the lag of node %d's clock behind the latest time, to %s", slices.Index(late.lag, most), words.Count(most, "tick"))
	if !sendsTimes(g) {
		clause += " (no message carries a time, and a Clock that is ticked but never sent or compared makes the graph endless: remove it)"
	}
	return clause
}

func sendsTimes(g *graph.Graph) bool {
	for id := range g.Tables.ContentsLimit() {
		if g.Tables.Contents(id).Latest >= 0 {
			return true
		}
	}
	return false
}

func growingSize(_ *graph.Graph, early, late survey) string {
	if late.largest <= largeVariables/16 || late.largest <= early.largest*5/4 {
		return ""
	}
	return "the size of one node's variables, to " + humanize.IBytes(uint64(late.largest))
}

// growingVariable names one that counts ever higher, which may have few values at each depth, or else the one that has
// most values at the last depth.
func growingVariable(g *graph.Graph, early, late survey) string {
	if name := fastestGrown(early.highest, late.highest); name != "" && late.highest[name] > int64(usualCount(g)) {
		return fmt.Sprintf("the variable %s, which has counted to %s (give it a limit in the algorithm, or in Spec.Bounds)",
			name, humanize.Comma(late.highest[name]))
	}
	delete(late.values, LinkContents)
	if name := fastestGrown(early.values, late.values); name != "" {
		return fmt.Sprintf("the variable %s, to %s at one depth", name, words.Count(late.values[name], "value"))
	}
	return ""
}

// fastestGrown returns the name with the largest figure, among those whose figure has grown, or "".
func fastestGrown(early, late map[string]int64) (largest string) {
	for _, name := range slices.Sorted(maps.Keys(late)) {
		if late[name] > early[name] && late[name] > late[largest] {
			largest = name
		}
	}
	return largest
}
