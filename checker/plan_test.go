package checker

import (
	"fmt"
	"testing"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/schedules"
)

// The plan is a pure function, so these tests make up the facts and search nothing.
func TestThePlan(t *testing.T) {
	tooLarge := func(s search) facts { return facts{search: s, stop: stop{Cause: StateLimit}} }
	complete := func(s search) facts { return facts{search: s, size: Graph{Complete: true}} }
	violated := func(s search) facts {
		return facts{search: s, witnesses: map[property.Property]witness{s.properties[0]: {run: new(Counterexample)}}}
	}
	interrupted := func(s search) facts { return facts{search: s, stop: stop{Cause: Interrupt}} }
	spuriousAtFirst := func(s search) facts {
		f := complete(s)
		f.drifts, f.gaveWay, f.size.Complete = true, s.yields, !s.yields
		f.spurious = map[property.Property]bool{s.properties[0]: s.gap == 2}
		return f
	}
	algorithm, _ := algos.Lookup("ricart-agrawala")
	for _, c := range []struct {
		requests   int
		properties []string
		outcome    func(search) facts
		want       string
	}{
		{1, []string{"mutex"}, complete, "reduced [mutex];"},
		{1, []string{"mutex"}, violated, "reduced [mutex];full [mutex];"},
		{1, []string{"mutex"}, tooLarge, "reduced [mutex];"},
		{1, []string{"mutex", "fifo-fairness"}, complete, "probe [mutex];probe [fifo-fairness];"},
		{1, []string{"mutex", "timestamp-order"}, tooLarge, "probe [mutex timestamp-order];reduced [mutex timestamp-order];"},
		{schedules.Unbounded, []string{"mutex"}, spuriousAtFirst, "reduced [mutex];reduced gap 2 [mutex];reduced gap 3 [mutex];"},
		{1, nil, interrupted, "probe [mutex no-deadlock no-starvation timestamp-order];"},
	} {
		task, err := newTask(algorithm, Config{Scope: schedules.Scope{Nodes: 3, Requests: c.requests}, Properties: c.properties}, false)
		if err != nil {
			t.Fatal(err)
		}
		var done []facts
		got := ""
		for next, more := nextSearch(task, nil); more; next, more = nextSearch(task, done) {
			if next.symmetric {
				done = append(done, facts{search: next, gaveWay: true}) // The algorithm breaks ties by id.
				continue
			}
			done = append(done, c.outcome(next))
			got += fmt.Sprint(map[method]string{
				{probe: true}: "probe ", {reduce: true}: "reduced ",
				{}: "full ", {probe: true, yields: true}: "probe ", {reduce: true, yields: true}: "reduced ",
				{reduce: true, gap: 2}: "reduced gap 2 ", {gap: 2}: "gap 2 ", {reduce: true, gap: 3}: "reduced gap 3 ",
			}[next.method], property.Names(next.properties), ";")
		}
		if got != c.want {
			t.Errorf("for %v, the plan is %q, not %q", c.properties, got, c.want)
		}
	}
}
