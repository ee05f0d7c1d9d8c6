package algos_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/checker/checktest"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// pictured has the runs of redlock that its page draws, by the flags that find them.
var pictured = map[string]string{
	"--restart 1":    "../testdata/traces/redlock-restart.json",
	"--clock-jump 1": "../testdata/traces/redlock-clock-jump.json",
	"--pause 1":      "../testdata/traces/redlock-pause.json",
}

func TestExploreGivesWhatEachLockToleratesInTheManual(t *testing.T) {
	header, rows := table(t, "../docs/redlock.md", "What each lock tolerates")
	const firstLock = 2
	for column := firstLock; column < len(header); column++ {
		t.Run(header[column], func(t *testing.T) {
			name, settings, _ := strings.Cut(header[column], " ")
			if name != "lease" {
				slow.Skip(t, "its scopes are large")
			}
			for _, row := range rows {
				flags := row[1]
				c := claim{scope: schedules.Scope{Requests: 1}, settings: map[string]string{}}
				c.readFlags(t, settings)
				c.readFlags(t, flags)
				algorithm := with(t, builtIn(t, name), c.settings)
				run := verifyTolerance(t, algorithm, c.scope, row[column])
				if name == "redlock" && pictured[flags] != "" {
					expectSavedAs(t, pictured[flags], run)
				}
			}
		})
	}
}

// verifyTolerance returns the steps by which two clients get in, if the cell says that they do.
func verifyTolerance(t *testing.T, algorithm model.Algorithm, scope schedules.Scope, cell string) []schedules.Step {
	t.Helper()
	if algorithm.Name() == "lease" || algorithm.Name() == "session-queue" {
		checktest.Holds(t, algorithm, scope, "fencing")
	}
	switch cell {
	case "fine":
		checktest.Holds(t, algorithm, scope, "mutex", "availability")
	case "shut":
		checktest.Holds(t, algorithm, scope, "mutex")
		checktest.Violates(t, algorithm, scope, "availability")
	case "**two in**":
		return checktest.Violates(t, algorithm, scope, "mutex").Counterexample.Trace.Steps
	default:
		t.Errorf("%q is no verdict", cell)
	}
	return nil
}

// The page names the server that the picture shows, so the picture must be of the run that a reader's own check prints.
func expectSavedAs(t *testing.T, path string, found []schedules.Step) {
	t.Helper()
	saved, err := schedules.ReadTrace(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(saved.Steps, found); diff != "" {
		t.Errorf("%s is not what check finds. Delete it, run go test ./docs -update, and reread redlock.md:\n%s", path, diff)
	}
}

// To search for this run takes a quarter of a minute.
func TestOneValueForSeveralTriesBreaksRedlock(t *testing.T) {
	checktest.Reproduces(t, builtIn(t, "redlock"), "testdata/redlock-two-tries.json")
}
