package simulate

import (
	"cmp"
	"context"
	"fmt"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
)

// A summary is the sum of the random runs so far.
type summary struct {
	*plan

	runs, crossChecked, cut, unserved int
	steps, entries, work              int64
	hits                              map[string]*hit // the shortest for each property, which is the cheapest to shrink
	bug                               error
}

func (s *summary) add(w *walk) {
	count := func(total *int, happened bool) {
		if happened {
			*total++
		}
	}
	s.runs, s.steps, s.entries, s.work = s.runs+1, s.steps+int64(w.steps), s.entries+int64(w.entries), s.work+w.work
	count(&s.crossChecked, w.crossChecked)
	count(&s.cut, w.cut)
	count(&s.unserved, w.unserved)
	for name, m := range w.hits {
		if best := s.hits[name]; best == nil || m.last.Len() < best.last.Len() {
			s.hits[name] = m
		}
	}
	if w.bug != nil {
		s.bug = fmt.Errorf("random run %d with seed %d: %w", w.number, s.seed, w.bug)
	}
}

// settled reports whether more runs could tell nothing new. A few runs are made even then, so that there is a short one
// to shrink.
func (s *summary) settled() bool {
	const few = 50
	return s.bug != nil || s.hits[property.ModelError] != nil || len(s.hits) == len(s.properties) && s.runs >= few
}

func (s *summary) report(ctx context.Context, asked []property.Property) (Simulation, error) {
	result := Simulation{
		Scope: s.origin.Scope, Runs: s.runs, Steps: s.steps, Entries: s.entries,
		Histories: s.crossChecked, Notes: s.notes(),
	}
	for _, p := range asked {
		observation, err := s.observe(ctx, p, &result)
		if err != nil {
			return Simulation{}, err
		}
		result.Properties = append(result.Properties, observation)
	}
	if m := s.hits[property.ModelError]; m != nil {
		if _, _, err := s.confirm(ctx, modelError, &result); err != nil {
			return Simulation{}, err
		}
	}
	return result, nil
}

func (s *summary) observe(ctx context.Context, p property.Property, result *Simulation) (Observation, error) {
	within, m := s.origin.Scope, s.hits[p.Name]
	toReach := p.Kind == property.Reachable
	o := Observation{Name: p.Name, Sighting: NotSeen}
	switch reason := p.Inapplicable(s.origin.System.Definition, within); {
	case reason != "":
		o.Sighting, o.Reason = NotApplicable, words.Sentence(reason)
	case m == nil && toReach:
		o.Reason = fmt.Sprintf("Not reached in %s, which does not show that it cannot be.", words.Count(s.runs, "random run"))
	case m == nil && p.Lassos:
		o.Reason = fmt.Sprintf("No deadlock in %s. An endless wait is beyond what a finite run can show.", words.Count(s.runs, "random run"))
	case m == nil:
		o.Reason = fmt.Sprintf("Not violated in %s, which is no proof.", words.Count(s.runs, "random run"))
	case toReach:
		o.Sighting, o.Reason = Reached, fmt.Sprintf("Random run %d reaches it in %s.", m.walk, words.Count(m.last.Len(), "step"))
	default:
		var err error
		if o.Witness, o.Reason, err = s.confirm(ctx, p, result); o.Witness != nil {
			o.Sighting = Violated
		}
		return o, err
	}
	return o, nil
}

// confirm shrinks the run that broke a property, and replays it with every guard on. The guards were only sampled
// before, so what looked like a violation may turn out to be a model error. That goes into the result, and confirm
// returns no witness.
func (s *summary) confirm(ctx context.Context, p property.Property, result *Simulation) (*Witness, string, error) {
	m := s.hits[p.Name]
	trace := tracefile.Trace{Scope: s.origin.Scope, Property: p.Name}
	witness := &Witness{Run: m.walk, Unshrunk: m.last.Len()}
	trace.Steps, witness.Minimal = shrink(ctx, s.origin, p, m)
	replayed, err := replay.Play(ctx, s.origin.System.Definition, trace)
	if err != nil {
		return nil, "", err
	}
	witness.Trace, witness.Overtakings = replayed.Trace(), replayed.Run.Overtakings()
	if replayed.Outcome == replay.Reproduced {
		witness.SecondOpinion, err = replayed.SecondOpinion(ctx)
		return witness, replayed.Reason, err
	}
	// If the same steps do not show the violation again, the algorithm has answered differently.
	witness.Trace.Property = property.ModelError
	witness.Minimal = witness.Minimal && p == modelError && replayed.Outcome == replay.Failed
	result.ModelErrorRun, result.ModelError = witness, cmp.Or(replayed.Run.Failure, m.failure, &machine.Error{
		Reason: "the algorithm is not pure: the same steps gave two different runs. Look for a range over a map, " +
			"a global variable, a random number or the wall clock",
	})
	return nil, "A run seemed to violate it, but a replay of that run shows a model error.", nil
}

func (s *summary) notes() []string {
	notes := s.origin.System.Notes()
	if s.entries == 0 && s.runs > 0 && s.hits[property.ModelError] == nil {
		notes = append(notes, "No node ever entered the critical section, so these runs say little.")
	}
	for _, kind := range scope.Faults {
		if scope.About(kind).Timed && s.origin.Budget(kind) > 0 && !s.origin.System.HasTimeout {
			notes = append(notes, fmt.Sprintf("The algorithm sets no timer, so no run can have a %s: leave it out.", kind))
		}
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
