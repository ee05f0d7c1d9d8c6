package checker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/turnstile-mc/turnstile/checker/internal/analysis"
	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A CostReport is the result of [Cost].
type CostReport struct {
	Algorithm   string
	Search      Search
	Worst, Best PerEntry
	// Trace is a run that costs Worst, if that is a number.
	Trace      *schedules.Trace
	ModelError *Failure
	Notes      []string
}

// CostKind says whether a cost is a number, and if not, why.
type CostKind string

// The kinds of cost.
const (
	ExactCost        CostKind = "exact"
	UnboundedCost    CostKind = "unbounded"    // a cycle of states sends messages
	NoCost           CostKind = "none"         // no run has an entry and ends at rest
	InconclusiveCost CostKind = "inconclusive" // a limit or a model error came first
)

// PerEntry is a number of messages for each entry.
type PerEntry struct {
	Kind              CostKind
	Messages, Entries int // if ExactCost, in lowest terms
}

// String gives "3", "10/3", "unbounded", "none" or "inconclusive".
func (p PerEntry) String() string {
	if p.Kind != ExactCost || p.Entries == 0 {
		return string(p.Kind)
	}
	return big.NewRat(int64(p.Messages), int64(p.Entries)).RatString()
}

func perEntry(extreme analysis.Extreme) PerEntry {
	if extreme.Entries == 0 {
		return PerEntry{Kind: NoCost}
	}
	ratio := big.NewRat(int64(extreme.Messages), int64(extreme.Entries))
	return PerEntry{ExactCost, int(ratio.Num().Int64()), int(ratio.Denom().Int64())}
}

// Cost finds the exact worst and best messages per entry, over every run that has an entry and ends with the network
// empty and nobody waiting or inside. The scope must have bounded requests and no faults.
func Cost(ctx context.Context, algorithm model.Algorithm, scope schedules.Scope, limits Limits) (CostReport, error) {
	t, err := newTask(algorithm, Config{Scope: scope, Limits: limits}, false)
	if err != nil {
		return CostReport{}, err
	}
	if t.Scope.Requests == schedules.Unbounded || t.Scope.Faulty() {
		return CostReport{}, errors.New("cost is defined for runs that end, without faults: give a number of requests, and no fault budget")
	}
	ctx, cancel := limits.deadline(ctx)
	defer cancel()
	t.properties, t.Full = nil, true
	s, began := newSearcher(t), time.Now()
	defer s.meter.stop()
	report := CostReport{Algorithm: algorithm.Name(), Worst: PerEntry{Kind: InconclusiveCost}, Best: PerEntry{Kind: InconclusiveCost}}
	e := newEvidence(search{method: fullSearch, maxStates: s.maxStates, exhaustive: true})
	err = s.price(ctx, e, &report)
	e.elapsed = time.Since(began)
	o := judge(t, []searched{e.sumUp()})
	if e.size.Cut > 0 {
		report.Notes = append(report.Notes, o.cutNote(&e.searched))
	}
	report.Notes = append(report.Notes, t.system.Notes()...)
	report.Search = o.search
	report.ModelError = o.failure
	return report, err
}

// price searches the full graph, and fills in the report's costs and its trace.
func (s *searcher) price(ctx context.Context, e *evidence, report *CostReport) error {
	g, stopped, err := s.explore(ctx, e, func() {})
	if g != nil {
		defer g.Close()
	}
	if err != nil || e.failure != nil {
		return err
	}
	s.meter.watch("cost", g)
	costliest, err := extremes(ctx, g, report)
	if errors.Is(err, analysis.ErrNoWay) {
		return fmt.Errorf("%w: %w", err, schedules.ErrBug)
	}
	e.stop = s.explainStop(g, cmp.Or(stopped, err))
	if report.Worst.Kind != ExactCost {
		return nil
	}
	replayed, err := schedules.Replay(s.algorithm, s.trace("", costliest.Steps, 0))
	taken := replayed.Outcome == schedules.Clean || replayed.Outcome == schedules.Broken // An unsafe run has a cost too.
	if err == nil && (!taken || replayed.Messages != costliest.Messages || replayed.Entries != costliest.Entries) {
		err = fmt.Errorf("the plain executor does not find the cost that the search did. Unless a handler is impure, %w", schedules.ErrBug)
	}
	report.Trace = &replayed.Trace
	return err
}

// extremes fills in as much of the report as the graph shows: a cycle that sends is enough even in part of one.
func extremes(ctx context.Context, g *graph.Graph, report *CostReport) (costliest analysis.Extreme, err error) {
	endless, err := analysis.SendsForEver(ctx, g)
	if endless {
		report.Worst.Kind = UnboundedCost
	}
	if err != nil || !g.Complete() {
		return costliest, err
	}
	if !endless {
		if costliest, err = analysis.ExtremeCost(ctx, g, true); err != nil {
			return costliest, err
		}
		report.Worst = perEntry(costliest)
	}
	cheapest, err := analysis.ExtremeCost(ctx, g, false)
	if err == nil {
		report.Best = perEntry(cheapest)
	}
	return costliest, err
}
