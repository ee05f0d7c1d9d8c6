package docs_test

import (
	"os"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/checker/checktest"
	"github.com/turnstile-mc/turnstile/schedules"
)

// The searches for these runs take seconds each, so only -update makes them, and only where a trace has been deleted.
func TestRedlockPicturesAreWhatTheProgramDraws(t *testing.T) {
	for fault, want := range map[string]struct {
		scope schedules.Scope
		steps int
	}{
		"restart":    {schedules.Scope{Nodes: 5, Restart: 1}, 11},
		"clock-jump": {schedules.Scope{Nodes: 5, ClockJump: 1}, 13},
		"pause":      {schedules.Scope{Nodes: 5, Pause: 1}, 14},
	} {
		path := kept + "redlock-" + fault + ".json"
		image := "images/redlock-" + fault + ".svg"
		if _, err := os.Stat(path); *update && err != nil {
			must(t, schedules.WriteTrace(path, checktest.Violates(t, builtIn(t, "redlock"), want.scope, "mutex").Counterexample.Trace))
		}
		algorithm, trace := open(t, path)
		checktest.Reproduces(t, algorithm, path)
		equal(t, path+"'s steps", len(trace.Steps), want.steps)
		var picture strings.Builder
		must(t, schedules.Show(&picture, algorithm, trace, schedules.ShowOptions{Format: schedules.SVG}))
		if *update {
			must(t, os.WriteFile(image, []byte(picture.String()), 0o666))
		}
		equal(t, image+" is stale: run go test ./docs -run Picture -update, and look at it", read(t, image), picture.String())
	}
}
