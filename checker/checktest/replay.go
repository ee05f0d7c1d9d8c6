package checktest

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// Clean fails the test unless the algorithm takes each trace file that the pattern matches to its end, and nothing goes
// wrong: neither the trace's property breaks, nor mutex, nor an invariant.
//
// A trace that the algorithm no longer takes fails it, since that tests nothing, and so does a pattern that
// matches no file. The algorithm need not be the one that made the traces. It gets each trace's parameters, as in
// [schedules.Replay].
func Clean(t testing.TB, algorithm model.Algorithm, pattern string) {
	t.Helper()
	replayAll(t, algorithm, pattern, func(schedules.Trace) schedules.Outcome { return schedules.Clean })
}

// Reproduces is the opposite of [Clean]: each trace must still show its violation or model error.
func Reproduces(t testing.TB, algorithm model.Algorithm, pattern string) {
	t.Helper()
	replayAll(t, algorithm, pattern, func(trace schedules.Trace) schedules.Outcome {
		if trace.Property == property.ModelError {
			return schedules.Failed
		}
		return schedules.Reproduced
	})
}

func replayAll(t testing.TB, algorithm model.Algorithm, pattern string, want func(schedules.Trace) schedules.Outcome) {
	t.Helper()
	refuseBubble(t)
	for _, path := range matching(t, pattern) {
		if complaint := replayFile(algorithm, path, want); complaint != "" {
			t.Error(complaint)
		}
	}
}

// matching ends the test unless some file matches the pattern.
func matching(t testing.TB, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil {
		t.Fatalf("%q: %v", pattern, err)
	}
	if len(paths) == 0 {
		t.Fatalf("no file matches %q, so nothing would be tested: give a pattern from the package's folder, such as testdata/*.json", pattern)
	}
	return paths
}

func replayFile(algorithm model.Algorithm, path string, want func(schedules.Trace) schedules.Outcome) (complaint string) {
	trace, err := schedules.ReadTrace(path)
	if err != nil {
		return words.Printable(err.Error())
	}
	replayed, err := schedules.Replay(algorithm, trace)
	if err != nil {
		return words.Printable(fmt.Sprintf("%s: %v", path, err))
	}
	if len(trace.Steps) == 0 && trace.Property == "" {
		return words.Printable(path + ": the trace is empty, so it tests nothing: save a run that has steps")
	}
	if replayed.Outcome == want(replayed.Trace) {
		return ""
	}
	return words.Printable(fmt.Sprintf("%s on %s: the outcome is %q, not %q: %s",
		path, algorithm.Name(), replayed.Outcome, want(replayed.Trace), replayed.Reason)) + evidence(algorithm, fileOf(trace))
}
