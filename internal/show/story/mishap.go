package story

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// Mishaps names the run's faults in one sentence, its partitions in another and its overtakings in a third, if it has any.
func (s *Story) Mishaps() (sentences []string) {
	faults := s.StepsWhere(func(step Scene) bool { return step.About().Fault && !s.partitions(step) })
	if faults != nil {
		sentences = append(sentences, fmt.Sprintf("%s: %s.", english.PluralWord(len(faults), "Fault", ""), series(faults, mostFaults, s.causeAt)))
	}
	sentences = append(sentences, s.Partitions()...)
	if overtakings := s.StepsWhere(func(step Scene) bool { return step.Passed > 0 }); overtakings != nil {
		sentences = append(sentences, "Out of order: "+series(overtakings, mostListed, func(number int) string {
			step := s.Steps[number-1]
			m := s.Messages[step.Message]
			return fmt.Sprintf("%s overtakes %s on the link from %d to %d (step %d)", m.Text(), s.Overtaken(step), m.From, m.To, number)
		})+".")
	}
	return sentences
}

// Partitions says in one sentence which links were down and when, if any was.
func (s *Story) Partitions() []string {
	outages := s.Outages()
	if outages == nil {
		return nil
	}
	links := series(outages, mostFaults, func(o Outage) string {
		return fmt.Sprintf("the link from %d to %d is down %s", o.From, o.To, o.When())
	})
	return []string{"Partition: " + links + "."}
}

func (s *Story) causeAt(number int) string {
	step := s.Steps[number-1]
	if step.About().Copies {
		return fmt.Sprintf("%s, while the original stays in flight (step %d)", s.Cause(step), number)
	}
	return fmt.Sprintf("%s (step %d)", s.Cause(step), number)
}

// partitions reports whether a step is a loss that a partition causes.
func (s *Story) partitions(step Scene) bool { return s.Partition && step.About().Loses }

// An Outage is a stretch of a partitioned run in which one link loses messages, and delivers none.
type Outage struct {
	From, To int
	Losses   []int // the steps
}

// Last returns the step of the last loss.
func (o Outage) Last() int { return o.Losses[len(o.Losses)-1] }

// When gives "in step 3" or "from step 3 to step 7".
func (o Outage) When() string {
	if len(o.Losses) == 1 {
		return fmt.Sprintf("in step %d", o.Last())
	}
	return fmt.Sprintf("from step %d to step %d", o.Losses[0], o.Last())
}

// Outages lists the stretches in which a link is down, in the order in which they begin.
func (s *Story) Outages() (outages []Outage) {
	down := map[[2]int]int{} // the place in outages of each link that is down
	for i, step := range s.Steps {
		if !step.About().Message {
			continue
		}
		m := s.Messages[step.Message]
		link := [2]int{m.From, m.To}
		if !s.partitions(step) {
			delete(down, link)
			continue
		}
		if _, isDown := down[link]; !isDown {
			down[link] = len(outages)
			outages = append(outages, Outage{From: m.From, To: m.To})
		}
		outage := &outages[down[link]]
		outage.Losses = append(outage.Losses, i+1)
	}
	return outages
}

// blames tells what each blamed mishap did. One sentence tells all the losses of an outage.
func (s *Story) blames() (all []cause) {
	add := func(number int, text string) {
		if len(all) < mostExplained {
			all = append(all, cause{step: number, weight: blame, text: words.Sentence(text)})
		}
	}
	for _, o := range s.Outages() {
		if !slices.ContainsFunc(o.Losses, func(number int) bool { return slices.Contains(s.Blamed, number) }) {
			continue
		}
		var lost []string
		for _, number := range o.Losses {
			lost = append(lost, s.Messages[s.Steps[number-1].Message].Text())
		}
		add(o.Losses[0], fmt.Sprintf("the link from %s to %s was down %s, and lost %s", s.Name(o.From), s.Name(o.To), o.When(), few(lost, mostListed)))
	}
	for _, number := range s.Blamed {
		if !s.partitions(s.Steps[number-1]) {
			add(number, s.damage(number))
		}
	}
	return all
}

// damage tells a mishap, and what it did that the list of steps does not show.
func (s *Story) damage(number int) string {
	step := s.Steps[number-1]
	name := s.Name(step.Node)
	switch step.Kind {
	case scope.Lose:
		return fmt.Sprintf("%s was lost in step %d", s.letter(step.Message), number)
	case scope.Duplicate:
		return s.duplication(number)
	case scope.Deliver:
		return s.overtaking(number)
	case scope.Crash:
		return fmt.Sprintf("%s crashed in step %d%s%s", name, number, during(step.Before), s.wreckage(number))
	case scope.Restart:
		return fmt.Sprintf("%s restarted in step %d%s%s", name, number, during(step.Before), s.wreckage(number))
	case scope.Pause:
		return fmt.Sprintf("%s paused in step %d%s%s", name, number, during(step.Before), s.overslept(number))
	case scope.ClockJump:
		return fmt.Sprintf("%s's clock jumped ahead in step %d, which took a tick off its %s", name, number, runningTimers(step.Before))
	case scope.ClockLag:
		return fmt.Sprintf("%s's clock lagged in step %d, which added a tick to its %s", name, number, runningTimers(step.Before))
	case scope.Cancel:
		return fmt.Sprintf("%s cancelled its request in step %d", name, number)
	case scope.Request, scope.Exit, scope.Action, scope.Tick, scope.Timeout: // These are no mishaps.
	}
	return s.causeAt(number)
}

// letter names a message with its link, as in "REQUEST(1) from node 0 to node 1".
func (s *Story) letter(index int) string {
	m := s.Messages[index]
	return fmt.Sprintf("%s from %s to %s", m.Text(), s.Name(m.From), s.Name(m.To))
}

func during(n Node) string {
	switch {
	case n.Inside:
		return ", while it was inside"
	case n.Waiting > 0:
		return ", while its request waited"
	}
	return ""
}

func runningTimers(n Node) string {
	var names []string
	for _, timer := range n.Timers {
		if timer.Left > 0 {
			names = append(names, timer.Name)
		}
	}
	return english.PluralWord(len(names), "timer", "") + " " + words.List(names)
}

func (s *Story) duplication(number int) string {
	step := s.Steps[number-1]
	m := s.Messages[step.Message]
	if m.GoneAt > 0 && !m.Vanished {
		return fmt.Sprintf("%s arrived in step %d, and again in step %d", s.letter(step.Message), number, m.GoneAt)
	}
	return fmt.Sprintf("%s was duplicated in step %d", s.letter(step.Message), number)
}

// overtaking tells a delivery out of order, and whether the receiver ignored the early message or the late one.
func (s *Story) overtaking(number int) string {
	step := s.Steps[number-1]
	name := s.Name(step.Node)
	text := fmt.Sprintf("%s overtook %s in step %d", s.letter(step.Message), s.Overtaken(step), number)
	switch late := s.Messages[step.Overtook[len(step.Overtook)-1]]; {
	case s.ignores(step):
		return fmt.Sprintf("%s, and %s ignored the early %s: it changed nothing, and sent nothing", text, name, s.Messages[step.Message].Text())
	case step.Entered:
		return fmt.Sprintf("%s, and %s entered on it", text, name)
	case late.GoneAt > 0 && !late.Vanished && s.ignores(s.Steps[late.GoneAt-1]):
		return fmt.Sprintf("%s, and %s ignored the late %s in step %d", text, name, late.Text(), late.GoneAt)
	}
	return text
}

func (s *Story) ignores(step Scene) bool { return s.Effects(step) == nil && changesIn(step) == "" }

// wreckage tells what a crash or a restart destroyed: variables, and messages on their way to the node or not yet sent.
func (s *Story) wreckage(number int) string {
	step := s.Steps[number-1]
	losses := forgotten(step, "that")
	if step.Unsent != nil { // These are the likelier cause, so they come before the variables.
		unsent := "its " + s.Sends(step.Unsent[:min(len(step.Unsent), mostListed)]) + " had not left it, and never arrived"
		losses = slices.Concat([]string{unsent}, forgotten(step, "the step also"))
	}
	var incoming, later []string
	for _, m := range s.Messages {
		switch {
		case !step.After.Crashed || m.To != step.Node || m.From == m.To || m.GoneAt < number || m.Notice:
		case m.SentAt < number:
			incoming = append(incoming, m.Text()+" from "+s.Name(m.From))
		default:
			later = append(later, fmt.Sprintf("%s from %s (sent in step %d)", m.Text(), s.Name(m.From), m.SentAt))
		}
	}
	if incoming != nil {
		losses = append(losses, few(incoming, mostListed)+" vanished on the way to it")
	}
	if later != nil {
		losses = append(losses, "it never got "+few(later, mostListed))
	}
	if losses == nil {
		return ""
	}
	return ": " + strings.Join(losses, "; ")
}

// forgotten tells the variables that a crash or a restart erases, and those that a restart sets anew.
func forgotten(step Scene, subject string) (clauses []string) {
	const mostErased = 6
	after := step.After.Variables()
	var erased, changed []string
	for _, was := range step.Before.Variables() {
		at := slices.IndexFunc(after, func(now value.Shown) bool { return now.Name == was.Name })
		switch {
		case at >= 0 && after[at].Text == was.Text:
		case at >= 0 && !after[at].Zero:
			changed = append(changed, fmt.Sprintf("%s from %s to %s", was.Name, excerpt(was.Text, 0), excerpt(after[at].Text, 0)))
		case !was.Zero:
			erased = append(erased, was.Name+" = "+excerpt(was.Text, 0))
		}
	}
	if erased != nil {
		clauses = append(clauses, subject+" erased its "+few(erased, mostErased))
	}
	if changed != nil {
		clauses = append(clauses, subject+" changed its "+few(changed, mostErased))
	}
	return clauses
}

// overslept says how much time a pause let pass, and what the node should have done instead.
func (s *Story) overslept(number int) string {
	pause := s.Steps[number-1]
	ticks := 0
	for _, step := range s.Steps[number:] {
		if step.Node == pause.Node && !step.After.Paused {
			break
		}
		if step.IsTick() {
			ticks++
		}
	}
	if ticks == 0 {
		return ""
	}
	missed := "a message that was due"
	if at := slices.IndexFunc(pause.Before.Timers, func(t Timer) bool { return t.Left == 0 }); at >= 0 {
		missed = "its timer " + pause.Before.Timers[at].Name
	}
	return fmt.Sprintf(", and overslept %s by %s", missed, words.Count(ticks, "tick"))
}
