package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A Sweep is the jobs of a grid, with what came of each. Its JSON holds no time and no build, so it does not depend on
// where the jobs ran.
type Sweep struct {
	Command Command    `json:"command"`
	Jobs    []*Outcome `json:"jobs"`
	// Smallest has the first job that breaks each property of each algorithm, for each value of its parameters.
	Smallest []Break  `json:"smallest"`
	Notes    []string `json:"notes,omitempty"`

	algorithms []model.Algorithm
	given      grid.Given // the parameters that have one value
}

// An Outcome is what came of one job.
type Outcome struct {
	Algorithm  string            `json:"algorithm"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Scope      schedules.Scope   `json:"scope"`
	Seed       uint64            `json:"seed,omitempty"`
	Failure    Failure           `json:"failure,omitempty"`
	Reason     string            `json:"reason,omitempty"`
	Limited    bool              `json:"limited,omitempty"`
	States     int64             `json:"states,omitempty"`
	Cut        int64             `json:"cut,omitempty"`
	report.Findings
	Cost *Costs `json:"cost,omitempty"`

	member
	job      Job
	searches []report.Search
	found    report.Report // nil if there is a Failure
}

// Costs are what a job of the command cost found. The run costs the worst.
type Costs struct {
	Worst    report.PerEntry  `json:"worst"`
	Best     report.PerEntry  `json:"best"`
	Averages []report.Average `json:"averages"`
	*report.Run
}

// A Break names the smallest scope that breaks a property.
type Break struct {
	Algorithm  string            `json:"algorithm"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Property   string            `json:"property"`
	Scope      schedules.Scope   `json:"scope"`

	outcome *Outcome
}

// A Pool runs jobs, and calls done with the index and the result of each. It may make several calls at once.
type Pool func(ctx context.Context, jobs []Job, done func(int, Result) error) error

// Options says where a sweep runs, and what it does with its results.
type Options struct {
	Pool Pool
	// Results is the path of the results file, and Build marks those results in it that may be used again.
	Results, Build string
	// AnyBuild uses the results of other builds too.
	AnyBuild bool
	// Save is given each report, new or old, so that it can write the traces. Several calls may run at once.
	Save func(Task, model.Algorithm, report.Report) error
	// Say and Progress are for the user to see.
	Say      func(sentence string)
	Progress func(done, all int)
}

// Limit lowers the limits of every job to those that it will get, so that they can be compared with an earlier result's.
func (s *Sweep) Limit(limits Limits) {
	for _, o := range s.Jobs {
		o.job.Limits = o.job.Limits.within(limits)
	}
}

// Begun reports whether any job has an outcome.
func (s *Sweep) Begun() bool {
	return slices.ContainsFunc(s.Jobs, func(o *Outcome) bool { return o.Failure != NotRun && o.Failure != Refused })
}

// Run finds the outcome of each job, in the results file or else from the pool. If the context ends or there is an
// error, the outcomes so far stand, and the others are NotRun.
func (s *Sweep) Run(ctx context.Context, options Options) error {
	defer s.findSmallest()
	file, err := openResults(options.Results)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := s.resume(ctx, file, options); err != nil {
		return err
	}

	// Writing a trace mostly waits for the disk, so several are written at once, while the jobs go on.
	var savers errgroup.Group
	savers.SetLimit(8)
	save := func(o *Outcome) {
		if o.found != nil && ctx.Err() == nil {
			savers.Go(func() error { return options.Save(o.job.Task, o.algorithm, o.found) })
		}
	}
	var pending []*Outcome
	var jobs []Job
	for _, o := range s.Jobs {
		save(o)
		if o.Failure == NotRun {
			pending = append(pending, o)
			jobs = append(jobs, o.job)
		}
	}

	var mutex sync.Mutex
	finished := len(s.Jobs) - len(pending)
	options.Progress(finished, len(s.Jobs))
	err = options.Pool(ctx, jobs, func(i int, result Result) error {
		mutex.Lock()
		defer mutex.Unlock()
		if err := pending[i].take(result); err != nil {
			return fmt.Errorf("the result for %s with %v is damaged: %w", pending[i].Algorithm, pending[i].Scope, err)
		}
		save(pending[i])
		finished++
		options.Progress(finished, len(s.Jobs))
		return file.add(result)
	})
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = nil
	}
	unsaved := savers.Wait()
	return cmp.Or(err, unsaved, s.inherit(options))
}

// inherit gives each inconclusive cell a counterexample that a smaller scope has shown, if its own scope allows that run.
// A cell that holds was searched to the end, so it has none to gain.
func (s *Sweep) inherit(options Options) (failure error) {
	for i, o := range s.Jobs {
		if s.Command != Check || o.Failure != "" {
			continue
		}
		var inherited report.Findings
		for at := range o.Properties {
			cell := &o.Properties[at]
			if cell.Verdict == checker.Inconclusive && o.inherit(cell, s.Jobs[:i]) {
				inherited.Properties = append(inherited.Properties, *cell)
			}
		}
		if inherited.Properties != nil {
			failure = cmp.Or(failure, options.Save(o.job.Task, o.algorithm, inherited))
		}
	}
	return failure
}

func (o *Outcome) inherit(cell *report.Property, smaller []*Outcome) bool {
	const mostTries = 8
	tries := 0
	for _, other := range smaller {
		from := other.Property(cell.Name)
		if !o.sameAlgorithm(other) || other.Scope.Nodes != o.Scope.Nodes || from.Run == nil || tries == mostTries {
			continue
		}
		if grid.Inherit(o.algorithm, cell, o.Scope, from) {
			return true
		}
		tries++
	}
	return false
}

// sameAlgorithm reports whether two jobs are about one algorithm with the same parameters.
func (o *Outcome) sameAlgorithm(other *Outcome) bool {
	return o.Algorithm == other.Algorithm && o.varied == other.varied
}

func (o *Outcome) check() report.Check { return report.Check{Scopes: o.searches, Findings: o.Findings} }

// resume takes the outcomes that the results file has.
func (s *Sweep) resume(ctx context.Context, file resultsFile, options Options) error {
	wanted := map[string]*Outcome{}
	for _, o := range s.Jobs {
		if o.Failure == NotRun {
			wanted[o.job.id()] = o
		}
	}
	own, foreign := map[*Outcome]bool{}, map[*Outcome]bool{}
	damaged, err := file.read(ctx, func(result Result) error {
		o := wanted[result.Job.id()]
		switch {
		case o == nil || !result.Serves(o.job) || own[o]:
			return nil
		case result.Build == options.Build:
			own[o] = true
			delete(foreign, o)
		default:
			foreign[o] = true
			if !options.AnyBuild {
				return nil
			}
		}
		return o.take(result)
	})
	if err != nil {
		return err
	}
	if damaged > 0 {
		options.Say(fmt.Sprintf("Passing over %s of %s, cut short or damaged.", words.Count(damaged, "line"), file.Name()))
	}
	if len(own) > 0 {
		options.Say(fmt.Sprintf("Using %s that this build left in %s.", words.Count(len(own), "result"), file.Name()))
	}
	if others := words.Count(len(foreign), "result"); len(foreign) > 0 && options.AnyBuild {
		s.Notes = append(s.Notes, fmt.Sprintf("The table has %s of another build, whose algorithms may have differed.", others))
	} else if len(foreign) > 0 {
		options.Say(fmt.Sprintf("Passing over %s that another build left in %s; --any-build would use them.", others, file.Name()))
	}
	return nil
}

// take fills in the outcome from a result of its task.
func (o *Outcome) take(result Result) error {
	found, err := result.decode()
	if err != nil {
		return err
	}
	*o = Outcome{
		Algorithm: o.Algorithm, Parameters: o.Parameters, Scope: o.Scope, Seed: o.Seed, Limited: result.Limited,
		job: o.job, member: o.member, found: found,
	}
	switch r := found.(type) {
	case *report.Check:
		o.Findings = r.Findings
		o.searches = r.Scopes
	case *report.Cost:
		o.Findings = report.Findings{Properties: []report.Property{}, ModelError: r.ModelError, Notes: r.Notes}
		o.searches = r.Scopes
		o.Cost = &Costs{r.Worst, r.Best, r.Averages, r.Run}
	case *report.Simulation:
		o.Findings = r.Findings
	default:
		o.fail(result.Failure, result.Reason)
	}
	for _, search := range o.searches {
		o.States = search.States
		o.Cut = search.Cut
	}
	return nil
}

// fail marks the outcome as having no report. Each property that the job was to judge is inconclusive, so that a
// script which reads only the verdicts cannot take a job that died for one that found nothing.
func (o *Outcome) fail(failure Failure, reason string) {
	o.Failure = failure
	o.Reason = reason
	o.Properties = []report.Property{}
	if failure == Refused || o.job.Command == Cost {
		return
	}
	definition := machine.Of(o.algorithm)
	properties, _ := property.Select(definition, o.job.Properties, scope.Scope(o.Scope)) // The grid has checked them.
	for _, p := range properties {
		if !p.Unasked(o.job.Properties) && p.Inapplicable(definition, scope.Scope(o.Scope)) == "" {
			o.Properties = append(o.Properties, report.Property{
				Name: p.Name, Verdict: checker.Inconclusive, Reason: "The job has no result: " + reason + ".", Scope: &o.Scope,
			})
		}
	}
}

func (s *Sweep) findSmallest() {
	s.Smallest = []Break{}
	for _, o := range s.Jobs {
		for _, p := range o.Properties {
			known := slices.ContainsFunc(s.Smallest, func(b Break) bool { return b.outcome.sameAlgorithm(o) && b.Property == p.Name })
			if p.Verdict == checker.Violated && !known {
				s.Smallest = append(s.Smallest, Break{o.Algorithm, o.Parameters, p.Name, o.Scope, o})
			}
		}
	}
}

// HasModelError reports whether the job met a model error, in its search or in a measurement.
func (o *Outcome) HasModelError() bool {
	return o.ModelError != nil ||
		o.Cost != nil && slices.ContainsFunc(o.Cost.Averages, func(a report.Average) bool { return a.Trouble == schedules.Fails })
}

// Unfinished reports whether the job could have said more than it did. A simulation never says that a property holds,
// so it is finished once it has made its runs.
func (o *Outcome) Unfinished() bool {
	if o.Failure != "" {
		return o.Failure != Refused
	}
	if o.job.Command == Check {
		return o.InDoubt()
	}
	return o.Limited
}
