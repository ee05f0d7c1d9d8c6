package checker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/turnstile-mc/turnstile/internal/base/memory"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A Config says what to check, and with what resources. The zero value checks every property on the ladder.
type Config struct {
	// Scope is the system to search. With none of Nodes, Requests, PerNode and Pipeline set, Check climbs a fixed
	// ladder of small sizes, keeping the rest of the scope.
	Scope schedules.Scope
	// Properties are the names of those to check; by default, all.
	Properties []string
	// Full turns off every reduction and early stop, so that the counts are those of the whole state graph.
	Full bool
	// Stats fills in Search.Stats. It implies Full.
	Stats bool
	// RungStates is the number of states at which the ladder gives up on a rung; by default 250,000. The ladder
	// gives up sooner on a rung whose variables are so many or so large that its states are slow to make.
	RungStates int64
	Limits
}

// Limits are the resources of a search. One that reaches a limit ends in good order, as does one whose context is
// cancelled: the verdicts found so far stand, and the rest are inconclusive.
type Limits struct {
	Workers   int   // by default, one for each core; no result depends on it
	MaxStates int64 // by default, as many as fit in memory
	// MaxMemory is in bytes, for the whole process; by default, three quarters of what the machine, the cgroup and
	// ulimit -v allow.
	MaxMemory int64
	Timeout   time.Duration // by default, none
	// Progress, if set, is called a few times a second, one call at a time, and never after the search returns.
	Progress func(Progress)
}

// resolve fills in the defaults. It leaves MaxStates alone, because it matters later whether the caller chose one.
func (l Limits) resolve() (Limits, error) {
	if l.Workers < 0 || l.Workers > scope.MostWorkers {
		return l, fmt.Errorf("workers is %d: use a number from 1 to %d", l.Workers, scope.MostWorkers)
	}
	if l.MaxStates < 0 || l.MaxMemory < 0 || l.Timeout < 0 {
		return l, errors.New("a limit on states, memory or time is negative: use a positive one, or leave it out")
	}
	l.Workers, l.MaxMemory = cmp.Or(l.Workers, runtime.GOMAXPROCS(0)), cmp.Or(l.MaxMemory, int64(memory.Default()))
	return l, nil
}

func (l Limits) deadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if l.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, l.Timeout)
}
