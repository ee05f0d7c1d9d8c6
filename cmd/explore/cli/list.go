package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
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
	Properties []string `json:"properties"`
	Promises   []string `json:"promises"`
}

func (a *app) list() (l listing) {
	for _, algorithm := range a.algorithms {
		entry := listed{Name: algorithm.Name(), Summary: algorithm.Summary(), Pipelines: algorithm.Pipelines(), Servers: algorithm.Servers()}
		definition := machine.Of(algorithm)
		applicable := func(properties []property.Property) []string {
			return property.Names(slices.DeleteFunc(properties, func(p property.Property) bool { return p.Inapplicable(definition, scope.Scope{}) != "" }))
		}
		entry.Properties, entry.Promises = applicable(property.All(definition)), applicable(property.Promised(definition))
		l.Algorithms = append(l.Algorithms, entry)
	}
	return l
}

func (l listing) tell(out *term.Console) error {
	var rows [][]term.Cell
	for _, algorithm := range l.Algorithms {
		if algorithm.Servers > 0 {
			algorithm.Summary += " (" + words.Count(algorithm.Servers, "server") + ")"
		}
		rows = append(rows, append(term.Row(term.Strong, algorithm.Name), term.Cell{Text: algorithm.Summary}))
	}
	out.Table("ll", rows)
	return nil
}

func (listing) status() status { return statusOK }
