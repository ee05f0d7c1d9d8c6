package checker_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// This file is the naive search: a map of strings over the plain executor, with no code of the fast one. It keeps its own
// account of the messages and of the past, so that it judges fairness, fifo-fairness and fencing for itself.

type letter struct {
	from, to, ordinal, age int
	message                value.Value
	ofRequest              bool // of its sender's request, which still waits
}

// A point is a run, and what the naive search remembers of it.
type point struct {
	*executor.Run
	inFlight []letter
	late     map[[2]int]bool // the second node asked after the first one's waiting request had arrived
	tokens   []value.Stamp   // of the entries so far, in order of value
	floors   [][]value.Stamp // for each node's waiting requests, the latest token that was used before each was made
	// breaks has the properties with a history that the last step broke.
	breaks []string
}

func (p *point) post(e *executor.Record) {
	for _, sent := range e.Sent {
		if !p.Nodes[sent.To].Crashed {
			ofRequest := e.About().Asks && p.Nodes[e.Node].Waiting > 0
			p.inFlight = append(p.inFlight, letter{sent.From, sent.To, sent.Ordinal, 0, sent.Message, ofRequest})
		}
	}
}

func (p *point) letterOf(step scope.Step) int {
	return slices.IndexFunc(p.inFlight, func(l letter) bool { return l.from == step.From && l.to == step.Node && l.ordinal == step.Send })
}

// earliest returns the time that the shift takes from all others.
func (p *point) earliest() int64 {
	earliest := int64(value.NoTime)
	for _, n := range p.Nodes {
		first, _ := n.Vars.Span()
		earliest = min(earliest, first)
	}
	for _, l := range p.inFlight {
		first, _ := l.message.Span()
		earliest = min(earliest, first)
	}
	if !p.Scope.Shifts() {
		return 0
	}
	return earliest % value.NoTime
}

// take returns the point after a step.
func (p *point) take(step scope.Step) (*point, error) {
	next := &point{Run: p.Clone(), inFlight: slices.Clone(p.inFlight), late: maps.Clone(p.late), tokens: p.tokens, floors: slices.Clone(p.floors)}
	err := next.Take(step)
	if err != nil {
		return nil, err
	}
	next.moveLetters(step)
	next.followArrivals(p, step)
	next.post(next.Last)
	next.followTokens(step)
	return next, nil
}

func (p *point) moveLetters(step scope.Step) {
	about := step.About()
	if about.Message && !about.Copies {
		at := p.letterOf(step)
		taken := p.inFlight[at]
		p.inFlight = slices.Delete(p.inFlight, at, at+1)
		twin := slices.IndexFunc(p.inFlight, func(l letter) bool {
			return l.ofRequest && l.from == taken.from && l.to == taken.to && l.message == taken.message && l.age == taken.age
		})
		if twin >= 0 && !taken.ofRequest && p.Scope.Network == scope.Reorder {
			p.inFlight[twin].ofRequest = false // Either may be the request's.
		}
	}
	p.inFlight = slices.DeleteFunc(p.inFlight, func(l letter) bool {
		return p.Nodes[l.to].Crashed || step.LosesSent && l.from == step.Node && l.to != step.Node
	})
	for i := 0; i < len(p.inFlight) && about.Global; i++ {
		p.inFlight[i].age = min(p.inFlight[i].age+1, p.Scope.MaxDelay)
	}
}

func (p *point) followArrivals(before *point, step scope.Step) {
	for rival := range p.Nodes {
		underway := slices.ContainsFunc(p.inFlight, func(l letter) bool { return l.ofRequest && l.from == rival })
		if step.About().Asks && before.Nodes[rival].Waiting > 0 && !underway {
			p.late[[2]int{rival, step.Node}] = true
		}
		if p.Last.Entered && p.late[[2]int{rival, step.Node}] {
			p.breaks = append(p.breaks, "fifo-fairness")
		}
	}
	maps.DeleteFunc(p.late, func(pair [2]int, _ bool) bool { return p.Nodes[pair[0]].Waiting == 0 })
	for i, l := range p.inFlight {
		p.inFlight[i].ofRequest = l.ofRequest && p.Nodes[l.from].Waiting > 0
	}
}

func (p *point) followTokens(step scope.Step) {
	floors := p.floors[step.Node]
	if step.About().Asks {
		floors = append(slices.Clip(floors), slices.Max(append(slices.Clip(p.tokens), 0)))
	}
	ended := len(floors) - p.Nodes[step.Node].Waiting
	p.floors[step.Node] = floors[ended:]
	if p.Last.Entered && p.System.HasTokens {
		if slices.Contains(p.tokens, p.Last.Token) || p.Last.Token < floors[ended-1] {
			p.breaks = append(p.breaks, "fencing")
		}
		p.tokens = slices.Sorted(slices.Values(append(slices.Clip(p.tokens), p.Last.Token)))
	}
}

type naive struct {
	scope scope.Scope
	first *point

	points  []*point // a shortest run to each state
	states  []naiveState
	cuts    int
	entered bool
	refused bool
	stalled bool            // in some state a request waits, every step that is owed is cut, and a bound cuts one of them
	kinds   map[string]bool // of the steps that were taken
	reached map[string]bool // has every state to reach
	// shortest has the length of the shortest run to each violation, and to a model error.
	shortest map[string]int
}

type naiveState struct {
	waiting []bool
	atRest  bool // the network is empty, and nobody waits or is inside
	due     []naiveObligation
	edges   []naiveEdge
}

type naiveObligation struct {
	scope.Step
	message value.Value
	age     int
}

type naiveEdge struct {
	to                int
	obligation        naiveObligation
	serves            bool // it enters or refuses
	shifts            bool
	messages, entries int
}

func newNaive(algorithm model.Algorithm, within schedules.Scope) (*naive, error) {
	run, err := executor.Start(machine.Of(algorithm), scope.Scope(within), machine.NoRepeat)
	if err != nil {
		return nil, err
	}
	n := &naive{scope: run.Scope, shortest: map[string]int{}, kinds: map[string]bool{}, reached: map[string]bool{}}
	n.first = &point{Run: run, late: map[[2]int]bool{}, floors: make([][]value.Stamp, len(run.Nodes))}
	for i := range run.Inits {
		n.first.post(&run.Inits[i])
	}
	return n, nil
}

func (n *naive) note(property string, steps int) {
	if old, seen := n.shortest[property]; !seen || steps < old {
		n.shortest[property] = steps
	}
}

func (n *naive) judge(p *point, properties []property.Property) {
	for _, judged := range properties {
		if judged.Kind == property.Reachable {
			n.reached[judged.Name] = n.reached[judged.Name] || p.Ask(judged) != ""
		} else if !judged.History && p.Judge(judged) != nil {
			n.note(judged.Name, p.Len())
		}
	}
}

func (n *naive) obligationOf(p *point, step scope.Step) naiveObligation {
	obligation := naiveObligation{Step: step}
	obligation.Send = 0
	if step.About().Delivers && n.scope.Network == scope.Reorder {
		l := p.inFlight[p.letterOf(step)]
		obligation.message = l.message.Shift(-p.earliest())
		obligation.age = l.age
	}
	return obligation
}

// search reports whether the graph has at most that many states.
func (n *naive) search(mostStates int, names []string) bool {
	var properties []property.Property
	for _, name := range names {
		named, _ := n.first.Property(name)
		properties = append(properties, named)
	}
	n.points = []*point{n.first}
	index := map[string]int{n.first.StateKey(): 0}
	n.judge(n.first, properties)
	for at := 0; at < len(n.points); at++ {
		if len(n.points) > mostStates || len(n.points[at].inFlight) > 12 {
			return false
		}
		n.states = append(n.states, n.expand(n.points[at], index, properties))
	}
	return true
}

// expand takes every step from a point, and numbers the states that are new.
func (n *naive) expand(from *point, index map[string]int, properties []property.Property) naiveState {
	state := naiveState{atRest: len(from.inFlight) == 0}
	for _, node := range from.Nodes {
		state.waiting = append(state.waiting, node.Waiting > 0)
		state.atRest = state.atRest && node.Open() == 0
	}
	goesOn, bounded := false, false
	for _, step := range from.Possible() {
		obligation, owed := n.obligationOf(from, step), from.Owed(step)
		if owed {
			state.due = append(state.due, obligation)
		}
		p, err := from.take(step)
		if errors.Is(err, executor.ErrCut) {
			n.cuts++
			bounded = bounded || owed && errors.As(err, new(executor.Cut))
			continue
		}
		goesOn = goesOn || owed
		if err != nil {
			n.note("model-error", from.Len()+1)
			continue
		}
		key, entered := p.StateKey(), p.Last.Entered
		_, known := index[key]
		if !known {
			index[key] = len(n.points)
			n.points = append(n.points, p)
		}
		if !known || entered {
			n.judge(p, properties)
		}
		n.noteStep(p.Last)
		state.edges = append(state.edges, naiveEdge{
			to: index[key], obligation: obligation, serves: entered || p.Last.Refusals > 0,
			shifts: p.earliest() > from.earliest(), messages: messagesOf(p.Last), entries: column.OneIf(entered),
		})
	}
	n.stalled = n.stalled || bounded && !goesOn && slices.Contains(state.waiting, true)
	return state
}

func (n *naive) noteStep(e *executor.Record) {
	n.entered = n.entered || e.Entered
	n.refused = n.refused || e.Refusals > 0
	n.kinds[string(e.Kind)] = true
	if e.LosesSent {
		n.kinds["lossy "+string(e.Kind)] = true
	}
}

func messagesOf(e *executor.Record) (count int) {
	for _, sent := range e.Sent {
		if sent.To != sent.From {
			count++
		}
	}
	return count
}

// history is all that a property needs to know of the past.
func (p *point) history(property string) string {
	if property == "fencing" {
		return fmt.Sprint(p.earliest(), p.tokens, p.floors)
	}
	var underway []string
	for i, l := range p.inFlight {
		ahead := slices.DeleteFunc(slices.Clone(p.inFlight[:i]), func(other letter) bool {
			return other.from != l.from || other.to != l.to || p.Scope.Network == scope.Reorder
		})
		if l.ofRequest {
			underway = append(underway, fmt.Sprint(l.from, l.to, len(ahead), l.age, l.message.Shift(-p.earliest())))
		}
	}
	slices.Sort(underway)
	return fmt.Sprint(underway, p.late)
}

const mostHistories = 2000

// searchHistories goes through the runs again, and keeps two of them apart unless their histories agree too. It reports
// false if there are too many.
func (n *naive) searchHistories(property string) bool {
	queue, seen := []*point{n.first}, map[string]bool{}
	for at := 0; at < len(queue) && len(queue) < mostHistories; at++ {
		for _, step := range queue[at].Possible() {
			p, err := queue[at].take(step)
			if err != nil {
				continue
			}
			if slices.Contains(p.breaks, property) {
				n.note(property, p.Len())
				return true
			}
			if key := p.StateKey() + p.history(property); !seen[key] {
				seen[key] = true
				queue = append(queue, p)
			}
		}
	}
	return len(queue) < mostHistories
}
