package machine

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
)

// A System is an algorithm on one graph. It is safe for concurrent use.
type System struct {
	*Definition
	Graph *topology.Graph
	// Shifted says that two states count as one if they differ only by a constant added to every logical time. Each call
	// then also tests that the author's function cannot tell such states apart.
	Shifted bool
	// AnyThread makes calls safe on a goroutine that is locked to its thread, and slower. Bind sets it if its own
	// goroutine is locked. Set it too before a System goes to a user's code, which may call it from anywhere.
	AnyThread bool
	// Fallible says of each node whether it may crash, restart, pause, jump or lag. Resolve sets it.
	Fallible  []bool
	graphName string
}

// A Refusal is an algorithm's own objection to a topology or a number of nodes.
type Refusal struct{ error }

// Bind puts an algorithm on a topology, if it accepts that.
func Bind(d *Definition, shapeText string, nodes int, shifted bool) (*System, error) {
	shape, err := topology.Parse(shapeText)
	if err != nil {
		return nil, err
	}
	graph, err := shape.Build(nodes)
	if err != nil {
		return nil, err
	}
	if nodes <= d.Servers {
		return nil, Refusal{fmt.Errorf("%s has %s, so %d nodes leave no room for a client: use %d nodes for two clients",
			d.Name, words.Count(d.Servers, "server"), nodes, d.Servers+2)}
	}
	s := &System{Definition: d, Graph: graph, Shifted: shifted, AnyThread: lockedToThread(), graphName: fmt.Sprint(shape, nodes)}
	refusal, failure := askPlainly(s, "Accepts", s.graphName, func() error { return d.Accepts(graph) })
	if failure != nil {
		return nil, fmt.Errorf("%s: %s", d.Name, failure.Reason)
	}
	if refusal != nil {
		return nil, Refusal{fmt.Errorf("%s cannot run on topology %s with %d nodes: %w", d.Name, shape, nodes, refusal)}
	}
	return s, nil
}

// Notes returns what a reader of any result on this system should know.
func (s *System) Notes() []string {
	if !s.Graph.GaveUpOnCycle() {
		return nil
	}
	return []string{"The search for a Hamiltonian cycle gave up, so the virtual ring is the tour of the spanning tree."}
}

// identify returns a text that is equal for two nodes exactly when their functions get the same arguments.
func (s *System) identify(local Local) string { return fmt.Sprintf("%s%#v", s.graphName, local) }
