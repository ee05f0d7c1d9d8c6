package analysis

import (
	"context"
	"errors"
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// NeverTrue reports whether one of an author's own tests is false in every reachable state, given the complete reduced
// graph. For an invariant, that means that it holds.
//
// Every reachable state is a stored state plus silent deliveries, and those of different nodes are independent. So the
// test is put to every combination of the states that silent deliveries can bring the nodes to. That covers all that a
// test can see, unless it reads a link. NeverTrue reports false for such a test, and for one that is a model error.
func NeverTrue(ctx context.Context, g *graph.Graph, name string) (bool, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	testers := make([]*tester, g.Workers)
	g.InParallel(0, g.States(), chunk, func(w *graph.Worker, from, to uint32) {
		if testers[w.Number] == nil {
			testers[w.Number] = &tester{Worker: w, ctx: ctx, name: name, locals: make([]uint64, g.Scope.Nodes)}
		}
		for index := from; index < to && ctx.Err() == nil; index++ {
			if !testers[w.Number].passes(g.At(index)) {
				stop(errUnproven)
			}
		}
		if g.Memory.Reserve(0) != nil {
			stop(memory.ErrFull)
		}
	})
	if err := context.Cause(ctx); !errors.Is(err, errUnproven) {
		return err == nil, err
	}
	return false, nil
}

var errUnproven = errors.New("the reduced graph cannot show that the test is never true")

// A tester is one worker's share of NeverTrue. It is also the machine.View that the test reads.
type tester struct {
	*graph.Worker
	ctx  context.Context
	name string

	projections store.List
	choices     [][]tables.LocalID // for each of the projections, what silent deliveries can make of its node
	tested      store.List         // the combinations so far

	open      [][]tables.LocalID // the choices of each node, in the present stored state
	locals    []uint64           // the present combination
	readsLink bool
}

func (t *tester) Local(node int) machine.Local {
	return t.Tables.Plain(node, tables.LocalID(t.locals[node]))
}

func (t *tester) Link(int, int) []value.Value {
	t.readsLink = true
	return nil
}

// passes reports whether the test is false in every state that a stored one stands for.
func (t *tester) passes(state []uint64) bool {
	const mostRemembered = 1 << 20
	if t.choices == nil || max(t.projections.Len(), t.tested.Len()) > mostRemembered {
		t.projections.Reset(t.Words + 1)
		t.tested.Reset(len(t.locals))
		t.choices = nil
	}
	t.open = t.open[:0]
	for node := range t.locals {
		at := t.projections.Index(t.Projection(state, node))
		if at == len(t.choices) {
			t.choices = append(t.choices, t.SilentLocals(state, node))
		}
		t.open = append(t.open, t.choices[at])
	}
	return t.passesFrom(0)
}

func (t *tester) passesFrom(node int) bool {
	if node < len(t.locals) {
		return !slices.ContainsFunc(t.open[node], func(local tables.LocalID) bool {
			t.locals[node] = uint64(local)
			return !t.passesFrom(node + 1)
		})
	}
	if !t.tested.Add(t.locals) {
		return true
	}
	complaint, failure := t.Tables.System.Judge(t.name, t, graph.RepeatsAt(int64(t.tested.Len())))
	return complaint == "" && failure == nil && !t.readsLink && t.ctx.Err() == nil
}
