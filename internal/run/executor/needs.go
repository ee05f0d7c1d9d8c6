package executor

import (
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// Needs asks the algorithm for the conditions on which a waiting node may enter.
func (r *Run) Needs(id int) ([]machine.Need, *machine.Error) { return r.System.Needs(view{r}, id) }

// Grounds asks the algorithm for those conditions as they stand in a step that would come next, and lets its node in.
func (r *Run) Grounds(step scope.Step) ([]machine.Need, *machine.Error) {
	n := r.Nodes[step.Node]
	occasion := r.prepare(&n, step)
	return r.System.Grounds(view{r}, n.Local, occasion)
}
