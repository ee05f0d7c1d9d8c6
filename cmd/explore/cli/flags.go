package cli

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

const leastMemory = 32 << 20

// option declares a flag whose value must not be blank.
func option(flags *pflag.FlagSet, name, usage string, set func(string) error) {
	flags.Func(name, usage, func(text string) error {
		text = strings.TrimSpace(text)
		if text == "" {
			return errors.New("give a value, or leave the flag out")
		}
		return set(text)
	})
}

func textOption[T ~string](flags *pflag.FlagSet, into *T, name, usage string) {
	option(flags, name, usage, func(text string) error {
		*into = T(text)
		return nil
	})
}

// numberOption declares a flag whose value is a whole number. The libraries read 0 as "the default", so most flags
// have a least value of 1.
func numberOption[N int | int64](flags *pflag.FlagSet, into *N, name string, least, most N, usage string) {
	option(flags, name, usage, func(text string) (err error) {
		*into, err = words.Number(text, least, most)
		return err
	})
}

func scopeFlags(flags *pflag.FlagSet, s *schedules.Scope) {
	for _, field := range scope.Fields {
		fieldFlag(flags, field, func(text string) error { return field.Set((*scope.Scope)(s), text) })
	}
}

func fieldFlag(flags *pflag.FlagSet, field scope.Field, set func(string) error) {
	if field.Switch {
		flags.BoolFunc(field.Flag, field.Help, set)
	} else {
		option(flags, field.Flag, field.Help, set)
	}
}

func setFlag(flags *pflag.FlagSet) *grid.Settings {
	settings := new(grid.Settings)
	option(flags, "set", "give a parameter of the algorithm a value, as `NAME=VALUE`; may be repeated (list shows them)", settings.Add)
	return settings
}

// algorithmArgs gives the arguments that name an algorithm, with its parameters.
func algorithmArgs(algorithm model.Algorithm) []string {
	args := []string{algorithm.Name()}
	for _, assignment := range machine.Of(algorithm).Assignments() {
		args = append(args, "--set", assignment)
	}
	return args
}

// label names an algorithm for people, with the parameters that are not at their defaults.
func label(algorithm model.Algorithm) string { return machine.Of(algorithm).Label() }

func propertyFlag(flags *pflag.FlagSet, properties *[]string) {
	option(flags, "property", "judge only these `NAMES`, separated by commas (default: all that the algorithm promises)", func(text string) error {
		for name := range strings.SplitSeq(strings.TrimSuffix(text, ","), ",") {
			if strings.TrimSpace(name) == "" {
				return errors.New("one of the names is empty: write them as in mutex,no-deadlock")
			}
			*properties = append(*properties, name)
		}
		return nil
	})
}

// limitFlags declares the limits of a search. The text defaultStates ends the help for --max-states.
func limitFlags(flags *pflag.FlagSet, limits *checker.Limits, defaultStates string) {
	workersFlag(flags, &limits.Workers)
	statesFlag(flags, &limits.MaxStates, "stop a search at `N` states "+defaultStates)
	timeAndMemoryFlags(flags, limits)
}

// timeAndMemoryFlags declares the limits that every command heeds.
func timeAndMemoryFlags(flags *pflag.FlagSet, limits *checker.Limits) {
	option(flags, "max-memory", "stop at this `SIZE` of memory, as in 256MiB or 2GB (default: most of the machine's)", func(text string) error {
		size, err := humanize.ParseBytes(text)
		if err != nil || size < leastMemory || size > math.MaxInt64 || strings.Contains(text, ",") {
			return fmt.Errorf("use a size of %s or more with its unit, as in 256MiB or 1.5GB", humanize.IBytes(leastMemory))
		}
		limits.MaxMemory = int64(size)
		return nil
	})
	durationOption(flags, &limits.Timeout, "timeout", "stop after this `TIME`, as in 30s, 5m or 1h30m")
}

func statesFlag(flags *pflag.FlagSet, states *int64, usage string) {
	const mostStates = 1e15
	numberOption(flags, states, "max-states", 1, mostStates, usage)
}

func workersFlag(flags *pflag.FlagSet, workers *int) {
	numberOption(flags, workers, "workers", 1, scope.MostWorkers, "work on `N` cores; no result depends on it (default: all)")
}

func durationOption(flags *pflag.FlagSet, into *time.Duration, name, usage string) {
	option(flags, name, usage, func(text string) (err error) {
		*into, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
		if err != nil || *into <= 0 {
			return errors.New("use a time above zero with its unit, as in 30s, 5m or 1h30m")
		}
		return nil
	})
}

func fullFlag(flags *pflag.FlagSet, full *bool) {
	flags.BoolVar(full, "full", false, "use no reduction and no early stop, so that the counts are of the whole graph")
}

func runsFlags(flags *pflag.FlagSet, runs, maxSteps *int) {
	const mostRuns = 1_000_000_000
	numberOption(flags, runs, "runs", 1, mostRuns, "make up to `N` random runs (default 1,000, or fewer where runs are long)")
	numberOption(flags, maxSteps, "max-steps", 1, scope.MostCount, "end each random run after `N` steps (default: grows with the scope)")
}

// chooseFormat finds the typed format among a command's own, of which the first is the default.
func (a *app) chooseFormat(typed string, formats ...string) (string, error) {
	at, err := words.Match("format", typed, formats)
	if err == nil && a.json && at > 0 {
		err = fmt.Errorf("--json and --format %s each choose the output: leave one out", formats[at])
	}
	return formats[at], err
}
