// Package measure finds the average cost of an entry, in a seeded and timed random run.
package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/scheduler"
)

// Trouble is why a measurement has no average.
type Trouble string

// The kinds of trouble, which package schedules documents.
const (
	NoTrouble   Trouble = ""
	Deadlocks   Trouble = "deadlock"
	Starves     Trouble = "starvation"
	BreaksMutex Trouble = "mutex"
	Floods      Trouble = "flood"
	Fails       Trouble = "model-error"
	OutOfBounds Trouble = "out-of-bounds"
)

// A Measurement is what was counted under a load, or the trouble that ended the count.
type Measurement struct {
	Scope   scope.Scope
	Load    Load
	Trouble Trouble
	Reason  string // for the trouble
	Tally
}

// Measure counts over the given number of entries, or over a number of its own choice if that is 0.
func Measure(ctx context.Context, algorithm *machine.Definition, within scope.Scope, load Load, seed uint64, entries int) (Measurement, error) {
	loads := []string{string(Light), string(Heavy), string(Skewed)}
	at, badLoad := words.Match("load", string(cmp.Or(load, Light)), loads)
	within, badScope := within.WithServers(algorithm.Servers)
	if err := cmp.Or(badLoad, badScope, scope.InRange("entries", entries, 0, scope.MostCount)); err != nil {
		return Measurement{}, err
	}
	if within.Faulty() {
		return Measurement{}, errors.New("costs are measured without faults: leave out lose, partition, crash and the others")
	}
	run, err := startEndless(algorithm, within)
	if err != nil {
		return Measurement{}, err
	}
	result := Measurement{Scope: run.Scope, Load: Load(loads[at])}
	m := newMeter(run, newWorkload(run, result.Load, seed), entries)
	for result.Trouble == NoTrouble && !m.done() {
		if err := ctx.Err(); err != nil {
			return Measurement{}, err
		}
		result.Trouble, result.Reason = m.step()
	}
	if result.Trouble == NoTrouble {
		result.Tally = m.counted
	}
	return result, nil
}

// startEndless starts a run in which each client that the scope gives a request may ask for ever, one request at a time.
func startEndless(algorithm *machine.Definition, within scope.Scope) (*executor.Run, error) {
	// No states are compared, so the algorithm need not pass the shift guard that unbounded requests would bring.
	bounded := within.WithoutFaults().Sized(scope.Scope{Nodes: within.Nodes})
	bounded.MaxClock = 0
	bounded.MaxIdle = 0
	run, err := executor.Start(algorithm, bounded, machine.OneRepeat)
	if err != nil {
		return nil, err
	}
	run.Scope.Requests = scope.Unbounded
	for id := range run.Nodes {
		run.Nodes[id].Left = scope.Unbounded
		if algorithm.RequestsOf(within, id) == 0 {
			run.Nodes[id].Left = 0
		}
	}
	return run, nil
}

// The warm-up lasts at least warmUpSteps, and by default the count lasts at least countedSteps. Each goes on to the end
// of a round, which is one entry for each client.
const (
	warmUpSteps  = 500
	countedSteps = 2000
)

// A meter follows a run under load.
type meter struct {
	*scheduler.Scheduler
	workload *workload
	wanted   int // entries to count, or 0

	asks        []ask // by node, of the latest request
	entries     int
	lastEntry   int // a step
	warmUp      int // the step that ended the warm-up, or 0
	counted     Tally
	countIsOver bool
}

type ask struct {
	time    int64
	entries int // how many came before the request
}

// A Tally is what has happened since the warm-up.
type Tally struct {
	Entries, Refusals, Messages int
	waited, longest             int64
}

// PerEntry returns the messages of the mean entry and its wait, and the longest wait. The unit of time is the mean delay
// of a message. All are 0 if there was no entry.
func (t Tally) PerEntry() (messages, meanWait, longestWait float64) {
	entries := float64(max(t.Entries, 1))
	return float64(t.Messages) / entries, float64(t.waited) / (entries * unit), float64(t.longest) / unit
}

func newMeter(run *executor.Run, load *workload, entries int) *meter {
	m := &meter{Scheduler: scheduler.New(run, load.delay), workload: load, wanted: entries, asks: make([]ask, len(run.Nodes))}
	if load.load != Heavy {
		m.Book(load.nextRequest())
	}
	return m
}

// done reports whether the measurement is over. It waits until the requests of the warm-up are served, or an algorithm
// could look cheap by never serving some.
func (m *meter) done() bool {
	return m.countIsOver && !slices.ContainsFunc(m.Nodes, func(n executor.Node) bool { return n.Waiting > 0 && n.AskedAt <= m.warmUp })
}

func (m *meter) step() (Trouble, string) {
	const guardEvery = 61 // a prime, so as not to fall in with the algorithm's own rhythm
	m.Guard(m.Len()%guardEvery == 0)
	moved := m.Advance(func(step scope.Step) scope.Step { return step })
	switch {
	case m.Failure != nil:
		return Fails, words.Sentence(m.Failure.Reason)
	case m.Cuts > 0:
		return OutOfBounds, fmt.Sprintf("After %s, a step goes past one of the algorithm's bounds: measure it without them.",
			words.Count(m.entries, "entry"))
	case !moved:
		return Deadlocks, m.JudgeDeadlock().Headline
	}
	m.Last.Previous = nil // the past is not needed, and may be long
	m.note(m.Last)
	if m.Last.Entered {
		return m.troubleAtEntry()
	}
	return m.troubleBetweenEntries()
}

func (m *meter) note(e *executor.Record) {
	if e.About().Asks {
		m.asks[e.Node] = ask{m.Now, m.entries}
	}
	ended := e.About().Leaves || e.Revoked || e.Refusals > 0
	if ended && m.workload.load != Heavy {
		m.Book(m.workload.nextRequest())
	}
	if m.warmUp > 0 && !m.countIsOver {
		m.counted.add(e, m.Now-m.asks[e.Node].time)
	}
	if !e.Entered {
		return
	}
	m.entries++
	m.lastEntry = e.Number
	endsRound := m.entries%len(m.workload.clients) == 0
	switch {
	case m.warmUp == 0 && endsRound && e.Number >= warmUpSteps:
		m.warmUp = e.Number
	case m.warmUp > 0 && m.wanted > 0:
		m.countIsOver = m.counted.Entries == m.wanted
	case m.warmUp > 0 && endsRound && e.Number >= m.warmUp+countedSteps:
		m.countIsOver = true
	}
}

func (t *Tally) add(e *executor.Record, wait int64) {
	for _, sent := range e.Sent {
		if sent.From != sent.To {
			t.Messages++
		}
	}
	t.Refusals += e.Refusals
	if e.Entered {
		t.Entries++
		t.waited += wait
		t.longest = max(t.longest, wait)
	}
}

func (m *meter) troubleAtEntry() (Trouble, string) {
	if found := m.JudgeMutex(); found != nil {
		return BreaksMutex, found.Headline
	}
	patience := 10 * len(m.Nodes)
	for id := range m.Nodes {
		if m.Nodes[id].Waiting > 0 && m.entries-m.asks[id].entries > patience {
			return Starves, words.Sentence(words.Name(m.System.Servers, id) + " still waits after " + words.Count(patience, "entry") + " by others")
		}
	}
	return NoTrouble, ""
}

func (m *meter) troubleBetweenEntries() (Trouble, string) {
	const fullLink = 1000
	if m.LongestLink > fullLink {
		return Floods, fmt.Sprintf("More than %s pile up on one link.", words.Count(fullLink, "message"))
	}
	patience := 10_000 + 100*len(m.Nodes)*len(m.Nodes)
	if m.Len()-m.lastEntry < patience {
		return NoTrouble, ""
	}
	if waiting := m.WaitingNodes(); len(waiting) > 0 {
		return Starves, fmt.Sprintf("The system is busy for %s and serves nobody, while %s waits.", words.Count(patience, "step"), words.Name(m.System.Servers, waiting[0]))
	}
	return Floods, fmt.Sprintf("The system takes %s with no request to serve.", words.Count(patience, "step"))
}
