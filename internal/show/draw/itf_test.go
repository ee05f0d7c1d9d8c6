package draw_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/testkit/samples"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

type itfFile struct {
	Meta struct {
		Source, Property string
		VarTypes         map[string]string
	} `json:"#meta"`
	Vars   []string
	States []map[string]any
	Loop   *int
}

func (s sample) itf(t *testing.T) (file itfFile) {
	t.Helper()
	must(t, json.Unmarshal([]byte(s.show(t, schedules.ITF)), &file))
	return file
}

var digits = regexp.MustCompile(`^-?[0-9]+$`)

// An itfReader follows the grammar of ADR-015, and remembers what kind of expression it met in each place.
type itfReader struct {
	*testing.T
	kinds map[string]string
}

// read writes an expression in a notation like TLA+'s.
func (r itfReader) read(place string, expression any) string {
	kind, text := r.parse(place, expression)
	if was, met := r.kinds[place]; met && was != kind {
		r.Errorf("%s is now a %s, and now a %s", place, was, kind)
	}
	r.kinds[place] = kind
	return text
}

func (r itfReader) readAll(place string, list any) string {
	var texts []string
	for _, item := range list.([]any) {
		texts = append(texts, r.read(place+"[]", item))
	}
	return strings.Join(texts, ", ")
}

func (r itfReader) parse(place string, expression any) (kind, text string) {
	object, isObject := expression.(map[string]any)
	switch expression.(type) {
	case string, bool:
		return fmt.Sprintf("%T", expression), fmt.Sprint(expression)
	case []any:
		return "list", "[" + r.readAll(place, expression) + "]"
	}
	if !isObject {
		r.Fatalf("%s is %v, which is no expression", place, expression)
	}
	var parts []string
	keys := slices.Sorted(maps.Keys(object))
	kind = strings.Join(keys, " ")
	switch kind {
	case "#bigint":
		if text = object[kind].(string); !digits.MatchString(text) {
			r.Errorf("%s is the integer %q", place, text)
		}
		return kind, text
	case "#set":
		return kind, "{" + r.readAll(place, object[kind]) + "}"
	case "#tup":
		return kind, "<<" + r.readAll(place, object[kind]) + ">>"
	case "#map":
		for _, entry := range object[kind].([]any) {
			pair := [2]any(entry.([]any))
			parts = append(parts, r.read(place+".key", pair[0])+" -> "+r.read(place+".value", pair[1]))
		}
		return kind, "(" + strings.Join(parts, ", ") + ")"
	case "tag value":
		return kind, fmt.Sprintf("%s(%s)", object["tag"], r.read(fmt.Sprint(place, ".", object["tag"]), object["value"]))
	}
	for _, key := range keys {
		if strings.HasPrefix(key, "#") || key == "tag" {
			r.Errorf("%s is a record with the field %s", place, key)
		}
		parts = append(parts, key+": "+r.read(place+"."+key, object[key]))
	}
	return kind, "{" + strings.Join(parts, ", ") + "}"
}

// history gives a variable's value in each state.
func (f itfFile) history(t *testing.T, variable string) (values []string) {
	reader := itfReader{t, map[string]string{}}
	for _, state := range f.States {
		values = append(values, reader.read(variable, state[variable]))
	}
	return values
}

func TestITFIsWellFormedAndOfOneShape(t *testing.T) {
	for name, run := range gallerySamples(t) {
		t.Run(name, func(t *testing.T) {
			file := run.itf(t)
			equal(t, "states", len(file.States), len(run.Trace.Steps)+1)
			equal(t, "typed variables", slices.Sorted(maps.Keys(file.Meta.VarTypes)), file.Vars)
			equal(t, "has a loop", file.Loop != nil, run.Trace.LoopStart > 0)
			for i, state := range file.States {
				equal(t, "a state's keys", slices.Sorted(maps.Keys(state)), append([]string{"#meta"}, file.Vars...))
				equal(t, "index", state["#meta"].(map[string]any)["index"], any(float64(i)))
			}
			for _, variable := range file.Vars {
				file.history(t, variable)
			}
		})
	}
}

func TestITFFollowsTheRun(t *testing.T) {
	file := sample(samples.Deadlock(t)).itf(t)
	equal(t, "links", file.history(t, "links"), []string{
		"()", "(<<0, 1>> -> [REQUEST(1)])", "(<<0, 1>> -> [REQUEST(1), REQUEST(2)])",
		"(<<0, 1>> -> [REQUEST(2)], <<1, 0>> -> [REPLY(2)])", "(<<1, 0>> -> [REPLY(2), REPLY(3)])", "(<<1, 0>> -> [REPLY(2)])",
		"()", "(<<0, 1>> -> [RELEASE(6)])", "()",
	})
	equal(t, "clients after the entry", file.history(t, "clients")[5],
		"(0 -> {crashed: false, inside: true, waiting: 1}, 1 -> {crashed: false, inside: false, waiting: 0})")

	file = sample(samples.Faulty()).itf(t)
	equal(t, "nodes after the crash", file.history(t, "nodes")[5], "(0 -> {state: 0}, 1 -> {state: 0})")
	equal(t, "links after the crash", file.history(t, "links")[5], "(<<0, 1>> -> [ASK], <<2, 0>> -> [ASK], <<2, 1>> -> [ASK])")
}

func TestITFLoopStartsAtTheStateThatTheLastRepeats(t *testing.T) {
	file := sample(samples.Favouritism()).itf(t)
	equal(t, "loop", file.Loop, new(3))
	for _, variable := range file.Vars {
		values := file.history(t, variable)
		equal(t, variable, values[len(values)-1], values[*file.Loop])
	}
}

func TestITFKeepsTheShapesOfValues(t *testing.T) {
	type point struct{ X int }
	type state struct {
		Huge   uint64
		Peers  model.NodeSet
		Seen   map[string][]bool
		Ticket model.Timestamp
		Any    any
		tag    string
	}
	spec := samples.Tiny[state, int]()
	spec.Request = func(n model.Node, s state) (_ state, out model.Effects[int]) {
		var clock model.Clock
		clock.Tick()
		s = state{1<<64 - 1, n.Peers(), map[string][]bool{"a": {true}}, clock.Now(), point{-1}, "none"}
		if n.ID() == 1 {
			s.Any = 7
		}
		return s, out
	}
	file := sample{model.Define("shapes", spec), schedules.Trace{Steps: []schedules.Step{toy.Ask(0), toy.Ask(1)}}}.itf(t)
	equal(t, "nodes", file.history(t, "nodes")[2], "("+
		"0 -> {Any: point({X: -1}), Huge: 18446744073709551615, Peers: {1, 2}, Seen: (a -> [true]), Ticket: Some(1), tag_: none}, "+
		"1 -> {Any: Int(7), Huge: 18446744073709551615, Peers: {0, 2}, Seen: (a -> [true]), Ticket: Some(1), tag_: none}, "+
		"2 -> {Any: None({}), Huge: 0, Peers: {}, Seen: (), Ticket: None({}), tag_: })")
	equal(t, "type", file.Meta.VarTypes["nodes"], "Int -> { Huge: Int, Peers: Set(Int), Seen: (Str -> Seq(Bool)), "+
		"Ticket: (None({}) | Some(Int)), Any: (Int(Int) | None({}) | point({ X: Int })), tag_: Str }")
}
