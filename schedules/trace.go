package schedules

import (
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
)

// A Trace is a run that can be saved and replayed.
type Trace struct {
	Algorithm string
	Scope     Scope
	// Property is what the run breaks: a property's name, "model-error", or nothing for a run that shows a cost.
	Property string
	Steps    []Step
	// LoopStart, if not 0, is the step, counted from 1, from which the rest of the run repeats for ever.
	LoopStart int

	// Parameters holds those of the algorithm's parameters that are not at their defaults, as --set takes them.
	Parameters map[string]string
}

func (t Trace) internal() tracefile.Trace {
	return tracefile.Trace{
		Algorithm: t.Algorithm, Parameters: t.Parameters, Scope: scope.Scope(t.Scope), Property: t.Property,
		Steps: convert[scope.Step](t.Steps), LoopStart: t.LoopStart,
	}
}

func publicTrace(t tracefile.Trace) Trace {
	return Trace{t.Algorithm, Scope(t.Scope), t.Property, convert[Step](t.Steps), t.LoopStart, t.Parameters}
}

// WriteTrace writes a trace file, all at once or not at all.
func WriteTrace(path string, trace Trace) error { return tracefile.Write(path, trace.internal()) }

// ReadTrace reads a trace file of any format up to this release's.
func ReadTrace(path string) (Trace, error) {
	trace, err := tracefile.Read(path)
	return publicTrace(trace), err
}

// MarshalJSON gives the content of a trace file.
func (t Trace) MarshalJSON() ([]byte, error) { return t.internal().MarshalJSON() }

// UnmarshalJSON reads the content of a trace file.
func (t *Trace) UnmarshalJSON(content []byte) error {
	var read tracefile.Trace
	err := read.UnmarshalJSON(content)
	*t = publicTrace(read)
	return err
}
