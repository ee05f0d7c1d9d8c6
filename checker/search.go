package checker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/turnstile-mc/turnstile/checker/internal/analysis"
	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A searcher makes the searches of one task. Its meter must be stopped.
type searcher struct {
	task
	guesses
	meter  *meter
	shared *tables.Tables // those of every search that makes no guess
	tables *tables.Tables // those of the present search
}

func newSearcher(t task) *searcher {
	shared := tables.New(t.system, t.scope, tables.Options{})
	return &searcher{task: t, guesses: firstGuesses(t), meter: startMeter(t.Scope, t.Progress), shared: shared, tables: shared}
}

// factOf gives the fact that violates each kind of property. An author's own are functions, and have no fact.
var factOf = map[property.Kind]successor.Facts{
	property.Mutex:          successor.TooManyInside,
	property.NoDeadlock:     successor.Deadlock,
	property.NoStarvation:   successor.Deadlock,
	property.FIFOFairness:   successor.Overtaken,
	property.TimestampOrder: successor.OutOfOrder,
	property.Fencing:        successor.StaleToken,
	property.Availability:   0,
	property.Handover:       successor.IdleTooLong,
	property.Invariant:      0,
	property.Reachable:      0,
}

// runAll makes the searches that the plan calls for.
func (s *searcher) runAll(ctx context.Context) (done []searched, err error) {
	for next, more := nextSearch(s.task, nil); more; next, more = nextSearch(s.task, done) {
		// The meter is told the verdicts so far, so that a slow property does not hold up the quick ones.
		announce := func(latest searched) { s.meter.announce(judge(s.task, append(slices.Clip(done), latest)).results()) }
		began := time.Now()
		made, err := s.run(ctx, next, announce)
		if err != nil {
			return nil, err
		}
		made.elapsed = time.Since(began)
		announce(made)
		done = append(done, made)
		if err := crossCheck(made.properties, done); err != nil {
			return nil, err
		}
	}
	return done, nil
}

// crossCheck returns an error if one search has a run that breaks a property, and another has cleared it.
func crossCheck(properties []property.Property, done []searched) error {
	for _, p := range properties {
		findings := findingsOn(p, done)
		broken := slices.ContainsFunc(findings, func(f finding) bool { return f.status == witnessed && f.run != nil })
		kept := slices.ContainsFunc(findings, func(f finding) bool { return f.status == cleared || f.status == beyondBound })
		if broken && kept {
			return fmt.Errorf("one search finds a run that breaks %s, and another finds none: %w", p.Name, schedules.ErrBug)
		}
	}
	return nil
}

// run makes one search. It calls progress whenever the evidence so far may give a new verdict.
func (s *searcher) run(ctx context.Context, plan search, progress func(searched)) (searched, error) {
	gather := plan.gather
	if gather == nil {
		gather = (*searcher).searchGraph
	}
	for {
		e := newEvidence(plan)
		err := gather(s, ctx, e, func() { progress(e.sumUp()) })
		if errors.Is(err, errWrongGuess) {
			continue
		}
		if err == nil && s.tables != s.shared && s.tables.Recheck() {
			err = errImpure
		}
		return e.sumUp(), err
	}
}

// searchGraph builds the graph of a search, and then analyses it.
func (s *searcher) searchGraph(ctx context.Context, e *evidence, progress func()) error {
	if e.symmetric {
		e.classes = s.symmetry.Classes
		if e.classes == nil {
			e.giveWay(reductions{symmetric: true})
			return nil
		}
	}
	s.tables = s.tablesFor(e.method)
	g, stopped, err := s.explore(ctx, e, progress)
	if g != nil {
		defer g.Close()
	}
	if g == nil || err != nil {
		return err
	}
	if s.Stats && !e.apart {
		e.stats = s.stats(ctx, g)
	}
	full := causeOf(stopped) == StateLimit || e.thrifty && causeOf(stopped) == WorkLimit
	if e.probe && (e.gaveWay || full && e.maxStates < s.maxStates) {
		e.gaveWay = true // A larger search will go over this graph again, so nothing more is spent on it.
		return nil
	}
	for _, p := range filter(e.unproven, e.seeks) {
		if e.failure != nil {
			break
		}
		progress()
		interrupted, err := s.analyse(ctx, g, p, e)
		if err != nil {
			return err
		}
		stopped = cmp.Or(stopped, interrupted)
	}
	e.stop = s.explainStop(g, stopped)
	return nil
}

// giveWay ends a search because some of its reductions, together, do not suit the algorithm.
func (e *evidence) giveWay(unfit reductions) {
	if unfit.gap > 0 {
		unfit = reductions{gap: unfit.gap} // An algorithm that can see its gaps does so in any graph.
	}
	e.unfit = unfit
	e.gaveWay = true
}

// explore builds a graph level by level, for as long as its search could find something new. The caller must close the
// graph, if there is one. Stopped is the limit that ended the search early. Err is a wrong guess, or a disagreement with
// the executor.
func (s *searcher) explore(ctx context.Context, e *evidence, progress func()) (g *graph.Graph, stopped, err error) {
	s.tables.Limit(ctx, memory.Budget(s.MaxMemory))
	g, err = s.newGraph(e)
	if g == nil {
		return nil, nil, err
	}
	var analysed int64
	for err == nil && stopped == nil && !g.Complete() && e.wantsMore() {
		if e.yields && s.scope.Shifts() && g.Seen&successor.Drifting != 0 && g.States() > driftStates {
			e.gaveWay = true
			break
		}
		known := len(e.witnesses)
		stopped, err = s.advance(ctx, g, e)
		if err == nil && stopped == nil && e.shortens && e.aboutFuture() && g.States() > 4*analysed && !g.Complete() {
			analysed = g.States() // The run is known to exist, so part of the graph may have it.
			stopped, err = s.analyse(ctx, g, e.properties[0], e)
			e.doubt = ""
		}
		if len(e.witnesses) > known {
			progress()
		}
	}
	if errors.Is(stopped, graph.ErrTooWide) {
		e.giveWay(e.reductions)
	}
	e.cutBy = s.tables.CutBy()
	e.drifts = g.Seen&successor.Drifting != 0
	if e.yields && e.drifts && e.thrifty && s.scope.Shifts() && errors.Is(stopped, graph.ErrWork) {
		e.gaveWay = true // It would soon have yielded to capped gaps, whose graph may well fit.
		stopped = nil
	}
	e.size = Graph{States: g.States(), Transitions: g.Transitions, Cut: g.Cuts, Depth: g.Depth()}
	// A last level whose findings were not followed up must not count as searched.
	e.size.Complete = g.Complete() && stopped == nil
	e.refused = g.Seen&successor.Refused != 0 && !e.timesHandover()
	if e.size.Complete {
		e.usage = &usage{entered: g.Seen&successor.Entered != 0, reordered: s.tables.Reordered(), spent: analysis.Spent(g)}
	}
	return g, stopped, err
}

// timesHandover reports whether the graph has the ticks of a stopwatch. It then says nothing of the scope's other runs.
func (s search) timesHandover() bool { return s.apart && s.properties[0].Stopwatch }

// wantsMore reports whether a deeper level could add to the evidence.
func (e *evidence) wantsMore() bool {
	return e.failure == nil && !e.hidesError && (slices.ContainsFunc(e.properties, e.seeks) || e.exhaustive || e.seeksError)
}

// advance expands one level, and follows up what is seen in it.
func (s *searcher) advance(ctx context.Context, g *graph.Graph, e *evidence) (stopped, err error) {
	open := filter(e.properties, func(p property.Property) bool { return e.seeks(p) && e.tests(p) })
	level, limit := g.Advance(ctx, property.Names(filter(open, property.Property.Own)))
	stopped = s.checkGuesses(e.method, level, limit)
	if errors.Is(stopped, errWrongGuess) {
		return nil, stopped
	}
	if stopped != nil {
		return stopped, nil
	}
	return s.examine(ctx, g, level, open, e)
}

// newGraph returns nil if an Init is a model error, which it records.
func (s *searcher) newGraph(e *evidence) (*graph.Graph, error) {
	options := successor.Options{Reduce: e.reduce, Gap: e.gap, StopRunaway: s.MaxStates == 0 || e.maxStates > s.maxStates}
	for _, p := range e.properties {
		options.Seek |= factOf[p.Kind]
	}
	space, first, failure := successor.New(s.tables, s.scope, options)
	if failure != nil && e.gap > 0 {
		e.giveWay(e.reductions) // An earlier search has run every Init, so only capped gaps object to this one.
		return nil, nil
	}
	if failure != nil {
		return nil, s.confirmError(e, nil, failure, true)
	}
	limits := graph.Limits{
		Workers: s.Workers, Memory: memory.Budget(s.MaxMemory),
		MaxStates: e.maxStates, MaxWork: s.maxWork / e.overhead(),
		Foresees: s.hasLaddersCap() && !e.shortens, Thrifty: e.thrifty,
	}
	g := graph.New(space, first, limits)
	phase := "search"
	if !e.unreduced() {
		phase = "reduced search"
	}
	if e.apart {
		phase += " for " + e.properties[0].Name
	}
	s.meter.watch(phase, g)
	return g, nil
}
