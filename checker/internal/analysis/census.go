package analysis

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// LinkContents stands among the variables for what is in flight on a link.
const LinkContents = "(contents of a link)"

// A Census counts what the expanded graph is made of.
type Census struct {
	Entries []int64          // by node
	Steps   map[string]int64 // by kind
	Values  map[string]int64 // the distinct values of each variable, at the node that has most
}

// TakeCensus walks the expanded graph once more.
func TakeCensus(ctx context.Context, g *graph.Graph) (Census, error) {
	shares := make([]map[successor.Move]int64, g.Workers)
	g.InParallel(0, g.Expanded(), chunk, func(w *graph.Worker, from, to uint32) {
		if shares[w.Number] == nil {
			shares[w.Number] = map[successor.Move]int64{}
		}
		for index := from; index < to && ctx.Err() == nil; index++ {
			w.Expand(g.At(index))
			for _, m := range w.Moves {
				m.Effect = 0 // It makes no other kind of step, and would only make the map larger.
				shares[w.Number][m]++
			}
		}
	})
	census := Census{Entries: make([]int64, g.Scope.Nodes), Steps: map[string]int64{}}
	for _, share := range shares {
		for m, count := range share {
			if census.Steps[kindName(g, m)] += count; m.Has(successor.Entered) {
				census.Entries[m.Node] += count
			}
		}
	}
	census.Values = takeSurvey(ctx, g, 0, g.States()).values
	return census, context.Cause(ctx)
}

func kindName(g *graph.Graph, m successor.Move) string {
	name := string(m.About().Kind)
	if m.About().Message {
		return name + " " + g.Tables.System.Message(g.Tables.Message(m.Message())).Kind()
	}
	if m.About().Acts || m.About().Fires {
		return name + " " + g.Tables.Name(m.Argument)
	}
	return name
}

// largeVariables is the size in bytes above which a node's variables are only weighed. To show them takes a hundred
// times their size.
const largeVariables = 4 << 10

// A survey measures a range of states.
type survey struct {
	values  map[string]int64
	largest int     // the most bytes in one node's variables
	longest []int   // the most messages on each link
	lag     []int64 // how far each node's latest time has been behind the latest of all
}

func takeSurvey(ctx context.Context, g *graph.Graph, start, end int64) survey {
	n := g.Scope.Nodes
	s := survey{values: map[string]int64{}, longest: make([]int, n*n), lag: make([]int64, n)}
	for node := range n {
		senders := g.Senders(node)
		locals, distinct := map[tables.LocalID]bool{}, map[string]map[string]bool{}
		contents := make([]map[tables.ContentsID]bool, len(senders))
		for i := range contents {
			contents[i] = map[tables.ContentsID]bool{}
		}
		for index := start; index < end && (index%1024 != 0 || ctx.Err() == nil); index++ {
			state := g.At(uint32(index))
			id := g.Local(state, node)
			locals[id] = true
			if latest := g.Tables.Local(node, id).Latest; g.Tables.System.Shifted && latest >= 0 {
				s.lag[node] = max(s.lag[node], g.Span(state).Latest-latest)
			}
			for i, from := range senders {
				contents[i][g.Link(state, from, node)] = true
			}
		}
		delete(locals, tables.Crashed)
		for id := range locals {
			vars := g.Tables.Local(node, id).Vars
			if s.largest = max(s.largest, len(vars)); len(vars) > largeVariables || ctx.Err() != nil {
				continue
			}
			for _, variable := range g.Tables.System.Variables(vars) {
				if distinct[variable.Name] == nil {
					distinct[variable.Name] = map[string]bool{}
				}
				distinct[variable.Name][variable.Text] = true
				s.values[variable.Name] = max(s.values[variable.Name], int64(len(distinct[variable.Name])))
			}
		}
		for i, from := range senders {
			s.values[LinkContents] = max(s.values[LinkContents], int64(len(contents[i])))
			for id := range contents[i] {
				link := &s.longest[from*n+node]
				*link = max(*link, len(g.Tables.Contents(id).Messages))
			}
		}
	}
	return s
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
	const notable = 4 // any graph grows at first
	if most := slices.Max(late.longest); most >= notable && most > slices.Max(early.longest) {
		link := slices.Index(late.longest, most)
		clauses = append(clauses, fmt.Sprintf("the link from node %d to node %d, to %s", link/g.Scope.Nodes, link%g.Scope.Nodes, words.Count(most, "message")))
	}
	if most := slices.Max(late.lag); most >= notable && most > slices.Max(early.lag) {
		clause := fmt.Sprintf("the lag of node %d's clock behind the latest time, to %s", slices.Index(late.lag, most), words.Count(most, "tick"))
		if !sendsTimes(g) {
			clause += " (no message carries a time, and a Clock that is ticked but never sent or compared makes the graph endless: remove it)"
		}
		clauses = append(clauses, clause)
	}
	if late.largest > largeVariables/16 && late.largest > early.largest*5/4 {
		clauses = append(clauses, "the size of one node's variables, to "+humanize.IBytes(uint64(late.largest)))
	}
	delete(late.values, LinkContents)
	widest := ""
	for _, name := range slices.Sorted(maps.Keys(late.values)) {
		if late.values[name] > early.values[name] && late.values[name] > late.values[widest] {
			widest = name
		}
	}
	if widest != "" {
		clauses = append(clauses, fmt.Sprintf("the variable %s, to %s at one depth", widest, words.Count(late.values[widest], "value")))
	}
	return clauses
}

func sendsTimes(g *graph.Graph) bool {
	for id := range g.Tables.ContentsLimit() {
		if g.Tables.Contents(id).Latest >= 0 {
			return true
		}
	}
	return false
}

// Spent returns the most faults of each kind that lead to any state of the graph.
func Spent(g *graph.Graph) map[scope.Kind]int {
	spent := map[scope.Kind]int{}
	for kind, about := range scope.Kinds {
		// A state that has spent it all tends to come early, and ends the walk.
		most, budget := 0, g.Scope.Budget(about.Kind)
		for index := int64(0); index < g.States() && most < budget; index++ {
			most = max(most, g.Spent(g.At(uint32(index)), kind, budget))
		}
		spent[about.Kind] = most
	}
	return spent
}

// Backlogged reports whether some link has held far more messages than there are nodes, which even with
// bounded requests suggests that it fills without limit.
func Backlogged(g *graph.Graph) bool {
	for id := range g.Tables.ContentsLimit() {
		if len(g.Tables.Contents(id).Messages) > 4*g.Scope.Nodes {
			return true
		}
	}
	return false
}
