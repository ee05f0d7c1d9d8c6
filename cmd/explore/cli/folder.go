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

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term/shell"
	"github.com/turnstile-mc/turnstile/internal/base/files"
	"github.com/turnstile-mc/turnstile/internal/report"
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
		out.path = path
		if strings.TrimSpace(path) == "" {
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
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		run.TraceFile = saved.Trace
		run.Page = saved.Page
		run.Replay = f.self.Command("replay", shell.Path(saved.Trace))
	}
	return failure
}
