package replay

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/history"
)

// Opinion is what Porcupine makes of a violation, knowing only the clients' history.
type Opinion string

// The opinions, which package schedules documents.
const (
	NotAsked Opinion = ""
	Agrees   Opinion = "agrees"
	TimedOut Opinion = "timed-out"
)

// porcupineTimeout is a variable only so that tests can run out of it.
var porcupineTimeout = 5 * time.Second

// modelOf returns the sequential object that a history fits exactly if its run keeps a property. If there is none, it
// returns false and the object for mutex.
func modelOf(algorithm *machine.Definition, p property.Property) (history.Model, bool) {
	switch p.Kind { //nolint:exhaustive // A property that has no object only goes without a second opinion.
	case property.FIFOFairness:
		return history.Queue, true
	case property.Fencing:
		return history.Fenced, true
	}
	if algorithm.Shared {
		return history.ReadersWriters(algorithm.Capacity), p.Kind == property.Mutex
	}
	return history.Semaphore(algorithm.Capacity), p.Kind == property.Mutex
}

// SecondOpinion puts the run to Porcupine, if the executor found a property broken.
func (p *Playback) SecondOpinion(ctx context.Context) (Opinion, error) {
	p = cmp.Or(p.Broken, p)
	if p.Outcome != Reproduced {
		return NotAsked, nil
	}
	return CrossCheck(ctx, p.Run.System.Definition, p.Property, History(p.Run), true)
}

// CrossCheck compares Porcupine's verdict on a history with the executor's. A disagreement is an error.
func CrossCheck(ctx context.Context, algorithm *machine.Definition, p property.Property, events []history.ClientEvent, broken bool) (Opinion, error) {
	sequential, known := modelOf(algorithm, p)
	if !known {
		return NotAsked, nil
	}
	switch verdict := sequential.Check(ctx, events, porcupineTimeout); {
	case verdict == history.TimedOut:
		return TimedOut, nil
	case broken && verdict == history.Legal:
		return NotAsked, fmt.Errorf("a run breaks %s, yet Porcupine finds its history legal: %w", p.Name, executor.ErrBug)
	case !broken && verdict == history.Illegal:
		return NotAsked, fmt.Errorf("a run keeps %s, yet Porcupine finds its history illegal: %w", p.Name, executor.ErrBug)
	}
	return Agrees, nil
}

// History lists what happened to the clients.
func History(r *executor.Run) (events []history.ClientEvent) {
	//exhaustive:ignore // The other steps leave the client to the handler.
	clientMoves := map[scope.Kind]history.Kind{
		scope.Request: history.Ask, scope.Exit: history.Exit, scope.Cancel: history.Refuse, scope.Crash: history.Crash, scope.Restart: history.Crash,
	}
	for _, e := range r.Records() {
		add := func(happened bool, kind history.Kind, node int) {
			if happened {
				events = append(events, history.ClientEvent{Kind: kind, Node: node, Step: e.Number, Shared: e.Shared, Token: executor.Time(e.Token)})
			}
		}
		kind, moves := clientMoves[e.Kind]
		add(moves && !e.Failed, kind, e.Node)
		add(e.Arrived >= 0, history.Arrive, e.Arrived)
		add(e.Revoked, history.Exit, e.Node)
		for range e.Refusals {
			add(true, history.Refuse, e.Node)
		}
		add(e.Entered, history.Enter, e.Node)
	}
	return events
}

// Exhibit is what Porcupine makes of the clients' history.
func (p *Playback) Exhibit() history.Exhibit {
	sequential, _ := modelOf(p.Run.System.Definition, p.Property)
	return sequential.Exhibit(History(p.Run), porcupineTimeout)
}
