package successor

import (
	"math"

	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// An Expander is the successor function, with the buffers of one goroutine. The search and every analysis use it, so
// that they see the same graph. It lists moves in an order that does not depend on the numbers in the tables.
//
// It works in two stages, so that the look-ups of many states overlap: it drafts a node's moves in all of them
// (draft.go), and then completes the drafts with the handlers' answers (complete.go).
type Expander struct {
	Results
	writer
	rules

	drafts     drafts
	forks      forks
	normaliser normaliser
	widener    widener
	reducer    *reducer        // nil unless the space is reduced
	scout      *Expander       // looks at one node at a time, for judgeProgress
	explained  []ExplainedMove // nil, except during Explain
}

// Results are those of the latest Expand.
type Results struct {
	Moves   []Move
	Next    []uint64 // the state that each move leads to, side by side
	Blocked []Move   // the steps that are possible, but are cut or are model errors
	Facts   Facts
	Cuts    int64
}

func (r *Results) reset() {
	r.Moves = r.Moves[:0]
	r.Next = r.Next[:0]
	r.Blocked = r.Blocked[:0]
	r.Facts = 0
	r.Cuts = 0
}

// rules holds what the successor function often asks of the scope and the options.
type rules struct {
	pipeline    int
	unbounded   bool
	faulty      bool
	partitioned bool // a loss takes no budget
	ticks       bool // time may pass
	localOnly   bool // a move changes only its own node: it sends nothing, and shifts nothing
	renames     bool // a successor is not stored as it is
	longestLink int  // a link with more messages is a Runaway
}

func (s *Space) rules() rules {
	r := rules{
		pipeline:    s.Scope.Pipeline,
		unbounded:   s.Scope.Requests == scope.Unbounded,
		faulty:      s.Scope.Faulty(),
		partitioned: s.Scope.Partition && !s.waysIn,
		ticks:       s.Tables.System.HasTimeout || s.history == IdleTooLong,
		renames:     s.Tables.System.Shifted || s.Tables.Symmetry.Classes != nil,
		longestLink: s.runawayLength(),
	}
	if s.StopRunaway && RetriesPileUp(s.Tables.System, s.Scope) {
		r.longestLink = 10 // Retries fill the links in so many ways that memory would run out long before the usual length.
	}
	return r
}

func (s *Space) runawayLength() int {
	if s.StopRunaway {
		return RunawayLength(s.Scope)
	}
	return math.MaxInt32
}

// NewExpander returns an Expander, which must be freed. In a reduced space it keeps a cache, which
// takes at most one of that many shares of a part of the budget.
func (s *Space) NewExpander(budget memory.Budget, shares int) *Expander {
	x := s.newExpander()
	if s.Reduce {
		x.reducer = newReducer(s, budget, shares)
	}
	return x
}

func (s *Space) newExpander() *Expander {
	x := &Expander{writer: writer{Space: s}, rules: s.rules()}
	x.normaliser = normaliser{writer: &x.writer, facts: &x.Facts, widestSpread: s.runawayLength()}
	x.widener = widener{writer: &x.writer, facts: &x.Facts}
	return x
}

// newLocalExpander returns an Expander whose moves change only their own node.
func (s *Space) newLocalExpander() *Expander {
	x := s.newExpander()
	x.localOnly = true
	return x
}

// Free gives back the Expander's cache.
func (x *Expander) Free() {
	if x.reducer != nil {
		x.reducer.cache.free()
	}
}

// Successor returns the state that one of the Moves leads to.
func (x *Expander) Successor(i int) []uint64 { return x.Next[i*x.Words : (i+1)*x.Words] }

// Expand replaces the results with the successors of some states that lie side by side.
func (x *Expander) Expand(states []uint64) {
	x.reset()
	if x.reducer != nil && len(states) > x.Words {
		x.reducer.prepare(states)
	}
	if x.reducer != nil || x.Gap > 0 {
		for at := 0; at < len(states) && !x.Overflow; at += x.Words {
			x.expandByNode(states[at : at+x.Words])
		}
		return
	}
	x.draft(states)
	x.addForks()
	if x.ticks || x.Facts&boundCuts != 0 {
		for at := 0; at < len(states); at += x.Words {
			x.addGlobal(states[at : at+x.Words])
		}
	}
}

// expandByNode adds the successors of one state, a node at a time, which is how the reductions need them.
func (x *Expander) expandByNode(state []uint64) {
	waits := x.judge(state)&tables.Waits != 0
	var standstill standstill
	for i := range x.nodes {
		standstill.add(x.addMovesOf(state, &x.nodes[i]))
	}
	if facts := standstill.facts(); facts != 0 && waits && !x.canTick(state) {
		x.Facts |= facts
	}
	x.addGlobal(state)
}

// addMovesOf adds one node's moves. In a reduced space, it returns the outlooks that silent deliveries can give the node.
func (x *Expander) addMovesOf(state []uint64, node *nodeLayout) (all outlooks) {
	x.widener.eachWidening(state, func(form []uint64) {
		if x.reducer != nil {
			all |= x.reducer.expand(x, form, node)
		} else {
			x.draftNode(form, node, node.localIn(form))
		}
		x.addForks()
	})
	return all
}

// addGlobal does the part of an expansion that concerns all the nodes of a state at once.
func (x *Expander) addGlobal(state []uint64) {
	if x.canTick(state) {
		x.addTick(state)
	} else if x.Facts&boundCuts != 0 && x.reducer == nil {
		x.judgeProgress(state)
	}
}
