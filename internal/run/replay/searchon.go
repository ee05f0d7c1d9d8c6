package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
)

// searchOnBytes bounds a search on from the end of a trace, by a rough count of the memory that it takes.
const searchOnBytes = 256 << 20

// seekWaysIn judges availability at the end of the run.
func (p *Playback) seekWaysIn(ctx context.Context) {
	judged := p.Run.JudgeAvailability(ctx, searchOnBytes)
	switch {
	case judged.Found != nil:
		p.Outcome, p.Reason = Reproduced, judged.Found.Headline
		p.Found = judged.Found
		p.Futile = judged.Futile
	case judged.Doubt != "":
		p.Outcome, p.Reason = Inconclusive, "the algorithm takes the whole run, but "+judged.Doubt
	default:
		p.Outcome, p.Reason = Clean, "the algorithm takes the whole run, and at its end every client still has a way in"
	}
}

// searchOn looks for a deadlock, a model error or a breach of safety that needs only owed steps: no further request,
// fault or optional action.
func (p *Playback) searchOn(ctx context.Context) {
	origin := p.Run
	origin.Repeats = min(origin.Repeats, machine.OneRepeat)
	search := executor.Search{Follows: (*executor.Run).Owed, MostBytes: searchOnBytes}
	search.Add(origin)
	end := origin // where the run is to end if nothing is found
	anyCut := false
	var moved bool   // from the state that is being expanded
	var bound string // that cuts a step from there
	for e := range search.Edges(ctx) {
		if errors.Is(e.Err, executor.ErrCut) {
			cut, _ := errors.AsType[executor.Cut](e.Err)
			bound = cmp.Or(bound, cut.Bound)
			anyCut = true
		} else {
			p.Run = e.To
			if p.settled() {
				p.noteDelay(origin.Len())
				return
			}
			moved = true
			search.Add(e.To)
		}
		if !e.Last {
			continue
		}
		if !moved && bound != "" && p.Bound == "" && len(e.From.WaitingNodes()) > 0 {
			end = e.From
			p.Bound = bound
		}
		moved = false
		bound = ""
	}
	if anyCut || !search.Complete() {
		p.giveUp(end, search.Len())
		return
	}
	p.Run = origin
	p.Step = origin.Len()
	p.Outcome = Clean
	p.Reason = fmt.Sprintf("the algorithm takes the whole run, and no deadlock follows without a new request (%s searched)", words.Count(search.Len(), "state"))
}

func (p *Playback) giveUp(end *executor.Run, searched int) {
	p.Run = end
	p.Step = end.Len()
	p.Outcome = Inconclusive
	p.Reason = fmt.Sprintf("the run no longer ends in a deadlock, but a limit or bound stopped "+
		"the search for a later one after %s: check the whole scope", words.Count(searched, "state"))
	if p.Bound != "" {
		p.Reason = fmt.Sprintf("a request waits, and every step that has to happen is cut by the bound %q, which may hide a deadlock: "+
			"raise the bound, or mark an action that models a mishap as Optional", p.Bound)
	}
}

func (p *Playback) noteDelay(traceLength int) {
	if p.Found != nil {
		delay := fmt.Sprintf("The trace ends after step %d. The deadlock is only delayed: it comes %s later, with no new request.",
			traceLength, words.Count(p.Run.Len()-traceLength, "step"))
		p.Found.Why = append(p.Found.Why, delay)
		p.Reason += " " + delay
	}
}
