package grid

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/model"
)

// A Setting is the value of --set: a parameter's name and its value, or values, as they were typed.
type Setting struct{ Name, Value string }

// Settings are the values of every --set of a command.
type Settings []Setting

// Add reads NAME=VALUE, or several of them with commas between.
func (s *Settings) Add(text string) error {
	for i, item := range strings.Split(text, ",") {
		name, value, assigns := strings.Cut(item, "=")
		switch {
		case assigns && strings.TrimSpace(name) != "":
			*s = append(*s, Setting{name, value})
		case !assigns && i > 0:
			(*s)[len(*s)-1].Value += "," + item
		default:
			return errors.New("write NAME=VALUE, as in expiry=3; the command list shows the parameters")
		}
	}
	return nil
}

// Of picks the settings of the parameters that an algorithm has, under their proper names.
func (s Settings) Of(algorithm model.Algorithm) (own Settings) {
	for _, setting := range s {
		p, err := machine.Of(algorithm).Parameter(setting.Name)
		if err == nil {
			own = append(own, Setting{p.Name, setting.Value})
		}
	}
	return own
}

// Known refuses a parameter that none of the algorithms has. The error names those of the first that has any.
func (s Settings) Known(algorithms []model.Algorithm) error {
	hasAny := func(a model.Algorithm) bool { return len(machine.Of(a).Parameters) > 0 }
	example := algorithms[max(slices.IndexFunc(algorithms, hasAny), 0)]
	for _, setting := range s {
		if !slices.ContainsFunc(algorithms, func(a model.Algorithm) bool { return Settings{setting}.Of(a) != nil }) {
			_, err := machine.Of(example).Parameter(setting.Name)
			return fmt.Errorf("--set: %w", err)
		}
	}
	return nil
}

// severalValues matches a range or a list, but not the comma in 1,000.
var severalValues = regexp.MustCompile(`\.\.|,\s*(\d\d?|[^\d,]+)\s*(,|$)`)

// Apply gives each algorithm the settings of the parameters that it has. Each parameter takes one value.
func (s Settings) Apply(algorithms ...model.Algorithm) ([]model.Algorithm, error) {
	if err := s.Known(algorithms); err != nil {
		return nil, err
	}
	var applied []model.Algorithm
	for _, algorithm := range algorithms {
		values := map[string]string{}
		for _, setting := range s.Of(algorithm) {
			_, repeated := values[setting.Name]
			if repeated || severalValues.MatchString(setting.Value) {
				return nil, fmt.Errorf("--set gives %s several values: give it one, or use the command sweep", setting.Name)
			}
			values[setting.Name] = setting.Value
		}
		member, err := algorithm.With(values)
		if err != nil {
			return nil, fmt.Errorf("--set: %w", err)
		}
		applied = append(applied, member)
	}
	return applied, nil
}
