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
type workshop struct {
	root, folder string
	programs     []program // the working tree's, and then that of the commit to compare with, if any
}

// A program is a build of explore, and what follows the name of a search that it makes.
type program struct{ path, suffix string }

func newWorkshop(folder, against string) (workshop, error) {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/turnstile-mc/turnstile").Output()
	if err != nil {
		return workshop{}, fmt.Errorf("run it with go run -C internal/e2e ./bench: %w", err)
	}
	w := workshop{root: strings.TrimSpace(string(root)), folder: folder}
	if err := w.build(w.root, program{path: filepath.Join(folder, "explore")}); err != nil || against == "" {
		return w, err
	}
	source := filepath.Join(folder, "source")
	if err := do(w.root, "git", "clone", "--quiet", "--shared", "--no-checkout", ".", source); err != nil {
		return w, err
	}
	if err := do(source, "git", "checkout", "--quiet", "--detach", against); err != nil {
		return w, fmt.Errorf("-against takes the hash or tag of a commit: %w", err)
	}
	err = w.build(source, program{path: filepath.Join(folder, "explore-before"), suffix: earlier})
	return w, err
}

func (w *workshop) build(source string, p program) error {
	w.programs = append(w.programs, p)
	return do(source, "go", "build", "-o", p.path, "./cmd/explore")
}

// programsFor lists the builds that make a search. Only the working tree's makes one that is not to be compared.
func (w workshop) programsFor(compared bool) []program {
	if compared {
		return w.programs
	}
	return w.programs[:1]
}

func (w workshop) buildSPIN(chosen []search) error {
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
func (w workshop) run(s search, explore program) (figures, error) {
	command, read := exec.Command(w.pan(s), "-E", "-n", "-m1000", "-w24"), readSPIN
	if s.spinClock == 0 {
		command, read = exec.Command(explore.path, strings.Fields("check --json "+s.args)...), readExplore
	}
	command.Dir = w.folder
	start := time.Now()
	output, err := command.Output()
	elapsed := time.Since(start)
	if command.ProcessState == nil { // any other error is only a verdict
		return figures{}, err
	}
	f, complete, err := read(output)
	if err != nil || complete == s.stops && !s.ladder || s.states != 0 && f.states != s.states {
		return figures{}, fmt.Errorf("this is not the search that was expected:\n%s", output)
	}
	f.wall, f.peak = elapsed.Seconds(), peakOf(command)
	return f, nil
}

// peakOf returns the most bytes that a finished command had resident.
func peakOf(command *exec.Cmd) float64 {
	return float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024
}

// readExplore adds up the scopes of a report.
func readExplore(output []byte) (f figures, complete bool, err error) {
	var report struct {
		Scopes []struct {
			States, Transitions int64
			Seconds             float64
			Complete            bool
		}
		Properties []struct {
			Name, Verdict string
			Steps         int
		}
	}
	err = json.Unmarshal(output, &report)
	for _, scope := range report.Scopes {
		f.states += scope.States
		f.transitions += scope.Transitions
		f.search += scope.Seconds
		complete = scope.Complete
	}
	for _, p := range report.Properties {
		if p.Verdict == "violated" {
			f.violations += fmt.Sprintf("%s in %d steps; ", p.Name, p.Steps)
		}
	}
	return f, complete, err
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
