package simulate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/run/scheduler"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
)

// Shrink drops steps from a trace of a violation or a model error, for as long as the rest still shows it.
func Shrink(ctx context.Context, algorithm *machine.Definition, trace tracefile.Trace) (tracefile.Trace, error) {
	if trace.LoopStart > 0 {
		return tracefile.Trace{}, errors.New("a trace with a loop cannot be shrunk")
	}
	p, err := replay.Play(ctx, algorithm, trace)
	if err != nil {
		return tracefile.Trace{}, err
	}
	from := &hit{last: p.Run.Last, nodes: p.Run.FailedNodes(), failure: p.Run.Failure}
	switch p.Outcome {
	case replay.Reproduced:
		from.nodes = p.Found.Nodes
	case replay.Failed:
		p.Property = ModelError
	case replay.Clean, replay.Broken, replay.Diverged, replay.Inconclusive:
		return tracefile.Trace{}, fmt.Errorf("the trace shows nothing to shrink: %s", p.Reason)
	}
	trace.Property = p.Property.Name
	trace.Steps, _ = shrink(ctx, p.Origin, p.Property, from)
	p, err = replay.Play(ctx, algorithm, trace)
	if err != nil {
		return tracefile.Trace{}, err
	}
	_, err = p.SecondOpinion(ctx)
	return p.Trace(), err
}

const (
	// shrinkEffort bounds the shrinking of one run, in the unit of scheduler.Effort.
	shrinkEffort = 50_000_000
	// grace is how long shrinking goes on after an interrupt. A little saves more than it costs in the replay that follows.
	grace = 100 * time.Millisecond
)

// A shrinker drops steps from a run for as long as the rest goes wrong in the same way.
type shrinker struct {
	ctx      context.Context // ends a little after the caller's
	origin   *executor.Run
	property property.Property
	failure  string // for a model error, its reason, or "" if any will do
	// fails, if it is set, judges the latest step of a run in place of a property.
	fails func(*executor.Run) bool
	work  int64

	best     []*executor.Record
	culprits []int
}

// shrink returns the steps left, and whether it could try to drop every one of them.
func shrink(ctx context.Context, origin *executor.Run, p property.Property, from *hit) (steps []scope.Step, minimal bool) {
	late, stop := context.WithCancel(context.Background())
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, stop) })()
	s := &shrinker{ctx: late, origin: origin.Clone(), property: p, best: from.last.History(), culprits: from.nodes}
	s.origin.System = scheduler.Unshifted(origin.System)
	s.origin.Repeats = machine.NoRepeat
	if from.failure != nil && from.failure.Hung {
		stop() // Each shorter run that hangs too would leave a goroutine spinning.
	} else if from.failure != nil {
		s.aimAt(from.failure, origin.System)
	}
	s.dropAll()
	for _, e := range s.best {
		steps = append(steps, e.Step)
	}
	return steps, !s.spent()
}

// ShrinkWhile tries ever shorter runs in place of the one that ends with last, and asks fails about each step of them.
// The last run of which fails says true is the shortest.
func ShrinkWhile(ctx context.Context, origin *executor.Run, last *executor.Record, fails func(*executor.Run) bool) {
	s := &shrinker{ctx: ctx, origin: origin, fails: fails, best: last.History(), culprits: []int{last.Node}}
	s.dropAll()
}

// dropAll drops steps in every way that it knows, until none helps.
func (s *shrinker) dropAll() {
	for before := -1; before != len(s.best) && !s.spent(); {
		before = len(s.best)
		s.keepCauses()
		s.dropChoices()
		for size := max(1, len(s.best)/4); size > 1 && len(s.best) == before; size /= 4 {
			s.dropStretches(size, byCause)
		}
		if len(s.best) == before {
			s.dropStretches(1, byCause)
		}
		if len(s.best) == before {
			s.dropStretches(1, byOrdinal)
		}
	}
}

// aimAt chooses which model error a shorter run must show. If the error shows only with the guards on, aimAt turns them
// on. They were only sampled before, so one of them may now trip far sooner.
func (s *shrinker) aimAt(failure *machine.Error, guarded *machine.System) {
	run := s.origin.Clone()
	for _, e := range s.best {
		if s.spent() {
			return
		}
		_ = run.Take(e.Step) // Only the failure matters.
	}
	s.judgeOwnProperties(run)
	if run.Failure != nil && run.Failure.Reason == failure.Reason {
		s.failure = failure.Reason
		return
	}
	s.origin.System = guarded
	s.origin.Repeats = machine.ManyRepeats
	s.try(s.origin, s.best, byOrdinal)
}

func (s *shrinker) spent() bool {
	return s.work > shrinkEffort || s.ctx.Err() != nil
}

// keepCauses drops every step that did not happen before the last step of a culprit, in Lamport's sense, since no
// culprit can have been affected by it.
func (s *shrinker) keepCauses() {
	needed := map[int]bool{}
	sends := map[messageName]bool{}
	for _, id := range s.culprits {
		needed[id] = true
	}
	isNeeded := func(sent executor.Envelope) bool { return sends[nameOf(sent.Step(scope.Deliver))] }
	var kept []*executor.Record
	for _, e := range slices.Backward(s.best) {
		if e.About().Global {
			kept = append(kept, e)
		} else if needed[e.Node] || e.LosesSent || slices.ContainsFunc(e.Sent, isNeeded) {
			needed[e.Node] = true
			sends[nameOf(e.Step)] = true
			kept = append(kept, e)
		}
	}
	slices.Reverse(kept)
	if len(kept) < len(s.best) {
		s.try(s.origin, kept, byCause)
	}
}

// dropChoices drops requests and faults, many at a time and then fewer. Most other steps only follow from them.
func (s *shrinker) dropChoices() {
	choices := func() []*executor.Record {
		return slices.DeleteFunc(slices.Clone(s.best), func(e *executor.Record) bool { return scope.About(e.Kind).Owed })
	}
	for size := len(choices()) / 2; size > 0; size /= 2 {
		for at := 0; at < len(choices()) && !s.spent(); {
			rest := choices()[at:]
			first, last := rest[0].Number, rest[min(size, len(rest))-1].Number
			kept := slices.DeleteFunc(slices.Clone(s.best), func(e *executor.Record) bool {
				return !scope.About(e.Kind).Owed && first <= e.Number && e.Number <= last
			})
			shorter := s.try(s.origin, kept, byCause)
			if !shorter {
				at += size
			}
		}
	}
}

// dropStretches tries the run without each stretch of steps in turn.
func (s *shrinker) dropStretches(size int, naming naming) {
	for prefix := s.origin.Clone(); prefix.Len() < len(s.best) && !s.spent(); {
		end := min(prefix.Len()+size, len(s.best))
		shorter := s.try(prefix, s.best[end:], naming)
		if shorter {
			continue
		}
		for _, e := range s.best[prefix.Len():end] {
			if s.spent() {
				return
			}
			err := prefix.Take(e.Step)
			if err != nil { // The last step of a model error fails.
				return
			}
		}
	}
}

// try takes those of the events that are still possible after a prefix of the best run, so that a dropped step takes
// with it the steps that need it. It keeps the result if that goes wrong, and sooner.
func (s *shrinker) try(prefix *executor.Run, events []*executor.Record, naming naming) bool {
	run := prefix.Clone()
	s.work += int64(len(run.Nodes)*len(run.Nodes)/8 + len(s.best)/8)
	names := newRenaming(prefix, naming)
	for _, e := range events {
		step, known := names.translate(e.Step)
		if step.LosesSent && run.Obstacle(step) != nil {
			step.LosesSent = false // With nothing left to lose, the plain fault does the same.
		}
		if !known {
			continue
		}
		taken := s.take(run, step)
		if !taken {
			continue
		}
		names.match(e.Sent, run.Last.Sent)
		over, better := s.ends(run)
		if over {
			return better
		}
	}
	if s.property.Deadlocks {
		return s.drain(run)
	}
	return false
}

// drain takes the steps that are still owed. A deadlock needs an empty network, and a changed run may have sent other
// messages.
func (s *shrinker) drain(run *executor.Run) bool {
	for run.Len()+run.BusyLinks() < len(s.best) {
		s.work += int64(len(run.Nodes) + 4*run.BusyLinks())
		taken := s.takeOwed(run)
		if !taken {
			return false
		}
		over, better := s.ends(run)
		if over {
			return better
		}
	}
	return false
}

// takeOwed takes the first owed step that it can, and reports whether there was one.
func (s *shrinker) takeOwed(run *executor.Run) bool {
	for _, step := range run.Possible() {
		if !run.Owed(step) {
			continue
		}
		taken := s.take(run, step)
		if taken {
			return true
		}
	}
	return false
}

func (s *shrinker) take(run *executor.Run, step scope.Step) bool {
	s.work += (scheduler.Effort(run, step.Node) + effortToJudge(run, s.property)) * int64(1+run.Repeats)
	return run.Take(step) == nil || run.Failure != nil
}

// ends reports whether an attempt is over, and if so whether it has become the best run.
func (s *shrinker) ends(run *executor.Run) (over, better bool) {
	if run.Len() >= len(s.best) || s.spent() {
		return true, false
	}
	var culprits []int
	switch {
	case s.fails != nil:
		culprits = []int{run.Last.Node}
		better = run.Failure == nil && s.fails(run)
	case s.property == ModelError:
		if run.Last.Failed || len(s.culprits) > 0 {
			culprits = run.FailedNodes()
		} else {
			s.judgeOwnProperties(run)
		}
		better = run.Failure != nil && (s.failure == "" || run.Failure.Reason == s.failure)
	default:
		culprits, better = shows(run, s.property, &s.work)
	}
	if better {
		s.best = run.Records()
		s.culprits = culprits
	}
	return better || run.Failure != nil, better
}

// judgeOwnProperties looks for a model error in one of the author's properties.
func (s *shrinker) judgeOwnProperties(run *executor.Run) {
	own := int64(len(run.System.Invariants) + len(run.System.Reachable))
	s.work += own * effortToJudge(run, property.Property{Kind: property.Invariant}) * int64(1+run.Repeats)
	run.AskAll()
}
