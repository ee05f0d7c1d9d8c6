package story

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// Involved lists the nodes whose last state helps to explain the run.
func (s *Story) Involved() []int { return slices.Concat(s.Culprits, s.Gatekeepers()) }

// Gatekeepers lists the servers that are up at the end of a run in which a client never gets in. The cause is usually
// in their variables.
func (s *Story) Gatekeepers() (servers []int) {
	if !s.shutOut() {
		return nil
	}
	nodes := s.NodesAt(len(s.Steps))
	for id := range s.Servers {
		if !nodes[id].Crashed && !slices.Contains(s.Culprits, id) {
			servers = append(servers, id)
		}
	}
	return servers
}

// Variables lists a node's variables in one of its states, without those that it never changes from zero. Where clients
// and servers share one type, that leaves out the other role's.
func (s *Story) Variables(id int, n Node) []value.Shown {
	if s.everSet == nil {
		s.everSet = map[int]map[string]bool{}
	}
	if s.everSet[id] == nil {
		s.everSet[id] = s.setIn(id)
	}
	return slices.DeleteFunc(n.Variables(), func(v value.Shown) bool { return !s.everSet[id][v.Name] })
}

// setIn finds the variables of a node that are not zero at some time. A number that Init sets at another node of the
// same role counts too, since it may name a node, and 0 is one.
func (s *Story) setIn(id int) map[string]bool {
	set := map[string]bool{}
	for other, n := range s.Start {
		if (other < s.Servers) != (id < s.Servers) {
			continue
		}
		for _, v := range n.Variables() {
			set[v.Name] = set[v.Name] || !v.Zero && (other == id || v.Shape == value.Integer)
		}
	}
	for _, step := range s.Steps {
		if step.Node != id {
			continue
		}
		for _, v := range step.After.Variables() {
			set[v.Name] = set[v.Name] || !v.Zero
		}
	}
	return set
}

// State tells one state of a node in a line.
func (s *Story) State(id int, n Node) string {
	text := fmt.Sprintf("%s (%s)", s.Name(id), s.Status(id, n))
	if variables := s.Variables(id, n); len(variables) > 0 {
		text += ": " + Assignments(variables)
	}
	for _, timer := range n.Timers {
		text += "; timer " + timer.String()
	}
	return text
}

// Assignments gives "Clock = 4, Queue = []".
func Assignments(variables []value.Shown) string {
	texts := make([]string, len(variables))
	for i, variable := range variables {
		texts[i] = variable.Name + " = " + variable.Text
	}
	return strings.Join(texts, ", ")
}
