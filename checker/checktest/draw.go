package checktest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"pgregory.net/rapid"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A drawn run has a Property if it went wrong.
type drawn struct {
	schedules.Trace
	failure *schedules.ModelError
}

// GoString is what rapid prints.
func (d drawn) GoString() string {
	return fmt.Sprintf("%s in %v", words.Count(len(d.Steps), "step"), d.Scope)
}

// drawScope keeps the network, the topology, the bounds on clocks and delays, and the nodes that may fail.
func (d *drawer) drawScope(t *rapid.T) schedules.Scope {
	within := d.largest
	upTo := func(n *int, least int, label string) { *n = rapid.IntRange(least, *n).Draw(t, label) }
	upTo(&within.Pipeline, 1, "pipeline")
	for _, kind := range scope.Faults {
		field, _ := scope.FieldOf(string(kind))
		budget := rapid.IntRange(0, scope.Scope(d.largest).Budget(kind)).Draw(t, field.Flag)
		_ = field.Set((*scope.Scope)(&within), strconv.Itoa(budget)) // The number is within the flag's range.
	}
	if within.Requests > 0 {
		upTo(&within.Requests, 1, "requests")
	}
	// A list of edges or of requests fixes the number of nodes, and an algorithm may refuse some.
	upTo(&within.Nodes, max(2, d.algorithm.Servers()+1), "nodes")
	if _, err := within.Resolve(d.algorithm); err != nil {
		within.Nodes = d.largest.Nodes
	}
	return within
}

func (d *drawer) draw(t *rapid.T) drawn {
	within := d.drawScope(t)
	result := drawn{Trace: schedules.Trace{Algorithm: d.algorithm.Name(), Scope: within}}
	run, err := schedules.Start(d.algorithm, within)
	if err == nil {
		result.Property, err = d.play(t, run, stepLimit(within))
		result.Steps = run.Steps()
	}
	if errors.As(err, &result.failure) {
		result.Property = property.ModelError
	} else if err != nil {
		t.Fatal(words.Printable(err.Error()))
	}
	return result
}

// stepLimit is enough for a few requests of each node, and keeps a run small enough for rapid to shrink.
func stepLimit(within schedules.Scope) int { return min(100+8*within.Nodes*within.Nodes, 2000) }

// play returns the first property that the run breaks.
func (d *drawer) play(t *rapid.T, run *schedules.Run, limit int) (string, error) {
	putOff := map[schedules.Step]bool{}
	for {
		for _, name := range d.properties {
			if how, err := run.Breaks(name); how != "" || err != nil {
				return name, err
			}
		}
		if run.Len() == limit {
			return "", nil
		}
		if moved, err := takeOne(t, run, putOff); !moved || err != nil {
			return "", err
		}
	}
}

// takeOne draws a step, and may put it off until nothing else is possible: uniform choice would seldom hold a message
// back for long, or keep a client inside.
func takeOne(t *rapid.T, run *schedules.Run, putOff map[schedules.Step]bool) (moved bool, err error) {
	steps := run.Possible()
	// A node can pause only for a moment, and the pause does harm only if the node's steps then wait.
	if at := slices.IndexFunc(steps, isPause); at >= 0 && oneIn(t, 2, "pause") {
		for _, step := range steps {
			putOff[step] = putOff[step] || step.Node == steps[at].Node && step.Kind != schedules.Tick
		}
		return true, run.Take(steps[at])
	}
	if slices.ContainsFunc(steps, isFault) && !oneIn(t, 4, "allow a fault") {
		steps = slices.DeleteFunc(steps, isFault)
	}
	for len(steps) > 0 {
		choices := slices.DeleteFunc(slices.Clone(steps), func(step schedules.Step) bool { return putOff[step] })
		if len(choices) == 0 {
			choices = steps
		}
		step := rapid.SampledFrom(choices).Draw(t, "step")
		if !putOff[step] && oneIn(t, 4, "put off") {
			putOff[step] = true
			continue
		}
		delete(putOff, step)
		if err := run.Take(step); !errors.Is(err, schedules.ErrCut) {
			return true, err
		}
		steps = slices.DeleteFunc(steps, func(cut schedules.Step) bool { return cut == step })
	}
	return false, nil
}

func isPause(step schedules.Step) bool { return step.Kind == schedules.Pause }
func isFault(step schedules.Step) bool { return scope.About(step.Kind).Fault }

// oneIn shrinks to false.
func oneIn(t *rapid.T, n int, label string) bool { return rapid.IntRange(1, n).Draw(t, label) == n }
