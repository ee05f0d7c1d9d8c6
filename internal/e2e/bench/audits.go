//go:build linux

package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/table"
)

// An auditCase is one log for explore audit. Its 500 clients take turns, a millisecond apart, and nearly all of them wait
// at any moment.
type auditCase struct {
	name    string
	entries int // each has three events
	inside  int // how many clients hold the lock together
	args    string
}

var auditCases = []auditCase{
	{"audit, 1 million events", 333_334, 1, ""},
	{"audit, 10 million events", 3_333_334, 1, ""},
	{"audit, 1 million events, never quiet", 333_334, 100, "--capacity 100 --skew 50ms"},
}

// write makes the log in the form that log/slog gives it.
func (c auditCase) write(path string) error {
	const clients = 500
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, start := bufio.NewWriter(file), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for i := range c.entries {
		enter := start.Add(time.Duration(i) * time.Millisecond)
		line := func(after time.Duration, event, rest string) {
			fmt.Fprintf(out, `{"time":%q,"level":"INFO","msg":"lock","client":"worker-%d","lock":"orders","event":%q%s}`+"\n",
				enter.Add(after).Format(time.RFC3339Nano), i%clients, event, rest)
		}
		line(-time.Duration(clients-c.inside)*time.Millisecond, "request", "")
		line(0, "enter", fmt.Sprint(`,"token":`, i))
		line(time.Duration(c.inside)*time.Millisecond-100*time.Microsecond, "exit", "")
	}
	return cmp.Or(out.Flush(), file.Close())
}

// audits measures the cases whose names match, adds them to the medians, and returns their table.
func (w workshop) audits(pattern *regexp.Regexp, rounds int, medians map[string]figures) (string, error) {
	results := table.NewWriter()
	results.AppendHeader(table.Row{"log", "events", "wall, s", "peak, MiB"})
	path := filepath.Join(w.folder, "audit.log")
	for _, c := range auditCases {
		if !pattern.MatchString(c.name) {
			continue
		}
		if err := c.write(path); err != nil {
			return "", err
		}
		runs := map[string][]figures{}
		for round := range rounds {
			for _, explore := range w.programs {
				name := c.name + explore.suffix
				f, err := w.audit(c, path, explore)
				if err != nil {
					return "", err
				}
				log.Printf("round %d: %s: %.3f s", round+1, name, f.wall)
				runs[name] = append(runs[name], f)
				medians[name] = median(runs[name])
			}
		}
		f := medians[c.name]
		results.AppendRow(table.Row{c.name, humanize.Comma(3 * int64(c.entries)), fmt.Sprintf("%.2f", f.wall), fmt.Sprintf("%.0f", f.peak/(1<<20))})
	}
	if results.Length() == 0 {
		return "", nil
	}
	return "\n" + results.RenderMarkdown() + "\n", nil
}

func (w workshop) audit(c auditCase, path string, explore program) (figures, error) {
	command := exec.Command(explore.path, append([]string{"audit", path, "--json"}, strings.Fields(c.args)...)...)
	command.Dir = w.folder
	start := time.Now()
	output, err := command.Output()
	elapsed := time.Since(start).Seconds()
	var report struct{ Entries int }
	if cmp.Or(err, json.Unmarshal(output, &report)) != nil || report.Entries != c.entries {
		return figures{}, fmt.Errorf("%s: this is not the audit that was expected:\n%s", c.name, output)
	}
	return figures{wall: elapsed, peak: peakOf(command)}, nil
}
