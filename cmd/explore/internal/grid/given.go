package grid

import (
	"cmp"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// Given is the part of the scope, and the parameters, that all the cells of a table have in common.
type Given struct {
	// Lead begins the sentence that lists the Conditions. By default it is "Every scope has".
	Lead       string
	Conditions []string
	Parameters []Values
}

// Values are parameters of one algorithm, each as NAME=VALUE.
type Values struct {
	Algorithm   string
	Assignments []string
}

// AddParameters names every parameter of an algorithm, at its default too, but for those that a heading names.
func (g *Given) AddParameters(algorithm model.Algorithm, except ...string) {
	values := Values{Algorithm: algorithm.Name()}
	all := report.Parameters(algorithm)
	for _, p := range machine.Of(algorithm).Parameters {
		if !slices.Contains(except, p.Name) {
			values.Assignments = append(values.Assignments, p.Name+"="+all[p.Name])
		}
	}
	if values.Assignments != nil {
		g.Parameters = append(g.Parameters, values)
	}
}

func (g Given) sentences() (sentences []string) {
	if len(g.Conditions) > 0 {
		sentences = append(sentences, cmp.Or(g.Lead, "Every scope has")+" "+words.List(g.Conditions)+".")
	}
	var clauses []string
	for _, values := range g.Parameters {
		clauses = append(clauses, values.Algorithm+" has "+strings.Join(values.Assignments, ", "))
	}
	if clauses != nil {
		sentences = append(sentences, "Parameters: "+strings.Join(clauses, "; ")+".")
	}
	return sentences
}

// of gives all that one algorithm's cells depend on.
func (g Given) of(algorithm string) string {
	parts := slices.Clone(g.Conditions)
	for _, values := range g.Parameters {
		if values.Algorithm == algorithm {
			parts = append(parts, values.Assignments...)
		}
	}
	return strings.Join(parts, "; ")
}

// usualScope has every field at its default.
var usualScope, _ = scope.Scope{}.Normal()

// Conditions names the parts of a resolved scope that [Size] does not show, as in "network fifo" or "pause 1". It goes
// by the table of the scope's fields, so that no new field can be forgotten. It leaves out the fields of some flags.
func Conditions(s schedules.Scope, except ...string) (conditions []string) {
	for _, field := range scope.Fields {
		condition := Condition(field, s)
		if condition != "" && !slices.Contains(except, field.Flag) {
			conditions = append(conditions, condition)
		}
	}
	return conditions
}

// Condition names one part of a scope. It gives "" for a part of the size, and for a fault or a bound that is not set.
func Condition(field scope.Field, s schedules.Scope) string {
	const pipelined = 2 // what the "p" of a size stands for
	text := field.Text(scope.Scope(s))
	switch {
	case field.Flag == "nodes", field.Flag == "requests", field.Flag == "pipeline" && s.Pipeline <= pipelined:
		return ""
	case field.Flag == "network", field.Flag == "topology":
		return field.Flag + " " + text
	case text == field.Text(usualScope):
		return ""
	}
	return field.Phrase(scope.Scope(s))
}

// Unusual picks the conditions that a reader would not assume.
func Unusual(conditions []string) []string {
	usual := Conditions(schedules.Scope(usualScope))
	return slices.DeleteFunc(slices.Clone(conditions), func(condition string) bool { return slices.Contains(usual, condition) })
}
