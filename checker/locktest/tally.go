package locktest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// A tally is what is remembered of the runs. It does not grow with their number.
type tally struct {
	enumerated, drawn, strayed, cutShort int
	lasted, tokens, shared, restartable  bool
	// entered has each client that has sent or received a message, and whether it has been inside.
	entered map[string]bool
}

// count adds a run to the tally, and to one of its counters.
func (s *search) count(r *run, counter *int) *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	*counter++
	if r.failure != nil {
		return r
	}
	if counter == &s.enumerated && r.wandered() {
		s.strayed++
	}
	if r.cutShort {
		s.cutShort++
	}
	for _, t := range r.turns {
		for _, n := range []*Node{t.from, t.to} {
			s.restartable = s.restartable || n.forget != nil
			if n.main != nil && !s.entered[n.name] {
				s.entered[n.name] = false
			}
		}
	}
	for _, stay := range r.stays {
		s.entered[stay.node.name] = true
		s.shared = s.shared || stay.Shared
		s.lasted = s.lasted || stay.left > stay.entered
		s.tokens = s.tokens || stay.Token != 0 && !stay.Shared
	}
	return r
}

// checkWorth fails a search whose runs could not have failed. It shows the plain run.
func (s *search) checkWorth(plain *run) *run {
	var reason string
	switch {
	case len(plain.turns) == 0:
		reason = "no message went through locktest, so there is nothing to delay or lose. Reach each server by locktest.Call, or by a client's Dial"
	case len(s.outsiders()) == len(s.entered):
		reason = "nobody ever entered. Call Enter once a client has the lock, and look at the errors of its tries"
	case !s.lasted && s.judges(mutex):
		reason = "no hold lasted any virtual time, so none could overlap. Sleep between Enter and leave, for as long as the work can take"
	case !s.judges(fencing) && slices.Contains(s.Properties, fencing) && len(s.asked.Properties) > 0:
		reason = "fencing was asked for, but it needs exclusive holds with a Token, and no Capacity above 1"
	case !s.restartable && slices.Contains(s.Faults, restart) && len(s.asked.Faults) > 0:
		reason = "restarts were asked for, but no server that is used can restart. Say what one forgets with OnRestart"
	default:
		return nil
	}
	plain.failure = &failure{kind: empty, headline: reason}
	return plain
}

// judges says whether a property was asked for, and had anything to judge.
func (s *search) judges(property string) bool {
	return slices.Contains(s.Properties, property) && (property != fencing || s.tokens && (s.Capacity <= 1 || s.shared))
}

// outsiders lists the clients that were never inside.
func (s *search) outsiders() (names []string) {
	for name, entered := range s.entered {
		if !entered {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// summary says how far a search got that found nothing.
func (s *search) summary() string {
	judged := slices.DeleteFunc(slices.Clone(s.Properties), func(property string) bool { return !s.judges(property) })
	text := "violations of " + words.List(judged) + ": "
	if s.replays {
		return text + fmt.Sprintf("none in %s of the schedule of %s. Unset that to explore.", words.Count(s.enumerated, "run"), scheduleVariable)
	}
	all := "all "
	if s.strayed > 0 {
		all = ""
	}
	if s.complete == 0 {
		text += "none in the plain run"
	} else {
		text += fmt.Sprintf("none in %s%s with at most %s", all, words.Count(s.whole, "schedule"), words.Count(s.complete, "deviation"))
	}
	if s.complete < s.Deviations {
		text += fmt.Sprintf(", nor in the first %s with %s", number(s.enumerated-s.whole), words.Count(s.complete+1, "deviation"))
	}
	if s.drawn > 0 {
		text += ", nor in " + words.Count(s.drawn, "random one")
	}
	tried := slices.DeleteFunc(slices.Clone(s.Faults), func(fault string) bool { return fault == restart && !s.restartable })
	text += fmt.Sprintf(" (%s).", strings.Join(tried, ", "))

	if len(tried) < len(s.Faults) {
		text += "\nNo server has OnRestart, so none restarted."
	}
	if s.complete < s.Deviations {
		text += "\nTime ran out. To get further, raise Options.Budget and go test's -timeout, or choose fewer Faults."
	}
	if s.strayed > 0 {
		text += fmt.Sprintf("\nThese are not all: the code did not repeat itself in %s. Random jitter does that, and so does state that outlives a run.",
			words.Count(s.strayed, "run"))
	}
	if s.cutShort > 0 {
		text += fmt.Sprintf("\nClients were still at work in %s, %v after the last fault. See Options.Length.", words.Count(s.cutShort, "run"), s.Length)
	}
	if outsiders := s.outsiders(); outsiders != nil {
		text += fmt.Sprintf("\nNo run let %s in.", words.List(outsiders))
	}
	return text
}
