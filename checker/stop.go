package checker

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/turnstile-mc/turnstile/checker/internal/analysis"
	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/internal/base/memory"
	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// StopCause says what ended a search before it had its answers.
type StopCause string

// The causes of a stop.
const (
	StateLimit  StopCause = "states"    // MaxStates, or the cap on a rung of the ladder
	WorkLimit   StopCause = "work"      // the cap on the work of a rung, which it has passed or is bound to
	MemoryLimit StopCause = "memory"    // MaxMemory
	TimeLimit   StopCause = "time"      // Timeout, or the context's deadline
	Interrupt   StopCause = "interrupt" // the context was cancelled
	Endless     StopCause = "endless"   // the graph seems to have no end
	TooLarge    StopCause = "too-large" // there are more states or values than Turnstile can number
)

// A stop says why a search ended early. The zero value says that it did not.
type stop struct {
	Cause   StopCause
	growing []string // what was still growing, as clauses
}

// causeOf classifies an error that ended a search or an analysis.
func causeOf(err error) StopCause {
	switch {
	case err == nil, errors.Is(err, graph.ErrTooWide): // Another method takes over from a reduction that gives up.
		return ""
	case errors.Is(err, graph.ErrStates):
		return StateLimit
	case errors.Is(err, graph.ErrWork):
		return WorkLimit
	case errors.Is(err, memory.ErrFull):
		return MemoryLimit
	case errors.Is(err, context.DeadlineExceeded):
		return TimeLimit
	case errors.Is(err, graph.ErrRunaway):
		return Endless
	case errors.Is(err, store.ErrTooMany):
		return TooLarge
	}
	return Interrupt
}

// endsAll reports whether the stop would end any later search at once.
func (s stop) endsAll() bool { return s.Cause == TimeLimit || s.Cause == Interrupt }

// bySize reports whether the search stopped for the size of its graph alone, which is the same on every machine.
func (s stop) bySize() bool {
	return s.Cause == StateLimit || s.Cause == WorkLimit || s.Cause == Endless
}

// stopSentence says what stopped a search, how far it had come, and what was still growing.
func (t task) stopSentence(s searched, covered int) string {
	cause := "because no method could finish it"
	switch s.stop.Cause {
	case StateLimit:
		cause = "at the limit of " + words.Count(s.maxStates, "state")
	case WorkLimit:
		cause = "because it would take more work than the ladder spends on a rung (give the scope a size to search on)"
	case MemoryLimit:
		cause = "at the memory limit of " + humanize.IBytes(uint64(t.MaxMemory))
	case TimeLimit:
		cause = "at the time limit"
		if t.Timeout > 0 {
			cause += " of " + t.Timeout.String()
		}
	case Interrupt:
		cause = "by an interrupt"
	case Endless:
		cause = "because the graph seems endless (a link's length or the spread of times kept growing; set a limit on states to search on)"
	case TooLarge:
		cause = "because it met more states, node states or messages than can be numbered"
	}
	text := fmt.Sprintf("The search was stopped %s.", cause)
	if covered > 0 || !s.aboutFuture() {
		text = fmt.Sprintf("The search was stopped %s, having covered every run of up to %s.", cause, words.Count(covered, "step"))
	}
	if len(s.stop.growing) > 0 {
		text += " Still growing: " + strings.Join(s.stop.growing, "; ") + "."
	}
	if s.stop.bySize() && successor.RetriesPileUp(t.system, t.scope) {
		text += " A message can take any time here, so retries may fill the links without end: set max-delay, or a number of requests."
	}
	return text
}

// explainStop classifies the error that ended a search, if any, and finds out what was still growing.
func (s *searcher) explainStop(g *graph.Graph, err error) stop {
	stopped := stop{Cause: causeOf(err)}
	if stopped.Cause == "" || stopped.Cause != Endless && !analysis.MayBeEndless(g) {
		return stopped
	}
	// What grew is only an explanation, so it must not hold up the answer.
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	stopped.growing = analysis.Growth(ctx, g)
	return stopped
}
