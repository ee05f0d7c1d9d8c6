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
			ofRequest := e.Kind == scope.Request && p.Nodes[e.Node].Waiting > 0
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
	if err := next.Take(step); err != nil {
		return nil, err
	}
	next.moveLetters(step)
	next.followArrivals(p, step)
	next.post(next.Last)
	next.followTokens(step)
	return next, nil
}

func (p *point) moveLetters(step scope.Step) {
	if at := p.letterOf(step); step.Kind == scope.Deliver || step.Kind == scope.Lose {
		taken := p.inFlight[at]
		p.inFlight = slices.Delete(p.inFlight, at, at+1)
		twin := slices.IndexFunc(p.inFlight, func(l letter) bool {
			return l.ofRequest && l.from == taken.from && l.to == taken.to && l.message == taken.message && l.age == taken.age
		})
		if twin >= 0 && !taken.ofRequest && p.Scope.Network == scope.Reorder {
			p.inFlight[twin].ofRequest = false // Either may be the request's.
		}
	}
	p.inFlight = slices.DeleteFunc(p.inFlight, func(l letter) bool { return p.Nodes[l.to].Crashed })
	for i := 0; i < len(p.inFlight) && step.Kind == scope.Tick; i++ {
		p.inFlight[i].age = min(p.inFlight[i].age+1, p.Scope.MaxDelay)
	}
}

func (p *point) followArrivals(before *point, step scope.Step) {
	for rival := range p.Nodes {
		underway := slices.ContainsFunc(p.inFlight, func(l letter) bool { return l.ofRequest && l.from == rival })
		if step.Kind == scope.Request && before.Nodes[rival].Waiting > 0 && !underway {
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
	if step.Kind == scope.Request {
		floors = append(slices.Clip(floors), slices.Max(append(slices.Clip(p.tokens), 0)))
	}
	ended := len(floors) - p.Nodes[step.Node].Waiting
	if p.floors[step.Node] = floors[ended:]; p.Last.Entered && p.System.HasTokens {
		if slices.Contains(p.tokens, p.Last.Token) || p.Last.Token < floors[ended-1] {
			p.breaks = append(p.breaks, "fencing")
		}
		p.tokens = slices.Sorted(slices.Values(append(slices.Clip(p.tokens), p.Last.Token)))
	}
}

type naive struct {
	scope scope.Scope
	first *point

	states  []naiveState
	cuts    int
	entered bool
	stalled bool // in some state a request waits, every step that is owed is cut, and a bound cuts one of them
	kinds   map[scope.Kind]bool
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
	n := &naive{scope: run.Scope, shortest: map[string]int{}, kinds: map[scope.Kind]bool{}, reached: map[string]bool{}}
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

func (n *naive) judge(p *point, names []string) {
	for _, name := range names {
		if judged, _ := p.Property(name); judged.Kind == property.Reachable {
			n.reached[name] = n.reached[name] || p.Ask(judged) != ""
		} else if !judged.History && p.Judge(judged) != nil {
			n.note(name, p.Len())
		}
	}
}

func (n *naive) obligationOf(p *point, step scope.Step) naiveObligation {
	obligation := naiveObligation{Step: step}
	if obligation.Send = 0; step.Kind == scope.Deliver && n.scope.Network == scope.Reorder {
		l := p.inFlight[p.letterOf(step)]
		obligation.message, obligation.age = l.message.Shift(-p.earliest()), l.age
	}
	return obligation
}

// search reports whether the graph has at most that many states.
func (n *naive) search(mostStates int, properties []string) bool {
	queue, index := []*point{n.first}, map[string]int{n.first.StateKey(): 0}
	n.judge(n.first, properties)
	for at := 0; at < len(queue); at++ {
		if len(queue) > mostStates || len(queue[at].inFlight) > 12 {
			return false
		}
		from := queue[at]
		state := naiveState{atRest: len(from.inFlight) == 0}
		for _, node := range from.Nodes {
			state.waiting, state.atRest = append(state.waiting, node.Waiting > 0), state.atRest && node.Open() == 0
		}
		goesOn, bounded := false, false
		for _, step := range from.Possible() {
			obligation := n.obligationOf(from, step)
			if from.Owed(step) {
				state.due = append(state.due, obligation)
			}
			p, err := from.take(step)
			if goesOn = goesOn || from.Owed(step) && !errors.Is(err, executor.ErrCut); errors.Is(err, executor.ErrCut) {
				n.cuts, bounded = n.cuts+1, bounded || from.Owed(step) && errors.As(err, new(executor.Cut))
				continue
			} else if err != nil {
				n.note("model-error", from.Len()+1)
				continue
			}
			key, entered := p.StateKey(), p.Last.Entered
			_, known := index[key]
			if !known {
				index[key], queue = len(queue), append(queue, p)
			}
			if !known || entered {
				n.judge(p, properties)
			}
			n.entered, n.kinds[step.Kind] = n.entered || entered, true
			state.edges = append(state.edges, naiveEdge{
				to: index[key], obligation: obligation, serves: entered || p.Last.Refusals > 0,
				shifts: p.earliest() > from.earliest(), messages: messagesOf(p.Last), entries: column.OneIf(entered),
			})
		}
		n.stalled = n.stalled || bounded && !goesOn && slices.Contains(state.waiting, true)
		n.states = append(n.states, state)
	}
	return true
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

// searchHistories goes through the runs again, and keeps two of them apart unless their histories agree too. It reports
// false if there are too many.
func (n *naive) searchHistories(property string) bool {
	queue, seen := []*point{n.first}, map[string]bool{}
	for at := 0; at < len(queue) && len(queue) < 2000; at++ {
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
				seen[key], queue = true, append(queue, p)
			}
		}
	}
	return len(queue) < 2000
}
