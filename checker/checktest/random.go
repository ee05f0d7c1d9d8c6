package checktest

import (
	"cmp"
	"context"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/run/simulate"
	"github.com/turnstile-mc/turnstile/internal/show/tell"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// Random is a property test. With pgregory.net/rapid it draws scopes up to the given one, and a schedule in each. It
// ends the test as failed if one breaks a named property, or else any that applies, or is a model error. The failure is
// shrunk to a small scope and a trace from which no step can be dropped. To pass is no proof.
//
// Rapid's flags apply, such as -rapid.checks and -rapid.seed.
func Random(t testing.TB, algorithm model.Algorithm, largest schedules.Scope, properties ...string) {
	t.Helper()
	refuseBubble(t)
	d, err := newDrawer(algorithm, largest, properties)
	if err != nil {
		t.Fatal(words.Printable(err.Error()))
	}
	var smallest *drawn
	runs := rapid.Custom(d.draw)
	// Rapid ends a test that fails, so the run is told on the way out.
	defer func() {
		if smallest != nil {
			t.Error(explain(t, algorithm, *smallest))
		}
	}()
	// Rapid reads the deadline only from a *testing.T, so it gets the test itself where it can.
	test := t
	if t.Failed() {
		test = &unfailed{t}
	}
	rapid.Check(test, func(t *rapid.T) {
		run := runs.Draw(t, "run")
		if run.Property != "" {
			smallest = &run // Rapid ends with the smallest.
			t.Fatal("the run shows " + words.Printable(run.Property))
		}
	})
	if smallest != nil {
		t.FailNow()
	}
}

// unfailed hides an earlier failure from rapid, which refuses a test that has one.
type unfailed struct{ testing.TB }

func (*unfailed) Failed() bool { return false }

func explain(t testing.TB, algorithm model.Algorithm, run drawn) string {
	ctx, cancel := inTime(t)
	defer cancel()
	definition := machine.Of(algorithm)
	// An impure algorithm may not take the run again, which leaves it as it was drawn.
	shrunk, err := simulate.Shrink(ctx, definition, run.Trace)
	if err == nil {
		run.Trace = tell.Annotate(definition, shrunk)
	}
	played, err := replay.Play(context.Background(), definition, run.Trace)
	if err != nil {
		return words.Printable(err.Error())
	}
	if failure := cmp.Or(played.Run.Failure, run.failure); failure != nil {
		return modelError(algorithm, &schedules.ModelError{Reason: failure.Reason, Diff: failure.Diff}, run.Trace)
	}
	return words.Printable(fmt.Sprintf("%s violates %s: %s", algorithm.Name(), run.Property, played.Reason)) + evidence(algorithm, run.Trace)
}

// A drawer draws runs of one algorithm.
type drawer struct {
	algorithm  *machine.Definition
	largest    scope.Scope
	properties []property.Property
}

func newDrawer(algorithm model.Algorithm, largest schedules.Scope, asked []string) (*drawer, error) {
	largest, err := largest.Resolve(algorithm)
	if err != nil {
		return nil, err
	}
	d := &drawer{algorithm: machine.Of(algorithm), largest: scope.Scope(largest)}
	properties, err := property.Select(d.algorithm, asked, d.largest)
	if err != nil {
		return nil, err
	}
	for _, p := range properties {
		toReach := p.Kind == property.Reachable
		if toReach && len(asked) > 0 {
			return nil, fmt.Errorf("no single run can break %s, which is a state to reach: use Holds", p.Name)
		}
		if !toReach && p.Inapplicable(d.algorithm, d.largest) == "" {
			d.properties = append(d.properties, p)
		}
	}
	return d, nil
}
