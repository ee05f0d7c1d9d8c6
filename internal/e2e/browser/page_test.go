package browser

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/turnstile-mc/turnstile/internal/testkit/samples"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/schedules"
)

// open shows a run from a file. When the test ends, the browser must have fetched that file alone.
func open(t *testing.T, b *Browser, run samples.Run, format schedules.Format) Tab {
	path := filepath.ToSlash(run.Save(t, t.TempDir(), "run", format))
	return b.Open(t, (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(path, "/")}).String())
}

const traces = "../../../testdata/traces/"

func kept(t *testing.T, name string) samples.Run {
	trace, err := schedules.ReadTrace(traces + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return samples.Run{Algorithm: toy.BuiltIn(t, trace.Algorithm), Trace: trace}
}

func TestTheSavedPage(t *testing.T) {
	b := Start(t)
	t.Run("keys", func(t *testing.T) { stepByKeys(open(t, b, samples.Deadlock(t), schedules.HTML)) })
	t.Run("clicks", func(t *testing.T) { stepByClicks(open(t, b, samples.Faulty(), schedules.HTML)) })
	t.Run("loop", func(t *testing.T) { goRoundTheLoop(open(t, b, samples.Favouritism(), schedules.HTML)) })
	t.Run("long", func(t *testing.T) { keepTheStepInView(open(t, b, samples.Long(t), schedules.HTML)) })
	t.Run("awkward", func(t *testing.T) { showTextAsText(open(t, b, samples.AwkwardRun(), schedules.HTML)) })
	t.Run("dark", func(t *testing.T) {
		followTheColourScheme(open(t, b, samples.Run{Algorithm: samples.Chatter("")}, schedules.HTML))
	})
	t.Run("address", func(t *testing.T) { keepTheStep(open(t, b, samples.Long(t), schedules.HTML)) })
	t.Run("double click", func(t *testing.T) { doubleClick(open(t, b, samples.Long(t), schedules.HTML)) })
	t.Run("narrow", func(t *testing.T) { openOnTheCulprit(open(t, b, strandedAmong(t, 12), schedules.HTML)) })
	t.Run("later labels", func(t *testing.T) { hideLaterLabels(open(t, b, samples.Deadlock(t), schedules.HTML)) })
	t.Run("both runs", func(t *testing.T) { showBothRuns(open(t, b, samples.Deadlock(t), schedules.HTML)) })
	t.Run("room", func(t *testing.T) { fitEveryWindow(open(t, b, kept(t, "format-2/pause"), schedules.HTML)) })
	t.Run("phone", func(t *testing.T) { fitAPhone(open(t, b, kept(t, "lamport-mutex"), schedules.HTML)) })
	t.Run("zoom", func(t *testing.T) { readTheWholeExplanation(open(t, b, kept(t, "format-2/restart"), schedules.HTML)) })
	t.Run("print", func(t *testing.T) { printOnPaper(open(t, b, kept(t, "format-2/pause"), schedules.HTML)) })
	t.Run("svg", func(t *testing.T) { fitTextInBoxes(open(t, b, samples.Deadlock(t), schedules.SVG)) })
}

func stepByKeys(p Tab) {
	p.Shows("h1", "Deadlock: node 0 will wait for ever.")
	p.Shows("#subtitle", "lamport; 2 nodes with requests 2,0, pipeline 2, reorder; 8 steps")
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
	p.Shows(".node:not(.acting) .variable", "Clock = 3", "Queue = [(1, 0), (2, 0)]")

	p.Press(kb.ArrowUp)
	p.Shows("#position", "Step 4 of 8")
	p.Shows("#overtaking", "")
	p.Press(kb.End, kb.ArrowRight)
	p.Shows("#position", "Step 8 of 8")
}

func stepByClicks(p Tab) {
	p.Click("#first")
	p.Click("#next")
	p.Shows("#sentence", "node 0 requests, sends ASK to 1 and 2")
	p.Click(".shown .diagram .stop")
	p.Shows("#sentence", "node 2 crashes")
	p.Shows(".status", "waiting", "waiting", "waiting → crashed")
	p.Shows(".letter:has(del)", "ASK receiver crashed", "ASK receiver crashed")
	p.Click("#back")
	p.Shows("#sentence", "node 0 loses ASK from 1")
	p.Shows(".letter:has(del)", "ASK lost")
	p.Click("#last")
	p.Shows("#sentence", "node 0 gets GO from 1, FAILS")
}

func goRoundTheLoop(p Tab) {
	p.Shows("#position", "Step 8 of 8, then back to step 4")
	p.Press(kb.ArrowRight)
	p.Shows("#position", "Step 4 of 8, in the loop")
	p.Press(kb.ArrowLeft)
	p.Shows("#position", "Step 3 of 8")
}

func keepTheStepInView(p Tab) {
	const inView = `(() => {
		const [row, names, pane] = [".cursor", ".names", ".scroller"].map((s) => document.querySelector(s).getBoundingClientRect());
		return row.height > 0 && names.top >= pane.top - 1 && row.top >= names.bottom - 1 && row.bottom <= Math.min(pane.bottom, innerHeight);
	})()`
	for _, keys := range []string{kb.End, kb.Home, strings.Repeat(kb.PageDown, 6), strings.Repeat(kb.PageUp, 3)} {
		p.Press(keys)
		p.Becomes(inView, "true")
	}
	p.Shows("#position", "Step 30 of 200")
	toy.WantEqual(p.T, "nodes", Evaluate[int](p, `document.querySelectorAll(".node").length`), 7)
	fitTextInBoxes(p)

	Evaluate[string](p, `location.hash = "#123"`)
	p.Shows("#position", "Step 123 of 200")
}

func showTextAsText(p Tab) {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	for _, role := range []string{"algorithm", "action", "invariant", "complaint", "message", "Note备注 = variable"} {
		toy.WantText(p.T, squeeze(Evaluate[string](p, "document.body.innerText")), squeeze(role+samples.AwkwardShown))
	}
	p.Shows("#sentence", "node 0 takes action action "+samples.AwkwardShown+", sends tick to 0")
	p.Shows(".changed ins", "variable "+samples.AwkwardShown)
	p.Shows("[x='1']")
	fitTextInBoxes(p)
}

func followTheColourScheme(p Tab) {
	for scheme, want := range map[string]string{"light": "rgb(255, 255, 255)", "dark": "rgb(15, 20, 26)"} {
		p.Prefer(scheme)
		toy.WantEqual(p.T, scheme+" page", Evaluate[string](p, "getComputedStyle(document.body).backgroundColor"), want)
		toy.WantEqual(p.T, scheme+" label", Evaluate[string](p, `getComputedStyle(document.querySelector(".message .box")).fill`), want)
	}
}

// fitTextInBoxes checks the layout's guesses at widths against a real font.
func fitTextInBoxes(p Tab) {
	spilt := Evaluate[[]string](p, `[...document.querySelectorAll(".shown .label text, :root > g .label text")].filter((text) =>
		text.getComputedTextLength() > text.parentNode.firstChild.width.baseVal.value + 1).map((text) => text.textContent)`)
	toy.WantEqual(p.T, "text wider than its box", spilt, []string{})
}

func keepTheStep(p Tab) {
	p.Press(kb.Home, strings.Repeat(kb.PageDown, 7), kb.ArrowRight)
	p.Becomes("location.hash", "#71")
	p.Do(chromedp.Reload())
	p.Shows("#position", "Step 71 of 200")
	for _, size := range [][2]int64{{390, 700}, {900, 500}, {1600, 1000}} {
		p.Do(chromedp.EmulateViewport(size[0], size[1]))
		p.Sees(".shown .numbers .label:nth-of-type(72)")
		p.Shows("#position", "Step 71 of 200")
	}
}

// The row is at the edge of the pane, where scrolling after the first click would put another row under the second.
func doubleClick(p Tab) {
	p.Press(kb.Home)
	at := Evaluate[[3]float64](p, `(() => {
		const floor = document.querySelector(".scroller").getBoundingClientRect().bottom - 20;
		const boxes = [...document.querySelectorAll(".shown .numbers .label")].map((e) => e.getBoundingClientRect());
		const step = boxes.findLastIndex((box) => box.bottom < floor);
		return [boxes[step].right + 60, boxes[step].top + 5, step];
	})()`)
	p.Do(chromedp.MouseClickXY(at[0], at[1]), chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
	p.Shows("#position", fmt.Sprintf("Step %.0f of 200", at[2]))
}

// strandedAmong is a deadlock of the last of many nodes, whose request is lost after the others have had their turns.
func strandedAmong(t *testing.T, nodes int) samples.Run {
	trace := schedules.Trace{Property: "no-deadlock", Scope: schedules.Scope{Nodes: nodes, Lose: 1}}
	for id := 1; id < nodes-1; id++ {
		trace.Steps = append(trace.Steps, toy.Ask(id), toy.Deliver(id, 0, 1), toy.Deliver(0, id, 1), toy.Leave(id), toy.Deliver(id, 0, 2))
	}
	trace.Steps = append(trace.Steps, toy.Ask(nodes-1), schedules.Step{Kind: schedules.Lose, From: nodes - 1, Send: 1})
	return samples.Run{Algorithm: toy.BuiltIn(t, "central"), Trace: trace}
}

func openOnTheCulprit(p Tab) {
	for _, size := range [][2]int64{{1280, 720}, {390, 700}} {
		p.Do(chromedp.EmulateViewport(size[0], size[1]), chromedp.Reload())
		p.Sees(".pane:first-child .shown .diagram .violation")
		p.Sees(".pane:first-child .shown .names .label:last-of-type")
		p.Sees(".pane:first-child .shown .numbers .label:last-of-type")
		p.Becomes(`document.querySelector(".diagram").getScreenCTM().a > 0.67`, "true")
		p.Becomes("document.documentElement.scrollWidth <= innerWidth", "true")
	}
}

// REPLY(2) is delivered in step 6, and its label lies in the row of step 5.
func hideLaterLabels(p Tab) {
	const hidden = `[...document.querySelector(".pane").querySelectorAll(".shown .label.message")].filter((e) =>
		getComputedStyle(e).visibility === "hidden").map((e) => e.textContent.trim())`
	p.Press(kb.Home, strings.Repeat(kb.ArrowRight, 5))
	p.Becomes(hidden, "REPLY(2)")
	p.Press(kb.ArrowRight)
	p.Becomes(hidden, "")
}

func showBothRuns(p Tab) {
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

// cutOff lists the texts of the diagram that are neither wholly within its width nor wholly left out.
const cutOff = `[...document.querySelectorAll(".pane:first-child .shown .diagram text")].filter((text) => {
	const edge = Math.min(...[text.closest("svg"), text.closest(".scroller")].map((e) => e.getBoundingClientRect().right));
	const box = text.getBoundingClientRect();
	return box.left < edge && box.right > edge;
}).map((text) => text.textContent)`

func fitEveryWindow(p Tab) {
	for _, size := range [][2]int64{{390, 800}, {1024, 768}, {1280, 800}, {1300, 800}, {1920, 1080}} {
		p.Resize(size[0], size[1])
		p.Sees(".pane:first-child .shown :is(.names .label, .violation)")
		p.Becomes(cutOff, "")
		p.Becomes("document.documentElement.scrollWidth <= innerWidth", "true")
		if size[0] >= 1280 {
			p.Sees("#why p, .node, .pane:first-child .shown .diagram .prose:last-of-type, #legend li")
		}
		p.Snap(fmt.Sprint("page-", size[0]))
	}
	p.Resize(1280, 800)
	p.Prefer("dark")
	p.Click("#compare")
	p.Sees(".shown .names .label")
	p.Snap("page-dark")
}

func fitAPhone(p Tab) {
	p.Resize(390, 700)
	p.Sees(".pane:first-child .shown :is(.names .label, .violation), #controls button")
	p.Becomes(cutOff, "")
	p.Snap("phone")
}

// A window of 1280 by 800 has this size at a zoom of 150%.
func readTheWholeExplanation(p Tab) {
	p.Resize(853, 533)
	p.Becomes(`[...document.querySelectorAll("header, #why")].some((e) => e.scrollHeight > e.clientHeight)`, "false")
	p.Snap("zoom")
	p.Press(kb.PageDown)
	p.Becomes("scrollY > 0", "true")
	p.Sees("#legend li")
	p.Shows("#position", "Step 11 of 11")
	p.Press(kb.PageUp, kb.PageUp)
	p.Sees("h1")
	p.Press(kb.ArrowLeft)
	p.Sees(".pane:first-child .shown .numbers .label:nth-of-type(11)")
}

func printOnPaper(p Tab) {
	if *gallery != "" {
		printed, err := chromedp.Call(p.ctx, page.PrintToPDF, page.PrintToPDFParams{})
		p.must(err)
		p.must(os.WriteFile(filepath.Join(*gallery, "page.pdf"), printed.Data, 0o666))
	}
	p.Resize(700, 900)
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"})
	p.must(err)
	p.Becomes(`document.querySelector("#legend").getBoundingClientRect().top >= document.querySelector(".shown .diagram").getBoundingClientRect().bottom`, "true")
	p.Becomes(cutOff, "")
	p.Snap("print")
}
