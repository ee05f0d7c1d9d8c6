package successor

import (
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/tables"
)

// The search needs only the state that a move leads to. To write down a run takes more, which this file works out again
// for the few states that a run goes through.

// A Renaming is what turns a successor into the form in which it is stored.
type Renaming struct {
	Shift  uint32 // is taken from every logical time
	Capped tables.Retiming
	Nodes  tables.Permutation
}

// An ExplainedMove is one step of a run. Its Move is in terms of the stored state, once that has been Widened.
type ExplainedMove struct {
	Move
	Widened tables.Retiming
	After   Renaming
}

// Explain returns the steps that each move from a state stands for, in the order of Expand. There is one for each move,
// unless the space is reduced.
func (x *Expander) Explain(state []uint64) [][]ExplainedMove {
	x.explained = []ExplainedMove{}
	x.Expand(state)
	moves := x.explained
	x.explained = nil
	runs := make([][]ExplainedMove, len(moves))
	for i, whole := range moves {
		runs[i] = moves[i : i+1]
		if x.reducer == nil || whole.About().Global {
			continue
		}
		form := slices.Clone(state)
		if whole.Widened != (tables.Retiming{}) {
			x.retime(form, whole.Widened)
		}
		runs[i] = stepsOf(x.reducer.unfold(form, whole.Move))
		runs[i][0].Widened = whole.Widened
		runs[i][len(runs[i])-1].After = whole.After
	}
	return runs
}

// Endings lists the sequences of steps that lead from a state to a fact which Expand reports for that state.
func (x *Expander) Endings(state []uint64, fact Facts) (endings [][]ExplainedMove) {
	if x.reducer != nil && fact&(Deadlock|Stalled|ModelError) != 0 {
		return [][]ExplainedMove{stepsOf(x.reducer.ending(state, fact))}
	}
	if fact&stepFacts == 0 {
		return [][]ExplainedMove{nil}
	}
	for _, run := range slices.Concat(x.Explain(state), slices.Collect(slices.Chunk(stepsOf(x.Blocked), 1))) {
		if run[len(run)-1].Has(fact) {
			endings = append(endings, run)
		}
	}
	return endings
}

func stepsOf(moves []Move) (steps []ExplainedMove) {
	for _, m := range moves {
		steps = append(steps, ExplainedMove{Move: m})
	}
	return steps
}

// SilentLocals lists the states that silent deliveries alone can bring a node to, from a state of a reduced space. Its
// present state is among them.
func (x *Expander) SilentLocals(state []uint64, node int) (locals []tables.LocalID) {
	x.reducer.glue(x.reducer.project(state, node))
	for i := range x.reducer.closure.Len() {
		locals = append(locals, x.nodes[node].localIn(x.reducer.closure.At(i)))
	}
	slices.Sort(locals)
	return slices.Compact(locals)
}

// Projection returns the part of a state that a node's SilentLocals depend on. It is valid until the Expander's next use.
func (x *Expander) Projection(state []uint64, node int) []uint64 {
	return x.reducer.project(state, node)
}
