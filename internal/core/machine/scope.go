package machine

import (
	"errors"
	"fmt"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// Resolve fills in a scope's defaults and puts the algorithm in it, or says why the algorithm cannot run there.
func (d *Definition) Resolve(s scope.Scope) (scope.Scope, *System, error) {
	if d.Flaw != nil {
		return s, nil, d.Flaw
	}
	s, err := s.WithServers(d.Servers)
	if err != nil {
		return s, nil, err
	}
	if s.Pipeline > 1 && !d.Pipelines {
		return s, nil, fmt.Errorf("%s allows a client one open request at a time: use pipeline 1", d.Name)
	}
	if s.Cancel > 0 && !d.HasCancel {
		return s, nil, fmt.Errorf("%s has no Cancel handler: leave out cancel, or set Spec.Cancel", d.Name)
	}
	if s.Cancel > 0 && s.Pipeline > 1 {
		return s, nil, errors.New("a request can be cancelled only if it is the client's only one: use pipeline 1, or leave out cancel")
	}
	system, err := Bind(d, s.Topology, s.Nodes, s.Shifts())
	if err != nil {
		return s, nil, err
	}
	if system.Fallible, err = s.Fallible(d.Servers); err != nil {
		return s, nil, Refusal{err}
	}
	return s, system, nil
}

// RequestsOf returns the most requests that a node makes in a resolved scope: 0 for a server, or scope.Unbounded.
func (d *Definition) RequestsOf(s scope.Scope, node int) int {
	if node < d.Servers {
		return 0
	}
	return s.RequestsOf(node)
}
