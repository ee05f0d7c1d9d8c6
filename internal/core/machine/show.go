package machine

import "github.com/turnstile-mc/turnstile/internal/core/value"

// stringFailed marks a value that is shown without its String methods. A run is shown after its verdict is known, so
// such a method must not cost the reader the run.
const stringFailed = " (a String method does not return)"

// Variables makes a node's variables readable.
func (s *System) Variables(vars value.Value) []value.Shown {
	shown, err := askOnce(s, plainQuestion[[]value.Shown]{"Variables", string(vars), func() []value.Shown {
		return s.ShowVariables(vars, value.WithStringMethods)
	}}, 0)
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
	shown, err := askOnce(s, plainQuestion[value.Shown]{"Message", string(message), func() value.Shown {
		return s.ShowMessage(message, value.WithStringMethods)
	}}, 0)
	if err != nil {
		shown = s.ShowMessage(message, value.Plain)
		shown.Text += stringFailed
	}
	return shown
}
