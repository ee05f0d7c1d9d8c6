package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/audit"
	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
	"github.com/turnstile-mc/turnstile/internal/base/files"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/show/draw"
	"github.com/turnstile-mc/turnstile/schedules"
)

const auditHelp = `Audit judges what a real lock did, from its logs, with no model. A log has one event on each line, as JSON Lines
or as CSV under a header: a time, a client, and one of request, enter, exit, refuse, revoke and crash. It may
also name a lock, a mode (shared or exclusive) and a fencing token. The name - stands for standard input.

Exit status: 0 no violation was seen, 1 a property is violated, 3 a gap in the log may hide a violation.`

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
	flags.Lookup("out").Usage = "save the picture of each violation in this `DIR` (default traces)"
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
			return err
		}
		a.answer, err = newAuditAnswer(report, out)
		return err
	}
	return command
}

func auditFlags(flags *pflag.FlagSet, reading *locklog.Options, judging *audit.Options) {
	numberOption(flags, &judging.Capacity, "capacity", 1, 1_000_000, "up to `K` clients may be inside (default 1, or any number that share the lock)")
	option(flags, "skew", "the clocks of two clients may differ by this `TIME`, as in 5ms (default 0)", func(text string) (err error) {
		judging.Skew, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
		if err != nil || judging.Skew < 0 || judging.Skew > audit.MostSkew {
			return errors.New("use a time from 0 to 24h with its unit, as in 5ms or 1.5s")
		}
		return nil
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

type auditAnswer struct {
	*audit.Report
	Properties []auditedProperty `json:"properties"`
}

type auditedProperty struct {
	audit.Property
	// Verdict is inconclusive where nothing was seen, as it is for simulate.
	Verdict       checker.Verdict   `json:"verdict"`
	InDoubt       bool              `json:"in_doubt,omitempty"`
	SecondOpinion schedules.Opinion `json:"porcupine,omitempty"`
	Picture       string            `json:"picture,omitempty"`
}

// newAuditAnswer saves the picture of each violation. The answer is whole even if that fails.
func newAuditAnswer(report *audit.Report, out *folder) (answer auditAnswer, unsaved error) {
	answer.Report = report
	for _, found := range report.Properties {
		p := auditedProperty{Property: found, Verdict: checker.Inconclusive, InDoubt: found.Outcome == audit.InDoubt}
		switch found.Outcome {
		case audit.Violated:
			picture, err := out.savePicture(found)
			p.Verdict, p.SecondOpinion, p.Picture, unsaved = checker.Violated, schedules.Agrees, picture, cmp.Or(unsaved, err)
		case audit.NotApplicable:
			p.Verdict = checker.NotApplicable
		case audit.NoneSeen, audit.InDoubt:
		}
		answer.Properties = append(answer.Properties, p)
	}
	return answer, unsaved
}

// mostAuditLines keeps the proof against a semaphore of a large capacity readable. The JSON has every line.
const mostAuditLines = 60

func (f *folder) savePicture(p audit.Property) (path string, err error) {
	timeline := draw.Timeline{Headline: p.Explanation[0], Why: slices.Clone(p.Explanation[1:])}
	for _, l := range p.Lines[:min(len(p.Lines), mostAuditLines)] {
		timeline.Moments = append(timeline.Moments, draw.Moment{
			Client: l.Client, What: l.What(), Time: l.Time, Place: l.Place(),
			Waits: l.Kind == locklog.Request, Inside: l.Kind == locklog.Enter, Culprit: l.Culprit,
		})
	}
	if len(p.Lines) > mostAuditLines {
		timeline.Why = append(timeline.Why, fmt.Sprintf("These are the first %d of its %d lines.", mostAuditLines, len(p.Lines)))
	}
	var picture bytes.Buffer
	path = filepath.Join(f.path, "audit-"+p.Name+".svg")
	if err := cmp.Or(timeline.SVG(&picture), os.MkdirAll(f.path, 0o777), files.Write(path, picture.Bytes())); err != nil {
		return "", fmt.Errorf("%w: choose another folder with --out", err)
	}
	return path, nil
}

func (a auditAnswer) tell(out *term.Console) error {
	var verdicts [][]term.Cell
	for _, p := range a.Properties {
		p.tellEvidence(out)
		verdict := term.Cell{Text: string(p.Verdict), Tone: map[audit.Outcome]term.Tone{
			audit.NoneSeen: term.Plain, audit.Violated: term.Bad, audit.InDoubt: term.Warning, audit.NotApplicable: term.Faint,
		}[p.Outcome]}
		verdicts = append(verdicts, []term.Cell{{Text: p.Name}, verdict, {Text: p.Reason}})
	}
	out.Say(term.Strong, "== Summary of the audit ==")
	out.Paragraph(term.Plain, fmt.Sprintf("%s of %s and %s, from %s to %s: %s.", words.Count(a.Events, "event"),
		words.Count(a.Clients, "client"), words.Count(a.Locks, "lock"), a.From, a.To, words.Count(a.Entries, "entry")))
	out.Gap()
	out.Table("lll", verdicts)
	out.Gap()
	out.Table("ll", a.waits())
	notes := a.Notes
	if a.Skipped > 0 {
		notes = append([]string{fmt.Sprintf("Skipped %s with no event of a lock.", words.Count(a.Skipped, "line"))}, notes...)
	}
	if len(notes) > 0 {
		out.Gap()
	}
	for _, note := range notes {
		out.Paragraph(term.Plain, note)
	}
	return nil
}

func (p auditedProperty) tellEvidence(out *term.Console) {
	if p.Lines == nil {
		return
	}
	if p.InDoubt {
		out.Say(term.Warning, "== %s is in doubt ==", p.Name)
	} else {
		out.Say(term.Bad, "== %s is violated ==", p.Name)
	}
	out.Say(term.Strong, "%s", p.Explanation[0])
	out.Gap()
	var rows [][]term.Cell
	for _, l := range p.Lines[:min(len(p.Lines), mostAuditLines)] {
		tone := term.Plain
		if l.Culprit {
			tone = term.Bad
		}
		rows = append(rows, term.Row(tone, l.Place(), l.Time, l.Client, l.What()))
	}
	out.Table("llll", rows)
	if more := len(p.Lines) - mostAuditLines; more > 0 {
		out.Paragraph(term.Faint, fmt.Sprintf("--json has %s.", words.Count(more, "further line")))
	}
	out.Gap()
	out.Paragraph(term.Plain, strings.Join(p.Explanation[1:], " "))
	if p.Picture != "" {
		out.Say(term.Plain, "  picture: %s", p.Picture)
	}
	out.Gap()
}

func (a auditAnswer) waits() [][]term.Cell {
	whose := func(l audit.Line) string { return fmt.Sprintf("client %.60q at %s", l.Client, l.Place()) }
	longest, worst := "unknown, since no entry has a request", "unknown"
	if w := a.LongestWait; w != nil {
		longest, worst = fmt.Sprintf("%v, by the request of %s", w.Duration, whose(w.Request)), "none"
	}
	if w := a.WorstOvertaking; w != nil {
		worst = fmt.Sprintf("%s served ahead of that of %s", words.Count(w.Overtakings, "later request"), whose(w.Request))
	}
	var unserved, oldest []string
	for _, l := range a.NeverServed.Oldest {
		oldest = append(oldest, whose(l))
	}
	if n := a.NeverServed.Waiting; n > len(oldest) {
		oldest = append(oldest, "...")
	}
	count := func(n int, fate string) {
		if n > 0 {
			unserved = append(unserved, words.Count(n, "request")+" "+fate)
		}
	}
	count(a.NeverServed.Waiting, "still waiting at the end ("+strings.Join(oldest, ", ")+")")
	count(a.NeverServed.Refused, "refused")
	count(a.NeverServed.Crashed, "ended by a crash")
	return [][]term.Cell{
		term.Row(term.Plain, "longest wait", longest),
		term.Row(term.Plain, "worst overtaking", worst),
		term.Row(term.Plain, "never served", cmp.Or(strings.Join(unserved, "; "), "none")),
	}
}

func (a auditAnswer) status() status {
	found := statusOK
	for _, p := range a.Properties {
		if p.Outcome == audit.Violated {
			return statusViolated
		}
		if p.InDoubt {
			found = statusInconclusive
		}
	}
	return found
}
