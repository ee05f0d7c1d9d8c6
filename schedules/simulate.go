package schedules

import (
	"context"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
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

func publicWitness(algorithm model.Algorithm, w *simulate.Witness) *Witness {
	if w == nil {
		return nil
	}
	return &Witness{publicTrace(tell.Annotate(machine.Of(algorithm), w.Trace)), w.Run, w.Unshrunk, w.Minimal, w.Overtakings, Opinion(w.SecondOpinion)}
}

// Simulate makes seeded random runs of a scope that may be too large to search. The error is for bad options or a bad
// Spec, or wraps [ErrBug]: a violation, a model error or a cancelled context is in the Simulation.
func Simulate(ctx context.Context, algorithm model.Algorithm, within Scope, options SimulateOptions) (Simulation, error) {
	s, err := simulate.Simulate(ctx, machine.Of(algorithm), scope.Scope(within), simulate.Options(options))
	if err != nil {
		return Simulation{}, err
	}
	result := Simulation{
		Algorithm: algorithm.Name(), Scope: Scope(s.Scope), Seed: options.Seed, Runs: s.Runs, Steps: s.Steps, Entries: s.Entries,
		Histories: s.Histories, ModelError: modelError(s.ModelError), ModelErrorRun: publicWitness(algorithm, s.ModelErrorRun),
		Interrupted: ctx.Err() != nil, Notes: s.Notes,
	}
	for _, o := range s.Properties {
		result.Properties = append(result.Properties, Observation{o.Name, Sighting(o.Sighting), o.Reason, publicWitness(algorithm, o.Witness)})
	}
	return result, nil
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
