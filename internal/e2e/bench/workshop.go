//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A workshop builds the programs of the project at root, and runs them, in a scratch folder.
type workshop struct{ root, folder string }

func (w workshop) build(chosen []search) error {
	if err := do(w.root, "go", "build", "-o", w.folder, "./cmd/explore"); err != nil {
		return err
	}
	model, err := filepath.Abs(filepath.Join(w.root, "testdata/peers/lamport_tla.pml"))
	if err != nil {
		return err
	}
	for _, s := range chosen {
		if s.spinClock == 0 {
			continue
		}
		if err := do(w.folder, "spin", "-DN=3", fmt.Sprint("-DMAXCLOCK=", s.spinClock), "-a", model); err != nil {
			return fmt.Errorf("the comparison needs Debian's spin and gcc: %w", err)
		}
		if err := do(w.folder, "gcc", "-O2", "-DSAFETY", "-DNOREDUCE", "-w", "-o", w.pan(s), "pan.c"); err != nil {
			return err
		}
	}
	return nil
}

func (w workshop) pan(s search) string {
	return filepath.Join(w.folder, fmt.Sprint("pan", s.spinClock))
}

func do(folder, name string, args ...string) error {
	command := exec.Command(name, args...)
	command.Dir = folder
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", name, err, output)
	}
	return nil
}

// run makes one search, and refuses figures from one that did not do the work expected of it.
func (w workshop) run(s search) (figures, error) {
	command, read := exec.Command(w.pan(s), "-E", "-n", "-m1000", "-w24"), readSPIN
	if s.spinClock == 0 {
		command, read = exec.Command(filepath.Join(w.folder, "explore"), strings.Fields("check --json "+s.args)...), readExplore
	}
	command.Dir = w.folder
	start := time.Now()
	output, err := command.Output()
	elapsed := time.Since(start)
	if command.ProcessState == nil { // any other error is only a verdict
		return figures{}, err
	}
	f, complete, err := read(output)
	if err != nil || complete == s.stops || s.states != 0 && f.states != s.states {
		return figures{}, fmt.Errorf("this is not the search that was expected:\n%s", output)
	}
	f.wall, f.peak = elapsed.Seconds(), float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024
	return f, nil
}

func readExplore(output []byte) (f figures, complete bool, err error) {
	var report struct {
		Scopes [1]struct {
			States, Transitions int64
			Seconds             float64
			Complete            bool
		}
	}
	err = json.Unmarshal(output, &report)
	scope := report.Scopes[0]
	return figures{states: scope.States, transitions: scope.Transitions, search: scope.Seconds}, scope.Complete, err
}

var spinTotals = regexp.MustCompile(`(?s)errors: 0\s+(\d+) states, stored.*elapsed time (\S+) seconds`)

// readSPIN leaves out the transitions, which SPIN counts by another rule. At its depth limit it still says "errors: 0".
func readSPIN(output []byte) (f figures, complete bool, err error) {
	totals := spinTotals.FindStringSubmatch(string(output))
	if totals == nil || strings.Contains(string(output), "too small") {
		return f, false, nil
	}
	if f.states, err = strconv.ParseInt(totals[1], 10, 64); err == nil {
		f.search, err = strconv.ParseFloat(totals[2], 64)
	}
	return f, true, err
}
