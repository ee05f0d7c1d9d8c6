package algos_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/algos/central"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

var invariants = map[string][]string{
	"singhal":             {"request-sets"},
	"endless-traversal":   {"one-token"},
	"on-demand-traversal": {"one-token", "no-crossing"},
	"arrow":               {"one-token"},
	"raymond":             {"one-token"},
	"naimi-trehel":        {"one-token"},
	"suzuki-kasami":       {"one-token"},
	"ricart-agrawala-rw":  {"two-readers"},
	"raymond-k":           {"fills-up"},
}

func TestExploreGivesThePinnedVerdicts(t *testing.T) {
	all := claims(t, pinned, "Without faults", "With faults and parameters", "Handover")
	coverEveryAlgorithm(t, all)
	verifyBuiltIns(t, all)
}

func TestExploreGivesThePinnedVerdictsInLargerScopes(t *testing.T) {
	slow.Skip(t, "its scopes are large")
	verifyBuiltIns(t, claims(t, pinned, "In larger scopes", "With faults, in larger scopes"))
}

func TestExploreGivesTheCostsOfTheManual(t *testing.T) {
	all := claims(t, manual, "Cost")
	coverEveryAlgorithm(t, all)
	verifyBuiltIns(t, all)
}

func coverEveryAlgorithm(t *testing.T, rows map[string][]claim) {
	t.Helper()
	for _, algorithm := range algos.All() {
		if _, found := rows[algorithm.Name()]; !found {
			t.Errorf("the table lacks %s", algorithm.Name())
		}
	}
}

func verifyBuiltIns(t *testing.T, all map[string][]claim) {
	t.Helper()
	for name, rows := range all {
		t.Run(name, func(t *testing.T) {
			for _, c := range rows {
				if len(c.verdicts) > 0 {
					for _, invariant := range invariants[name] {
						c.verdicts[invariant] = "holds"
					}
				}
				c.verify(t, builtIn(t, name))
			}
		})
	}
}

// verifyMistakes holds each variant to the manual, which says what catches it, and to the pinned scopes, in some of
// which it is harmless.
func verifyMistakes(t *testing.T, heading string, mistakes map[string]func(name string) model.Algorithm) {
	t.Helper()
	caught := claims(t, manual, heading)
	others := claims(t, pinned, heading)
	for name, define := range mistakes {
		t.Run(name, func(t *testing.T) {
			if caught[name] == nil || others[name] == nil {
				t.Error("a table lacks it")
			}
			for _, c := range append(caught[name], others[name]...) {
				c.verify(t, define(name))
			}
		})
	}
	if len(caught) != len(mistakes) || len(others) != len(mistakes) {
		t.Errorf("the tables have %d and %d variants, and this test %d", len(caught), len(others), len(mistakes))
	}
}

func TestTheManualsTreesAndRingsAreThoseThatAnAlgorithmSees(t *testing.T) {
	_, rows := table(t, "../docs/concepts.md", "Examples of trees and rings")
	for _, row := range rows {
		var parents, ring []model.NodeID
		spy := central.Spec()
		spy.Accepts = func(topology model.Topology) error {
			for id := range topology.Nodes().All() {
				parents = append(parents, topology.Parent(id))
			}
			for position := range topology.Ring().Len() {
				ring = append(ring, topology.Ring().Node(position))
			}
			return nil
		}
		scope := schedules.Scope{Topology: row[0], Nodes: number(t, row[1])}
		if _, err := scope.Resolve(model.Define("spy", spy)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(fmt.Sprintf("[%s] [%s]", row[2], row[3]), fmt.Sprint(parents, ring)); diff != "" {
			t.Errorf("%s (-manual +got):\n%s", row[0], diff)
		}
	}
}
