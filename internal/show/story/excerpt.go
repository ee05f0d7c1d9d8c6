package story

import (
	"slices"
	"unicode/utf8"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A value may grow with the run, and is mentioned in many steps. So that the output stays linear in the steps, a step
// shows at most this many bytes of one value.
const (
	longestValue = 240
	leadIn       = 40 // bytes before the first difference between two long values
)

// excerpt returns text if it is short, and otherwise the part of it that starts at the given byte.
func excerpt(text string, from int) string {
	if len(text) <= longestValue {
		return text
	}
	letterAt := func(at int) int {
		for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
			at--
		}
		return at
	}
	from, to := letterAt(from), letterAt(min(from+longestValue, len(text)))
	part := text[from:to]
	if from > 0 {
		part = "…" + part
	}
	if to < len(text) {
		part += "…"
	}
	return part
}

// A Change is a variable that is new, or has a new value. Long values are cut down to where they first differ.
type Change struct {
	Name string
	Was  string // empty for a new variable
	Now  string
}

// Changes compares a node's variables before and after a step.
func Changes(before, after []value.Shown) (changes []Change) {
	for _, now := range after {
		was := ""
		if at := slices.IndexFunc(before, func(v value.Shown) bool { return v.Name == now.Name }); at >= 0 {
			was = before[at].Text
			if was == now.Text {
				continue
			}
		}
		common := 0
		for common < min(len(was), len(now.Text)) && was[common] == now.Text[common] {
			common++
		}
		from := max(common-leadIn, 0)
		changes = append(changes, Change{now.Name, excerpt(was, from), excerpt(now.Text, from)})
	}
	return changes
}
