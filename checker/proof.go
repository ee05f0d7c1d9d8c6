package checker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/turnstile-mc/turnstile/checker/internal/pairs"
	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
)

// This file decides how much to spend on a proof by pairs. A proof for one number of nodes says nothing of another. But
// each is far cheaper than the next, so the smaller ones are tried first, to see soon whether there is any hope.

// The work that the proofs of one check may take, in the unit of pairs.Proof.Work.
const (
	ladderProofWork = 2 << 20  // about a second, for rungs of the default size
	briefProofWork  = 32 << 20 // where a search could decide mutex too, or other properties are waiting
	longProofWork   = 16 << 30 // where only a proof is likely to end
)

// proofs holds what the tasks of one check have proved. They differ only in their nodes and requests.
type proofs struct {
	byNodes map[int]pairs.Proof
	failsAt int // no proof is tried for this many nodes, or more
	// refuted says that the proof for failsAt nodes failed for what the algorithm does, and not for want of resources.
	refuted  bool
	workDone int64
}

func newProofs() *proofs { return &proofs{byNodes: map[int]pairs.Proof{}, failsAt: math.MaxInt} }

// proveByPairs clears mutex, or gives way. It never finds a violation, a model error or a limit: the searches do that.
func (s *searcher) proveByPairs(ctx context.Context, e *evidence, _ func()) error {
	if deadline, set := ctx.Deadline(); set {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2) // The searches keep the other half.
		defer cancel()
	}
	for nodes := min(s.scope.Nodes, 2); nodes <= s.scope.Nodes && nodes < s.proofs.failsAt; nodes++ {
		s.tryProof(ctx, nodes)
	}
	proof, proved := s.proofs.byNodes[s.scope.Nodes]
	if !proved || !s.seesEntry() {
		e.giveWay(e.reductions)
		return nil
	}
	e.size = Graph{States: proof.Alone + proof.Pair, Transitions: proof.Transitions, Complete: true}
	e.usage = &usage{entered: true, reordered: proof.Reordered}
	e.refused = proof.Refused // That refusal may not be real, but it is reason enough to judge availability.
	return nil
}

// tryProof proves mutex for so many nodes, unless that has been done, or notes that it has failed.
func (s *searcher) tryProof(ctx context.Context, nodes int) {
	if _, proved := s.proofs.byNodes[nodes]; proved {
		return
	}
	within, system, err := s.system.Resolve(s.scope.Sized(scope.Scope{Nodes: nodes, Requests: scope.Unbounded, Pipeline: s.scope.Pipeline}))
	if err != nil {
		return // The algorithm may yet accept more nodes.
	}
	limits := pairs.Limits{
		Workers: s.Workers, MaxStates: cmp.Or(s.MaxStates, store.MostStates), Memory: memory.Budget(s.MaxMemory),
		MaxWork: s.proofWork(nodes) - s.proofs.workDone,
	}
	if s.proofs.forecast(nodes, s.scope.Nodes) > float64(s.proofWork(s.scope.Nodes)-s.proofs.workDone) {
		s.proofs.failsAt = nodes
		return
	}
	s.meter.watch(fmt.Sprintf("proof by pairs on %d nodes", nodes), nil)
	proof, err := pairs.Prove(ctx, system, within, limits)
	if err != nil {
		s.proofs.failsAt = nodes
		s.proofs.refuted = ctx.Err() == nil && !errors.Is(err, pairs.ErrTooLarge) && !errors.Is(err, memory.ErrFull)
		return
	}
	s.proofs.byNodes[nodes] = proof
	s.proofs.workDone += proof.Work
}

func (t task) proofWork(nodes int) int64 {
	switch {
	case t.onLadder:
		return ladderProofWork * t.maxStates / defaultRungStates
	case nodes > 3 && t.scope.Shifts() && len(t.properties) == 1:
		return longProofWork
	}
	return briefProofWork
}

// forecast guesses the work of the proof for the target's nodes, if each further node multiplies it as the last one
// did. Next is the fewest nodes that are not yet proved.
func (p *proofs) forecast(next, target int) float64 {
	last, before := p.byNodes[next-1].Work, p.byNodes[next-2].Work
	if before == 0 {
		return 0
	}
	if next == 4 {
		target = next // The step from two nodes to three is steeper than the rest, so it is not extended far.
	}
	return float64(last) * math.Pow(float64(last)/float64(before), float64(target-next+1))
}

// seesEntry reports whether some node enters in a random run of the scope. A proof adds runs, so it cannot tell that
// nobody ever does, and a verdict must say so where that is the case.
func (t task) seesEntry() bool {
	run, err := executor.Start(t.system.Definition, t.scope, machine.NoRepeat)
	if err != nil {
		return false
	}
	random := rand.New(rand.NewPCG(0, 0))
	for range 20 * t.scope.Nodes * t.scope.Nodes {
		possible := run.Possible()
		if len(possible) == 0 || run.Take(possible[random.IntN(len(possible))]) != nil {
			return false
		}
		if run.Last.Entered {
			return true
		}
	}
	return false
}

// proofNotes says how far the largest proof by pairs of a property reaches.
func proofNotes(p property.Property, outcomes []outcome) (notes []string) {
	for _, o := range slices.Backward(outcomes) {
		r := o.rulings[p]
		if r.status != cleared || !r.by.pairs {
			continue
		}
		if !o.scope.Shifts() && !o.onLadder {
			notes = append(notes, "The proof by pairs covers any number of requests.")
		}
		failsAt := o.proofs.failsAt
		searchedThere := slices.ContainsFunc(outcomes, func(rung outcome) bool {
			return rung.scope.Nodes >= failsAt && rung.rulings[p].status == cleared
		})
		switch {
		case searchedThere: // A search has done what the proof could not.
		case o.proofs.refuted:
			notes = append(notes, fmt.Sprintf("The proof by pairs failed on %d nodes. That is no violation, but is a reason to check or simulate so many.", failsAt))
		case o.proofs.byNodes[o.scope.Nodes].Rules == o.proofs.byNodes[o.scope.Nodes-1].Rules:
			notes = append(notes, fmt.Sprintf("The rules of the proof by pairs had stopped growing by %d nodes. "+
				"That suggests the same for more nodes, and does not prove it.", o.scope.Nodes))
		}
		break
	}
	return notes
}
