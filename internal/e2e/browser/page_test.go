package draw_test

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/turnstile-mc/turnstile/internal/e2e/browser"
	"github.com/turnstile-mc/turnstile/schedules"
)

type tab = browsertest.Tab

// open shows a run from a file. When the test ends, the browser must have fetched that file alone.
func open(t *testing.T, b *browsertest.Browser, run sample, format schedules.Format) tab {
	path := filepath.ToSlash(run.save(t, t.TempDir(), "run", format))
	return b.Open(t, (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(path, "/")}).String())
}

func TestInChromium(t *testing.T) {
	b := browsertest.Start(t)
	t.Run("keys", func(t *testing.T) { stepByKeys(open(t, b, deadlock(t), schedules.HTML)) })
	t.Run("clicks", func(t *testing.T) { stepByClicks(open(t, b, faulty(), schedules.HTML)) })
	t.Run("loop", func(t *testing.T) { goRoundTheLoop(open(t, b, favouritism(), schedules.HTML)) })
	t.Run("long", func(t *testing.T) { keepTheStepInView(open(t, b, long(t), schedules.HTML)) })
	t.Run("awkward", func(t *testing.T) { showTextAsText(open(t, b, awkwardRun(), schedules.HTML)) })
	t.Run("dark", func(t *testing.T) { followTheColourScheme(open(t, b, sample{algorithm: chatter("")}, schedules.HTML)) })
	t.Run("address", func(t *testing.T) { keepTheStep(open(t, b, long(t), schedules.HTML)) })
	t.Run("double click", func(t *testing.T) { doubleClick(open(t, b, long(t), schedules.HTML)) })
	t.Run("narrow", func(t *testing.T) { openOnTheCulprit(open(t, b, strandedAmong(t, 12), schedules.HTML)) })
	t.Run("later labels", func(t *testing.T) { hideLaterLabels(open(t, b, deadlock(t), schedules.HTML)) })
	t.Run("both runs", func(t *testing.T) { showBothRuns(open(t, b, deadlock(t), schedules.HTML)) })
	t.Run("svg", func(t *testing.T) { fitTextInBoxes(open(t, b, deadlock(t), schedules.SVG)) })
}

func stepByKeys(p tab) {
	p.Shows("h1", "Deadlock: node 0 will wait for ever.")
	p.Shows("#facts", "lamport; 2 nodes with requests 2,0, pipeline 2, reorder; 8 steps")
	p.Shows(".mishap", "Out of order: REPLY(3) overtakes REPLY(2) on the link from 1 to 0 (step 5).")
	p.Shows("#position", "Step 8 of 8")

	p.Press(kb.Home, kb.ArrowLeft)
	p.Shows("#position", "Step 0 of 8")
	p.Shows(".changed")
	p.Shows("#links", "Every link is empty.")

	p.Press(kb.ArrowRight, kb.ArrowRight, kb.ArrowDown)
	p.Shows("#sentence", "node 1 gets REQUEST(1) from 0, sends REPLY(2) to 0")
	p.Shows(".link b", "0 → 1", "1 → 0")
	p.Shows(".letter", "REQUEST(1) delivered", "REQUEST(2)", "REPLY(2) just sent")

	p.Press(kb.ArrowRight, kb.ArrowRight)
	p.Shows("#overtaking", "REPLY(3) overtakes REPLY(2) (sent in step 3)")
	p.Shows(".status", "2 requests waiting → inside, 1 more waiting", "idle")
	p.Shows(".changed", "Clock = 2 → 4")
	p.Shows(".node:not(.acting) .variable", "Clock = 3", "Queue = [(1, 0), (2, 0)]", "Replies = []")

	p.Press(kb.ArrowUp)
	p.Shows("#position", "Step 4 of 8")
	p.Shows("#overtaking", "")
	p.Press(kb.End, kb.ArrowRight)
	p.Shows("#position", "Step 8 of 8")
}

func stepByClicks(p tab) {
	p.Click("#first")
	p.Click("#next")
	p.Shows("#sentence", "node 0 requests, sends ASK to 1 and 2")
	p.Click(".diagram .stop")
	p.Shows("#sentence", "node 2 crashes")
	p.Shows(".status", "waiting", "waiting", "waiting → crashed")
	p.Shows(".letter:has(del)", "ASK receiver crashed", "ASK receiver crashed")
	p.Click("#back")
	p.Shows("#sentence", "node 0 loses ASK from 1")
	p.Shows(".letter:has(del)", "ASK lost")
	p.Click("#last")
	p.Shows("#sentence", "node 0 gets GO from 1, FAILS")
}

func goRoundTheLoop(p tab) {
	p.Shows("#position", "Step 8 of 8, then back to step 4")
	p.Press(kb.ArrowRight)
	p.Shows("#position", "Step 4 of 8, in the loop")
	p.Press(kb.ArrowLeft)
	p.Shows("#position", "Step 3 of 8")
}

func keepTheStepInView(p tab) {
	const inView = `(() => {
		const [row, names, pane] = [".cursor", ".names", ".scroller"].map((s) => document.querySelector(s).getBoundingClientRect());
		return row.height > 0 && names.top >= pane.top - 1 && row.top >= names.bottom - 1 && row.bottom <= Math.min(pane.bottom, innerHeight);
	})()`
	for _, keys := range []string{kb.End, kb.Home, strings.Repeat(kb.PageDown, 6), strings.Repeat(kb.PageUp, 3)} {
		p.Press(keys)
		p.Becomes(inView, "true")
	}
	p.Shows("#position", "Step 30 of 200")
	equal(p.T, "nodes", browsertest.Evaluate[int](p, `document.querySelectorAll(".node").length`), 7)
	fitTextInBoxes(p)

	browsertest.Evaluate[string](p, `location.hash = "#123"`)
	p.Shows("#position", "Step 123 of 200")
}

func showTextAsText(p tab) {
	containsAll(p.T, browsertest.Evaluate[string](p, "document.body.innerText"), awkwardShown, everyRole...)
	p.Shows("#sentence", "node 0 takes action action "+awkwardShown+", sends tick to 0")
	p.Shows(".changed ins", "variable "+awkwardShown)
	p.Shows("[x='1']")
	fitTextInBoxes(p)
}

func followTheColourScheme(p tab) {
	for scheme, want := range map[string]string{"light": "rgb(255, 255, 255)", "dark": "rgb(15, 20, 26)"} {
		p.Prefer(scheme)
		equal(p.T, scheme+" page", browsertest.Evaluate[string](p, "getComputedStyle(document.body).backgroundColor"), want)
		equal(p.T, scheme+" label", browsertest.Evaluate[string](p, `getComputedStyle(document.querySelector(".message .box")).fill`), want)
	}
}

// fitTextInBoxes checks the layout's guesses at widths against a real font.
func fitTextInBoxes(p tab) {
	spilt := browsertest.Evaluate[[]string](p, `[...document.querySelectorAll(".label text")].filter((text) =>
		text.getComputedTextLength() > text.parentNode.firstChild.width.baseVal.value + 1).map((text) => text.textContent)`)
	equal(p.T, "text wider than its box", spilt, []string{})
}

func keepTheStep(p tab) {
	p.Press(kb.Home, strings.Repeat(kb.PageDown, 7), kb.ArrowRight)
	p.Becomes("location.hash", "#71")
	p.Do(chromedp.Reload())
	p.Shows("#position", "Step 71 of 200")
	for _, size := range [][2]int64{{390, 700}, {900, 500}, {1600, 1000}} {
		p.Do(chromedp.EmulateViewport(size[0], size[1]))
		p.Sees(".numbers .label:nth-of-type(72)")
		p.Shows("#position", "Step 71 of 200")
	}
}

// The row is at the edge of the pane, where scrolling after the first click would put another row under the second.
func doubleClick(p tab) {
	p.Press(kb.Home)
	at := browsertest.Evaluate[[3]float64](p, `(() => {
		const floor = document.querySelector(".scroller").getBoundingClientRect().bottom - 20;
		const boxes = [...document.querySelectorAll(".numbers .label")].map((e) => e.getBoundingClientRect());
		const step = boxes.findLastIndex((box) => box.bottom < floor);
		return [boxes[step].right + 60, boxes[step].top + 5, step];
	})()`)
	p.Do(chromedp.MouseClickXY(at[0], at[1]), chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
	p.Shows("#position", fmt.Sprintf("Step %.0f of 200", at[2]))
}

// strandedAmong is a deadlock of the last of many nodes, whose request is lost after the others have had their turns.
func strandedAmong(t *testing.T, nodes int) sample {
	trace := schedules.Trace{Property: "no-deadlock", Scope: schedules.Scope{Nodes: nodes, Lose: 1}}
	for id := 1; id < nodes-1; id++ {
		trace.Steps = append(trace.Steps, request(id), deliver(id, 0, 1), deliver(0, id, 1), exit(id), deliver(id, 0, 2))
	}
	trace.Steps = append(trace.Steps, request(nodes-1), schedules.Step{Kind: schedules.Lose, From: nodes - 1, Send: 1})
	return sample{builtIn(t, "central"), trace}
}

func openOnTheCulprit(p tab) {
	for _, size := range [][2]int64{{1280, 720}, {390, 700}} {
		p.Do(chromedp.EmulateViewport(size[0], size[1]), chromedp.Reload())
		p.Sees(".diagram .violation")
		p.Sees(".names .label:last-of-type")
		p.Sees(".numbers .label:last-of-type")
		p.Becomes(`document.querySelector(".diagram").getScreenCTM().a`, "1")
		p.Becomes("document.documentElement.scrollWidth <= innerWidth", "true")
	}
}

// REPLY(2) is delivered in step 6, and its label lies in the row of step 5.
func hideLaterLabels(p tab) {
	const hidden = `[...document.querySelector(".pane").querySelectorAll(".label.message")].filter((e) =>
		getComputedStyle(e).visibility === "hidden").map((e) => e.textContent.trim())`
	p.Press(kb.Home, strings.Repeat(kb.ArrowRight, 5))
	p.Becomes(hidden, "REPLY(2)")
	p.Press(kb.ArrowRight)
	p.Becomes(hidden, "")
}

func showBothRuns(p tab) {
	p.Becomes(`document.querySelector(".pane + .pane").offsetWidth`, "0")
	p.Click("#compare")
	p.Sees(".pane + .pane h2")
	p.Shows(".pane + .pane h2", "Had REPLY(2) come first (the runs part at the dotted line)")
	p.Press(kb.Home, strings.Repeat(kb.ArrowRight, 5))
	p.Shows("#sentence", "node 0 gets REPLY(3) from 1, ENTERS")
	p.Press("o")
	p.Shows("#sentence", "node 0 gets REPLY(2) from 1, ENTERS")
	p.Becomes("location.hash", "#5-other")
	p.Do(chromedp.Reload())
	p.Shows("#sentence", "node 0 gets REPLY(2) from 1, ENTERS")
}
