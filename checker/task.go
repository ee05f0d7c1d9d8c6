package checker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A task is one scope, and what is to be decided in it.
type task struct {
	Config // with its limits resolved

	algorithm  model.Algorithm
	system     *machine.System
	scope      scope.Scope
	properties []property.Property
	maxStates  int64 // in each graph
	maxWork    int64 // in each graph; see tables.Visit
	onLadder   bool
	// givenUp has the properties whose search a lower rung could not finish.
	givenUp []property.Property
	// proofOnly marks a rung that is too large to search. It counts only if a proof by pairs succeeds.
	proofOnly bool
	proofs    *proofs // shared by the tasks of one check; the planner does not read them
}

const (
	defaultRungStates = 250_000
	// workPerState is the work that a rung may take for each state of its cap. By default that is about a second.
	workPerState = 24
)

// ladder is the sizes to try where the scope gives none, roughly from the fewest states to the most. Its Nodes count
// the clients alone.
var ladder = []scope.Scope{
	{Nodes: 2, Requests: 1},
	{Nodes: 2, Requests: 2},
	{Nodes: 2, Requests: 2, Pipeline: 2},
	{Nodes: 3, Requests: 1},
	{Nodes: 2, Requests: scope.Unbounded},
	{Nodes: 3, Requests: 2},
	{Nodes: 3, Requests: scope.Unbounded},
	{Nodes: 4, Requests: 1},
}

// proofRungs follow the ladder, for mutex alone.
var proofRungs = []int{4, 5, 6, 7, 8}

// planTasks returns the task of a Config's scope, or else one for each rung of the ladder. The notes name the rungs that
// it had to leave out.
func planTasks(algorithm model.Algorithm, config Config) (tasks []task, notes []string, err error) {
	config.Full = config.Full || config.Stats
	if scope.Scope(config.Scope).HasSize() {
		t, err := newTask(algorithm, config, false)
		return []task{t}, nil, err
	}
	if config.RungStates < 0 {
		return nil, nil, errors.New("RungStates is negative: use a positive number, or leave it out")
	}
	shape, err := topology.Parse(config.Scope.Topology)
	if err != nil {
		return nil, nil, err
	}
	var refusal error
	for _, size := range ladder {
		if size.Pipeline > 1 && !algorithm.Pipelines() {
			continue
		}
		config.Scope.Nodes, config.Scope.Requests = cmp.Or(shape.Nodes(), size.Nodes+machine.Of(algorithm).Servers), size.Requests
		config.Scope.Pipeline = size.Pipeline
		rung, err := newTask(algorithm, config, true)
		if err != nil { // If it is not the size that is wrong, then every rung fails.
			refusal, notes = err, append(notes, fmt.Sprintf("The ladder left out %d nodes: %v.", config.Scope.Nodes, err))
		} else if !slices.ContainsFunc(tasks, func(old task) bool { return old.scope.Equal(rung.scope) }) {
			tasks = append(tasks, rung)
		}
	}
	if len(tasks) == 0 {
		return nil, nil, refusal
	}
	for _, nodes := range proofRungs {
		config.Scope.Nodes = nodes
		config.Scope.Requests = scope.Unbounded
		config.Scope.Pipeline = 1
		if rung, err := newTask(algorithm, config, true); err == nil && mayPair(rung) {
			rung.proofOnly = true
			rung.properties = filter(rung.properties, func(p property.Property) bool { return mutexAlone(rung, p) })
			tasks = append(tasks, rung)
		}
	}
	return tasks, slices.Compact(slices.Sorted(slices.Values(notes))), nil
}

func newTask(algorithm model.Algorithm, config Config, onLadder bool) (t task, err error) {
	t = task{Config: config, algorithm: algorithm, onLadder: onLadder}
	if t.Limits, err = config.resolve(); err != nil {
		return t, err
	}
	if t.scope, t.system, err = machine.Of(algorithm).Resolve(scope.Scope(config.Scope)); err != nil {
		return t, err
	}
	t.Scope, t.maxStates = schedules.Scope(t.scope), cmp.Or(t.MaxStates, store.MostStates)
	askedIn := t.scope
	if onLadder {
		// A property that needs pipeline 1 may be asked for, and is then left out of the one rung that is pipelined.
		t.maxStates, askedIn.Pipeline = min(t.maxStates, cmp.Or(config.RungStates, defaultRungStates)), 1
		t.maxWork = workPerState * max(t.maxStates, defaultRungStates)
	}
	t.properties, err = property.Select(t.system.Definition, config.Properties, askedIn)
	return t, err
}

// inapplicable returns why a property means nothing in the task's scope, or "".
func (t task) inapplicable(p property.Property) string {
	return p.Inapplicable(t.system.Definition, t.scope)
}

// hasLaddersCap reports whether the limit on states is the ladder's, and not one that the user set.
func (t task) hasLaddersCap() bool { return t.maxStates < cmp.Or(t.MaxStates, store.MostStates) }
