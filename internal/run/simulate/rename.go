package simulate

import (
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
)

// A messageName is how a step names a message.
type messageName struct {
	executor.Link
	ordinal int
}

func nameOf(s scope.Step) messageName {
	return messageName{executor.Link{From: s.From, To: s.Node}, s.Send}
}

// naming says which message a step means once earlier steps have been dropped.
type naming bool

const (
	byCause   naming = true  // the one that the same step sends
	byOrdinal naming = false // the one that now has its number, as in an edited trace file
)

// A renaming follows messages from one run to another that has the same prefix and lacks some later steps. Dropping a
// step that sends renumbers every later message on its links.
type renaming struct {
	prefix   *executor.Run
	naming   naming
	ordinals map[messageName]int     // in the new run
	strays   map[executor.Link][]int // messages of the new run that the same step did not send in the old
}

func newRenaming(prefix *executor.Run, naming naming) *renaming {
	return &renaming{prefix: prefix, naming: naming, ordinals: map[messageName]int{}, strays: map[executor.Link][]int{}}
}

// match pairs what one step sent in the old run and in the new, link by link and in order.
func (r *renaming) match(before, now []executor.Envelope) {
	for _, sent := range now {
		at := slices.IndexFunc(before, func(old executor.Envelope) bool { return old.To >= sent.To })
		if at < 0 || before[at].To != sent.To {
			r.strays[sent.Link] = append(r.strays[sent.Link], sent.Ordinal)
			continue
		}
		r.ordinals[nameOf(before[at].Step(scope.Deliver))] = sent.Ordinal
		before = before[at+1:]
	}
}

// translate reports false if the step's message is not sent in the new run.
func (r *renaming) translate(step scope.Step) (scope.Step, bool) {
	name := nameOf(step)
	if !scope.About(step.Kind).Message || r.naming == byOrdinal || step.Send <= r.prefix.Sent(name.Link) {
		return step, true
	}
	// A stray may be the same message from another step, such as a reply that is no longer deferred.
	if strays := r.strays[name.Link]; r.ordinals[name] == 0 && len(strays) > 0 {
		r.ordinals[name] = strays[0]
		r.strays[name.Link] = strays[1:]
	}
	step.Send = r.ordinals[name]
	return step, step.Send > 0
}
