package model_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/value"
	"github.com/turnstile-mc/turnstile/model"
)

// A bag holds each sort of data that has several forms in memory for one stored value.
type bag struct {
	Queue []int
	Seen  map[int][]int
	Held  any
}

func drawBag(t *rapid.T) (b bag) {
	queue := func() []int {
		return rapid.SampledFrom([][]int{nil, {}, {1}, make([]int, 1, 9)}).Draw(t, "queue")
	}
	b.Queue = queue()
	b.Seen = rapid.SampledFrom([]map[int][]int{nil, {}, {0: queue()}}).Draw(t, "seen")
	b.Held = rapid.SampledFrom([]any{nil, queue(), map[int]int(nil), bag{Queue: queue()}}).Draw(t, "held")
	return b
}

// oneState is a view in which node 0 is as given, node 1 has crashed, and every link holds one message.
type oneState struct {
	local   machine.Local
	message value.Value
}

func (v oneState) Link(_, _ int) []value.Value { return []value.Value{v.message} }

func (v oneState) Local(node int) machine.Local {
	if node == 0 {
		return v.local
	}
	return machine.Local{Node: node}
}

func bind(t rapid.TB, algorithm model.Algorithm, nodes int) *machine.System {
	t.Helper()
	if flaw := machine.Of(algorithm).Flaw; flaw != nil {
		t.Fatal(flaw)
	}
	system, err := machine.Bind(machine.Of(algorithm), "complete", nodes, false)
	if err != nil {
		t.Fatal(err)
	}
	return system
}

func TestEveryFunctionGetsExactlyTheStoredValue(t *testing.T) {
	type effects = model.Effects[bag]
	rapid.Check(t, func(t *rapid.T) {
		returned := drawBag(t)
		stored := value.Copy(returned)
		var complaints []string
		called := map[string]bool{}
		// Each function scribbles on its argument, which neither the next function nor the author's original may show.
		receive := func(function string, got, want bag) {
			called[function] = true
			if !reflect.DeepEqual(got, want) || cap(got.Queue) != cap(want.Queue) {
				complaints = append(complaints, fmt.Sprintf("%s gets %#v, want %#v", function, got, want))
				return
			}
			got.Seen[7] = nil
			for i := range got.Queue {
				got.Queue[i] = 7
			}
		}
		handler := func(function string) model.Handler[bag, bag] {
			return func(_ model.Node, s bag) (_ bag, out effects) {
				receive(function, s, stored)
				out.Send(0, returned)
				return returned, out
			}
		}
		system := bind(t, model.Define("bags", model.Spec[bag, bag]{
			Init:    func(n model.Node) (bag, effects) { return handler("Init")(n, value.Copy(stored)) },
			Request: handler("Request"), Exit: handler("Exit"), Settle: handler("Settle"),
			Recover: handler("Recover"), Cancel: handler("Cancel"),
			Timeout: func(n model.Node, s bag, _ string) (bag, effects) { return handler("Timeout")(n, s) },
			Down:    func(n model.Node, s bag, _ model.NodeID) (bag, effects) { return handler("Down")(n, s) },
			Token:   func(_ model.Node, s bag) model.Timestamp { receive("Token", s, stored); return model.Clock{}.Now() },
			Receive: func(n model.Node, s bag, _ model.NodeID, m bag) (bag, effects) {
				receive("Receive's message", m, stored)
				return handler("Receive")(n, s)
			},
			Actions: func(_ model.Node, s bag) []model.Action[bag, bag] {
				receive("Actions", s, stored)
				return []model.Action[bag, bag]{{Name: "act", Do: handler("Do")}}
			},
			Ticket: func(_ model.Node, s bag) model.Timestamp { receive("Ticket", s, stored); return model.Clock{}.Now() },
			Bounds: map[string]func(model.Node, bag) bool{
				"any": func(_ model.Node, s bag) bool { receive("Bounds", s, stored); return true },
			},
			Invariants: map[string]func(model.View[bag, bag]) error{"any": func(v model.View[bag, bag]) error {
				for _, s := range v.Nodes() {
					receive("Nodes", s, stored)
				}
				for m := range v.InFlight() {
					receive("InFlight", m, stored)
				}
				receive("Vars", v.Vars(0), stored)
				receive("Vars of a crashed node", v.Vars(1), value.Copy(bag{}))
				receive("Link", v.Link(0, 1)[0], stored)
				return model.NeedsComplete(v.Topology())
			}},
		}), 2)

		must := func(err *machine.Error) {
			if err != nil || complaints != nil {
				t.Fatal(err, complaints)
			}
		}
		first, err := system.Call(machine.Local{}, machine.Trigger{Kind: machine.Init}, machine.NoRepeat)
		must(err)
		state := oneState{machine.Local{Vars: first.Vars, Waiting: 1, Inside: true}, first.Sends[0].Message}
		kinds := []machine.TriggerKind{
			machine.Request, machine.Exit, machine.Receive, machine.Act, machine.Timeout, machine.Recover, machine.Cancel, machine.Down,
		}
		for _, kind := range rapid.Permutation(kinds).Draw(t, "order") {
			_, err = system.Call(state.local, machine.Trigger{Kind: kind, Message: state.message, Action: "act"}, machine.OneRepeat)
			must(err)
		}
		_, err = system.Traits(state.local, machine.OneRepeat)
		must(err)
		_, err = system.Judge("any", state, machine.OneRepeat)
		must(err)
		if len(called) != 20 {
			t.Fatalf("only these were called: %v", called)
		}
	})
}

func TestTimesAndSetsMarshalToJSON(t *testing.T) {
	var clock model.Clock
	clock.Tick()
	got, err := json.Marshal([]any{clock, clock.Now(), model.Timestamp{}, model.SetOf(2, 0), model.NodeSet{}})
	if want := "[1,1,null,[0,2],[]]"; err != nil || string(got) != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}
