package checker_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// The executor confirms what the search finds. That is worth nothing if the search can borrow the executor's rules.
func TestTheSearchCannotImportTheExecutor(t *testing.T) {
	const project = "github.com/turnstile-mc/turnstile/"
	for pattern, want := range map[string]bool{"./internal/...": false, ".": true} {
		output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", pattern).Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range []string{project + "internal/run/executor", project + "schedules", "github.com/anishathalye/porcupine", "html/template"} {
			if got := slices.Contains(strings.Fields(string(output)), path); got != want {
				t.Errorf("%s imports %s: %v", pattern, path, got)
			}
		}
	}
}
