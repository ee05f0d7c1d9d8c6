package replay

import (
	"context"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
)

// These limits keep the work linear in the steps.
const (
	mostMishapsTried = 8
	lookAhead        = 64      // steps of the bad run that may be put off at once
	wayInBytes       = 4 << 20 // for the search that judges availability in one other run
)

// A Neighbour is a run that differs from a bad one by leaving out mishaps, which are faults and overtakings.
type Neighbour struct {
	Run     *Playback // nil if there is no mishap, or no such run comes to an end
	Without []int     // the steps of the bad run that it leaves out
	// Blamed lists each mishap without which the run goes well. If no one is enough, it lists some that are so together.
	Blamed []int
}

// Nearest leaves out each of a bad run's last mishaps in turn, and gives the run without the latest one that is to blame.
// If there is none, it leaves out all, and then puts back those that do no harm.
func (p *Playback) Nearest() (nearest Neighbour) {
	var mishaps []int
	for _, e := range p.Run.Records() {
		if e.Passed > 0 || e.About().Fault {
			mishaps = append(mishaps, e.Number)
		}
	}
	for _, mishap := range mishaps[max(len(mishaps)-mostMishapsTried, 0):] {
		other := p.without([]int{mishap})
		if wentWell(other) {
			nearest.Blamed = append(nearest.Blamed, mishap)
		}
		if wentWell(other) || len(mishaps) == 1 {
			nearest.Run = other
			nearest.Without = []int{mishap}
		}
	}
	if nearest.Blamed != nil || len(mishaps) < 2 {
		return nearest
	}
	return p.withoutSeveral(mishaps)
}

func wentWell(other *Playback) bool { return other != nil && other.Outcome == Clean }

func (p *Playback) withoutSeveral(mishaps []int) Neighbour {
	nearest := Neighbour{Run: p.without(mishaps), Without: mishaps}
	if !wentWell(nearest.Run) {
		return nearest
	}
	for _, mishap := range mishaps[:min(len(mishaps), mostMishapsTried)] {
		fewer := slices.DeleteFunc(slices.Clone(nearest.Without), func(number int) bool { return number == mishap })
		if len(fewer) == 0 {
			break
		}
		if other := p.without(fewer); wentWell(other) {
			nearest.Run = other
			nearest.Without = fewer
		}
	}
	if len(mishaps) <= mostMishapsTried || len(nearest.Without) == 1 { // Otherwise some of them may do no harm.
		nearest.Blamed = nearest.Without
	}
	return nearest
}

// A planned step is one of the bad run's. It may overtake only if it did so there.
type planned struct {
	scope.Step
	overtakes bool
}

// without takes the bad run up to some mishaps, and leaves those out. From the first it takes the bad run's steps in their
// order, each as soon as it is possible, and when none is, a step that fairness demands. It ends when every request is done.
func (p *Playback) without(mishaps []int) *Playback {
	mishap := mishaps[0]
	run := p.Origin.Clone()
	run.Repeats = machine.OneRepeat
	steps := p.Run.Steps()
	for _, step := range steps[:mishap-1] {
		if run.Take(step) != nil {
			return nil
		}
	}
	plan := replacement(run, steps[mishap-1])
	for _, e := range p.Run.Records()[mishap:] {
		_, leftOut := slices.BinarySearch(mishaps, e.Number)
		switch {
		case !leftOut:
			plan = append(plan, planned{e.Step, e.Passed > 0})
		case e.About().Message:
			plan = append(plan, planned{Step: scope.Step{Kind: scope.Deliver, Node: e.Node, From: e.From, Send: e.Send}})
		}
	}
	other := &Playback{Run: run, Origin: p.Origin, Property: p.Property}
	longest := 2*len(steps) + 20*len(run.Nodes)
	for !other.settled() && run.Len() < longest {
		var moved bool
		plan, moved = advance(run, plan)
		if !moved {
			break
		}
	}
	if other.Outcome == "" && p.Property.Future {
		judged := run.JudgeAvailability(context.Background(), wayInBytes)
		if judged.Doubt != "" {
			return nil
		}
		if judged.Found != nil {
			other.Outcome = Reproduced
			other.Found = judged.Found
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

// advance takes one step: a planned one if it can, or else an owed one while some request is open. It returns what is left
// of the plan.
func advance(run *executor.Run, plan []planned) (rest []planned, moved bool) {
	if len(plan) > 0 && plan[0].About().Global && run.Obstacle(plan[0].Step) != nil {
		// The bad run's pause let time pass a due timer, which now has to run out first.
		fired := takeWhere(run, func(about scope.Description) bool { return about.Fires })
		if fired {
			return plan, true
		}
	}
	at := takePlanned(run, plan[:min(len(plan), lookAhead)])
	if at >= 0 {
		return executor.Without(plan, at), true
	}
	if run.NodesWhere(func(n *executor.Node) bool { return n.Open() > 0 }) == nil {
		return plan, false
	}
	return plan, takeOwed(run)
}

// replacement gives the steps that take a mishap's place. A message is delivered once, after the older ones on its link.
// A fault of a node just does not happen.
func replacement(run *executor.Run, mishap scope.Step) (plan []planned) {
	if !mishap.About().Message {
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
	if !step.About().Delivers {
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
	return takeWhere(run, func(about scope.Description) bool { return about.Delivers }) ||
		takeWhere(run, func(about scope.Description) bool { return !about.Global }) ||
		takeWhere(run, func(scope.Description) bool { return true })
}

// takeWhere takes an owed step of a kind that fits, and that overtakes nothing.
func takeWhere(run *executor.Run, fits func(scope.Description) bool) bool {
	possible := run.Possible()
	for i := range possible {
		step := possible[(i+run.Len())%len(possible)] // The start moves on, so that no step is always last.
		if fits(step.About()) && run.Owed(step) && !overtakes(run, step) && takes(run, step) {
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
