package analysis

import (
	"context"

	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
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
			census.Steps[kindName(g, m)] += count
			if m.Has(successor.Entered) {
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
