package model

import "github.com/turnstile-mc/turnstile/internal/core/machine"

// DefineWith is [Define] for an algorithm that has parameters. The function declares them, and builds the Spec from
// their values. It is called at once with the defaults, and again for each [Algorithm.With], so it must depend on the
// parameters alone, and declare the same ones every time.
func DefineWith[S, M any](name string, build func(Parameters) Spec[S, M]) Algorithm {
	family := machine.NewFamily(name, func(declarations *machine.Declarations) *machine.Definition {
		return machine.Of(Define(name, build(Parameters{declarations})))
	})
	return Algorithm(machine.Wrap(family))
}

// Parameters declares an algorithm's parameters, and gives their values. A name is made of small letters, digits and
// hyphens, and a summary is one line for lists. The zero value gives every default.
type Parameters struct{ declarations *machine.Declarations }

// Int declares a whole number from least to most, and returns its value.
func (p Parameters) Int(name string, byDefault, least, most int, summary string) int {
	return p.declare(machine.Parameter{Name: name, Summary: summary, Default: byDefault, Least: least, Most: most})
}

// Bool declares a switch, and returns its value.
func (p Parameters) Bool(name string, byDefault bool, summary string) bool {
	parameter := machine.Parameter{Name: name, Summary: summary, Switch: true, Most: 1}
	if byDefault {
		parameter.Default = 1
	}
	return p.declare(parameter) == 1
}

func (p Parameters) declare(parameter machine.Parameter) int {
	if p.declarations == nil {
		return parameter.Default
	}
	return p.declarations.Declare(parameter)
}

// With returns the algorithm with these parameters changed, as the command's --set changes them: {"expiry": "3"}. It
// keeps its name, and its traces record the settings.
func (a Algorithm) With(settings map[string]string) (Algorithm, error) {
	definition, err := machine.Of(a).With(settings)
	if err != nil {
		return Algorithm{}, err
	}
	return Algorithm(machine.Wrap(definition)), nil
}

// Settings returns the parameters that are not at their defaults, in the form that [Algorithm.With] takes.
func (a Algorithm) Settings() map[string]string { return machine.Of(a).Settings() }
