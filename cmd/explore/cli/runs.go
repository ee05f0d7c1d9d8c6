package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/internal/report/against"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/show/draw"
	"github.com/turnstile-mc/turnstile/internal/show/story"
	"github.com/turnstile-mc/turnstile/internal/show/tell"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A narrator tells the runs that a command found: briefly, or in full.
type narrator struct {
	algorithm model.Algorithm
	verbose   bool
}

// tellRuns tells each counterexample, and the model error.
func (n narrator) tellRuns(out *term.Console, f report.Findings) error {
	var told []report.Property
	var repeats [][2]report.Property // each with the one whose run it repeats
	for _, p := range f.Properties {
		if p.Run == nil {
			continue
		}
		first := slices.IndexFunc(told, func(other report.Property) bool { return repeatsStart(p, other) })
		if first >= 0 && !n.verbose {
			repeats = append(repeats, [2]report.Property{p, told[first]})
			continue
		}
		if err := n.tellCounterexample(out, p, told == nil); err != nil {
			return err
		}
		told = append(told, p)
	}
	for _, pair := range repeats {
		tellRepeat(out, pair[0], pair[1])
	}
	if repeats != nil {
		out.Gap()
	}
	return n.tellModelError(out, f.ModelError)
}

// repeatsStart reports whether the run that breaks a property is the start of another's, or the whole of it.
func repeatsStart(p, other report.Property) bool {
	ours := p.Trace.Steps
	theirs := other.Trace.Steps
	switch {
	case p.Verdict != checker.Violated || other.Verdict != checker.Violated || p.LoopStart > 0:
		return false
	case len(ours) == 0 || len(ours) > len(theirs) || !report.SameScope(p.Trace.Scope, other.Trace.Scope):
		return false
	}
	return slices.Equal(ours, theirs[:len(ours)])
}

func tellRepeat(out *term.Console, p, first report.Property) {
	where := "the same run as " + first.Name
	if p.Steps < first.Steps {
		where = fmt.Sprintf("step %d of the run for %s", p.Steps, first.Name)
	}
	if p.TraceFile == "" {
		out.Paragraph(term.Bad, fmt.Sprintf("%s breaks in %s.", p.Name, where))
		return
	}
	out.Offer(term.Bad, fmt.Sprintf("%s breaks in %s:", p.Name, where), p.TraceFile)
}

// tellCounterexample introduces the algorithm before the first brief story, since none of those does.
func (n narrator) tellCounterexample(out *term.Console, p report.Property, first bool) error {
	told, err := storyOf(n.algorithm, p.Run)
	if err != nil {
		return err
	}
	if rules := told.Rules(); first && !n.verbose && rules != nil {
		for _, sentence := range rules {
			out.Paragraph(term.Faint, sentence)
		}
		out.Gap()
	}
	if p.Verdict == checker.Violated {
		out.Say(term.Bad, "== %s is violated ==", p.Name)
	} else {
		out.Say(term.Warning, "== %s is inconclusive: a bound cuts this run short ==", p.Name)
	}
	return n.tellRun(out, told, p.Run)
}

func storyOf(algorithm model.Algorithm, r *report.Run) (*story.Story, error) {
	played, err := replay.Play(context.Background(), machine.Of(algorithm), report.File(r.Trace))
	if err != nil {
		return nil, err
	}
	told := tell.Explain(played)
	if r.Departure != nil {
		against.Mark(told, r.Departure)
	}
	return told, nil
}

// tellRun writes a run's story, and then how to see it again.
func (n narrator) tellRun(out *term.Console, told *story.Story, r *report.Run) error {
	if err := draw.Text(out, told, draw.TextStyle{Colour: out.Colour, Width: out.ProseWidth(), Brief: !n.verbose}); err != nil {
		return err
	}
	if r.Departure != nil {
		out.Paragraph(term.Plain, r.Departure.Reason)
	}
	if n.verbose {
		out.Gap()
	}
	if n.verbose || !r.Shortest {
		out.Paragraph(term.Plain, origin(r))
	}
	if n.verbose {
		tellOpinion(out, r.SecondOpinion)
	}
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

func (n narrator) tellModelError(out *term.Console, m *report.ModelError) error {
	if m == nil {
		return nil
	}
	told, err := storyOf(n.algorithm, m.Run)
	if err != nil {
		return err
	}
	out.Say(term.Bad, "== A model error ==")
	err = n.tellRun(out, told, m.Run)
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
