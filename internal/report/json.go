package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A Report is a pointer to a Check, a Cost or a Simulation.
type Report interface {
	// Found lists the report's runs, always in the same order.
	Found() []*Run
}

type traces struct {
	Traces []schedules.Trace `json:"traces"`
}

// Encode gives a report as JSON that another machine can use, because it holds the steps of each run as well.
func Encode(r Report) (json.RawMessage, error) {
	var all traces
	for _, run := range r.Found() {
		all.Traces = append(all.Traces, run.Trace)
	}
	return Join(r, all)
}

// Decode reads what Encode gave. It passes over keys that a later release may have added.
func Decode(content []byte, into Report) error {
	var all traces
	if err := cmp.Or(json.Unmarshal(content, into), json.Unmarshal(content, &all)); err != nil {
		return err
	}
	runs := into.Found()
	if len(runs) != len(all.Traces) {
		return fmt.Errorf("the report names %d runs, and holds %d", len(runs), len(all.Traces))
	}
	for i, run := range runs {
		run.Trace = all.Traces[i]
	}
	return nil
}

// Join gives one JSON object with the keys of two, of which the second may be nil. Embedding cannot do that for a type
// that has its own MarshalJSON.
func Join(first, second any) (json.RawMessage, error) {
	left, err := json.Marshal(first)
	if err != nil || second == nil {
		return left, err
	}
	right, err := json.Marshal(second)
	if err != nil {
		return nil, err
	}
	return slices.Concat(left[:len(left)-1], []byte(","), right[1:]), nil
}

// splitScope reads an object that Join made of a scope and something else. A scope refuses keys that are not its own.
func splitScope(content []byte, into *schedules.Scope, rest any) error {
	var members map[string]json.RawMessage
	if err := cmp.Or(json.Unmarshal(content, &members), json.Unmarshal(content, rest)); err != nil {
		return err
	}
	maps.DeleteFunc(members, func(key string, _ json.RawMessage) bool {
		return !slices.ContainsFunc(scope.Fields, func(f scope.Field) bool { return f.Key() == key })
	})
	own, err := json.Marshal(members)
	return cmp.Or(err, json.Unmarshal(own, into))
}
