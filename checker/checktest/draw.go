package checktest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"pgregory.net/rapid"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
)

// A drawn run has a Property if it went wrong.
type drawn struct {
	tracefile.Trace
	failure *machine.Error
}

// GoString is what rapid prints.
func (d drawn) GoString() string {
	return fmt.Sprintf("%s in %v", words.Count(len(d.Steps), "step"), d.Scope)
}

// drawScope keeps the network, the topology, the bounds on clocks and delays, and the nodes that may fail.
func (d *drawer) drawScope(t *rapid.T) scope.Scope {
	within := d.largest
	upTo := func(n *int, least int, label string) { *n = rapid.IntRange(least, *n).Draw(t, label) }
	upTo(&within.Pipeline, 1, "pipeline")
	for _, kind := range scope.Faults {
		field, _ := scope.FieldOf(string(kind))
		budget := rapid.IntRange(0, d.largest.Budget(kind)).Draw(t, field.Flag)
		_ = field.Set(&within, strconv.Itoa(budget)) // The number is within the flag's range.
	}
	within.Partition = within.Partition && rapid.Bool().Draw(t, "partition")
	if within.Requests > 0 {
		upTo(&within.Requests, 1, "requests")
	}
	// A list of edges or of requests fixes the number of nodes, and an algorithm may refuse some.
	upTo(&within.Nodes, max(2, d.algorithm.Servers+1), "nodes")
	if _, _, err := d.algorithm.Resolve(within); err != nil {
		within.Nodes = d.largest.Nodes
	}
	return within
}

func (d *drawer) draw(t *rapid.T) drawn {
	within := d.drawScope(t)
	result := drawn{Trace: tracefile.Trace{Algorithm: d.algorithm.Name, Parameters: d.algorithm.Settings(), Scope: within}}
	run, err := executor.Start(d.algorithm, within, machine.OneRepeat)
	if err != nil {
		t.Fatal(words.Printable(err.Error()))
	}
	// Handover has runs of its own, which say nothing about the other properties.
	judged := slices.DeleteFunc(slices.Clone(d.properties), func(p property.Property) bool { return p.Stopwatch })
	at := slices.IndexFunc(d.properties, func(p property.Property) bool { return p.Stopwatch })
	if at >= 0 && (len(judged) == 0 || rapid.Bool().Draw(t, "handover")) {
		judged = d.properties[at : at+1]
		run.Watch(judged[0])
	}
	result.Property = play(t, run, judged)
	result.Steps = run.Steps()
	result.failure = run.Failure
	if run.Failure != nil {
		result.Property = property.ModelError
	}
	return result
}

// stepLimit is enough for a few requests of each node, and keeps a run small enough for rapid to shrink.
func stepLimit(within scope.Scope) int { return min(100+8*within.Nodes*within.Nodes, 2000) }

// play returns the first property that the run breaks.
func play(t *rapid.T, run *executor.Run, properties []property.Property) string {
	putOff := map[scope.Step]bool{}
	refused := false
	for run.Failure == nil {
		for _, p := range properties {
			if run.Judge(p) != nil {
				return p.Name
			}
		}
		if run.Len() == stepLimit(run.Scope) {
			break
		}
		moved := takeOne(t, run, putOff)
		if !moved {
			break
		}
		refused = refused || run.Last.Refusals > 0
	}
	// Availability takes a search, so it is judged only at the end, and only within some thousands of states.
	const mostBytes = 8 << 20
	for _, p := range properties {
		if p.Future && refused && run.Failure == nil && run.JudgeAvailability(context.Background(), mostBytes).Found != nil {
			return p.Name
		}
	}
	return ""
}

// takeOne draws a step, and may put it off until nothing else is possible: uniform choice would seldom hold a message
// back for long, or keep a client inside.
func takeOne(t *rapid.T, run *executor.Run, putOff map[scope.Step]bool) (moved bool) {
	steps := run.Possible()
	// A node can pause only for a moment, and the pause does harm only if the node's steps then wait.
	if at := slices.IndexFunc(steps, isPause); at >= 0 && oneIn(t, 2, "pause") {
		for _, step := range steps {
			putOff[step] = putOff[step] || step.Node == steps[at].Node && !step.About().Global
		}
		return run.Take(steps[at]) == nil
	}
	if slices.ContainsFunc(steps, isFault) && !oneIn(t, 4, "allow a fault") {
		steps = slices.DeleteFunc(steps, isFault)
	}
	for len(steps) > 0 {
		choices := slices.DeleteFunc(slices.Clone(steps), func(step scope.Step) bool { return putOff[step] })
		if len(choices) == 0 {
			choices = steps
		}
		step := rapid.SampledFrom(choices).Draw(t, "step")
		if !putOff[step] && oneIn(t, 4, "put off") {
			putOff[step] = true
			continue
		}
		delete(putOff, step)
		err := run.Take(step)
		if !errors.Is(err, executor.ErrCut) {
			return err == nil
		}
		steps = slices.DeleteFunc(steps, func(cut scope.Step) bool { return cut == step })
	}
	return false
}

func isPause(step scope.Step) bool { return step.About().Stalls }
func isFault(step scope.Step) bool { return step.About().Fault }

// oneIn shrinks to false.
func oneIn(t *rapid.T, n int, label string) bool { return rapid.IntRange(1, n).Draw(t, label) == n }
