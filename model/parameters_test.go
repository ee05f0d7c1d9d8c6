package model_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/algos/central"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/model"
)

type settings = map[string]string

// family is an algorithm whose summary is whatever the function makes of its parameters.
func family(summary func(model.Parameters) any) model.Algorithm {
	return model.DefineWith("mine", func(p model.Parameters) model.Spec[central.State, central.Message] {
		spec := central.Spec()
		spec.Summary = fmt.Sprint(summary(p))
		return spec
	})
}

func triesAndBackOff(p model.Parameters) any {
	return fmt.Sprint(p.Int("tries", 2, 1, 5, ""), p.Bool("back-off", true, ""))
}

func TestSettingsAreReadAsPeopleTypeThemAndKeptInOneForm(t *testing.T) {
	algorithm := family(triesAndBackOff)
	for _, step := range []struct {
		change, kept   settings
		summary, label string
	}{
		{nil, nil, "2 true", "mine"},
		{settings{" Tries ": " 3"}, settings{"tries": "3"}, "3 true", "mine (tries=3)"},
		{settings{"BACK_OFF": "Off"}, settings{"tries": "3", "back-off": "false"}, "3 false", "mine (back-off=false, tries=3)"},
		{settings{"tries": "2", "back-off": "yes"}, nil, "2 true", "mine"},
	} {
		before, summaryBefore := algorithm, algorithm.Summary()
		var err error
		algorithm, err = before.With(step.change)
		if err != nil {
			t.Fatal(err)
		}
		label := machine.Of(algorithm).Label()
		if algorithm.Summary() != step.summary || label != step.label || !maps.Equal(algorithm.Settings(), step.kept) {
			t.Errorf("after %v: %s is built from %s, and keeps %v", step.change, label, algorithm.Summary(), algorithm.Settings())
		}
		if algorithm.Name() != "mine" || before.Summary() != summaryBefore {
			t.Errorf("%v changed the name, or the algorithm that it started from", step.change)
		}
	}
	if got := triesAndBackOff(model.Parameters{}); got != "2 true" {
		t.Errorf("the zero Parameters give %v, not the defaults", got)
	}
}

func TestAWrongSettingOrDeclarationIsNamedWithItsCure(t *testing.T) {
	for _, test := range []struct {
		build func(model.Parameters) any
		set   settings
		want  string
	}{
		{triesAndBackOff, settings{"trys": "1"}, `mine has no parameter "trys": it has tries and back-off`},
		{triesAndBackOff, settings{"tries": "6"}, `tries cannot be "6": use a whole number from 1 to 5`},
		{triesAndBackOff, settings{"tries": ""}, "use a whole number from 1 to 5"},
		{triesAndBackOff, settings{"back-off": "2"}, "use true or false"},
		{triesAndBackOff, settings{"tries": "1", "TRIES": "2"}, "tries is set twice"},
		{func(model.Parameters) any { return "" }, settings{"k": "1"}, "mine has no parameters"},
		{func(p model.Parameters) any { return p.Int("k=", 1, 1, 2, "") }, settings{"k": "2"}, `a parameter is named "k="`},
		{func(p model.Parameters) any { return p.Int("k", 0, 1, 2, "") }, settings{"k": "2"}, "the default 0, which is not from 1 to 2"},
		{func(p model.Parameters) any { return p.Int("k", 1, 1, 2, "") + p.Int("k", 2, 1, 2, "") }, settings{"k": "2"}, "declared twice"},
		{func(p model.Parameters) any { return p.Bool("a", false, "") && p.Bool("b", false, "") }, settings{"a": "on"}, "declares other parameters"},
		{
			func(p model.Parameters) any { return 1 / p.Int("k", 1, 0, 1, "") }, settings{"k": "0"},
			"mine (k=0) cannot be built: the function that builds its Spec panics at parameters_test.go",
		},
	} {
		_, err := family(test.build).With(test.set)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%v: got %v, want %q", test.set, err, test.want)
		}
	}
}

func TestAParameterCannotBeReadAfterTheSpecIsBuilt(t *testing.T) {
	var kept model.Parameters
	family(func(p model.Parameters) any {
		kept = p
		return ""
	})
	defer func() {
		message := fmt.Sprint(recover())
		if !strings.Contains(message, "read it into a variable first") {
			t.Errorf("got %s", message)
		}
	}()
	kept.Int("late", 1, 1, 2, "")
}
