// Package play serves the live page, on which the user is the network and chooses each step of a run.
//
// The server keeps no run. The page holds the steps and sends them with each request, and the executor takes them
// afresh. So two tabs cannot disturb each other, and whatever a page sends is checked as a trace file is.
package play

import (
	"context"
	"errors"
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
	algorithm *machine.Definition
	opening   tracefile.Trace
	watched   []property.Property // the opening's own comes first
	// Dropped says why the opening is only a part of the trace that was given, or is nil.
	Dropped error
}

// NewGame opens with as many of the trace's steps as the algorithm takes. It watches the named properties, or if there
// are none, the trace's and those that check would judge.
func NewGame(ctx context.Context, algorithm *machine.Definition, trace tracefile.Trace, names []string) (*Game, error) {
	if len(trace.Steps) > MostSteps {
		return nil, fmt.Errorf("the trace has %s, and %w: use show --format html", words.Count(len(trace.Steps), "step"), errTooLong)
	}
	run, err := executor.Start(algorithm, trace.Scope, machine.OneRepeat)
	if err != nil {
		return nil, err
	}
	g := &Game{algorithm: algorithm, opening: trace}
	g.opening.Algorithm, g.opening.Scope = algorithm.Name, run.Scope
	if g.watched, err = watch(run, trace.Property, names); err != nil {
		return nil, err
	}
	played, err := g.take(ctx, trace.Steps)
	if played == nil {
		return nil, err
	}
	if g.Dropped, g.opening.Steps = err, played.run.Steps(); err != nil {
		g.opening.LoopStart = 0
	}
	return g, nil
}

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
	run, origin *executor.Run
	onsets      []violation // each violation, at the step that begins it
	now         []violation // those of the last step
}

// take takes the steps from the start. If one is not possible, it returns the run so far as well as the error.
func (g *Game) take(ctx context.Context, steps []scope.Step) (*played, error) {
	if len(steps) > MostSteps {
		return nil, errTooLong
	}
	if err := (tracefile.Trace{Scope: g.opening.Scope, Steps: steps}).Check(); err != nil {
		return nil, err
	}
	run, err := executor.Start(g.algorithm, g.opening.Scope, machine.OneRepeat)
	if err != nil {
		return nil, err
	}
	p := &played{run: run, origin: run.Clone()}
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
	return replay.Play(ctx, g.algorithm, g.opening)
}

// tell tells the run, with a remark on each step that breaks a property.
func (g *Game) tell(ctx context.Context, p *played) (*story.Story, error) {
	lasso, err := g.lasso(ctx, p)
	if err != nil {
		return nil, err
	}
	var told *story.Story
	switch {
	case lasso != nil && lasso.Outcome == replay.Reproduced:
		return tell.Explain(lasso), nil
	case p.run.Failure != nil:
		told = tell.Explain(&replay.Playback{Run: p.run, Origin: p.origin, Outcome: replay.Failed, Reason: p.run.Failure.Reason})
	case p.now != nil:
		told = tell.Explain(&replay.Playback{Run: p.run, Origin: p.origin, Outcome: replay.Reproduced, Property: p.now[0].property, Found: p.now[0].found})
	default:
		told = tell.Run(p.run)
		told.Headline = "No property is broken so far."
		told.Why = []string{"You are the network: choose each step. Watching " + words.List(property.Names(g.watched)) + "."}
		if p.onsets != nil {
			latest := p.onsets[len(p.onsets)-1]
			told.Headline, told.Why = fmt.Sprintf("Step %d broke %s, and the run goes on.", latest.step, latest.property.Name), latest.found.Why
		}
		tell.AddNeeds(told, &replay.Playback{Run: p.run, Origin: p.origin})
	}
	broken := map[int][]string{}
	for _, v := range p.onsets {
		if broken[v.step] = append(broken[v.step], v.property.Name); v.step > 0 {
			told.Steps[v.step-1].Remark = "breaks " + words.List(broken[v.step])
		}
	}
	return told, nil
}

// trace gives the run as a trace of what is wrong with it at the end, or else of the last thing that was.
func (g *Game) trace(ctx context.Context, p *played) (tracefile.Trace, error) {
	lasso, err := g.lasso(ctx, p)
	if err != nil {
		return tracefile.Trace{}, err
	}
	playback := &replay.Playback{Run: p.run}
	switch {
	case lasso != nil && lasso.Outcome == replay.Reproduced:
		playback = lasso
	case p.run.Failure != nil:
		playback.Property.Name = property.ModelError
	case p.now != nil:
		playback.Property = p.now[0].property
	case p.onsets != nil:
		playback.Property = p.onsets[len(p.onsets)-1].property
	}
	trace, _ := tell.Trace(playback)
	return trace, nil
}

// A choice is a step that may come next.
type choice struct {
	Step  scope.Step `json:"step"`
	Text  string     `json:"text"`
	Fault bool       `json:"fault,omitempty"`
	// Aside says what the step overtakes, or why it cannot be taken.
	Aside string `json:"aside,omitempty"`
	Cut   bool   `json:"cut,omitempty"`
}

// choices lists the possible steps, in the order of [executor.Run.Possible].
func choices(ctx context.Context, run *executor.Run) ([]choice, error) {
	told := tell.Run(run)
	sent := map[[2]int][]int{} // the indices of each link's messages, by ordinal
	for i, m := range told.Messages {
		sent[[2]int{m.From, m.To}] = append(sent[[2]int{m.From, m.To}], i)
	}
	all := []choice{}
	for _, step := range run.Possible() {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		about, shown := scope.About(step.Kind), tell.StepOf(step)
		if about.Message {
			onLink := sent[[2]int{step.From, step.Node}]
			shown.Message = onLink[step.Send-1]
			shown.Overtook = slices.DeleteFunc(slices.Clone(onLink[:step.Send-1]), func(i int) bool { return told.Messages[i].GoneAt >= 0 })
			shown.Passed = len(shown.Overtook)
		}
		c := choice{Step: step, Text: words.Printable(told.Cause(shown)), Fault: about.Fault}
		if err := run.Clone().Take(step); errors.Is(err, executor.ErrCut) {
			c.Cut, c.Aside = true, executor.ErrCut.Error()
		} else if shown.Passed > 0 && step.Kind != scope.Lose {
			c.Aside = words.Printable("overtakes " + told.Overtaken(shown))
		}
		all = append(all, c)
	}
	return all, nil
}
