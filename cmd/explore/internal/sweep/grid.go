package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A Grid is every combination of some algorithms, some values of their parameters and of each field of a scope, and some
// seeds.
type Grid struct {
	Algorithms []model.Algorithm
	// Settings has a list or a range for each parameter. Each algorithm takes those that it has.
	Settings grid.Settings
	// Job is what every job has in common. Its algorithm, scope and seed are not used.
	Job   Job
	Seeds []uint64
	// Total, if set, adds each list of requests that gives every client at least one, and has at most this sum.
	Total int

	axes           map[string][]string // the values of each flag, which Add has checked
	parametersVary bool
}

// A grid that is given no size tries every way to share a few requests among a few clients. The cap keeps it to minutes.
const (
	defaultClients = 4
	defaultTotal   = 6
	defaultStates  = 2_000_000
)

// Plan expands the grid into a sweep in which no job has run yet. The smallest scopes come first.
func (g Grid) Plan() (*Sweep, error) {
	if !g.hasSize() {
		g.Job.Limits.States = cmp.Or(g.Job.Limits.States, defaultStates)
	}
	if err := cmp.Or(g.checkProperties(), g.Settings.Known(g.Algorithms)); err != nil {
		return nil, err
	}
	s := &Sweep{Command: g.Job.Command, algorithms: g.Algorithms}
	var all []member
	for _, algorithm := range g.Algorithms {
		axes, err := g.parameterAxes(algorithm)
		if err != nil {
			return nil, err
		}
		family, err := members(algorithm, axes)
		if err != nil {
			return nil, err
		}
		s.given.AddParameters(family[0].algorithm, varying(axes)...)
		all = append(all, family...)
	}
	g.parametersVary = len(all) > len(g.Algorithms)
	for _, m := range all {
		if err := g.addJobs(s, m); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(s.Jobs, func(a, b *Outcome) int { return bySize(a.Scope, b.Scope) })
	if !slices.ContainsFunc(s.Jobs, func(o *Outcome) bool { return o.Failure != Refused }) {
		return nil, errors.New(s.Jobs[0].Reason)
	}
	if !g.usesNodes(s.Jobs) {
		return nil, errors.New("no scope has the --nodes that were asked for, because a list of requests or of edges sets its own number: leave --nodes out")
	}
	return s, nil
}

// addJobs gives the sweep one job for each scope and seed.
func (g Grid) addJobs(s *Sweep, m member) error {
	scopes, err := g.scopes(m.algorithm)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, asked := range scopes {
		planned, err := g.plan(m, asked)
		if err != nil {
			return err
		}
		for _, seed := range g.Seeds {
			planned.job.Seed = seed
			planned.Seed = seed
			if id := planned.job.id(); !seen[id] {
				seen[id] = true
				s.Jobs = append(s.Jobs, new(planned))
			}
		}
		if len(s.Jobs) > mostJobs {
			return errTooLarge
		}
	}
	return nil
}

// usesNodes reports whether some job has one of the numbers of nodes that were asked for, if any were.
func (g Grid) usesNodes(jobs []*Outcome) bool {
	field, _ := scope.FieldOf("nodes")
	return g.axes["nodes"] == nil || slices.ContainsFunc(g.axes["nodes"], func(value string) bool {
		var asked scope.Scope
		_ = set(field, &asked, value) // Add has tried it.
		return asked.Nodes == 0 || slices.ContainsFunc(jobs, func(o *Outcome) bool { return o.Scope.Nodes == asked.Nodes })
	})
}

func (g Grid) hasSize() bool {
	return g.Total > 0 || g.axes["nodes"] != nil || g.axes["requests"] != nil
}

// checkProperties refuses a name that none of the algorithms knows.
func (g Grid) checkProperties() error {
	var known []string
	for _, algorithm := range g.Algorithms {
		known = append(known, property.Names(property.All(machine.Of(algorithm)))...)
	}
	for _, name := range g.Job.Properties {
		if _, err := words.Match("property", name, slices.Compact(slices.Sorted(slices.Values(known)))); err != nil {
			return err
		}
	}
	return nil
}

// scopes multiplies out the axes. With no size, a sweep over the values of a parameter has the one smallest scope.
func (g Grid) scopes(algorithm model.Algorithm) (scopes []scope.Scope, err error) {
	combined := []scope.Scope{{}}
	total := g.Total
	if !g.hasSize() && !g.parametersVary {
		combined = nil
		total = defaultTotal
		for clients := 2; clients <= defaultClients; clients++ {
			combined = append(combined, scope.Scope{Nodes: algorithm.Servers() + clients})
		}
	}
	for _, field := range scope.Fields {
		values := g.axes[field.Flag]
		if len(combined)*len(values) > mostJobs {
			return nil, errTooLarge
		}
		var next []scope.Scope
		for _, s := range combined {
			for _, value := range values {
				varied := s
				_ = set(field, &varied, value) // Add has tried it.
				next = append(next, varied)
			}
		}
		if next != nil {
			combined = next
		}
	}
	for _, s := range combined {
		// A list of requests or of edges says for itself how many nodes there are.
		if shape, _ := topology.Parse(s.Topology); shape.Nodes() > 0 || s.PerNode != nil {
			s.Nodes = 0
		}
		if s.Partition && len(g.axes["partition"]) > 1 {
			s.Lose = 0 // Where partitions are an axis, a budget of losses is for the scopes that have none.
		}
		if total == 0 || g.axes["requests"] != nil {
			scopes = append(scopes, s)
		}
		if total == 0 {
			continue
		}
		sized, _ := schedules.Scope(s).Resolve(algorithm) // The function plan reports the error, for each list.
		for list := range shares(max(sized.Nodes-algorithm.Servers(), 1), total) {
			scopes = append(scopes, withRequests(s, list))
			if len(scopes) > mostJobs {
				return nil, errTooLarge
			}
		}
	}
	if scopes == nil {
		return nil, fmt.Errorf("%s cannot give each client one: raise --total-requests", words.Count(total, "request"))
	}
	return scopes, nil
}

// withRequests gives each client its requests, as one number if they are all the same.
func withRequests(s scope.Scope, list []int) scope.Scope {
	s.Requests = 0
	s.PerNode = list
	if slices.Min(list) == slices.Max(list) {
		s.Requests = list[0]
		s.PerNode = nil
	}
	return s
}

// shares yields every list of the given length whose items are at least 1, and add up to at most total.
func shares(length, total int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		if length == 0 {
			yield(nil)
			return
		}
		for first := total - length + 1; first >= 1; first-- {
			for rest := range shares(length-1, total-first) {
				if !yield(append([]int{first}, rest...)) {
					return
				}
			}
		}
	}
}

// plan makes the job for one scope. A scope that this algorithm cannot run in costs one cell, and is no error.
func (g Grid) plan(m member, asked scope.Scope) (Outcome, error) {
	algorithm := m.algorithm
	resolved, refusal := schedules.Scope(asked).Resolve(algorithm)
	if _, err := scope.Scope(resolved).Normal(); err != nil {
		return Outcome{}, err
	}
	o := Outcome{Algorithm: algorithm.Name(), Parameters: report.Parameters(algorithm), Scope: resolved, job: g.Job, member: m}
	o.job.Algorithm = o.Algorithm
	o.job.Parameters = algorithm.Settings()
	o.job.Scope = resolved
	o.job.Properties = nil

	// Each job judges those of the named properties that apply to it.
	var inapplicable error
	for _, name := range g.Job.Properties {
		found, err := property.Select(machine.Of(algorithm), []string{name}, scope.Scope(resolved))
		o.job.Properties = append(o.job.Properties, property.Names(found)...)
		inapplicable = cmp.Or(inapplicable, err)
	}
	if o.job.Properties == nil {
		refusal = cmp.Or(refusal, inapplicable)
	}
	if g.Job.Command == Cost {
		refusal = cmp.Or(refusal, grid.CostUndefined(resolved))
	}
	o.fail(NotRun, "the sweep was stopped first")
	if refusal != nil {
		o.fail(Refused, refusal.Error())
	}
	return o, nil
}

// bySize orders scopes by their nodes, then by the sum of their requests, their faults, their pipeline and their network.
func bySize(a, b schedules.Scope) int {
	size := func(s schedules.Scope) []int {
		requests := s.Requests * s.Nodes
		if s.Requests == schedules.Unbounded {
			requests = math.MaxInt
		}
		for _, count := range s.PerNode {
			requests += count
		}
		faults := 0
		for _, fault := range scope.Faults {
			faults += scope.Scope(s).Budget(fault)
		}
		if s.Partition {
			faults += scope.MostCount
		}
		return []int{s.Nodes, requests, faults, s.Pipeline}
	}
	return cmp.Or(slices.Compare(size(a), size(b)), cmp.Compare(a.Network, b.Network))
}
