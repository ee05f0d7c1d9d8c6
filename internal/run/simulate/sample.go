package simulate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
)

// A Sample is the sum of some random runs.
type Sample struct {
	Scope      scope.Scope
	Properties []property.Property // those to report on
	// Runs counts the runs, and CrossChecked those that Porcupine judged too.
	Runs, CrossChecked int
	Steps, Entries     int64

	*plan
	cut, unserved, refusing int // each counts runs
	work                    int64
	hits                    map[string]*hit // the shortest for each property, which is the cheapest to shrink
	bug                     error
}

func (s *Sample) add(w *walk) {
	count := func(total *int, happened bool) {
		if happened {
			*total++
		}
	}
	s.Runs++
	s.Steps += int64(w.steps)
	s.Entries += int64(w.entries)
	s.work += w.work
	count(&s.CrossChecked, w.crossChecked)
	count(&s.cut, w.cut)
	count(&s.unserved, w.unserved)
	count(&s.refusing, w.refused)
	for name, m := range w.hits {
		if best := s.hits[name]; best == nil || m.last.Len() < best.last.Len() {
			s.hits[name] = m
		}
	}
	if w.bug != nil {
		s.bug = fmt.Errorf("random run %d with seed %d: %w", w.number, s.seed, w.bug)
	}
}

// isMoot reports whether a property is not worth a word: it is about refused requests, nobody asked for it, and no run
// has refused one.
func (s *Sample) isMoot(p property.Property) bool { return p.Unasked(s.named) && s.refusing == 0 }

// settled reports whether more runs could tell nothing new. A few runs are made even then, so that there is a short one
// to shrink.
func (s *Sample) settled() bool {
	const few = 50
	if s.bug != nil || s.Saw(ModelError) {
		return true
	}
	open := slices.ContainsFunc(s.applicable, func(p property.Property) bool { return !s.Saw(p) && !s.isMoot(p) })
	return !open && s.Runs >= few
}

// Saw reports whether some run broke a property, reached the state that it names, or met a [ModelError].
func (s *Sample) Saw(p property.Property) bool { return s.hits[p.Name] != nil }

// Account says in a sentence what the runs show of a property that applies, and that none of them broke.
func (s *Sample) Account(p property.Property) string {
	runs := words.Count(s.Runs, "random run")
	switch m := s.hits[p.Name]; {
	case m != nil:
		return fmt.Sprintf("Random run %d reaches it in %s.", m.walk, words.Count(m.last.Len(), "step"))
	case p.Kind == property.Reachable:
		return fmt.Sprintf("Not reached in %s, which does not show that it cannot be.", runs)
	case p.Lassos:
		return fmt.Sprintf("No deadlock in %s. An endless wait is beyond what a finite run can show.", runs)
	case p.Future && s.refusing == 0:
		return fmt.Sprintf("No request was refused in %s, so it was not judged.", runs)
	}
	return fmt.Sprintf("Not violated in %s, which is no proof.", runs)
}

// A Shrunk is what is left of a random run that went wrong, replayed with every guard on.
type Shrunk struct {
	*replay.Playback
	Walk, Unshrunk int  // the number of the random run, and how many steps it had taken
	Minimal        bool // no step can be dropped
	// Failure is set if the run shows a model error. The guards were only sampled before, so even what looked like a
	// violation may turn out to be one.
	Failure *machine.Error
}

// Confirm shrinks and replays the shortest run that showed something which the sample [Sample.Saw].
func (s *Sample) Confirm(ctx context.Context, p property.Property) (Shrunk, error) {
	m := s.hits[p.Name]
	shrunk := Shrunk{Walk: m.walk, Unshrunk: m.last.Len()}
	trace := tracefile.Trace{Scope: s.Scope, Property: p.Name}
	trace.Steps, shrunk.Minimal = shrink(ctx, m.origin, p, m)
	replaying := ctx
	if p.Future {
		replaying = context.WithoutCancel(ctx) // Its search is known to be short, and an interrupt must not undo the finding.
	}
	var err error
	shrunk.Playback, err = replay.Play(replaying, s.origin.System.Definition, trace)
	if err != nil || shrunk.Outcome == replay.Reproduced {
		return shrunk, err
	}
	// If the same steps do not show the violation again, the algorithm has answered differently.
	shrunk.Property = ModelError
	shrunk.Minimal = shrunk.Minimal && p == ModelError && shrunk.Outcome == replay.Failed
	shrunk.Failure = cmp.Or(shrunk.Run.Failure, m.failure, &machine.Error{
		Reason: "the algorithm is not pure: the same steps gave two different runs. Look for a range over a map, " +
			"a global variable, a random number or the wall clock",
	})
	return shrunk, nil
}

// Notes are sentences about what the runs did and did not cover.
func (s *Sample) Notes() []string {
	notes := s.origin.System.Notes()
	if s.Entries == 0 && s.Runs > 0 && !s.Saw(ModelError) {
		notes = append(notes, "No node ever entered the critical section, so these runs say little.")
	}
	for _, kind := range scope.Faults {
		about := scope.About(kind)
		timed := s.origin.System.HasTimeout || about.Stalls && s.handover != nil
		if about.Timed && s.origin.Budget(kind) > 0 && !timed {
			notes = append(notes, fmt.Sprintf("The algorithm sets no timer, so no run can have a %s: leave it out.", kind))
		}
	}
	hasAvailability := slices.ContainsFunc(property.All(s.origin.System.Definition), func(p property.Property) bool { return p.Future })
	if s.refusing > 0 && s.availability == nil && hasAvailability {
		notes = append(notes, "Some requests were refused, and availability was not judged: ask for it with --property availability.")
	}
	if s.unserved > 0 {
		notes = append(notes, fmt.Sprintf("The limit of %s ended %s while a request still waited.",
			words.Count(s.maxSteps, "step"), words.Count(s.unserved, "run")))
	}
	if s.cut > 0 {
		notes = append(notes, fmt.Sprintf("In %s, max-clock or one of the algorithm's bounds cut a step.", words.Count(s.cut, "run")))
	}
	return notes
}
