package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
)

// Define names an algorithm. A trace records only the name, so give a variant with other rules or parameters another.
// A flaw in the Spec, such as a missing handler or a pointer among the variables, is reported by whatever first uses
// the Algorithm.
func Define[S, M any](name string, spec Spec[S, M]) Algorithm {
	spec.Invariants, spec.Reachable = maps.Clone(spec.Invariants), maps.Clone(spec.Reachable)
	spec.Bounds = maps.Clone(spec.Bounds)
	f := &functions[S, M]{spec: spec, bounds: slices.Sorted(maps.Keys(spec.Bounds))}
	d := &machine.Definition{
		Name:       name,
		Summary:    spec.Summary,
		Pipelines:  spec.Pipelines,
		HasSettle:  spec.Settle != nil,
		Servers:    spec.Servers,
		Capacity:   spec.capacity(),
		Shared:     spec.Shared,
		Promises:   append([]string(nil), spec.Promises...),
		HasTimeout: spec.Timeout != nil,
		HasRecover: spec.Recover != nil,
		HasCancel:  spec.Cancel != nil,
		HasDown:    spec.Down != nil,
		HasTokens:  spec.Token != nil,
		HasNeeds:   spec.Needs != nil,
		Rule:       spec.Rule,
		HasTickets: spec.Ticket != nil,
		Invariants: slices.Sorted(maps.Keys(spec.Invariants)),
		Reachable:  slices.Sorted(maps.Keys(spec.Reachable)),
		Functions:  f,
	}
	if err := cmp.Or(f.makeCodecs(), spec.missingHandler(), spec.badSetting(), property.CheckNames(d)); err != nil {
		d.Flaw = fmt.Errorf("algorithm %q: %w", name, err)
	}
	return Algorithm(machine.Wrap(d))
}

func (spec Spec[S, M]) missingHandler() error {
	var missing []string
	for i, isNil := range []bool{spec.Init == nil, spec.Request == nil, spec.Exit == nil, spec.Receive == nil} {
		if isNil {
			missing = append(missing, [...]string{"Init", "Request", "Exit", "Receive"}[i])
		}
	}
	if missing == nil {
		return nil
	}
	return fmt.Errorf("its Spec has no %s: set each, if only to a function that changes nothing", strings.Join(missing, ", "))
}

func (spec Spec[S, M]) badSetting() error {
	switch {
	case spec.Servers < 0 || spec.Servers >= topology.MaxNodes:
		return fmt.Errorf("its Spec has %d Servers: use 0 to %d", spec.Servers, topology.MaxNodes-1)
	case spec.Capacity < 0:
		return fmt.Errorf("its Spec has the Capacity %d: use 1 or more", spec.Capacity)
	case spec.Shared && spec.Pipelines:
		return errors.New("its Spec has both Shared and Pipelines, but a node keeps the mode of one request only: turn one off")
	}
	return nil
}

func (spec Spec[S, M]) capacity() int {
	if spec.Shared && spec.Capacity == 0 {
		return topology.MaxNodes
	}
	return max(spec.Capacity, 1)
}
