package cluster

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/sweep"
	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// mostTries is how many times a job is started before it is given up.
const mostTries = 3

type worker struct {
	*Queue
	runner   *sweep.Runner
	stores   stores
	finished atomic.Int64
	active   atomic.Pointer[time.Time] // when a job was last seen to be running
	// others has the builds, other than this one, for which jobs were waiting.
	others map[string]bool
}

// Work runs jobs until the context ends or, if idle is not 0, until it has had none for that long. It returns how many
// it finished. A job that is running when the context ends goes back on the queue.
func (q *Queue) Work(ctx context.Context, runner *sweep.Runner, idle time.Duration) (finished int64, err error) {
	w := &worker{Queue: q, runner: runner, others: map[string]bool{}}
	w.active.Store(new(time.Now()))
	if w.stores, err = q.prepare(ctx); err != nil {
		return 0, err
	}
	group, working := errgroup.WithContext(ctx)
	group.Go(func() error { return w.fetch(working, group, idle) })
	switch err = group.Wait(); {
	case ctx.Err() != nil:
		err = nil
	case err == nil && w.finished.Load() == 0 && len(w.others) > 0:
		err = errors.New("the only jobs were of another build: run the very program that submitted them")
	}
	return w.finished.Load(), err
}

// fetch asks for a job only when it has a slot for one, so that no job waits here while another worker is free.
func (w *worker) fetch(ctx context.Context, group *errgroup.Group, idle time.Duration) error {
	all := int64(w.runner.Slots)
	slots := semaphore.NewWeighted(all)
	for slots.Acquire(ctx, 1) == nil {
		message, err := w.stores.consumer.Next(jetstream.FetchMaxWait(time.Second))
		if err != nil {
			slots.Release(1)
			if err := w.lookAround(ctx, err); err != nil {
				return err
			}
			if idle > 0 && time.Since(*w.active.Load()) > idle && slots.TryAcquire(all) {
				return nil
			}
			continue
		}
		metadata, err := message.Metadata()
		if err != nil {
			return err
		}
		// A job that comes again may have killed its last worker. It runs alone, or the jobs beside it would die with it
		// each time, and be given up too.
		alone := metadata.NumDelivered > 1
		run := func() error {
			defer slots.Release(1)
			defer w.holdOn(message)()
			if alone && slots.Acquire(ctx, all-1) == nil {
				defer slots.Release(all - 1)
			}
			return w.do(ctx, message, metadata.NumDelivered)
		}
		if !alone {
			group.Go(run)
		} else if err := run(); err != nil {
			return err
		}
	}
	return nil
}

// holdOn keeps telling JetStream that a job is in progress, until the returned function is called.
func (w *worker) holdOn(message jetstream.Msg) (stop func()) {
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(ackWait / 5):
				_ = message.InProgress() // If this is lost, the job runs twice, which does no harm.
			}
		}
	}()
	return func() {
		close(done)
		w.active.Store(new(time.Now()))
	}
}

func (w *worker) do(ctx context.Context, message jetstream.Msg, try uint64) error {
	var job sweep.Job
	if err := json.Unmarshal(message.Data(), &job); err != nil || message.Subject() != jobsSubject+w.key(job) {
		w.say(fmt.Sprintf("Dropped the message %.100s, which is no job that this program would submit.", message.Subject()))
		return message.Term()
	}
	result := w.runner.Fail(job, sweep.GivenUp, fmt.Sprintf("%d times a worker took it, and stopped before it finished", mostTries))
	var err error
	if try <= mostTries {
		w.say(fmt.Sprintf("Starting %s %s with %v.", job.Command, job.Algorithm, job.Scope))
		result, err = w.runner.Run(ctx, job)
	}
	if err == nil {
		err = w.store(ctx, strings.TrimPrefix(message.Subject(), jobsSubject), result)
	}
	if err != nil {
		_ = message.Nak() // If this is lost, the job comes again a little later.
		return err
	}
	w.finished.Add(1)
	_ = message.Ack() // If this is lost, the job runs twice, which does no harm.
	return nil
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
// jobs that this worker must not take.
func (w *worker) lookAround(ctx context.Context, cause error) error {
	if !errors.Is(cause, nats.ErrTimeout) {
		time.Sleep(time.Second) // The request failed at once, and so might the next.
	}
	if w.conn.IsClosed() {
		return fmt.Errorf("the NATS server at %s has ended the connection: %w", w.Server, cmp.Or(w.conn.LastError(), cause))
	}
	if !w.conn.IsConnected() {
		return nil
	}
	s, err := w.prepare(ctx)
	if err != nil {
		w.say(fmt.Sprintf("Cannot read the queue: %v.", err))
		return nil
	}
	for info := range s.jobs.ListConsumers(ctx).Info() {
		if info.Name != w.build && info.NumPending > 0 && !w.others[info.Name] {
			w.others[info.Name] = true
			w.say(fmt.Sprintf("Leaving %s of the build %s: this program is the build %s, and its algorithms may differ.",
				words.Count(int64(info.NumPending), "job"), info.Name, w.build))
		}
	}
	return nil
}
