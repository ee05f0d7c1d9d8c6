package checktest

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// evidence tells a run's story and says where it is saved, on lines that follow a complaint.
func evidence(algorithm model.Algorithm, trace schedules.Trace) string {
	return evidenceTold(algorithm, trace, func(w io.Writer) error { return schedules.Show(w, algorithm, trace, schedules.ShowOptions{}) })
}

func evidenceTold(algorithm model.Algorithm, trace schedules.Trace, tell func(io.Writer) error) string {
	var story strings.Builder
	if err := tell(&story); err != nil {
		return "\nthe run cannot be shown: " + words.Printable(err.Error())
	}
	saved, err := save(algorithm, trace)
	if err != nil {
		return fmt.Sprintf("\n\n%s\nthe trace is not saved: %s", &story, words.Printable(err.Error()))
	}
	return fmt.Sprintf("\n\n%s\ntrace: %s\npage:  %s", &story, saved.Trace, saved.Page)
}

// save does not use the test's TempDir, which is removed before anyone can look.
func save(algorithm model.Algorithm, trace schedules.Trace) (schedules.Saved, error) {
	dir, err := os.MkdirTemp("", "turnstile-")
	if err != nil {
		return schedules.Saved{}, err
	}
	return schedules.Save(dir, algorithm, trace)
}

func modelError(algorithm model.Algorithm, failure *schedules.ModelError, trace schedules.Trace) string {
	complaint := words.Printable(fmt.Sprintf("%s has a %v", algorithm.Name(), failure))
	for line := range strings.Lines(failure.Diff) {
		complaint += "\n" + words.Printable(strings.ReplaceAll(strings.TrimRight(line, "\n"), "\t", "  "))
	}
	return complaint + evidence(algorithm, trace)
}
