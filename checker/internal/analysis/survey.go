package analysis

import (
	"context"
	"strconv"
	"strings"
	"unicode"

	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
)

// largeVariables is the size in bytes above which a node's variables are only weighed. To show them takes a hundred
// times their size.
const largeVariables = 4 << 10

// A survey measures a range of states.
type survey struct {
	values  map[string]int64 // the distinct values of each variable, at the node that has most
	highest map[string]int64 // the highest number in each variable, whatever its sign
	largest int              // the most bytes in one node's variables
	longest []int            // the most messages on each link
	lag     []int64          // how far each node's latest time has been behind the latest of all
}

func takeSurvey(ctx context.Context, g *graph.Graph, start, end int64) survey {
	n := g.Scope.Nodes
	s := survey{values: map[string]int64{}, highest: map[string]int64{}, longest: make([]int, n*n), lag: make([]int64, n)}
	// Capped gaps forget a lag, and keep the times of separate orders vastly far apart.
	showsLag := g.Tables.System.Shifted && !g.Tables.Capped
	for node := range n {
		senders := g.Senders(node)
		locals := map[tables.LocalID]bool{}
		contents := make([]map[tables.ContentsID]bool, len(senders))
		for i := range contents {
			contents[i] = map[tables.ContentsID]bool{}
		}
		for index := start; index < end && (index%1024 != 0 || ctx.Err() == nil); index++ {
			state := g.At(uint32(index))
			id := g.Local(state, node)
			locals[id] = true
			if latest := g.Tables.Local(node, id).Latest; showsLag && latest >= 0 {
				s.lag[node] = max(s.lag[node], g.Span(state).Latest-latest)
			}
			for i, from := range senders {
				contents[i][g.Link(state, from, node)] = true
			}
		}
		delete(locals, tables.Crashed)
		s.addVariables(ctx, g, node, locals)
		for i, from := range senders {
			s.addLink(g, from*n+node, contents[i])
		}
	}
	return s
}

func (s *survey) addVariables(ctx context.Context, g *graph.Graph, node int, locals map[tables.LocalID]bool) {
	system := g.Tables.System
	distinct := map[string]map[string]bool{}
	for id := range locals {
		vars := g.Tables.Local(node, id).Vars
		s.largest = max(s.largest, len(vars))
		if len(vars) > largeVariables || ctx.Err() != nil {
			continue
		}
		for _, variable := range system.Variables(vars) {
			if distinct[variable.Name] == nil {
				distinct[variable.Name] = map[string]bool{}
			}
			distinct[variable.Name][variable.Text] = true
			s.values[variable.Name] = max(s.values[variable.Name], int64(len(distinct[variable.Name])))
		}
		if system.Shifted {
			vars = vars.Untimed() // The number of a shifted time means nothing. Its lag does.
		}
		for _, variable := range system.Variables(vars) {
			s.highest[variable.Name] = max(s.highest[variable.Name], highestNumber(variable.Text))
		}
	}
}

func highestNumber(text string) (highest int64) {
	for digits := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsDigit(r) }) {
		number, err := strconv.ParseInt(digits, 10, 64)
		if err == nil {
			highest = max(highest, number)
		}
	}
	return highest
}

func (s *survey) addLink(g *graph.Graph, link int, contents map[tables.ContentsID]bool) {
	s.values[LinkContents] = max(s.values[LinkContents], int64(len(contents)))
	for id := range contents {
		s.longest[link] = max(s.longest[link], len(g.Tables.Contents(id).Messages))
	}
}
