// Package play serves the live page, on which the user is the network and chooses each step of a run.
//
// The server keeps no run. The page holds the steps and sends them with each request, and the executor takes them
// afresh. So two tabs cannot disturb each other, and whatever a page sends is checked as a trace file is.
package play

import (
	"context"
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
	"github.com/turnstile-mc/turnstile/internal/show/story"
	"github.com/turnstile-mc/turnstile/internal/show/tell"
)

// MostSteps limits the length of a run, and with it the work of one request.
const MostSteps = 2000

var errTooLong = fmt.Errorf("a played run has at most %s", words.Count(MostSteps, "step"))

// A Game is an algorithm in a scope, and the run with which the page opens.
type Game struct {
	origin  *executor.Run // before the first step
	opening tracefile.Trace
	watched []property.Property // the opening's own comes first
	// refusalsOnly says that nobody asked for availability, so that it is broken only where some request is refused.
	refusalsOnly bool
	// Dropped says why the opening is only a part of the trace that was given, or is nil.
	Dropped error
	// Command starts the same game again at the same address. The page gives it when the server has stopped.
	Command string
}

// NewGame opens with as many of the trace's steps as the algorithm takes. It watches the named properties, or if there
// are none, the trace's and those that check would judge.
func NewGame(ctx context.Context, algorithm *machine.Definition, trace tracefile.Trace, names []string) (*Game, error) {
	if len(trace.Steps) > MostSteps {
		return nil, fmt.Errorf("the trace has %s, and %w: use show --format html", words.Count(len(trace.Steps), "step"), errTooLong)
	}
	run, err := replay.Start(algorithm, trace, machine.OneRepeat)
	if err != nil {
		return nil, err
	}
	g := &Game{origin: run, opening: trace}
	g.opening.Algorithm, g.opening.Scope = algorithm.Name, run.Scope
	g.opening.Parameters = run.System.Settings()
	g.watched, err = watch(run, trace.Property, names)
	if err != nil {
		return nil, err
	}
	g.chooseClock()
	g.refusalsOnly = names == nil && !slices.ContainsFunc(g.watched, func(p property.Property) bool { return p.Future && p.Name == trace.Property })
	played, err := g.take(ctx, trace.Steps)
	if played == nil {
		return nil, err
	}
	g.Dropped, g.opening.Steps = err, played.run.Steps()
	if g.Dropped != nil {
		g.opening.LoopStart = 0
	}
	return g, nil
}

// chooseClock watches handover alone or not at all, since a run with its stopwatch is no evidence about anything else.
// It is handover unless the opening is a trace without the stopwatch.
func (g *Game) chooseClock() {
	timed := func(p property.Property) bool { return p.Stopwatch }
	at := slices.IndexFunc(g.watched, timed)
	if at >= 0 && (g.origin.HasStopwatch() || len(g.opening.Steps) == 0) {
		g.watched = g.watched[at : at+1]
		g.origin.Watch(g.watched[0])
		return
	}
	g.watched = slices.DeleteFunc(g.watched, timed)
}

// Name gives the algorithm's name, with its parameters.
func (g *Game) Name() string { return g.origin.System.Label() }

// title names the algorithm and the scope. A page's steps mean the same to any server whose game has this title.
func (g *Game) title() string { return g.Name() + "; " + g.origin.Scope.String() }

func watch(run *executor.Run, own string, names []string) ([]property.Property, error) {
	all, err := property.Select(run.System.Definition, names, run.Scope)
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(p property.Property) bool {
		return p.Inapplicable(run.System.Definition, run.Scope) != ""
	})
	if own == "" || own == property.ModelError {
		return all, nil
	}
	first, err := run.Property(own)
	if err != nil {
		return nil, fmt.Errorf("the trace's property: %w", err)
	}
	return slices.Insert(slices.DeleteFunc(all, func(p property.Property) bool { return p.Name == first.Name }), 0, first), nil
}

// A violation is a property that is broken after some step.
type violation struct {
	step     int
	property property.Property
	found    *executor.Finding
}

func judge(run *executor.Run, watched []property.Property) (violations []violation) {
	for _, p := range watched {
		if found := run.Judge(p); found != nil {
			violations = append(violations, violation{run.Len(), p, found})
		}
	}
	return violations
}

// A played run goes on past a violation, unlike a replay, so that a lesser one does not hide the one that is sought.
type played struct {
	run    *executor.Run
	onsets []violation // each violation, at the step that begins it
	now    []violation // those of the last step
}

// take takes the steps from the start. If one is not possible, it returns the run so far as well as the error.
func (g *Game) take(ctx context.Context, steps []scope.Step) (*played, error) {
	if len(steps) > MostSteps {
		return nil, errTooLong
	}
	if err := (tracefile.Trace{Scope: g.opening.Scope, Steps: steps}).Check(); err != nil {
		return nil, err
	}
	run := g.origin.Clone()
	p := &played{run: run}
	p.note(judge(run, g.watched))
	for i, step := range steps {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err := run.Take(step); run.Len() == i {
			return p, fmt.Errorf("step %d (%v) is not possible: %w", i+1, step, err)
		}
		p.note(judge(run, g.watched))
	}
	return p, nil
}

func (p *played) note(violations []violation) {
	for _, v := range violations {
		goesOn := func(old violation) bool { return old.property.Name == v.property.Name }
		if !slices.ContainsFunc(p.now, goesOn) || p.run.Last.Entered {
			p.onsets = append(p.onsets, v)
		}
	}
	p.now = violations
}

// lasso replays the opening if the run is just that, and has a loop. No other run has one.
func (g *Game) lasso(ctx context.Context, p *played) (*replay.Playback, error) {
	if g.opening.LoopStart == 0 || !slices.Equal(p.run.Steps(), g.opening.Steps) {
		return nil, nil
	}
	return replay.Play(ctx, g.origin.System.Definition, g.opening)
}

// wayInBytes limits the search for each client's way in, which follows every step.
const wayInBytes = 4 << 20

// judgeFuture judges availability. That takes a search, so it is done only at the end of the run.
func (g *Game) judgeFuture(ctx context.Context, p *played) {
	at := slices.IndexFunc(g.watched, func(watched property.Property) bool { return watched.Future })
	if at < 0 || p.run.Failure != nil || g.refusalsOnly && p.now != nil {
		return
	}
	judged := p.run.JudgeAvailability(ctx, wayInBytes)
	if judged.Found == nil || g.refusalsOnly && !refuses(judged.Futile) {
		return
	}
	judged.Found.Why = judged.Found.Why[:1] // The rest tells of an attempt, which the player can make.
	p.now = slices.Insert(p.now, min(at, len(p.now)), violation{p.run.Len(), g.watched[at], judged.Found})
}

func refuses(run *executor.Run) bool {
	return slices.ContainsFunc(run.Records(), func(e *executor.Record) bool { return e.Refusals > 0 })
}

// playback gives the run with what is wrong at its end, if anything is.
func (g *Game) playback(ctx context.Context, p *played) (*replay.Playback, error) {
	lasso, err := g.lasso(ctx, p)
	if err != nil || lasso != nil && lasso.Outcome == replay.Reproduced {
		return lasso, err
	}
	g.judgeFuture(ctx, p)
	playback := &replay.Playback{Run: p.run, Origin: g.origin}
	switch {
	case p.run.Failure != nil:
		playback.Outcome, playback.Reason = replay.Failed, p.run.Failure.Reason
		playback.Property.Name = property.ModelError
	case p.now != nil:
		playback.Outcome = replay.Reproduced
		playback.Property, playback.Found = p.now[0].property, p.now[0].found
	}
	return playback, nil
}

// latest returns the last violation to begin. Of several that began in one step it is the first, as the page said then.
func (p *played) latest() violation {
	step := p.onsets[len(p.onsets)-1].step
	return p.onsets[slices.IndexFunc(p.onsets, func(v violation) bool { return v.step == step })]
}

// tell tells the run, with a remark on each step that breaks a property. It also gives the run as a trace of what is
// wrong with it at the end, or else of the last thing that was.
func (g *Game) tell(ctx context.Context, p *played) (*story.Story, tracefile.Trace, error) {
	playback, err := g.playback(ctx, p)
	if err != nil {
		return nil, tracefile.Trace{}, err
	}
	var told *story.Story
	switch {
	case playback.Outcome != "":
		told = tell.Explain(playback)
	case p.onsets != nil:
		latest := p.latest()
		playback.Property = latest.property
		told = tell.Unjudged(playback)
		told.Headline = fmt.Sprintf("Step %d broke %s, and the run goes on.", latest.step, latest.property.Name)
		told.Why = []string{fmt.Sprintf("To read why, undo the steps after step %d. A saved trace shows that violation.", latest.step)}
	default:
		told = tell.Unjudged(playback)
		told.Headline = "No property is broken so far."
		told.Why = []string{"You are the network: choose each step. Watching " + words.List(property.Names(g.watched)) + "."}
	}
	broken := map[int][]string{}
	for _, v := range p.onsets {
		broken[v.step] = append(broken[v.step], v.property.Name)
		if v.step > 0 {
			told.Steps[v.step-1].Remark = "breaks " + words.List(broken[v.step])
		}
	}
	trace, _ := tell.Trace(playback)
	return told, trace, nil
}
