// Package locktest explores the real Go code of a lock, with no model.
//
// A test starts its servers and clients in a [World], and has them talk through [Call], or through [Node.Dial] and
// [Node.Listen]. Each run is a bubble of [testing/synctest], so time is virtual and sleeping costs nothing. In the plain
// run every message arrives at once. A deviation does something else at one message, such as making it late. [Explore]
// takes every schedule with no deviation, then with one, then with two, and judges the holds that the clients report
// with [Node.Enter].
//
// It cannot see a pause of a process, a wrong clock, or a race between goroutines within one instant. See
// docs/locktest.md for examples.
package locktest

import (
	"slices"
	"testing"
	"time"

	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// Options say what to try, and what to judge. Only Lease must be set.
type Options struct {
	// Lease is how long the lock's lease lasts, or else its longest timeout. Delays and partitions are sized by it.
	Lease time.Duration
	// Faults lists the kinds of deviation, of "delay", "lose", "partition", "restart" and "crash". The default is all.
	Faults []string
	// Deviations is the bound up to which every schedule is taken. The default is 2.
	Deviations int
	// Random is the number of random schedules that follow, which go past the bound. The default is 200, and -1 is none.
	Random int
	// Seed chooses the random schedules.
	Seed uint64

	// Properties lists what to judge, of "mutex", "fencing" and "availability". The default is the first two.
	Properties []string
	// Capacity is the number of clients that may be inside. The default is one, or any number that share the lock.
	Capacity int

	// Length is the virtual time for which a run goes on once its faults have ended, unless all its clients return
	// sooner. The default is 10 leases.
	Length time.Duration
	// Budget is the real time that the search may take. The default is a minute. The test's deadline can shorten it.
	Budget time.Duration
	// Workers is the number of runs that are taken at once. The default is one for each core. Set it to 1 if the code
	// under test keeps state in package variables.
	Workers int
}

// Explore ends the test as failed if some schedule breaks a property, or if the runs test nothing. Otherwise it logs how
// many schedules it took.
//
// It calls start at the beginning of each run, for several runs at once. So start must make everything afresh: the
// servers, their data, the clients, and their channels and timers.
//
// A failure ends with a command that takes its run again, by setting the variable LOCKTEST_SCHEDULE.
func Explore(t *testing.T, options Options, start func(*World)) {
	t.Helper()
	s := mustSearch(t, options, start)
	failed := s.explore()
	if failed != nil {
		t.Fatal(s.report(failed) + s.picture(failed) + s.command(failed))
	}
	t.Log(s.summary())
}

// Violates is the opposite of [Explore]: it ends the test as failed unless some schedule breaks the property. It logs the
// report of that run, and returns it. Use it on a lock that you have broken on purpose, to show that your test can fail.
func Violates(t *testing.T, options Options, property string, start func(*World)) string {
	t.Helper()
	options.Properties = []string{property}
	s := mustSearch(t, options, start)
	failed := s.explore()
	if failed == nil {
		t.Fatal("the lock was expected to fail, and did not.\n" + s.summary())
	}
	report := s.report(failed) + s.command(failed)
	if !slices.Contains(s.Properties, failed.failure.kind) {
		t.Fatal(report)
	}
	t.Log(report)
	return report
}

func mustSearch(t *testing.T, options Options, start func(*World)) *search {
	t.Helper()
	deadline, _ := t.Deadline() // It is zero if there is none.
	s, err := newSearch(t, deadline, options, start)
	if err != nil {
		t.Fatal(words.Printable(err.Error()))
	}
	return s
}
