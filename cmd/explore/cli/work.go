package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/cluster"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/sweep"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
)

const workHelp = `Work takes the jobs that sweep --cluster has put on a NATS server, runs them on this machine, and sends back the results.
It takes only the jobs of its own build, so run the very program that submits them. No job gets more than the limits
given here. On Ctrl-C or SIGTERM, it hands back the jobs that it has begun. It waits up to 5 minutes for a server that
has not started yet.

It reads NATS_TOKEN, NATS_USER, NATS_PASSWORD, NATS_CREDS, NATS_CA, NATS_CERT and NATS_KEY, as the nats command does.`

func (a *app) workCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "work URL",
		Short:   "Run the jobs of a sweep on a cluster",
		Long:    workHelp,
		Example: a.examples("work nats://head:4222", "work tls://head:4222 --creds worker.creds --workers 8 --idle 5m"),
	}
	var (
		address cluster.Address
		limits  checker.Limits
		idle    time.Duration
	)
	jobLimitFlags(command.Flags(), &limits, "(default: the sweep's own limit)")
	durationOption(command.Flags(), &idle, "idle", "exit once the server has had no job for this `TIME` (default: never)")
	credentialFlags(command.Flags(), &address)
	command.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 { // The error quotes no argument, because one may hold a secret.
			return errors.New("work takes the URL of a NATS server and nothing else, as in: " + a.self.Command("work", "nats://head:4222"))
		}
		address.URL = args[0]
		runner, err := sweep.NewRunner(limits, a.names())
		if err != nil {
			return err
		}
		log := &jobLog{stderr: a.stderr}
		queue, err := cluster.Open(command.Context(), address, runner.Build, cluster.LongestAbsence, log.say)
		if errors.Is(err, context.Canceled) {
			a.answer = workAnswer{Build: runner.Build}
			return nil
		}
		if err != nil {
			return err
		}
		defer queue.Close()
		log.say(fmt.Sprintf("Taking jobs of the build %s from %s, %d at a time.", runner.Build, queue.Server, runner.Slots))
		finished, err := queue.Work(command.Context(), runner, idle)
		a.answer = workAnswer{runner.Build, finished}
		return err
	}
	return command
}

func credentialFlags(flags *pflag.FlagSet, address *cluster.Address) {
	textOption(flags, &address.Credentials, "creds", "prove who this is to the server with this credentials `FILE`")
	textOption(flags, &address.CA, "tlsca", "trust a server whose certificate the authority in this `FILE` has signed")
	textOption(flags, &address.Certificate, "tlscert", "show the server the certificate in this `FILE`")
	textOption(flags, &address.Key, "tlskey", "the private key of that certificate is in this `FILE`")
}

type workAnswer struct {
	Build    string `json:"build"`
	Finished int64  `json:"finished"`
}

func (w workAnswer) tell(out *term.Console) error {
	out.Say(term.Plain, "Finished %s.", words.Count(w.Finished, "job"))
	return nil
}

func (workAnswer) status() status { return statusOK }

// submit is the pool of a sweep on a cluster. A sweep that already has all its results needs no server.
func (a *app) submit(ctx context.Context, address cluster.Address, build string, log *jobLog, jobs []sweep.Job, done func(int, sweep.Result) error) error {
	if len(jobs) == 0 {
		return nil
	}
	queue, err := cluster.Open(ctx, address, build, 0, log.say)
	if err != nil {
		return err
	}
	defer queue.Close()
	log.say(fmt.Sprintf("Queueing %s of the build %s. On each machine, run: %s",
		words.Count(len(jobs), "job"), build, a.self.Command("work", queue.Server)))
	err = queue.Pool(ctx, jobs, done)
	if ctx.Err() != nil {
		log.say("The jobs stay on the queue. Give the same command again to collect their results.")
	}
	return err
}

// A jobLog lets several goroutines write to standard error.
type jobLog struct {
	mutex  sync.Mutex
	stderr *term.Console
	last   time.Time // of the last line of progress in a file or a pipe
}

func (l *jobLog) say(sentence string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.stderr.Say(term.Plain, "%s", sentence)
}

// progress keeps one line up to date on a terminal. A sweep often runs under a batch system, so elsewhere it writes a
// line now and then.
func (l *jobLog) progress(done, all int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	line := fmt.Sprintf("%d of %s done", done, words.Count(all, "job"))
	if l.stderr.Width() > 0 {
		l.stderr.Settle()
		l.stderr.Live(line)
	} else if time.Since(l.last) > 5*longEnough {
		l.last = time.Now()
		l.stderr.Say(term.Plain, "%s", line)
	}
}
