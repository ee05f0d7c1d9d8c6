package model

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// functions calls a Spec on encoded values. It implements machine.Functions.
type functions struct {
	shell
	spec           plainSpec
	vars, messages *value.Codec
	bounds         []string  // their names, in order
	calls          sync.Pool // of *call
}

func (f *functions) Accepts(graph *topology.Graph) error {
	if f.spec.Accepts == nil {
		return nil
	}
	return f.spec.Accepts(Topology{graph})
}

func (f *functions) DescribeNode(graph *topology.Graph, node int) string {
	if f.spec.Describe == nil {
		return ""
	}
	return f.spec.Describe(nodeAt(graph, f.spec.Servers, machine.Local{Node: node}))
}

func (f *functions) HasTraits(local machine.Local) bool {
	return f.spec.Actions != nil || f.bounds != nil || f.hasToken(local) || f.hasTicket(local)
}

func (f *functions) hasTicket(local machine.Local) bool {
	return f.spec.Ticket != nil && (local.Waiting > 0 || local.Inside)
}

func (f *functions) hasToken(local machine.Local) bool { return f.spec.Token != nil && local.Inside }

func (f *functions) Inspect(graph *topology.Graph, local machine.Local, traits *machine.Traits) {
	*traits = machine.Traits{}
	node := nodeAt(graph, f.spec.Servers, local)
	cell := f.vars.Cell()
	freshVars := func() any {
		cell.Decode(local.Vars)
		return cell.Data
	}
	if f.hasTicket(local) {
		traits.Ticket = f.stamp(f.spec.Ticket, node, freshVars()).stamp
	}
	if f.hasToken(local) {
		traits.Token = f.stamp(f.spec.Token, node, freshVars()).stamp
	}
	for _, name := range f.bounds {
		if !f.within(f.spec.Bounds[name], node, freshVars()) {
			traits.Beyond = name
			break
		}
	}
	if f.spec.Actions != nil {
		noteActions(traits, f.actions(f.spec.Actions, node, freshVars()))
	}
	cell.Release()
}

func noteActions(traits *machine.Traits, offered []action) {
	for _, a := range offered {
		if a.name == "" || isNil(a.do) || slices.Contains(traits.Actions, a.name) {
			panic(machine.Misuse(fmt.Sprintf("action %q needs a name of its own and a Do", a.name)))
		}
		if !utf8.ValidString(a.name) {
			panic(machine.Misuse(fmt.Sprintf("the name of action %q is not valid UTF-8, so no trace could hold it: rename it", a.name)))
		}
		traits.Actions = append(traits.Actions, a.name)
		if a.optional {
			traits.Optional = append(traits.Optional, a.name)
		}
	}
	slices.Sort(traits.Actions)
	slices.Sort(traits.Optional)
}

func isNil(function any) bool { return reflect.ValueOf(function).IsNil() }

func (f *functions) Test(graph *topology.Graph, name string, state machine.View) string {
	property, isStateToReach := f.spec.Reachable[name]
	if !isStateToReach {
		property = f.spec.Invariants[name]
	}
	reached, broken := f.test(property, view{functions: f, graph: graph, state: state})
	switch {
	case reached:
		return "reached"
	case broken != nil:
		return cmp.Or(broken.Error(), "the invariant returns an empty error")
	}
	return ""
}

func (f *functions) DecodeVariables(vars value.Value) reflect.Value { return f.vars.Decode(vars) }

func (f *functions) ShowVariables(vars value.Value, style value.Style) []value.Shown {
	return f.vars.Variables(vars, style)
}

func (f *functions) ShowMessage(message value.Value, style value.Style) value.Shown {
	return f.messages.Show(message, style)
}

func (f *functions) RenameVariables(vars value.Value, rename value.Renamer) value.Value {
	return f.vars.Rename(vars, rename)
}

func (f *functions) RenameMessage(message value.Value, rename value.Renamer) value.Value {
	return f.messages.Rename(message, rename)
}
