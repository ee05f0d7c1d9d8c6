//go:build linux

package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/cmd/explore/cli"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/sweep"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/model"
)

func init() { programs["gated"] = gatedMain }

// gatedMain is an explore whose jobs a test can count, and hold up. The process of each job leaves a file in the folder
// "started". While the file "gate" exists, any job after the first two waits.
func gatedMain() {
	runner := os.Getppid()
	isJob := os.Args[1] == sweep.JobArgument
	if isJob {
		_ = os.WriteFile(filepath.Join("started", strconv.Itoa(os.Getpid())), nil, 0o600)
		for started, _ := os.ReadDir("started"); len(started) > 2 && exists("gate"); {
			time.Sleep(10 * time.Millisecond)
		}
	}
	kill := func(pid int, signal syscall.Signal) func() {
		return func() {
			if isJob && os.Getppid() == runner {
				_ = syscall.Kill(pid, signal)
			}
			time.Sleep(time.Second)
		}
	}
	cli.Main(append(variants(),
		model.Define("kills-its-worker", onRequest(kill(runner, syscall.SIGKILL))),
		model.Define("freezes", onRequest(kill(os.Getpid(), syscall.SIGSTOP))),
		model.Define("endless", counter(func() {})),
	)...)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// A lab is a folder in which a test starts processes. They are killed when the test ends.
type lab struct {
	*testing.T
	dir string
	env []string
}

func newLab(t *testing.T) *lab {
	t.Parallel()
	l := &lab{T: t, dir: t.TempDir()}
	l.must(os.Mkdir(l.path("started"), 0o700))
	return l
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) write(name, content string) {
	l.must(os.WriteFile(l.path(name), []byte(content), 0o600))
}

// started counts the jobs that have been started.
func (l *lab) started() int {
	entries, err := os.ReadDir(l.path("started"))
	l.must(err)
	return len(entries)
}

// await waits for a condition, far longer than a loaded machine should need.
func (l *lab) await(what string, holds func() bool) {
	l.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatalf("gave up waiting for %s", what)
		}
	}
}

type process struct {
	*exec.Cmd
	lab            *lab
	stdout, stderr string // paths
	exited         chan struct{}
}

// start runs a command line, whose words are separated by spaces.
func (l *lab) start(format string, args ...any) *process {
	l.Helper()
	words := strings.Fields(fmt.Sprintf(format, args...))
	p := &process{Cmd: exec.Command(words[0], words[1:]...), lab: l, exited: make(chan struct{})}
	capture := func(path *string) *os.File {
		file, err := os.CreateTemp(l.dir, "output")
		l.must(err)
		l.Cleanup(func() { file.Close() })
		*path = file.Name()
		return file
	}
	p.Dir, p.Env, p.Stdout, p.Stderr = l.dir, append(os.Environ(), l.env...), capture(&p.stdout), capture(&p.stderr)
	l.must(p.Start())
	go func() {
		_ = p.Wait()
		close(p.exited)
	}()
	l.Cleanup(func() {
		if p.kill(); l.Failed() {
			l.Logf("%v wrote:\n%s", p.Args, read(l.T, p.stderr))
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill()
	<-p.exited
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *process) awaitSaying(text string) {
	p.lab.Helper()
	p.lab.await(fmt.Sprintf("%v to say %q", p.Args, text), func() bool {
		exited, said := p.hasExited(), strings.Contains(read(p.lab.T, p.stderr), text)
		if exited && !said {
			p.lab.Fatalf("%v did not say %q", p.Args, text)
		}
		return said
	})
}

// output waits for the process to end with a status, and returns its standard output.
func (p *process) output(status int) string {
	p.lab.Helper()
	p.lab.await(fmt.Sprint(p.Args, " to end"), p.hasExited)
	if got := p.ProcessState.ExitCode(); got != status {
		p.lab.Fatalf("%v has status %d, want %d:\n%s", p.Args, got, status, read(p.lab.T, p.stdout))
	}
	return read(p.lab.T, p.stdout)
}

// grid has 8 jobs, of which some find violations.
const grid = "sweep lamport central --nodes 2 --requests 1,2 --network both --json"

// wantLocalTable compares the JSON of a sweep of the grid with that of one on this machine that nothing disturbed.
func (l *lab) wantLocalTable(got string) {
	l.Helper()
	want := l.start("gated %s --results undisturbed.jsonl", grid).output(1)
	var sweep struct{ Jobs []any }
	if l.must(json.Unmarshal([]byte(want), &sweep)); len(sweep.Jobs) != 8 {
		l.Fatalf("the grid has %d jobs", len(sweep.Jobs))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		l.Errorf("-undisturbed +got:\n%s", diff)
	}
}

func (l *lab) results() int {
	content, _ := os.ReadFile(l.path("traces/sweep.jsonl"))
	return bytes.Count(content, []byte("\n"))
}

func TestSweepGoesOnAfterKill9(t *testing.T) {
	l := newLab(t)
	l.write("gate", "")
	first := l.start("gated %s --workers 1", grid)
	l.await("the third job", func() bool { return l.started() == 3 })
	first.kill()
	l.must(os.Remove(l.path("gate")))

	got := l.start("gated %s --workers 1", grid).output(1)
	if l.started() != 3+6 || l.results() != 8 {
		t.Errorf("%d jobs were started, and %d results kept; want only the 6 unfinished jobs to run again", l.started(), l.results())
	}
	l.wantLocalTable(got)
}

func TestCtrlCGivesTheTableSoFarAndKeepsNoHalfResult(t *testing.T) {
	l := newLab(t)
	l.write("gate", "")
	p := l.start("gated sweep central --nodes 2 --requests 1..4 --property mutex --workers 1 --format csv")
	l.await("the third job", func() bool { return l.started() == 3 })
	l.must(p.Process.Signal(os.Interrupt))
	if got := p.output(3); !strings.HasSuffix(got, "central,mutex,holds,holds,not run,not run"+usual) || l.results() != 2 {
		t.Errorf("%d results are kept, and the table is:\n%s", l.results(), got)
	}
}

func TestAJobDoesNotOutliveItsSweep(t *testing.T) {
	l := newLab(t)
	p := l.start("gated sweep endless --nodes 2 --property no-deadlock --timeout 10m")
	var job string
	l.await("the job to be deep in its search", func() bool {
		entries, _ := os.ReadDir(l.path("started"))
		if len(entries) == 0 {
			return false
		}
		job = "/proc/" + entries[0].Name() + "/stat"
		const userTicks = 13
		ticks, _ := strconv.Atoi(strings.Fields(read(t, job))[userTicks])
		return ticks > 5
	})
	p.kill()
	l.await("the job to end", func() bool {
		stat, err := os.ReadFile(job)
		return err != nil || bytes.Contains(stat, []byte(") Z "))
	})
}

func TestAJobThatNeverReturnsCostsOneCell(t *testing.T) {
	slow.Skip(t, "it waits out a hang")
	got := newLab(t).start("gated sweep freezes central --nodes 2 --property mutex --timeout 3s --workers 2 --format csv").output(3)
	if want := "algorithm,property,2x1,given\nfreezes,mutex,hung" + usual + "central,mutex,holds" + usual; got != want {
		t.Errorf("got:\n%s", got)
	}
}

// usual ends a line of CSV about the default scope.
const usual = ",network fifo; topology complete\n"
