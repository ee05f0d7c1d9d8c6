package play

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
)

// An outlook says whether a choice can lead to a violation. It is also a CSS class.
type outlook string

const (
	doomed  outlook = "doomed"  // some run from there breaks a property
	safe    outlook = "safe"    // every run from there was searched, and none does
	unknown outlook = "unknown" // the search could not tell
)

// A hint is about one choice.
type hint struct {
	Outlook outlook `json:"outlook"`
	Steps   int     `json:"steps,omitempty"` // to the violation, counting the choice itself
	Text    string  `json:"text"`
}

// A vertex is a state in the search for hints, or a step that breaks a property.
type vertex struct {
	from    []int32 // the vertices that have a step to this one
	broken  string  // what such a step does, as in "break mutex"; empty for a state
	waits   bool    // some request waits here
	cut     bool    // a bound rules out a step from here
	visited bool    // every step from here has been tried
}

// A search goes breadth first through the states that follow a run.
type search struct {
	watched  []property.Property
	vertices []vertex
	numbers  map[string]int32
	queue    []queued
	bytes    int // a rough count of the memory in use
}

type queued struct {
	run    *executor.Run
	vertex int32
}

// mostBytes limits the memory of one search. The context limits its time.
const mostBytes = 128 << 20

// hints gives a hint for each of the run's possible steps, in their order, and counts the states searched.
func hints(ctx context.Context, run *executor.Run, watched []property.Property, bytes int) (all []hint, states int) {
	s := &search{watched: watched, numbers: map[string]int32{}}
	var firsts []int32 // -1 where the step is cut, or the limit came first
	for _, step := range run.Possible() {
		first := int32(-1)
		if next := run.Clone(); ctx.Err() == nil && s.bytes < bytes && !errors.Is(next.Take(step), executor.ErrCut) {
			first = s.add(next)
		}
		firsts = append(firsts, first)
	}
	// Every run of up to this many steps has been tried, so a violation that near is the nearest.
	reach := math.MaxInt32 - 1
	for ; len(s.queue) > 0; s.queue = s.queue[1:] {
		next := s.queue[0]
		if s.queue[0].run = nil; !s.expand(ctx, next, bytes) {
			reach = next.run.Len() - run.Len()
			break
		}
	}
	return s.read(firsts, reach), len(s.numbers)
}

// add judges the last step of a run, and returns the vertex that it leads to. The step is judged before its state is
// looked up, since some properties are broken by a step and not by a state.
func (s *search) add(run *executor.Run) int32 {
	number := int32(len(s.vertices))
	s.bytes += 96
	if violations := judge(run, s.watched); run.Failure != nil {
		s.vertices = append(s.vertices, vertex{broken: "meet a model error", visited: true})
		return number
	} else if violations != nil {
		s.vertices = append(s.vertices, vertex{broken: "break " + violations[0].property.Name, visited: true})
		return number
	}
	// Two runs in one state may still differ in what a property remembers of their past.
	key := run.StateKey()
	for _, p := range s.watched {
		history := run.HistoryKey(p)
		key += fmt.Sprint(history, "/", len(history), ";")
	}
	if old, seen := s.numbers[key]; seen {
		return old
	}
	s.numbers[key], s.queue = number, append(s.queue, queued{run, number})
	s.vertices = append(s.vertices, vertex{waits: slices.ContainsFunc(run.Nodes, func(n executor.Node) bool { return n.Waiting > 0 })})
	s.bytes += 1024 + 2*len(key) + (256+4*len(run.Nodes))*len(run.Nodes)
	return number
}

// expand tries every step from a state, and reports whether the limits let it finish.
func (s *search) expand(ctx context.Context, from queued, bytes int) bool {
	for _, step := range from.run.Possible() {
		if ctx.Err() != nil || s.bytes >= bytes {
			return false
		}
		next := from.run.Clone()
		if errors.Is(next.Take(step), executor.ErrCut) {
			s.vertices[from.vertex].cut = true
			continue
		}
		to := s.add(next)
		s.vertices[to].from = append(s.vertices[to].from, from.vertex)
	}
	s.vertices[from.vertex].visited = true
	return true
}

// A way leads from a vertex to the nearest of some targets.
type way struct {
	steps  int // counting the step into the vertex; 0 if there is no way
	target int32
}

// waysTo searches backwards from the vertices that fit.
func (s *search) waysTo(fits func(int) bool) []way {
	ways := make([]way, len(s.vertices))
	var queue []int32
	for v := range s.vertices {
		if fits(v) {
			ways[v], queue = way{1, int32(v)}, append(queue, int32(v))
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, from := range s.vertices[queue[0]].from {
			if ways[from].steps == 0 {
				ways[from], queue = way{ways[queue[0]].steps + 1, ways[queue[0]].target}, append(queue, from)
			}
		}
	}
	return ways
}

// endlessWaits marks the vertices from which a run can go on for ever with some request waiting all the time. It
// peels off those that have no step to another such vertex, until none is left to peel.
func (s *search) endlessWaits() []bool {
	onward, endless := make([]int, len(s.vertices)), make([]bool, len(s.vertices))
	for v, to := range s.vertices {
		if endless[v] = to.waits; to.waits {
			for _, from := range to.from {
				onward[from]++
			}
		}
	}
	var queue []int32
	peel := func(v int32) {
		if endless[v] && onward[v] == 0 {
			endless[v], queue = false, append(queue, v)
		}
	}
	for v := range s.vertices {
		peel(int32(v))
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, from := range s.vertices[queue[0]].from {
			onward[from]--
			peel(from)
		}
	}
	return endless
}

// read turns the graph into a hint for each first vertex. A choice is safe only if nothing that follows it is in doubt.
func (s *search) read(firsts []int32, reach int) []hint {
	lassos := slices.ContainsFunc(s.watched, func(p property.Property) bool { return p.Lassos })
	endless := s.endlessWaits()
	broken := s.waysTo(func(v int) bool { return s.vertices[v].broken != "" })
	unvisited := s.waysTo(func(v int) bool { return !s.vertices[v].visited })
	cut := s.waysTo(func(v int) bool { return s.vertices[v].cut })
	starving := s.waysTo(func(v int) bool { return lassos && endless[v] })
	all := make([]hint, len(firsts))
	for i, v := range firsts {
		switch {
		case v < 0:
			all[i] = hint{unknown, 0, "could not tell: this step was not tried"}
		case broken[v].steps > 0:
			steps := broken[v].steps
			all[i] = hint{doomed, steps, "can " + s.vertices[broken[v].target].broken + " in " + words.Count(steps, "step")}
			if steps > reach+1 && unvisited[v].steps > 0 {
				all[i].Text += ", or perhaps fewer"
			}
		case unvisited[v].steps > 0:
			all[i] = hint{unknown, 0, fmt.Sprintf("could not tell: none within %s, and the search reached its limit", words.Count(reach, "step"))}
		case cut[v].steps > 0:
			all[i] = hint{unknown, 0, "could not tell: none within the bounds, but a bound cuts some runs short"}
		case starving[v].steps > 0:
			all[i] = hint{unknown, 0, "could not tell: no finite run breaks anything, but an endless one might starve a request"}
		default:
			all[i] = hint{safe, 0, "cannot lead to a violation"}
			if len(s.watched) == 1 {
				all[i].Text += " of " + s.watched[0].Name
			}
		}
	}
	return all
}
