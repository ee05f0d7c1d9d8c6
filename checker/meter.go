package checker

import (
	"slices"
	"sync"
	"time"

	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A meter reports the progress of a scope's searches from a goroutine of its own.
type meter struct {
	done    chan struct{}
	running sync.WaitGroup

	lock     sync.Mutex
	progress Progress
	graph    *graph.Graph
	since    time.Time
}

func startMeter(scope schedules.Scope, report func(Progress)) *meter {
	m := &meter{done: make(chan struct{}), progress: Progress{Scope: scope}, since: time.Now()}
	if report == nil {
		return m
	}
	m.running.Go(func() {
		ticker := time.NewTicker(200 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-m.done:
				return
			case <-ticker.C:
				report(m.read())
			}
		}
	})
	return m
}

func (m *meter) read() Progress {
	m.lock.Lock()
	defer m.lock.Unlock()
	now := m.progress
	now.Memory, now.Elapsed, now.Decided = memory.InUse(), time.Since(m.since), slices.Clone(now.Decided)
	if m.graph != nil {
		now.States, now.Depth = m.graph.Len(), m.graph.Depth()
	}
	return now
}

func (m *meter) watch(phase string, g *graph.Graph) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.progress.Phase, m.graph, m.since = phase, g, time.Now()
}

// announce takes the verdicts so far, and keeps those that are decided. Only a model error can take one back.
func (m *meter) announce(results []Result) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.progress.Decided = filter(results, func(r Result) bool { return r.Verdict == Holds || r.Verdict == Violated })
}

func (m *meter) stop() {
	close(m.done)
	m.running.Wait()
}
