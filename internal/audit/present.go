package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/show/draw"
)

// MostLines is the most lines of a proof that are shown to people. That against a large semaphore has many more.
const MostLines = 60

// Timeline is the picture of a property that is violated or in doubt.
func (p Property) Timeline() draw.Timeline {
	timeline := draw.Timeline{
		Headline: p.Explanation[0], Why: slices.Clone(p.Explanation[1:]),
		Overlap: draw.Overlap{Caption: p.caption, Opens: p.opens, Closes: p.closes},
	}
	for _, l := range p.Lines[:min(len(p.Lines), MostLines)] {
		timeline.Moments = append(timeline.Moments, draw.Moment{
			Client: l.Name, What: l.What(), Time: l.Time, Place: l.Place(),
			Waits: l.Kind == locklog.Request, Inside: l.Kind == locklog.Enter, Culprit: l.Culprit,
		})
	}
	if len(p.Lines) > MostLines {
		timeline.Why = append(timeline.Why, fmt.Sprintf("These are the first %d of its %d lines.", MostLines, len(p.Lines)))
	}
	return timeline
}

// Verdict gives the outcome with its reason, as in "violated at a.log:12".
func (p Property) Verdict() string {
	return map[Outcome]string{NoneSeen: "", Violated: "violated ", InDoubt: "in doubt: ", NotApplicable: "not applicable: "}[p.Outcome] + p.Reason
}

// Facts says in a sentence what the log holds.
func (r *Report) Facts() string {
	return fmt.Sprintf("%s of %s and %s, from %s to %s: %s.", words.Count(r.Events, "event"),
		words.Count(r.Clients, "client"), words.Count(r.Locks, "lock"), r.From, r.To, words.Count(r.Entries, "entry"))
}

// Page is the whole report as a page. It is nil unless some property is violated or in doubt.
func (r *Report) Page() *draw.LogPage {
	const mostRows = 500
	page := &draw.LogPage{Facts: r.Facts(), Tables: r.Lists(mostRows), Notes: r.Notes}
	verdicts := draw.Table{Title: "Summary"}
	for _, outcome := range []Outcome{Violated, InDoubt} {
		for _, p := range r.Properties {
			if p.Outcome != outcome {
				continue
			}
			timeline := p.Timeline()
			if outcome == InDoubt && page.Timelines != nil { // The page marks only its first headline.
				timeline.Headline = "In doubt: " + timeline.Headline
			}
			page.Timelines = append(page.Timelines, timeline)
			page.Violated = page.Violated || outcome == Violated
		}
	}
	for _, p := range r.Properties {
		verdicts.Rows = append(verdicts.Rows, []string{p.Name, p.Verdict()})
	}
	if page.Timelines == nil {
		return nil
	}
	page.Tables = append(page.Tables, verdicts, draw.Table{Rows: r.Waits()}, draw.Table{Rows: r.Coverage()})
	return page
}

func whose(l Line) string { return fmt.Sprintf("client %q at %s", l.Name, l.Place()) }

// Lists gives the overlaps, in a table for each lock, and the stale entries. Of each it gives about so many rows.
func (r *Report) Lists(mostRows int) []draw.Table {
	return slices.Concat(r.overlapTables(mostRows), r.staleTables(mostRows))
}

func (r *Report) overlapTables(mostRows int) (tables []draw.Table) {
	locks := slices.Collect(runs(r.Overlaps, func(o *Overlap) string { return o.Lock }))
	if len(locks) == 0 {
		return nil
	}
	locks = locks[:min(len(locks), mostRows)]
	share := mostRows // Where there are too many, no lock may hide another.
	if len(r.Overlaps) > mostRows {
		share /= len(locks)
	}
	left := r.Properties[0].Violations
	for _, own := range locks {
		table := draw.Table{Title: "Overlaps, the longest first"}
		if name := own[0].Entries[0].lockName; name != "" {
			table.Title = fmt.Sprintf("Overlaps in the lock %q, the longest first", name)
		}
		for _, o := range own[:min(len(own), share)] {
			var holders []string
			for _, entry := range o.Entries {
				holders = append(holders, fmt.Sprintf("%s (%s)", entry.Name, entry.Place()))
			}
			if others := o.Holders - len(o.Entries); others > 0 {
				holders = append(holders, words.Count(others, "other"))
			}
			table.Rows = append(table.Rows, []string{o.lasted, "from " + o.From, words.List(holders)})
		}
		left -= len(table.Rows)
		tables = append(tables, table)
	}
	tables[len(tables)-1].Remark = leftOut(left, r.Properties[0].Violations)
	return tables
}

func (r *Report) staleTables(mostRows int) []draw.Table {
	if r.StaleEntries == nil {
		return nil
	}
	table := draw.Table{Title: "Entries with a stale token"}
	for _, s := range r.StaleEntries[:min(len(r.StaleEntries), mostRows)] {
		what := fmt.Sprintf("%s enters", whose(s.Entry))
		if s.Entry.lockName != "" {
			what += fmt.Sprintf(" %q", s.Entry.lockName)
		}
		what += fmt.Sprintf(" with %d, after %s with %d", *s.Entry.Token, whose(s.After), *s.After.Token)
		if !s.BreaksFencing {
			what += "; it may have asked before that, which fencing allows"
		}
		table.Rows = append(table.Rows, []string{s.Entry.Time, what})
	}
	table.Remark = leftOut(r.StaleCount-len(table.Rows), r.StaleCount)
	return []draw.Table{table}
}

func leftOut(left, all int) string {
	switch {
	case left == 0:
		return ""
	case all > MostListed:
		return fmt.Sprintf("That leaves out %s. --json lists %s.", words.Count(left, "other"), words.Count(MostListed, "case"))
	}
	return fmt.Sprintf("That leaves out %s, which --json lists.", words.Count(left, "other"))
}

// Coverage says, in a row for each file, how many of its lines were understood.
func (r *Report) Coverage() (rows [][]string) {
	for _, f := range r.Files {
		rows = append(rows, []string{f.Name, fmt.Sprintf("%s of %s understood", humanize.Comma(int64(f.Understood)), words.Count(f.Lines, "line"))})
	}
	return rows
}

// Waits gives the figures on waiting, each in a row with its name.
func (r *Report) Waits() [][]string {
	longest := "unknown, since no entry has a request"
	worst := "unknown"
	if w := r.LongestWait; w != nil {
		longest = fmt.Sprintf("%v, by the request of %s", w.Duration, whose(w.Request))
		worst = "none"
	}
	if w := r.WorstOvertaking; w != nil {
		worst = fmt.Sprintf("%s served ahead of that of %s", words.Count(w.Overtakings, "later request"), whose(w.Request))
	}
	var unserved, oldest []string
	for _, l := range r.NeverServed.Oldest {
		oldest = append(oldest, whose(l))
	}
	if r.NeverServed.Waiting > len(oldest) {
		oldest = append(oldest, "...")
	}
	count := func(n int, fate string) {
		if n > 0 {
			unserved = append(unserved, words.Count(n, "request")+" "+fate)
		}
	}
	count(r.NeverServed.Waiting, "still waiting at the end ("+strings.Join(oldest, ", ")+")")
	count(r.NeverServed.Refused, "refused")
	count(r.NeverServed.Crashed, "ended by a crash")
	return [][]string{{"longest wait", longest}, {"worst overtaking", worst}, {"never served", cmp.Or(strings.Join(unserved, "; "), "none")}}
}
