package checktest_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/turnstile-mc/turnstile/checker/checktest"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

var (
	echoing = model.Define("echo", echo())
	soloist = schedules.Scope{PerNode: []int{1, 0}}
)

// inBackground makes each request of a node the work of a goroutine that sleeps first, as only a bubble can afford.
func inBackground(start adapter) adapter {
	return func(ctx context.Context, id model.NodeID, nodes int, out *model.Effects[string]) checktest.Node[string] {
		node := start(ctx, id, nodes, out)
		request := node.Request
		wanted := make(chan struct{})
		go func() {
			for {
				select {
				case <-wanted:
					time.Sleep(time.Minute)
					request()
				case <-ctx.Done():
					return
				}
			}
		}()
		node.Request = func() {
			wanted <- struct{}{}
			time.Sleep(time.Minute)
			synctest.Wait()
		}
		return node
	}
}

func TestConformsRunsTheImplementationInABubble(t *testing.T) {
	sound := startEcho(func(*checktest.Node[string], *model.Effects[string]) {})
	for range 2 { // The second bubble must not meet anything that belongs to the first.
		synctest.Test(t, func(t *testing.T) {
			if got := checktest.Conforms(t, echoing, soloist, inBackground(sound)); !got.Complete || got.Answers == 0 {
				t.Errorf("the coverage is %+v", got)
			}
		})
	}
	synctest.Test(t, func(t *testing.T) {
		mute := startEcho(func(n *checktest.Node[string], _ *model.Effects[string]) { n.Exit = func() {} })
		wantFailure(t, func(t testing.TB) { checktest.Conforms(t, echoing, soloist, inBackground(mute)) }, "the code  does nothing", "in step 3,")
		wantFailure(t, func(t testing.TB) { checktest.Holds(t, echoing, soloist) }, "outside synctest.Test")
	})
}

// stuckAtExit is an implementation whose Exit waits until its node is stopped.
func stuckAtExit(ctx context.Context, id model.NodeID, nodes int, out *model.Effects[string]) checktest.Node[string] {
	spoil := func(n *checktest.Node[string], _ *model.Effects[string]) { n.Exit = func() { <-ctx.Done() } }
	return startEcho(spoil)(ctx, id, nodes, out)
}

func TestAnImplementationThatBlocksIsShownWithItsRun(t *testing.T) {
	conform := func(t testing.TB) { checktest.Conforms(t, echoing, soloist, stuckAtExit) }
	synctest.Test(t, func(t *testing.T) { wantFailure(t, conform, "the code  blocks for ever", "in step 3,") })

	defer checktest.LimitPatience(time.Second)()
	path, trace := savedTrace(t, wantFailure(t, conform, "the model sends exit to 1", "the code  does not return within"))
	if name := filepath.Base(path); !strings.HasPrefix(name, "echo-difference-") || len(trace.Steps) != 3 {
		t.Errorf("%s has %d steps", name, len(trace.Steps))
	}
}

func TestAnAdapterThatFailsTheTestIsNotCalledAgain(t *testing.T) {
	output := wantFailure(t, func(t testing.TB) {
		quits := startEcho(func(n *checktest.Node[string], _ *model.Effects[string]) { n.Exit = func() { t.Fatal("no way out") } })
		checktest.Conforms(t, echoing, soloist, quits)
	}, "ends its goroutine")
	if count := strings.Count(output, "no way out"); count != 1 {
		t.Errorf("it failed %d times:\n%s", count, output)
	}
}

func TestAnImplementationThatReadsItsClockIsToldOfEachTick(t *testing.T) {
	spec := echo()
	spec.Exit = func(n model.Node, s int) (_ int, out model.Effects[string]) {
		out.Send(1, fmt.Sprint(n.TicksLeft("t")))
		out.StopTimer("t")
		return s, out
	}
	reading := func(perTick int) adapter {
		return startEcho(func(n *checktest.Node[string], out *model.Effects[string]) {
			left := 2
			n.Exit = func() {
				out.Send(1, fmt.Sprint(left))
				out.StopTimer("t")
			}
			n.Tick = func(ticks int) { left -= ticks * perTick }
		})
	}
	algorithm := model.Define("reader", spec)
	within := schedules.Scope{PerNode: []int{1, 0}, ClockJump: 1, ClockLag: 1}
	checktest.Conforms(t, algorithm, within, reading(1))
	wantFailure(t, func(t testing.TB) { checktest.Conforms(t, algorithm, within, reading(2)) }, "the model sends 1 to 1,", "the code  sends 0 to 1,")
}

// A bubble with a goroutine that waits for a mutex can never end, so the test runs itself again to see the panic.
func TestAnImplementationThatDeadlocksItsBubbleStillGetsAStory(t *testing.T) {
	slow.Skip(t, "it waits for a second")
	const again = "TURNSTILE_TEST_IN_A_WEDGED_BUBBLE"
	if os.Getenv(again) != "" {
		checktest.LimitPatience(time.Second)
		synctest.Test(t, func(t *testing.T) {
			var held sync.Mutex
			held.Lock()
			checktest.Conforms(t, echoing, soloist, startEcho(func(n *checktest.Node[string], _ *model.Effects[string]) { n.Exit = held.Lock }))
		})
		return
	}
	t.Setenv(again, "yes")
	t.Setenv("TMPDIR", t.TempDir())
	output, err := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name(), "-test.timeout", "2m").CombinedOutput()
	for _, part := range []string{"the code  does not return within 1s", "1  node 0 requests"} {
		if err == nil || !strings.Contains(string(output), part) {
			t.Errorf("the failure lacks %q (%v):\n%s", part, err, output)
		}
	}
}
