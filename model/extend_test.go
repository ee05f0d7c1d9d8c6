package model_test

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/turnstile-mc/turnstile/algos/arrow"
	"github.com/turnstile-mc/turnstile/algos/lamport"
	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// filled returns a value of the type in which nothing exported is zero. Its functions return such values too.
func filled(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[model.NodeSet]():
		v.Set(reflect.ValueOf(model.SetOf(1)))
	case t == reflect.TypeFor[error]():
		v.Set(reflect.ValueOf(errors.ErrUnsupported))
	case kind == reflect.Struct:
		for field, inner := range v.Fields() {
			if field.IsExported() {
				inner.Set(filled(field.Type))
			}
		}
	case kind == reflect.Func:
		v.Set(reflect.MakeFunc(t, func([]reflect.Value) (results []reflect.Value) {
			for result := range t.Outs() {
				results = append(results, filled(result))
			}
			return results
		}))
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(t))
		v.SetMapIndex(filled(t.Key()), filled(t.Elem()))
	case kind == reflect.Slice:
		v.Set(reflect.Append(v, filled(t.Elem())))
	case kind == reflect.String:
		v.SetString("x")
	case kind == reflect.Bool:
		v.SetBool(true)
	default:
		v.SetInt(1)
	}
	return v
}

// emptyFields lists the fields of a struct that are zero or empty.
func emptyFields(of any) (names []string) {
	for field, v := range reflect.ValueOf(of).Fields() {
		if v.IsZero() || v.Kind() == reflect.Map && v.Len() == 0 {
			names = append(names, field.Name)
		}
	}
	return names
}

func TestExtendingCarriesEveryFieldOverAndInventsNone(t *testing.T) {
	full := filled(reflect.TypeFor[spec]()).Interface().(spec)
	both := model.ExtendMessages(model.Extend[bool](full))
	var vars model.Extended[int, bool]
	for _, made := range []any{both, both.Actions(model.Node{}, vars)[0], both.Needs(model.View[model.Extended[int, bool], any]{}, model.Node{}, vars)[0]} {
		if dropped := emptyFields(made); dropped != nil {
			t.Errorf("%T loses %v: carry them over in extend.go", made, dropped)
		}
	}
	if got, want := emptyFields(model.ExtendMessages(model.Extend[bool](spec{}))), emptyFields(spec{}); len(got) != len(want) {
		t.Errorf("of an empty Spec, only %v stay empty", got)
	}
}

func TestExtraPassesThroughEachHandlerButRecover(t *testing.T) {
	base := timed()
	base.Request, base.Recover = doing(setting("t", 2), revoke, refuse, enter), base.Exit
	extended, vars := model.Extend[string](base), model.Extended[int, string]{Base: 1, Extra: "kept"}
	after, out := extended.Request(model.Node{}, vars)
	recovered, _ := extended.Recover(model.Node{}, vars)
	if after != vars || !out.Enters() || !out.Revokes() || out.Refusals() != 1 || recovered.Base != 1 || recovered.Extra != "" {
		t.Errorf("%+v, %+v, %+v", after, out, recovered)
	}
}

// outcome gives the size of the state space, and the verdicts or the model error.
func outcome[S, M any](t *testing.T, s model.Spec[S, M], scope schedules.Scope, properties ...string) string {
	t.Helper()
	report, err := checker.Check(t.Context(), model.Define("extended", s), checker.Config{Scope: scope, Properties: properties})
	if err != nil {
		t.Fatal(err)
	}
	if report.ModelError != nil {
		return report.ModelError.Reason
	}
	text := fmt.Sprint(report.Scopes[0].States)
	for _, result := range report.Properties {
		text += fmt.Sprint(" ", result.Verdict)
	}
	return text
}

func TestAnExtendedAlgorithmBehavesAsItsBase(t *testing.T) {
	scope := schedules.Scope{Nodes: 2, Requests: 2, Duplicate: 1}
	if got, want := outcome(t, model.ExtendMessages(model.Extend[[]int](arrow.Spec())), scope), outcome(t, arrow.Spec(), scope); got != want {
		t.Errorf("arrow: got %s, want %s", got, want)
	}
	scope = schedules.Scope{Nodes: 2, Requests: schedules.Unbounded}
	if got, want := outcome(t, model.Extend[int](model.ExtendMessages(lamport.TLASpec())), scope), outcome(t, lamport.TLASpec(), scope); got != want {
		t.Errorf("lamport-tla: got %s, want %s", got, want)
	}
}

type probe struct{ Hops int }

func TestANewKindOfMessageIsTheVariantsToHandle(t *testing.T) {
	variant := model.ExtendMessages(arrow.Spec())
	request, receive := variant.Request, variant.Receive
	variant.Request = func(n model.Node, s arrow.State) (arrow.State, model.Effects[any]) {
		s, out := request(n, s)
		out.SendAll(n.Peers(), probe{})
		return s, out
	}
	scope := schedules.Scope{Nodes: 2}
	mustMatch(t, outcome(t, variant, scope), "model_test.probe: handle it in the variant's Receive")
	variant.Receive = func(n model.Node, s arrow.State, from model.NodeID, m any) (_ arrow.State, out model.Effects[any]) {
		if _, ok := m.(probe); ok {
			return s, out
		}
		return receive(n, s, from, m)
	}
	mustMatch(t, outcome(t, variant, scope, "mutex", "one-token"), `^\d+ holds holds$`)
}

func TestExtendedVariablesAreShownSideBySide(t *testing.T) {
	system := bind(t, model.Define("wide", model.Extend[int](model.Extend[struct{ Tries, Token int }](arrow.Spec()))), 2)
	first, _ := system.Call(machine.Local{}, machine.Trigger{Kind: machine.Init}, machine.NoRepeat)
	var names []string
	for _, variable := range system.Variables(first.Vars) {
		names = append(names, variable.Name)
	}
	mustMatch(t, names, `^\[Last Next Token Tries Extra.Token Extra\]$`)
}
