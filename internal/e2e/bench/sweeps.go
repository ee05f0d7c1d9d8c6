//go:build linux

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
)

// A sweepCase is one grid, run by some workers of one core each.
type sweepCase struct {
	name, grid    string
	jobs, workers int
	cluster       bool
}

const (
	// About a tenth of the small jobs find violations, whose traces and pages the sweep has to write.
	smallJobs = "central ricart-agrawala suzuki-kasami raymond lamport --nodes 2 --total-requests 5 --network both --max-clock 20,21"
	largeJobs = "ricart-agrawala --nodes 4 --property mutex --full --max-clock 20..35"
)

var sweepCases = []sweepCase{
	{"sweep, small jobs, local", smallJobs, 200, 1, false},
	{"sweep, small jobs, server", smallJobs, 200, 1, true},
	{"sweep, larger jobs, 1 worker", largeJobs, 16, 1, true},
	{"sweep, larger jobs, 2 workers", largeJobs, 16, 2, true},
}

// sweeps measures the cases whose names match, in turn, and gives their table.
func (w workshop) sweeps(pattern *regexp.Regexp, rounds int) (string, error) {
	all := map[string][]figures{}
	for round := range rounds {
		for _, c := range sweepCases {
			if !pattern.MatchString(c.name) {
				continue
			}
			f, err := w.sweep(c)
			if err != nil {
				return "", fmt.Errorf("%s: %w", c.name, err)
			}
			log.Printf("round %d: %s: %.3f s", round+1, c.name, f.wall)
			all[c.name] = append(all[c.name], f)
		}
	}
	if len(all) == 0 {
		return "", errors.New("nothing to run: -rounds must be at least 1, and -only must match a name, such as \"small jobs\"")
	}
	times := table.NewWriter()
	times.AppendHeader(table.Row{"sweep", "jobs", "wall, s", "searches, s", "beyond the searches, ms a job", "speed-up"})
	for i, c := range sweepCases {
		if all[c.name] == nil {
			continue
		}
		f, overhead, speedUp := median(all[c.name]), "", ""
		if c.workers == 1 {
			overhead = fmt.Sprintf("%.1f", (f.wall-f.search)*1000/float64(c.jobs))
		} else if alone := all[sweepCases[i-1].name]; alone != nil {
			speedUp = fmt.Sprintf("%.2f", median(alone).wall/f.wall)
		}
		times.AppendRow(table.Row{c.name, c.jobs, fmt.Sprintf("%.2f", f.wall), fmt.Sprintf("%.2f", f.search), overhead, speedUp})
	}
	return times.RenderMarkdown() + "\n", nil
}

// sweep times one case from the start of the submitter to its end, with no earlier results in a file or on the server.
func (w workshop) sweep(c sweepCase) (figures, error) {
	folder, err := os.MkdirTemp(w.folder, "sweep")
	if err != nil {
		return figures{}, err
	}
	explore, args := filepath.Join(w.folder, "explore"), "sweep --workers 1 "+c.grid
	if c.cluster {
		settings := filepath.Join(w.root, "docs/cluster/nats.conf")
		address, stop, err := daemon(`client connections on (\S+)`, "nats-server", "-c", settings, "-sd", folder, "-a", "127.0.0.1", "-p", "-1")
		if err != nil {
			return figures{}, fmt.Errorf("it needs nats-server on PATH, which .ci/run builds under .ci/tools: %w", err)
		}
		defer stop()
		for range c.workers {
			_, stop, err := daemon(`(Taking) jobs`, explore, "work", address, "--workers", "1")
			if err != nil {
				return figures{}, err
			}
			defer stop()
		}
		args += " --cluster " + address
	}
	command := exec.Command(explore, strings.Fields(args)...)
	command.Dir, command.Env = folder, withToken()
	start := time.Now()
	output, _ := command.CombinedOutput() // A violation is a failing status too. The results show whether all went well.
	f := figures{wall: time.Since(start).Seconds()}

	results, _ := os.ReadFile(filepath.Join(folder, "traces/sweep.jsonl"))
	finished := 0
	for line := range bytes.Lines(results) {
		var result struct {
			Limited bool
			Report  json.RawMessage
		}
		if json.Unmarshal(line, &result) != nil || result.Limited {
			continue
		}
		if job, _, err := readExplore(result.Report); err == nil {
			finished, f.search = finished+1, f.search+job.search
		}
	}
	if finished != c.jobs {
		return f, fmt.Errorf("%d of %d jobs finished:\n%s", finished, c.jobs, output)
	}
	return f, nil
}

func withToken() []string { return append(os.Environ(), "NATS_TOKEN=benchmark") }

// daemon starts a program, and waits for a line of its standard error to match. It returns the pattern's first group.
func daemon(ready, name string, args ...string) (found string, stop func(), err error) {
	command := exec.Command(name, args...)
	command.Env = withToken()
	stderr, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return "", nil, err
	}
	stop = func() {
		_ = command.Process.Kill() // It may have ended already.
		_ = command.Wait()
	}
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if match := regexp.MustCompile(ready).FindStringSubmatch(lines.Text()); match != nil {
			go io.Copy(io.Discard, stderr) //nolint:errcheck // The copy only keeps the pipe from filling.
			return match[1], stop, nil
		}
	}
	stop()
	return "", nil, fmt.Errorf("%s ended before it was ready", name)
}
