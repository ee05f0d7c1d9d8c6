package schedules

import (
	"context"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/simulate"
	"github.com/turnstile-mc/turnstile/internal/show/tell"
	"github.com/turnstile-mc/turnstile/model"
)

// SimulateOptions says which random runs [Simulate] makes. The zero value judges every property.
type SimulateOptions struct {
	// Runs is the most runs to make. By default it is 1,000, or fewer where runs are long.
	Runs int
	Seed uint64
	// MaxSteps ends a run that has not ended by itself. By default it grows with the scope.
	MaxSteps int
	// Properties are the names of those to judge; by default, all.
	Properties []string
	Workers    int // by default, one for each core; no result depends on it
	// Progress, if set, is told how many runs are done: one call at a time, and never after Simulate returns.
	Progress func(runs int)
}

// A Simulation is the result of [Simulate].
type Simulation struct {
	Algorithm string
	Scope     Scope
	Seed      uint64
	// Runs is how many were made, and Steps and Entries are their totals.
	Runs           int
	Steps, Entries int64
	// Histories counts the runs that Porcupine judged too, to the same effect.
	Histories  int
	Properties []Observation
	// ModelError is set if the algorithm did what no node can, which ends the simulation. ModelErrorRun leads to it.
	ModelError    *ModelError
	ModelErrorRun *Witness
	// Interrupted says that the context ended the simulation. What was found until then stands.
	Interrupted bool
	// Notes are sentences about what the runs did and did not cover.
	Notes []string
}

// Sighting is what random runs can say of a property, which is never that it holds.
type Sighting string

// The sightings.
const (
	Violated      Sighting = "violated"       // with a run that shows it
	NotSeen       Sighting = "inconclusive"   // no run broke it, or reached the state that it names
	Reached       Sighting = "reached"        // a run reached this one of the Spec's Reachable states
	NotApplicable Sighting = "not-applicable" // to this algorithm or scope
)

// An Observation is what the runs showed of one property.
type Observation struct {
	Name     string
	Sighting Sighting
	Reason   string   // one sentence
	Witness  *Witness // set if Violated
}

// A Witness is a random run that went wrong, shrunk, and confirmed by [Replay].
type Witness struct {
	Trace Trace
	// Run is the number, from 1, of the random run, and Unshrunk is how many steps that had taken.
	Run, Unshrunk int
	// Minimal says that no step can be dropped. A shorter run may still exist. It is false if shrinking was cut short.
	Minimal       bool
	Overtakings   int
	SecondOpinion Opinion
}

// Simulate makes seeded random runs of a scope that may be too large to search. The error is for bad options or a bad
// Spec, or wraps [ErrBug]: a violation, a model error or a cancelled context is in the Simulation.
func Simulate(ctx context.Context, algorithm model.Algorithm, within Scope, options SimulateOptions) (Simulation, error) {
	sample, err := simulate.Draw(ctx, machine.Of(algorithm), scope.Scope(within), simulate.Options(options))
	if err != nil {
		return Simulation{}, err
	}
	result := Simulation{
		Algorithm: algorithm.Name(), Scope: Scope(sample.Scope), Seed: options.Seed, Notes: sample.Notes(),
		Runs: sample.Runs, Steps: sample.Steps, Entries: sample.Entries, Histories: sample.CrossChecked,
	}
	for _, p := range sample.Properties {
		o := Observation{Name: p.Name, Sighting: NotSeen, Reason: sample.Account(p)}
		switch why := p.Inapplicable(machine.Of(algorithm), sample.Scope); {
		case why != "":
			o.Sighting, o.Reason = NotApplicable, words.Sentence(why)
		case sample.Saw(p) && p.Kind == property.Reachable:
			o.Sighting = Reached
		case sample.Saw(p):
			o, err = result.confirm(ctx, sample, p)
		}
		if err != nil {
			return Simulation{}, err
		}
		result.Properties = append(result.Properties, o)
	}
	if sample.Saw(simulate.ModelError) {
		_, err = result.confirm(ctx, sample, simulate.ModelError)
	}
	if err != nil {
		return Simulation{}, err
	}
	result.Interrupted = ctx.Err() != nil
	return result, nil
}

// confirm turns a run that went wrong into a witness: of its property, or else of the simulation's model error.
func (s *Simulation) confirm(ctx context.Context, sample *simulate.Sample, p property.Property) (Observation, error) {
	shrunk, err := sample.Confirm(ctx, p)
	if err != nil {
		return Observation{}, err
	}
	trace, _ := tell.Trace(shrunk.Playback)
	witness := &Witness{
		Trace: publicTrace(trace), Run: shrunk.Walk, Unshrunk: shrunk.Unshrunk, Minimal: shrunk.Minimal, Overtakings: shrunk.Run.Overtakings(),
	}
	if shrunk.Failure != nil {
		s.ModelError = modelError(shrunk.Failure)
		s.ModelErrorRun = witness
		return Observation{Name: p.Name, Sighting: NotSeen, Reason: "A run seemed to violate it, but a replay of that run shows a model error."}, nil
	}
	opinion, err := shrunk.SecondOpinion(ctx)
	witness.SecondOpinion = Opinion(opinion)
	return Observation{Name: p.Name, Sighting: Violated, Reason: shrunk.Reason, Witness: witness}, err
}

// Shrink drops steps from a trace of a violation or a model error, until it would no longer show if one more went. A
// limit on its work, or ctx, may stop it sooner. It keeps the scope, and refuses a trace with a loop.
func Shrink(ctx context.Context, algorithm model.Algorithm, trace Trace) (Trace, error) {
	shrunk, err := simulate.Shrink(ctx, machine.Of(algorithm), trace.internal())
	if err != nil {
		return publicTrace(shrunk), err
	}
	return publicTrace(tell.Annotate(machine.Of(algorithm), shrunk)), nil
}
