package measure

import (
	"math/rand/v2"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/scheduler"
)

// Load says when clients ask.
type Load string

// The loads, which package schedules documents.
const (
	Light  Load = "light"
	Heavy  Load = "heavy"
	Skewed Load = "skewed"
)

const (
	unit = scheduler.Unit
	// tick is the time between two ticks. It is long, since timers are meant to run out only when something is amiss.
	tick = 10 * unit
)

// A workload times the steps of a measured run.
type workload struct {
	run         *executor.Run
	load        Load
	random      *rand.Rand
	nodes       int
	clients     []int // the nodes that ask
	busy, quiet []int // under Skewed
	requests    int
}

func newWorkload(run *executor.Run, load Load, seed uint64) *workload {
	w := &workload{run: run, load: load, nodes: len(run.Nodes), random: rand.New(rand.NewPCG(seed, 0))}
	w.clients = run.NodesWhere(func(n *executor.Node) bool { return n.Left != 0 })
	// The busy clients are evenly spaced, so that they are neither close together nor node 0, which is often special.
	count := (len(w.clients) + 9) / 10
	for i := range count {
		w.busy = append(w.busy, w.clients[(2*i+1)*len(w.clients)/(2*count)])
	}
	w.quiet = slices.DeleteFunc(slices.Clone(w.clients), func(id int) bool { return slices.Contains(w.busy, id) })
	return w
}

func (w *workload) delay(step scope.Step) int64 {
	switch about := step.About(); {
	case about.Asks && w.load == Heavy && w.run.Last != nil && w.run.Last.Refusals > 0:
		return w.between(unit, 2*tick) // Clients that all tried again at once could refuse each other for ever.
	case about.Asks && w.load == Heavy:
		return 0
	case about.Asks:
		return scheduler.Never // see nextRequest
	case !w.run.Owed(step):
		return scheduler.Never // An optional action is a mishap, and costs are measured without those.
	case about.Global:
		return tick
	case about.Leaves:
		return unit
	case about.Delivers && step.From != step.Node:
		return w.between(unit/2, 3*unit/2)
	}
	return unit / 10
}

func (w *workload) between(least, most int64) int64 { return least + w.random.Int64N(most-least+1) }

// nextRequest draws the next request of a load that has one at a time, and the delay before it. The shortest delay lets
// a message cross the longest path.
func (w *workload) nextRequest() (scope.Step, int64) {
	w.requests++
	var id int
	switch {
	case w.load == Light:
		id = w.clients[w.random.IntN(len(w.clients))]
	case w.requests%10 == 0 && len(w.quiet) > 0:
		id = w.quiet[w.random.IntN(len(w.quiet))]
	default:
		id = w.busy[w.random.IntN(len(w.busy))]
	}
	return scope.Step{Kind: scope.Request, Node: id}, w.between(2*int64(w.nodes)*unit, 6*int64(w.nodes)*unit)
}
