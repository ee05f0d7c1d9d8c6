package cluster

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// JetStream delivers a job again whenever it has heard nothing of it for a while, which an outage of the server causes
// as surely as the death of a worker. So its count of deliveries is no count of deaths. A worker that is given a job
// again first asks whether anybody is still running it, and only if nobody is does it count a try.

const (
	// mostTries is how many times a job is started before it is given up.
	mostTries = 3
	// runningSubject is followed by a job's key. The worker that has the job answers whatever is sent there.
	runningSubject = "turnstile.running."
)

// holdOn tells JetStream, and any worker that asks, that a job is in progress, until the returned function is called.
func (w *worker) holdOn(message jetstream.Msg, key string) (stop func(), err error) {
	questions, err := w.conn.Subscribe(runningSubject+key, func(question *nats.Msg) {
		_ = question.Respond(nil) // If this is lost, the job runs twice, which does no harm.
	})
	if err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(w.heartbeat):
				_ = message.InProgress() // If this is lost, the job is delivered again, and its new worker asks.
			}
		}
	}()
	return func() {
		close(done)
		_ = questions.Unsubscribe() // It fails only if the connection is closed, which ends the subscription too.
		w.active.Store(new(time.Now()))
	}, nil
}

// isRunning asks whether some worker, this one included, has the job. After an outage it goes on asking for as long as
// JetStream would wait, since the others may not have their connections back yet.
func (w *worker) isRunning(ctx context.Context, key string) (running bool, err error) {
	ask := func(stores) error {
		for {
			asked := time.Now()
			_, err := w.conn.Request(runningSubject+key, nil, patience)
			running = err == nil
			if errors.Is(err, nats.ErrTimeout) {
				err = w.conn.FlushTimeout(time.Second) // The silence is a worker's only if the server itself answers.
			}
			if err != nil && !errors.Is(err, nats.ErrNoResponders) {
				return err
			}
			outage := w.outage.Load()
			if running || outage == nil || asked.Sub(*outage) > ackWait {
				return nil
			}
			if err := sleep(ctx, reconnectWait/2); err != nil {
				return err
			}
		}
	}
	err = w.persist(ctx, ask)
	return running, err
}

// countTry records that a job is started again, and returns the number of this try. The count belongs to one message on
// the queue, so a job that was given up and is submitted again starts afresh.
func (w *worker) countTry(ctx context.Context, key string, sequence uint64) (try int, err error) {
	counter := fmt.Sprintf("tries.%s.%d", key, sequence)
	try = 1 // The first try is not recorded, since for nearly every job it is the only one.
	read := func(s stores) error {
		entry, err := s.results.Get(ctx, counter)
		if errors.Is(err, jetstream.ErrKeyNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		try, err = strconv.Atoi(string(entry.Value()))
		return err
	}
	if err := w.persist(ctx, read); err != nil {
		return 0, err
	}
	try++
	write := func(s stores) error {
		_, err := s.results.PutString(ctx, counter, strconv.Itoa(try))
		return err
	}
	return try, w.persist(ctx, write)
}
