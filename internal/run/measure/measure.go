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

// An Average is what a measurement found. Its public twin, schedules.Average, documents the fields.
type Average struct {
	Scope                                   scope.Scope
	Load                                    Load
	Trouble                                 Trouble
	Reason                                  string
	Refusals, Entries, Messages             int
	MessagesPerEntry, MeanWait, LongestWait float64
}

// Measure averages over the given number of entries, or over a number of its own choice if that is 0.
func Measure(ctx context.Context, algorithm *machine.Definition, within scope.Scope, load Load, seed uint64, entries int) (Average, error) {
	loads := []string{string(Light), string(Heavy), string(Skewed)}
	at, badLoad := words.Match("load", string(cmp.Or(load, Light)), loads)
	within, badScope := within.WithServers(algorithm.Servers)
	if err := cmp.Or(badLoad, badScope, scope.InRange("entries", entries, 0, scope.MostCount)); err != nil {
		return Average{}, err
	}
	if within.Faulty() {
		return Average{}, errors.New("costs are measured without faults: leave out lose, duplicate, crash and the others")
	}
	// No states are compared, so the algorithm need not pass the shift guard that unbounded requests would bring.
	run, err := executor.Start(algorithm, scope.Scope{Nodes: within.Nodes, Network: within.Network, Topology: within.Topology, MaxDelay: within.MaxDelay}, machine.OneRepeat)
	if err != nil {
		return Average{}, err
	}
	run.Scope.Requests = scope.Unbounded
	for id := range run.Nodes {
		if run.Nodes[id].Left = scope.Unbounded; algorithm.RequestsOf(within, id) == 0 {
			run.Nodes[id].Left = 0
		}
	}
	average := Average{Scope: run.Scope, Load: Load(loads[at])}
	m := newMeter(run, newWorkload(run, average.Load, seed), entries)
	for average.Trouble == NoTrouble && !m.done() {
		if err := ctx.Err(); err != nil {
			return Average{}, err
		}
		average.Trouble, average.Reason = m.step()
	}
	if average.Trouble == NoTrouble {
		entries := float64(m.counted.entries)
		average.Entries, average.Refusals, average.Messages = m.counted.entries, m.counted.refusals, m.counted.messages
		average.MessagesPerEntry = float64(m.counted.messages) / entries
		average.MeanWait, average.LongestWait = float64(m.counted.waited)/(entries*unit), float64(m.counted.longest)/unit
	}
	return average, nil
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
	counted     tally
	countIsOver bool
}

type ask struct {
	time    int64
	entries int // how many came before the request
}

type tally struct {
	entries, refusals, messages int
	waited, longest             int64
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
	if e.Kind == scope.Request {
		m.asks[e.Node] = ask{m.Now, m.entries}
	}
	if ended := e.Kind == scope.Exit || e.Revoked || e.Refusals > 0; ended && m.workload.load != Heavy {
		m.Book(m.workload.nextRequest())
	}
	if m.warmUp > 0 && !m.countIsOver {
		m.counted.add(e, m.Now-m.asks[e.Node].time)
	}
	if !e.Entered {
		return
	}
	m.entries, m.lastEntry = m.entries+1, e.Number
	endsRound := m.entries%len(m.workload.clients) == 0
	switch {
	case m.warmUp == 0 && endsRound && e.Number >= warmUpSteps:
		m.warmUp = e.Number
	case m.warmUp > 0 && m.wanted > 0:
		m.countIsOver = m.counted.entries == m.wanted
	case m.warmUp > 0 && endsRound && e.Number >= m.warmUp+countedSteps:
		m.countIsOver = true
	}
}

func (t *tally) add(e *executor.Record, wait int64) {
	for _, sent := range e.Sent {
		if sent.From != sent.To {
			t.messages++
		}
	}
	if t.refusals += e.Refusals; e.Entered {
		t.entries, t.waited, t.longest = t.entries+1, t.waited+wait, max(t.longest, wait)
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
