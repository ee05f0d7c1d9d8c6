package locktest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/turnstile-mc/turnstile/internal/base/files"
	"github.com/turnstile-mc/turnstile/internal/base/words"
)

func number(n int) string { return humanize.Comma(int64(n)) }

func show(d time.Duration) time.Duration { return d.Round(time.Microsecond) }

func (f *failure) sentence() string {
	return words.Printable(strings.TrimSuffix(f.headline, ".")) + "."
}

// report tells of a failed run. It takes the run again, to see whether it fails each time.
func (s *search) report(r *run) string {
	f := r.failure
	where := fmt.Sprintf("%s, with %s", s.found, words.Count(len(r.applied), "deviation"))
	if len(r.applied) == 0 {
		where = "the plain run, with no deviation"
	}
	headline := f.sentence()
	var text strings.Builder
	switch {
	case slices.Contains(s.Properties, f.kind):
		fmt.Fprintf(&text, "%s is violated in %s.\n%s\n", f.kind, where, headline)
	case f.kind == empty:
		fmt.Fprintf(&text, "this test shows nothing: %s\n", headline)
	default:
		fmt.Fprintf(&text, "%s\nThis is in %s.\n", headline, where)
	}
	for _, c := range f.culprits {
		fmt.Fprintf(&text, "  %s is inside from %v to %v%s.\n", c.node.name, show(c.entered), show(c.left), describe(c.Hold))
	}
	if f.detail != "" {
		fmt.Fprintf(&text, "\n%s\n", strings.TrimSuffix(f.detail, "\n"))
	}
	if len(r.story) > 0 {
		fmt.Fprintf(&text, "\n%s", r.tell(s.replays))
	}
	text.WriteString(s.repeats(r))
	return text.String()
}

func (s *search) repeats(r *run) string {
	taken, failed := 0, 0
	for ; taken < tries && s.mayRepeat(r); taken++ {
		again := s.take(r.applied)
		if again.failsAs(r) {
			failed++
		}
	}
	if failed == taken {
		return ""
	}
	return fmt.Sprintf("\nThis schedule failed again in %d of %d runs. Random jitter does that, and so does state that outlives a run.\n", failed, taken)
}

// picture saves a timeline of the holds and the deviations, and says where. It does not use the test's TempDir, which is
// removed before anyone can look.
func (s *search) picture(r *run) string {
	if !slices.Contains(s.Properties, r.failure.kind) {
		return ""
	}
	var svg bytes.Buffer
	_ = r.timeline().SVG(&svg) // A Buffer does not fail.
	folder, err := os.MkdirTemp("", "turnstile-")
	path := filepath.Join(folder, r.failure.kind+".svg")
	if err == nil {
		err = files.Write(path, svg.Bytes())
	}
	if err != nil {
		return "\nthe picture is not saved: " + words.Printable(err.Error())
	}
	return "\npicture: " + path
}

// command gives the line that takes a run again, and tells its whole story.
func (s *search) command(r *run) string {
	if r.failure.kind == empty {
		return ""
	}
	names := strings.Split(s.t.Name(), "/")
	for i, name := range names {
		names[i] = "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "'", `\x27`) + "$"
	}
	command := fmt.Sprintf("\nrepeat:  %s='%v' go test -v -run '%s'", scheduleVariable, r.applied, strings.Join(names, "/"))
	if build, ok := debug.ReadBuildInfo(); ok && !strings.HasPrefix(build.Path, "command-line-arguments") {
		command += " " + strings.TrimSuffix(build.Path, ".test")
	}
	return command
}
