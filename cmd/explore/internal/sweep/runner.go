package sweep

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
)

// A Runner runs jobs on this machine. For each, it starts this program again, which then calls [Serve].
type Runner struct {
	// Build tells this program from any other, and from itself before a change.
	Build string
	// Slots is how many jobs may run at once.
	Slots int
	// Limits are the most that any job gets, whatever it asks for.
	Limits Limits

	program string
}

// leastShare is the memory below which a runner takes fewer jobs at once, and does not give each less.
const leastShare = 64 << 20

// NewRunner shares out the cores and the memory of the limits. The names are those of the program's algorithms.
func NewRunner(limits checker.Limits, names []string) (*Runner, error) {
	memory := limit.Memory(limits)
	r := &Runner{Slots: int(min(int64(cmp.Or(limits.Workers, runtime.GOMAXPROCS(0))), max(memory/leastShare, 1)))}
	r.Limits = Limits{States: limits.MaxStates, Memory: memory / int64(r.Slots), Timeout: limits.Timeout}

	// On Linux this path leads to the running program even after a new build has replaced its file.
	var err error
	r.program = "/proc/self/exe"
	if runtime.GOOS != "linux" {
		r.program, err = os.Executable()
	}
	file, openErr := os.Open(r.program)
	if err = cmp.Or(err, openErr); err != nil {
		return nil, fmt.Errorf("cannot read this program, which each job starts again: %w", err)
	}
	defer file.Close()
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", names)
	_, err = io.Copy(hash, file)
	r.Build = fmt.Sprintf("%.8x", hash.Sum(nil))
	return r, err
}

// Pool is the [Pool] of this machine.
func (r *Runner) Pool(ctx context.Context, jobs []Job, done func(int, Result) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.Slots)
	for i := 0; i < len(jobs) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			result, err := r.Run(ctx, jobs[i])
			if err != nil {
				return err
			}
			return done(i, result)
		})
	}
	return group.Wait()
}

// Fail makes the result of a job that has no report.
func (r *Runner) Fail(job Job, failure Failure, reason string) Result {
	result := Result{Format: job.format(), Build: r.Build, Job: job}
	result.fail(failure, reason)
	return result
}

// Run runs one job. The error is the context's, or says that no process could be started.
func (r *Runner) Run(ctx context.Context, job Job) (Result, error) {
	job.Limits = job.Limits.within(r.Limits)
	patient := ctx
	if job.Limits.Timeout > 0 {
		var cancel context.CancelFunc
		patient, cancel = context.WithDeadline(ctx, time.Now().Add(job.Limits.Timeout).Add(2*limit.Grace))
		defer cancel()
	}
	process := exec.CommandContext(patient, r.program, JobArgument)
	process.Args[0] = os.Args[0]
	process.Env = append(os.Environ(), "GOMAXPROCS=1")
	process.WaitDelay = time.Second
	var answer bytes.Buffer
	var complaint firstWords
	process.Stdout, process.Stderr = &answer, &complaint
	// The pipe stays open while the job runs. If this process is killed, it closes, and that ends the job.
	input, err := process.StdinPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return Result{}, cmp.Or(ctx.Err(), fmt.Errorf("cannot start the process of a job: %w", err))
	}
	_ = json.NewEncoder(input).Encode(job) // A failure means that the process has died, which Wait reports.
	exit := process.Wait()

	// The answer is the last line, because the user's program may print before it calls cli.Main.
	var result Result
	output := bytes.TrimSpace(answer.Bytes())
	if json.Unmarshal(output[bytes.LastIndexByte(output, '\n')+1:], &result) == nil && result.Format > 0 {
		result.Build = r.Build
		return result, nil
	}
	// A signal that was sent to every process can reach the job a moment before it reaches this one.
	time.Sleep(100 * time.Millisecond)
	switch {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case patient.Err() != nil:
		return r.Fail(job, Hung, "it did not stop at the --timeout, and was killed"), nil
	}
	return r.Fail(job, Died, fmt.Sprintf("its process ended with %v%s", cmp.Or(exit, errors.New("no answer")), complaint.line())), nil
}

// firstWords keeps the start of what a process writes, which is where Go gives the cause of a crash.
type firstWords []byte

func (w *firstWords) Write(content []byte) (int, error) {
	const most = 200
	*w = append(*w, content[:min(len(content), most-len(*w))]...)
	return len(content), nil
}

func (w *firstWords) line() string {
	line, _, _ := strings.Cut(strings.TrimSpace(string(*w)), "\n")
	if line == "" {
		return ""
	}
	return fmt.Sprintf(", after it wrote %q", line)
}
