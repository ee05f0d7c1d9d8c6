package checker

import (
	"context"
	"errors"

	"github.com/turnstile-mc/turnstile/checker/internal/analysis"
	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/internal/core/property"
)

// wayStates limits each search for one way in. Only tests change it.
var wayStates = 100_000

// analyseAvailability looks in a graph with exact times, complete or not, for a state from which some client can never
// enter again. It records the run to one. Otherwise it reports whether every client has a way in from every state, or a
// doubt that no other graph would settle, as a sentence. It does nothing until the graph has shown a refusal.
func (s *searcher) analyseAvailability(ctx context.Context, g *graph.Graph, p property.Property, e *evidence) (cleared bool, doubt string, stopped, err error) {
	if g.Seen&successor.Refused == 0 {
		return false, "", nil, nil
	}
	s.meter.watch("ways in", g)
	lockout, stopped := analysis.Availability(ctx, g, wayStates)
	// A further try asks the handlers new questions, whose answers must be symmetric too.
	stopped = s.checkGuesses(e.method, graph.Findings{}, stopped)
	switch {
	case errors.Is(stopped, errWrongGuess):
		return false, "", nil, stopped
	case errors.Is(stopped, graph.ErrTooWide): // A handler has hung.
		lockout.Way = analysis.Faulted
	case stopped != nil:
		return false, "", stopped, nil
	}

	const unsettled = "From some state, a client was not seen to have a way in, nor to have none: "
	switch lockout.Way {
	case analysis.None:
		err = s.confirmViolation(e, p, lockout.Steps, 0)
	case analysis.TooFar:
		doubt = unsettled + "its tries led to ever new states. If a variable counts them, give it a limit."
	case analysis.CutOff:
		doubt = unsettled + "a bound cuts a step on the way."
	case analysis.Faulted:
		doubt = unsettled + "a further try meets a model error. Give the clients more requests to see it."
	case analysis.Exists, analysis.Unknown:
	}
	if e.shortens {
		doubt = "" // An earlier search has a run, so all that is in doubt is whether a shorter one exists.
	}
	return lockout.Way == analysis.Exists, doubt, nil, err
}
