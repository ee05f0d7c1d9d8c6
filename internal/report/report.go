// Package report holds the results of check, cost and simulate in the form that is written as JSON, and read back.
// The keys are promised to users: a release may add one, and may not change one. It may import checker, and
// every layer below that.
package report

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A Check is the result of checking a scope, or a ladder of them.
type Check struct {
	Algorithm  string            `json:"algorithm"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Scopes     []Search          `json:"scopes"`
	Findings
}

// Findings are the verdicts of a check or a simulation.
type Findings struct {
	Properties []Property  `json:"properties"`
	ModelError *ModelError `json:"model_error,omitempty"`
	Notes      []string    `json:"notes,omitempty"`
	// Warnings name the parts of the scope that no run used. Each is also a note of every property that holds.
	Warnings []string `json:"warnings,omitempty"`
}

// A Property is the verdict on one property, with the run that shows it if there is one.
type Property struct {
	Name    string          `json:"name"`
	Verdict checker.Verdict `json:"verdict"`
	Reason  string          `json:"reason,omitempty"`
	// Scope is the one that breaks the property, the largest in which it holds, or else the last that was tried.
	Scope     *schedules.Scope  `json:"scope,omitempty"`
	Scopes    []schedules.Scope `json:"scopes,omitempty"`
	Reduction string            `json:"reduction,omitempty"`
	Notes     []string          `json:"notes,omitempty"`
	// Unfinished lists the rungs of the ladder that were given up. It is nil if there was no ladder.
	Unfinished []Unfinished `json:"unfinished,omitzero"`
	// Unasked marks a property that was judged by default, and whose inconclusive verdict changes no exit status.
	Unasked bool `json:"unasked,omitempty"`
	// Change and its reason, a clause, are set where a variant is checked against its base.
	Change       Change `json:"change,omitempty"`
	ChangeReason string `json:"change_reason,omitempty"`
	*Run
}

// A ModelError is a step in which the algorithm did what no node can, with the run that leads to it.
type ModelError struct {
	Reason string          `json:"reason"`
	Scope  schedules.Scope `json:"scope"`
	*Run
	// Diff compares the two answers of an impure handler. Its layout varies on purpose, so it stays out of the JSON.
	Diff string `json:"-"`
}

// A Run describes a run that a command found.
type Run struct {
	Steps         int               `json:"steps"`
	LoopStart     int               `json:"loop_start,omitempty"`
	Shortest      bool              `json:"shortest"`
	Overtakings   int               `json:"overtakings"`
	SecondOpinion schedules.Opinion `json:"porcupine,omitempty"`
	// Departure is set where a variant is checked against its base.
	Departure *Departure `json:"departure,omitempty"`
	// Shrunk is set if the run was found by a simulation.
	Shrunk *Shrunk `json:"shrunk,omitempty"`

	// Once the run is saved, these are the paths of its files and the command that replays it.
	TraceFile string `json:"trace,omitempty"`
	Page      string `json:"page,omitempty"`
	Replay    string `json:"replay,omitempty"`

	// Trace has the steps themselves. Only [Encode] writes it.
	Trace schedules.Trace `json:"-"`
}

// FromCheck converts the checker's report.
func FromCheck(r checker.Report) *Check {
	c := &Check{Algorithm: r.Algorithm, Scopes: []Search{}, Findings: Findings{ModelError: fromFailure(r.ModelError), Notes: r.Notes, Warnings: r.Warnings}}
	for _, s := range r.Scopes {
		c.Scopes = append(c.Scopes, fromSearch(s))
	}
	for _, result := range r.Properties {
		p := Property{
			Name: result.Name, Verdict: result.Verdict, Reason: result.Reason, Notes: result.Notes, Reduction: result.Reduction,
			Unasked: result.Unasked,
		}
		switch {
		case len(result.Scopes) > 0 && p.Decided():
			p.Scope = new(slices.MaxFunc(result.Scopes, byNodes))
			p.Scopes = result.Scopes
		case result.Counterexample != nil:
			p.Scope = &result.Counterexample.Trace.Scope
		case len(r.Scopes) > 0:
			p.Scope = &r.Scopes[len(r.Scopes)-1].Scope
		}
		if len(r.Scopes) > 1 {
			p.Unfinished = []Unfinished{}
		}
		for _, rung := range result.Unfinished {
			p.Unfinished = append(p.Unfinished, Unfinished(rung))
		}
		if result.Counterexample != nil {
			p.Run = fromCounterexample(*result.Counterexample)
		}
		c.Properties = append(c.Properties, p)
	}
	return c
}

func fromCounterexample(found checker.Counterexample) *Run {
	return &Run{
		Trace: found.Trace, Steps: len(found.Trace.Steps), LoopStart: found.Trace.LoopStart,
		Shortest: found.Shortest, Overtakings: found.Overtakings, SecondOpinion: found.SecondOpinion,
	}
}

func fromFailure(failure *checker.Failure) *ModelError {
	if failure == nil {
		return nil
	}
	return &ModelError{failure.Reason, failure.Trace.Scope, fromCounterexample(failure.Counterexample), failure.Diff}
}

// Decided reports whether the property holds or is violated.
func (p Property) Decided() bool { return p.Verdict == checker.Holds || p.Verdict == checker.Violated }

// Applies reports whether the property was judged at all.
func (p Property) Applies() bool { return p.Verdict != "" && p.Verdict != checker.NotApplicable }

// ByPairs is the name of the proof by pairs, among the reductions of a property or a search.
const ByPairs = "proof by pairs"

// Proved reports whether the verdict rests on a proof by pairs, in some of its scopes.
func (p Property) Proved() bool { return strings.Contains(p.Reduction, ByPairs) }

// InDoubt reports whether a verdict that was asked for is inconclusive.
func (p Property) InDoubt() bool { return p.Verdict == checker.Inconclusive && !p.Unasked }

// InDoubt reports whether any verdict that was asked for is inconclusive.
func (f Findings) InDoubt() bool { return slices.ContainsFunc(f.Properties, Property.InDoubt) }

// StopOf gives what stopped the search for an inconclusive property. It is empty if no stop is why, as where a bound
// cut steps.
func (c Check) StopOf(p Property) checker.StopCause {
	if p.Verdict != checker.Inconclusive || p.Run != nil || len(c.Scopes) == 0 {
		return ""
	}
	first := c.Scopes[0]
	last := c.Scopes[len(c.Scopes)-1]
	switch {
	case last.Cause != "" && !last.GaveUp:
		return last.Cause
	case len(p.Unfinished) > 0 && SameScope(p.Unfinished[0].Scope, first.Scope):
		return first.Cause
	}
	return ""
}

// SameScope reports whether two scopes have the same fields.
func SameScope(a, b schedules.Scope) bool { return scope.Scope(a).Equal(scope.Scope(b)) }

// Parameters gives the value of each of an algorithm's parameters, at its default too, or nil if it has none.
func Parameters(algorithm model.Algorithm) map[string]string {
	definition := machine.Of(algorithm)
	if len(definition.Parameters) == 0 {
		return nil
	}
	values := map[string]string{}
	for _, p := range definition.Parameters {
		values[p.Name] = p.Format(p.Default)
	}
	maps.Copy(values, definition.Settings())
	return values
}

// Property returns the verdict on the named property, which is empty if there is none.
func (f Findings) Property(name string) Property {
	if at := slices.IndexFunc(f.Properties, func(p Property) bool { return p.Name == name }); at >= 0 {
		return f.Properties[at]
	}
	return Property{Name: name}
}

// Has reports whether any property has the verdict.
func (f Findings) Has(verdict checker.Verdict) bool {
	return slices.ContainsFunc(f.Properties, func(p Property) bool { return p.Verdict == verdict })
}

// Found lists the runs of the properties, and then that of the model error.
func (f Findings) Found() (runs []*Run) {
	for _, p := range f.Properties {
		if p.Run != nil {
			runs = append(runs, p.Run)
		}
	}
	if f.ModelError != nil && f.ModelError.Run != nil {
		runs = append(runs, f.ModelError.Run)
	}
	return runs
}

// byNodes orders scopes by their nodes, and then by their requests.
func byNodes(a, b schedules.Scope) int { return cmp.Or(a.Nodes-b.Nodes, ByRequests(a, b)) }

// ByRequests orders scopes by the requests of each client, and then by their nodes and their pipelines.
func ByRequests(a, b schedules.Scope) int {
	return cmp.Or(cmp.Compare(Requests(a), Requests(b)), a.Nodes-b.Nodes, a.Pipeline-b.Pipeline)
}

// Requests gives the requests of each client as a number that can be compared, which is the largest if they are unbounded.
func Requests(s schedules.Scope) int {
	if s.Requests == schedules.Unbounded {
		return math.MaxInt
	}
	return s.Requests
}

// File gives a trace in the form that the packages about one run take.
func File(t schedules.Trace) tracefile.Trace {
	file := tracefile.Trace{Algorithm: t.Algorithm, Parameters: t.Parameters, Scope: scope.Scope(t.Scope), Property: t.Property, LoopStart: t.LoopStart}
	for _, step := range t.Steps {
		file.Steps = append(file.Steps, scope.Step(step))
	}
	return file
}
