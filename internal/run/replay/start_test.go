package replay_test

import (
	"path/filepath"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/schedules"
)

func TestATraceBringsItsParametersUnlessTheCallerHasSetThem(t *testing.T) {
	trace, err := schedules.ReadTrace("../../../testdata/traces/format-3/parameters.json")
	if err != nil {
		t.Fatal(err)
	}
	lease := toy.BuiltIn(t, "lease")
	replayed := toy.Replay(t, lease, trace)
	toy.WantEqual(t, "outcome", schedules.Reproduced, replayed.Outcome)
	toy.WantEqual(t, "parameters", map[string]string{"lease": "2"}, replayed.Trace.Parameters)

	cured, err := lease.With(map[string]string{"expiry": "3"})
	if err != nil {
		t.Fatal(err)
	}
	toy.WantEqual(t, "outcome with a margin", schedules.Diverged, toy.Replay(t, cured, trace).Outcome)
	saved, err := schedules.Save(t.TempDir(), cured, trace)
	if err != nil {
		t.Fatal(err)
	}
	toy.WantText(t, filepath.Base(saved.Trace), "lease-expiry_3-lease_2-mutex")

	longer, err := lease.With(map[string]string{"lease": "5"})
	if err != nil {
		t.Fatal(err)
	}
	toy.WantEqual(t, "the caller's value", "5", toy.Replay(t, longer, trace).Trace.Parameters["lease"])

	// Another algorithm may lack a parameter, but the trace's own may not.
	trace.Parameters["leash"] = "2"
	toy.Replay(t, toy.BuiltIn(t, "central"), trace)
	_, err = schedules.Replay(lease, trace)
	toy.WantError(t, err, `no parameter "leash"`)
}

func TestAnEmptyTraceSaysSo(t *testing.T) {
	for _, property := range []string{"", "mutex", "no-deadlock", "model-error"} {
		replayed := toy.Replay(t, toy.BuiltIn(t, "central"), schedules.Trace{Property: property})
		toy.WantEqual(t, "outcome", schedules.Clean, replayed.Outcome)
		toy.WantText(t, replayed.Reason, "the trace is empty")
	}
}
