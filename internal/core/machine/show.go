package machine

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// stringFailed marks a value that is shown without its String methods. A run is shown after its verdict is known, so
// such a method must not cost the reader the run.
const stringFailed = " (a String method does not return)"

// Describe returns what the author says of a node's fixed part, such as "quorum {0, 1}", or "".
func (s *System) Describe(node int) (string, *Error) {
	return askTwice(s, fmt.Sprintf("node %d's Describe", node), s.graphName, func() string { return s.DescribeNode(s.Graph, node) })
}

// Variables makes a node's variables readable.
func (s *System) Variables(vars value.Value) []value.Shown {
	shown, err := askPlainly(s, "Variables", string(vars), func() []value.Shown {
		return s.ShowVariables(vars, value.WithStringMethods)
	})
	if err != nil {
		shown = s.ShowVariables(vars, value.Plain)
		for i := range shown {
			shown[i].Text += stringFailed
		}
	}
	return shown
}

// Message makes a message or a Notice readable.
func (s *System) Message(message value.Value) value.Shown {
	if message == Notice {
		return value.Shown{Text: "DOWN"}
	}
	shown, err := askPlainly(s, "Message", string(message), func() value.Shown {
		return s.ShowMessage(message, value.WithStringMethods)
	})
	if err != nil {
		shown = s.ShowMessage(message, value.Plain)
		shown.Text += stringFailed
	}
	return shown
}
