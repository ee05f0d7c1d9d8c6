package checker_test

import (
	"testing"

	"github.com/turnstile-mc/turnstile/algos/lamport"
	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/model"
)

// A number that outgrows its field is cut short, and then stands for another state, whose actions are not the same.
func TestAReducedSearchExpandsNoStateWhoseNumberDidNotFit(t *testing.T) {
	config := checker.Config{Scope: forEver(3), Properties: []string{"no-deadlock"}, Limits: checker.Limits{Workers: 1, MaxStates: 3000}}
	result := check(t, model.Define("lamport-tla", lamport.TLASpec()), config).Properties[0]
	if result.Verdict != checker.Inconclusive {
		t.Errorf("got %+v", result)
	}
}
