package checktest_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/turnstile-mc/turnstile/checker/checktest"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

func TestRandomShrinksAFailureToASmallScopeAndTrace(t *testing.T) {
	largest := schedules.Scope{Nodes: slow.Cases(3, 6), Requests: slow.Cases(2, 3), Network: schedules.Reorder}
	output := wantFailure(t, func(t testing.TB) { checktest.Random(t, needsFIFO, largest, "mutex") },
		"lamport violates mutex", "node 0 requests", "-rapid.seed=")
	path, trace := savedTrace(t, output)
	wantEqual(t, "nodes", 2, trace.Scope.Nodes)
	for i := range trace.Steps {
		shorter := trace
		shorter.Steps = slices.Delete(slices.Clone(trace.Steps), i, i+1)
		if replayed, err := schedules.Replay(needsFIFO, shorter); err != nil || replayed.Outcome == schedules.Reproduced {
			t.Errorf("step %d can be dropped; error: %v", i+1, err)
		}
	}
	checktest.Reproduces(t, needsFIFO, path)
}

func TestRandomDrawsFaults(t *testing.T) {
	largest := schedules.Scope{Nodes: slow.Cases(2, 4), Lose: 2}
	_, trace := savedTrace(t, wantFailure(t, func(t testing.TB) { checktest.Random(t, sound, largest) }, "violates no-deadlock"))
	wantEqual(t, "a message is lost", true, slices.ContainsFunc(trace.Steps, func(s schedules.Step) bool { return s.Kind == schedules.Lose }))
}

func TestRandomPassesASoundAlgorithmInAnyKindOfScope(t *testing.T) {
	for _, largest := range []schedules.Scope{
		{PerNode: []int{2, 0, 1}}, {Topology: "0-1,1-2,0-2"}, {Requests: schedules.Unbounded, MaxClock: 4},
	} {
		checktest.Random(t, sound, largest)
	}
	checktest.Random(t, needsFIFO, reordering, "no-deadlock")
}

func TestRandomStillRunsInATestThatHasFailed(t *testing.T) {
	output := wantFailure(t, func(t testing.TB) {
		t.Error("an earlier failure")
		checktest.Random(t, sound, pair)
	}, "passed 100 tests")
	if strings.Contains(output, "violates") {
		t.Errorf("the algorithm is blamed:\n%s", output)
	}
}

func TestRandomLeavesStatesToReachToHolds(t *testing.T) {
	algorithm := withUnreachableState()
	checktest.Random(t, algorithm, pair)
	wantFailure(t, func(t testing.TB) { checktest.Random(t, algorithm, pair, "both-inside") }, "use Holds")
}

// Rapid stops early if a few more runs would pass the deadline. The test runs itself again under a short one, with a
// first run that takes more than a fifth of it.
func TestRandomKeepsTheTestsDeadline(t *testing.T) {
	slow.Skip(t, "it waits for two seconds")
	const again = "TURNSTILE_TEST_UNDER_A_DEADLINE"
	if os.Getenv(again) != "" {
		pause := sync.OnceFunc(func() { time.Sleep(2 * time.Second) })
		checktest.Random(t, toy.Define(toy.Spec{Request: func(n model.Node, s toy.Vars) (toy.Vars, toy.Effects) {
			pause()
			return toy.Enter(n, s)
		}}), toy.Soloist)
		return
	}
	t.Setenv(again, "yes")
	output, err := exec.Command(os.Args[0], "-test.run", t.Name(), "-test.v", "-test.timeout", "10s").CombinedOutput()
	if err != nil || !strings.Contains(string(output), "passed 1 tests") {
		t.Errorf("%v:\n%s", err, output)
	}
}

func TestRandomDrawsTicksAndPausesForAnAlgorithmWithAServer(t *testing.T) {
	lease := toy.BuiltIn(t, "lease")
	checktest.Random(t, lease, schedules.Scope{Nodes: slow.Cases(3, 4), Restart: 1, Cancel: 1})
	paused := func(t testing.TB) { checktest.Random(t, lease, schedules.Scope{Requests: slow.Cases(2, 3), Pause: 3}) }
	path, _ := savedTrace(t, wantFailure(t, paused, "violates mutex", "pauses"))
	checktest.Reproduces(t, lease, path)
}

func TestRandomJudgesAvailabilityAndHandover(t *testing.T) {
	wantFailure(t, func(t testing.TB) {
		checktest.Random(t, toy.Define(toy.TryLock(toy.Never)), schedules.Scope{Requests: 2})
	}, "violates availability")
	wantFailure(t, func(t testing.TB) {
		checktest.Random(t, permission, schedules.Scope{Nodes: 2, MaxDelay: 1, MaxIdle: 1})
	}, "violates handover")
}
