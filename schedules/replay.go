package schedules

import (
	"context"
	"io"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/show/draw"
	"github.com/turnstile-mc/turnstile/internal/show/tell"
	"github.com/turnstile-mc/turnstile/model"
)

// Outcome says what a replay shows.
type Outcome string

// The outcomes.
const (
	Reproduced   Outcome = "reproduced"   // the run breaks the trace's property
	Clean        Outcome = "clean"        // the algorithm takes the whole run, and nothing breaks
	Broken       Outcome = "broken"       // the run does not break that, but it breaks mutex or one of the algorithm's invariants
	Diverged     Outcome = "diverged"     // the algorithm no longer takes that run
	Inconclusive Outcome = "inconclusive" // a limit or a bound stopped the search on from a former deadlock, or for a way in
	Failed       Outcome = "model-error"  // the run meets a model error
)

// Opinion says what Porcupine makes of a violation, knowing only the clients' history.
type Opinion string

// The opinions. A disagreement is an error.
const (
	NotAsked Opinion = ""          // Porcupine has no model for the property
	Agrees   Opinion = "agrees"    // it comes to the same verdict
	TimedOut Opinion = "timed-out" // Porcupine did not finish
)

// Replayed is the result of a replay.
type Replayed struct {
	Outcome Outcome
	// Step is where the outcome shows, counted from 1. It is past the trace's end for a deadlock that was only delayed.
	Step   int
	Reason string
	// Broken names the property that breaks, if that is the outcome.
	Broken string
	// Bound is set for a trace of a deadlock that leads to a state in which a request waits, and every step that has to
	// happen is cut. It names one of the algorithm's Bounds that cuts such a step.
	Bound string
	// Trace is the run as it went this time, with fresh notes.
	Trace Trace
	// Overtakings counts the deliveries that pass an older message on their link.
	Overtakings int
	// Messages counts those sent to other nodes, and Entries the entries into the critical section.
	Messages, Entries int
	// SecondOpinion is Porcupine's, on a run that breaks mutex or fifo-fairness.
	SecondOpinion Opinion
	// ModelError is set if the outcome is Failed.
	ModelError *ModelError
}

// Replay takes a trace's steps on an algorithm, which need not be the one that made it, and judges the trace's
// property, and also mutex and the algorithm's invariants.
//
// The algorithm gets the trace's Parameters, apart from any that the caller has already moved from its default.
//
// Before it calls a trace of a deadlock clean, it tries every way to go on with no new request or fault: a
// change that only delays the deadlock is no fix.
//
// The error is for a trace that does not fit the algorithm at all, or for a disagreement with Porcupine, which is a bug
// in Turnstile.
func Replay(algorithm model.Algorithm, trace Trace) (Replayed, error) {
	p, err := replay.Play(context.Background(), machine.Of(algorithm), trace.internal())
	if err != nil {
		return Replayed{}, err
	}
	taken, told := tell.Trace(p)
	replayed := Replayed{
		Outcome: Outcome(p.Outcome), Step: p.Step, Reason: p.Reason, ModelError: modelError(p.Run.Failure),
		Trace: publicTrace(taken), Bound: p.Bound, Overtakings: p.Run.Overtakings(),
	}
	if p.Broken != nil {
		replayed.Broken = p.Broken.Property.Name
	}
	replayed.Messages, replayed.Entries = told.Cost()
	opinion, err := p.SecondOpinion(context.Background())
	replayed.SecondOpinion = Opinion(opinion)
	return replayed, err
}

// Format names a way to show a run.
type Format string

// The formats.
const (
	Text      Format = "text"      // a line for each step, then the explanation
	HTML      Format = "html"      // one self-contained page that steps through a space-time diagram
	SVG       Format = "svg"       // the diagram alone
	ITF       Format = "itf"       // the Informal Trace Format
	Porcupine Format = "porcupine" // Porcupine's own page about the clients' history
)

// ShowOptions chooses how [Show] writes.
type ShowOptions struct {
	Format  Format // by default Text
	Verbose bool   // Text lists the variables that each step changes
	Colour  bool   // Text is coloured for a terminal
}

// Show replays a trace, and writes the run for people to read. It shows a trace that diverges up to that point.
func Show(w io.Writer, algorithm model.Algorithm, trace Trace, options ShowOptions) error {
	return tell.Show(w, machine.Of(algorithm), trace.internal(), tell.Format(options.Format), draw.TextStyle{Verbose: options.Verbose, Colour: options.Colour})
}

// Saved is where [Save] put a trace and its page.
type Saved struct{ Trace, Page string }

// Save writes a trace file into a folder, which it makes if need be, and the HTML page beside it. Their name comes from
// the algorithm, its parameters, the property and the scope, so a later trace of the same four replaces them.
func Save(dir string, algorithm model.Algorithm, trace Trace) (saved Saved, err error) {
	file := trace.internal()
	definition, err := replay.Fit(machine.Of(algorithm), file)
	if err != nil {
		return Saved{}, err
	}
	file.Parameters = definition.Settings()
	file.Purpose = "cost"
	saved.Trace, saved.Page, err = tell.Save(dir, definition, file)
	return saved, err
}
