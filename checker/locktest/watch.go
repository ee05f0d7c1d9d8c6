package locktest

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// The watchdog counts its looks at a run that makes no progress, and not the time, since a busy machine slows both alike.
var (
	lookEvery   = 100 * time.Millisecond
	blockedLong = 20 // looks in a row that find no goroutine able to run
	spinsLong   = 50 // looks
)

// showLabels makes Go print a goroutine's labels with its stack. A panic in a goroutine that the code under test started
// cannot be recovered, and its label is then the only way to name the schedule.
var showLabels = sync.OnceFunc(func() {
	_ = os.Setenv("GODEBUG", strings.TrimSuffix("tracebacklabels=1,"+os.Getenv("GODEBUG"), ",")) // The name is valid.
})

// A bubble is a run that is being taken, as it is seen from outside.
type bubble struct {
	progress atomic.Int64
	// header is the start of the stack of its main goroutine, which has the bubble's number.
	header atomic.Pointer[[]byte]
}

// take takes one run. It returns even if the run does not end.
func (s *search) take(p plan) *run {
	s.slots <- struct{}{}
	defer func() { <-s.slots }()
	showLabels()

	w := &World{options: &s.Options, run: run{plan: p}}
	b := new(bubble)
	done := make(chan any, 1)
	go func() {
		defer func() { done <- recover() }()
		synctest.Test(s.t, func(*testing.T) {
			header := make([]byte, 128)
			header = header[:runtime.Stack(header, false)]
			b.header.Store(&header)
			pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels(scheduleVariable, p.String())))
			w.play(s.start, &b.progress)
		})
	}()
	trouble := b.watch(done, s.giveUp)

	w.mu.Lock()
	defer w.mu.Unlock()
	r := w.run
	switch {
	case r.failure == nil && trouble != nil:
		r.failure = trouble
	case r.failure == nil && s.testFailed():
		r.failure = &failure{kind: marked, headline: "the test was marked as failed, by t.Error or the race detector, during this run or one beside it. " +
			"With Workers: 1, it is this one"}
	case trouble != nil && r.failure.kind == endless:
		r.failure = &failure{kind: endless, headline: r.failure.headline, detail: trouble.detail}
	}
	return &r
}

// watch waits for the bubble to end, and returns what is wrong if it does not end cleanly.
func (b *bubble) watch(done <-chan any, giveUp time.Time) *failure {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	var progress int64
	var still, blocked int
	for {
		select {
		case panicked := <-done:
			return b.ended(panicked)
		case <-ticker.C:
		}
		if !giveUp.IsZero() && time.Now().After(giveUp) {
			return b.trouble("the test's deadline came in the middle of this run. Raise go test's -timeout", b.goroutines())
		}
		now := b.progress.Load()
		if now != progress {
			progress = now
			still, blocked = 0, 0
			continue
		}
		still++
		all := b.goroutines()
		unseen := slices.DeleteFunc(slices.Clone(all), func(g goroutine) bool { return !g.blockedUnseen() })
		active := slices.DeleteFunc(all, func(g goroutine) bool { return g.blockedUnseen() || g.durable() })
		blocked++
		if len(active) > 0 || len(unseen) == 0 {
			blocked = 0
		}
		if blocked >= blockedLong {
			return b.trouble("a goroutine is blocked on something that locktest cannot see, so virtual time cannot pass. "+unseen[0].cure(), unseen)
		}
		if len(active) > 0 && still >= spinsLong {
			return b.trouble("the run goes on for ever, with no message. Time passes only while everyone waits, so a loop must sleep, "+
				"and for longer than a few microseconds", active)
		}
	}
}

// ended makes a failure of the panic with which synctest reports goroutines that outlive their bubble.
func (b *bubble) ended(panicked any) *failure {
	if panicked == nil {
		return nil
	}
	left := b.goroutines()
	if len(left) == 0 {
		return &failure{kind: stuck, headline: fmt.Sprint("the run could not be taken: ", panicked)}
	}
	return b.trouble("a goroutine never ends. Close each client before it returns, and stop each server's goroutines in World.Cleanup", left)
}

func (b *bubble) trouble(headline string, culprits []goroutine) *failure {
	const mostShown = 3
	var stacks []string
	for _, g := range culprits {
		stack := fmt.Sprintf("A goroutine is in %q:\n%s", g.state, frames(g.stack))
		if len(stacks) < mostShown && !slices.Contains(stacks, stack) {
			stacks = append(stacks, stack)
		}
	}
	return &failure{kind: stuck, headline: headline, detail: strings.Join(stacks, "")}
}

// A goroutine is one of a dump of all the stacks.
type goroutine struct{ state, stack string }

var headerPattern = regexp.MustCompile(`^goroutine \d+[^[]*\[([^,\]]+)[^\]]*?, synctest bubble (\d+)`)

// goroutines lists those of the bubble, but for the ones that run it.
func (b *bubble) goroutines() (all []goroutine) {
	header := b.header.Load()
	if header == nil {
		return nil
	}
	own := headerPattern.FindStringSubmatch(string(*header))
	var dump strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&dump, 2) // A Builder does not fail.
	for stack := range strings.SplitSeq(dump.String(), "\n\n") {
		match := headerPattern.FindStringSubmatch(stack)
		if match != nil && own != nil && match[2] == own[2] && !strings.Contains(stack, "testingSynctestTest") && !strings.Contains(stack, "synctest.Run(") {
			all = append(all, goroutine{match[1], stack})
		}
	}
	return all
}

// durable says that the goroutine waits for something within its bubble.
func (g goroutine) durable() bool { return strings.Contains(g.state, "(durable)") }

func (g goroutine) blockedUnseen() bool {
	waits := []string{"sync.", "chan ", "select", "IO wait", "syscall"}
	return !g.durable() && slices.ContainsFunc(waits, func(prefix string) bool { return strings.HasPrefix(g.state, prefix) })
}

func (g goroutine) cure() string {
	switch {
	case strings.Contains(g.state, "Mutex"):
		return "It waits for a mutex, whose holder is asleep or awaits a reply. Give each client objects of its own, or use a channel of size 1 for that mutex"
	case g.state == "IO wait" || g.state == "syscall":
		return "It waits for a real socket or file. Connect through a node's Dial and Listen"
	}
	return "It waits for a channel, a context or a WaitGroup from outside the run, such as t.Context(). Make it within the start function"
}

var framePattern = regexp.MustCompile(`(?m)^(\S.*?)(?:\([^()]*\)| in goroutine \d+)?\n\t(\S.*?:\d+)`)

// frames gives the first few calls of a stack that are neither the runtime's nor this package's, and the last.
func frames(stack string) string {
	const mostShown = 5
	plumbing := regexp.MustCompile(`^(created by )?(runtime|panic$|internal/|sync\.|time\.|testing\.|\S*/locktest\.\(?\*?(World|Node|socket|listener|Call)\b)`)
	var lines []string
	for _, match := range framePattern.FindAllStringSubmatch(stack, -1) {
		if !plumbing.MatchString(match[1]) {
			lines = append(lines, fmt.Sprintf("  %s\n      %s\n", match[1], match[2]))
		}
	}
	if len(lines) > mostShown {
		lines = slices.Delete(lines, mostShown-1, len(lines)-1)
	}
	return strings.Join(lines, "")
}
