package locktest

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// A search takes the runs of one test.
type search struct {
	Options
	asked Options // as the user gave them
	t     *testing.T
	start func(*World)
	// replay is the one plan to take, if replays is set.
	replay  plan
	replays bool

	began time.Time
	// No run begins after stop, and none is waited for after giveUp, unless that is zero.
	stop, giveUp time.Time
	failedBefore bool
	// slots has an item for each run that is being taken.
	slots chan struct{}

	// complete is the bound up to which every schedule has been taken, and whole is their number.
	complete, whole int
	// found says where the failure was found, for its report.
	found string

	mu sync.Mutex
	tally
}

func newSearch(t *testing.T, deadline time.Time, options Options, start func(*World)) (*search, error) {
	resolved, err := options.resolve()
	if err != nil {
		return nil, err
	}
	if start == nil {
		return nil, errors.New("the start function is nil: give one that adds the servers and the clients")
	}
	s := &search{Options: resolved, asked: options, t: t, start: start, began: time.Now(), failedBefore: t.Failed()}
	s.slots = make(chan struct{}, s.Workers)
	s.entered = map[string]bool{}
	s.stop = s.began.Add(s.Budget)
	if !deadline.IsZero() {
		left := time.Until(deadline)
		s.stop = s.began.Add(min(s.Budget, left*8/10))
		s.giveUp = s.began.Add(left * 9 / 10)
	}
	text := os.Getenv(scheduleVariable)
	s.replays = text != ""
	s.replay, err = parsePlan(text)
	return s, err
}

// explore returns the run that fails the search, or nil.
func (s *search) explore() *run {
	if s.replays {
		return s.takeAgain()
	}
	plain := s.count(s.take(nil), &s.enumerated)
	s.whole = 1
	if plain.failure != nil {
		return plain
	}
	if len(plain.turns) == 0 {
		return s.checkWorth(plain)
	}
	failed := s.enumerate(plain)
	if failed == nil && s.Random > 0 {
		failed = s.sample(plain)
	}
	if failed == nil {
		return s.checkWorth(plain)
	}
	return failed
}

// enumerate takes every schedule with one deviation, then with two, up to the bound. It leaves a quarter of the time for
// random ones.
func (s *search) enumerate(plain *run) *run {
	stop := s.stop
	if s.Random > 0 {
		stop = stop.Add(-stop.Sub(s.began) / 4)
	}
	for s.complete < s.Deviations {
		failed, finished := s.first(stop, func(yield func(job) bool) { s.descend(nil, s.complete+1, yield) })
		if failed != nil || !finished {
			return failed
		}
		s.complete++
		if s.whole == s.enumerated {
			s.complete = s.Deviations // No run has room for another deviation.
		}
		s.whole = s.enumerated
		worthless := s.checkWorth(plain)
		if worthless != nil {
			return worthless
		}
	}
	return nil
}

// A job takes some runs, and returns the last.
type job func() *run

// descend yields a job for each plan that adds so many deviations to p, each at a later turn than the one before. It takes
// the runs on the way again, which costs little beside their many children, and saves keeping them.
func (s *search) descend(p plan, more int, yield func(job) bool) bool {
	if more == 0 {
		return yield(func() *run { return s.count(s.take(p), &s.enumerated) })
	}
	parent := s.take(p)
	if parent.failure != nil {
		yield(func() *run { return parent })
		return false
	}
	if parent.wandered() {
		s.mu.Lock()
		s.strayed++
		s.mu.Unlock()
	}
	if len(parent.applied) < len(p) {
		return true
	}
	for _, t := range parent.turns[parent.firstFree:] {
		for _, d := range s.choices(t) {
			if !s.descend(append(slices.Clip(p), d), more-1, yield) {
				return false
			}
		}
	}
	return true
}

// wandered says that the run did not follow the one from which its plan was made.
func (r *run) wandered() bool { return r.strayed || len(r.applied) < len(r.plan) }

// first shares jobs among the workers, and returns the run of the first in their order that fails. So the answer does not
// depend on the number of workers.
func (s *search) first(stop time.Time, jobs iter.Seq[job]) (failed *run, finished bool) {
	var workers errgroup.Group
	workers.SetLimit(s.Workers)
	var mu sync.Mutex
	var begun, failedAt int
	finished = true
	for j := range jobs {
		mu.Lock()
		finished = failed == nil && time.Now().Before(stop)
		mu.Unlock()
		if !finished {
			break
		}
		at := begun
		begun++
		workers.Go(func() error {
			r := j()
			mu.Lock()
			defer mu.Unlock()
			if r.failure != nil && (failed == nil || r.outranks(failed, at < failedAt)) {
				failed = r
				failedAt = at
			}
			return nil
		})
	}
	_ = workers.Wait() // No job returns an error.
	s.found = fmt.Sprintf("schedule %s", number(s.whole+failedAt+1))
	return failed, finished
}

// outranks says which of two failures to report: the earlier, unless just one of them may be no fault of its run.
func (r *run) outranks(other *run, earlier bool) bool {
	if (r.failure.kind == marked) != (other.failure.kind == marked) {
		return other.failure.kind == marked
	}
	return earlier
}

// sample takes random schedules, and shrinks a failure. Each job adds one deviation after another to the plain run, at any
// turn of the run before, until it is well past the bound. If time was short, it uses all that is left.
func (s *search) sample(plain *run) *run {
	short := s.complete < s.Deviations
	depth := s.complete + 4
	failed, _ := s.first(s.stop, func(yield func(job) bool) {
		for begun := 0; short || begun < s.Random; begun += depth {
			random := rand.New(rand.NewPCG(s.Seed, uint64(begun)))
			steps := depth
			if !short {
				steps = min(depth, s.Random-begun)
			}
			if !yield(func() *run { return s.walk(plain, steps, random) }) {
				return
			}
		}
	})
	if failed == nil {
		return nil
	}
	s.found = "a random schedule"
	return s.shrink(failed)
}

func (s *search) walk(r *run, steps int, random *rand.Rand) *run {
	for ; steps > 0 && r.failure == nil && len(r.turns) > 0; steps-- {
		choices := s.choices(r.turns[random.IntN(len(r.turns))])
		if len(choices) == 0 {
			continue
		}
		d := s.vary(choices[random.IntN(len(choices))], random)
		others := slices.DeleteFunc(slices.Clone(r.applied), func(other deviation) bool { return other.route == d.route && other.number == d.number })
		r = s.count(s.take(append(others, d)), &s.drawn)
	}
	return r
}

// shrink drops each deviation that the failure does not need.
func (s *search) shrink(failed *run) *run {
	for at := 0; at < len(failed.applied) && s.mayRepeat(failed); {
		r := s.take(slices.Delete(slices.Clone(failed.applied), at, at+1))
		if r.failsAs(failed) {
			failed = r
			at = 0
		} else {
			at++
		}
	}
	return failed
}

func (r *run) failsAs(other *run) bool {
	return r.failure != nil && r.failure.kind == other.failure.kind
}

// mayRepeat says whether it is safe to take a failed run again, and whether there is time.
func (s *search) mayRepeat(failed *run) bool {
	harmless := !slices.Contains([]string{stuck, endless, empty, misuse}, failed.failure.kind)
	return harmless && !s.testFailed() && (s.giveUp.IsZero() || time.Until(s.giveUp) > s.giveUp.Sub(s.began)/20)
}

func (s *search) testFailed() bool { return !s.failedBefore && s.t.Failed() }

// tries is how often a schedule is taken to see whether it fails, as it may not do so each time.
const tries = 20

// takeAgain takes the schedule that the environment names.
func (s *search) takeAgain() *run {
	s.found = "the schedule of " + scheduleVariable
	var r *run
	fitted := false
	for s.enumerated < tries && (r == nil || time.Now().Before(s.stop)) {
		r = s.count(s.take(s.replay), &s.enumerated)
		if r.failure != nil {
			return r
		}
		fitted = fitted || len(r.applied) == len(s.replay)
	}
	if !fitted {
		r.failure = &failure{kind: empty, headline: scheduleVariable + " names a message that this run does not have. " +
			"If the code has changed, or this is another test, unset it and explore again"}
		return r
	}
	return nil
}
