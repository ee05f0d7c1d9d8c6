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
	return &searcher{t, firstGuesses(t), startMeter(t.Scope, t.Progress), shared, shared}
}

// factOf gives the fact that violates each kind of property. An author's own are functions, and have no fact.
var factOf = map[property.Kind]successor.Facts{
	property.Mutex:          successor.TooManyInside,
	property.NoDeadlock:     successor.Deadlock,
	property.NoStarvation:   successor.Deadlock,
	property.FIFOFairness:   successor.Overtaken,
	property.TimestampOrder: successor.OutOfOrder,
	property.Fencing:        successor.StaleToken,
	property.Invariant:      0,
	property.Reachable:      0,
}

func (s *searcher) runAll(ctx context.Context) (done []facts, err error) {
	for next, more := nextSearch(s.task, nil); more; next, more = nextSearch(s.task, done) {
		// The meter is told the verdicts so far, so that a slow property does not hold up the quick ones.
		announce := func(f facts) { s.meter.announce(judge(s.task, append(slices.Clip(done), f)).results) }
		began := time.Now()
		f, err := s.run(ctx, next, announce)
		for errors.Is(err, errWrongGuess) {
			f, err = s.run(ctx, next, announce)
		}
		if err == nil && s.tables != s.shared && s.tables.Recheck() {
			err = errImpure
		}
		if err != nil {
			return nil, err
		}
		for _, p := range filter(f.properties, f.exhausts) {
			if slices.ContainsFunc(done, func(earlier facts) bool { return earlier.hasRun(p) }) {
				return nil, fmt.Errorf("one search finds a run that breaks %s, and another finds none: %w", p.Name, schedules.ErrBug)
			}
		}
		f.elapsed = time.Since(began)
		announce(f)
		done = append(done, f)
	}
	return done, nil
}

// run makes one search. It calls progress whenever the facts so far may give a new verdict.
func (s *searcher) run(ctx context.Context, plan search, progress func(facts)) (facts, error) {
	f := facts{search: plan, witnesses: map[property.Property]witness{}, spurious: map[property.Property]bool{}}
	// The breadth-first search alone cannot clear these. An analysis of the finished graph has to.
	f.unproven = filter(plan.properties, func(p property.Property) bool { return p.Lassos || p.Own() && plan.reduce })
	if plan.symmetric {
		if f.classes = s.symmetry.Classes; f.classes == nil {
			f.gaveWay = true
			return f, nil
		}
	}
	s.tables = s.tablesFor(plan.method)
	g, stopped, err := s.explore(ctx, &f, progress)
	if g != nil {
		defer g.Close()
	}
	if g == nil || err != nil {
		return f, err
	}
	if s.Stats && !f.history {
		f.stats = s.stats(ctx, g)
	}
	if f.stop.Cause = causeOf(stopped); f.inconsequential(s.task) {
		return f, nil
	}
	for _, p := range filter(f.unproven, f.seeks) {
		if progress(f); f.failure == nil && err == nil {
			var interrupted error
			interrupted, err = s.analyse(ctx, g, p, &f)
			stopped = cmp.Or(stopped, interrupted)
		}
	}
	f.stop = s.explainStop(g, stopped)
	return f, err
}

// explore builds a graph level by level, for as long as its search could find something new. The caller must close the
// graph, if there is one. Stopped is the limit that ended the search early. Err is a wrong guess, or a disagreement with
// the executor.
func (s *searcher) explore(ctx context.Context, f *facts, progress func(facts)) (g *graph.Graph, stopped, err error) {
	s.tables.Limit(ctx, memory.Budget(s.MaxMemory))
	if g, err = s.newGraph(f); g == nil {
		return nil, nil, err
	}
	for err == nil && stopped == nil && f.failure == nil && !g.Complete() && (slices.ContainsFunc(f.properties, f.seeks) || f.exhaustive || f.seeksError) {
		if f.gaveWay = f.yields && g.Seen&successor.Drifting != 0 && g.States() > driftStates; f.gaveWay {
			break
		}
		open, known := filter(f.properties, func(p property.Property) bool { return f.seeks(p) && (!p.Own() || !f.reduce) }), len(f.witnesses)
		level, limit := g.Advance(ctx, property.Names(filter(open, property.Property.Own)))
		if stopped = s.checkGuesses(f.method, level, limit); errors.Is(stopped, errWrongGuess) {
			return g, nil, stopped
		}
		if stopped == nil {
			stopped, err = s.examine(ctx, g, level, open, f)
		}
		if len(f.witnesses) > known {
			progress(*f)
		}
	}
	f.size, f.cutBy, f.gaveWay = sizeOf(g), s.tables.CutBy(), f.gaveWay || errors.Is(stopped, graph.ErrTooWide)
	f.drifts = g.Seen&successor.Drifting != 0
	// A last level whose findings were not followed up must not count as searched.
	if f.size.Complete = f.size.Complete && stopped == nil; f.size.Complete {
		f.usage = &usage{g.Seen&successor.Entered != 0, g.Seen&successor.Refused != 0, s.tables.Reordered(), analysis.Spent(g)}
	}
	return g, stopped, err
}

// newGraph returns nil if an Init is a model error, which it records.
func (s *searcher) newGraph(f *facts) (*graph.Graph, error) {
	options := successor.Options{Reduce: f.reduce, Gap: f.gap, StopRunaway: s.MaxStates == 0 || f.maxStates > s.maxStates}
	for _, p := range f.properties {
		options.Seek |= factOf[p.Kind]
	}
	space, first, failure := successor.New(s.tables, s.scope, options)
	if f.gaveWay = failure != nil && f.gap > 0; f.gaveWay {
		return nil, nil // An earlier search has run every Init, so only capped gaps object to this one.
	}
	if failure != nil {
		return nil, s.confirmError(f, nil, failure, true)
	}
	g := graph.New(space, first, graph.Limits{Workers: s.Workers, MaxStates: f.maxStates, MaxWork: s.maxWork / f.overhead(), Memory: memory.Budget(s.MaxMemory)})
	phase := "search"
	if !f.unreduced() {
		phase = "reduced search"
	}
	if f.history {
		phase += " for " + f.properties[0].Name
	}
	s.meter.watch(phase, g)
	return g, nil
}

func sizeOf(g *graph.Graph) Graph {
	return Graph{States: g.States(), Transitions: g.Transitions, Cut: g.Cuts, Depth: g.Depth(), Complete: g.Complete()}
}

// analyse looks in a searched graph for what no single level shows about a property. Even part of the full graph can
// show a fair cycle on which a request starves. Another graph has to be complete, and can only clear the property.
func (s *searcher) analyse(ctx context.Context, g *graph.Graph, p property.Property, f *facts) (stopped, err error) {
	var cleared bool
	switch {
	case p.Lassos && f.showsLassos():
		s.meter.watch("fair cycles", g)
		var lassos []analysis.Lasso
		if lassos, stopped = analysis.Starvation(ctx, g); errors.Is(stopped, analysis.ErrNoWay) {
			return nil, fmt.Errorf("%w: %w", stopped, schedules.ErrBug)
		}
		for cleared = lassos == nil; len(lassos) > 0 && f.lacksWitness(p) && f.failure == nil && err == nil; lassos = lassos[1:] {
			err = s.confirmViolation(f, p, lassos[0].Steps, lassos[0].LoopStart)
		}
	case !f.size.Complete:
	case p.Lassos:
		s.meter.watch("cycles", g)
		var cyclic bool
		cyclic, stopped = analysis.HasWaitingCycle(ctx, g)
		cleared = !cyclic
	default:
		s.meter.watch("states behind "+p.Name, g)
		cleared, stopped = analysis.NeverTrue(ctx, g, p.Name)
	}
	if cleared && stopped == nil {
		f.unproven = filter(f.unproven, func(other property.Property) bool { return other != p })
	}
	return stopped, err
}
