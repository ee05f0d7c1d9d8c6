package machine

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// Blame names the variable that did not follow a shift.
func (q *handlerQuestion) Blame(first, expected, got *Answer) (deed, cure string) {
	record := func(answer *Answer) value.Shown {
		return value.Shown{Shape: value.Record, Parts: q.system.ShowVariables(answer.Vars, value.Plain)}
	}
	path, stayed := firstDifference(record(first), record(expected), record(got))
	path = words.Printable(path)
	switch {
	case path == "":
		return "", ""
	case !stayed:
		return fmt.Sprintf("%s (in the variable %s)", answersDifferently, path), compareTimes
	case q.system.RunsInit(q.trigger):
		cure = fmt.Sprintf("Set Spec.Recover to a handler that keeps %s, as stable storage would", path)
	default:
		cure = fmt.Sprintf("Keep %s when you clear the other variables, since a clock never goes back", path)
	}
	return fmt.Sprintf("resets the logical time in the variable %s", path), cure
}

// firstDifference returns the path of the first field in which what a shifted call gave is not what was expected. It also
// reports whether that field is a time which stayed as it was in the first call.
func firstDifference(first, expected, got value.Shown) (path string, stayed bool) {
	if got.Shape != value.Record || len(got.Parts) != len(expected.Parts) {
		return "", got.Text == first.Text
	}
	for i, part := range got.Parts {
		if part.Text == expected.Parts[i].Text {
			continue
		}
		path, stayed = firstDifference(first.Parts[i], expected.Parts[i], part)
		if path == "" {
			return part.Name, stayed
		}
		return part.Name + "." + path, stayed
	}
	return "", false
}
