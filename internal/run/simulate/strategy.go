package simulate

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/scheduler"
)

// A style is a way to time messages. Uniform choice alone seldom keeps one message back while many others pass it,
// which is what most ordering bugs need.
type style int

const (
	uniform     style = iota // every possible step is about as likely to be next
	prioritised              // some nodes and links are far slower than others, and now and then one changes
	holding                  // as uniform, but a few messages are held back for long
	erratic                  // delays are spread over orders of magnitude
)

var styles = [...]style{uniform, holding, prioritised, holding, erratic}

// A strategy decides one random run: how it times steps, who asks and how eagerly, and where faults fall.
// Each run draws its own.
type strategy struct {
	random *rand.Rand
	style  style
	nodes  int

	quota        []int  // by node, how many more requests its client makes
	rivals       []bool // by node, whether it has a quota at the start
	think, stay  int64  // the mean times before a request and inside
	slowness     []int  // by node, a power of two
	horizon      int    // about how many steps lie between two rare events
	holdOneIn    int    // one in this many messages between rivals is held back
	faults       []scope.Kind
	tick         int64 // the mean time between two ticks
	sharedOfFour int   // how many requests in four are shared
	outage       outage
}

func newStrategy(origin *executor.Run, seed uint64, run, maxSteps int) *strategy {
	t := &strategy{random: rand.New(rand.NewPCG(seed, uint64(run))), style: styles[run%len(styles)], nodes: len(origin.Nodes)}
	rivals := t.chooseClients(origin, 2*int(t.scale(1+maxSteps/(4*t.nodes*t.nodes))))
	t.holdOneIn = 2 * int(t.scale(rivals*rivals))
	t.think = unit / 8 * min(t.scale(64*t.nodes), t.scale(64*t.nodes)) // Most bugs need clients that compete.
	t.stay = unit / 8 * t.scale(128*t.nodes)
	t.horizon = 4 * int(t.scale(t.nodes*t.nodes))
	for range t.nodes {
		t.slowness = append(t.slowness, t.random.IntN(slowest))
	}
	for _, kind := range scope.Faults {
		if origin.Budget(kind) > 0 && t.random.IntN(4) > 0 { // One kind of fault can hide what another does.
			t.faults = append(t.faults, kind)
		}
	}
	if origin.HasStopwatch() {
		t.tick = unit / 16 * t.scale(64) // The longest waits need time to pass whenever it can.
	} else if origin.System.HasTimeout {
		t.tick = unit / 2 * t.scale(16*t.nodes) // Timers that run out at once let nobody in, and slow ones hide races.
		if t.random.IntN(2) == 0 {
			// Timers matter only if a client is still inside when they run out, and another asks about then.
			t.tick *= 4
			t.stay = 4 * t.tick * t.scale(4)
			t.think = t.tick * t.scale(4)
		}
	}
	if origin.System.Shared {
		t.sharedOfFour = 1 + t.random.IntN(3)
	}
	return t
}

const (
	slowest = 6
	unit    = scheduler.Unit
)

// chooseClients lets every client ask in some runs, and only a few in the others. Runs with few clients are cheap, and
// in them no later request hides a deadlock.
func (t *strategy) chooseClients(origin *executor.Run, quota int) (rivals int) {
	several := 3 + t.random.IntN(int(t.scale(t.nodes)))
	counts := []int{1, 2, 2, 2, 2, 3, 3, several}
	wanted := counts[t.random.IntN(len(counts))]
	if t.random.IntN(4+t.nodes) < 3 {
		wanted = t.nodes
	}
	t.quota = make([]int, t.nodes)
	t.rivals = make([]bool, t.nodes)
	for _, id := range t.random.Perm(t.nodes) {
		if rivals < wanted && origin.Nodes[id].Left != 0 {
			t.quota[id] = quota
			t.rivals[id] = true
			rivals++
		}
	}
	return rivals
}

// scale draws a power of two, up to most.
func (t *strategy) scale(most int) int64 { return 1 << t.random.IntN(bits.Len(uint(most))) }

// around draws a delay whose chance of ending soon hardly depends on how long it has lasted.
func (t *strategy) around(mean int64) int64 {
	halfLife := mean * 2 / 3
	return int64(bits.TrailingZeros64(t.random.Uint64()))*halfLife + t.random.Int64N(halfLife)
}

func (t *strategy) rarely() bool { return t.random.IntN(t.horizon) == 0 }

func (t *strategy) delay(step scope.Step) int64 {
	switch about := step.About(); {
	case about.Asks && t.quota[step.Node] == 0:
		return scheduler.Never
	case about.Asks:
		t.quota[step.Node]--
		return t.around(t.think)
	case about.Leaves, about.Fires && t.random.IntN(2) == 0:
		// Time stands still while a timer is due, so a slow timeout lets much else happen within that one instant.
		return t.around(t.stay)
	case about.Global:
		return t.around(t.tick)
	case about.Stalls:
		return t.around(t.tick * t.scale(16))
	case t.style == prioritised:
		if t.rarely() {
			t.slowness[step.Node] = t.random.IntN(slowest)
		}
		if !about.Delivers {
			return t.around(unit << t.slowness[step.Node] / 8)
		}
		return t.around(unit << (t.slowness[step.Node] + t.slowness[step.From]/2) / 8)
	case t.style == holding && t.holdsBack(step):
		return t.around(4 * unit * t.scale(8*t.nodes))
	case t.style == erratic:
		return t.around(unit / 16 * t.scale(256))
	}
	return t.around(unit)
}

func (t *strategy) holdsBack(step scope.Step) bool {
	if step.About().Delivers && t.rivals[step.From] && t.rivals[step.Node] {
		return t.random.IntN(t.holdOneIn) == 0
	}
	return t.rarely() && t.random.IntN(t.nodes) < 4
}

// inject now and then puts a fault in the place of a step, or a shared request in the place of an exclusive one.
func (t *strategy) inject(r *executor.Run, step scope.Step) scope.Step {
	about := step.About()
	if about.Asks && t.sharedOfFour > 0 {
		step.Shared = t.random.IntN(4) < t.sharedOfFour
	}
	if len(t.faults) == 0 {
		return step
	}
	var fault scope.Step
	switch {
	case about.Delivers && r.Scope.Partition && slices.Contains(t.faults, scope.Lose) && t.isCutOff(r, step):
		fault = step
		fault.Kind = scope.Lose
	case about.Fires && slices.Contains(t.faults, scope.Pause) && t.random.IntN(3) == 0:
		// A node can pause only while it holds time back, which is too brief for a rare event to hit.
		fault = scope.Step{Kind: scope.Pause, Node: step.Node}
	case t.rarely(), about.Global && t.random.IntN(2) == 0:
		fault = t.drawFault(step)
	default:
		return step
	}
	if r.Obstacle(fault) != nil {
		return step
	}
	lossy := fault
	lossy.LosesSent = true
	if fault.About().Wipes && r.Obstacle(lossy) == nil && t.random.IntN(2) == 0 {
		return lossy
	}
	return fault
}

// An outage is a stretch of a run in which some links lose every message. Losses that fell one by one would seldom hit
// several heartbeats in a row.
type outage struct {
	until   int    // the step at which it ends
	farSide []bool // by node
	oneWay  bool   // only what goes to the far side is lost
}

// isCutOff reports whether a partition swallows a delivery. Now and then it starts a new outage on that link.
func (t *strategy) isCutOff(r *executor.Run, step scope.Step) bool {
	o := &t.outage
	if r.Len() >= o.until {
		if step.From == step.Node || !t.rarely() {
			return false
		}
		*o = outage{until: r.Len() + 4*int(t.scale(8*t.nodes)), farSide: make([]bool, t.nodes), oneWay: t.random.IntN(3) == 0}
		for id := range o.farSide {
			o.farSide[id] = t.random.IntN(2) == 0
		}
		o.farSide[step.From] = false
		o.farSide[step.Node] = true
	}
	crosses := o.farSide[step.From] != o.farSide[step.Node]
	return crosses && (!o.oneWay || o.farSide[step.Node])
}

// drawFault draws a fault to take the place of a step. It may be one that is not possible.
func (t *strategy) drawFault(step scope.Step) scope.Step {
	kind := t.faults[t.random.IntN(len(t.faults))]
	switch about := scope.About(kind); {
	case about.Message:
		step.Kind = kind
		return step
	case about.Wipes && step.About().Delivers && t.random.IntN(2) == 0:
		return scope.Step{Kind: kind, Node: step.From} // The sender may then take this very message with it.
	case about.Final && !step.About().Global:
		return scope.Step{Kind: kind, Node: step.Node}
	}
	// The other faults do most harm at a node that is only waiting for something, so any node will do.
	return scope.Step{Kind: kind, Node: t.random.IntN(t.nodes)}
}
