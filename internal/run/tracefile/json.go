package tracefile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

type traceJSON struct {
	Format     int          `json:"format"`
	Algorithm  string       `json:"algorithm"`
	Parameters parameters   `json:"parameters,omitempty"`
	Scope      *scope.Scope `json:"scope"`
	Property   string       `json:"property,omitempty"`
	LoopStart  int          `json:"loop_start,omitempty"`
	Steps      []scope.Step `json:"steps"`
}

// MarshalJSON gives the content of a trace file.
func (t Trace) MarshalJSON() ([]byte, error) {
	steps := append([]scope.Step{}, t.Steps...) // No steps are written as [], and not as null.
	return json.Marshal(traceJSON{t.writtenFormat(), t.Algorithm, t.Parameters, &t.Scope, t.Property, t.LoopStart, steps})
}

// UnmarshalJSON reads the content of a trace file.
func (t *Trace) UnmarshalJSON(content []byte) error {
	if err := t.decode(content); err != nil {
		return fmt.Errorf("the JSON %w", err)
	}
	return nil
}

// decode reads a trace. Its errors are worded to follow the name of what was read.
func (t *Trace) decode(content []byte) error {
	const cure = "give a .json file that check, cost or simulate saved"
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(content, new(json.RawMessage))); ok {
		line := 1 + bytes.Count(content[:syntax.Offset], []byte("\n"))
		return fmt.Errorf("is damaged, or is not JSON (line %d: %w): %s", line, syntax, cure)
	}
	// The format and the steps tell a trace from other JSON, so they are looked at first, whatever else is wrong.
	var number, steps json.RawMessage
	_ = scope.DecodeObject(content, map[string]any{"format": &number, "steps": &steps})
	format, badNumber := strconv.Atoi(string(number))
	switch {
	case badNumber == nil && format > newestFormat:
		return fmt.Errorf("has format %d, and this release reads up to format %d: use a newer Turnstile", format, newestFormat)
	case badNumber != nil && number != nil && steps != nil:
		return errors.New(`is a damaged trace: write its "format", and every other number, as plain digits such as 1`)
	case format < 1 || steps == nil:
		return fmt.Errorf(`is not a Turnstile trace, as it lacks a "format" number or "steps": %s`, cure)
	}
	*t = Trace{}
	err := scope.DecodeObject(content, map[string]any{
		"format": &format, "algorithm": &t.Algorithm, "scope": &t.Scope, "property": &t.Property,
		"loop_start": &t.LoopStart, "steps": &t.Steps, "parameters": (*parameters)(&t.Parameters),
	})
	if err == nil && (t.Algorithm == "" || t.Scope.Nodes == 0 || t.Steps == nil) {
		err = errors.New(`it needs an "algorithm", a "scope" and a list of "steps"`)
	}
	if err == nil && format == 1 {
		_, err = t.Scope.WithServers(0) // In format 1, a list of requests has every node.
	}
	if err == nil && t.format() > format {
		err = fmt.Errorf(`it has "format" %d, but its steps, scope or parameters need format %d`, format, t.format())
	}
	err = cmp.Or(err, t.Check())
	if err != nil {
		return fmt.Errorf("is a damaged trace (%w): mend it, or save it again", err)
	}
	return nil
}
