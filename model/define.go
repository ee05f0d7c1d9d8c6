package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// Define names an algorithm. A trace records only the name, so give a variant with other rules another. For an algorithm
// with parameters, see [DefineWith]. A flaw in the Spec, such as a missing handler or a pointer among the variables, is
// reported by whatever first uses the Algorithm.
//
//go:noinline
func Define[S, M any](name string, spec Spec[S, M]) Algorithm {
	return define(name, &spec, shellOf[S, M](), reflect.TypeFor[S](), reflect.TypeFor[M]())
}

// A plainSpec is a [Spec] without its types. It has the same fields, and a function that the Spec lacks is nil.
type plainSpec struct {
	Init, Request, Exit, Receive, Timeout, Recover, Cancel, Down, Settle any
	Actions, Ticket, Token, Needs                                        any
	Invariants, Reachable, Bounds                                        map[string]any
	Accepts                                                              func(Topology) error
	Describe                                                             func(Node) string
	Pipelines, Shared                                                    bool
	Servers, Capacity                                                    int
	Promises                                                             []string
	Rule, Summary                                                        string
}

// plainSpecOf takes a pointer to a Spec. It copies the maps, so that the author may go on to make a variant.
func plainSpecOf(spec any) (plain plainSpec) {
	for field, from := range reflect.ValueOf(spec).Elem().Fields() {
		to := reflect.ValueOf(&plain).Elem().FieldByName(field.Name)
		switch {
		case from.IsZero():
		case from.Kind() == reflect.Map:
			to.Set(reflect.MakeMap(to.Type()))
			for name, function := range from.Seq2() {
				to.SetMapIndex(name, function)
			}
		default:
			to.Set(from)
		}
	}
	return plain
}

func define(name string, typedSpec any, calls shell, vars, message reflect.Type) Algorithm {
	spec := plainSpecOf(typedSpec)
	f := &functions{spec: spec, shell: calls, bounds: slices.Sorted(maps.Keys(spec.Bounds))}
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
	err := cmp.Or(f.makeCodecs(vars, message), spec.missingHandler(), spec.badSetting(), property.CheckNames(d))
	if err != nil {
		d.Flaw = fmt.Errorf("algorithm %q: %w", name, err)
	}
	return Algorithm(machine.Wrap(d))
}

func (f *functions) makeCodecs(vars, message reflect.Type) (err error) {
	f.vars, err = value.CodecOf(vars)
	if err != nil {
		return err
	}
	f.messages, err = value.CodecOf(message)
	if err != nil {
		return err
	}
	field := f.messages.ClockField()
	if field != "" {
		return errors.New(strings.TrimSuffix(field, ".ticks") + " puts a Clock in a message: send the Timestamp from Clock.Now")
	}
	return nil
}

func (spec *plainSpec) missingHandler() error {
	var missing []string
	for i, handler := range []any{spec.Init, spec.Request, spec.Exit, spec.Receive} {
		if handler == nil {
			missing = append(missing, [...]string{"Init", "Request", "Exit", "Receive"}[i])
		}
	}
	if missing == nil {
		return nil
	}
	return fmt.Errorf("its Spec has no %s: set each, if only to a function that changes nothing", strings.Join(missing, ", "))
}

func (spec *plainSpec) badSetting() error {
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

func (spec *plainSpec) capacity() int {
	if spec.Shared && spec.Capacity == 0 {
		return topology.MaxNodes
	}
	return max(spec.Capacity, 1)
}
