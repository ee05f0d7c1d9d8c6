package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
)

func (a *app) listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the algorithms",
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("list takes no argument: leave out %.80q", args[0])
			}
			a.answer = a.list()
			return nil
		},
	}
}

type listing struct {
	Algorithms []listed `json:"algorithms"`
}

type listed struct {
	Name      string `json:"name"`
	Summary   string `json:"summary"`
	Pipelines bool   `json:"pipelines"`
	Servers   int    `json:"servers"`
	// Properties are those that can be judged, and Promises those of them that check judges by default.
	Properties []string    `json:"properties"`
	Promises   []string    `json:"promises"`
	Parameters []parameter `json:"parameters,omitempty"`
}

// A parameter's default is a number or, for a switch, a boolean. A switch has no range.
type parameter struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Default any    `json:"default"`
	Least   *int   `json:"least,omitempty"`
	Most    *int   `json:"most,omitempty"`
}

func (a *app) list() (l listing) {
	for _, algorithm := range a.algorithms {
		entry := listed{Name: algorithm.Name(), Summary: algorithm.Summary(), Pipelines: algorithm.Pipelines(), Servers: algorithm.Servers()}
		definition := machine.Of(algorithm)
		unsuited := func(p property.Property) bool { return p.Unsuited(definition) != "" }
		entry.Properties = property.Names(slices.DeleteFunc(property.All(definition), unsuited))
		entry.Promises = property.Names(slices.DeleteFunc(property.Promised(definition), unsuited))
		for _, p := range definition.Parameters {
			entry.Parameters = append(entry.Parameters, listParameter(p))
		}
		l.Algorithms = append(l.Algorithms, entry)
	}
	return l
}

func listParameter(p machine.Parameter) parameter {
	if p.Switch {
		return parameter{Name: p.Name, Summary: p.Summary, Default: p.Default != 0}
	}
	return parameter{Name: p.Name, Summary: p.Summary, Default: p.Default, Least: &p.Least, Most: &p.Most}
}

func (p parameter) String() string {
	if p.Least == nil {
		return fmt.Sprintf("--set %s=%v (true or false): %s", p.Name, p.Default, p.Summary)
	}
	return fmt.Sprintf("--set %s=%v (%d to %d): %s", p.Name, p.Default, *p.Least, *p.Most, p.Summary)
}

func (l listing) tell(out *term.Console) error {
	var rows [][]term.Cell
	for _, algorithm := range l.Algorithms {
		if algorithm.Servers > 0 {
			algorithm.Summary += " (" + words.Count(algorithm.Servers, "server") + ")"
		}
		rows = append(rows, append(term.Row(term.Strong, algorithm.Name), term.Cell{Text: algorithm.Summary}))
		for _, p := range algorithm.Parameters {
			rows = append(rows, term.Row(term.Faint, "", p.String()))
		}
	}
	out.Table("ll", rows)
	return nil
}

func (listing) status() status { return statusOK }
