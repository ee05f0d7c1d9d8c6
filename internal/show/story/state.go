package story

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// Involved lists the nodes whose last state helps to explain the run. Where a client waits for ever, the cause is
// usually at a server.
func (s *Story) Involved() []int {
	involved := slices.Clone(s.Culprits)
	if !s.stuck() {
		return involved
	}
	for id := range s.Servers {
		if !slices.Contains(involved, id) {
			involved = append(involved, id)
		}
	}
	return involved
}

// State tells one state of a node in a line.
func (s *Story) State(id int, n Node) string {
	text := fmt.Sprintf("%s (%s)", s.Name(id), s.Status(id, n))
	if variables := n.Variables(); len(variables) > 0 {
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
