package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/sweep"
	"github.com/turnstile-mc/turnstile/internal/base/words"
)

type worker struct {
	*Queue
	runner    *sweep.Runner
	stores    stores
	heartbeat time.Duration       // between two reports that a job is in progress
	slots     *semaphore.Weighted // a job takes one, or all if it runs alone
	finished  atomic.Int64
	active    atomic.Pointer[time.Time] // when a job was last seen to be running
	// others has the builds, other than this one, for which jobs were waiting.
	others map[string]bool
}

// Work runs jobs until the context ends or, if idle is not 0, until the server has had none to give for that long. It
// returns how many it finished. A job that is running when the context ends goes back on the queue.
func (q *Queue) Work(ctx context.Context, runner *sweep.Runner, idle time.Duration) (finished int64, err error) {
	w := &worker{Queue: q, runner: runner, slots: semaphore.NewWeighted(int64(runner.Slots)), others: map[string]bool{}}
	err = q.persist(ctx, func(s stores) error {
		w.stores = s
		return nil
	})
	if err == nil {
		// An operator may have given the consumer another AckWait than ours.
		w.heartbeat = w.stores.consumer.CachedInfo().Config.AckWait / 5
		w.active.Store(new(time.Now()))
		group, working := errgroup.WithContext(ctx)
		group.Go(func() error { return w.fetch(working, group, idle) })
		err = group.Wait()
	}
	switch {
	case ctx.Err() != nil:
		err = nil
	case err == nil && w.finished.Load() == 0 && len(w.others) > 0:
		err = errors.New("the only jobs were of another build: run the very program that submitted them")
	}
	return w.finished.Load(), err
}

// fetch asks for a job only when it has a slot for one, so that no job waits here while another worker is free.
func (w *worker) fetch(ctx context.Context, group *errgroup.Group, idle time.Duration) error {
	answered := time.Now() // when the server last gave a job, or showed that it has none
	for w.slots.Acquire(ctx, 1) == nil {
		message, cause := w.stores.consumer.Next(jetstream.FetchMaxWait(time.Second))
		if cause == nil {
			answered = time.Now()
			if err := w.take(ctx, group, message); err != nil {
				return err
			}
			continue
		}
		w.slots.Release(1)
		empty, err := w.lookAround(ctx, cause)
		if err != nil {
			return err
		}
		if empty {
			answered = time.Now()
		} else {
			w.active.Store(new(time.Now())) // Jobs may be waiting, so an outage is not idleness.
		}
		if idle == 0 || !w.isFree() {
			answered = time.Now()
			continue
		}
		if longest := max(idle, LongestAbsence); time.Since(answered) > longest {
			return fmt.Errorf("the NATS server at %s has been away for %v, and may still have jobs: start it, and then this worker", w.Server, longest)
		}
		if empty && time.Since(*w.active.Load()) > idle {
			return nil
		}
	}
	return nil
}

// isFree says whether no job is running. Only fetch starts jobs, so the answer holds until it does.
func (w *worker) isFree() bool {
	all := int64(w.runner.Slots)
	if !w.slots.TryAcquire(all) {
		return false
	}
	w.slots.Release(all)
	return true
}

// take sees to a message, for which one slot has been acquired, and releases that slot.
func (w *worker) take(ctx context.Context, group *errgroup.Group, message jetstream.Msg) error {
	metadata, err := message.Metadata()
	if err != nil {
		return err
	}
	if metadata.NumDelivered > 1 {
		defer w.slots.Release(1)
		return w.do(ctx, message, metadata)
	}
	group.Go(func() error {
		defer w.slots.Release(1)
		return w.do(ctx, message, metadata)
	})
	return nil
}

func (w *worker) do(ctx context.Context, message jetstream.Msg, metadata *jetstream.MsgMetadata) error {
	var job sweep.Job
	if err := json.Unmarshal(message.Data(), &job); err != nil || message.Subject() != jobsSubject+w.key(job) {
		w.say(fmt.Sprintf("Dropped the message %.100s, which is no job that this program would submit.", message.Subject()))
		return message.Term()
	}
	if metadata.NumDelivered > 1 {
		running, err := w.isRunning(ctx, w.key(job))
		if err != nil {
			return err
		}
		if running { // Its worker's reports and acknowledgement count for this delivery too.
			w.say(fmt.Sprintf("The server offered %s %s again, which is still running.", job.Command, job.Algorithm))
			return nil
		}
	}
	stop, err := w.holdOn(message, w.key(job))
	if err != nil {
		return err
	}
	result, err := w.run(ctx, job, metadata)
	if err == nil {
		err = w.store(ctx, w.key(job), result)
	}
	stop()
	if err != nil {
		_ = message.Nak() // If this is lost, the job comes again a little later.
		return err
	}
	w.finished.Add(1)
	_ = message.Ack() // If this is lost, the job runs twice, which does no harm.
	return nil
}

func (w *worker) run(ctx context.Context, job sweep.Job, metadata *jetstream.MsgMetadata) (result sweep.Result, err error) {
	if metadata.NumDelivered > 1 {
		// The job may have killed its last worker. It runs alone, or the jobs beside it would die with it each time, and be
		// given up too.
		rest := int64(w.runner.Slots) - 1
		if err := w.slots.Acquire(ctx, rest); err != nil {
			return result, err
		}
		defer w.slots.Release(rest)
		try, err := w.countTry(ctx, w.key(job), metadata.Sequence.Stream)
		if err != nil {
			return result, err
		}
		if try > mostTries {
			return w.runner.Fail(job, sweep.GivenUp, fmt.Sprintf("%d times a worker took it, and stopped before it finished", mostTries)), nil
		}
	}
	w.say(fmt.Sprintf("Starting %s %s with %v.", job.Command, job.Algorithm, job.Scope))
	return w.runner.Run(ctx, job)
}

func (w *worker) store(ctx context.Context, key string, result sweep.Result) error {
	content, err := json.Marshal(result)
	if err != nil {
		return err
	}
	put := func(s stores) (err error) {
		value := content
		if int64(len(content)) > w.conn.MaxPayload() {
			value = nil
			chunks := &jetstream.ObjectMetaOptions{ChunkSize: uint32(w.conn.MaxPayload() / 2)}
			_, err = s.large.Put(ctx, jetstream.ObjectMeta{Name: key, Opts: chunks}, bytes.NewReader(content))
		}
		if err == nil {
			_, err = s.results.Put(ctx, key, value)
		}
		return err
	}
	if put(w.stores) == nil {
		return nil
	}
	return w.persist(ctx, put)
}

// lookAround is for when no job came. It creates the consumer again if the server has lost it, and tells the user of
// jobs that this worker must not take. It says whether the server itself reports that it has no job to give.
func (w *worker) lookAround(ctx context.Context, cause error) (empty bool, err error) {
	if !errors.Is(cause, nats.ErrTimeout) {
		time.Sleep(time.Second) // The request failed at once, and so might the next.
	}
	if w.conn.IsClosed() {
		return false, fmt.Errorf("the NATS server at %s has ended the connection: %w", w.Server, cmp.Or(w.conn.LastError(), cause))
	}
	if !w.conn.IsConnected() {
		return false, nil
	}
	s, err := w.prepare(ctx)
	if err != nil {
		w.say(fmt.Sprintf("Cannot read the queue: %v.", err))
		return false, nil
	}
	for info := range s.jobs.ListConsumers(ctx).Info() {
		if info.Name != w.build && info.NumPending > 0 && !w.others[info.Name] {
			w.others[info.Name] = true
			w.say(fmt.Sprintf("Leaving %s of the build %s: this program is the build %s, and its algorithms may differ.",
				words.Count(int64(info.NumPending), "job"), info.Name, w.build))
		}
	}
	// A request that an outage swallowed also times out, while jobs wait.
	return s.consumer.CachedInfo().NumPending == 0, nil
}
