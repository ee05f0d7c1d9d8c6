package executor

import (
	"context"
	"iter"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// A Search goes breadth first through the states that follow a run. It takes the steps and remembers the states. Its
// user judges each [Edge], and adds the runs from which it is to go on.
//
// It keeps whole runs, so it suits thousands of states, and not millions.
type Search struct {
	// Follows, if set, chooses among the possible steps.
	Follows func(from *Run, step scope.Step) bool
	// Key, if set, stands in for [Run.StateKey].
	Key func(*Run) string
	// MostStates, if not 0, limits the states that are added.
	MostStates int
	// MostBytes, if not 0, ends the search at a rough count of the memory that it takes.
	MostBytes int

	numbers  map[string]int
	runs     []*Run // by number; nil once expanded
	expanded int
	bytes    int
	full     bool
}

// An Edge is a step from a state of a [Search].
type Edge struct {
	Number int // of the state
	From   *Run
	Step   scope.Step
	// To has tried the step, and Err is what its Take returned: nil, [ErrCut] or a model error.
	To  *Run
	Err error
	// Last says that no further edge leaves the state.
	Last bool
}

// Add returns the number of a run's state. States are numbered from 0 as they are first added, and expanded in that
// order. The number is -1 for a new state beyond MostStates.
func (s *Search) Add(run *Run) (number int, fresh bool) {
	keyOf := (*Run).StateKey
	if s.Key != nil {
		keyOf = s.Key
	}
	key := keyOf(run)
	if old, seen := s.numbers[key]; seen {
		return old, false
	}
	if s.MostStates > 0 && s.Len() == s.MostStates {
		s.full = true
		return -1, false
	}
	if s.numbers == nil {
		s.numbers = map[string]int{}
	}
	number = s.Len()
	s.numbers[key] = number
	s.runs = append(s.runs, run)
	nodes := len(run.Nodes)
	s.bytes += 1024 + 8*len(key) + 256*nodes + 4*nodes*nodes
	return number, true
}

// Edges yields the steps from each state that has been added, until none is left, MostBytes is reached or ctx ends.
func (s *Search) Edges(ctx context.Context) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		for ; s.expanded < s.Len(); s.expanded++ {
			from := s.runs[s.expanded]
			steps := s.stepsFrom(from)
			for i, step := range steps {
				if ctx.Err() != nil || s.MostBytes > 0 && s.bytes > s.MostBytes {
					return
				}
				e := Edge{Number: s.expanded, From: from, Step: step, To: from.Clone(), Last: i == len(steps)-1}
				e.Err = e.To.Take(step)
				if !yield(e) {
					return
				}
			}
			s.runs[s.expanded] = nil
		}
	}
}

func (s *Search) stepsFrom(from *Run) (steps []scope.Step) {
	for _, step := range from.Possible() {
		if s.Follows == nil || s.Follows(from, step) {
			steps = append(steps, step)
		}
	}
	return steps
}

// Len returns how many states have been added.
func (s *Search) Len() int { return len(s.runs) }

// Expanded returns how many states have had all their edges yielded. They are those with the lowest numbers.
func (s *Search) Expanded() int { return s.expanded }

// Complete reports whether every state that was offered to Add has been expanded.
func (s *Search) Complete() bool { return !s.full && s.expanded == s.Len() }
