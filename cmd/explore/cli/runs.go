package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term/shell"
	"github.com/turnstile-mc/turnstile/internal/base/files"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/internal/report/against"
	"github.com/turnstile-mc/turnstile/internal/show/draw"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A folder is where a command saves its runs.
type folder struct {
	path string
	self shell.Program
}

func (a *app) outFlag(flags *pflag.FlagSet) *folder {
	out := &folder{path: "traces", self: a.self}
	flags.Func("out", "save traces and their pages in this `DIR` (default traces)", func(path string) error {
		if out.path = path; strings.TrimSpace(path) == "" {
			return errors.New("name a folder, or . for this one")
		}
		return nil
	})
	return out
}

// probe finds out before a long search whether the folder can be written. There may be nothing to save, so it
// does not make the folder, and tries the nearest parent that exists.
func (f *folder) probe() error {
	nearest := filepath.Clean(f.path)
	for nearest != filepath.Dir(nearest) {
		if _, err := os.Lstat(nearest); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		nearest = filepath.Dir(nearest)
	}
	file, err := os.CreateTemp(nearest, ".probe")
	if err != nil {
		return fmt.Errorf("cannot save traces in %s (%w): choose another folder with --out", f.path, files.Cause(err))
	}
	return cmp.Or(file.Close(), os.Remove(file.Name()))
}

// save writes each run of a report, and fills in its paths. It tries them all, and returns the first failure.
func (f *folder) save(algorithm model.Algorithm, r report.Report) (failure error) {
	for _, run := range r.Found() {
		saved, err := schedules.Save(f.path, algorithm, run.Trace)
		if failure = cmp.Or(failure, err); err == nil {
			run.TraceFile, run.Page, run.Replay = saved.Trace, saved.Page, f.self.Command("replay", shell.Path(saved.Trace))
		}
	}
	return failure
}

// tellRun writes a run as a story, and then how to see it again.
func tellRun(out *term.Console, algorithm model.Algorithm, r *report.Run) error {
	told, err := against.Story(algorithm, r)
	if err != nil {
		return err
	}
	if err := draw.Text(out, told, draw.TextStyle{Colour: out.Colour}); err != nil {
		return err
	}
	out.Gap()
	out.Paragraph(term.Plain, origin(r))
	tellOpinion(out, r.SecondOpinion)
	tellFiles(out, r)
	return nil
}

// origin says how a run was found, and so whether a shorter one may exist.
func origin(r *report.Run) string {
	switch {
	case r.Shrunk != nil:
		shrunk := "Shrinking was cut short"
		if r.Shrunk.Minimal {
			shrunk = "No step of what is left can be dropped"
		}
		return fmt.Sprintf("Random run %d showed it after %s. %s, and a shorter run may exist.",
			r.Shrunk.Run, words.Count(r.Shrunk.Steps, "step"), shrunk)
	case r.Shortest:
		return "No run of this scope shows it in fewer steps."
	case r.LoopStart > 0:
		return "The loop and the way to it are short, but may not be the shortest."
	}
	return "A shorter run may exist: a limit stopped the search for the shortest."
}

func tellFiles(out *term.Console, r *report.Run) {
	if r.TraceFile != "" {
		out.Say(term.Plain, "  trace:   %s", r.TraceFile)
		out.Say(term.Plain, "  diagram: %s", r.Page)
		out.Say(term.Plain, "  replay:  %s", r.Replay)
	}
	out.Gap()
}

func tellOpinion(out *term.Console, opinion schedules.Opinion) {
	switch opinion {
	case schedules.Agrees:
		out.Paragraph(term.Plain, "Porcupine, which sees only the clients' history, agrees.")
	case schedules.TimedOut:
		out.Paragraph(term.Plain, "Porcupine ran out of time, so there is no second opinion.")
	case schedules.NotAsked:
	}
}

func tellModelError(out *term.Console, algorithm model.Algorithm, m *report.ModelError) error {
	if m == nil {
		return nil
	}
	out.Say(term.Bad, "== A model error ==")
	err := tellRun(out, algorithm, m.Run)
	tellDiff(out, m.Diff)
	return err
}

func summariseModelError(out *term.Console, m *report.ModelError) {
	if m != nil {
		out.Paragraph(term.Bad, "Model error: "+m.Reason+".")
	}
}

func tellDiff(out *term.Console, diff string) {
	if diff == "" {
		return
	}
	out.Say(term.Plain, "  The handler's two answers (-first +second):")
	for line := range strings.Lines(diff) {
		out.Say(term.Plain, "    %s", strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "))
	}
	out.Gap()
}
