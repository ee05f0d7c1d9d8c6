package cli

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/schedules"
)

// Work that ends sooner than this says nothing on standard error.
const longEnough = time.Second

// ticker returns a function that shows its line once the work has proved long, a few times a second.
func ticker(stderr *term.Console) func(line string) {
	next := time.Now().Add(longEnough)
	return func(line string) {
		if now := time.Now(); now.After(next) {
			stderr.Live(line)
			next = now.Add(longEnough / 10)
		}
	}
}

// A watcher follows the searches of one command.
type watcher struct {
	stderr *term.Console
	tick   func(line string)
	final  bool

	scope     schedules.Scope
	since     time.Time // when the search of this scope was first seen
	announced map[string]bool
}

// watch shows progress. It announces verdicts only if they are final, which those on a rung of the ladder are not.
func watch(stderr *term.Console, final bool) func(checker.Progress) {
	return (&watcher{stderr: stderr, tick: ticker(stderr), final: final}).see
}

func (w *watcher) see(p checker.Progress) {
	if !report.SameScope(p.Scope, w.scope) {
		w.scope = p.Scope
		w.since = time.Now().Add(-p.Elapsed)
		w.announced = map[string]bool{}
	}
	if w.final && time.Since(w.since) > 2*longEnough {
		w.announce(p.Decided)
	}
	rate := humanize.SIWithDigits(float64(p.States)/max(p.Elapsed.Seconds(), 0.001), 1, "/s")
	w.tick(fmt.Sprintf("%s: %s, %s, depth %d, %s (%s)",
		p.Phase, words.Count(p.States, "state"), rate, p.Depth, humanize.IBytes(uint64(p.Memory)), w.scope))
}

// announce gives verdicts at once, so that a slow property does not hold up the quick ones.
func (w *watcher) announce(decided []checker.Result) {
	for _, result := range decided {
		if !w.announced[result.Name] && (result.Verdict == checker.Holds || result.Verdict == checker.Violated) {
			w.announced[result.Name] = true
			w.stderr.Say(term.Plain, "%s: %s (%s); the search goes on", result.Name, result.Verdict, w.scope)
		}
	}
}
