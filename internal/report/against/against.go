// Package against checks a variant beside the algorithm that it is made from, and says what the variant changed.
package against

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A Result is the check of a variant, in which each property has its Change, and the check of the base.
type Result struct {
	*report.Check
	Base *report.Check `json:"base"`
	Cost *Costs        `json:"cost,omitempty"`
}

// Has reports whether any property has the change.
func (r Result) Has(change report.Change) bool {
	return slices.ContainsFunc(r.Properties, func(p report.Property) bool { return p.Change == change })
}

// Check checks both algorithms under one Config. By default it judges every property that either of them promises.
func Check(ctx context.Context, variant, base model.Algorithm, config checker.Config) (Result, error) {
	if err := cmp.Or(machine.Of(variant).Flaw, machine.Of(base).Flaw); err != nil {
		return Result{}, err
	}
	names, err := compared(variant, base, config)
	if err != nil {
		return Result{}, err
	}
	var r Result
	r.Check, err = check(ctx, variant, config, names)
	if err != nil {
		return Result{}, err
	}
	r.Base, err = check(ctx, base, config, names)
	if err != nil {
		return Result{}, fmt.Errorf("the base cannot be checked: %w", err)
	}
	r.dropMootAvailability(machine.Of(variant), config.Properties)
	for i := range r.Properties {
		p := &r.Properties[i]
		was := r.Base.Property(p.Name)
		if needsRecheck(r.Base, was, *p) {
			config.Scope = *p.Scope
			config.Stats = false
			again, err := check(ctx, base, config, []string{p.Name})
			if err != nil {
				return Result{}, err
			}
			was = again.Properties[0]
		}
		p.Change, p.ChangeReason = changeOf(was, *p)
		if p.Run != nil {
			p.Departure = departure(variant, base, p.Trace)
		}
	}
	if r.ModelError != nil {
		r.ModelError.Departure = departure(variant, base, r.ModelError.Trace)
	}
	return r, nil
}

// dropMootAvailability leaves out availability where nobody asked for it and there is nothing to compare, so that only
// its violation can fail a variant.
func (r *Result) dropMootAvailability(variant *machine.Definition, asked []string) {
	for _, p := range property.All(variant) {
		is, was := r.Property(p.Name), r.Base.Property(p.Name)
		if !p.Unasked(asked) || is.Verdict == "" || is.Verdict == checker.Violated {
			continue
		}
		change, _ := changeOf(was, is)
		if change != report.Undecided {
			continue
		}
		named := func(row report.Property) bool { return row.Name == p.Name }
		r.Properties = slices.DeleteFunc(r.Properties, named)
		r.Base.Properties = slices.DeleteFunc(r.Base.Properties, named)
	}
}

// compared names the properties to compare.
func compared(variant, base model.Algorithm, config checker.Config) (names []string, err error) {
	within := scope.Scope(config.Scope)
	if len(config.Properties) > 0 {
		asked, err := property.Select(machine.Of(variant), config.Properties, within)
		return property.Names(asked), err
	}
	for _, d := range []*machine.Definition{machine.Of(variant), machine.Of(base)} {
		usual, _ := property.Select(d, nil, within) // Only a name can be wrong.
		for _, p := range usual {
			if p.Inapplicable(d, within) == "" && !slices.Contains(names, p.Name) {
				names = append(names, p.Name)
			}
		}
	}
	return names, nil
}

// check gives a verdict for each name, which is not-applicable where the algorithm has no such property.
func check(ctx context.Context, algorithm model.Algorithm, config checker.Config, names []string) (*report.Check, error) {
	d := machine.Of(algorithm)
	within := scope.Scope(config.Scope)
	config.Properties = nil
	for _, p := range property.All(d) {
		if slices.Contains(names, p.Name) && p.Inapplicable(d, within) == "" {
			config.Properties = append(config.Properties, p.Name)
		}
	}
	found := checker.Report{Algorithm: d.Name}
	if config.Properties != nil {
		var err error
		found, err = checker.Check(ctx, algorithm, config)
		if err != nil {
			return nil, err
		}
	}
	for _, name := range names {
		if !slices.Contains(config.Properties, name) {
			found.Properties = append(found.Properties, checker.Result{Name: name, Verdict: checker.NotApplicable, Reason: "the algorithm does not have it"})
		}
	}
	return report.FromCheck(found), nil
}

// needsRecheck reports whether the base must be checked again in the scope that breaks the variant. On the ladder, the
// base may have passed that rung and failed, or been stopped, only on a higher one.
func needsRecheck(base *report.Check, was, is report.Property) bool {
	if is.Verdict != checker.Violated || is.Run == nil || was.Verdict != checker.Violated && was.Verdict != checker.Inconclusive {
		return false
	}
	rung := func(of *schedules.Scope) int {
		return slices.IndexFunc(base.Scopes, func(s report.Search) bool { return equal(s.Scope, *of) })
	}
	return rung(is.Scope) >= 0 && rung(is.Scope) < rung(was.Scope) && !gaveUpOn(was, *is.Scope)
}

// changeOf compares two verdicts on a property. It calls the property broken or mended only if there is one scope in
// which the two differ. The reason is a clause.
func changeOf(was, is report.Property) (report.Change, string) {
	switch {
	case is.Verdict == checker.NotApplicable:
		return report.Undecided, "the variant does not have it"
	case !is.Decided():
		return report.Undecided, "the variant's search is inconclusive"
	case was.Verdict == checker.NotApplicable && is.Verdict == checker.Violated:
		return report.Broken, "only the variant has it, and violates it"
	case was.Verdict == checker.NotApplicable:
		return report.Same, "only the variant has it"
	case !was.Decided():
		return report.Undecided, "the base's search is inconclusive"
	case was.Verdict == checker.Violated && is.Verdict == checker.Violated:
		return report.Same, "the base violates it too"
	case was.Verdict == checker.Holds && is.Verdict == checker.Holds:
		// A rung may be given up because the property fails there, as when a queue of starving requests grows.
		if at := slices.IndexFunc(was.Scopes, func(s schedules.Scope) bool { return gaveUpOn(is, s) }); at >= 0 && is.Reason == "" {
			return report.Undecided, fmt.Sprintf("the base keeps it with %v, where the variant's search was given up: check that scope", was.Scopes[at])
		}
		return report.Same, ""
	}
	change := report.Broken
	keeper := "base"
	breaker := is
	if is.Verdict == checker.Holds {
		change = report.Mended
		keeper = "variant"
		breaker = was
	}
	for _, s := range is.Scopes {
		if slices.ContainsFunc(was.Scopes, func(other schedules.Scope) bool { return equal(s, other) }) {
			return change, fmt.Sprintf("only the %s keeps it with %v", keeper, s)
		}
	}
	return report.Undecided, fmt.Sprintf("the %s was not searched to the end with %v: check that scope", keeper, *breaker.Scope)
}

func gaveUpOn(p report.Property, s schedules.Scope) bool {
	return slices.ContainsFunc(p.Unfinished, func(rung report.Unfinished) bool { return equal(rung.Scope, s) })
}

func equal(a, b schedules.Scope) bool { return scope.Scope(a).Equal(scope.Scope(b)) }
