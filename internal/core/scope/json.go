package scope

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// DecodeObject reads a JSON object into the places that its keys name, in any letter case and with any outer spaces. It
// refuses an unknown key or a repeated one, since either would silently change a run. It reads all the keys that it
// can, and returns the first error.
func DecodeObject(content []byte, places map[string]any) (first error) {
	decoder := json.NewDecoder(bytes.NewReader(content))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return errors.New("an item must be a JSON object")
	}
	seen := map[string]bool{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		key := Fold(fmt.Sprint(token))
		place, known := places[key]
		if !known {
			first = cmp.Or(first, fmt.Errorf("unknown field %.40q", token))
			place = new(json.RawMessage)
		} else if seen[key] {
			first = cmp.Or(first, fmt.Errorf("%q is given twice", key))
		}
		seen[key] = true
		err = decoder.Decode(place)
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%q cannot be a JSON %s", key, mismatch.Value)
		}
		first = cmp.Or(first, err)
	}
	return first
}

// Fold gives one of Turnstile's own words its usual spelling: lower case, with no outer spaces.
func Fold(word string) string { return strings.ToLower(strings.TrimSpace(word)) }

// MarshalJSON gives the scope with its defaults filled in.
func (s Scope) MarshalJSON() ([]byte, error) {
	s, err := s.Normal()
	if err != nil {
		return nil, err
	}
	var members [][]byte
	for _, f := range Fields {
		if f.required || f.Text(s) != f.usual {
			content, _ := json.Marshal(f.value(&s).data()) // Numbers and strings cannot fail.
			members = append(members, fmt.Appendf(nil, "%q:%s", f.Key(), content))
		}
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

// UnmarshalJSON reads what MarshalJSON gives.
func (s *Scope) UnmarshalJSON(content []byte) (err error) {
	var read Scope
	places := map[string]any{}
	for _, f := range Fields {
		places[f.Key()] = f.value(&read).data()
	}
	if err := DecodeObject(content, places); err != nil {
		return fmt.Errorf("in the scope, %w", err)
	}
	if slices.ContainsFunc(Fields, func(f Field) bool { return f.required && f.Text(read) == f.Text(Scope{}) }) {
		return errors.New(`the scope needs "nodes", "requests", "pipeline", "network" and "topology"`)
	}
	*s, err = read.Normal()
	return err
}

// MarshalJSON gives the step as a trace file has it.
func (s Step) MarshalJSON() ([]byte, error) {
	out := struct {
		Kind      Kind   `json:"kind"`
		Node      *int   `json:"node,omitempty"`
		From      *int   `json:"from,omitempty"`
		Send      int    `json:"send,omitempty"`
		Action    string `json:"action,omitempty"`
		Timer     string `json:"timer,omitempty"`
		Shared    bool   `json:"shared,omitempty"`
		LosesSent bool   `json:"loses_sent,omitempty"`
		Note      string `json:"note,omitempty"`
	}{s.Kind, &s.Node, nil, s.Send, s.Action, s.Timer, s.Shared, s.LosesSent, s.Note}
	if s.About().Global {
		out.Node = nil
	}
	if s.About().Message {
		out.From = &s.From
	}
	return json.Marshal(out)
}

// UnmarshalJSON reads the step as a trace file has it.
func (s *Step) UnmarshalJSON(content []byte) error {
	var read Step
	var node, from *int
	err := DecodeObject(content, map[string]any{
		"kind": &read.Kind, "node": &node, "from": &from, "send": &read.Send, "action": &read.Action, "note": &read.Note,
		"timer": &read.Timer, "shared": &read.Shared, "loses_sent": &read.LosesSent,
	})
	if err != nil {
		return fmt.Errorf("in a step, %w", err)
	}
	read.Kind = Kind(Fold(string(read.Kind)))
	if node == nil && !read.About().Global || from == nil && read.About().Message {
		return errors.New(`a step lacks its "node" or "from"`)
	}
	read.Node = *cmp.Or(node, new(int))
	read.From = *cmp.Or(from, new(int))
	*s = read
	return nil
}
