package cli

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/model"
)

const overview = `Explore tries every order of requests and messages in a distributed mutual-exclusion algorithm,
and shows the shortest run that goes wrong.

Exit status: 0 nothing is wrong, 1 a property is violated, 2 bad usage or input, 3 inconclusive,
4 a model error, 5 a bug in Turnstile.`

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	cobra.EnableCaseInsensitive = true
	root := &cobra.Command{
		Use:     "explore",
		Long:    overview,
		Example: a.examples("list", "check lamport --network reorder", "cost central --topology line --nodes 4"),
		Args:    cobra.ArbitraryArgs,
		RunE:    a.noCommand,
		// After a misspelt command, the error should name that command, and not the flags that follow it.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		SilenceErrors:      true,
		SilenceUsage:       true,
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = build.Main.Version
	}
	// If the root did not declare --json, a --json before the command would take the command as its value.
	root.Flags().Bool("json", false, "print one JSON object (every command but show and play)")
	root.SetOut(a.stdout)
	root.SetFlagErrorFunc(flagError)
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(flagName(name))
	})
	root.AddCommand(a.listCommand(), a.checkCommand(), a.toleranceCommand(), a.costCommand(), a.compareCommand(), a.simulateCommand(), a.replayCommand(), a.showCommand(), a.playCommand())
	root.AddCommand(a.sweepCommand(), a.workCommand(), a.auditCommand())
	for _, command := range root.Commands() {
		if command.Name() != "show" && command.Name() != "play" {
			command.Flags().Bool("json", false, "print one JSON object") // read by asksForJSON
		}
		command.Flags().SortFlags = false
	}
	return root
}

func (a *app) examples(lines ...string) string {
	for i, line := range lines {
		lines[i] = "  " + a.self.Command(strings.Fields(line)...)
	}
	return strings.Join(lines, "\n")
}

func (a *app) noCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		if !a.json {
			root.HelpFunc()(root, nil)
		}
		return fmt.Errorf("name a command, as in: %s", a.self.Command("check", "lamport"))
	}
	if algorithm, err := a.lookup(args[0]); err == nil {
		return fmt.Errorf("%s is an algorithm, not a command: try %s", algorithm.Name(), a.self.Command("check", algorithm.Name()))
	}
	var commands []string
	for _, command := range root.Commands() {
		commands = append(commands, command.Name())
	}
	return words.Unknown("command", args[0], commands)
}

// onAlgorithm completes a command whose one argument is an algorithm.
func (a *app) onAlgorithm(command *cobra.Command, settings *grid.Settings, run func(model.Algorithm) error) *cobra.Command {
	command.Args = oneArgument("an algorithm", "see them with "+a.self.Command("list"))
	command.ValidArgsFunction = cobra.FixedCompletions(a.names(), cobra.ShellCompDirectiveNoFileComp)
	command.RunE = func(_ *cobra.Command, args []string) error {
		algorithm, err := a.lookup(args[0])
		if err != nil {
			return err
		}
		configured, err := settings.Apply(algorithm)
		if err != nil {
			return err
		}
		return run(configured[0])
	}
	return command
}

func oneArgument(what, cure string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("%s needs %s: %s", command.Name(), what, cure)
		}
		if len(args) > 1 {
			return fmt.Errorf("%s takes only %s, and got %.80q too: leave it out, or quote a value that has spaces",
				command.Name(), what, args[1])
		}
		return nil
	}
}

// flagName accepts the spelling of the JSON keys, such as max_clock.
func flagName(typed string) string { return strings.ToLower(strings.ReplaceAll(typed, "_", "-")) }

func flagError(command *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		cure := invalid.Unwrap()
		if invalid.GetFlag().Value.Type() == "bool" {
			cure = errors.New("give the flag with no value")
		}
		return fmt.Errorf("--%s cannot be %.80q: %w", invalid.GetFlag().Name, invalid.GetValue(), cure)
	}
	if bare, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		_, usage := pflag.UnquoteUsage(bare.GetFlag())
		return fmt.Errorf("--%s needs a value: %s", bare.GetFlag().Name, usage)
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	typed := "--" + unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		typed = "-" + letters
	}
	var owners []string
	for _, other := range command.Root().Commands() {
		if other.Flags().Lookup(unknown.GetSpecifiedName()) != nil {
			owners = append(owners, other.Name())
		}
	}
	if owners != nil {
		return fmt.Errorf("%s is a flag of %s, and not of %s: see %[3]s --help", typed, words.List(owners), command.Name())
	}
	var known []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, "--"+flag.Name) })
	return words.Unknown("flag", typed, known)
}
