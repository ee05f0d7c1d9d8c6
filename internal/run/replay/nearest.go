package replay

import (
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
)

// These limits keep the work linear in the steps.
const (
	mostMishapsTried = 8
	lookAhead        = 64 // steps of the bad run that may be put off at once
)

// Nearest leaves out one mishap, that is a fault or an overtaking, from a bad run. It tries the latest first, and prefers
// one without which the run goes well. It returns the other run and the number of the mishap's step, or nil if there is
// no mishap, or no such run comes to an end.
func (p *Playback) Nearest() (fallback *Playback, fallbackMishap int) {
	mishaps := slices.DeleteFunc(p.Run.Records(), func(e *executor.Record) bool { return e.Passed == 0 && !scope.About(e.Kind).Fault })
	for _, mishap := range slices.Backward(mishaps[max(len(mishaps)-mostMishapsTried, 0):]) {
		other := p.without(mishap.Number)
		switch {
		case other == nil:
		case other.Outcome == Clean:
			return other, mishap.Number
		case fallback == nil:
			fallback, fallbackMishap = other, mishap.Number
		}
	}
	return fallback, fallbackMishap
}

// A planned step is one of the bad run's. It may overtake only if it did so there.
type planned struct {
	scope.Step
	overtakes bool
}

// without takes the bad run up to a mishap, and leaves that out. From there it takes the bad run's steps in their order,
// each as soon as it is possible, and when none is, a step that fairness demands. It ends when every request is done.
func (p *Playback) without(mishap int) *Playback {
	run, err := executor.Start(p.Run.System.Definition, p.Run.Scope, machine.OneRepeat)
	if err != nil {
		return nil
	}
	steps := p.Run.Steps()
	for _, step := range steps[:mishap-1] {
		if run.Take(step) != nil {
			return nil
		}
	}
	plan := replacement(run, steps[mishap-1])
	for _, e := range p.Run.Records()[mishap:] {
		plan = append(plan, planned{e.Step, e.Passed > 0})
	}
	other := &Playback{Run: run, Property: p.Property}
	longest := 2*len(steps) + 20*len(run.Nodes)
	for !other.settled() && run.Len() < longest {
		if len(plan) > 0 && plan[0].Kind == scope.Tick && run.Obstacle(plan[0].Step) != nil &&
			takeWhere(run, func(kind scope.Kind) bool { return kind == scope.Timeout }) {
			continue // The bad run's pause let time pass a due timer, which now has to run out first.
		}
		if at := takePlanned(run, plan[:min(len(plan), lookAhead)]); at >= 0 {
			copy(plan[1:], plan[:at])
			plan = plan[1:]
		} else if run.NodesWhere(func(n *executor.Node) bool { return n.Open() > 0 }) == nil || !takeOwed(run) {
			break
		}
	}
	if other.Outcome == "" {
		// A run that was cut short has not shown that a request is served. Nor has one in which the others have merely
		// stopped asking, where the bad run has them ask for ever.
		if p.Property.Deadlocks && len(run.WaitingNodes()) > 0 || p.Loop > 0 && !p.servedInTime(run) {
			return nil
		}
		other.Outcome, other.Reason = Clean, "the run does not break "+p.Property.Name
	}
	return other
}

// replacement gives the steps that take a mishap's place. A message is delivered once, after the older ones on its link.
// A fault of a node just does not happen.
func replacement(run *executor.Run, mishap scope.Step) (plan []planned) {
	if !scope.About(mishap.Kind).Message {
		return nil
	}
	link, at := run.Find(mishap)
	for _, e := range run.Envelopes(link)[:at+1] {
		plan = append(plan, planned{Step: e.Step(scope.Deliver)})
	}
	return plan
}

// takes reports whether the run takes a step, which may be a model error.
func takes(run *executor.Run, step scope.Step) bool {
	return run.Take(step) == nil || run.Failure != nil
}

func overtakes(run *executor.Run, step scope.Step) bool {
	if !scope.About(step.Kind).Message || step.Kind == scope.Lose {
		return false
	}
	_, at := run.Find(step)
	return at > 0
}

// takePlanned takes the first step of the plan that is possible, and returns its place, or -1.
func takePlanned(run *executor.Run, plan []planned) int {
	return slices.IndexFunc(plan, func(next planned) bool {
		return (next.overtakes || !overtakes(run, next.Step)) && takes(run, next.Step)
	})
}

// takeOwed takes a step that fairness demands. Messages come first, so that a node stays inside while they arrive, and
// the run does not escape a violation just by leaving early. Time passes only when nothing else can happen.
func takeOwed(run *executor.Run) bool {
	return takeWhere(run, func(kind scope.Kind) bool { return kind == scope.Deliver }) ||
		takeWhere(run, func(kind scope.Kind) bool { return kind != scope.Tick }) ||
		takeWhere(run, func(scope.Kind) bool { return true })
}

// takeWhere takes an owed step of a kind that fits, and that overtakes nothing.
func takeWhere(run *executor.Run, fits func(scope.Kind) bool) bool {
	possible := run.Possible()
	for i := range possible {
		step := possible[(i+run.Len())%len(possible)] // The start moves on, so that no step is always last.
		if fits(step.Kind) && run.Owed(step) && !overtakes(run, step) && takes(run, step) {
			return true
		}
	}
	return false
}

// servedInTime reports whether the node that starves in a lasso enters more often in the same number of steps.
func (p *Playback) servedInTime(other *executor.Run) bool {
	entriesIn := func(run *executor.Run) (entries int) {
		for _, e := range run.Records()[:min(run.Len(), p.Run.Len())] {
			if e.Entered && e.Node == p.Found.Nodes[0] {
				entries++
			}
		}
		return entries
	}
	return entriesIn(other) > entriesIn(p.Run)
}
