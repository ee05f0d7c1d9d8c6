package play

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/e2e/browser"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/schedules"
)

func TestInChromium(t *testing.T) {
	b := browsertest.Start(t)
	fresh := func(t *testing.T) browsertest.Tab {
		pair := tracefile.Trace{Scope: scope.Scope{Nodes: 2, Network: scope.Reorder}}
		return b.Open(t, serve(t, newGame(t, toy.BuiltIn(t, "lamport"), pair, "mutex")))
	}
	t.Run("mouse", func(t *testing.T) { followTheHints(fresh(t)) })
	t.Run("keys", func(t *testing.T) { playByKeys(fresh(t)) })
	t.Run("touch", func(t *testing.T) { playByTouch(fresh(t)) })
	t.Run("branch", func(t *testing.T) { branchOff(b.Open(t, serve(t, sample(t, "lamport-deadlock")))) })
	t.Run("text", func(t *testing.T) {
		const name = `</script><b x="1">&amp;`
		algorithm := toy.Define(toy.Spec{Actions: toy.Offers(toy.Action{Name: name, Do: toy.Sends(0, name)})})
		p := b.Open(t, serve(t, newGame(t, algorithm, tracefile.Trace{Scope: scope.Scope{Nodes: 2}})))
		p.Shows(".choice:nth-child(2) span", "node 0 takes action "+name)
		p.Press("2")
		p.Shows(".diagram .action text", name)
		p.Shows("[x='1']")
	})
}

func followTheHints(p browsertest.Tab) {
	p.Click("#hints")
	for _, left := range []string{"6 steps", "5 steps", "4 steps", "3 steps", "2 steps", "1 step"} {
		best := `[...document.querySelectorAll(".doomed")].find((e) => e.textContent === "can break mutex in ` + left + `")`
		p.Becomes(best+` !== undefined && (`+best+`.id = "best")`, "best")
		p.Click("#best")
	}
	p.Shows("h1", "Nodes 0 and 1 are in the critical section at once.")
	p.Shows("#remark", "breaks mutex")

	folder := p.TempDir()
	_, err := chromedp.Call(p.BrowserContext(), browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
	must(p.T, err)
	p.Click("#save")
	path := filepath.Join(folder, "played-lamport-mutex-2x1-reorder.json")
	for range 1500 {
		if file, err := os.Stat(path); err == nil && file.Size() > 0 {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	trace, err := schedules.ReadTrace(path)
	must(p.T, err)
	toy.WantEqual(p.T, "outcome", schedules.Reproduced, toy.Replay(p.T, toy.BuiltIn(p.T, "lamport"), trace).Outcome)
}

func playByKeys(p browsertest.Tab) {
	p.Shows(".choice span", "node 0 requests", "node 1 requests")
	p.Press("111")
	p.Shows("#position", "Step 3 of 3")
	p.Press("u")
	p.Shows("#sentence", "node 1 requests, sends REQUEST(1) to 0")
	p.Becomes("location.hash", "#2")
	p.Do(chromedp.Reload())
	p.Shows("#prompt", "Choose step 3")
	p.Do(chromedp.Focus(chromedp.CSS(".choice")))
	p.Press(kb.Tab, kb.Enter)
	p.Shows("#sentence", "node 1 gets REQUEST(1) from 0, sends REPLY(2) to 0")
	p.Shows("#prompt", "Choose step 4")
	p.Becomes("document.activeElement.className", "choice")
}

func playByTouch(p browsertest.Tab) {
	p.Do(chromedp.EmulateViewport(390, 700, chromedp.EmulateMobile, chromedp.EmulateTouch))
	p.Shows("#prompt", "Choose step 1")
	p.Sees(".choice:nth-child(2)")
	p.Do(chromedp.Tap(chromedp.CSS(".choice:nth-child(2)")))
	p.Shows("#sentence", "node 1 requests, sends REQUEST(1) to 0")
	p.Do(chromedp.Tap(chromedp.CSS("#undo")))
	p.Shows("#position", "Step 0 of 0")
}

func branchOff(p browsertest.Tab) {
	p.Shows("h1", "Deadlock: node 0 will wait for ever.")
	p.Press(kb.Home, strings.Repeat(kb.ArrowRight, 4))
	p.Shows("#prompt", "Branch off: choose another step 5")
	p.Shows(".choice.taken span", "node 0 gets REPLY(3) from 1")
	p.Shows(".choice .passes", "overtakes REPLY(2)")
	p.Press("h")
	p.Shows(".outlook", "cannot lead to a violation of no-deadlock", "can break no-deadlock in 4 steps")
	p.Click(".choice:not(.taken)")
	p.Shows("h1", "No property is broken so far.")
	p.Shows("#position", "Step 5 of 5")
	p.Click("#undo")
	p.Shows("h1", "Deadlock: node 0 will wait for ever.")
	p.Shows("#position", "Step 4 of 8")
}
