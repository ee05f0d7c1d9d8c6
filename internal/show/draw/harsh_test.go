package draw_test

import (
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/show/draw"
	"github.com/turnstile-mc/turnstile/internal/show/story"
	"github.com/turnstile-mc/turnstile/internal/testkit/samples"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

func TestEveryFormatTellsTheHarsherWorld(t *testing.T) {
	for name, c := range map[string]struct{ says, drawn string }{
		"loses-sent":   {"its COPY(client 2, attempt 1) to 1 had not left it, and never arrived", "lost, unsent, or its receiver crashed"},
		"partition":    {"Partition: the link from 0 to 1 is down in step 2.", "link 0 → 1 is down in step 2"},
		"availability": {"Client 1 can never enter again", "no way in from here"},
		"handover":     {"The lock stands idle for 2 ticks", "idle for 1 tick"},
		"parameters":   {"lease (lease=2)", "sets timer lease to 2 ticks"},
	} {
		t.Run(name, func(t *testing.T) {
			run := kept(t, "format-3/"+name)
			run.says(t, c.says)
			containsAll(t, strings.Join(run.picture(t).texts(), " "), "", c.drawn)
		})
	}
}

func TestITFGoesOnWithTheFutileAttempt(t *testing.T) {
	containsAll(t, kept(t, "format-3/availability").show(t, schedules.ITF), "", `"caption":"from here, client 1 has no way in; this is one attempt","index":2`)
}

func brief(t *testing.T, told *story.Story) string {
	t.Helper()
	var text strings.Builder
	must(t, draw.Text(&text, told, draw.TextStyle{Brief: true}))
	return text.String()
}

// The link from 0 to 1 heals in step 6, and goes down again.
func TestEachOutageIsToldFromItsFirstLossToItsLast(t *testing.T) {
	told := written(t, "lamport", scope.Scope{PerNode: []int{3, 1}, Pipeline: 3, Partition: true}, "no-deadlock",
		"request 0, request 0, request 0, request 1, lose 0 1, deliver 0 1, lose 0 1, deliver 1 0, lose 1 0, lose 0 1")
	containsAll(t, brief(t, told), "",
		"Partition: the link from 0 to 1 is down in step 5; the link from 0 to 1 is down from step 7 to step 10; the link from 1 to 0 is down in step 9.")
}

type tally struct{ Grants int }

// jealous has a server that grants the lock once, and then keeps it.
func jealous() model.Algorithm {
	spec := samples.Tiny[tally, string]()
	spec.Servers = 1
	spec.Request = func(_ model.Node, s tally) (_ tally, out model.Effects[string]) {
		out.Send(0, "ASK")
		return s, out
	}
	spec.Receive = func(n model.Node, s tally, from model.NodeID, _ string) (_ tally, out model.Effects[string]) {
		if !n.IsServer() {
			out.Enter()
		} else if s.Grants == 0 {
			s.Grants++
			out.Send(from, "GO")
		}
		return s, out
	}
	return model.Define("jealous", spec)
}

func TestADeadlockShowsTheServersVariables(t *testing.T) {
	const state = "server 0 (up): Grants = 1"
	within := scope.Scope{Nodes: 3}
	told := writtenFor(t, jealous(), within, "no-deadlock", "request 1, deliver 1 0, deliver 0 1, exit 1, request 2, deliver 2 0")
	containsAll(t, brief(t, told), "", state)
	run := sample{jealous(), schedules.Trace{Scope: schedules.Scope(within), Property: "no-deadlock", Steps: []schedules.Step{
		toy.Ask(1), toy.Deliver(1, 0, 1), toy.Deliver(0, 1, 1), toy.Leave(1), toy.Ask(2), toy.Deliver(2, 0, 1),
	}}}
	for _, format := range []schedules.Format{schedules.Text, schedules.SVG, schedules.HTML} {
		containsAll(t, run.show(t, format), "", state)
	}
}

func TestAnIdleWaitNamesTheTimerThatRunsOn(t *testing.T) {
	spec := samples.Tiny[int, string]()
	spec.Request = func(_ model.Node, s int) (_ int, out model.Effects[string]) {
		out.SetTimer("penalty", 8)
		return s, out
	}
	spec.Timeout = func(_ model.Node, s int, _ string) (_ int, out model.Effects[string]) {
		out.Enter()
		return s, out
	}
	told := writtenFor(t, model.Define("sleepy", spec), scope.Scope{Nodes: 2, MaxDelay: 1, MaxIdle: 2}, "handover", "request 1, tick, tick, tick")
	containsAll(t, brief(t, told), "", "node 1 set its timer penalty to 8 ticks in step 1.")
}
