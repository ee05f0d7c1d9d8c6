package checker_test

import (
	"fmt"
	"testing"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/checker/checktest"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// Random algorithms seldom depend on the finer conditions of a reduction. Each algorithm here has a fault that only a
// search which keeps one of those conditions can find.

func TestConditionsOfSilence(t *testing.T) {
	defer checker.SetProbeStates(1)()
	first, second := schedules.Scope{PerNode: []int{1, 0, 0}}, schedules.Scope{PerNode: []int{0, 1}}
	for name, c := range map[string]struct {
		gadgetRules
		scope    schedules.Scope
		property string
	}{
		"a timer": {gadgetRules{
			init: tellOthers, timeout: explode,
			receive: func(_ model.Node, _ *gadget, out *gadgetEffects) { out.SetTimer("t", 1) },
		}, first, "mutex"},
		"a timer that is read": {gadgetRules{
			init: func(n model.Node, s *gadget, out *gadgetEffects) {
				tellOthers(n, s, out)
				out.SetTimer("t", 2)
			},
			receive: func(n model.Node, s *gadget, _ *gadgetEffects) { s.Flag = n.TicksLeft("t") == 2 },
			timeout: explodeIf(func(s gadget) bool { return s.Flag }),
		}, first, "mutex"},
		"an action that goes on for ever": {gadgetRules{
			offers: func(n model.Node, _ gadget) bool { return n.Waiting() },
			action: func(_ model.Node, s *gadget, _ *gadgetEffects) { s.Flag = !s.Flag },
		}, first, "no-starvation"},
		"an age": {gadgetRules{
			timeout: explode,
			request: func(n model.Node, s *gadget, out *gadgetEffects) {
				tellOthers(n, s, out)
				out.SetTimer("t", 3)
			},
		}, schedules.Scope{PerNode: []int{1, 0}, MaxDelay: 1}, "mutex"},
		"an arrival": {gadgetRules{request: func(n model.Node, _ *gadget, out *gadgetEffects) {
			if n.ID() == 0 {
				out.Send(1, gadgetNote{})
			} else {
				out.Enter()
			}
		}}, schedules.Scope{PerNode: []int{1, 0, 1}}, "fifo-fairness"},
		"a ticket": {gadgetRules{
			request: func(n model.Node, s *gadget, out *gadgetEffects) {
				s.Own = ahead(s.A, 1+int(n.ID())).Now()
				tellOthers(n, s, out)
			},
			receive: func(_ model.Node, s *gadget, _ *gadgetEffects) { s.Own = s.Got },
			offers:  func(n model.Node, _ gadget) bool { return n.ID() == 0 && n.Waiting() }, action: enter,
			finish: func(spec *gadgetSpec) { spec.Ticket = func(_ model.Node, s gadget) model.Timestamp { return s.Own } },
		}, schedules.Scope{Nodes: 2}, "timestamp-order"},
		"a token": {gadgetRules{
			request: func(n model.Node, _ *gadget, out *gadgetEffects) {
				if n.ID() == 0 {
					out.Send(0, gadgetNote{})
				}
			},
			receive: func(n model.Node, s *gadget, out *gadgetEffects) {
				s.A.Tick()
				if n.ID() == 1 && n.Waiting() {
					out.Enter()
				}
			},
			offers: func(n model.Node, _ gadget) bool { return n.ID() == 0 && n.Waiting() }, action: enter, exit: tellOthers,
			finish: func(spec *gadgetSpec) { spec.Token = func(_ model.Node, s gadget) model.Timestamp { return s.A.Now() } },
		}, schedules.Scope{Nodes: 2}, "fencing"},
		"a fault after a silent delivery": {gadgetRules{init: tellTwice, receive: func(n model.Node, s *gadget, out *gadgetEffects) {
			if s.Flag {
				explode(n, s, out)
			}
			s.Flag = true
		}}, first, "mutex"},
		// Node 1 ends with the same variables whenever it asks, but only a request after both notes sends anything.
		"a cover with another effect": {gadgetRules{
			init: tellTwice,
			request: func(_ model.Node, s *gadget, out *gadgetEffects) {
				if s.Bad {
					out.Send(0, gadgetNote{})
				}
			},
			receive: func(n model.Node, s *gadget, out *gadgetEffects) {
				countNote(n, s, out)
				if n.ID() == 0 {
					explode(n, s, out)
				}
			},
		}, second, "mutex"},
		// Node 1 ends with the same variables whether the note comes before its request or after, but only answers after.
		"a cover by way of a visible step": {gadgetRules{init: tellOthers, receive: func(n model.Node, s *gadget, out *gadgetEffects) {
			switch {
			case n.ID() == 0:
				out.Send(1, gadgetNote{})
			case n.Waiting() && s.Flag:
				out.Enter()
			case n.Waiting():
				out.Send(0, gadgetNote{})
			}
			s.Flag = true
		}}, second, "no-deadlock"},
		"two nodes' variables": {gadgetRules{request: tellOthers, receive: raiseFlag,
			finish: invariantAgainst(func(v model.View[gadget, gadgetNote]) bool { return v.Vars(1).Flag && v.Vars(2).Flag }),
		}, first, "own"},
		"a link": {gadgetRules{request: tellOthers,
			finish: invariantAgainst(func(v model.View[gadget, gadgetNote]) bool { return len(v.Link(0, 1)) > len(v.Link(0, 2)) }),
		}, first, "own"},
	} {
		t.Run(name, func(t *testing.T) { mustFind(t, c.gadgetRules, c.scope, c.property) })
	}
	// A silent refusal would look like a deadlock, since the request still waits before it.
	refusing := gadgetRules{
		request: func(_ model.Node, _ *gadget, out *gadgetEffects) { out.Send(0, gadgetNote{}) },
		receive: func(_ model.Node, _ *gadget, out *gadgetEffects) { out.Refuse() },
	}
	checktest.Holds(t, refusing.define(), first, "no-deadlock")
}

// countNote raises Flag at a node's first note, and Bad at its second.
func countNote(_ model.Node, s *gadget, _ *gadgetEffects) {
	s.Bad = s.Flag
	s.Flag = true
}

// In each of these, node 0 sends two notes that are delivered silently. The fault shows only if it fails between them.
func TestConditionsOfALossOfWhatWasSent(t *testing.T) {
	defer checker.SetProbeStates(1)()
	defer checker.SetDriftStates(0)()
	gotOne := func(s gadget) bool { return s.Flag && !s.Bad }
	crash := schedules.Scope{Nodes: 3, Crash: 1, FaultsAt: "0"}
	for name, c := range map[string]struct {
		gadgetRules
		scope    schedules.Scope
		property string
	}{
		"a crash": {gadgetRules{init: tellTwice, receive: countNote, down: explodeIf(gotOne)}, crash, "mutex"},
		"a restart": {gadgetRules{
			init:    tellTwice,
			restart: func(_ model.Node, s *gadget, out *gadgetEffects) { out.Send(1, gadgetNote{ahead(s.A, 1).Now()}) },
			receive: func(n model.Node, s *gadget, out *gadgetEffects) {
				if s.Got.After(s.A.Now()) {
					explodeIf(gotOne)(n, s, out)
				}
				countNote(n, s, out)
			},
		}, schedules.Scope{Nodes: 2, Restart: 1, FaultsAt: "0"}, "mutex"},
		"two receivers that get on differently": {gadgetRules{
			init: tellTwice, receive: countNote,
			down: func(_ model.Node, s *gadget, _ *gadgetEffects) { s.Own = s.A.Now() },
			finish: invariantAgainst(func(v model.View[gadget, gadgetNote]) bool {
				bothKnow := !v.Vars(1).Own.IsNone() && !v.Vars(2).Own.IsNone()
				return bothKnow && gotOne(v.Vars(1)) && !v.Vars(2).Flag
			}),
		}, crash, "own"},
		// Only the receiver ticks, so only it can tell that the capped gap between B and A is wide.
		"a receiver that ticks": {gadgetRules{
			init: func(n model.Node, s *gadget, out *gadgetEffects) {
				tellTwice(n, s, out)
				s.A = ahead(s.A, 30)
			},
			receive: func(n model.Node, s *gadget, out *gadgetEffects) {
				if ahead(s.B, 5).Now().Before(s.A.Now()) {
					countNote(n, s, out)
				}
			},
			down: explodeIf(gotOne),
		}, schedules.Scope{Nodes: 2, Requests: schedules.Unbounded, Crash: 1, FaultsAt: "0"}, "mutex"},
	} {
		t.Run(name, func(t *testing.T) { mustFind(t, c.gadgetRules, c.scope, c.property) })
	}
}

// Only one node can restart, so symmetry keeps the restarted node in one place. The odd one out may be in any other.
func TestConditionsOfSymmetry(t *testing.T) {
	for odd := range model.NodeID(5) {
		isOdd := func(n model.Node, s gadget) bool { return s.Flag && n.ID() == odd }
		for name, rules := range map[string]gadgetRules{
			"sends": {receive: explode, request: func(n model.Node, s *gadget, out *gadgetEffects) {
				if isOdd(n, *s) {
					out.Send(n.ID(), gadgetNote{})
				}
			}},
			"variables": {
				request: func(n model.Node, s *gadget, out *gadgetEffects) {
					s.Bad = isOdd(n, *s)
					if s.Flag {
						out.Send(n.ID(), gadgetNote{})
					}
				},
				receive: func(n model.Node, s *gadget, out *gadgetEffects) {
					if s.Bad {
						explode(n, s, out)
					}
				},
			},
			"actions": {offers: isOdd, action: explode},
		} {
			rules.restart = raiseFlag
			t.Run(fmt.Sprint(name, odd), func(t *testing.T) { mustFind(t, rules, schedules.Scope{Nodes: 5, Restart: 1}, "mutex") })
		}
	}
}

func TestSymmetryShrinksRedlockAndKeepsRealIDs(t *testing.T) {
	search := checktest.Holds(t, builtIn(t, "redlock"), schedules.Scope{Nodes: 5}).Scopes[0]
	if mustSay(t, search.Reduction, "symmetry of nodes 0, 1 and 2, and of nodes 3 and 4"); search.States*10 > 2_551_788 {
		t.Errorf("%d states are left", search.States)
	}
	// The executor has replayed this run, on real ids.
	found := checktest.Violates(t, builtIn(t, "redlock"), schedules.Scope{Nodes: 5, Restart: 1}, "mutex").Counterexample
	if len(found.Trace.Steps) != 11 || !found.Shortest {
		t.Errorf("%+v", found)
	}
}

// In each of these, A starts far ahead, so that capped gaps take over at once.
func TestConditionsOfCappedGaps(t *testing.T) {
	defer checker.SetDriftStates(0)()
	isFar := func(s gadget) bool { return s.B.Now().After(ahead(s.C, 9).Now()) }
	apart := func(_ model.Node, s *gadget, _ *gadgetEffects) { s.A = ahead(s.A, 30) }
	advance := func(_ model.Node, s *gadget, _ *gadgetEffects) { s.B.Tick() }
	atFirst := func(n model.Node, _ gadget) bool { return n.ID() == 0 }
	for name, c := range map[string]struct {
		gadgetRules
		property string
	}{
		"an invariant that ticks": {gadgetRules{init: apart, offers: atFirst, action: advance,
			finish: invariantAgainst(func(v model.View[gadget, gadgetNote]) bool { return isFar(v.Vars(0)) }),
		}, "own"},
		"an offer that ticks": {gadgetRules{init: apart, action: explode,
			offers: func(n model.Node, s gadget) bool { return n.ID() == 0 && isFar(s) },
			request: func(n model.Node, s *gadget, out *gadgetEffects) {
				if n.ID() == 0 {
					advance(n, s, out)
					out.Enter()
				}
			},
		}, "mutex"},
		"an action that ticks and does nothing": {gadgetRules{init: apart, offers: atFirst, action: func(n model.Node, s *gadget, out *gadgetEffects) {
			if !isFar(*s) {
				advance(n, s, out)
			}
		}}, "no-deadlock"},
		"an action that swaps two orders": {gadgetRules{
			init: func(n model.Node, s *gadget, out *gadgetEffects) {
				apart(n, s, out)
				s.Own = s.A.Now()
				tellOthers(n, s, out)
			},
			offers: func(_ model.Node, s gadget) bool { return !s.Got.IsNone() },
			action: func(_ model.Node, s *gadget, _ *gadgetEffects) { s.Own, s.Got = s.Got, s.Own },
		}, "no-deadlock"},
		// Node 1 has the token 31, and node 0 enters for as long as node 1 has not asked. Only fencing compares the two.
		"tokens of two orders": {gadgetRules{
			init: func(n model.Node, s *gadget, _ *gadgetEffects) { s.A = ahead(s.A, 30*int(n.ID())) },
			request: func(n model.Node, s *gadget, out *gadgetEffects) {
				if n.ID() == 1 {
					out.Send(0, gadgetNote{})
				} else if !s.Flag {
					s.A.Tick()
					out.Enter()
				}
			},
			receive: func(n model.Node, s *gadget, out *gadgetEffects) {
				s.Flag = true
				if n.ID() == 1 {
					s.A.Tick()
					out.Enter()
				} else {
					out.Send(1, gadgetNote{})
				}
			},
			finish: func(spec *gadgetSpec) { spec.Token = func(_ model.Node, s gadget) model.Timestamp { return s.A.Now() } },
		}, "fencing"},
	} {
		// With a greatest delay there is no partial-order reduction, which judges deadlock in a way of its own.
		for delay := range 2 {
			t.Run(name, func(t *testing.T) {
				mustFind(t, c.gadgetRules, schedules.Scope{Nodes: 2, Requests: schedules.Unbounded, MaxDelay: delay}, c.property)
			})
		}
	}
}

// The gap between A and B is always even, but a capped gap can be widened to an odd one.
func TestConditionsOfCappedGapsForAStateToReach(t *testing.T) {
	defer checker.SetDriftStates(0)()
	rules := gadgetRules{
		request: func(_ model.Node, s *gadget, out *gadgetEffects) {
			s.A = ahead(s.A, 2)
			out.Enter()
		},
		offers: func(_ model.Node, s gadget) bool { return s.B.Now().Before(s.A.Now()) },
		action: func(_ model.Node, s *gadget, _ *gadgetEffects) { s.B = ahead(s.B, 2) },
		finish: func(spec *gadgetSpec) {
			spec.Reachable = map[string]func(model.View[gadget, gadgetNote]) bool{
				"passes": func(v model.View[gadget, gadgetNote]) bool { return v.Vars(0).B.Now().After(v.Vars(0).A.Now()) },
			}
		},
	}
	config := checker.Config{Scope: forEver(2), Properties: []string{"passes"}, Limits: checker.Limits{MaxStates: 5000}}
	if result := check(t, rules.define(), config).Properties[0]; result.Verdict != checker.Inconclusive {
		t.Errorf("%+v", result)
	}
}

// Node 0 asks and then acts again and again. Its first action leaves the times in their order, whatever follows.
func TestConditionsOfALoopWhoseGapsChange(t *testing.T) {
	for name, c := range map[string]struct {
		b, c   int // ahead of A at the start
		served func(s gadget) bool
		turn   func(s *gadget)
		want   schedules.Outcome
	}{
		"a gap grows unseen": {1, 2, func(gadget) bool { return false }, func(s *gadget) { s.C.Tick() }, schedules.Reproduced},
		"a gap shrinks":      {1, 9, func(s gadget) bool { return s.B.Now().Equal(s.C.Now()) }, func(s *gadget) { s.B.Tick() }, schedules.Diverged},
		"a tick sees a gap grow": {
			1, 2, func(s gadget) bool { return ahead(s.B, 5).Now().Before(s.C.Now()) }, func(s *gadget) { s.C.Tick() }, schedules.Diverged,
		},
		"a tick sees the growth a round later": {
			1, 2, func(s gadget) bool { return ahead(s.A, 1).Now().Before(s.B.Now()) },
			func(s *gadget) { s.A, s.B, s.C = s.B, s.C, ahead(s.C, 3) }, schedules.Diverged,
		},
	} {
		rules := gadgetRules{
			init: func(n model.Node, s *gadget, _ *gadgetEffects) {
				if n.ID() == 0 {
					s.A, s.B, s.C = ahead(s.A, 1), ahead(s.A, 1+c.b), ahead(s.A, 1+c.c)
				}
			},
			action: func(_ model.Node, s *gadget, out *gadgetEffects) {
				// The executor tries an action ahead of time, so an idle one comes first and hides the next round from it.
				s.Flag = !s.Flag
				if s.Flag {
					return
				}
				if c.served(*s) {
					out.Enter()
				} else {
					c.turn(s)
				}
			},
			offers: func(n model.Node, _ gadget) bool { return n.Waiting() },
		}
		act := schedules.Step{Kind: schedules.Action, Action: "act"}
		replayed, err := schedules.Replay(rules.define(), schedules.Trace{
			Scope: schedules.Scope{Nodes: 2, Requests: schedules.Unbounded, Crash: 1}, Property: "no-starvation", LoopStart: 3,
			Steps: []schedules.Step{{Kind: schedules.Crash, Node: 1}, {Kind: schedules.Request}, act, act},
		})
		if err != nil || replayed.Outcome != c.want {
			t.Errorf("%s: %s, as %s; %v", name, replayed.Outcome, replayed.Reason, err)
		}
	}
}
