package checktest

import (
	"fmt"
	"testing"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/internal/report/against"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// NoWorse fails the test if the variant violates a property in a scope in which its base keeps it. It compares the
// named properties, or else all that either algorithm promises. A fault that the base has too is only logged. A
// property that cannot be compared fails the test, and so does a model error. It logs the message cost of both.
func NoWorse(t testing.TB, variant, base model.Algorithm, scope schedules.Scope, properties ...string) {
	t.Helper()
	refuseBubble(t)
	ctx, cancel := inTime(t)
	defer cancel()
	config := checker.Config{Scope: scope, Properties: properties}
	result, err := against.Check(ctx, variant, base, config)
	if err != nil {
		t.Fatal(words.Printable(err.Error()))
	}
	if failure := result.ModelError; failure != nil {
		t.Fatal(modelError(variant, &schedules.ModelError{Reason: failure.Reason, Diff: failure.Diff}, fileOf(failure.Trace)))
	}
	for _, p := range result.Properties {
		line := fmt.Sprintf("%s against %s: %s is %s", machine.Of(variant).Label(), machine.Of(base).Label(), p.Name, p.Change)
		if p.ChangeReason != "" {
			line += ": " + p.ChangeReason
		}
		line = words.Printable(line)
		switch p.Change {
		case report.Same, report.Mended:
			t.Log(line)
		case report.Broken, report.Undecided:
			if p.Run != nil && p.Departure != nil {
				line += "\n" + words.Printable(p.Departure.Reason)
			}
			if p.Run != nil {
				line += evidence(variant, fileOf(p.Trace))
			}
			t.Error(line)
		}
	}
	for _, warning := range result.Warnings {
		t.Log(words.Printable(warning))
	}
	result.AddCost(ctx, variant, base, config)
	if result.Cost != nil {
		t.Log(result.Cost.String())
	}
}
