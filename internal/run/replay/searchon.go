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

// searchOnBytes bounds the search on from a former deadlock, by a rough count of the memory that it takes.
const searchOnBytes = 256 << 20

// searchOn looks, breadth first, for a deadlock, a model error or a breach of safety that needs only owed steps: no
// further request, fault or optional action.
func (p *Playback) searchOn(ctx context.Context) {
	origin := p.Run
	end := origin // where the run is to end if nothing is found
	seen, spent, unfinished := map[string]bool{origin.StateKey(): true}, 0, false
	for queue := []*executor.Run{origin}; len(queue) > 0; queue[0], queue = nil, queue[1:] {
		from, moved, bound := queue[0], false, ""
		for _, step := range from.Possible() {
			if !from.Owed(step) {
				continue
			}
			if spent > searchOnBytes || ctx.Err() != nil {
				p.giveUp(end, len(seen))
				return
			}
			p.Run = from.Clone()
			p.Run.Repeats = machine.OneRepeat
			if err := p.Run.Take(step); errors.Is(err, executor.ErrCut) {
				cut, _ := errors.AsType[executor.Cut](err)
				unfinished, bound = true, cmp.Or(bound, cut.Bound)
				continue
			}
			if p.settled() {
				p.noteDelay(origin.Len())
				return
			}
			moved = true
			if key := p.Run.StateKey(); !seen[key] {
				seen[key], queue = true, append(queue, p.Run)
				spent += 1024 + 8*len(key) + 256*len(from.Nodes) + 4*len(from.Nodes)*len(from.Nodes)
			}
		}
		if !moved && bound != "" && p.Bound == "" && len(from.WaitingNodes()) > 0 {
			end, p.Bound = from, bound
		}
	}
	if unfinished {
		p.giveUp(end, len(seen))
		return
	}
	p.Run, p.Step, p.Outcome = origin, origin.Len(), Clean
	p.Reason = fmt.Sprintf("the algorithm takes the whole run, and no deadlock follows without a new request (%s searched)", words.Count(len(seen), "state"))
}

func (p *Playback) giveUp(end *executor.Run, searched int) {
	p.Run, p.Step, p.Outcome = end, end.Len(), Inconclusive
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
