package draw_test

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/testkit/samples"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// backlog is a run in which one link comes to hold that many messages, which are then delivered newest first.
func backlog(algorithm model.Algorithm, messages int) sample {
	trace := schedules.Trace{Scope: schedules.Scope{PerNode: []int{messages, 0}, Pipeline: messages, Network: schedules.Reorder}}
	for range messages {
		trace.Steps = append(trace.Steps, toy.Ask(0))
	}
	for send := messages; send > 0; send-- {
		trace.Steps = append(trace.Steps, toy.Deliver(0, 1, send))
	}
	return sample{algorithm, trace}
}

// hoarder keeps all that it has sent and received, and sends all that it keeps, so its variables and messages both grow.
func hoarder() model.Algorithm {
	spec := samples.Tiny[string, string]()
	spec.Pipelines = true
	spec.Request = func(_ model.Node, s string) (_ string, out model.Effects[string]) {
		s += strings.Repeat("item ", 8)
		out.Send(1, s)
		return s, out
	}
	spec.Receive = func(_ model.Node, s string, _ model.NodeID, _ string) (_ string, out model.Effects[string]) {
		return strings.Repeat("note ", 8) + s, out
	}
	return model.Define("hoarder", spec)
}

// counter's variables and messages do not grow. It enters on every request, if it is not inside.
func counter() model.Algorithm {
	spec := samples.Tiny[int, int]()
	spec.Pipelines = true
	spec.Request = func(_ model.Node, s int) (_ int, out model.Effects[int]) {
		out.Send(1, s)
		return s + 1, out
	}
	spec.Settle = func(n model.Node, s int) (_ int, out model.Effects[int]) {
		if n.Waiting() && !n.Inside() {
			out.Enter()
		}
		return s, out
	}
	return model.Define("counter", spec)
}

const longRun = 160

// linear fails unless four times the steps take at most five times as much. The rest allows for longer numbers.
func linear(t *testing.T, what string, measure func(size int) int) {
	t.Helper()
	short := measure(longRun / 4)
	long := measure(longRun)
	if long > 5*short {
		t.Errorf("%s: %d for a run, and %d for one four times as long", what, short, long)
	}
}

func TestSizeGrowsLinearlyWithTheSteps(t *testing.T) {
	for _, algorithm := range []model.Algorithm{toy.BuiltIn(t, "lamport"), hoarder()} {
		for _, format := range []schedules.Format{schedules.Text, schedules.HTML, schedules.SVG} {
			linear(t, algorithm.Name()+" as "+string(format), func(size int) int { return len(backlog(algorithm, size).show(t, format)) })
		}
		linear(t, algorithm.Name()+" as a trace file", func(size int) int {
			replayed, err := schedules.Replay(algorithm, backlog(algorithm, size).Trace)
			must(t, err)
			file, err := json.Marshal(replayed.Trace)
			must(t, err)
			return len(file)
		})
	}
}

// ITF repeats the whole state after every step, so it is linear only where the states do not grow.
func TestALongRunOfSmallStatesIsLinearInEveryFormat(t *testing.T) {
	whole := sample(samples.Walk(t, toy.BuiltIn(t, "lamport"), schedules.Scope{Requests: schedules.Unbounded}, 1, longRun))
	for _, format := range []schedules.Format{schedules.Text, schedules.HTML, schedules.SVG, schedules.ITF, schedules.Porcupine} {
		linear(t, string(format), func(size int) int {
			start := whole
			start.Trace.Steps = whole.Trace.Steps[:size]
			return len(start.show(t, format))
		})
	}
}

// The count of allocations stands for time here, since it does not depend on the machine's load.
func TestWorkGrowsLinearlyWithTheSteps(t *testing.T) {
	for _, format := range []schedules.Format{schedules.Text, schedules.HTML, schedules.SVG, schedules.Porcupine} {
		linear(t, "allocations for "+string(format), func(size int) int {
			run := backlog(counter(), size)
			return int(testing.AllocsPerRun(1, func() {
				must(t, schedules.Show(io.Discard, run.Algorithm, run.Trace, schedules.ShowOptions{Format: format, Verbose: true}))
			}))
		})
	}
}

func TestALongValueIsShownWhereItChanges(t *testing.T) {
	text := backlog(toy.BuiltIn(t, "lamport"), 100).show(t, schedules.Text)
	for _, want := range []string{
		"(99, 0)] -> …", "(99, 0), (100, 0)]\n",
		"REQUEST(100) overtakes 96 older messages, REQUEST(97) (sent in step 97), REQUEST(98) (sent in step 98) and REQUEST(99) (sent in step 99)\n",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the text lacks %q", want)
		}
	}
}
