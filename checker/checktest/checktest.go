// Package checktest makes one-line tests of an algorithm.
//
// A failure prints the run that caused it, and saves its trace and page in a new folder under the system's temporary
// one, where they outlive the test. Copy the trace into testdata to keep it as a regression test for [Clean].
package checktest

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// Holds fails the test unless the named properties, or else all that apply, hold in every run of the scope. An
// inconclusive search fails it too, unless it is for availability and that was not named, and so does a model error.
//
// A scope with no size stands for the ladder of small ones, as in [checker.Config]. A rung that the ladder gives up on is
// only logged, so give a size to insist on one.
func Holds(t testing.TB, algorithm model.Algorithm, scope schedules.Scope, properties ...string) checker.Report {
	t.Helper()
	report := check(t, algorithm, scope, properties)
	for _, result := range report.Properties {
		switch result.Verdict {
		case checker.Holds, checker.NotApplicable:
			for _, note := range result.Notes {
				t.Log(words.Printable(result.Name + ": " + note))
			}
			for _, rung := range result.Unfinished {
				t.Log(words.Printable(fmt.Sprintf("%s: The ladder gave up on %v. %s", result.Name, rung.Scope, rung.Reason)))
			}
		case checker.Violated:
			complaint := words.Printable(fmt.Sprintf("%s violates %s: %s", algorithm.Name(), result.Name, result.Reason))
			if result.Counterexample != nil {
				complaint += evidence(algorithm, fileOf(result.Counterexample.Trace))
			}
			t.Error(complaint)
		case checker.Inconclusive:
			if len(properties) == 0 && result.Name == "availability" {
				t.Log(words.Printable(fmt.Sprintf("%s is %s: %s Name it to insist on a verdict.", result.Name, result.Verdict, result.Reason)))
				continue
			}
			complaint := words.Printable(fmt.Sprintf("%s is not shown to keep %s, as the search is %s: %s",
				algorithm.Name(), result.Name, result.Verdict, result.Reason))
			if result.Counterexample != nil {
				complaint += evidence(algorithm, fileOf(result.Counterexample.Trace))
			}
			t.Error(complaint)
		}
	}
	return report
}

// Violates ends the test as failed unless some run of the scope breaks the property. A test can pin the length of that
// run through the result's Counterexample.
func Violates(t testing.TB, algorithm model.Algorithm, scope schedules.Scope, property string) checker.Result {
	t.Helper()
	result := check(t, algorithm, scope, []string{property}).Properties[0]
	if result.Verdict == checker.Holds {
		t.Fatal(words.Printable(fmt.Sprintf("%s was to violate %s, but it holds in %s", algorithm.Name(), result.Name, words.List(result.Scopes))))
	} else if result.Verdict != checker.Violated {
		t.Fatal(words.Printable(fmt.Sprintf("%s was to violate %s, but the search is %s: %s", algorithm.Name(), result.Name, result.Verdict, result.Reason)))
	}
	return result
}

// check ends the test on bad input or a model error.
func check(t testing.TB, algorithm model.Algorithm, scope schedules.Scope, properties []string) checker.Report {
	t.Helper()
	refuseBubble(t)
	ctx, cancel := inTime(t)
	defer cancel()
	report, err := checker.Check(ctx, algorithm, checker.Config{Scope: scope, Properties: properties})
	if err != nil {
		t.Fatal(words.Printable(err.Error()))
	}
	if failure := report.ModelError; failure != nil {
		t.Fatal(modelError(algorithm, &failure.ModelError, fileOf(failure.Trace)))
	}
	for _, note := range report.Notes {
		t.Log(words.Printable(note))
	}
	return report
}

// inTime ends a search a little before go test's -timeout, so that the test says what was left open and does not panic.
func inTime(t testing.TB) (context.Context, context.CancelFunc) {
	if timed, ok := t.(interface{ Deadline() (time.Time, bool) }); ok {
		if deadline, set := timed.Deadline(); set {
			return context.WithTimeout(t.Context(), time.Until(deadline)*9/10)
		}
	}
	return context.WithCancel(t.Context())
}
