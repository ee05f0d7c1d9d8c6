package successor

import (
	"math"

	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// An Expander is the successor function, with the buffers of one goroutine. The search and every analysis use it, so
// that they see the same graph. It lists moves in an order that does not depend on the numbers in the tables.
//
// It works in two stages, so that the look-ups of many states overlap: it drafts a node's moves in all of them, and
// then completes the drafts with the handlers' answers.
type Expander struct {
	*Space
	rules
	scout   *Expander // looks at one node at a time, for judgeProgress
	reducer *reducer  // nil unless the space is reduced

	// The results of the latest Expand.
	Moves   []Move
	Next    []uint64 // the state that each move leads to, side by side
	Blocked []Move   // the steps that are possible, but are cut or are model errors
	Facts   Facts
	Cuts    int64
	// Overflow says that a number did not fit the layout. The results are then worthless, and so is the Expander: the
	// states have to move to a Wider space.
	Overflow bool

	questions       []tables.Question // one for each of the last moves, while those are drafts
	answers         []tables.Answer
	deliveries      tables.Deliveries
	picked, numbers []uint32
	dropped         []int
	newLinks        []int // those that had no room when they were first used
	underwaySeen    uint32
	forks           []fork // see follow
	forked          []uint64
	unsorted        []uint64        // see sortNodes
	explained       []ExplainedMove // nil, except during Explain

	// See eachWidening.
	ticked    tables.Times
	widenings []tables.Times
	widened   tables.Retiming
	form      []uint64
}

// rules holds what the successor function often asks of the scope and the options.
type rules struct {
	pipeline                   int
	unbounded                  bool
	faulty                     bool
	shifted                    bool
	localOnly                  bool // a move changes only its own node: it sends nothing, and shifts nothing
	renames                    bool // a successor is not stored as it is
	runawayLength, longestLink int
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
	x := &Expander{Space: s, rules: rules{
		pipeline:      s.Scope.Pipeline,
		unbounded:     s.Scope.Requests == scope.Unbounded,
		faulty:        s.Scope.Faulty(),
		shifted:       s.Tables.System.Shifted,
		renames:       s.Tables.System.Shifted || s.Tables.Symmetry.Classes != nil,
		runawayLength: math.MaxInt32,
		longestLink:   math.MaxInt32,
	}}
	if s.StopRunaway {
		x.runawayLength, x.longestLink = RunawayLength(s.Scope), RunawayLength(s.Scope)
		if RetriesPileUp(s.Tables.System, s.Scope) {
			x.longestLink = 10 // Retries fill the links in so many ways that memory would run out long before the usual length.
		}
	}
	return x
}

// Free gives back the Expander's cache.
func (x *Expander) Free() {
	if x.reducer != nil {
		x.reducer.cache.free()
	}
}

func (x *Expander) reset() {
	x.Next, x.Moves, x.Blocked, x.Facts, x.Cuts = x.Next[:0], x.Moves[:0], x.Blocked[:0], 0, 0
}

// Successor returns the state that one of the Moves leads to.
func (x *Expander) Successor(i int) []uint64 { return x.Next[i*x.Words : (i+1)*x.Words] }

// Expand replaces the results with the successors of some states that lie side by side.
func (x *Expander) Expand(states []uint64) {
	x.reset()
	if x.reducer != nil || x.Gap > 0 {
		for at := 0; at < len(states) && !x.Overflow; at += x.Words {
			x.expandByNode(states[at : at+x.Words])
		}
		return
	}
	x.draft(states)
	x.addForks()
	for at := 0; at < len(states) && (x.Facts&boundCuts != 0 || x.Tables.System.HasTimeout); at += x.Words {
		x.addGlobal(states[at : at+x.Words])
	}
}

// expandByNode adds the successors of one state, a node at a time, which is how the reductions need them.
func (x *Expander) expandByNode(state []uint64) {
	waits := x.judge(state)&tables.Waits != 0
	allRest, allHalt, oneStalls := true, true, false
	for i := range x.nodes {
		node, outlooks := &x.nodes[i], uint8(0)
		x.eachWidening(state, func(form []uint64) {
			if x.reducer != nil {
				outlooks |= x.reducer.expand(x, form, node)
			} else {
				x.draftNode(form, node, node.localIn(form))
			}
			x.addForks()
		})
		allRest, allHalt = allRest && outlooks&(1<<atRest) != 0, allHalt && outlooks&^(1<<busy) != 0
		oneStalls = oneStalls || outlooks&(1<<cutByBound) != 0
	}
	// Silent deliveries at different nodes are independent, so each node can be brought to any of its outlooks.
	if waits && allHalt && !x.canTick(state) {
		x.Facts |= Deadlock*Facts(column.OneIf(allRest)) | Stalled*Facts(column.OneIf(oneStalls))
	}
	x.addGlobal(state)
}

// addGlobal does the part of an expansion that concerns all the nodes of a state at once.
func (x *Expander) addGlobal(state []uint64) {
	if x.canTick(state) {
		x.addTick(state)
	} else if x.Facts&boundCuts != 0 && x.reducer == nil {
		x.judgeProgress(state)
	}
}

// complete turns a node's drafts into moves, and drops those that lead nowhere.
func (x *Expander) complete(node *nodeLayout) {
	if len(x.questions) == 0 {
		return
	}
	first, words := len(x.Moves)-len(x.questions), x.Words
	moves, states := x.Moves[first:], x.Next[first*words:]
	x.dropped = x.dropped[:0]
	for _, i := range x.answer(node, moves, states) {
		m, next := &moves[i], states[int(i)*words:][:words]
		if effect := x.Tables.Effect(m.Effect); effect.Void {
			x.block(*m, effect)
		} else if !effect.Enters && x.history == 0 || x.judgeStep(next, node, m, effect, x.questions[i].Local(), x.answers[i].After()) {
			x.finish(next, node, m, effect)
			continue
		}
		x.dropped = append(x.dropped, first+int(i))
	}
	if x.questions = x.questions[:0]; len(x.dropped) > 0 {
		x.Moves, x.Next = column.Without(x.Moves, 1, x.dropped), column.Without(x.Next, words, x.dropped)
	}
}

// answer gives each of a node's drafts its effect, and the node its new state. It returns the numbers of the drafts
// that need more than that, which in most searches are only those whose effect is not Silent.
func (x *Expander) answer(node *nodeLayout, moves []Move, states []uint64) []uint32 {
	x.answers, x.numbers = column.Sized(x.answers, len(moves)), column.Sized(x.numbers, len(moves))
	answers, numbers := x.answers, x.numbers
	x.Tables.AnswerAll(int(node.id), x.questions, answers, numbers)
	for i := 0; i < len(moves) && x.Gap > 0; i++ {
		x.ticked |= x.Tables.Ticked(int(node.id), x.questions[i])
	}
	for i, answer := range answers {
		numbers[i], moves[i].Effect = uint32(answer.After()), answer.Effect()
	}
	x.setAll(states, &node.local, numbers)
	unfinished, always := 0, column.OneIf(x.history != 0 || x.renames || x.explained != nil)
	for i, answer := range answers {
		numbers[unfinished] = uint32(i)
		unfinished += column.OneIf(answer.Effect() != tables.Silent) | always
	}
	return numbers[:unfinished]
}

// judgeStep notes the facts about a step that took its node from one state to another, and reports whether the step is
// still of interest.
func (x *Expander) judgeStep(next []uint64, node *nodeLayout, m *Move, effect *tables.Effect, before, after tables.LocalID) bool {
	if effect.Enters {
		m.facts |= Entered | x.judgeOrder(next, node, before, after)
	}
	return x.history == 0 || x.localOnly || x.follow(next, node, m, before, after)
}

// block notes a step that leads to no state.
func (x *Expander) block(m Move, effect *tables.Effect) {
	switch {
	case effect.Idle():
		return
	case effect.Skipped:
		x.Facts |= Skipped
	case effect.ByBound:
		x.Facts |= boundCuts
		x.Cuts++
	case effect.Cut:
		x.Cuts++
	default:
		m.facts |= ModelError
		x.Facts |= ModelError
	}
	x.Blocked = append(x.Blocked, m)
}

// finish completes a successor with what the move does beyond its own node.
func (x *Expander) finish(next []uint64, node *nodeLayout, m *Move, effect *tables.Effect) {
	x.Facts |= m.facts
	if effect.Refusals > 0 {
		x.Facts |= Refused
	}
	if x.localOnly {
		return
	}
	if len(effect.Sends) > 0 {
		x.send(next, node, effect.Sends, m.Has(Watches))
	}
	var after Renaming
	if x.renames {
		if after = x.normalise(next, node); after.Shift > 0 {
			m.facts |= Shifted
		}
	}
	if x.explained != nil {
		x.explained = append(x.explained, ExplainedMove{*m, x.widened, after})
	}
}

// normalise brings a state in which a node has just moved into the form in which it is stored.
func (x *Expander) normalise(state []uint64, moved *nodeLayout) (r Renaming) {
	switch {
	case x.Overflow:
	case x.Gap > 0:
		r.Capped = x.capGaps(state)
	case x.shifted:
		r.Shift = x.rewind(state, moved)
	}
	if x.Tables.Symmetry.Classes != nil && !x.Overflow {
		r.Nodes = x.sortNodes(state)
	}
	return r
}

// set stores a number that may not fit its field.
func (x *Expander) set(state []uint64, f *field, n uint32) {
	if uint64(n) > f.mask {
		x.Overflow = true
		return
	}
	f.put(state, n)
}

// setAll is set for states that lie side by side.
func (x *Expander) setAll(states []uint64, f *field, numbers []uint32) {
	if !f.putAll(states, x.Words, numbers) {
		x.Overflow = true
	}
}

func (x *Expander) send(next []uint64, node *nodeLayout, sends []tables.Send, marked bool) {
	for _, send := range sends {
		if x.faulty && x.nodes[send.To].localIn(next) == tables.Crashed {
			continue
		}
		if marked {
			send.Message |= tables.Marked
		}
		x.setLink(next, node, send.To, x.Tables.Push(tables.ContentsID(node.outbox[send.To].get(next)), send.Message))
	}
}

// setLink stores contents that are not empty, on a link that may not have been used before.
func (x *Expander) setLink(state []uint64, from *nodeLayout, to uint8, contents tables.ContentsID) {
	link := &from.outbox[to]
	if link.mask == 0 {
		x.newLinks = append(x.newLinks, int(from.id)*len(x.nodes)+int(to))
	}
	x.set(state, link, uint32(contents))
}
