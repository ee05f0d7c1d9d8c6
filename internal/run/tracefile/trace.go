// Package tracefile reads and writes trace files, and checks all that can be checked without the algorithm.
package tracefile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/turnstile-mc/turnstile/internal/base/files"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

const (
	newestFormat    = 3
	parametersSince = 3
	maxTraceBytes   = 64 << 20
)

// A Trace is a run that can be saved and replayed. Its public twin, schedules.Trace, documents the fields.
type Trace struct {
	Algorithm string
	Scope     scope.Scope
	Property  string
	Steps     []scope.Step
	LoopStart int

	Parameters map[string]string

	// Purpose stands in the file's name if the trace has no Property. It is not saved.
	Purpose string
}

// Check finds what is wrong with a trace whatever the algorithm.
func (t Trace) Check() error {
	within, err := t.Scope.Normal()
	if err != nil {
		return err
	}
	if t.LoopStart < 0 || t.LoopStart > len(t.Steps) {
		return fmt.Errorf("its loop starts at step %d of %d", t.LoopStart, len(t.Steps))
	}
	if t.LoopStart > 0 && scope.Fold(t.Property) != string(property.NoStarvation) {
		return errors.New("it has a loop, which only a trace of no-starvation can have")
	}
	for i, step := range t.Steps {
		about := step.About()
		switch {
		case about.Kind == "":
			err = fmt.Errorf("has the unknown kind %.40q", step.Kind)
		case min(step.Node, step.From) < 0 || max(step.Node, step.From) >= within.Nodes:
			err = fmt.Errorf("names a node outside 0 to %d", within.Nodes-1)
		case about.Message && step.Send < 1:
			err = errors.New(`needs a "send" of 1 or more`)
		case !about.Message && (step.From != 0 || step.Send != 0):
			err = fmt.Errorf("names a message, which a %s cannot", step.Kind)
		case about.Acts != (step.Action != ""):
			err = errors.New(`must have an "action" exactly if it is one`)
		case about.Fires != (step.Timer != ""):
			err = errors.New(`must have a "timer" exactly if it is a timeout`)
		case step.Shared && !about.Asks:
			err = errors.New(`is "shared", which only a request can be`)
		case step.LosesSent && !about.Wipes:
			err = errors.New(`has "loses_sent", which only a crash or a restart can have`)
		case about.Global && step.Node != 0:
			err = errors.New(`is a tick, which has no "node"`)
		}
		if err != nil {
			return fmt.Errorf("step %d %w", i+1, err)
		}
	}
	return nil
}

// format returns the first format that can hold the trace. A trace is written in that one, so that older releases read
// every trace that they could have made.
func (t Trace) format() int {
	within, _ := t.Scope.Normal() // Check reports a bad scope.
	format := within.Format()
	for _, step := range t.Steps {
		format = max(format, step.Format())
	}
	if len(t.Parameters) > 0 {
		format = max(format, parametersSince)
	}
	return format
}

// writtenFormat is format, raised for a property that older releases do not know. A reader cannot insist on that, since
// an older trace may be of an invariant with the same name.
func (t Trace) writtenFormat() int {
	format := t.format()
	for _, p := range property.BuiltIn() {
		if p.Name == t.Property {
			format = max(format, p.Since)
		}
	}
	return format
}

// Write writes a trace file, all at once or not at all.
func Write(path string, trace Trace) error {
	if trace.Algorithm == "" {
		return errors.New("cannot write the trace: it names no algorithm, so set its Algorithm")
	}
	if err := trace.Check(); err != nil {
		return fmt.Errorf("cannot write the trace: %w", err)
	}
	content, err := json.MarshalIndent(trace, "", "  ")
	if err != nil {
		return err
	}
	if len(content) >= maxTraceBytes {
		return fmt.Errorf("cannot write the trace: its %d steps take more than the limit of %d MiB", len(trace.Steps), maxTraceBytes>>20)
	}
	return files.Write(path, append(content, '\n'))
}

// Read reads a trace file of any format up to this release's.
func Read(path string) (Trace, error) {
	content, err := readText(path)
	if err != nil {
		return Trace{}, fmt.Errorf("cannot read %s: %w", path, files.Cause(err))
	}
	var trace Trace
	if err := trace.decode(content); err != nil {
		return Trace{}, fmt.Errorf("%s %w", path, err)
	}
	return trace, nil
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxTraceBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxTraceBytes {
		return nil, fmt.Errorf("it is larger than %d MiB, the limit for a trace", maxTraceBytes>>20)
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return bytes.TrimRight(content, " \t\r\n"), err
}

// Name gives the name of the trace's file, without an extension, as in "lease-expiry_1-mutex-3x1-fifo".
func (t Trace) Name() string {
	parts := []string{words.FileWord(t.Algorithm)}
	for _, name := range slices.Sorted(maps.Keys(t.Parameters)) {
		parts = append(parts, words.FileWord(name+"_"+t.Parameters[name]))
	}
	parts = append(parts, words.FileWord(cmp.Or(t.Property, t.Purpose, "run")), t.Scope.FileName())
	return strings.Join(parts, "-")
}
