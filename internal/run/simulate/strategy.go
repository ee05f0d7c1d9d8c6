package simulate

import (
	"math/bits"
	"math/rand/v2"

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
	unsent       unsent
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
	t.planUnsent()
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
	t.unsent.count(step)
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
	case step == t.unsent.delivery:
		return t.around(4 * unit)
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
