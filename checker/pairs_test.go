package checker_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/algos/ricartagrawala"
	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

const byPairs = "proof by pairs"

func anyNumber(nodes int) schedules.Scope {
	return schedules.Scope{Nodes: nodes, Requests: schedules.Unbounded}
}

// mutexWithin gives the search too few states to decide anything large, and the proof enough.
func mutexWithin(t *testing.T, algorithm model.Algorithm, within schedules.Scope) checker.Result {
	t.Helper()
	config := checker.Config{Scope: within, Properties: []string{"mutex"}, Limits: checker.Limits{MaxStates: 60_000}}
	return check(t, algorithm, config).Property("mutex")
}

func TestPairsProveTheAlgorithmsThatAskForPermission(t *testing.T) {
	for name, reorders := range map[string]bool{
		"lamport": false, "lamport-tla": false, "ricart-agrawala": true, "singhal": true, "carvalho-roucairol": true, "ricart-agrawala-rw": true,
	} {
		if !slow.Wanted() && name != "lamport-tla" && name != "ricart-agrawala-rw" {
			continue
		}
		within := anyNumber(3)
		if reorders {
			within.Network = schedules.Reorder
		}
		if got := mutexWithin(t, builtIn(t, name), within); got.Verdict != checker.Holds || got.Reduction != byPairs {
			t.Errorf("%s: %+v", name, got)
		}
	}
	bounded := mutexWithin(t, builtIn(t, "ricart-agrawala"), schedules.Scope{Nodes: 5, Requests: 3})
	if notes := strings.Join(bounded.Notes, " "); bounded.Verdict != checker.Holds || !strings.Contains(notes, "any number") || !strings.Contains(notes, "does not prove") {
		t.Errorf("a bounded scope: %+v", bounded)
	}
}

func TestAFailedProofLeavesTheWordToTheSearch(t *testing.T) {
	reordering := anyNumber(3)
	reordering.Network = schedules.Reorder
	if got := mutexWithin(t, builtIn(t, "lamport"), reordering); got.Verdict != checker.Violated {
		t.Errorf("lamport, reorder: %+v", got)
	}
	if got := mutexWithin(t, builtIn(t, "naimi-trehel"), anyNumber(3)); got.Verdict != checker.Holds || got.Reduction == byPairs {
		t.Errorf("a token algorithm: %+v", got)
	}
	full := check(t, builtIn(t, "ricart-agrawala"), checker.Config{Scope: anyNumber(3), Properties: []string{"mutex"}, Full: true})
	if full.Property("mutex").Reduction != "" || full.Scopes[0].States != 1833 {
		t.Errorf("with Full: %+v", full)
	}
}

// contentWith is Ricart and Agrawala's algorithm, but enters on so many replies. Its rules are the same for any fewer nodes.
func contentWith(replies int) model.Algorithm {
	spec := ricartagrawala.Spec()
	spec.Settle = func(n model.Node, s ricartagrawala.State) (_ ricartagrawala.State, out model.Effects[ricartagrawala.Message]) {
		if n.Waiting() && n.Peers().Without(s.Awaited).Len() >= replies {
			out.Enter()
		}
		return s, out
	}
	return model.Define("content", spec)
}

// wantProofUpTo checks an algorithm that is safe on so many nodes, and on no more.
func wantProofUpTo(t *testing.T, nodes int) {
	if got := mutexWithin(t, contentWith(nodes-1), anyNumber(nodes)); got.Verdict != checker.Holds || got.Reduction != byPairs {
		t.Errorf("on %d nodes: %+v", nodes, got)
	}
	if got := mutexWithin(t, contentWith(nodes-1), anyNumber(nodes+1)); got.Verdict == checker.Holds {
		t.Errorf("on %d nodes: %+v", nodes+1, got)
	}
}

func TestFiveRepliesAreEnoughForSixNodesAndNotForSeven(t *testing.T) {
	slow.Skip(t, "it takes some seconds")
	wantProofUpTo(t, 6)
}

func TestConditionsOfAProof(t *testing.T) {
	wantProofUpTo(t, 3)

	spec := ricartagrawala.Spec()
	spec.Receive = func(_ model.Node, s ricartagrawala.State, _ model.NodeID, _ ricartagrawala.Message) (_ ricartagrawala.State, out model.Effects[ricartagrawala.Message]) {
		return s, out
	}
	deaf := mutexWithin(t, model.Define("deaf", spec), anyNumber(3))
	if !strings.Contains(strings.Join(deaf.Notes, " "), "No node ever entered") {
		t.Errorf("an algorithm that lets nobody in: %+v", deaf)
	}
}

func TestTheLadderNamesOnlyTheNodesThatAreProved(t *testing.T) {
	slow.Skip(t, "the proofs take a second")
	got := check(t, contentWith(4), checker.Config{Properties: []string{"mutex"}}).Property("mutex")
	var proved []int
	for _, s := range got.Scopes {
		if s.Requests == schedules.Unbounded {
			proved = append(proved, s.Nodes)
		}
	}
	if got.Verdict != checker.Holds || !slices.Equal(proved, []int{2, 3, 4, 5}) {
		t.Errorf("it is proved for %v: %+v", proved, got)
	}
	// The proof failed on 6 nodes, which the reader must not take for a hint that more nodes are safe.
	if notes := strings.Join(got.Notes, " "); strings.Contains(notes, "suggests") || !strings.Contains(notes, "failed on 6 nodes") {
		t.Errorf("the notes are %q", notes)
	}
}

type retrier struct {
	Tries int
	Coins map[int]bool
}

type retrierEffects = model.Effects[string]

// soloist lets node 0 in at once. Another node retries by messages to itself, and gives up as the argument says.
func soloist(giveUp func(retrier, *retrierEffects)) model.Spec[retrier, string] {
	const tries = 20
	return model.Spec[retrier, string]{
		Init: func(model.Node) (s retrier, out retrierEffects) { return s, out },
		Request: func(n model.Node, s retrier) (_ retrier, out retrierEffects) {
			if n.ID() == 0 {
				out.Enter()
				return s, out
			}
			out.Send(n.ID(), "retry")
			return retrier{Coins: map[int]bool{0: false, 1: true}}, out
		},
		Receive: func(n model.Node, s retrier, _ model.NodeID, m string) (_ retrier, out retrierEffects) {
			s.Tries++
			if s.Tries < tries {
				out.Send(n.ID(), m)
				return s, out
			}
			giveUp(s, &out)
			return retrier{}, out
		},
		Exit: func(_ model.Node, s retrier) (_ retrier, out retrierEffects) { return s, out },
	}
}

func TestAProofDoesNotTrustTheOrderOfAMap(t *testing.T) {
	spec := soloist(func(s retrier, out *retrierEffects) {
		for _, heads := range s.Coins {
			if heads {
				out.Enter()
			}
			break
		}
	})
	for range 8 {
		if got := mutexWithin(t, model.Define("coin", spec), schedules.Scope{Nodes: 3, Requests: 2}); got.Verdict == checker.Holds {
			t.Fatalf("%+v", got)
		}
	}
}

func TestAProofLeavesAvailabilityToBeJudged(t *testing.T) {
	spec := soloist(func(_ retrier, out *retrierEffects) { out.Refuse() })
	spec.Promises = []string{"mutex", "availability"}
	report := check(t, model.Define("selfish", spec), checker.Config{Scope: schedules.Scope{Nodes: 3, Requests: 2}})
	if report.Property("mutex").Reduction != byPairs || report.Property("availability").Verdict != checker.Violated {
		t.Errorf("%+v", report.Properties)
	}
}

func TestAProofHidesNoWarningAndNoModelError(t *testing.T) {
	lonely := mutexWithin(t, builtIn(t, "ricart-agrawala"), schedules.Scope{Nodes: 3, PerNode: []int{5, 0, 0}})
	mustSay(t, strings.Join(lonely.Notes, " "), "No run could break mutex")

	spec := ricartagrawala.Spec()
	request := spec.Request
	spec.Request = func(n model.Node, s ricartagrawala.State) (ricartagrawala.State, model.Effects[ricartagrawala.Message]) {
		if n.ID() == 4 {
			panic("there is room for four nodes")
		}
		return request(n, s)
	}
	notes := check(t, model.Define("cramped", spec), checker.Config{Properties: []string{"mutex"}}).Property("mutex").Notes
	mustSay(t, strings.Join(notes, " "), "failed on 5 nodes")
}
