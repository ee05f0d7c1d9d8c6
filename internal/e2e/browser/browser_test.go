package browser

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
)

var gallery = flag.String("gallery", "", "a folder in which to leave pictures of the pages, to look at")

// A Browser is one tab of Chromium, and what it has asked for and complained of.
type Browser struct {
	ctx context.Context

	mutex                sync.Mutex
	requests, complaints []string
}

// Start starts Chromium for the rest of the test. It skips the test unless CI is set, since a browser is slow to start.
func Start(t *testing.T) *Browser {
	slow.Skip(t, "it needs Chromium")
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal("CI must test the page in a browser: install chromium")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], // which stop background networking and sync
		chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stopClock := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(stopClock)
	ctx, stopProcess := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stopProcess)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)

	b := &Browser{ctx: ctx}
	Tab{t, b}.must(chromedp.Listen(ctx, b.hear))
	_, err = chromedp.Call(ctx, network.Enable, network.EnableParams{})
	Tab{t, b}.must(err)
	return b
}

func (b *Browser) hear(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, e.Request.URL)
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, e.ExceptionDetails.Text+" "+e.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		b.complaints = append(b.complaints, fmt.Sprint("console.", e.Type))
	case *log.EventEntryAdded:
		if e.Entry.Source != "network" { // A failed request is the page's to report, and some tests stop the server.
			b.complaints = append(b.complaints, e.Entry.Text)
		}
	}
}

// A Tab is a browser in the hands of one test.
type Tab struct {
	*testing.T
	*Browser
}

// Open shows a page in a window of 1280 by 720. When the test ends, the browser must not have complained, and every
// address that it has fetched must start with the page's.
func (b *Browser) Open(t *testing.T, address string) Tab {
	page := Tab{t, b}
	t.Cleanup(func() {
		if t.Failed() {
			page.Snap("failed-" + filepath.Base(t.Name()))
		}
		page.Prefer("light")
		page.Do(chromedp.Navigate("about:blank"))
		b.mutex.Lock()
		defer b.mutex.Unlock()
		for _, request := range b.requests {
			if !strings.HasPrefix(request, address) {
				t.Errorf("the page fetched %s", request)
			}
		}
		if len(b.requests) == 0 || b.complaints != nil {
			t.Errorf("the browser fetched %q, and complained of %q", b.requests, b.complaints)
		}
		b.requests, b.complaints = nil, nil
	})
	page.Do(chromedp.EmulateViewport(1280, 720), chromedp.Navigate(address))
	return page
}

func (p Tab) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// Resize sets the size of the window.
func (p Tab) Resize(width, height int64) { p.Do(chromedp.EmulateViewport(width, height)) }

// Snap leaves a picture of the window in the gallery, if there is one.
func (p Tab) Snap(name string) {
	if *gallery == "" {
		return
	}
	picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	p.must(err)
	p.must(os.WriteFile(filepath.Join(*gallery, name+".png"), picture, 0o666))
}

// Do takes actions in turn.
func (p Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	p.must(chromedp.Do(p.ctx, actions...))
}

// Press types keys.
func (p Tab) Press(keys ...string) { p.Do(chromedp.KeyEvent(strings.Join(keys, ""))) }

// Click clicks the first element that a selector finds.
func (p Tab) Click(selector string) { p.Do(chromedp.Click(chromedp.CSS(selector))) }

// Prefer sets the colour scheme, which is "light" or "dark".
func (p Tab) Prefer(scheme string) {
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	p.must(err)
}

// Evaluate returns the value of a JavaScript expression.
func Evaluate[T any](p Tab, script string) T {
	p.Helper()
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script))
	p.must(err)
	return result
}

// Becomes waits until a JavaScript expression, as a string, has the wanted value.
func (p Tab) Becomes(script, want string) {
	p.Helper()
	for deadline := time.Now().Add(15 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		got := Evaluate[string](p, "String("+script+")")
		if got == want {
			return
		}
		if time.Now().After(deadline) {
			p.Fatalf("%s is\n%s\nwant\n%s", script, got, want)
		}
	}
}

// Shows waits until the elements that a selector finds have the wanted texts.
func (p Tab) Shows(selector string, want ...string) {
	p.Helper()
	p.Becomes(fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent).join("\n")`, selector), strings.Join(want, "\n"))
}

// unseen is a JavaScript function that lists the elements which are not wholly in the window, or have something in front
// of their middles. A selector that finds nothing fails too.
const unseen = `((selector) => {
	const all = [...document.querySelectorAll(selector)];
	return all.length === 0 ? "nothing" : all.filter((e) => {
		const box = e.getBoundingClientRect();
		const front = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
		const pane = (e.closest(".scroller, aside") ?? document.body).getBoundingClientRect();
		const across = box.left >= 0 && box.right <= Math.min(innerWidth, pane.right || innerWidth);
		return !(across && box.top >= 0 && box.bottom <= innerHeight && (e.contains(front) || front?.matches(".diagram, .stripe, .cursor, .blamed")));
	}).map((e) => e.textContent || e.outerHTML).join("|");
})`

// Sees waits until every element that a selector finds is in view.
func (p Tab) Sees(selector string) {
	p.Helper()
	p.Becomes(fmt.Sprintf("%s(%q)", unseen, selector), "")
}

// Counts waits until a selector finds so many elements.
func (p Tab) Counts(selector string, want int) {
	p.Helper()
	p.Becomes(fmt.Sprintf("document.querySelectorAll(%q).length", selector), fmt.Sprint(want))
}
