package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/property"
)

// An explanation stays short, however large the run.
const (
	mostExplained = 4 // nodes
	mostListed    = 3 // messages in one sentence
	mostFaults    = 50
)

// series joins the first few of some things with semicolons, and counts the rest.
func series[T any](things []T, most int, tell func(T) string) string {
	var texts []string
	for _, thing := range things[:min(len(things), most)] {
		texts = append(texts, tell(thing))
	}
	if len(things) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(things)-most))
	}
	return strings.Join(texts, "; ")
}

// Rules introduces the algorithm and its rule for entering, as far as its author has stated them.
func (s *Story) Rules() (sentences []string) {
	asker := "node"
	if s.Servers > 0 {
		asker = "client"
	}
	for _, rule := range [][2]string{{"The algorithm: ", s.Summary}, {"The rule: a " + asker + " enters when ", s.Rule}} {
		if rule[1] != "" {
			sentences = append(sentences, rule[0]+strings.TrimSuffix(rule[1], ".")+".")
		}
	}
	return sentences
}

// Sufferers lists the nodes that the violation is about. In a lasso that is only the node that starves.
func (s *Story) Sufferers() []int {
	if s.Loop > 0 {
		return s.Culprits[:min(1, len(s.Culprits))]
	}
	return s.Culprits
}

// A weight says how much a sentence adds to the headline and the steps. The gist takes the heaviest.
type weight int

const (
	background weight = iota // never in the gist
	detail
	turn // something that had to happen on the way
	crux
	blame
)

// A cause is one sentence or a few, in full and in brief.
type cause struct {
	step        int // that it tells of, which puts events in their order
	weight      weight
	text, brief string // brief is empty if the text is brief enough
}

// Causes says why the algorithm came to the violation that Why describes. It tells what the mishaps did and what let
// each culprit in, in the order in which they happened, and then what each still lacks, and who waits for whom. The
// Notes come last.
func (s *Story) Causes() (sentences []string) {
	for _, c := range s.causes() {
		sentences = append(sentences, c.text)
	}
	return append(sentences, s.Notes...)
}

// Gist gives the cause in at most three sentences, and then the Notes, for a reader who has the headline and the steps.
func (s *Story) Gist() (sentences []string) {
	const most = 3
	if !s.Violated {
		return slices.Concat(s.Why, s.Notes)
	}
	all := slices.Concat(s.findings(), s.causes())
	if s.Other != nil {
		all = append(all, cause{weight: blame, text: s.outcome()})
	}
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(all[b].weight, all[a].weight) })
	for _, i := range slices.Sorted(slices.Values(order[:min(len(order), most)])) {
		if all[i].weight > background {
			sentences = append(sentences, cmp.Or(all[i].brief, all[i].text))
		}
	}
	if s.Kind == property.Mutex && len(s.Why) > 1 { // What follows the overlap is advice, which a false alarm needs.
		sentences = append(sentences, s.Why[1:]...)
	}
	return append(sentences, s.Notes...)
}

// findings weighs the sentences of Why. Where the headline says it all, they only stand in for better ones.
func (s *Story) findings() (all []cause) {
	for i, text := range s.Why {
		w := turn
		switch {
		case s.Kind == property.Mutex && !s.Failed():
			w = background
		case s.stuck() && s.Loop == 0:
			w = detail
			if i < len(s.Why)-1 { // when each node asked
				w = background
			}
		case i == 0 || s.Kind == property.FIFOFairness && i == len(s.Why)-1:
			w = blame
		}
		all = append(all, cause{weight: w, text: text})
	}
	return all
}

func (s *Story) causes() []cause {
	if !s.Violated || len(s.Steps) == 0 {
		return nil
	}
	events := s.blames()
	if s.Failed() || s.Kind == property.Invariant {
		last := len(s.Steps)
		return append(events, cause{weight: background, text: fmt.Sprintf("It happens in step %d: %s.", last, s.Sentence(last))})
	}
	nodes := s.NodesAt(len(s.Steps))
	culprits := s.Sufferers()[:min(len(s.Sufferers()), mostExplained)]
	entries := s.tellingEntries(culprits, nodes)
	events = slices.Concat(events, s.timeouts(entries), s.afterRestart())
	for _, number := range entries {
		events = append(events, cause{number, s.weighEntry(number), s.admission(number, false), s.admission(number, true)})
	}
	slices.SortStableFunc(events, func(a, b cause) int { return cmp.Compare(a.step, b.step) })
	for _, id := range culprits {
		if nodes[id].Inside && len(nodes[id].Timers) > 0 && id != s.Steps[len(s.Steps)-1].Node {
			stay := cause{weight: detail, text: s.overstay(id, nodes[id])}
			if s.Blamed == nil { // With no fault to blame, the cause is in the timers.
				stay.weight = turn
			}
			events = append(events, stay)
		}
	}
	return slices.Concat(s.setting(), events, s.sleeps(nodes), s.wants(culprits, nodes))
}

// setting tells the fixed part of each node, such as its quorum.
func (s *Story) setting() []cause {
	const mostDescribed = 9
	var described []int
	for id := range s.Start {
		if s.Fixed[id] != "" {
			described = append(described, id)
		}
	}
	if described == nil {
		return nil
	}
	text := series(described, mostDescribed, func(id int) string { return s.Name(id) + ": " + excerpt(s.Fixed[id], 0) })
	return []cause{{weight: background, text: words.Sentence(text)}}
}

// tellingEntries lists the steps in which the culprits last entered, as far as those bear on the violation.
func (s *Story) tellingEntries(culprits []int, nodes []Node) (entries []int) {
	for _, id := range culprits {
		own := s.entries(id)
		// An earlier entry matters to a node that waits for ever, since it may have used up what the node now lacks.
		if own == nil || nodes[id].Waiting > 0 && !nodes[id].Inside && !s.stuck() {
			continue
		}
		count := 1
		if s.Kind == property.Fencing && len(culprits) == 1 { // one client holds both tokens
			count = min(2, len(own))
		}
		entries = append(entries, own[len(own)-count:]...)
	}
	slices.Sort(entries)
	return entries
}

// weighEntry puts first an entry that went against the rule, or ahead of a message. Any other is in the list of steps.
func (s *Story) weighEntry(number int) weight {
	switch {
	case grouped(s.Steps[number-1].Grounds, false) != nil:
		return crux
	case s.unheard(number) != nil:
		return turn
	case s.Blamed != nil && number < len(s.Steps):
		return background
	}
	return detail
}

// timeouts tells the last few timeouts that change something before the last of several entries. It goes back to the
// first one's request, since a server may forget a grant that is still in flight.
func (s *Story) timeouts(entries []int) (events []cause) {
	if len(entries) < 2 {
		return nil
	}
	asked := s.Requests(s.Steps[entries[0]-1].Node)
	made, _ := slices.BinarySearch(asked, entries[0]+1)
	for number := entries[len(entries)-1] - 1; number > asked[made-1] && len(events) < mostListed; number-- {
		step := s.Steps[number-1]
		if !step.About().Fires || slices.Contains(entries, number) {
			continue
		}
		if changes := changesIn(step); changes != "" {
			text := fmt.Sprintf("%s timed out on %s in step %d, which changed its %s", s.Name(step.Node), step.Timer, number, changes)
			events = append(events, cause{step: number, weight: s.weighTimeout(step), text: words.Sentence(text)})
		}
	}
	return events
}

// weighTimeout puts a server's timeout first where two got in, since that frees a lock, and a client's may be a heartbeat.
func (s *Story) weighTimeout(step Scene) weight {
	if s.Kind == property.Mutex && step.Node < s.Servers {
		return crux
	}
	return turn
}

// changesIn tells what a step does to its node's variables, as in "Holder from 3 to none", or gives "".
func changesIn(step Scene) string {
	var texts []string
	for _, change := range Changes(step.Before.Variables(), step.After.Variables()) {
		texts = append(texts, fmt.Sprintf("%s from %s to %s", change.Name, change.Was, change.Now))
	}
	return few(texts, mostExplained)
}

// few lists the first of some things, and counts the rest.
func few(texts []string, most int) string {
	if len(texts) > most {
		texts = append(texts[:most:most], fmt.Sprintf("%d more", len(texts)-most))
	}
	return words.List(texts)
}

// wants tells what the culprits and those whom they wait for lack at the end, and any cycle among them.
func (s *Story) wants(culprits []int, nodes []Node) (all []cause) {
	waits := s.WaitFor()
	others := slices.DeleteFunc(slices.Clone(waits.Nodes), func(id int) bool { return slices.Contains(culprits, id) })
	waiters := slices.Concat(culprits, others)
	for _, id := range waiters[:min(len(waiters), mostExplained)] {
		lacked := s.Lacks(id)
		for _, need := range lacked[:min(len(lacked), mostExplained)] {
			all = append(all, cause{weight: turn, text: s.want(id, need, nodes)})
		}
	}
	if waits.Cycle != nil {
		sentence := "The waiting goes round in a cycle: " + s.Name(waits.Cycle[0]) + " waits for " + s.Name(waits.Cycle[1])
		for _, id := range slices.Concat(waits.Cycle[2:], waits.Cycle[:1]) {
			sentence += ", which waits for " + s.Name(id)
		}
		return append(all, cause{weight: crux, text: sentence + "."})
	}
	if all != nil && s.stuck() {
		all[0].weight = crux
	}
	return all
}

// sleeps tells the timers that have run for several ticks at the end of an idle wait. It cannot tell whether the wait is
// for them, and does not say so.
func (s *Story) sleeps(nodes []Node) []cause {
	if s.Kind != property.Handover {
		return nil
	}
	var texts []string
	for id, n := range nodes {
		for _, timer := range n.Timers {
			number, ticks := s.lastSet(id, timer.Name)
			if ticks-timer.Left > 1 {
				texts = append(texts, fmt.Sprintf("%s set its timer %s to %s %s", s.Name(id), timer.Name, words.Count(ticks, "tick"), when(number)))
			}
		}
	}
	if texts == nil {
		return nil
	}
	return []cause{{weight: crux, text: "Timers run on meanwhile: " + few(texts, mostListed) + "."}}
}

// lastSet returns the step in which a node last set a timer that is running at the end, and the ticks that it set.
func (s *Story) lastSet(id int, name string) (number, ticks int) {
	named := func(t Timer) bool { return t.Name == name }
	for i, step := range slices.Backward(s.Steps) {
		at := slices.IndexFunc(step.After.Timers, named)
		if step.Node == id && at >= 0 && !step.About().Skews && !slices.Contains(step.timersKept(), step.After.Timers[at]) {
			return i + 1, step.After.Timers[at].Left
		}
	}
	timers := s.Start[id].Timers
	return 0, timers[slices.IndexFunc(timers, named)].Left
}

// shutOut reports whether the violation is that some client never gets in, whether it waits or is refused.
func (s *Story) shutOut() bool {
	return s.stuck() || s.Violated && !s.Failed() && s.Kind == property.Availability
}

// stuck reports whether the violation is that some node waits for ever.
func (s *Story) stuck() bool {
	return s.Violated && !s.Failed() && (s.Kind == property.NoDeadlock || s.Kind == property.NoStarvation)
}

func (s *Story) entries(id int) []int {
	return s.StepsWhere(func(step Scene) bool { return step.Entered && step.Node == id })
}
