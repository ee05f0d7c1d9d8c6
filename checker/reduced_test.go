package checker_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/turnstile-mc/turnstile/checker"
)

// smallEnough limits the comparisons of one fast search with another.
var smallEnough = checker.Limits{MaxStates: 4000}

func TestReducedSearchAgreesWithFullSearch(t *testing.T) {
	defer checker.SetProbeStates(1)()
	seen := tally{}
	checkSubjects(t, func(t *rapid.T, s subject) {
		kept := s.properties()
		full := s.check(t, checker.Config{Properties: kept, Full: true, Limits: smallEnough})
		if !full.Scopes[0].Complete && full.ModelError == nil {
			return
		}
		for _, property := range kept {
			reduced := s.check(t, checker.Config{Properties: []string{property}})
			want, got := full.Property(property), reduced.Property(property)
			// Symmetry may pick another of the shortest runs.
			symmetric := strings.Contains(reduced.Scopes[0].Reduction, "symmetry") || s.program != nil && s.program.Alike
			symmetric = symmetric || s.scope.MaxDelay > 0 && reduced.Scopes[0].Reduced != nil // No other reduction is used there.
			if symmetric && outcomes(full)[property] == outcomes(reduced)[property] {
				want.Counterexample, got.Counterexample = nil, nil
				if strings.Contains(reduced.Scopes[0].Reduction, "symmetry") {
					seen["symmetric "+string(got.Verdict)]++
				}
			}
			if property == "handover" { // Its own graph has other runs, so it may leave other parts of the scope unused.
				want.Notes = got.Notes
			}
			if full.ModelError != nil {
				seen["model error"]++
				compareFailures(t, full, reduced, property)
				continue
			}
			if diff := cmp.Diff(gist(t, want), gist(t, got)); diff != "" || reduced.ModelError != nil {
				t.Fatalf("%s, with the model error %v (-full +reduced):\n%s", property, reduced.ModelError, diff)
			}
			if property == "availability" { // The report has the size of no graph that was searched for it alone.
				seen.add(reduced.Scopes[0].Scope, outcomes(reduced), got.Reduction != "" || got.Verdict == checker.Violated)
			}
			if graph := reduced.Scopes[0].Reduced; graph != nil && (got.Reduction != "" || got.Verdict == checker.Violated) {
				seen.add(reduced.Scopes[0].Scope, outcomes(reduced), true)
				if s.program != nil && s.program.Timers {
					seen["timers"]++
				}
				if s.program != nil && s.program.Reads && s.scope.MaxDelay == 0 {
					seen["timers that are read"]++
				}
				if graph.Complete && graph.States < full.Scopes[0].States {
					seen["fewer states"]++
				}
			}
		}
	})
	seen.require(t, "mutex holds", "mutex steps", "no-deadlock holds", "no-deadlock steps", "no-starvation holds", "no-starvation violated",
		"fifo-fairness holds", "fifo-fairness steps", "timestamp-order holds", "timestamp-order steps", "fencing holds", "fencing steps",
		"tripwire holds", "symmetric holds", "symmetric violated", "timers", "model error", "fewer states",
		"fifo", "reorder", "unbounded", "pipeline", "lose", "duplicate", "crash",
		"restart", "partition", "timers that are read", "availability holds", "availability steps")
}

// compareFailures allows a search to stop at a violation before it meets the model error.
func compareFailures(t *rapid.T, full, reduced checker.Report, property string) {
	want, got := outcomes(full), outcomes(reduced)
	if got[property] == "holds" || reduced.ModelError == nil && got[property] == "inconclusive" ||
		reduced.ModelError != nil && got["model-error"] != want["model-error"] {
		t.Fatalf("the full search finds %v, and the reduced one %v", want, got)
	}
}

// A lost run seldom changes a verdict. So this test plants a panic in a situation that the full search meets late.
func TestReducedSearchFallsIntoEveryTrap(t *testing.T) {
	seen := tally{}
	checkSubjects(t, func(t *rapid.T, s subject) {
		if s.program == nil {
			return
		}
		met, full := s.situations(t)
		holds := slices.IndexFunc(full.Properties, func(r checker.Result) bool { return r.Verdict == checker.Holds })
		if holds < 0 {
			return
		}
		for _, trap := range met[max(0, len(met)-8):] {
			trapped := s.spiedOn(func(now situation) {
				if now == trap {
					panic("the trap")
				}
			})
			if trapped.check(t, checker.Config{Properties: []string{full.Properties[holds].Name}}).ModelError == nil {
				t.Fatalf("the reduced search never meets %+v", trap)
			}
			seen["trapped"]++
		}
	})
	seen.require(t, "trapped")
}

func (s subject) spiedOn(spy func(situation)) subject {
	p := *s.program
	p.spy = spy
	s.algorithm = p.algorithm()
	return s
}

// situations lists those of a full search, in the order met.
func (s subject) situations(t *rapid.T) (met []situation, _ checker.Report) {
	var mutex sync.Mutex
	config := checker.Config{Properties: []string{"mutex", "no-deadlock"}, Full: true, Limits: smallEnough}
	config.Workers = 1
	report := s.spiedOn(func(now situation) {
		mutex.Lock()
		defer mutex.Unlock()
		// The executor, which confirms a run, also tries the actions of a state that a bound then cuts.
		if cut := s.program.Bounded && [2]int{int(now.Node), now.Phase} == s.program.Tripwire; !cut && !slices.Contains(met, now) {
			met = append(met, now)
		}
	}).check(t, config)
	return met, report
}
