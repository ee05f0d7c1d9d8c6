package executor

import (
	"fmt"
	"maps"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// An obligation is a step that weak fairness does not let a run put off for ever: an exit, an action, a timeout, the
// tick, a delivery on a FIFO link, or the delivery of one value of one age on a link that reorders.
type obligation struct {
	kind       scope.Kind
	node, from int
	name       string // of the action or the timer
	content
}

func (r *Run) obligationOf(step scope.Step) obligation {
	d := obligation{kind: step.Kind, node: step.Node, from: step.From, name: step.Action + step.Timer}
	if l, at := r.Find(step); step.About().Delivers && r.Scope.Network == scope.Reorder && at >= 0 {
		d.content = r.contentOf(r.links[l][at])
	}
	return d
}

// obligations maps each obligation of the present state to a step that would meet it.
func (r *Run) obligations() map[obligation]scope.Step {
	due := map[obligation]scope.Step{}
	for _, step := range r.Possible() {
		if r.Owed(step) {
			due[r.obligationOf(step)] = step
		}
	}
	return due
}

// A Loop follows the loop of a lasso once round. The executor never shifts times, so a message that is passed over
// keeps its value all the way round.
type Loop struct {
	First    int
	start    *Run
	starving []int                     // the nodes that have waited all along
	served   []int                     // the nodes that have entered
	lostIn   int                       // a step of the loop that loses a message, or 0
	putOff   map[obligation]scope.Step // what has been due all along, and not done
}

// BeginLoop starts a loop at the present state.
func (r *Run) BeginLoop() *Loop {
	return &Loop{
		First: r.Len() + 1, start: r.Clone(), putOff: r.obligations(),
		starving: r.WaitingNodes(),
	}
}

// Take takes a step of the loop.
func (l *Loop) Take(r *Run, step scope.Step) error {
	done := r.obligationOf(step)
	if err := r.Take(step); err != nil {
		return err
	}
	if step.About().Loses {
		l.lostIn = r.Len()
	}
	due := r.obligations()
	maps.DeleteFunc(l.putOff, func(d obligation, _ scope.Step) bool {
		_, still := due[d]
		return d == done || !still
	})
	if r.Last.Entered || r.Last.Refusals > 0 || r.Nodes[step.Node].Waiting == 0 {
		l.starving = slices.DeleteFunc(l.starving, func(id int) bool { return id == step.Node })
	}
	if r.Last.Entered && !slices.Contains(l.served, step.Node) {
		l.served = append(l.served, step.Node)
	}
	return nil
}

// Judge returns the starvation that the finished loop shows. If it shows none, Judge says why, and whether that is
// because the loop does not lead back to its first state.
func (l *Loop) Judge(r *Run) (found *Finding, open bool, why string) {
	if len(l.starving) == 0 {
		return nil, false, "no request waits through the whole loop"
	}
	before, after := l.start.times(), r.times()
	grows := r.StateKey() != l.start.StateKey()
	if grows && (!r.System.Shifted || r.orderKey() != l.start.orderKey() || !repeatsForEver(l.start, r, r.Steps()[l.First-1:])) {
		return nil, true, fmt.Sprintf("the loop no longer leads back to the state before step %d", l.First)
	}
	if l.lostIn > 0 {
		return nil, false, fmt.Sprintf("the loop is not fair, as the network heals in the end, and step %d loses a message on every round", l.lostIn)
	}
	movesOn := func(time int64) bool { return after[slices.Index(before, time)] != time }
	var unfair []string
	for d, step := range l.putOff {
		// A loop is fair to a message that has a time which moves on. The next round treats that message as this round
		// treats an older one, and the oldest must be delivered for the loop to close.
		if !slices.ContainsFunc(slices.Collect(d.message.Times()), movesOn) {
			unfair = append(unfair, step.String())
		}
	}
	if len(unfair) > 0 {
		return nil, false, "the loop is not fair, as it puts off this step for ever: " + slices.Min(unfair)
	}
	return l.starvation(r, grows), false, ""
}

func (l *Loop) starvation(r *Run, grows bool) *Finding {
	victim := l.starving[0]
	slices.Sort(l.served)
	headline := sentence("%s starves: the system stays busy for ever, and serves nobody", r.name(victim))
	if len(l.served) > 0 {
		headline = sentence("%s starves, while the system serves %s again and again", r.name(victim), words.Names(r.System.Servers, l.served))
	}
	owed := "action"
	if r.System.HasTimeout {
		owed = "action, timeout or tick"
	}
	closing := fmt.Sprintf("After step %d the state is what it was before step %d", r.Len(), l.First)
	if shift := r.earliest() - l.start.earliest(); grows {
		closing += ", but for the times. They keep their order, and a gap between them grows on each round, which no step of the loop can see"
	} else if shift != 0 {
		closing += fmt.Sprintf(", but for every time being %d later", shift)
	}
	return &Finding{
		Headline: headline,
		Why: []string{
			sentence("%s asked in step %d, and never enters", r.name(victim), r.Nodes[victim].waiting[0].step),
			closing + ", so the loop can repeat for ever.",
			"The network and the scheduler are not to blame: every message is delivered, every critical section is left, and no " + owed + " is put off for ever.",
		},
		Nodes: append([]int{victim}, l.served...),
	}
}
