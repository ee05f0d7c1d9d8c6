package draw_test

import (
	"flag"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/internal/testkit/samples"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/schedules"
)

var gallery = flag.String("gallery", "", "a folder in which to leave the sample runs' pictures, to look at")

// A sample is a run to draw.
type sample samples.Run

func (s sample) show(t *testing.T, format schedules.Format) string {
	return samples.Run(s).Show(t, format)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func twoInside(t *testing.T) sample {
	return sample{toy.BuiltIn(t, "lamport"), schedules.Trace{
		Property: "mutex", Scope: schedules.Scope{Nodes: 2, Network: schedules.Reorder},
		Steps: []schedules.Step{toy.Ask(0), toy.Ask(1), toy.Deliver(1, 0, 1), toy.Deliver(0, 1, 2), toy.Deliver(0, 1, 1), toy.Deliver(1, 0, 2)},
	}}
}

// walked keeps the samples between tests, since taking their steps costs more than drawing them.
var walked map[string]sample

func gallerySamples(t *testing.T) map[string]sample {
	if walked == nil {
		walked = walkSamples(t)
	}
	return walked
}

func walkSamples(t *testing.T) map[string]sample {
	all := map[string]sample{
		"deadlock": sample(samples.Deadlock(t)), "two-inside": twoInside(t), "loop": sample(samples.Favouritism()), "awkward": sample(samples.AwkwardRun()),
		"faulty": sample(samples.Faulty()),
		"unsent": kept(t, "format-3/loses-sent"), "partition": kept(t, "format-3/partition"),
		"idle":   kept(t, "format-3/handover"),
		"paused": kept(t, "format-2/pause"), "restarted": kept(t, "format-2/restart"), "notice": kept(t, "format-2/notice"),
		"empty":   {toy.BuiltIn(t, "lamport"), schedules.Trace{}},
		"crowd":   sample(samples.Walk(t, toy.BuiltIn(t, "ricart-agrawala"), schedules.Scope{Nodes: 50}, 1, 12)),
		"wide":    sample(samples.Walk(t, samples.Chatter(strings.Repeat("互斥锁WM", 8)), schedules.Scope{Nodes: 5, Network: schedules.Reorder, Lose: 3, Crash: 1}, 2, 30)),
		"endless": sample(samples.Walk(t, samples.Chatter(strings.Repeat("long ", 400)), schedules.Scope{Nodes: 2}, 1, 6)),
	}
	length := 15
	if slow.Wanted() {
		length = 50
		all["long"] = sample(samples.Long(t))
	}
	for seed, algorithm := range algos.All() {
		scope := schedules.Scope{Nodes: 3 + seed%2*4, Requests: 3}
		if seed%3 == 0 {
			scope.Network = schedules.Reorder
			scope.Duplicate = 1
			scope.Crash = 1
			scope.Lose = 1
		}
		if seed%6 == 3 {
			scope.Lose = 0
			scope.Partition = true
		}
		for _, scope.Topology = range []string{"complete", "tree", "ring"} {
			if _, err := scope.Resolve(algorithm); err == nil {
				all[algorithm.Name()] = sample(samples.Walk(t, algorithm, scope, uint64(seed), length))
				break
			}
		}
	}
	return all
}
