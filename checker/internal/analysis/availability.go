package analysis

import (
	"context"
	"iter"
	"math"

	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// A Lockout is what Availability makes of a graph.
type Lockout struct {
	// Way is Exists if every client has a way in from every reachable state, and None if Steps lead to a state from which
	// some client has none. It is Unknown if this graph cannot tell, though a larger one may.
	Way   Way
	Steps []scope.Step // the fewest, unless the graph is reduced
}

// Availability looks for a state from which some client can never enter again. The graph must have exact times and no
// history. If it is symmetric, the caller must check the answers that the tables have gained. Each search for a way in
// may take so many states. The error is a limit on time or memory.
//
// Owed steps are on every client's way in. So a client that has no way in from one state has none from any state that
// they lead to. If they have no cycle, they lead from every state to one at rest, and those few are all that need a
// search. Only to find the shortest run, or if there is such a cycle, is every state searched from.
func Availability(ctx context.Context, g *graph.Graph, mostStates int) (Lockout, error) {
	p := &prover{g: g, attempts: attemptsWithin(mostStates), finders: map[int]*wayFinder{}}
	restless, err := mayNeverRest(ctx, g)
	switch {
	case err != nil, restless && g.Reduce:
		return Lockout{}, err
	case restless:
		return p.firstLockout(ctx, itself)
	}
	// The states at rest are few. Where one of them has no way in, the second pass ends there at the latest.
	p.passesDoubts = true
	found, err := p.firstLockout(ctx, g.Worker(0).Rests)
	if err != nil || found.Way != None || g.Reduce {
		return found, err
	}
	return p.firstLockout(ctx, itself)
}

// mayNeverRest reports whether the graph is incomplete, or has a cycle of owed steps.
func mayNeverRest(ctx context.Context, g *graph.Graph) (bool, error) {
	if !g.Complete() {
		return true, nil
	}
	owed := region{everywhere.admits, func(m *successor.Move) bool { return m.Owed() }}
	return someComponent(ctx, g, g.Worker(0), owed, func(*components, []uint32) bool { return true })
}

// A chooser yields the states to search from, among those that a stored state stands for, and the steps to each.
type chooser func(stored []uint64) iter.Seq2[[]uint64, []successor.ExplainedMove]

func itself(stored []uint64) iter.Seq2[[]uint64, []successor.ExplainedMove] {
	return func(yield func([]uint64, []successor.ExplainedMove) bool) { yield(stored, nil) }
}

// A prover settles whether a client has a way in from a state.
type prover struct {
	g        *graph.Graph
	attempts []attempt
	finders  map[int]*wayFinder // by their cap on the gaps; 0 is exact
	// passesDoubts says to look on for a lockout after a level whose ways in meet a bound or a model error. What is
	// learnt of those is not remembered, so that is too slow for every state of a graph.
	passesDoubts bool
}

// weights orders what may be known of the states of one level. The weightiest speaks for the level, so that the result
// does not depend on the order of its states. A search that goes too far is slow, so no other is made after one has.
var weights = [...]int{Exists: 0, CutOff: 1, Faulted: 2, None: 3, TooFar: 4}

func (w Way) outweighs(other Way) bool { return weights[w] > weights[other] }

// firstLockout goes through the graph level by level, and returns the run to the first state with no way in.
func (p *prover) firstLockout(ctx context.Context, choose chooser) (Lockout, error) {
	g := p.g
	worst := Exists
	for depth := range g.DepthOf(uint32(g.States()-1)) + 1 {
		endings := map[uint32][]successor.ExplainedMove{}
		from, to := g.Level(depth)
		for index := uint32(from); int64(index) < to && worst != TooFar; index++ {
			if index%chunk == 0 && ctx.Err() != nil {
				return Lockout{}, context.Cause(ctx)
			}
			way, ending, err := p.worstBehind(ctx, g.At(index), choose)
			if err != nil {
				return Lockout{}, err
			}
			if way == None {
				endings[index] = ending
			}
			if way.outweighs(worst) {
				worst = way
			}
		}
		if worst == None {
			return runToLockout(ctx, g, depth, endings)
		}
		if worst == TooFar || worst != Exists && !p.passesDoubts {
			return Lockout{Way: worst}, nil
		}
	}
	if !g.Complete() {
		return Lockout{}, nil
	}
	return Lockout{Way: worst}, nil
}

// worstBehind returns what is known of the clients' ways in from the states that are chosen. If some client has none, it
// also returns the steps to that state.
func (p *prover) worstBehind(ctx context.Context, stored []uint64, choose chooser) (Way, []successor.ExplainedMove, error) {
	worst := Exists
	for state, steps := range choose(stored) {
		for client := range p.g.Scope.Nodes {
			if p.g.RequestsOf(client) == 0 || p.g.Local(state, client) == tables.Crashed {
				continue
			}
			way, err := p.settle(ctx, state, client)
			if err != nil || way == None || way == TooFar {
				return way, steps, err
			}
			if way.outweighs(worst) {
				worst = way
			}
		}
	}
	return worst, nil, nil
}

func runToLockout(ctx context.Context, g *graph.Graph, depth int, endings map[uint32][]successor.ExplainedMove) (Lockout, error) {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	runs, err := clearestRuns(ctx, g, depth, func(_ *graph.Worker, index uint32) bool {
		_, lockedOut := endings[index]
		return lockedOut
	})
	if err != nil {
		return Lockout{}, err
	}
	return Lockout{None, trace(g, append(runs[0].moves(), endings[runs[0].index]...))}, nil
}

// An attempt is one search for a way in.
type attempt struct {
	gap int
	reach
}

// attemptsWithin lists the searches for one way in, in order of cost. Where each try ticks a clock, the exact states never
// come back. Capped gaps then make them finite. Those add ways that are not real, so they can only show that there is none.
func attemptsWithin(states int) []attempt {
	return []attempt{
		{0, reach{asks: 3, states: 1000}},
		{2, reach{asks: math.MaxInt, states: states}},
		{0, reach{asks: 3, states: states}},
		{3, reach{asks: math.MaxInt, states: states}},
		{0, reach{asks: 8, states: states}},
		{4, reach{asks: math.MaxInt, states: states}},
		{0, reach{asks: 1000, states: states}},
	}
}

func (p *prover) settle(ctx context.Context, state []uint64, client int) (Way, error) {
	var exact Way
	for _, attempt := range p.attempts {
		finder := p.finder(ctx, attempt.gap)
		if finder == nil {
			continue
		}
		way, err := finder.search(ctx, state, client, attempt.reach)
		if err != nil || way == None {
			return way, err
		}
		if attempt.gap == 0 {
			exact = way
		}
		if exact == Exists {
			break
		}
	}
	return exact, nil
}

// finder returns the one for a cap on the gaps, or nil if the scope bounds the clocks, whose values then matter.
func (p *prover) finder(ctx context.Context, gap int) *wayFinder {
	g := p.g
	if gap > 0 && g.Scope.MaxClock > 0 {
		return nil
	}
	if p.finders[gap] != nil {
		return p.finders[gap]
	}
	t := g.Tables
	if gap > 0 {
		guarded := *t.System
		guarded.Shifted = true // Capped gaps rest on the guard of the shift, which bounded requests do without.
		t = tables.New(&guarded, g.Scope, tables.Options{Capped: true})
		t.Limit(ctx, g.Memory)
	}
	p.finders[gap] = newWayFinder(g, t, gap)
	return p.finders[gap]
}
