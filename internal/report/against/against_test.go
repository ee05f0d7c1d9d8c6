package against_test

import (
	"regexp"
	"testing"

	"github.com/turnstile-mc/turnstile/algos/lease"
	ra "github.com/turnstile-mc/turnstile/algos/ricartagrawala"
	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/internal/report/against"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

type effects = model.Effects[ra.Message]

var sound = model.Define("sound", ra.Spec())

// hasty enters on its own request, from the given number of nodes up.
func hasty(nodes int) model.Algorithm {
	spec := ra.Spec()
	spec.Request = func(n model.Node, s ra.State) (ra.State, effects) {
		s, out := ra.Spec().Request(n, s)
		if n.Topology().Size() >= nodes {
			out.Enter()
		}
		return s, out
	}
	return model.Define("hasty", spec)
}

// tallying is sound, but counts its exits, so no search with unbounded requests ends.
func tallying() model.Algorithm {
	spec := model.Extend[int](ra.Spec())
	exit := spec.Exit
	spec.Exit = func(n model.Node, s model.Extended[ra.State, int]) (model.Extended[ra.State, int], effects) {
		s.Extra++
		return exit(n, s)
	}
	return model.Define("tallying", spec)
}

func compare(t *testing.T, variant, base model.Algorithm, config checker.Config) against.Result {
	t.Helper()
	config.RungStates = 2500
	result, err := against.Check(t.Context(), variant, base, config)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func mustMatch(t *testing.T, got, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(got) {
		t.Errorf("got %q, want a match of %q", got, pattern)
	}
}

func TestOnTheLadderVerdictsAreComparedInOneScope(t *testing.T) {
	// A proof by pairs would settle the rungs that are to be given up.
	searches := checker.Config{Properties: []string{"mutex"}, Full: true}
	for _, c := range []struct {
		variant, base model.Algorithm
		want          string
	}{
		{sound, sound, "^same $"},
		{hasty(3), sound, "^broken .*3 nodes × 1 request"},
		{sound, hasty(3), "^mended .*3 nodes × 1 request"},
		{hasty(2), hasty(3), "^broken .*2 nodes × 1 request"},
		{hasty(3), hasty(2), "^same the base violates it too"},
		{hasty(4), sound, "^undecided the base was not searched to the end with 4 nodes"},
		{sound, hasty(4), "^undecided the variant was not searched to the end with 4 nodes"},
		{tallying(), sound, "^undecided .*unbounded.*given up"},
	} {
		p := compare(t, c.variant, c.base, searches).Properties[0]
		mustMatch(t, string(p.Change)+" "+p.ChangeReason, c.want)
	}
}

func TestAVariantCannotHideAFaultByDroppingAPromise(t *testing.T) {
	spec := ra.Spec()
	spec.Promises, spec.Ticket = []string{"mutex"}, nil
	spec.Exit = func(_ model.Node, s ra.State) (_ ra.State, out effects) { return s, out }
	result := compare(t, model.Define("quiet", spec), sound, checker.Config{Scope: schedules.Scope{Nodes: 2}})
	for name, want := range map[string]report.Change{"mutex": report.Same, "no-deadlock": report.Broken, "timestamp-order": report.Undecided} {
		if got := result.Property(name).Change; got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestTheDepartureNamesTheFirstDeedAndTheFirstVariableThatDiffer(t *testing.T) {
	deaf := ra.Spec()
	deaf.Receive = func(n model.Node, s ra.State, from model.NodeID, m ra.Message) (ra.State, effects) {
		after, out := ra.Spec().Receive(n, s, from, m)
		after.Clock = s.Clock
		return after, out
	}
	pair := checker.Config{Scope: schedules.Scope{Nodes: 2, Network: schedules.Reorder}, Properties: []string{"mutex"}}
	departure := compare(t, model.Define("deaf", model.ExtendMessages(deaf)), sound, pair).Properties[0].Departure
	mustMatch(t, departure.Reason, `in step [34]\. There node 0 sends REQUEST\(1\) to 1; in sound it sends REQUEST\(2\) to 1\. .* step 2: node 0's Clock is 0, and in the base 1`)
	if same := compare(t, hasty(2), hasty(2), pair).Properties[0].Departure; same.Step != -1 {
		t.Errorf("an algorithm leaves itself: %+v", same)
	}

	// To stop a timer that is not running is no deed.
	fussy := lease.Spec()
	fussy.Request = func(n model.Node, s lease.State) (lease.State, model.Effects[lease.Message]) {
		s, out := lease.Spec().Request(n, s)
		out.StopTimer("none")
		out.SetTimer(lease.LeaseTimer, int(n.ID())*int(n.ID()))
		return s, out
	}
	pair.Scope.Nodes = 3
	departure = compare(t, model.Define("fussy", fussy), model.Define("lease", lease.Spec()), pair).Properties[0].Departure
	mustMatch(t, departure.Reason, `node 2 sends ACQUIRE\(1\) to 0 and sets timer lease to 4 ticks; in lease .* to 1 tick\.$`)
}

func TestCostsLeaveOutFaultsAndUnboundedRequests(t *testing.T) {
	result := against.Result{Check: new(report.Check)}
	result.AddCost(t.Context(), tallying(), sound, checker.Config{Scope: schedules.Scope{Nodes: 2, Requests: schedules.Unbounded, Lose: 1}})
	mustMatch(t, result.Cost.String(), "2 nodes × 1 request, fifo: 2 for the variant, and 2 for the base")
}
