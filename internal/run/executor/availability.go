package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// Availability is what a search makes of the ways in from one state. If Found is nil and Doubt is empty, every client
// has one.
type Availability struct {
	// Found is set if some client has no way in. That client is the first of its Nodes.
	Found *Finding
	// Futile goes on from the state with one attempt of that client's, which may be past the scope's number.
	Futile *Run
	// Doubt is a clause that says why the search could not tell.
	Doubt string
	// Steps counts those that were tried.
	Steps int
}

// JudgeAvailability looks for a way in for each client that has a request in the scope, and has not crashed. The search
// for each may take about so many bytes.
func (r *Run) JudgeAvailability(ctx context.Context, mostBytes int) (result Availability) {
	for client := range r.Nodes {
		if r.Nodes[client].Crashed || r.System.RequestsOf(r.Scope, client) == 0 {
			continue
		}
		origin := r.Clone()
		origin.Repeats = machine.NoRepeat
		origin.persistent = &client
		attempt, entered := origin.attempt(client)
		result.Steps += attempt.Len() - r.Len()
		if entered {
			continue
		}
		way := origin.searchWayIn(ctx, client, attempt, mostBytes)
		result.Steps += way.steps
		if way.doubt != "" {
			result.Doubt = fmt.Sprintf("it is not known whether %s has a way in, as %s", r.name(client), way.doubt)
		} else if !way.exists {
			return Availability{Found: r.lockedOut(client, attempt), Futile: attempt, Steps: result.Steps}
		}
	}
	return result
}

// mayAskAgain reports whether a client may ask although it has no request left. Only the one whose way in is sought may,
// and only while its links are empty, which keeps them from growing without end.
func (r *Run) mayAskAgain(client int) bool {
	return r.persistent != nil && *r.persistent == client && r.linksAreEmpty(client)
}

func (r *Run) linksAreEmpty(id int) bool {
	for l := range r.links {
		if l.From == id || l.To == id {
			return false
		}
	}
	return true
}

// onWayIn reports whether a possible step may be part of a client's way in.
func (r *Run) onWayIn(client int, step scope.Step) bool {
	return r.Owed(step) || step.About().Asks && step.Node == client
}

// attempt lets a client ask once, in a calm system, and follows that request until it ends or nothing more can happen.
// That finds most ways in at once. Where it does not, it shows a reader what the client is up against.
func (r *Run) attempt(client int) (run *Run, entered bool) {
	run = r.Clone()
	asked := false
	for range 40 + 8*len(r.Nodes) {
		steps := slices.DeleteFunc(run.Possible(), func(step scope.Step) bool {
			return !run.onWayIn(client, step) || step.About().Asks && (asked || !run.linksAreEmpty(client))
		})
		if len(steps) == 0 {
			break
		}
		step := slices.MinFunc(steps, func(a, b scope.Step) int { return calmOrder(a) - calmOrder(b) })
		next := run.Clone()
		err := next.Take(step)
		if err != nil {
			break
		}
		run = next
		asked = asked || step.About().Asks
		if run.Last.Entered && step.Node == client {
			return run, true
		}
		if asked && run.Nodes[client].Open() == 0 {
			break
		}
	}
	return run, false
}

// calmOrder ranks steps so that holders leave and messages arrive before a client asks, and time passes last of all.
func calmOrder(step scope.Step) int {
	order := []scope.Kind{scope.Exit, scope.Deliver, scope.Request, scope.Action, scope.Timeout, scope.Tick}
	return slices.Index(order, step.Kind)
}

// A wayIn is what one search has found.
type wayIn struct {
	exists bool
	doubt  string // a clause, set only if none was found
	failed bool   // the search met a model error
	steps  int
}

// searchWayIn tries every way on, after an attempt has failed.
//
// Each try may tick a clock, so that no state ever comes back. So the search forgets how wide a gap between times has
// grown. That rests on the guard of the shift, and an algorithm that fails it gets exact times.
func (r *Run) searchWayIn(ctx context.Context, client int, attempt *Run, mostBytes int) wayIn {
	if r.Scope.MaxClock == 0 {
		guarded := *r.System
		guarded.Shifted = true
		origin := r.Clone()
		origin.System = &guarded
		gaps := r.capGaps(attempt.Steps()[r.Len():])
		way := origin.seek(ctx, client, &Search{MostBytes: mostBytes, Key: gaps.key})
		if !way.failed {
			return way
		}
	}
	return r.seek(ctx, client, &Search{MostBytes: mostBytes})
}

func (r *Run) seek(ctx context.Context, client int, search *Search) (way wayIn) {
	search.Follows = func(from *Run, step scope.Step) bool { return from.onWayIn(client, step) }
	search.Add(r)
	for e := range search.Edges(ctx) {
		way.steps++
		switch {
		case errors.Is(e.Err, ErrCut):
			way.doubt = "a bound cuts a step"
		case e.Err != nil:
			return wayIn{doubt: fmt.Sprintf("a further try meets a model error (%v)", e.Err), failed: true, steps: way.steps}
		case e.To.Last.Entered && e.Step.Node == client:
			return wayIn{exists: true, steps: way.steps}
		default:
			search.Add(e.To)
		}
	}
	if !search.Complete() {
		way.doubt = "the search stopped after " + words.Count(search.Len(), "state")
	}
	return way
}

func (r *Run) lockedOut(client int, attempt *Run) *Finding {
	name := r.name(client)
	when := fmt.Sprintf("after step %d", r.Len())
	if r.Len() == 0 {
		when = "from the start"
	}
	why := []string{sentence("%s, no order of the steps that remain lets %s in, even if no other client asks and nothing more goes wrong", when, name)}
	if last := attempt.Last; attempt.Len() > r.Len() && last.Node == client && last.Refusals > 0 {
		why = append(why, fmt.Sprintf("The run goes on to show one more try, which is refused in step %d.", last.Number))
	}
	return &Finding{
		Headline: sentence("%s can never enter again, however often it tries", name),
		Why:      why,
		Nodes:    []int{client},
	}
}
