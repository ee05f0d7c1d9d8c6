package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/cluster"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/sweep"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
)

const sweepHelp = `Sweep runs check, cost or simulate for each algorithm in each scope of a grid, small scopes first, and makes one table.

--set and each flag of a scope take a list, as in 1,2,unbounded, or a range, as in 2..5. A value that is itself a list has plus
signs: --requests 2+2+1+1 is one scope of four clients. With no --nodes, --requests or --total-requests, the grid is
every way to share up to 6 requests among 2 to 4 clients, with at most 2,000,000 states each. If --set gives a
parameter several values, it is two clients with one request each.

Each job is a process of its own. Its result is appended to a file, so the same command goes on where it stopped.

Exit status: 0 nothing is wrong, 1 a property is violated, 3 a job is inconclusive, died or did not run, 4 a model error.`

// jobTimeout is the default limit on each job, without which one that never returns would hold up the table for good.
const jobTimeout = time.Hour

// sweepFlags are the settings of one sweep.
type sweepFlags struct {
	grid            sweep.Grid
	limits          checker.Limits
	options         sweep.Options
	address         cluster.Address
	command, format string
	out             *folder
}

func (a *app) sweepCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "sweep ALGORITHM...",
		Short: "Check a whole grid of scopes, on this machine or on a cluster",
		Long:  sweepHelp,
		Example: a.examples("sweep lamport central --nodes 2..3 --requests 1,2 --network both",
			"sweep central arrow --run cost --nodes 2..5 --topology line,star --format csv",
			"sweep lease --set expiry=1..4 --clock-jump 1",
			"sweep maekawa --nodes 3..6 --cluster nats://head:4222"),
		ValidArgsFunction: cobra.FixedCompletions(a.names(), cobra.ShellCompDirectiveNoFileComp),
	}
	f := a.declareSweep(command.Flags())
	command.RunE = func(_ *cobra.Command, names []string) (err error) {
		if len(names) == 0 {
			return errors.New("sweep needs an algorithm, or several: see them with " + a.self.Command("list"))
		}
		f.grid.Algorithms, err = a.lookupAll(names)
		if err != nil && command.Flags().Changed("partition") {
			return fmt.Errorf("%w (the values of --partition follow an equals sign, as in --partition=both)", err)
		}
		if err != nil {
			return err
		}
		f.format, err = a.chooseFormat(f.format, "text", "csv", "markdown")
		if err != nil {
			return err
		}
		if err := cmp.Or(f.settle(command.Flags()), f.out.probe()); err != nil {
			return err
		}
		return a.sweep(command.Context(), f)
	}
	return command
}

func (a *app) declareSweep(flags *pflag.FlagSet) *sweepFlags {
	f := &sweepFlags{command: string(sweep.Check), format: "text"}
	for _, field := range scope.Fields {
		fieldFlag(flags, field, func(text string) error { return f.grid.Add(field, text) })
	}
	flags.Lookup("requests").Usage = "each client asks up to `K` times: a number, unbounded, or one for each client as in 2+1 (default 1)"
	flags.Lookup("network").Usage = "the `ORDER` in which links deliver: fifo, reorder or both (default fifo)"
	flags.Lookup("partition").Usage += "; --partition=both tries each scope without and with it"
	option(flags, "set", "give a parameter a list or a range, as `NAME=VALUES`; may be repeated", f.grid.Settings.Add)
	numberOption(flags, &f.grid.Total, "total-requests", 1, scope.MostCount, "try every way to share up to `N` requests, with at least one for each client")
	textOption(flags, &f.command, "run", "each job runs this `COMMAND`: check, cost or simulate (default check)")
	propertyFlag(flags, &f.grid.Job.Properties)
	fullFlag(flags, &f.grid.Job.Full)
	runsFlags(flags, &f.grid.Job.Runs, &f.grid.Job.MaxSteps)
	option(flags, "seed", "the seeds `N` of the random runs: for simulate, a list or a range (default 1)", func(text string) error {
		seeds, err := sweep.Values(text)
		for _, seed := range seeds {
			n, err := strconv.ParseUint(seed, 10, 64)
			if err != nil {
				return fmt.Errorf("use whole numbers from 0 to %d, as in 1..20", uint64(math.MaxUint64))
			}
			f.grid.Seeds = append(f.grid.Seeds, n)
		}
		return err
	})
	jobLimitFlags(flags, &f.limits, "(default 1h)")
	f.out = a.outFlag(flags)
	textOption(flags, &f.options.Results, "results", "append results to this `FILE`, and use those that it has (default: sweep.jsonl in the folder of --out)")
	flags.BoolVar(&f.options.AnyBuild, "any-build", false, "use the results that other builds left in that file too")
	textOption(flags, &f.format, "format", "the `FORMAT`: text, csv or markdown (default text)")
	textOption(flags, &f.address.URL, "cluster", "put the jobs on the NATS server at this `URL`, for the command work to take")
	credentialFlags(flags, &f.address)
	return f
}

// jobLimitFlags declares the limits of a command that runs each job as a process.
func jobLimitFlags(flags *pflag.FlagSet, limits *checker.Limits, defaultTimeout string) {
	limitFlags(flags, limits, "(default: as many as fit in a job's memory)")
	flags.Lookup("workers").Usage = "run `N` jobs at once, each on one core (default: one for each core)"
	flags.Lookup("max-memory").Usage = "the jobs on one machine share this `SIZE` of memory, as in 2GB (default: most of the machine's)"
	flags.Lookup("timeout").Usage = "stop each job after this `TIME`, as in 30s or 5m " + defaultTimeout
}

// settle fills in the defaults, and refuses a flag that would have no effect.
func (f *sweepFlags) settle(flags *pflag.FlagSet) error {
	commands := []string{string(sweep.Check), string(sweep.Cost), string(sweep.Simulate)}
	at, err := words.Match("command for --run", f.command, commands)
	if err != nil {
		return err
	}
	job := &f.grid.Job
	job.Command = sweep.Command(commands[at])
	idle := map[sweep.Command][]string{
		sweep.Check: {"seed", "runs", "max-steps"}, sweep.Cost: {"property", "full", "runs", "max-steps"}, sweep.Simulate: {"full", "max-states"},
	}[job.Command]
	if at := slices.IndexFunc(idle, flags.Changed); at >= 0 {
		return fmt.Errorf("--%s means nothing to %s: leave it out, or choose another command with --run", idle[at], job.Command)
	}
	if f.address.URL == "" && f.address != (cluster.Address{}) {
		return errors.New("credentials are for a cluster: give its URL with --cluster")
	}
	switch {
	case job.Command == sweep.Check:
		f.grid.Seeds = []uint64{0}
	case f.grid.Seeds == nil:
		f.grid.Seeds = []uint64{1}
	case job.Command == sweep.Cost && len(f.grid.Seeds) > 1:
		return errors.New("a table of costs has room for one --seed: give one")
	}
	job.Limits = sweep.Limits{States: f.limits.MaxStates, Memory: f.limits.MaxMemory, Timeout: cmp.Or(f.limits.Timeout, jobTimeout)}
	f.options.Results = cmp.Or(f.options.Results, filepath.Join(f.out.path, "sweep.jsonl"))
	return nil
}

func (a *app) sweep(ctx context.Context, f *sweepFlags) error {
	s, err := limit.Run(ctx, checker.Limits{}, 0, func(context.Context) (*sweep.Sweep, error) { return f.grid.Plan() })
	if err != nil {
		return err
	}
	f.limits.Workers = min(limit.Workers(f.limits), len(s.Jobs)) // Fewer jobs at once get more memory each.
	runner, err := sweep.NewRunner(f.limits, a.names())
	if err != nil {
		return err
	}
	log := &jobLog{stderr: a.stderr, last: time.Now()}
	options := f.options
	options.Build = runner.Build
	options.Pool = runner.Pool
	options.Say = log.say
	options.Progress = log.progress
	options.Save = func(task sweep.Task, algorithm model.Algorithm, found report.Report) error {
		out := *f.out
		if len(f.grid.Seeds) > 1 { // The name of a trace does not tell seeds apart.
			out.path = filepath.Join(out.path, fmt.Sprintf("seed-%d", task.Seed))
		}
		return out.save(algorithm, found)
	}
	if f.address.URL == "" {
		s.Limit(runner.Limits)
	} else {
		options.Pool = func(ctx context.Context, jobs []sweep.Job, done func(int, sweep.Result) error) error {
			return a.submit(ctx, f.address, runner.Build, log, jobs, done)
		}
	}
	err = s.Run(ctx, options)
	if err == nil || s.Begun() {
		a.answer = sweepAnswer{s, f.format, a.stderr}
	}
	return err
}

type sweepAnswer struct {
	*sweep.Sweep
	format string
	stderr *term.Console
}

func (s sweepAnswer) tell(out *term.Console) error {
	t := s.Table()
	if s.format == "csv" { // CSV has no place for the notes, and the caveats are among them.
		for _, note := range t.AllNotes() {
			s.stderr.Paragraph(term.Plain, note)
		}
	}
	return t.Write(out, s.format)
}

func (s sweepAnswer) status() status {
	some := func(holds func(*sweep.Outcome) bool) bool { return slices.ContainsFunc(s.Jobs, holds) }
	switch {
	case some(func(o *sweep.Outcome) bool { return o.Failure == sweep.Bug }):
		return statusBug
	case some((*sweep.Outcome).HasModelError):
		return statusModelError
	case len(s.Smallest) > 0:
		return statusViolated
	case some((*sweep.Outcome).Unfinished):
		return statusInconclusive
	}
	return statusOK
}
