package browser

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A server is a running explore play.
type server struct {
	address, port string
	stop          func()
}

// serve runs a command line of the shell, which must start explore play, until the test ends.
func serve(t *testing.T, line string) server {
	command := exec.CommandContext(t.Context(), "sh", "-c", "exec "+line)
	command.Stderr = os.Stderr
	output, err := command.StdoutPipe()
	Tab{T: t}.must(err)
	Tab{T: t}.must(command.Start())
	stop := func() {
		_ = command.Process.Kill() // It fails if the test has stopped the server already.
		_ = command.Wait()
	}
	t.Cleanup(stop)
	first, _ := bufio.NewReader(output).ReadString('\n')
	address := regexp.MustCompile(`http://127\.0\.0\.1:(\d+)/`).FindStringSubmatch(first)
	if address == nil {
		t.Fatalf("%s printed no address: %s", line, first)
	}
	return server{address[0], address[1], stop}
}

const pair = "lamport --nodes 2 --network reorder --property mutex"

func TestTheLivePage(t *testing.T) {
	b := Start(t)
	program := filepath.Join(t.TempDir(), "explore")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", program, "./cmd/explore/internal/play/testdata/awkward")
	build.Dir = "../../.."
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	line := func(args string) string { return program + " play --no-open " + args }
	for _, c := range []struct {
		name, args string
		play       func(Tab)
	}{
		{"mouse", pair, followTheHints},
		{"keys", pair, playByKeys},
		{"touch", pair, playByTouch},
		{"branch", traces + "lamport-deadlock.json", branchOff},
		{"reload", traces + "lamport-deadlock.json", keepAcrossReloads},
		{"room", "ricart-agrawala --nodes 5", seeFiveNodes},
		{"diagram", "lamport --nodes 2", clickTheDiagram},
		{"time", "lease --pause 1 --set expiry=3", askWhyNot},
		{"partition", "failover --partition --crash 1", chooseFaults},
		{"text", "toy --nodes 2", playTextAsText},
	} {
		t.Run(c.name, func(t *testing.T) { c.play(b.Open(t, serve(t, line(c.args)).address)) })
	}
	t.Run("restart", func(t *testing.T) {
		first := serve(t, line(pair))
		outliveTheServer(b.Open(t, first.address), first, line("central --port "+first.port))
	})
}

// saved clicks a button, and reads the trace that the browser then downloads.
func saved(p Tab, button, name string) schedules.Trace {
	folder := p.TempDir()
	_, err := chromedp.Call(p.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
	p.must(err)
	p.Click(button)
	path := filepath.Join(folder, name)
	for range 500 {
		if file, err := os.Stat(path); err == nil && file.Size() > 0 {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	trace, err := schedules.ReadTrace(path)
	p.must(err)
	return trace
}

// choice selects one of a node's choices, counted from 1.
func choice(node, place int) string {
	return fmt.Sprintf(".node:nth-child(%d) .choice:nth-child(%d)", node+1, place)
}

func followTheHints(p Tab) {
	p.Click("#hints")
	for _, left := range []string{"6 steps", "5 steps", "4 steps", "3 steps", "2 steps", "1 step"} {
		best := `[...document.querySelectorAll(".doomed")].find((e) => e.textContent === "can break mutex in ` + left + `")`
		p.Becomes(best+` !== undefined && (`+best+`.id = "best")`, "best")
		p.Click("#best")
	}
	p.Shows("h1", "Nodes 0 and 1 are in the critical section at once.")
	p.Shows("#remark", "breaks mutex")
	p.Snap("play-violation")
	trace := saved(p, "#save", "played-lamport-mutex-2x1-reorder.json")
	toy.WantEqual(p.T, "outcome", schedules.Reproduced, toy.Replay(p.T, toy.BuiltIn(p.T, "lamport"), trace).Outcome)
}

func playByKeys(p Tab) {
	p.Shows(".choice span", "requests", "requests")
	p.Press("111")
	p.Shows("#position", "Step 3 of 3")
	p.Press("u")
	p.Shows("#sentence", "node 1 requests, sends REQUEST(1) to 0")
	p.Becomes("location.hash", "#2")
	p.Do(chromedp.Reload())
	p.Shows("#prompt", "Choose step 3, or click a message")
	p.Do(chromedp.Focus(chromedp.CSS(".choice")))
	p.Press(kb.Tab, kb.Enter)
	p.Shows("#sentence", "node 1 gets REQUEST(1) from 0, sends REPLY(2) to 0")
	p.Shows("#prompt", "Choose step 4, or click a message")
	p.Becomes(`document.activeElement.matches(".choice")`, "true")
}

func playByTouch(p Tab) {
	p.Do(chromedp.EmulateViewport(390, 700, chromedp.EmulateMobile, chromedp.EmulateTouch))
	p.Shows("#prompt", "Choose step 1")
	p.Sees(".choice, .shown .names .label")
	p.Do(chromedp.Tap(chromedp.CSS(choice(1, 1))))
	p.Shows("#sentence", "node 1 requests, sends REQUEST(1) to 0")
	p.Sees(".choice, .shown .ready")
	p.Snap("play-390")
	p.Do(chromedp.Tap(chromedp.CSS(".shown .ready")))
	p.Shows("#position", "Step 2 of 2")
	p.Do(chromedp.Tap(chromedp.CSS("#undo")))
	p.Shows("#position", "Step 1 of 1")
}

func branchOff(p Tab) {
	p.Shows("h1", "Deadlock: node 0 will wait for ever.")
	p.Press(kb.Home, strings.Repeat(kb.ArrowRight, 4))
	p.Shows("#prompt", "Branch off: choose another step 5")
	p.Shows(".choice.taken span", "gets REPLY(3) from 1")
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

func keepAcrossReloads(p Tab) {
	reloadTo := func(position string) {
		p.Helper()
		p.Shows("#position", position)
		p.Becomes("location.hash", "#"+strings.Fields(position)[1])
		p.Do(chromedp.Reload())
		p.Shows("#position", position)
	}
	p.Press(kb.Home, strings.Repeat(kb.ArrowRight, 4), "1")
	reloadTo("Step 5 of 5")
	p.Click("#restart")
	reloadTo("Step 0 of 0")
	p.Becomes(`document.querySelector("#undo").ariaDisabled`, "false")
	p.Press("u")
	reloadTo("Step 5 of 5")
	p.Press("u")
	reloadTo("Step 4 of 8")

	p.Press("u") // At an earlier step, this only shows what would go.
	p.Shows("#position", "Step 8 of 8")
	p.Press("uu")
	reloadTo("Step 6 of 6")
	p.Press("rrr")
	p.Shows("#position", "Step 5 of 5")
	p.Click("#reopen")
	p.Shows("h1", "Deadlock: node 0 will wait for ever.")
}

func outliveTheServer(p Tab, first server, otherGame string) {
	p.Press("11")
	p.Shows("#prompt", "Choose step 3, or click a message")
	first.stop()
	p.Press("1")
	p.Counts("#trouble code", 1)
	p.Shows("#prompt", "No step can be chosen until the server answers.")
	p.Counts(".choice", 0)
	p.Snap("play-stopped")
	again := Evaluate[string](p, `document.querySelector("#trouble code").textContent`)
	toy.WantEqual(p.T, "steps saved with no server", 2, len(saved(p, "#save", "played-lamport-run-2x1-reorder.json").Steps))

	other := serve(p.T, otherGame)
	p.Becomes(`document.querySelector("#trouble").textContent.includes("another game (central")`, "true")
	p.Do(chromedp.Reload())
	p.Shows("#stranded code", again)
	p.Press("1")
	p.Shows("#position", "Step 1 of 1")
	p.Snap("play-stranded")
	toy.WantEqual(p.T, "steps of the other game", 2, len(saved(p, "#stranded button", "played-lamport-run-2x1-reorder.json").Steps))
	other.stop()

	second := serve(p.T, again)
	p.Do(chromedp.Reload())
	p.Shows("#prompt", "Choose step 3, or click a message")
	second.stop()
	p.Press("1")
	p.Counts("#trouble code", 1)
	serve(p.T, again)
	p.Shows("#trouble", "") // with no reload
	p.Click(".choice")
	p.Shows("#position", "Step 3 of 3")
}

func seeFiveNodes(p Tab) {
	p.Resize(1280, 800)
	p.Counts(".choice", 5)
	const lastCard = `document.querySelector(".node:last-child").offsetTop`
	place := Evaluate[string](p, "String("+lastCard+")")
	// All five clicks come before the first is answered.
	Evaluate[bool](p, `[...document.querySelectorAll(".choice")].every((choice) => choice.click() ?? true)`)
	p.Shows("#position", "Step 5 of 5")
	p.Counts(".choice", 20)
	p.Counts(".shown .ready", 20)
	p.Becomes(lastCard, place) // A card that moved would dodge a quick click.
	for _, size := range [][2]int64{{1280, 800}, {1920, 1080}} {
		p.Resize(size[0], size[1])
		p.Sees(".choice, .node, .shown .ready, .shown .names .label")
		p.Snap(fmt.Sprint("play-", size[0]))
	}
}

func clickTheDiagram(p Tab) {
	p.Press("111") // The link from 0 to 1 then has REQUEST(1), and REPLY(2) behind it.
	p.Shows(".shown .label.flying text", "REQUEST(1)", "REPLY(2)")
	p.Shows(".shown .ready text", "REQUEST(1)")
	p.Do(chromedp.Focus(chromedp.CSS(choice(1, 1))))
	p.Shows(".shown .label.lit text", "REQUEST(1)")
	p.Counts(".shown .arrow.lit", 1)
	p.Click(".shown .label.flying:not(.ready)")
	p.Shows("#notice", "That message cannot arrive yet: the link is FIFO, and REQUEST(1) is ahead of it.")
	p.Click(".shown .ready")
	p.Shows("#sentence", "node 1 gets REQUEST(1) from 0, sends REPLY(2) to 0")
}

func askWhyNot(p Tab) {
	p.Shows("#subtitle", "lease (expiry=3); 3 nodes × 1 request, fifo, pause 1; 0 steps")
	p.Shows("#time", "Time cannot pass: no timer has ticks left.")
	p.Becomes(`document.querySelector("#faults .reason")?.textContent.startsWith("Pause is not offered yet: a node pauses only when")`, "true")
	p.Click(choice(1, 1))
	p.Shows("#prompt", "Choose step 2, or click a message")
	p.Becomes(`document.activeElement.matches(".choice")`, "false")
	p.Click("#time .choice")
	p.Shows("#time", "Time cannot pass: client 1 has a timer or a message due, and is not paused.")
	p.Shows("#faults .choice span", "pauses")
	p.Snap("play-time")
	toy.WantEqual(p.T, "parameters", map[string]string{"expiry": "3"}, saved(p, "#save", "played-lease-expiry_3-run-3x1-fifo-pause1.json").Parameters)
}

func chooseFaults(p Tab) {
	p.Resize(1280, 800)
	p.Click(choice(2, 1))
	p.Click(".shown .ready")
	p.Shows("#position", "Step 2 of 2")
	p.Becomes(`[...document.querySelectorAll("#faults span")].some((e) => e.textContent.startsWith("crashes, and loses its unsent COPY"))`, "true")
	p.Becomes(`[...document.querySelectorAll("#faults span")].find((e) => e.textContent.startsWith("is cut off from 0, and loses COPY")).click()`, "undefined")
	p.Shows(".mishap", "Partition: the link from 0 to 1 is down in step 3.")
	p.Snap("play-partition")
}

func playTextAsText(p Tab) {
	const text = `</script><b x="1">&amp;`
	p.Shows(choice(0, 2)+" span", "takes action "+text)
	p.Press("2")
	p.Becomes(`document.querySelector(".shown .diagram .action")?.textContent.replaceAll(/\s/g, "")`, strings.ReplaceAll(text, " ", ""))
	p.Shows("[x='1']")
}
