package tell

import (
	"cmp"
	"maps"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/show/story"
)

// mostAsked limits the nodes whose needs a story has, since each question copies every link.
const mostAsked = 32

// addNeeds adds the algorithm's own account to a story of the run: its rule for entering, the fixed part of each node,
// what the waiting nodes need at the end, and the grounds on which each culprit last entered. The account cannot change
// a verdict, so a model error in it only adds a sentence.
func addNeeds(told *story.Story, p *replay.Playback) {
	r := cmp.Or(p.Futile, p.Run)
	told.Summary, told.Rule = r.System.Summary, r.System.Rule
	told.Needs = map[int][]machine.Need{}
	addFixed(told, r.System)
	if !r.System.HasNeeds || r.Last == nil {
		return
	}
	var failure *machine.Error
	for _, id := range slices.Concat(told.Culprits, r.NodesWhere(func(n *executor.Node) bool { return n.Waiting > 0 })) {
		if _, asked := told.Needs[id]; !asked && len(told.Needs) < mostAsked && failure == nil {
			told.Needs[id], failure = r.Needs(id)
		}
	}
	failure = cmp.Or(failure, addGrounds(told, p))
	if failure != nil {
		told.Notes = append(told.Notes, words.Sentence("the algorithm cannot say what its nodes need: "+failure.Reason))
	}
}

func addFixed(told *story.Story, system *machine.System) {
	told.Fixed = map[int]string{}
	for id := range told.Start {
		text, failure := system.Describe(id)
		if failure != nil {
			told.Notes = append(told.Notes, words.Sentence("the algorithm cannot describe its nodes: "+failure.Reason))
			return
		}
		told.Fixed[id] = text
	}
}

// addGrounds takes the run again, since the grounds for an entry are read from the state before it.
func addGrounds(told *story.Story, p *replay.Playback) (failure *machine.Error) {
	lastEntry := map[int]int{}
	for i, step := range told.Steps[:p.Run.Len()] {
		if step.Entered && slices.Contains(told.Culprits[:min(len(told.Culprits), mostAsked)], step.Node) {
			lastEntry[step.Node] = i
		}
	}
	if len(lastEntry) == 0 {
		return nil
	}
	again := p.Origin.Clone()
	again.Repeats = machine.NoRepeat
	var err error
	entries := slices.Sorted(maps.Values(lastEntry))
	for i, step := range p.Run.Steps()[:entries[len(entries)-1]+1] {
		if err != nil || again.Obstacle(step) != nil { // only an impure algorithm takes another course this time
			return nil
		}
		if slices.Contains(entries, i) && failure == nil {
			told.Steps[i].Grounds, failure = again.Grounds(step)
		}
		err = again.Take(step)
	}
	return failure
}
