package shell_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term/shell"
)

func output(t *testing.T, folder, line string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-c", line)
	command.Dir = folder
	printed, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, printed)
	}
	return string(printed)
}

func TestAShellReadsTheWordsBack(t *testing.T) {
	want := []string{"plain/path-1.json", "two words", "it's", "$HOME", "~", "*", `a\b"`, "", "互斥", "a;b"}
	got := strings.Split(output(t, ".", shell.Program{"printf", "%s|"}.Command(want...)), "|")
	if diff := cmp.Diff(append(want, ""), got); diff != "" {
		t.Error(diff)
	}
}

func TestUnderGoRunTheCommandIsGoRun(t *testing.T) {
	for _, c := range []struct{ folder, typed, want string }{
		{".", "go run ./testdata/self", "go run ./testdata/self"},
		{"testdata/self", "go run main.go", "go run ."},
		{"../../limit", "go run ../term/shell/testdata/self", "go run github.com/turnstile-mc/turnstile/cmd/explore/internal/term/shell/testdata/self"},
	} {
		if got := output(t, c.folder, c.typed); got != c.want {
			t.Errorf("%s prints %q, want %q", c.typed, got, c.want)
		}
	}
}
