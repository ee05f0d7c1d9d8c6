package checker_test

import (
	"runtime/debug"
	"testing"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/testkit/seeded"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// thorough is the number of random cases that it takes to meet every kind that a test requires.
const thorough = 500

// TestMain seeds rapid, and has it draw a thorough number of cases in CI and fewer elsewhere. The command line can still
// choose another seed, or another number.
func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // Thousands of tiny searches would otherwise spend much of their time collecting.
	seeded.Run(m, quickOr(thorough/10, thorough))
}

// quickOr returns the first of two sizes for a test, or in CI the second.
func quickOr[T any](quick, inCI T) T {
	if slow.Wanted() {
		return inCI
	}
	return quick
}

func builtIn(t testing.TB, name string) model.Algorithm {
	t.Helper()
	algorithm, ok := algos.Lookup(name)
	if !ok {
		t.Fatalf("no built-in algorithm is called %s", name)
	}
	return algorithm
}

func check(t testing.TB, algorithm model.Algorithm, config checker.Config) checker.Report {
	t.Helper()
	report, err := checker.Check(t.Context(), algorithm, config)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func checkScope(t testing.TB, algorithm model.Algorithm, scope schedules.Scope, properties ...string) checker.Report {
	t.Helper()
	return check(t, algorithm, checker.Config{Scope: scope, Properties: properties})
}
