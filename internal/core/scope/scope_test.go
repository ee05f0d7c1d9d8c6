package scope_test

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// everything returns a scope in which no field has its default.
func everything() scope.Scope {
	s := scope.Scope{PerNode: []int{2, 0}, Network: scope.Reorder, Topology: "0-1", FaultsAt: "0,1"}
	for _, field := range reflect.ValueOf(&s).Elem().Fields() {
		if field.CanInt() {
			field.SetInt(2)
		}
	}
	s.Requests = 0
	return s
}

// A field of Scope that has no row in Fields would be lost on the way.
func TestEveryFieldSurvivesFlagsAndJSON(t *testing.T) {
	partitioned := everything()
	partitioned.Lose, partitioned.Partition = 0, true
	for _, want := range []scope.Scope{everything(), partitioned} {
		var byFlags, byJSON scope.Scope
		for flag := range strings.SplitSeq(" "+strings.Join(want.Args(), " "), " --") {
			name, value, _ := strings.Cut(flag, " ")
			field, found := scope.FieldOf(name)
			if field.Switch && value == "" {
				value = "true"
			}
			if found && field.Set(&byFlags, value) != nil {
				t.Errorf("--%s is refused", flag)
			}
		}
		content, err := json.Marshal(want)
		if err == nil {
			err = json.Unmarshal(content, &byJSON)
		}
		if err != nil || !reflect.DeepEqual(want, byFlags) || !reflect.DeepEqual(want, byJSON) {
			t.Errorf("want %#v, got %#v by flags and %#v by JSON (%v)", want, byFlags, byJSON, err)
		}
		byJSON.Crash++
		if !want.Equal(byFlags) || want.Equal(byJSON) {
			t.Error("Equal does not follow the fields")
		}
		if want.WithoutFaults().Faulty() {
			t.Errorf("%v is left with a fault", want.WithoutFaults())
		}
	}
	for about, field := range reflect.ValueOf(everything()).Fields() {
		if field.IsZero() && about.Name != "Requests" && about.Name != "Partition" {
			t.Errorf("this test does not set %s", about.Name)
		}
	}
}

func TestAPartitionIsASwitchThatMakesLossesFree(t *testing.T) {
	s := scope.Scope{Nodes: 2, Partition: true}
	if s.String() != "2 nodes × 1 request, fifo, partition" || s.FileName() != "2x1-fifo-partition" {
		t.Errorf("it is called %q and %q", s, s.FileName())
	}
	for _, kind := range scope.Faults {
		if lose := kind == scope.Lose; s.Free(kind) != lose || s.Allows(kind) != lose || s.Budget(kind) != 0 {
			t.Errorf("it is wrong about %s", kind)
		}
	}
}

func TestFieldsThatContradictOrNeedEachOtherAreRefused(t *testing.T) {
	for cure, s := range map[string]scope.Scope{"leave out lose": {Partition: true, Lose: 1}, "add max-delay": {MaxIdle: 1}} {
		_, err := s.Normal()
		if err == nil || !strings.Contains(err.Error(), cure) {
			t.Errorf("got %v, want an error with %q", err, cure)
		}
	}
}

func TestExactlyTheFaultsHaveBudgets(t *testing.T) {
	for _, about := range scope.Kinds {
		if budget := everything().Budget(about.Kind); (budget == 2) != about.Fault {
			t.Errorf("%s has a budget of %d", about.Kind, budget)
		}
	}
}

// constants counts the constants of a type that a source file declares.
func constants(t *testing.T, path, typeName string) (count int) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok {
			if name, ok := spec.Type.(*ast.Ident); ok && name.Name == typeName {
				count++
			}
		}
	}
	return count
}

func TestEveryKindHasAConstantARowAndAPublicName(t *testing.T) {
	own, public := constants(t, "step.go", "Kind"), constants(t, "../../../schedules/step.go", "StepKind")
	if own != len(scope.Kinds) || public != len(scope.Kinds) {
		t.Errorf("the table has %d kinds of step, this package names %d, and schedules names %d", len(scope.Kinds), own, public)
	}
}

func TestEveryBuiltInPropertyHasARow(t *testing.T) {
	const own = 2 // an invariant, and a state to reach
	if named := constants(t, "../property/property.go", "Kind"); named != len(property.BuiltIn())+own {
		t.Errorf("%d kinds of property are named, and the table has %d rows", named, len(property.BuiltIn()))
	}
}

func TestTheSchemaFollowsTheTables(t *testing.T) {
	type object struct {
		Properties map[string]struct {
			Enum  []scope.Kind
			Const any
		}
		OneOf []object
	}
	var schema struct {
		Defs struct{ Scope, Step object } `json:"$defs"`
	}
	content, err := os.ReadFile("../../../docs/trace.schema.json")
	if err == nil {
		err = json.Unmarshal(content, &schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	var keys []string
	for _, field := range scope.Fields {
		keys = append(keys, field.Key())
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(keys)), slices.Sorted(maps.Keys(schema.Defs.Scope.Properties))); diff != "" {
		t.Errorf("the keys of a scope (-table +schema):\n%s", diff)
	}
	want, got := map[scope.Kind]bool{}, map[scope.Kind]bool{}
	for _, about := range scope.Kinds {
		want[about.Kind] = about.Message
	}
	for _, shape := range schema.Defs.Step.OneOf {
		_, namesMessage := shape.Properties["send"]
		for _, kind := range append(shape.Properties["kind"].Enum, scope.Kind(fmt.Sprint(shape.Properties["kind"].Const))) {
			got[kind] = namesMessage
		}
	}
	delete(got, "<nil>")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the kinds of step, and whether they name a message (-table +schema):\n%s", diff)
	}
}
