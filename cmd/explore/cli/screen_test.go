package cli_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
)

// TestTheFirstScreenIsShort runs each command as the README does, whose name for the program is the longest.
func TestTheFirstScreenIsShort(t *testing.T) {
	const widest = 120
	for _, c := range []struct {
		command string
		lines   int
		quick   bool
	}{
		{"check lamport --network reorder", 70, false},
		{"check lamport", 24, false},
		{"check lease", 24, false},
		{"check lamport --nodes 2 --network reorder", 40, true},
		{"tolerance lease --nodes 3", 30, true},
		{"compare lamport lease --nodes 3 --network fifo", 24, false},
		{"sweep lease --set expiry=1..4 --clock-jump 1", 24, true},
	} {
		t.Run(c.command, func(t *testing.T) {
			if !c.quick {
				slow.Skip(t, "it makes long searches")
			}
			t.Parallel()
			command := exec.CommandContext(t.Context(), longName, strings.Fields(c.command)...)
			command.Dir = t.TempDir()
			output, err := command.Output()
			if status := command.ProcessState.ExitCode(); status != 0 && status != 1 {
				t.Fatal(err)
			}
			lines := slices.Collect(strings.Lines(string(output)))
			tooWide := func(line string) bool { return utf8.RuneCountInString(line)-1 > widest }
			if len(lines) > c.lines || slices.ContainsFunc(lines, tooWide) {
				t.Errorf("want at most %d lines of %d columns, and got %d:\n%s", c.lines, widest, len(lines), output)
			}
		})
	}
}
