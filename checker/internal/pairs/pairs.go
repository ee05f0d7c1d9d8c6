// Package pairs proves mutual exclusion for any number of requests, without building the product of all the nodes.
//
// It searches each real node alone, and two nodes that are cut down to what concerns them both. The search alone gives
// the rules by which a cut state moves. The search of the pair gives the messages that a cut state can be offered. When
// neither grows and no state of the pair has both nodes inside, no run has two inside. Both searches add runs, so a
// failed proof shows nothing. docs/reduction.md has the argument.
package pairs

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"github.com/turnstile-mc/turnstile/checker/internal/parallel"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// The reasons why a proof fails, besides a model error, memory.ErrFull and the end of its context.
var (
	ErrBothInside = errors.New("the pair can have both nodes inside")
	ErrGrowing    = errors.New("the rules, a link or the variables of a node keep growing")
	ErrUnsuited   = errors.New("the algorithm does what a proof by pairs does not cover")
	ErrTooLarge   = errors.New("the proof takes too many states or too much work")
)

// These limits tell an algorithm that keeps growing from one that is only large. Lamport's has under 500 rules.
const (
	mostRules    = 4000
	mostMessages = 12  // on one link, for each request that a client may have open
	mostBytes    = 192 // in a node's variables or in a message, for each request that may be open in the system
	mostTimes    = 32  // in a state or a rule, so that the two together fit in a set of places
)

// Limits are the resources of a proof.
type Limits struct {
	Workers   int
	MaxStates int64
	MaxWork   int64 // in the unit of Proof.Work
	Memory    memory.Budget
}

// A Proof is the size of the two searches. Once they have ended, no figure depends on the number of workers.
type Proof struct {
	Alone, Pair int64 // the states of all the nodes alone, and those of the pair
	Transitions int64
	Rules       int
	// Work is about proportional to the time taken. One question to a handler is questionWork.
	Work int64
	// Refused says that some handler refused a request, and Reordered that some link held two different messages.
	Refused, Reordered bool
}

const (
	questionWork = 16
	mapWork      = 16 * questionWork // more, for a question that the guards repeat because a map has no order
)

// Suits reports whether the argument for a proof by pairs covers an algorithm in a scope. It leaves out faults and time,
// and a lock with room for some holders but not for all, which no pair can overfill.
func Suits(system *machine.System, within scope.Scope) bool {
	pairwise := system.Capacity == 1 || system.Shared && system.Capacity >= within.Nodes
	return pairwise && !within.Faulty() && !system.HasTimeout && within.MaxClock == 0
}

// Prove returns no error if mutex holds on the system's nodes, for any number of requests. The scope must be one that
// Suits, and the system must be Shifted, so that its guards are on.
func Prove(ctx context.Context, system *machine.System, within scope.Scope, limits Limits) (Proof, error) {
	p, err := newProver(ctx, system, within, limits)
	defer p.stop(nil)
	if err == nil {
		err = p.run()
	}
	return p.size(), err
}

// A prover takes turns between the two searches. In each round, a search expands its new states with all that it
// knows, and its old states with only what the other search has just found.
type prover struct {
	Limits
	ctx      context.Context
	system   *machine.System
	pipeline int
	reorders bool

	sampler machine.Sampler
	forms   forms
	nodes   []*alone
	pair    *pairSearch
	round   int
	rules   map[situation][]rule // written between the searches, and read by the pair's
	offers  map[*form][]offer    // by cut state; written by the pair's search, and read by the nodes'

	knownRules   map[string]bool
	states, work atomic.Int64
	stop         context.CancelCauseFunc // ends ctx, once one node has failed
}

func newProver(ctx context.Context, system *machine.System, within scope.Scope, limits Limits) (*prover, error) {
	ctx, stop := context.WithCancelCause(ctx)
	p := &prover{
		Limits: limits, ctx: ctx, stop: stop, system: system, pipeline: within.Pipeline, reorders: within.Network == scope.Reorder,
		rules: map[situation][]rule{}, offers: map[*form][]offer{}, knownRules: map[string]bool{},
	}
	p.pair = newPairSearch(p)
	var starts []start
	for node := range within.Nodes {
		a := newAlone(p, node)
		first, err := a.start()
		if err != nil {
			return p, err
		}
		p.nodes = append(p.nodes, a)
		starts = append(starts, first)
	}
	return p, p.pair.start(starts)
}

func (p *prover) run() error {
	for ; ; p.round++ {
		if err := p.searchAlone(); err != nil {
			return err
		}
		offers := len(p.pair.offered)
		if err := p.pair.search(); err != nil {
			return err
		}
		if len(p.pair.offered) == offers {
			return nil // The nodes would find nothing new, and so neither would the pair.
		}
	}
}

// searchAlone searches every node, and files the rules that they have found.
func (p *prover) searchAlone() error {
	parallel.Range(p.Workers, 0, int64(len(p.nodes)), 1, func(_ int, node, _ uint32) {
		if err := p.nodes[node].search(); err != nil {
			p.stop(err)
		}
	})
	if err := context.Cause(p.ctx); err != nil {
		return err
	}
	for _, a := range p.nodes {
		for _, r := range a.found {
			p.file(r)
		}
		a.found = nil
	}
	if len(p.knownRules) > mostRules {
		return ErrGrowing
	}
	return nil
}

func (p *prover) file(r rule) {
	key := string(r.appendKey(nil))
	if p.knownRules[key] {
		return
	}
	p.knownRules[key] = true
	r.round = p.round
	p.rules[r.situation()] = append(p.rules[r.situation()], r)
}

// spend counts some work, and returns the limit that has been met, if any. The memory is slow to measure, so that is
// done only now and then.
func (p *prover) spend(work int64) error {
	const memoryEvery = 1 << 13
	total := p.work.Add(work)
	if total > p.MaxWork || p.states.Load() > p.MaxStates {
		return ErrTooLarge
	}
	if total/memoryEvery != (total-work)/memoryEvery {
		return cmp.Or(context.Cause(p.ctx), p.Memory.Reserve(0))
	}
	return context.Cause(p.ctx)
}

func (p *prover) size() Proof {
	proof := Proof{
		Pair: int64(len(p.pair.states)), Transitions: p.pair.transitions, Reordered: p.pair.reordered,
		Rules: len(p.knownRules), Work: p.work.Load(),
	}
	for _, a := range p.nodes {
		proof.Alone += int64(len(a.states))
		proof.Transitions += a.transitions
		proof.Refused = proof.Refused || a.refused
		proof.Reordered = proof.Reordered || a.reordered
	}
	return proof
}
