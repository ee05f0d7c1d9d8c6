package draw_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
	"github.com/turnstile-mc/turnstile/internal/show/draw"
	"github.com/turnstile-mc/turnstile/internal/show/story"
	"github.com/turnstile-mc/turnstile/internal/show/tell"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
)

// written reads steps such as "request 0, deliver 0 1, timeout 0 expiry, crash 1 unsent, tick". A step that names a link
// is about its oldest message, or with "newest" after it, its newest.
func written(t *testing.T, algorithm string, within scope.Scope, property, steps string) *story.Story {
	t.Helper()
	return writtenFor(t, toy.BuiltIn(t, algorithm), within, property, steps)
}

func writtenFor(t *testing.T, algorithm model.Algorithm, within scope.Scope, property, steps string) *story.Story {
	t.Helper()
	definition := machine.Of(algorithm)
	run, err := executor.Start(definition, within, machine.NoRepeat)
	must(t, err)
	if watched, err := run.Property(property); err == nil { // A model error is no property.
		run.Watch(watched)
	}
	for text := range strings.SplitSeq(steps, ",") {
		parts := append(strings.Fields(text), "", "")
		step := scope.Step{Kind: scope.Kind(parts[0]), LosesSent: parts[2] == "unsent"}
		step.Node, _ = strconv.Atoi(parts[1])
		if step.About().Fires {
			step.Timer = strings.TrimSpace(strings.Join(parts[2:], " "))
		}
		if step.About().Message {
			to, _ := strconv.Atoi(parts[2])
			onLink := run.Envelopes(executor.Link{From: step.Node, To: to})
			if len(onLink) == 0 {
				t.Fatalf("step %d (%s): the link is empty", run.Len()+1, text)
			}
			if parts[3] == "newest" {
				onLink = onLink[len(onLink)-1:]
			}
			step = onLink[0].Step(step.Kind)
		}
		if err := run.Take(step); run.Failure == nil {
			must(t, err)
		}
	}
	played, err := replay.Play(t.Context(), definition, tracefile.Trace{Scope: within, Property: property, Steps: run.Steps()})
	must(t, err)
	told := tell.Explain(played)
	if !told.Violated {
		t.Fatalf("the run breaks nothing: %s %s", told.Headline, told.Why)
	}
	return told
}

const (
	forgetsItsReply = "request 1, deliver 1 0, deliver 0 1, restart 0, deliver 1 2, request 0, deliver 0 1, deliver 1 0, deliver 2 1, deliver 0 2, deliver 2 0"

	leaseHeld   = "request 1, deliver 1 0, deliver 0 1, "
	leaseTaken  = "request 2, deliver 2 0, deliver 0 2"
	redlockHeld = "request 3, deliver 3 0, deliver 0 3, deliver 3 1, deliver 1 3, "
	redlockLost = "request 4, deliver 4 2, deliver 2 4, deliver 4 1, deliver 1 4"
)

// blames is the step that each explanation must blame, and words that its gist must have.
var blames = []struct {
	algorithm, property string
	within              scope.Scope
	steps               string
	blamed              []int
	says                string
}{
	{"ricart-agrawala", "no-deadlock", scope.Scope{Nodes: 2, Lose: 1}, "request 0, lose 0 1",
		[]int{2}, "REQUEST(1) from node 0 to node 1 was lost in step 2."},
	{"central", "no-deadlock", scope.Scope{Nodes: 3, Lose: 1}, "request 1, deliver 1 0, deliver 0 1, exit 1, lose 1 0, request 2, deliver 2 0",
		[]int{5}, "from node 1 to node 0 was lost in step 5."},
	// Either loss alone is enough, so only a run without both goes well.
	{"ricart-agrawala", "no-deadlock", scope.Scope{Nodes: 3, Lose: 2}, "request 0, lose 0 1, lose 0 2",
		[]int{2, 3}, "to node 1 was lost in step 2. REQUEST(1) from node 0 to node 2 was lost in step 3. Had the messages of steps 2 and 3 not been lost"},
	{"central", "mutex", scope.Scope{Nodes: 3, Duplicate: 1}, "request 1, deliver 1 0, duplicate 0 1, deliver 0 1",
		[]int{3}, "GRANT(1) from node 0 to node 1 arrived in step 3, and again in step 4."},
	{"raymond", "one-token", scope.Scope{Nodes: 2, Duplicate: 1}, "request 1, deliver 1 0, duplicate 0 1",
		[]int{3}, "TOKEN from node 0 to node 1 was duplicated in step 3."},

	{"election", "no-deadlock", scope.Scope{Nodes: 3, Crash: 1}, "request 0, crash 1",
		[]int{2}, "Node 1 crashed in step 2: BALLOT(none) from node 0 vanished on the way to it. Node 0 needs a ballot in its own name; none is on its way."},
	{"election", "no-deadlock", scope.Scope{Nodes: 3, Crash: 1}, "request 1, crash 0 unsent",
		[]int{2}, "its BALLOT(none) to 1 had not left it, and never arrived"},
	{"central", "no-deadlock", scope.Scope{Nodes: 3, Crash: 1}, "crash 0, request 1",
		[]int{1}, "Node 0 crashed in step 1: it never got REQUEST(1) from node 1 (sent in step 2)."},
	{"suzuki-kasami", "no-deadlock", scope.Scope{Nodes: 2, Crash: 1}, "request 0, crash 0, request 1",
		[]int{2}, "Node 0 crashed in step 2, while it was inside: that erased its "},
	{"failover", "mutex", scope.Scope{Nodes: 4, Crash: 1}, "request 2, deliver 2 0, deliver 0 2, crash 0 unsent, deliver 0 1, deliver 0 3, request 3, deliver 3 1, deliver 1 3",
		[]int{4}, "its COPY(client 2, attempt 1) to 1 had not left it, and never arrived;"},
	{"lease", "availability", scope.Scope{Nodes: 3, Crash: 1}, "crash 0",
		[]int{1}, "Without step 1, in which server 0 crashes, every client would still have had a way in."},
	// The crash of a node that nobody needs is not the cause.
	{"central", "no-deadlock", scope.Scope{Nodes: 3, Crash: 1, Lose: 1}, "request 1, crash 2, lose 1 0",
		[]int{3}, "REQUEST(1) from node 1 to node 0 was lost in step 3."},

	{"ricart-agrawala", "no-deadlock", scope.Scope{Nodes: 2, Restart: 1}, "request 0, deliver 0 1, deliver 1 0, request 1, deliver 1 0, restart 0",
		[]int{6}, "Deferred = {1}. Node 1 needs a reply from node 0; node 0 got its REQUEST(2) in step 5, but restarted in step 6 without having answered"},
	{"ricart-agrawala", "mutex", scope.Scope{Nodes: 3, Restart: 1}, forgetsItsReply,
		[]int{4}, "that erased its Clock = 1. When node 0 requests in step 6, it sends REQUEST(1) to 1 and 2; without the restart, it sends REQUEST(2) to 1 and 2."},
	{"central", "mutex", scope.Scope{Nodes: 2, Restart: 1}, "request 1, deliver 1 0, deliver 0 1, restart 0, request 0",
		[]int{4}, "When node 0 requests in step 5, it ENTERS; without the restart, it neither sends nor enters."},
	{"ricart-agrawala", "no-deadlock", scope.Scope{Nodes: 2, Restart: 1}, "request 1, deliver 1 0, restart 0 unsent",
		[]int{3}, "Node 0 restarted in step 3: its REPLY to 1 had not left it, and never arrived; the step also erased its Clock = 1."},
	{"central", "model-error", scope.Scope{Nodes: 3, Restart: 1}, "request 1, deliver 1 0, restart 1, deliver 0 1",
		[]int{3}, "Node 1 restarted in step 3, while its request waited."},
	{"suzuki-kasami", "one-token", scope.Scope{Nodes: 2, Restart: 1}, "request 1, deliver 1 0, restart 0",
		[]int{3}, "Token from false to true"},
	{"redlock", "mutex", scope.Scope{Nodes: 5, Restart: 1}, redlockHeld + "restart 1, " + redlockLost,
		[]int{6}, "Server 1 restarted in step 6: that erased its Holder = client 3, attempt 1. When server 1 gets ACQUIRE(1) from 4 in step 10, it sends GRANT(1) to 4; without the restart, it sends DENY(1) to 4."},

	{"lease", "mutex", scope.Scope{Nodes: 3, Pause: 1}, leaseHeld + "tick, pause 1, tick, timeout 0 expiry, " + leaseTaken,
		[]int{5}, "Client 1 paused in step 5, while it was inside, and overslept its timer lease by 1 tick. Server 0 timed out on expiry in step 7"},
	{"redlock", "mutex", scope.Scope{Nodes: 5, Pause: 1}, redlockHeld + "tick, pause 3, tick, timeout 1 expiry, " + redlockLost,
		[]int{7}, "Client 3 paused in step 7, while it was inside, and overslept its timer lease by 1 tick."},
	{"lease", "mutex", scope.Scope{Nodes: 3, ClockJump: 1}, leaseHeld + "clock-jump 0, tick, timeout 0 expiry, " + leaseTaken,
		[]int{4}, "Server 0's clock jumped ahead in step 4, which took a tick off its timer expiry."},
	{"redlock", "mutex", scope.Scope{Nodes: 5, ClockJump: 1}, redlockHeld + "clock-jump 1, tick, timeout 1 expiry, " + redlockLost,
		[]int{6}, "Server 1's clock jumped ahead in step 6"},
	{"session-queue", "mutex", scope.Scope{Nodes: 3, ClockJump: 1},
		leaseHeld + "clock-jump 0, tick, tick, tick, timeout 1 heartbeat, tick, tick, tick, timeout 0 session of 1, " + leaseTaken,
		[]int{4}, "Server 0 timed out on session of 1 in step 12"},
	{"lease", "mutex", scope.Scope{Nodes: 3, ClockLag: 1}, leaseHeld + "clock-lag 1, tick, tick, timeout 0 expiry, " + leaseTaken,
		[]int{4}, "Client 1's clock lagged in step 4, which added a tick to its timer lease."},
	{"redlock", "mutex", scope.Scope{Nodes: 5, ClockLag: 1}, redlockHeld + "clock-lag 3, tick, tick, timeout 1 expiry, " + redlockLost,
		[]int{6}, "Client 3's clock lagged in step 6"},

	{"ricart-agrawala", "no-deadlock", scope.Scope{Nodes: 2, Partition: true}, "request 0, request 1, deliver 1 0, lose 0 1",
		[]int{4}, "The link from node 0 to node 1 was down in step 4, and lost REQUEST(1)."},
	{"lamport", "no-deadlock", scope.Scope{Nodes: 2, Partition: true}, "request 0, request 1, deliver 1 0, lose 0 1, lose 0 1",
		[]int{4, 5}, "The link from node 0 to node 1 was down from step 4 to step 5, and lost REQUEST(1) and REPLY(2)."},

	{"lamport", "mutex", scope.Scope{Nodes: 2, Network: scope.Reorder}, "request 0, request 1, deliver 1 0, deliver 0 1 newest, deliver 0 1, deliver 1 0",
		[]int{4}, "REPLY(2) from node 0 to node 1 overtook REQUEST(1) in step 4, and node 1 entered on it."},
	{"maekawa", "no-deadlock", scope.Scope{Nodes: 3, Network: scope.Reorder},
		"request 0, deliver 0 1, deliver 1 0, deliver 0 2, deliver 2 0, request 1, deliver 1 1, deliver 1 1, deliver 1 0, deliver 0 0, deliver 0 1 newest, deliver 0 1",
		[]int{11}, "node 1 ignored the early INQUIRE"},
}

func TestEachExplanationBlamesTheRightStep(t *testing.T) {
	for i, c := range blames {
		t.Run(strconv.Itoa(i)+" "+c.algorithm, func(t *testing.T) {
			told := written(t, c.algorithm, c.within, c.property, c.steps)
			t.Log(strings.Join(told.Gist(), "\n"))
			equal(t, "blamed", told.Blamed, c.blamed)
			containsAll(t, strings.Join(told.Gist(), " "), c.says, "")
			if len(told.Gist()) > 3 {
				t.Errorf("the gist has %d parts", len(told.Gist()))
			}
		})
	}
}

func TestEventsAreToldInTheirOrder(t *testing.T) {
	told := written(t, "ricart-agrawala", scope.Scope{Nodes: 3, Restart: 1}, "mutex", forgetsItsReply)
	var openings []string
	for _, cause := range told.Causes() {
		openings = append(openings, strings.Join(strings.Fields(cause)[:6], " "))
	}
	equal(t, "causes", openings, []string{"Node 0 restarted in step 4:", "When node 0 requests in step", "Node 1 entered in step 9", "Node 0 entered in step 11"})
	var page strings.Builder
	must(t, draw.HTML(&page, told))
	_, explanation, _ := strings.Cut(page.String(), `class="cause">`)
	equal(t, "the page's explanation opens with the restart", strings.HasPrefix(explanation, openings[0]), true)
}

// Without the restart, node 1 still waits and cannot ask, so its next step there is no twin of step 6.
func TestAStepWithNoTwinIsNotPutDownToTheRestart(t *testing.T) {
	told := written(t, "lamport", scope.Scope{Nodes: 2, Requests: 2, Restart: 1}, "mutex",
		"request 0, deliver 0 1, deliver 1 0, request 1, restart 1 unsent, request 1, deliver 1 0, deliver 0 1")
	equal(t, "blamed", told.Blamed, []int{5})
	if text := strings.Join(told.Causes(), " "); strings.Contains(text, "without the restart") {
		t.Error(text)
	}
}

func TestTwoLostMessagesOfOneNameAreToldApart(t *testing.T) {
	told := written(t, "ricart-agrawala", scope.Scope{Nodes: 3, Lose: 2}, "no-deadlock", "request 0, lose 0 1, lose 0 2")
	told.Other.Without = []int{3}
	equal(t, "premise", told.Premise(), "Had REQUEST(1) from 0 to 2 (step 3) not been lost")
}

func TestWithNoFaultTheGistTellsTheHoldersTimer(t *testing.T) {
	definition := machine.Of(toy.BuiltIn(t, "lease"))
	trace, err := tracefile.Read("../../../testdata/traces/format-3/parameters.json")
	must(t, err)
	played, err := replay.Play(t.Context(), definition, trace)
	must(t, err)
	containsAll(t, brief(t, tell.Explain(played)), "", "Server 0 timed out on expiry in step 7", "Client 1 is still inside: its timer lease is due")
}

func TestTheGistKeepsThePointerToSeveralLocks(t *testing.T) {
	rash := toy.Define(toy.Spec{Request: toy.Enter, Promises: []string{"mutex"}})
	containsAll(t, brief(t, writtenFor(t, rash, scope.Scope{Nodes: 2}, "mutex", "request 0, request 1")), "", `see "Several locks"`)
}

func TestANodeShowsOnlyTheVariablesThatItSets(t *testing.T) {
	told := written(t, "lease", scope.Scope{Nodes: 3, Pause: 1}, "mutex", leaseHeld+"tick, pause 1, tick, timeout 0 expiry, "+leaseTaken)
	for id, want := range map[int]bool{0: true, 1: false} {
		state := told.State(id, told.Start[id])
		equal(t, state+" has Holder", strings.Contains(state, "Holder = none"), want)
		equal(t, state+" has Attempt", strings.Contains(state, "Attempt = none"), !want)
	}
	equal(t, "the server is involved in a breach of mutex", slices.Contains(told.Involved(), 0), false)
}
