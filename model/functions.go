package model

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// functions calls a Spec on encoded values.
type functions[S, M any] struct {
	spec     Spec[S, M]
	vars     value.Codec[S]
	messages value.Codec[M]
	bounds   []string
}

func (f *functions[S, M]) makeCodecs() (err error) {
	if f.vars, err = value.NewCodec[S](); err != nil {
		return err
	}
	if f.messages, err = value.NewCodec[M](); err != nil {
		return err
	}
	if field := f.messages.ClockField(); field != "" {
		return errors.New(strings.TrimSuffix(field, ".ticks") + " puts a Clock in a message: send the Timestamp from Clock.Now")
	}
	return nil
}

func (f *functions[S, M]) decodeVars(encoded value.Value) S { return f.vars.Decode(encoded) }

func (f *functions[S, M]) decodeMessage(encoded value.Value) (message M, ok bool) {
	if encoded == machine.Notice {
		return message, false
	}
	return f.messages.Decode(encoded), true
}

func (f *functions[S, M]) Accepts(graph *topology.Graph) error {
	if f.spec.Accepts == nil {
		return nil
	}
	return f.spec.Accepts(Topology{graph})
}

func (f *functions[S, M]) Handle(graph *topology.Graph, local machine.Local, event machine.Trigger) machine.Answer {
	vars, effects := f.react(nodeAt(graph, f.spec.Servers, local), local.Vars, event)
	answer := machine.Answer{}
	f.collect(&answer, effects)
	if f.spec.Settle != nil && event.Kind != machine.Init && (event.Kind != machine.Recover || f.spec.Recover != nil) {
		vars, effects = f.spec.Settle(nodeAt(graph, f.spec.Servers, local.After(answer)), f.vars.Copy(vars))
		f.collect(&answer, effects)
	}
	answer.Vars = f.vars.Encode(&vars)
	// The order of sends on different links has no effect, so a handler may send while it ranges over a map.
	slices.SortStableFunc(answer.Sends, func(a, b machine.Send) int { return cmp.Compare(a.To, b.To) })
	return answer
}

func (f *functions[S, M]) react(node Node, vars value.Value, event machine.Trigger) (S, Effects[M]) {
	switch event.Kind {
	case machine.Init:
		return f.spec.Init(node)
	case machine.Request:
		return f.spec.Request(node, f.vars.Decode(vars))
	case machine.Exit:
		return f.spec.Exit(node, f.vars.Decode(vars))
	case machine.Receive:
		return f.spec.Receive(node, f.vars.Decode(vars), NodeID(event.From), f.messages.Decode(event.Message))
	case machine.Timeout:
		return f.spec.Timeout(node, f.vars.Decode(vars), event.Action)
	case machine.Recover:
		if f.spec.Recover == nil {
			return f.spec.Init(node)
		}
		return f.spec.Recover(node, f.vars.Decode(vars))
	case machine.Cancel:
		return f.spec.Cancel(node, f.vars.Decode(vars))
	case machine.Down:
		return f.spec.Down(node, f.vars.Decode(vars), NodeID(event.From))
	case machine.Act:
	}
	for _, action := range f.spec.Actions(node, f.vars.Decode(vars)) {
		if action.Name == event.Action {
			return action.Do(node, f.vars.Decode(vars))
		}
	}
	panic(machine.Misuse("Actions offers it only sometimes for the same variables: make Actions pure"))
}

func (f *functions[S, M]) collect(answer *machine.Answer, effects Effects[M]) {
	if effects.revoked {
		checkRevocation(answer.Revoked, answer.Entries)
		answer.Revoked = true
	}
	answer.Refusals += effects.refusals
	answer.Entries += effects.entries
	for _, timer := range effects.timers {
		at, found := slices.BinarySearchFunc(answer.Timers, timer, func(a, b machine.Timer) int { return cmp.Compare(a.Name, b.Name) })
		if found {
			answer.Timers[at] = timer
		} else {
			answer.Timers = slices.Insert(answer.Timers, at, timer)
		}
	}
	for _, send := range effects.inOrder() {
		answer.Sends = append(answer.Sends, machine.Send{To: int(send.to), Message: f.messages.Encode(&send.message)})
	}
}

func (f *functions[S, M]) HasTraits(local machine.Local) bool {
	return f.spec.Actions != nil || f.bounds != nil || f.spec.Token != nil && local.Inside ||
		f.spec.Ticket != nil && (local.Waiting > 0 || local.Inside)
}

func (f *functions[S, M]) Inspect(graph *topology.Graph, local machine.Local) (traits machine.Traits) {
	node := nodeAt(graph, f.spec.Servers, local)
	if f.spec.Ticket != nil && (local.Waiting > 0 || local.Inside) {
		traits.Ticket = f.spec.Ticket(node, f.vars.Decode(local.Vars)).stamp
	}
	if f.spec.Token != nil && local.Inside {
		traits.Token = f.spec.Token(node, f.vars.Decode(local.Vars)).stamp
	}
	for _, name := range f.bounds {
		if !f.spec.Bounds[name](node, f.vars.Decode(local.Vars)) {
			traits.Beyond = name
			break
		}
	}
	if f.spec.Actions == nil {
		return traits
	}
	for _, action := range f.spec.Actions(node, f.vars.Decode(local.Vars)) {
		if action.Name == "" || action.Do == nil || slices.Contains(traits.Actions, action.Name) {
			panic(machine.Misuse(fmt.Sprintf("action %q needs a name of its own and a Do", action.Name)))
		}
		if !utf8.ValidString(action.Name) {
			panic(machine.Misuse(fmt.Sprintf("the name of action %q is not valid UTF-8, so no trace could hold it: rename it", action.Name)))
		}
		traits.Actions = append(traits.Actions, action.Name)
		if action.Optional {
			traits.Optional = append(traits.Optional, action.Name)
		}
	}
	slices.Sort(traits.Actions)
	slices.Sort(traits.Optional)
	return traits
}

func (f *functions[S, M]) Test(graph *topology.Graph, name string, state machine.View) string {
	view := View[S, M]{f, graph, f.spec.Servers, state}
	if fits, ok := f.spec.Reachable[name]; ok {
		if fits(view) {
			return "reached"
		}
		return ""
	}
	if err := f.spec.Invariants[name](view); err != nil {
		return cmp.Or(err.Error(), "the invariant returns an empty error")
	}
	return ""
}

func (f *functions[S, M]) ShowVariables(vars value.Value, style value.Style) []value.Shown {
	return f.vars.Variables(vars, style)
}

func (f *functions[S, M]) ShowMessage(message value.Value, style value.Style) value.Shown {
	return f.messages.Show(message, style)
}

func (f *functions[S, M]) RenameVariables(vars value.Value, rename value.Renamer) value.Value {
	return f.vars.Rename(vars, rename)
}

func (f *functions[S, M]) RenameMessage(message value.Value, rename value.Renamer) value.Value {
	return f.messages.Rename(message, rename)
}
