package simulate

import (
	"cmp"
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
	named      []string            // the properties that the user asked for
	applicable []property.Property // those to judge

	// Each applicable property is judged in one of these ways.
	stepwise     []property.Property // after each step
	availability *property.Property  // at the end of a run in which a request was refused
	handover     *property.Property  // on a second run, which has a stopwatch
}

func newPlan(origin *executor.Run, asked []property.Property, options Options) *plan {
	p := &plan{origin: origin, seed: options.Seed, maxSteps: cmp.Or(options.MaxSteps, defaultMaxSteps(origin)), named: options.Properties}
	for _, judged := range asked {
		if judged.Inapplicable(origin.System.Definition, origin.Scope) != "" {
			continue
		}
		p.applicable = append(p.applicable, judged)
		switch {
		case judged.Future:
			p.availability = &judged
		case judged.Stopwatch:
			p.handover = &judged
		default:
			p.stepwise = append(p.stepwise, judged)
		}
	}
	return p
}

// alwaysJudged is the most nodes for which an author's own property is judged in every state. Such a property may look
// at every node and link, so with more nodes it is judged in a sample of the states, which leaves time for more runs.
const alwaysJudged = 8

// A walk is one random run, and what it showed.
type walk struct {
	number, steps, entries int
	work                   int64
	cut                    bool
	unserved               bool          // the step limit ended it while a request waited
	refused                bool          // some request
	crossChecked           bool          // by Porcupine
	origin                 *executor.Run // of the steps that are being judged
	// hits has the first point at which the run broke each property, reached each named state, or was a model error.
	hits map[string]*hit
	bug  error
}

// A hit is a run up to the point at which it breaks a property, reaches a named state, or is a model error.
type hit struct {
	walk    int
	origin  *executor.Run
	last    *executor.Record // nil in the first state
	nodes   []int            // those concerned
	failure *machine.Error
}

// ModelError stands for a model error where a property is expected.
var ModelError = property.Property{Name: property.ModelError}

// walk makes the run of that number, which with the seed decides all of it. It returns nil if ctx ends it.
func (p *plan) walk(ctx context.Context, number int) *walk {
	w := &walk{number: number, hits: map[string]*hit{}}
	run := p.stroll(ctx, w, p.origin, p.stepwise)
	if number <= crossCheckedWalks {
		w.crossCheck(ctx, run, p.stepwise)
	}
	if p.availability != nil && w.refused {
		w.judge(run, []property.Property{*p.availability})
	}
	if p.handover != nil && run.Failure == nil {
		watched := p.origin.Clone()
		watched.Watch(*p.handover)
		p.stroll(ctx, w, watched, []property.Property{*p.handover})
	}
	if ctx.Err() != nil {
		return nil
	}
	return w
}

// stroll takes random steps from an origin, judges each, and adds what it sees to a walk.
func (p *plan) stroll(ctx context.Context, w *walk, origin *executor.Run, properties []property.Property) *executor.Run {
	w.origin = origin
	nodes := len(origin.Nodes)
	builtIn := slices.DeleteFunc(slices.Clone(properties), property.Property.Own)
	run := origin.Clone()
	t := newStrategy(run, p.seed, w.number, p.maxSteps)
	a := scheduler.New(run, t.delay)
	inject := func(step scope.Step) scope.Step { return t.inject(run, step) }
	w.judge(run, properties)
	for afterwards := 0; run.Len() < p.maxSteps && afterwards < 4*nodes && ctx.Err() == nil; {
		a.Guard(t.random.IntN(nodes) < 2)
		moved := a.Advance(inject)
		if !moved {
			break
		}
		if t.random.IntN(nodes) < alwaysJudged {
			w.judge(run, properties)
		} else {
			w.judge(run, builtIn)
		}
		if run.Last.Entered {
			w.entries++
		}
		w.refused = w.refused || run.Last.Refusals > 0
		// Some algorithms never go quiet. Once the clients are done, they get a few rounds more.
		if len(run.Last.Sent) > 0 && !a.ClientsGoOn() {
			afterwards++
		}
		if run.HasStopwatch() && w.hits[p.handover.Name] != nil {
			break // In a deadlock the stopwatch would tick on to the limit.
		}
	}
	w.judge(run, properties)
	if run.Failure != nil {
		w.hits[property.ModelError] = &hit{walk: w.number, origin: origin, last: run.Last, nodes: run.FailedNodes(), failure: run.Failure}
	}
	w.steps += run.Len()
	w.work += a.Work + int64(nodes*nodes/8)
	w.cut = w.cut || a.Cuts > 0
	w.unserved = w.unserved || run.Len() == p.maxSteps && run.WaitingNodes() != nil
	return run
}

func (w *walk) judge(r *executor.Run, properties []property.Property) {
	for _, p := range properties {
		if w.hits[p.Name] != nil {
			continue
		}
		w.work += effortToJudge(r, p)
		nodes, seen := shows(r, p, &w.work)
		if seen {
			w.hits[p.Name] = &hit{walk: w.number, origin: w.origin, last: r.Last, nodes: nodes}
		}
	}
}

// wayInBytes limits the search for a way in to some thousands of states, since it is made many times.
const wayInBytes = 8 << 20

// shows reports whether the run now breaks a property, or is in the state that it names. If that takes a search, shows
// adds its effort to work.
func shows(r *executor.Run, p property.Property, work *int64) (nodes []int, seen bool) {
	if p.Future && r.Failure == nil {
		judged := r.JudgeAvailability(context.Background(), wayInBytes)
		*work += int64(judged.Steps) * (scheduler.Effort(r, 0) + 20*int64(len(r.Nodes)))
		if judged.Found == nil {
			return nil, false
		}
		// What keeps a client out may lie at any node.
		return r.NodesWhere(func(*executor.Node) bool { return true }), true
	}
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
	events := replay.History(run)
	horizon := w.steps + 1
	if len(events) > crossCheckedEvents {
		horizon = events[crossCheckedEvents].Step
		events = slices.DeleteFunc(events, func(e history.ClientEvent) bool { return e.Step >= horizon })
	}
	for _, p := range properties {
		broken := w.hits[p.Name] != nil && w.hits[p.Name].last.Len() < horizon
		opinion, err := replay.CrossCheck(ctx, run.System.Definition, p, events, broken)
		if opinion == replay.TimedOut || err != nil {
			w.crossChecked = false
			w.bug = err
			return
		}
		w.crossChecked = w.crossChecked || opinion == replay.Agrees
	}
}
