package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/sweep"
)

// A submission follows the jobs of one sweep.
type submission struct {
	*Queue
	jobs []sweep.Job
	done func(int, sweep.Result) error
	// pending has the index of each job that has no result yet, by its key in the bucket of results.
	pending map[string]int
	// stale has the revisions of old results that do not serve, such as that of a job which died.
	stale map[string]uint64
	// queued says that the jobs have been put on the queue, so that any other result is an answer to them.
	queued bool
	// failure is an error that is not the server's, and that another round would not mend.
	failure error
}

// Pool is the [sweep.Pool] of the cluster. If the context ends, the jobs stay on the queue for the workers to finish.
func (q *Queue) Pool(ctx context.Context, jobs []sweep.Job, done func(int, sweep.Result) error) error {
	s := &submission{Queue: q, jobs: jobs, done: done, pending: map[string]int{}, stale: map[string]uint64{}}
	for i, job := range jobs {
		s.pending[q.key(job)] = i
	}
	for len(s.pending) > 0 && s.failure == nil {
		if err := q.persist(ctx, func(stores stores) error { return s.round(ctx, stores) }); err != nil {
			return err
		}
	}
	return s.failure
}

// key names a job's result in the buckets. After jobsSubject, it names the job on the queue.
func (q *Queue) key(job sweep.Job) string { return q.build + "." + job.ID() }

// round takes the results that the server has, queues the jobs that have none, and then takes results as they come.
// It assumes nothing about earlier rounds, so the same steps serve a new sweep, a submitter that attaches again, and a
// server that has restarted, even with an empty store. A round ends after a reconnection or a long silence.
func (s *submission) round(ctx context.Context, stores stores) error {
	const silence = 30 * time.Second
	watcher, err := stores.results.Watch(ctx, s.build+".*", jetstream.IgnoreDeletes())
	if err != nil {
		return err
	}
	defer watcher.Stop() //nolint:errcheck // The server drops a watcher that nobody reads.
	for len(s.pending) > 0 && s.failure == nil && err == nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-s.reconnected:
			return nil
		case <-time.After(silence):
			return s.noteIfUnattended(ctx, stores)
		case entry, open := <-watcher.Updates():
			switch {
			case !open:
				return errors.New("the watch on the results has ended")
			case entry == nil: // The watcher has given every result that was there when it began.
				err = s.enqueue(ctx)
			default:
				err = s.take(ctx, stores, entry)
			}
		}
	}
	return err
}

func (s *submission) enqueue(ctx context.Context) error {
	s.queued = true
	for _, job := range s.jobs {
		if _, pending := s.pending[s.key(job)]; !pending {
			continue
		}
		content, err := json.Marshal(job)
		if err == nil {
			// The server refuses a job whose subject already has a message, which is then waiting or running.
			_, err = s.js.Publish(ctx, jobsSubject+s.key(job), content, jetstream.WithExpectLastSequencePerSubject(0))
		}
		if err != nil && !isAlreadyQueued(err) {
			return err
		}
	}
	return nil
}

// isAlreadyQueued knows both answers to a job whose subject has a message. A replicated stream gives the second while its
// replicas have yet to agree on that message. If they never do, the next round queues the job again.
func isAlreadyQueued(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		return false
	}
	return refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant
}

func (s *submission) take(ctx context.Context, stores stores, entry jetstream.KeyValueEntry) (err error) {
	i, pending := s.pending[entry.Key()]
	if !pending || s.stale[entry.Key()] == entry.Revision() {
		return nil
	}
	content := entry.Value()
	if len(content) == 0 {
		if content, err = stores.large.GetBytes(ctx, entry.Key()); err != nil {
			return err
		}
	}
	result, err := sweep.DecodeResult(content)
	if err == nil && !result.Answers(s.jobs[i].Task) {
		err = errors.New("it is about another job")
	}
	switch {
	case !s.queued && (err != nil || !result.Serves(s.jobs[i])):
		s.stale[entry.Key()] = entry.Revision()
	case err != nil:
		s.failure = fmt.Errorf("the result %s on the server is damaged (%w): give the same command again to replace it", entry.Key(), err)
	default:
		delete(s.pending, entry.Key())
		s.failure = s.done(i, result)
	}
	return nil
}

// noteIfUnattended tells the user if the jobs wait because no worker is there.
func (s *submission) noteIfUnattended(ctx context.Context, stores stores) error {
	info, err := stores.consumer.Info(ctx)
	if err == nil && info.NumAckPending == 0 && info.NumWaiting == 0 {
		s.say("No worker of the build " + s.build + " is taking jobs.")
	}
	return err
}
