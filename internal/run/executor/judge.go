package executor

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A Finding explains a violation.
type Finding struct {
	Headline string
	Why      []string
	Nodes    []int // those that it is about, the one that suffers first
}

// Property finds the property that has a name, if it applies to the run's algorithm and scope.
func (r *Run) Property(name string) (property.Property, error) {
	selected, err := property.Select(r.System.Definition, []string{name}, r.Scope)
	if err != nil {
		return property.Property{}, err
	}
	return selected[0], nil
}

// Judge explains how the latest step, or the state that it led to, breaks a property. It returns nil if the property
// is not broken. Of starvation it sees only a deadlock: a lasso needs a [Loop]. Availability needs
// [Run.JudgeAvailability], and handover needs [Run.Watch]. If a function of the author's is a model error, Judge leaves
// that in the run's Failure.
func (r *Run) Judge(p property.Property) *Finding {
	if r.Failure != nil {
		return nil
	}
	switch p.Kind {
	case property.Mutex:
		return r.JudgeMutex()
	case property.NoDeadlock, property.NoStarvation:
		return r.JudgeDeadlock()
	case property.FIFOFairness:
		return r.judgeFIFO()
	case property.TimestampOrder:
		return r.judgeTimestamps()
	case property.Fencing:
		return r.judgeFencing()
	case property.Handover:
		return r.judgeHandover()
	case property.Availability: // It takes a search.
	case property.Invariant:
		return r.judgeInvariant(p)
	case property.Reachable:
		r.Ask(p) // No single run can break it, but its function may be a model error.
	}
	return nil
}

// Ask calls the function of one of the author's own properties on the present state. It returns why the state breaks
// that invariant or is that state to reach, and otherwise "". It leaves a model error in the run's Failure.
func (r *Run) Ask(p property.Property) (answer string) {
	if r.Failure != nil {
		return ""
	}
	answer, r.Failure = r.System.Judge(p.Name, view{r}, r.Repeats)
	if r.Failure != nil {
		return ""
	}
	return answer
}

// AskAll calls the functions of all the author's own properties, to see whether one is a model error.
func (r *Run) AskAll() {
	for _, p := range property.All(r.System.Definition) {
		if p.Own() {
			r.Ask(p)
		}
	}
}

// FailedNodes returns the node whose handler was a model error, if there is one.
func (r *Run) FailedNodes() []int {
	if r.Last != nil && r.Last.Failed {
		return []int{r.Last.Node}
	}
	return nil
}

func (r *Run) judgeInvariant(p property.Property) *Finding {
	complaint := r.Ask(p)
	if complaint == "" {
		return nil
	}
	const mostShown = 8
	alive := r.NodesWhere(func(n *Node) bool { return !n.Crashed })
	return &Finding{
		Headline: fmt.Sprintf("The invariant %s fails: %s.", p.Name, complaint),
		Why:      []string{"The algorithm's own invariant must hold in every state, and the last one breaks it."},
		Nodes:    alive[:min(len(alive), mostShown)],
	}
}

type view struct{ *Run }

func (v view) Local(node int) machine.Local { return v.Nodes[node].Local }

func (v view) Link(from, to int) (messages []value.Value) {
	for _, c := range v.contents(Link{from, to}) {
		messages = append(messages, c.message)
	}
	return messages
}

// name gives "node 1", or where there are servers, "server 0" or "client 3".
func (r *Run) name(id int) string { return words.Name(r.System.Servers, id) }

// sentence is fmt.Sprintf for a sentence that may begin with a name.
func sentence(format string, args ...any) string { return words.Sentence(fmt.Sprintf(format, args...)) }

// NodesWhere lists the nodes that fit.
func (r *Run) NodesWhere(fits func(*Node) bool) (ids []int) {
	for id := range r.Nodes {
		if fits(&r.Nodes[id]) {
			ids = append(ids, id)
		}
	}
	return ids
}

// WaitingNodes lists the nodes at which a request waits.
func (r *Run) WaitingNodes() []int { return r.NodesWhere(func(n *Node) bool { return n.Waiting > 0 }) }

// JudgeMutex is Judge for mutex.
func (r *Run) JudgeMutex() *Finding {
	inside := r.NodesWhere(func(n *Node) bool { return n.Inside })
	exclusive := slices.IndexFunc(inside, func(id int) bool { return r.System.Shared && !r.Nodes[id].Shared })
	if len(inside) <= r.System.Capacity && (len(inside) < 2 || exclusive < 0) {
		return nil
	}
	var rule string
	if exclusive >= 0 {
		rule = fmt.Sprintf(", though %s has exclusive access", r.name(inside[exclusive]))
	} else if r.System.Capacity > 1 {
		rule = fmt.Sprintf(", though it has room for %d", r.System.Capacity)
	}
	entered := map[int]int{}
	for e := r.Last; e != nil && len(entered) < len(inside); e = e.Previous {
		if e.Entered && r.Nodes[e.Node].Inside && entered[e.Node] == 0 {
			entered[e.Node] = e.Number
		}
	}
	slices.SortFunc(inside, func(a, b int) int { return entered[a] - entered[b] })
	// A run can go on after a violation, and then the first few to enter are enough to show it.
	shown := inside
	if exclusive < 0 {
		shown = inside[:r.System.Capacity+1]
	}
	last, others := shown[len(shown)-1], shown[:len(shown)-1]
	var steps []int
	for _, id := range others {
		steps = append(steps, entered[id])
	}
	found := &Finding{
		Headline: sentence("%s are in the critical section at once%s", words.Names(r.System.Servers, slices.Sorted(slices.Values(shown))), rule),
		Why: []string{sentence("%s entered in %s %s, and had not left when %s entered in step %d",
			words.Names(r.System.Servers, others), english.PluralWord(len(steps), "step", ""), words.List(steps), r.name(last), entered[last])},
		Nodes: inside,
	}
	if r.mayHoldSeveralLocks() {
		found.Why = append(found.Why, `If they hold different locks, see "Several locks" in docs/authoring.md: mutex knows of only one.`)
	}
	return found
}

// mayHoldSeveralLocks reports whether a breach of mutex could be a false alarm about a model with several locks. Such a
// breach takes no mishap and no time, and its author has stated no rule for entering.
func (r *Run) mayHoldSeveralLocks() bool {
	if r.System.HasNeeds || r.System.Rule != "" {
		return false
	}
	for e := r.Last; e != nil; e = e.Previous {
		if about := e.About(); e.Passed > 0 || about.Fault || about.Timed {
			return false
		}
	}
	return true
}

// JudgeDeadlock is Judge for no-deadlock.
func (r *Run) JudgeDeadlock() *Finding {
	if len(r.links) > 0 {
		return nil
	}
	actions := "no action is possible"
	for id := range r.Nodes {
		n := &r.Nodes[id]
		// With no message in flight, any timer makes a timeout or a tick possible.
		if n.Inside || len(n.Timers) > 0 {
			return nil
		}
		for _, a := range n.actions {
			if !a.isStep(n) {
				continue
			}
			if !a.optional {
				return nil
			}
			actions = "only optional actions are possible"
		}
	}
	waiting := r.WaitingNodes()
	if len(waiting) == 0 {
		return nil
	}
	if r.System.HasTimeout {
		actions = "no timer runs, and " + actions
	} else {
		actions = "and " + actions
	}
	found := &Finding{Nodes: waiting, Headline: "Deadlock: " + words.Names(r.System.Servers, waiting) + " will wait for ever."}
	for _, id := range waiting[:min(len(waiting), 4)] {
		found.Why = append(found.Why, sentence("%s asked in step %d, and still waits", r.name(id), r.Nodes[id].waiting[0].step))
	}
	found.Why = append(found.Why, "No message is in flight, nobody is inside, "+actions+", so the wait cannot end unless some client happens to ask again.")
	return found
}
