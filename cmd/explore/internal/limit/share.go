package limit

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/turnstile-mc/turnstile/checker"
)

// A Job is a part of a command's work that can run beside the others. It ends in good order when its context does, and
// may be run again.
type Job func(context.Context) error

// Share runs as many jobs at once as there are workers. Small searches gain more from that than from sharing the cores
// one search at a time. If progress is set, it is called after each job, one call at a time.
//
// Under a timeout, each job gets its portion of the time that is left, so that the first cannot use it all. Those that
// need more are run again with what the others left over. The clause says why some job is unfinished, if one is.
func Share(ctx context.Context, limits checker.Limits, jobs []Job, progress func(done, all int)) (stopped string, err error) {
	s := sharer{workers: Workers(limits), progress: progress, all: len(jobs)}
	if limits.Timeout > 0 {
		s.deadline = time.Now().Add(limits.Timeout)
	}
	var pending []*attempt
	for _, job := range jobs {
		pending = append(pending, &attempt{job: job})
	}
	for len(pending) > 0 {
		ran, err := s.round(ctx, pending)
		switch {
		case err != nil:
			return "", err
		case ctx.Err() != nil:
			return Why(ctx), nil
		case !ran:
			return timedOut, nil
		}
		pending = slices.DeleteFunc(pending, func(a *attempt) bool { return a.finished })
	}
	return "", nil
}

type sharer struct {
	workers  int
	deadline time.Time // zero if there is none
	progress func(done, all int)

	mutex     sync.Mutex
	done, all int
}

// An attempt is a job, and what came of its last run.
type attempt struct {
	job      Job
	begun    bool
	portion  time.Duration
	finished bool
}

// round runs each job that has not been run, or that can now have much more time. It reports whether there was one.
func (s *sharer) round(ctx context.Context, pending []*attempt) (ran bool, err error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.workers)
	var started atomic.Bool
	for i, a := range pending {
		group.Go(func() error {
			turns := (len(pending) - i + s.workers - 1) / s.workers // that each worker has still to take
			portion := max(time.Until(s.deadline), 0) / time.Duration(turns)
			if a.begun && portion <= a.portion+a.portion/4 {
				return nil // It would only lose what it has found.
			}
			started.Store(true)
			return s.run(ctx, a, portion)
		})
	}
	err = group.Wait()
	return started.Load(), err
}

func (s *sharer) run(ctx context.Context, a *attempt, portion time.Duration) error {
	if !s.deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, portion)
		defer cancel()
	}
	err := Guard(func() error { return a.job(ctx) })
	a.begun = true
	a.portion = portion
	a.finished = ctx.Err() == nil
	if a.finished && s.progress != nil {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.done++
		s.progress(s.done, s.all)
	}
	return err
}
