package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/internal/audit"
	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
	"github.com/turnstile-mc/turnstile/internal/base/files"
	"github.com/turnstile-mc/turnstile/internal/base/words"
)

const auditHelp = `Audit judges what a real lock did, from its logs, with no model. A log has one event on each line: a time, a client,
and one of request, enter, exit, refuse, revoke and crash. It may also name a lock, a mode (shared or exclusive)
and a fencing token. A line may be JSON, logfmt, zap's console form or CSV, also inside the logs of Docker or
journald, and a file may be compressed with gzip. The name - stands for standard input.

Exit status: 0 no violation was seen, 1 a property is violated, 3 the log leaves a property in doubt.`

func (a *app) auditCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "audit LOG...",
		Short:   "Look for violations in the logs of a real lock",
		Long:    auditHelp,
		Example: a.examples("audit a.log b.log --skew 5ms", "audit locks.csv --capacity 3", "audit app.log --event-field msg --events locked=enter,unlocking=exit"),
		Args:    cobra.ArbitraryArgs,
	}
	var (
		reading locklog.Options
		judging audit.Options
		limits  checker.Limits
	)
	flags := command.Flags()
	auditFlags(flags, &reading, &judging)
	timeAndMemoryFlags(flags, &limits)
	out := a.outFlag(flags)
	flags.Lookup("out").Usage = "save the page, and the picture of each violation, in this `DIR` (default traces)"
	command.RunE = func(_ *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			if input, err := os.Stdin.Stat(); err != nil || input.Mode()&os.ModeCharDevice != 0 {
				return errors.New("audit needs a log: name its files, or pipe it in")
			}
			paths = []string{"-"}
		}
		// Half a log proves nothing, so an audit that is stopped has no result to wait for.
		report, err := limit.Run(command.Context(), limits, 0, func(context.Context) (*audit.Report, error) {
			log, err := readLogs(paths, reading)
			if err != nil {
				return nil, err
			}
			return audit.Run(log, judging)
		})
		if err != nil {
			return cmp.Or(err, out.clearAudit())
		}
		a.answer, err = newAuditAnswer(report, out)
		return err
	}
	return command
}

func auditFlags(flags *pflag.FlagSet, reading *locklog.Options, judging *audit.Options) {
	numberOption(flags, &judging.Capacity, "capacity", 1, 1_000_000, "up to `K` clients may be inside (default 1, or any number that share the lock)")
	option(flags, "skew", "the clocks of two clients may differ by this `TIME`, as in 5ms (default 0)", func(text string) (err error) {
		judging.Skew, err = parseSpan(text)
		if err != nil || judging.Skew < 0 || judging.Skew > audit.MostSkew {
			return errors.New("use a time from 0 to 24h with its unit, as in 5ms or 1.5s")
		}
		return nil
	})
	option(flags, "max-hold", "a client whose exit the log lacks was inside for at most this `TIME`, as in 30s", func(text string) (err error) {
		judging.MaxHold, err = parseSpan(text)
		if err != nil || judging.MaxHold <= 0 || judging.MaxHold > audit.MostHold {
			return errors.New("use a time above 0 and up to a year with its unit, as in 30s or 2h")
		}
		return nil
	})
	option(flags, "client-from", "name each client after its `PLACE`: its file, or the prefix of kubectl or docker compose", func(text string) error {
		places := []string{locklog.FromFile, locklog.FromPrefix}
		at, err := words.Match("place", text, places)
		if err == nil {
			reading.ClientFrom = places[at]
		}
		return err
	})
	option(flags, "pattern", "read lines of another form by this `REGEXP`, whose groups are named as the fields are", reading.ParsePattern)
	option(flags, "ignore", "a line that cannot be read is no event of the lock if it matches this `REGEXP`", func(text string) (err error) {
		if reading.Ignore != nil {
			text = fmt.Sprintf("(?:%s)|(?:%s)", reading.Ignore, text)
		}
		reading.Ignore, err = regexp.Compile(text)
		if err == nil && reading.Ignore.MatchString("") {
			return errors.New("it matches every line: give words that only the other lines have")
		}
		return err
	})
	option(flags, "time-unit", "times that are numbers are in this `UNIT`: s, ms, us or ns (default: the one that gives a recent date)",
		func(text string) (err error) {
			reading.Unit, err = locklog.ParseUnit(text)
			return err
		})
	option(flags, "events", "the log's own `WORDS` for events, as in acquired=enter,released=exit", reading.ParseEvents)
	for f, name := range locklog.Fields {
		textOption(flags, &reading.Fields[f], name+"-field", fmt.Sprintf("the key or column that holds the %s has this `NAME` (default %[1]s)", name))
	}
}

func parseSpan(text string) (time.Duration, error) {
	return time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
}

func readLogs(paths []string, options locklog.Options) (*locklog.Log, error) {
	log := locklog.New(options)
	var seen []os.FileInfo
	read := func(path string) (err error) {
		file := os.Stdin
		if path == "-" {
			path = "stdin"
		} else if file, err = os.Open(path); err != nil {
			return fmt.Errorf("cannot read %s: %w", path, files.Cause(err))
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil {
			for _, other := range seen {
				if os.SameFile(info, other) {
					return fmt.Errorf("%s is given twice: name each log once", path)
				}
			}
			seen = append(seen, info)
		}
		return log.Read(path, file)
	}
	for _, path := range paths {
		if err := read(path); err != nil {
			return nil, err
		}
	}
	return log, nil
}
