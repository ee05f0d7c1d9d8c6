package story

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// An explanation stays short, however large the run.
const (
	mostExplained = 4 // nodes
	mostListed    = 3 // messages in one sentence
	mostFaults    = 50
)

// series joins the first few of some things with semicolons, and counts the rest.
func series(things []int, most int, tell func(int) string) string {
	var texts []string
	for _, thing := range things[:min(len(things), most)] {
		texts = append(texts, tell(thing))
	}
	if len(things) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(things)-most))
	}
	return strings.Join(texts, "; ")
}

func (s *Story) causeAt(number int) string {
	if s.Steps[number-1].Kind == scope.Duplicate {
		return fmt.Sprintf("%s, while the original stays in flight (step %d)", s.Cause(s.Steps[number-1]), number)
	}
	return fmt.Sprintf("%s (step %d)", s.Cause(s.Steps[number-1]), number)
}

// Mishaps names the run's faults in one sentence and its overtakings in another, if it has any.
func (s *Story) Mishaps() (sentences []string) {
	if faults := s.StepsWhere(func(step Scene) bool { return scope.About(step.Kind).Fault }); faults != nil {
		sentences = append(sentences, fmt.Sprintf("%s: %s.", english.PluralWord(len(faults), "Fault", ""), series(faults, mostFaults, s.causeAt)))
	}
	if overtakings := s.StepsWhere(func(step Scene) bool { return step.Passed > 0 }); overtakings != nil {
		sentences = append(sentences, "Out of order: "+series(overtakings, mostListed, func(number int) string {
			step := s.Steps[number-1]
			m := s.Messages[step.Message]
			return fmt.Sprintf("%s overtakes %s on the link from %d to %d (step %d)", m.Text(), s.Overtaken(step), m.From, m.To, number)
		})+".")
	}
	return sentences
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

// Causes says why the algorithm came to the violation that Why describes: what let each culprit in, what each still
// lacks, and who waits for whom.
func (s *Story) Causes() (sentences []string) {
	if !s.Violated || len(s.Steps) == 0 {
		return nil
	}
	if s.Failed() || s.Kind == property.Invariant {
		return []string{fmt.Sprintf("It happens in step %d: %s.", len(s.Steps), s.Sentence(len(s.Steps)))}
	}
	nodes, culprits := s.NodesAt(len(s.Steps)), s.Sufferers()
	culprits = culprits[:min(len(culprits), mostExplained)]
	var entries []int
	for _, id := range culprits {
		// An earlier entry matters to a node that waits for ever, since it may have used up what the node now lacks.
		if own := s.entries(id); own != nil && (nodes[id].Waiting == 0 || nodes[id].Inside || s.stuck()) {
			count := 1
			if s.Kind == property.Fencing && len(culprits) == 1 { // one client holds both tokens
				count = min(2, len(own))
			}
			entries = append(entries, own[len(own)-count:]...)
		}
	}
	slices.Sort(entries)
	for i, number := range entries {
		if i > 0 {
			sentences = append(sentences, s.meanwhile(entries[0], entries[i-1], number, i == 1)...)
		}
		sentences = append(sentences, s.admission(number))
	}
	for _, id := range culprits {
		if nodes[id].Inside && len(nodes[id].Timers) > 0 && id != s.Steps[len(s.Steps)-1].Node {
			sentences = append(sentences, s.overstay(id, nodes[id]))
		}
	}
	waits := s.WaitFor()
	waiters := slices.Concat(culprits, slices.DeleteFunc(slices.Clone(waits.Nodes), func(id int) bool { return slices.Contains(culprits, id) }))
	for _, id := range waiters[:min(len(waiters), mostExplained)] {
		lacked := s.Lacks(id)
		for _, need := range lacked[:min(len(lacked), mostExplained)] {
			sentences = append(sentences, s.want(id, need, nodes))
		}
	}
	if cycle := waits.Cycle; cycle != nil {
		sentence := "The waiting goes round in a cycle: " + s.Name(cycle[0]) + " waits for " + s.Name(cycle[1])
		for _, id := range slices.Concat(cycle[2:], cycle[:1]) {
			sentence += ", which waits for " + s.Name(id)
		}
		sentences = append(sentences, sentence+".")
	}
	return sentences
}

// stuck reports whether the violation is that some node waits for ever.
func (s *Story) stuck() bool {
	return s.Violated && !s.Failed() && (s.Kind == property.NoDeadlock || s.Kind == property.NoStarvation)
}

func (s *Story) entries(id int) []int {
	return s.StepsWhere(func(step Scene) bool { return step.Entered && step.Node == id })
}

// RequestOf names one of a node's requests, counting back from the latest that it had made by a step. asked is the
// result of [Story.Requests] for the node.
func RequestOf(asked []int, step, back int) string {
	made, _ := slices.BinarySearch(asked, step+1)
	return fmt.Sprintf("the request of step %d", asked[made-back])
}

// grouped picks the needs that are met, or those that are not, and joins any that have no note and differ only in
// whom they are from.
func grouped(needs []machine.Need, met bool) (groups []machine.Need) {
	for _, need := range needs {
		at := slices.IndexFunc(groups, func(g machine.Need) bool {
			return g.What == need.What && g.Note+need.Note == "" && g.Coming == need.Coming
		})
		switch {
		case need.Met != met:
		case at < 0:
			groups = append(groups, need)
		default:
			groups[at].From = slices.Concat(groups[at].From, need.From)
		}
	}
	return groups
}

// Lacks lists what a node needs at the end, and does not have.
func (s *Story) Lacks(id int) []machine.Need { return grouped(s.Needs[id], false) }

// Tell words a need, as in "a reply later than 2 from node 1".
func (s *Story) Tell(need machine.Need) string {
	if len(need.From) == 0 {
		return excerpt(need.What, 0)
	}
	return excerpt(need.What, 0) + " from " + words.Names(s.Servers, need.From)
}

// tellAll lists needs, each with its note.
func (s *Story) tellAll(needs []machine.Need) string {
	var texts []string
	for _, need := range needs[:min(len(needs), mostExplained)] {
		text := s.Tell(need)
		if need.Note != "" {
			text += " (" + excerpt(need.Note, 0) + ")"
		}
		texts = append(texts, text)
	}
	if len(needs) > mostExplained {
		texts = append(texts, fmt.Sprintf("%d more", len(needs)-mostExplained))
	}
	return words.List(texts)
}

// admission says what let a node in: the step's cause, the conditions that it met, and what it had yet to hear.
func (s *Story) admission(number int) string {
	step := s.Steps[number-1]
	text := fmt.Sprintf("%s entered in step %d", s.Name(step.Node), number)
	if step.After.Waiting > 0 {
		text += ", for " + RequestOf(s.Requests(step.Node), number, step.After.Waiting+1) + ","
	}
	switch {
	case step.Message >= 0:
		m := s.Messages[step.Message]
		text += fmt.Sprintf(" on getting %s from %s", m.Text(), s.Name(m.From))
	case step.Kind == scope.Request:
		text += " as soon as it asked"
	default:
		text += " (" + s.Cause(step) + ")"
	}
	if had := grouped(step.Grounds, true); had != nil {
		text += ". It had " + s.tellAll(had)
	}
	if lacked := grouped(step.Grounds, false); lacked != nil {
		text += ". Against the rule, it lacked " + s.tellAll(lacked)
	}
	unheard := slices.DeleteFunc(s.InFlightAt(number), func(i int) bool {
		return s.Messages[i].To != step.Node || s.Messages[i].SentAt == number || i == step.Message
	})
	if len(unheard) > 0 {
		text += ". It had not yet got " + series(unheard, mostListed, func(i int) string {
			return s.Messages[i].Text() + " from " + s.Name(s.Messages[i].From)
		})
	}
	return words.Sentence(text)
}

// meanwhile names the timeouts and faults that came before an entry and after the one before it. For the second entry
// it goes back to the first one's request, since a server may forget a grant that is still in flight.
func (s *Story) meanwhile(first, previous, entry int, second bool) []string {
	if asked := s.Requests(s.Steps[first-1].Node); second {
		at, _ := slices.BinarySearch(asked, first+1)
		previous = asked[at-1]
	}
	events := s.StepsWhere(func(step Scene) bool { return step.Timer != "" || scope.About(step.Kind).Fault })
	events = slices.DeleteFunc(events, func(number int) bool { return number <= previous || number >= entry })
	if len(events) == 0 {
		return nil
	}
	return []string{"Before the next entry: " + series(events, mostFaults, s.effectAt) + "."}
}

// effectAt tells a step with what it does to its node's variables, which shows what a server forgets.
func (s *Story) effectAt(number int) string {
	step := s.Steps[number-1]
	var texts []string
	for _, change := range Changes(step.Before.Variables(), step.After.Variables()) {
		texts = append(texts, fmt.Sprintf("%s from %s to %s", change.Name, change.Was, change.Now))
	}
	if texts == nil || len(texts) > mostListed {
		return s.causeAt(number)
	}
	return s.causeAt(number) + ", which changes its " + words.List(texts)
}

// overstay says why a node's timer has not made it leave.
func (s *Story) overstay(id int, n Node) string {
	text := fmt.Sprintf("%s is still inside: its timer %s", s.Name(id), words.List(n.Timers))
	if n.Paused {
		text += ", but it is paused, so time goes on without it"
	} else if slices.ContainsFunc(n.Timers, func(t Timer) bool { return t.Left == 0 }) {
		text += ", but within one tick the other steps may come before its timeout"
	}
	return words.Sentence(text)
}

// want says what a node lacks at the end of the run, and what became of the messages that could have brought it.
func (s *Story) want(id int, need machine.Need, nodes []Node) string {
	text := s.Name(id) + " needs " + s.Tell(need)
	var facts []string
	if need.Note != "" {
		facts = append(facts, excerpt(need.Note, 0))
	}
	if crashed := slices.DeleteFunc(slices.Clone(need.WaitsFor()), func(from int) bool { return !nodes[from].Crashed }); len(crashed) > 0 {
		facts = append(facts, words.Names(s.Servers, crashed)+english.PluralWord(len(crashed), " has", " have")+" crashed")
	}
	for _, m := range s.Messages {
		between := m.From == id && slices.Contains(need.From, m.To) || m.To == id && slices.Contains(need.From, m.From)
		if between && m.Vanished && m.GoneAt > 0 && s.Steps[m.GoneAt-1].Kind == scope.Lose && len(facts) < mostListed {
			facts = append(facts, fmt.Sprintf("%s from %d to %d was lost in step %d", m.Text(), m.From, m.To, m.GoneAt))
		}
	}
	switch need.Coming {
	case machine.NoneComing:
		facts = append(facts, "none is on its way")
	case machine.OnItsWay:
		facts = append(facts, "one is on its way")
	case machine.Unknown:
	}
	if last := len(facts) - 1; last > 0 {
		facts[last] = "and " + facts[last]
	}
	if facts != nil {
		text += "; " + strings.Join(facts, ", ")
	}
	return words.Sentence(text)
}
