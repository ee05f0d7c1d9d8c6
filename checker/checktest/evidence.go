package checktest

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
	"github.com/turnstile-mc/turnstile/internal/show/draw"
	"github.com/turnstile-mc/turnstile/internal/show/tell"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// evidence tells a run's story and says where it is saved, on lines that follow a complaint.
func evidence(algorithm model.Algorithm, trace tracefile.Trace) string {
	return evidenceTold(algorithm, trace, func(w io.Writer) error {
		return tell.Show(w, machine.Of(algorithm), trace, tell.Text, draw.TextStyle{})
	})
}

func evidenceTold(algorithm model.Algorithm, trace tracefile.Trace, write func(io.Writer) error) string {
	var story strings.Builder
	err := write(&story)
	if err != nil {
		return "\nthe run cannot be shown: " + words.Printable(err.Error())
	}
	tracePath, pagePath, err := save(machine.Of(algorithm), trace)
	if err != nil {
		return fmt.Sprintf("\n\n%s\nthe trace is not saved: %s", &story, words.Printable(err.Error()))
	}
	return fmt.Sprintf("\n\n%s\ntrace: %s\npage:  %s", &story, tracePath, pagePath)
}

// save does not use the test's TempDir, which is removed before anyone can look.
func save(algorithm *machine.Definition, trace tracefile.Trace) (tracePath, pagePath string, err error) {
	algorithm, err = replay.Fit(algorithm, trace)
	if err != nil {
		return "", "", err
	}
	trace.Algorithm = algorithm.Name
	trace.Parameters = algorithm.Settings()
	dir, err := os.MkdirTemp("", "turnstile-")
	if err != nil {
		return "", "", err
	}
	return tell.Save(dir, algorithm, trace)
}

// fileOf gives a public trace in the form that the internal packages take.
func fileOf(trace schedules.Trace) tracefile.Trace {
	file := tracefile.Trace{
		Algorithm: trace.Algorithm, Parameters: trace.Parameters, Scope: scope.Scope(trace.Scope), Property: trace.Property, LoopStart: trace.LoopStart,
	}
	for _, step := range trace.Steps {
		file.Steps = append(file.Steps, scope.Step(step))
	}
	return file
}

func modelError(algorithm model.Algorithm, failure *schedules.ModelError, trace tracefile.Trace) string {
	complaint := words.Printable(fmt.Sprintf("%s has a %v", algorithm.Name(), failure))
	for line := range strings.Lines(failure.Diff) {
		complaint += "\n" + words.Printable(strings.ReplaceAll(strings.TrimRight(line, "\n"), "\t", "  "))
	}
	return complaint + evidence(algorithm, trace)
}
