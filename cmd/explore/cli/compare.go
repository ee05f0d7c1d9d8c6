package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/model"
)

const compareHelp = `Compare makes one table of the named algorithms, or of all: each property on fifo and on reorder links,
and the messages per entry. It climbs the ladder of check under smaller caps, and each cell says which scope
it rests on. With --format svg it charts the average cost against the number of nodes, up to --nodes (default 32).

Exit status: 0 the comparison is made, whatever it shows, 3 Ctrl-C stopped it, or a limit other than the default cap
left a cell with no verdict, 4 a model error.`

func (a *app) compareCommand() *cobra.Command {
	command := &cobra.Command{
		Use:               "compare [ALGORITHM...]",
		Short:             "Put algorithms side by side: verdicts and cost",
		Long:              compareHelp,
		Example:           a.examples("compare", "compare central arrow --topology line", "compare --format svg") + " > cost.svg",
		ValidArgsFunction: cobra.FixedCompletions(a.names(), cobra.ShellCompDirectiveNoFileComp),
	}
	var options grid.CompareOptions
	format := "text"
	flags := command.Flags()
	scopeFlags(flags, &options.Scope)
	flags.Lookup("network").Usage = "compare on this `ORDER` of delivery alone: fifo or reorder (default: both)"
	settings := setFlag(flags)
	textOption(flags, &format, "format", "the `FORMAT`: text, markdown, or svg for the chart (default text)")
	seedFlag(flags, &options.Seed)
	workersFlag(flags, &options.Workers)
	statesFlag(flags, &options.MaxStates, "stop each search at `N` states (default 40,000 on the ladder, and otherwise 1,000,000)")
	timeAndMemoryFlags(flags, &options.Limits)
	command.RunE = func(_ *cobra.Command, names []string) error {
		algorithms, err := a.lookupAll(names)
		if err != nil {
			return err
		}
		algorithms, err = settings.Apply(algorithms...)
		if err != nil {
			return err
		}
		format, err = a.chooseFormat(format, "text", "markdown", "svg")
		if err != nil {
			return err
		}
		if format == "svg" && options.Scope.Faulty() {
			return errors.New("the chart is of cost, which is not defined under faults: leave them out")
		}
		options.Verdicts = format != "svg"
		options.Averages = format == "svg" || a.json
		tick := ticker(a.stderr)
		options.Progress = func(done, all int) { tick(fmt.Sprintf("%d of %d searches and measurements", done, all)) }
		comparison, err := limit.Run(command.Context(), options.Limits, limit.Grace, func(ctx context.Context) (*grid.Comparison, error) {
			return grid.Compare(ctx, algorithms, options)
		})
		if err == nil {
			a.answer = compareAnswer{comparison, format}
		}
		return err
	}
	return command
}

// lookupAll gives each named algorithm once, or all if none is named.
func (a *app) lookupAll(names []string) (algorithms []model.Algorithm, err error) {
	if len(names) == 0 {
		return a.algorithms, nil
	}
	for _, name := range a.splitLists(names) {
		algorithm, err := a.lookup(name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(algorithms, func(other model.Algorithm) bool { return other.Name() == algorithm.Name() }) {
			algorithms = append(algorithms, algorithm)
		}
	}
	return algorithms, nil
}

// splitLists splits an argument such as "lamport,central" at its commas, unless it is the name of one algorithm.
func (a *app) splitLists(args []string) (names []string) {
	for _, arg := range args {
		listed := strings.FieldsFunc(arg, func(r rune) bool { return r == ',' })
		if _, err := a.lookup(arg); err == nil || len(listed) == 0 {
			listed = []string{arg}
		}
		names = append(names, listed...)
	}
	return names
}

type compareAnswer struct {
	*grid.Comparison
	format string
}

func (c compareAnswer) tell(out *term.Console) error {
	if c.format == "svg" {
		return c.Chart(out)
	}
	return c.Table().Write(out, c.format)
}

func (c compareAnswer) status() status {
	switch {
	case slices.ContainsFunc(c.Entries, func(e grid.Entry) bool { return e.ModelError != "" }):
		return statusModelError
	case c.Interrupted || c.Limited:
		return statusInconclusive
	}
	return statusOK
}
