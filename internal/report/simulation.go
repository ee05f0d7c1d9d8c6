package report

import (
	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A Simulation is the result of random runs.
type Simulation struct {
	Algorithm   string            `json:"algorithm"`
	Parameters  map[string]string `json:"parameters,omitempty"`
	Scope       schedules.Scope   `json:"scope"`
	Seed        uint64            `json:"seed"`
	Runs        int               `json:"runs"`
	Steps       int64             `json:"steps"`
	Entries     int64             `json:"entries"`
	Histories   int               `json:"histories"`
	Interrupted bool              `json:"interrupted"`
	// Repeat is the command that makes the same runs again.
	Repeat string `json:"repeat,omitempty"`
	Findings
}

// Shrunk says from which random run a counterexample was shrunk.
type Shrunk struct {
	Run     int  `json:"run"`     // counted from 1
	Steps   int  `json:"steps"`   // before shrinking
	Minimal bool `json:"minimal"` // no step of what is left can be dropped
}

// FromSimulation converts the simulator's result.
func FromSimulation(s schedules.Simulation) *Simulation {
	r := &Simulation{
		Algorithm: s.Algorithm, Scope: s.Scope, Seed: s.Seed, Runs: s.Runs, Steps: s.Steps, Entries: s.Entries,
		Histories: s.Histories, Interrupted: s.Interrupted, Findings: Findings{Notes: s.Notes},
	}
	for _, seen := range s.Properties {
		r.Properties = append(r.Properties, Property{
			Name: seen.Name, Verdict: checker.Verdict(seen.Sighting), Reason: seen.Reason, Scope: &s.Scope, Run: fromWitness(seen.Witness),
		})
	}
	if s.ModelError != nil {
		r.ModelError = &ModelError{s.ModelError.Reason, s.Scope, fromWitness(s.ModelErrorRun), s.ModelError.Diff}
	}
	return r
}

func fromWitness(w *schedules.Witness) *Run {
	if w == nil {
		return nil
	}
	run := fromCounterexample(checker.Counterexample{Trace: w.Trace, Overtakings: w.Overtakings, SecondOpinion: w.SecondOpinion})
	run.Shrunk = &Shrunk{w.Run, w.Unshrunk, w.Minimal}
	return run
}
