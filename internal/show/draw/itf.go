package draw

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/turnstile-mc/turnstile/internal/core/value"
	"github.com/turnstile-mc/turnstile/internal/show/story"
)

// ITF writes the Informal Trace Format, as Apalache's ADR-015 defines it, with one state on each line.
func ITF(w io.Writer, s *story.Story) error {
	t := newITFTrace(s)
	out := bufio.NewWriter(w) // keeps the first error for Flush
	fmt.Fprintf(out, "{\n\"#meta\": %s,\n\"vars\": %s,\n", encode(t.meta()), encode(slices.Sorted(maps.Keys(t.types()))))
	if s.Loop > 0 {
		fmt.Fprintf(out, "\"loop\": %d,\n", s.Loop-1)
	}
	fmt.Fprintf(out, "\"states\": [\n%s", encode(t.state(object{"index": 0})))
	for i := range s.Steps {
		t.take(i + 1)
		meta := object{"index": i + 1, "step": s.Sentence(i + 1)}
		if remark := s.Steps[i].Remark; remark != "" {
			meta["remark"] = remark
		}
		if caption := s.Caption(i + 1); caption != "" {
			meta["caption"] = caption
		}
		fmt.Fprintf(out, ",\n%s", encode(t.state(meta)))
	}
	fmt.Fprint(out, "\n]\n}\n")
	return out.Flush()
}

type object = map[string]any

// An itfTrace is the state that a story has reached. Each part is encoded once, when it changes.
type itfTrace struct {
	*story.Story
	nodeType, messageType itfType

	clients, nodes []json.RawMessage // each a pair of id and value; nil for a crashed node's variables
	messages       []json.RawMessage
	inFlight       []int
	now            []story.Node

	// A run has the variables for these features only if it uses them.
	timed, sharing bool
}

func newITFTrace(s *story.Story) *itfTrace {
	t := &itfTrace{
		Story: s, inFlight: s.InFlightAt(0), now: s.NodesAt(0),
		clients: make([]json.RawMessage, len(s.Start)), nodes: make([]json.RawMessage, len(s.Start)),
	}
	states := slices.Clone(s.Start)
	for _, step := range s.Steps {
		if !step.IsTick() {
			states = append(states, step.After)
		}
	}
	for _, n := range states {
		t.timed, t.sharing = t.timed || n.Paused || len(n.Timers) > 0, t.sharing || n.Shared
		if !n.Crashed {
			t.nodeType.admit(variablesOf(n))
		}
	}
	for _, m := range s.Messages {
		t.messageType.admit(m.Shown)
	}
	for _, m := range s.Messages {
		t.messages = append(t.messages, encode(t.messageType.expression(m.Shown)))
	}
	for id, n := range s.Start {
		t.set(id, n)
	}
	return t
}

func variablesOf(n story.Node) value.Shown {
	return value.Shown{Shape: value.Record, Parts: n.Variables()}
}

func (t *itfTrace) meta() object {
	return object{
		"format": "ITF", "format-description": "https://apalache-mc.org/docs/adr/015adr-trace.html",
		"source": t.Algorithm, "description": t.Headline, "scope": t.Scope, "property": t.Property,
		"explanation": strings.TrimSpace(strings.Join(slices.Concat(t.Mishaps(), t.Rules(), account(t.Story), []string{t.Contrast()}), " ")),
		"varTypes":    t.types(),
	}
}

func (t *itfTrace) types() object {
	types := object{
		"clients": "Int -> { crashed: Bool, inside: Bool, waiting: Int }",
		"links":   "<<Int, Int>> -> Seq(" + t.messageType.String() + ")",
		"nodes":   "Int -> " + t.nodeType.String(),
	}
	if t.timed {
		types["timers"], types["paused"] = "Int -> (Str -> Int)", "Set(Int)"
	}
	if t.sharing {
		types["shared"] = "Set(Int)"
	}
	return types
}

func (t *itfTrace) set(id int, n story.Node) {
	t.clients[id] = encode([]any{bigint(id), object{"waiting": bigint(n.Waiting), "inside": n.Inside, "crashed": n.Crashed}})
	t.nodes[id] = nil
	if !n.Crashed {
		t.nodes[id] = encode([]any{bigint(id), t.nodeType.expression(variablesOf(n))})
	}
}

func (t *itfTrace) take(number int) {
	step := t.Steps[number-1]
	step.Apply(t.now)
	if !step.IsTick() {
		t.set(step.Node, step.After)
	}
	t.inFlight = slices.DeleteFunc(append(t.inFlight, step.Sent...), func(i int) bool { return t.Messages[i].GoneAt == number })
}

func (t *itfTrace) state(meta object) object {
	count := len(t.Start)
	contents := map[int][]json.RawMessage{}
	for _, i := range t.inFlight {
		link := t.Messages[i].From*count + t.Messages[i].To
		contents[link] = append(contents[link], t.messages[i])
	}
	links := []any{}
	for _, link := range slices.Sorted(maps.Keys(contents)) {
		links = append(links, []any{object{"#tup": []any{bigint(link / count), bigint(link % count)}}, contents[link]})
	}
	alive := slices.DeleteFunc(slices.Clone(t.nodes), func(pair json.RawMessage) bool { return pair == nil })
	state := object{"#meta": meta, "clients": object{"#map": t.clients}, "nodes": object{"#map": alive}, "links": object{"#map": links}}
	timers, paused, shared := []any{}, []any{}, []any{}
	for id, n := range t.now {
		own := []any{}
		for _, timer := range n.Timers {
			own = append(own, []any{timer.Name, bigint(timer.Left)})
		}
		timers = append(timers, []any{bigint(id), object{"#map": own}})
		if n.Paused {
			paused = append(paused, bigint(id))
		}
		if n.Shared {
			shared = append(shared, bigint(id))
		}
	}
	if t.timed {
		state["timers"], state["paused"] = object{"#map": timers}, object{"#set": paused}
	}
	if t.sharing {
		state["shared"] = object{"#set": shared}
	}
	return state
}

func bigint(n int) object { return object{"#bigint": strconv.Itoa(n)} }

// encode gives JSON that is safe on a terminal: the standard encoder lets some control characters through.
func encode(data any) json.RawMessage {
	var plain strings.Builder
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(data); err != nil {
		panic(err) // the data is this package's own maps, slices and strings
	}
	var safe []byte
	for _, r := range strings.TrimSpace(plain.String()) {
		if unicode.IsGraphic(r) {
			safe = append(safe, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			safe = fmt.Appendf(safe, `\u%04x`, unit)
		}
	}
	return safe
}
