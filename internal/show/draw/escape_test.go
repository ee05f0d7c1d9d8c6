package draw_test

import (
	"strings"
	"testing"
	"unicode"

	"github.com/turnstile-mc/turnstile/internal/testkit/samples"
	"github.com/turnstile-mc/turnstile/schedules"
)

// containsAll checks that text has the author's words in each of their roles. It overlooks spaces, where lines wrap.
func containsAll(t *testing.T, text, words string, roles ...string) {
	t.Helper()
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	for _, role := range roles {
		if !strings.Contains(squeeze(text), squeeze(role+words)) {
			t.Errorf("%q is missing from:\n%.3000s", role+" "+words, text)
		}
	}
}

var everyRole = []string{"algorithm", "action", "invariant", "complaint", "message", "Note备注 = variable"}

// The page is tested in a browser.
func TestAnAuthorsTextStaysText(t *testing.T) {
	run := sample(samples.AwkwardRun())
	containsAll(t, run.show(t, schedules.Text), samples.AwkwardShown, everyRole...)
	containsAll(t, strings.Join(run.picture(t).texts(), "\n"), samples.AwkwardShown, everyRole...)

	file := run.itf(t)
	equal(t, "source", file.Meta.Source, "algorithm "+samples.Awkward)
	equal(t, "property", file.Meta.Property, "invariant "+samples.Awkward)
	containsAll(t, file.history(t, "nodes")[4], samples.Awkward, "Note备注: variable")
	containsAll(t, file.history(t, "links")[0], samples.Awkward, "message", "self")
	containsAll(t, file.States[4]["#meta"].(map[string]any)["step"].(string), samples.Awkward, "action")

	for _, format := range []schedules.Format{schedules.Text, schedules.SVG, schedules.HTML, schedules.ITF} {
		if strings.ContainsFunc(run.show(t, format), func(r rune) bool { return unicode.IsControl(r) && r != '\n' }) {
			t.Errorf("%s has a control character, which would reach the terminal", format)
		}
	}
}
