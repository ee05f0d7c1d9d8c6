// Package replay takes the steps of a trace on an algorithm, and says what they show.
package replay

import (
	"context"
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
)

// Outcome is what a replay shows.
type Outcome string

// The outcomes, which package schedules documents.
const (
	Reproduced   Outcome = "reproduced"
	Clean        Outcome = "clean"
	Broken       Outcome = "broken"
	Diverged     Outcome = "diverged"
	Inconclusive Outcome = "inconclusive"
	Failed       Outcome = "model-error"
)

// Trace returns the run as it went this time, with no notes.
func (p *Playback) Trace() tracefile.Trace {
	return tracefile.Trace{
		Algorithm: p.Run.System.Name, Parameters: p.Run.System.Settings(), Scope: p.Run.Scope,
		Property: p.Property.Name, Steps: p.Run.Steps(), LoopStart: p.Loop,
	}
}

// A Playback is a trace that has been played.
type Playback struct {
	Run *executor.Run
	// Origin is the run before its first step. Clone it to take other steps under the same rules.
	Origin *executor.Run
	// Property is the trace's. It has no Kind if the trace is of a model error or a cost.
	Property property.Property
	Outcome  Outcome
	Step     int               // where the outcome shows, counted from 1
	Reason   string            // for the outcome
	Found    *executor.Finding // set if the outcome is Reproduced
	// Bound names the algorithm's bound that cuts a step, if the run ends where a request waits and every owed step is cut.
	Bound string
	// Broken is the run up to where it first breaks mutex or an invariant that is not the trace's property. It is set
	// only if the outcome is Broken.
	Broken *Playback
	Loop   int // the step at which the loop starts, if it shows starvation
	// Futile is set if the outcome is Reproduced for availability. It is Run, which ends where a client has no way in,
	// and then one attempt by that client. The attempt is no part of the trace.
	Futile *executor.Run

	safety []property.Property // what no clean run may break
}

// Play takes the steps of a trace, and judges its property. Whatever that is, a run that breaks mutex, an invariant
// or a promise of fencing is not clean.
//
// Once ctx ends, Play hurries: it takes the remaining steps without the guards, and searches no further.
// The error is for a trace that does not fit the algorithm.
func Play(ctx context.Context, algorithm *machine.Definition, trace tracefile.Trace) (*Playback, error) {
	run, err := Start(algorithm, trace, machine.ManyRepeats)
	if err != nil {
		return nil, err
	}
	algorithm = run.System.Definition
	trace.Scope = run.Scope // Its defaults depend on the algorithm.
	if err := trace.Check(); err != nil {
		return nil, err
	}
	p := &Playback{Run: run, Origin: run.Clone()}
	all := property.All(algorithm)
	at, err := words.Match("property", trace.Property, append(property.Names(all), property.ModelError))
	if err == nil && at == len(all) {
		p.Property.Name = property.ModelError
	} else if trace.Property != "" {
		p.Property, err = run.Property(trace.Property)
		if err != nil {
			return nil, fmt.Errorf("the trace's property: %w", err)
		}
	}
	p.safety = slices.DeleteFunc(all, func(other property.Property) bool {
		safety := other.Kind == property.Mutex || other.Kind == property.Invariant ||
			other.Kind == property.Fencing && slices.Contains(property.Promised(algorithm), other) && other.Unsuited(algorithm) == ""
		return other == p.Property || !safety
	})
	p.follow(ctx, trace)
	if p.Outcome == Clean && len(trace.Steps) == 0 {
		p.Reason = "the trace is empty: it has no steps, so it tests next to nothing"
	}
	if p.Outcome == Reproduced || p.Outcome == Failed {
		p.Broken = nil
	} else if b := p.Broken; b != nil {
		p.Step = b.Step
		p.Outcome, p.Reason = Broken, fmt.Sprintf("the run breaks %s at step %d: %s", b.Property.Name, b.Step, b.Reason)
	}
	return p, nil
}

// strictSteps is how many steps have each call repeated many times, to see whether it is pure. After them each call is
// repeated once, or a long run would take minutes. The trace of a model error is strict to its end.
const strictSteps = 100

func (p *Playback) follow(ctx context.Context, trace tracefile.Trace) {
	var loop *executor.Loop
	for i, step := range trace.Steps {
		if ctx.Err() != nil {
			p.Run.Repeats = machine.NoRepeat
		} else if i == strictSteps && p.Property.Name != property.ModelError {
			p.Run.Repeats = machine.OneRepeat
		}
		if p.settled() {
			return
		}
		if i+1 == trace.LoopStart {
			loop = p.Run.BeginLoop()
		}
		var err error
		if loop != nil {
			err = loop.Take(p.Run, step)
		} else {
			err = p.Run.Take(step)
		}
		if err != nil && p.Run.Failure == nil {
			p.Step = i + 1
			p.Outcome, p.Reason = Diverged, fmt.Sprintf("step %d (%v) is not possible: %v", i+1, step, err)
			return
		}
	}
	p.Run.Watch(p.Property) // A stopwatch that the steps needed must not narrow the search that follows them.
	switch {
	case p.settled():
	case loop != nil:
		p.closeLoop(loop)
	case p.Property.Deadlocks:
		p.searchOn(ctx)
	case p.Property.Future:
		p.seekWaysIn(ctx)
	case p.Property.Name == "":
		p.Outcome, p.Reason = Clean, "the algorithm takes the whole run"
	case p.Property.Name == property.ModelError:
		p.Outcome, p.Reason = Clean, "the algorithm takes the whole run without a model error"
	default:
		p.Outcome, p.Reason = Clean, "the algorithm takes the whole run, and does not break "+p.Property.Name
	}
}

// settled judges the run as it stands, and reports whether that decides the outcome.
func (p *Playback) settled() bool {
	p.Step = p.Run.Len()
	if p.Property.Name == property.ModelError {
		p.Run.AskAll()
	}
	p.Found = p.Run.Judge(p.Property)
	if p.Run.Failure != nil {
		p.Outcome, p.Reason = Failed, p.Run.Failure.Reason
	} else if p.Found != nil {
		p.Outcome, p.Reason = Reproduced, p.Found.Headline
	}
	if p.Outcome == "" && p.Broken == nil {
		p.judgeSafety()
	}
	return p.Outcome != ""
}

// judgeSafety sets Broken if the run as it stands breaks mutex or an invariant. The trace goes on all the same, since
// its own violation may come later.
func (p *Playback) judgeSafety() {
	for _, other := range p.safety {
		// The copy keeps a model error in an invariant from ending the run.
		probe := *p.Run
		probe.Repeats = machine.NoRepeat
		if found := probe.Judge(other); found != nil || probe.Failure != nil {
			p.Broken = &Playback{Run: probe.Clone(), Origin: p.Origin, Property: other, Step: probe.Len(), Found: found}
			if found != nil {
				p.Broken.Outcome, p.Broken.Reason = Reproduced, found.Headline
			} else {
				p.Broken.Outcome, p.Broken.Reason = Failed, probe.Failure.Reason
			}
			return
		}
	}
}

func (p *Playback) closeLoop(loop *executor.Loop) {
	switch found, open, why := loop.Judge(p.Run); {
	case found != nil:
		p.Outcome, p.Reason = Reproduced, found.Headline
		p.Found = found
		p.Loop = loop.First
	case open:
		p.Outcome, p.Reason = Diverged, why
	default:
		p.Outcome, p.Reason = Clean, "the algorithm takes the whole run, and "+why
	}
}
