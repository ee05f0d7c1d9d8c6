package locktest

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// small has runs of different lengths: ann pings again if her first fails.
func small(w *World) {
	db := w.Server("db")
	db.OnRestart(func() {})
	w.Client("ann", func(ctx context.Context, c *Node) {
		for range 2 {
			hurried, cancel := context.WithTimeout(ctx, lease/4)
			answered := ping(hurried, c, db)
			cancel()
			if answered {
				break
			}
		}
		defer c.Enter(Hold{})()
		time.Sleep(lease)
	})
	w.Client("bob", func(ctx context.Context, c *Node) { ping(ctx, c, db) })
}

// The naive enumeration knows nothing of turns. It writes down every deviation of every message that there could be, takes
// every set of at most two, and keeps the sets whose messages all came up.
func TestEnumerationAgreesWithANaiveOne(t *testing.T) {
	var singles []string
	for client, messages := range map[string]int{"ann": 2, "bob": 1} {
		effects := strings.Fields(strings.ReplaceAll("delay+100ms delay+5s delay+9.5s delay+20s,entry lose restart@db "+
			"crash@C partition@C partition@C+15s partition@db partition@db+15s", "C", client))
		for number := 1; number <= messages; number++ {
			for _, effect := range effects {
				singles = append(singles, fmt.Sprintf("%s>db#%d=%s", client, number, effect), fmt.Sprintf("db>%s#%d=%s", client, number, effect))
			}
			singles = append(singles, fmt.Sprintf("%s>db#%d=delay+10s,overtaken", client, number))
		}
	}
	s := mustSearch(t, Options{Lease: lease, Random: -1}, small)
	want := map[string]bool{plainSchedule: true}
	for i, a := range singles {
		for _, b := range append(slices.Clone(singles[:i]), "") {
			p, err := parsePlan(a + " " + b)
			if err != nil {
				t.Fatal(err)
			}
			if r := s.take(p); len(r.applied) == len(p) {
				want[r.applied.String()] = true
			}
		}
	}

	var got []string
	for deviations := range 3 {
		s.descend(nil, deviations, func(j job) bool {
			got = append(got, j().plan.String())
			return true
		})
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
		t.Errorf("the search takes %d schedules, and there are %d", len(got), len(want))
	}
	mention(t, outcome(t, Options{Random: -1}, small), "none in all "+number(len(want))+" schedules with at most 2 deviations (")
}

func TestTheAnswerDoesNotDependOnWorkers(t *testing.T) {
	lock := toy{releasesAnyone: true, clients: []string{"ann", "bob", "cy"}}
	want := outcome(t, Options{Workers: 1}, lock.start)
	mention(t, want, "mutex is violated")
	if got := outcome(t, Options{Workers: 8}, lock.start); got != want {
		t.Errorf("one worker reports:\n%s\nand eight:\n%s", want, got)
	}
}

func TestOneWorkerTakesOneRunAtATime(t *testing.T) {
	var running, most atomic.Int32
	outcome(t, Options{Workers: 1, Faults: []string{lose}}, func(w *World) {
		most.Store(max(most.Load(), running.Add(1)))
		w.Cleanup(func() { running.Add(-1) })
		toy{}.start(w)
	})
	if most.Load() != 1 {
		t.Errorf("%d runs were taken at once", most.Load())
	}
}

// impatient barges in after three errors.
func impatient(w *World) {
	db := w.Server("db")
	w.Client("ann", func(_ context.Context, c *Node) {
		defer c.Enter(Hold{})()
		time.Sleep(lease)
	})
	w.Client("bob", func(ctx context.Context, c *Node) {
		failures := 0
		for range 6 {
			if !ping(ctx, c, db) {
				failures++
			}
		}
		if failures >= 3 {
			defer c.Enter(Hold{})()
			time.Sleep(time.Second)
		}
	})
}

func TestRandomSchedulesGoPastTheBoundAndShrink(t *testing.T) {
	options := Options{Faults: []string{delay, lose}, Deviations: 1, Random: -1}
	mention(t, outcome(t, options, impatient), "none in all")
	options.Random = 2000
	report := outcome(t, options, impatient)
	mention(t, report, "mutex is violated in a random schedule, with 3 deviations")
	if again := outcome(t, options, impatient); again != report {
		t.Errorf("one seed gives:\n%s\nand:\n%s", report, again)
	}

	s := mustSearch(t, only(), impatient)
	padded, _ := parsePlan("bob>db#1=delay+1s bob>db#2=lose bob>db#3=lose bob>db#4=lose bob>db#5=delay+1s")
	if got := s.shrink(s.take(padded)).applied.String(); got != "bob>db#2=lose bob>db#3=lose bob>db#4=lose" {
		t.Errorf("it shrinks to %s", got)
	}
}

func TestAScheduleIsTakenAgain(t *testing.T) {
	broken := toy{countsFromReply: true}
	schedule := regexp.MustCompile(`SCHEDULE=('.*?')`).FindStringSubmatch(outcome(t, Options{}, broken.start))[1]
	t.Setenv(scheduleVariable, " "+schedule+"\r\n")
	report := outcome(t, Options{}, broken.start)
	mention(t, report, "mutex is violated in the schedule of", "db → bob #2")
	mention(t, outcome(t, Options{}, toy{}.start), "none in 20 runs of the schedule")
	t.Setenv(scheduleVariable, "db>cy#1=lose")
	mention(t, outcome(t, Options{}, toy{}.start), "names a message that this run does not have")
	for _, unfit := range []string{"restart@db", "crash@cy", "pause", "delay", "lose+1s", "delay+1s,soon"} {
		t.Setenv(scheduleVariable, "db>ann#1="+unfit)
		mention(t, outcome(t, Options{}, toy{}.start), "cannot take the deviation db>ann#1="+unfit)
	}
}

func TestALongStoryIsCutUnlessItsScheduleIsNamed(t *testing.T) {
	chatty := alone(func(ctx context.Context, c, db *Node) {
		for range 15 {
			ping(ctx, c, db)
		}
		panic("enough")
	})
	mention(t, outcome(t, only(), chatty), "...   22 lines left out")
	t.Setenv(scheduleVariable, plainSchedule)
	mention(t, outcome(t, only(), chatty), "ann → db #1  ping")
}

func TestBadSchedulesAreRefused(t *testing.T) {
	for _, text := range []string{"x", "a>b#0=lose", "a>b#1=delay+-1s", "a>b#1=delay+soon", "a>b#1=partition@a+9999999h"} {
		if p, err := parsePlan(text); err == nil {
			t.Errorf("%s is read as %v", text, p)
		}
	}
}

func TestCodeThatDoesNotRepeatItselfIsNotCalledCovered(t *testing.T) {
	var runs atomic.Int64
	summary := outcome(t, only(lose), func(w *World) {
		time.Sleep(time.Duration(runs.Add(1)))
		toy{}.start(w)
	})
	mention(t, summary, "These are not all")
	if strings.Contains(summary, "in all") {
		t.Error(summary)
	}

	runs.Store(0)
	mention(t, outcome(t, only(), func(w *World) {
		if runs.Add(1)%2 == 1 {
			together(Hold{}, Hold{})(w)
		}
	}), "failed again in 10 of 20 runs")
}

func TestASearchStopsInTime(t *testing.T) {
	huge := Options{Lease: lease, Deviations: 9, Budget: 40 * time.Millisecond}
	mention(t, outcome(t, huge, toy{}.start), "nor in the first", "Time ran out")

	huge.Budget = time.Hour
	s, _ := newSearch(t, time.Now().Add(50*time.Millisecond), huge, toy{}.start)
	if failed := s.explore(); failed != nil {
		mention(t, failed.failure.headline, "the test's deadline") // The machine is busy.
	} else {
		mention(t, s.summary(), "Time ran out")
	}
}

func heapInUse() uint64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc + stats.StackInuse
}

// BenchmarkRuns takes b.N runs of a toy lock, with three deviations. It reports the memory that is live after the first
// tenth of them and after the last.
func BenchmarkRuns(b *testing.B) {
	// A bubble needs a testing.T, but only to report a race.
	s, err := newSearch(new(testing.T), time.Time{}, Options{Lease: lease}, toy{fenced: true}.start)
	if err != nil {
		b.Fatal(err)
	}
	taken := 0
	failed, _ := s.first(time.Now().Add(time.Hour), func(yield func(job) bool) {
		for taken < b.N {
			s.descend(nil, 3, func(j job) bool {
				taken++
				switch taken {
				case b.N / 10:
					b.ReportMetric(float64(heapInUse())/1024, "early-KiB")
				case b.N:
					b.ReportMetric(float64(heapInUse())/1024, "late-KiB")
				}
				return yield(j) && taken < b.N
			})
		}
	})
	if failed != nil {
		b.Fatal(failed.failure.headline)
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "runs/s")
}
