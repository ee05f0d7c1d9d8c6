package sweep

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/model"
)

// A member is an algorithm with one value for each of its parameters.
type member struct {
	algorithm model.Algorithm
	// varied names the values of the parameters that have several in this sweep, as in "expiry=3".
	varied string
}

// A parameterAxis is the values that a sweep gives one parameter, in the form that reports keep.
type parameterAxis struct {
	name   string
	values []string
}

// parameterAxes expands the lists and ranges of those settings that an algorithm has.
func (g Grid) parameterAxes(algorithm model.Algorithm) (axes []parameterAxis, err error) {
	own := g.Settings.Of(algorithm)
	for _, p := range machine.Of(algorithm).Parameters {
		axis := parameterAxis{name: p.Name}
		for _, setting := range own {
			if setting.Name != p.Name {
				continue
			}
			if err := axis.add(p, setting.Value); err != nil {
				return nil, fmt.Errorf("--set: %w", err)
			}
		}
		if axis.values != nil {
			axes = append(axes, axis)
		}
	}
	return axes, nil
}

func (a *parameterAxis) add(p machine.Parameter, list string) error {
	if p.Switch && scope.Fold(list) == both {
		list = offAndOn
	}
	items, err := Values(list)
	if err != nil {
		return fmt.Errorf("in the values of %s, %w", p.Name, err)
	}
	for _, item := range items {
		value, err := p.Parse(item)
		if err != nil {
			return fmt.Errorf("%w; %w", err, errListSyntax)
		}
		if !slices.Contains(a.values, p.Format(value)) {
			a.values = append(a.values, p.Format(value))
		}
	}
	return nil
}

// members builds the algorithm for each combination of the values on the axes.
func members(algorithm model.Algorithm, axes []parameterAxis) (all []member, err error) {
	combinations := []map[string]string{{}}
	for _, axis := range axes {
		if len(combinations)*len(axis.values) > mostJobs {
			return nil, errTooLarge
		}
		var next []map[string]string
		for _, combination := range combinations {
			for _, value := range axis.values {
				longer := maps.Clone(combination)
				longer[axis.name] = value
				next = append(next, longer)
			}
		}
		combinations = next
	}
	for _, combination := range combinations {
		built, err := algorithm.With(combination)
		if err != nil {
			return nil, fmt.Errorf("--set: %w", err)
		}
		var assignments []string
		for _, name := range varying(axes) {
			assignments = append(assignments, name+"="+combination[name])
		}
		all = append(all, member{built, strings.Join(assignments, " ")})
	}
	return all, nil
}

// varying names the parameters that have several values.
func varying(axes []parameterAxis) (names []string) {
	for _, axis := range axes {
		if len(axis.values) > 1 {
			names = append(names, axis.name)
		}
	}
	return names
}
