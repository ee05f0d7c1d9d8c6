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

// A vertex is a state in the search for hints, or a way in which a step can go wrong.
type vertex struct {
	from   []int32 // the vertices that have a step to this one
	state  int     // its number in the search, or -1
	broken string  // what such a step does, as in "break mutex"; empty for a state
	depth  int     // of a state: the steps to it
	waits  bool    // some request waits here
	cut    bool    // a bound rules out a step from here
}

// A search keeps the graph of the states that follow a run.
type search struct {
	executor.Search
	watched  []property.Property
	vertices []vertex
	ofState  []int32 // the vertex of each state
	ofBreach map[string]int32
	refuses  bool // some run refuses a request
}

// mostBytes limits the memory of one search. The context limits its time.
const mostBytes = 128 << 20

// hints gives a hint for each of the run's possible steps, in their order, and counts the states searched.
func hints(ctx context.Context, run *executor.Run, watched []property.Property, bytes int) (all []hint, states int) {
	s := &search{watched: watched, ofBreach: map[string]int32{}, refuses: refuses(run)}
	s.Search = executor.Search{Key: s.key, MostBytes: bytes}
	var firsts []int32 // -1 where the step is cut, or the time ran out first
	for _, step := range run.Possible() {
		first := int32(-1)
		if ctx.Err() == nil {
			next := run.Clone()
			first = s.add(next, next.Take(step))
		}
		firsts = append(firsts, first)
	}
	for e := range s.Edges(ctx) {
		from := s.ofState[e.Number]
		to := s.add(e.To, e.Err)
		if to < 0 {
			s.vertices[from].cut = true
		} else {
			s.vertices[to].from = append(s.vertices[to].from, from)
		}
	}
	// Every run of up to this many steps has been tried, so a violation that near is the nearest.
	reach := math.MaxInt32 - 1
	if !s.Complete() {
		reach = s.vertices[s.ofState[s.Expanded()]].depth - run.Len()
	}
	return s.read(firsts, reach), s.Len()
}

// key keeps apart two runs in one state that differ in what a property remembers of their past.
func (s *search) key(run *executor.Run) string {
	key := run.StateKey()
	for _, p := range s.watched {
		history := run.HistoryKey(p)
		key += fmt.Sprint(history, "/", len(history), ";")
	}
	return key
}

// add judges the step that a run has just tried, and returns the vertex that it leads to, or -1 if it was cut. The step
// is judged before its state is looked up, since some properties are broken by a step and not by a state.
func (s *search) add(run *executor.Run, tried error) int32 {
	if errors.Is(tried, executor.ErrCut) {
		return -1
	}
	violations := judge(run, s.watched)
	if run.Failure != nil {
		return s.breach("meet a model error")
	}
	if violations != nil {
		return s.breach("break " + violations[0].property.Name)
	}
	s.refuses = s.refuses || run.Last.Refusals > 0
	state, fresh := s.Add(run)
	if fresh {
		s.ofState = append(s.ofState, int32(len(s.vertices)))
		s.vertices = append(s.vertices, vertex{state: state, depth: run.Len(), waits: run.WaitingNodes() != nil})
	}
	return s.ofState[state]
}

func (s *search) breach(what string) int32 {
	if _, known := s.ofBreach[what]; !known {
		s.ofBreach[what] = int32(len(s.vertices))
		s.vertices = append(s.vertices, vertex{state: -1, broken: what})
	}
	return s.ofBreach[what]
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
			ways[v] = way{1, int32(v)}
			queue = append(queue, int32(v))
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, from := range s.vertices[queue[0]].from {
			if ways[from].steps == 0 {
				ways[from] = way{ways[queue[0]].steps + 1, ways[queue[0]].target}
				queue = append(queue, from)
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
		endless[v] = to.waits
		if to.waits {
			for _, from := range to.from {
				onward[from]++
			}
		}
	}
	var queue []int32
	peel := func(v int32) {
		if endless[v] && onward[v] == 0 {
			endless[v] = false
			queue = append(queue, v)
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
	future := slices.ContainsFunc(s.watched, func(p property.Property) bool { return p.Future })
	endless := s.endlessWaits()
	broken := s.waysTo(func(v int) bool { return s.vertices[v].broken != "" })
	unvisited := s.waysTo(func(v int) bool { return s.vertices[v].state >= s.Expanded() })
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
		case future && (s.refuses || len(s.watched) == 1):
			all[i] = hint{unknown, 0, "could not tell: hints cannot judge availability, and nothing else can break"}
		default:
			all[i] = hint{safe, 0, "cannot lead to a violation"}
			if len(s.watched) == 1 {
				all[i].Text += " of " + s.watched[0].Name
			}
		}
	}
	return all
}
