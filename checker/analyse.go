package checker

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/turnstile-mc/turnstile/checker/internal/analysis"
	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/schedules"
)

// analyse looks in a searched graph for what no single level shows about a property. Even part of the full graph can
// show a fair cycle on which a request starves. Another graph has to be complete, and can only clear the property.
func (s *searcher) analyse(ctx context.Context, g *graph.Graph, p property.Property, e *evidence) (stopped, err error) {
	var proven bool
	switch {
	case p.Lassos && e.showsLassos():
		proven, stopped, err = s.seekLasso(ctx, g, p, e)
	case p.Future && e.worthAnalysing(s.task):
		var doubt string
		proven, doubt, stopped, err = s.analyseAvailability(ctx, g, p, e)
		e.doubt = cmp.Or(e.doubt, doubt)
	case !e.size.Complete:
	case p.Lassos:
		s.meter.watch("cycles", g)
		var cyclic bool
		cyclic, stopped = analysis.HasWaitingCycle(ctx, g)
		proven = !cyclic
	default:
		s.meter.watch("states behind "+p.Name, g)
		proven, stopped = analysis.NeverTrue(ctx, g, p.Name)
	}
	if proven && stopped == nil && e.size.Complete {
		e.unproven = filter(e.unproven, func(other property.Property) bool { return other != p })
	}
	return stopped, err
}

// worthAnalysing reports whether to look for a state with no way in. In part of a graph that takes a search from every
// state, which is not spent on a rung that is given up anyway.
func (e *evidence) worthAnalysing(t task) bool {
	return e.size.Complete || !e.reduce && (e.shortens || !t.onLadder && !e.gaveWay)
}

// seekLasso has the executor try the fair cycles on which a request starves, until it confirms one.
func (s *searcher) seekLasso(ctx context.Context, g *graph.Graph, p property.Property, e *evidence) (none bool, stopped, err error) {
	s.meter.watch("fair cycles", g)
	lassos, stopped := analysis.Starvation(ctx, g)
	if errors.Is(stopped, analysis.ErrNoWay) {
		return false, nil, fmt.Errorf("%w: %w", stopped, schedules.ErrBug)
	}
	for _, lasso := range lassos {
		err = s.confirmViolation(e, p, lasso.Steps, lasso.LoopStart)
		if _, found := e.witnesses[p]; found || e.failure != nil || err != nil {
			break
		}
	}
	return len(lassos) == 0, stopped, err
}
