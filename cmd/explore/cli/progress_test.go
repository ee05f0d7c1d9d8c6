package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/schedules"
)

// written returns what a function writes to a console that is no terminal.
func written(t *testing.T, write func(*term.Console)) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "console"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	write(term.Open(file))
	content, err := os.ReadFile(file.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestOnlyALongSearchAnnouncesEachVerdictOnce(t *testing.T) {
	decided := []checker.Result{
		{Name: "mutex", Verdict: checker.Holds}, {Name: "timestamp-order", Verdict: checker.NotApplicable}, {Name: "no-deadlock", Verdict: checker.Violated},
	}
	got := written(t, func(stderr *term.Console) {
		see := watch(stderr, true)
		see(checker.Progress{Scope: schedules.Scope{Nodes: 2}, Elapsed: time.Millisecond, Decided: decided})
		see(checker.Progress{Scope: schedules.Scope{Nodes: 5}, Elapsed: time.Minute, Decided: decided[:2]})
		see(checker.Progress{Scope: schedules.Scope{Nodes: 5}, Phase: "the next", Decided: decided})
	})
	want := "mutex: holds (5 nodes × 1 request, fifo); the search goes on\n" +
		"no-deadlock: violated (5 nodes × 1 request, fifo); the search goes on\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestABugOfOursHasItsOwnStatus(t *testing.T) {
	got := written(t, func(console *term.Console) {
		a := app{stdout: console, stderr: console}
		if status := a.conclude(fmt.Errorf("two judges disagree: %w", schedules.ErrBug)); status != 5 {
			t.Errorf("status %d, want 5", status)
		}
	})
	if diff := cmp.Diff("explore: two judges disagree: "+schedules.ErrBug.Error()+"\n", got); diff != "" {
		t.Error(diff)
	}
}
