package simulate

import (
	"context"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/history"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/run/scheduler"
)

// A plan is what the random runs of one simulation share. Nothing changes it.
type plan struct {
	origin     *executor.Run
	seed       uint64
	maxSteps   int
	properties []property.Property // those that apply
	builtIn    []property.Property // those of them that are not the author's
}

// alwaysJudged is the most nodes for which an author's own property is judged in every state. Such a property may look
// at every node and link, so with more nodes it is judged in a sample of the states, which leaves time for more runs.
const alwaysJudged = 8

// A walk is one random run, and what it showed.
type walk struct {
	number, steps, entries int
	work                   int64
	cut                    bool
	unserved               bool // the step limit ended it while a request waited
	crossChecked           bool // by Porcupine
	// hits has the first point at which the run broke each property, reached each named state, or was a model error.
	hits map[string]*hit
	bug  error
}

// A hit is a run up to the point at which it breaks a property, reaches a named state, or is a model error.
type hit struct {
	walk    int
	last    *executor.Record // nil in the first state
	nodes   []int            // those concerned
	failure *machine.Error
}

// modelError stands for a model error where a property is expected.
var modelError = property.Property{Name: property.ModelError}

// walk makes the run of that number, which with the seed decides all of it. It returns nil if ctx ends it.
func (p *plan) walk(ctx context.Context, number int) *walk {
	w := &walk{number: number, hits: map[string]*hit{}}
	nodes := len(p.origin.Nodes)
	run := p.origin.Clone()
	t := newStrategy(run, p.seed, number, p.maxSteps)
	a := scheduler.New(run, t.delay)
	inject := func(step scope.Step) scope.Step { return t.inject(a.Run, step) }
	w.judge(a.Run, p.properties)
	for afterwards := 0; a.Len() < p.maxSteps && afterwards < 4*nodes; {
		if ctx.Err() != nil {
			return nil
		}
		a.Guard(t.random.IntN(nodes) < 2)
		if !a.Advance(inject) {
			break
		}
		if t.random.IntN(nodes) < alwaysJudged {
			w.judge(a.Run, p.properties)
		} else {
			w.judge(a.Run, p.builtIn)
		}
		if a.Last.Entered {
			w.entries++
		}
		// Some algorithms never go quiet. Once the clients are done, they get a few rounds more.
		if len(a.Last.Sent) > 0 && !a.ClientsGoOn() {
			afterwards++
		}
	}
	w.judge(a.Run, p.properties)
	if a.Failure != nil {
		w.hits[property.ModelError] = &hit{walk: number, last: a.Last, nodes: a.FailedNodes(), failure: a.Failure}
	}
	w.steps, w.cut, w.work = a.Len(), a.Cuts > 0, w.work+a.Work+int64(nodes*nodes/8)
	w.unserved = a.Len() == p.maxSteps && slices.ContainsFunc(a.Nodes, func(n executor.Node) bool { return n.Waiting > 0 })
	if number <= crossCheckedWalks {
		w.crossCheck(ctx, run, p.properties)
	}
	return w
}

func (w *walk) judge(r *executor.Run, properties []property.Property) {
	for _, p := range properties {
		if w.hits[p.Name] != nil {
			continue
		}
		w.work += effortToJudge(r, p)
		if nodes, seen := shows(r, p); seen {
			w.hits[p.Name] = &hit{walk: w.number, last: r.Last, nodes: nodes}
		}
	}
}

// shows reports whether the run now breaks a property, or is in the state that it names.
func shows(r *executor.Run, p property.Property) (nodes []int, seen bool) {
	if p.Kind == property.Reachable {
		return nil, r.Ask(p) != ""
	}
	if found := r.Judge(p); found != nil {
		return found.Nodes, true
	}
	return nil, false
}

// effortToJudge is in the unit of scheduler.Effort.
func effortToJudge(r *executor.Run, p property.Property) int64 {
	n := int64(len(r.Nodes))
	if p.Own() {
		return n*scheduler.Effort(r, 0)/4 + n*n/2
	}
	return 1 + n/16
}

// Porcupine gets the start of each of the first runs, whether they break anything or not.
const (
	crossCheckedWalks  = 100
	crossCheckedEvents = 400
)

func (w *walk) crossCheck(ctx context.Context, run *executor.Run, properties []property.Property) {
	events, horizon := replay.History(run), w.steps+1
	if len(events) > crossCheckedEvents {
		horizon = events[crossCheckedEvents].Step
		events = slices.DeleteFunc(events, func(e history.ClientEvent) bool { return e.Step >= horizon })
	}
	for _, p := range properties {
		broken := w.hits[p.Name] != nil && w.hits[p.Name].last.Len() < horizon
		opinion, err := replay.CrossCheck(ctx, run.System.Definition, p, events, broken)
		if opinion == replay.TimedOut || err != nil {
			w.crossChecked, w.bug = false, err
			return
		}
		w.crossChecked = w.crossChecked || opinion == replay.Agrees
	}
}
