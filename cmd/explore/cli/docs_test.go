package cli_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/base/files"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
)

// An example is a "$ " line of a console block, and the lines shown under it.
type example struct {
	command string
	shown   []string
}

var update = flag.Bool("update", false, "rewrite the lines that the manual shows of each example's output")

const goRun = "go run ./cmd/explore"

var consoleBlock = regexp.MustCompile("(?ms)^ *```console\n(.*?)^ *```")

// examplesIn finds the examples that run explore. It is one program here, however the page starts it.
func examplesIn(page string) (examples []example) {
	for _, block := range consoleBlock.FindAllStringSubmatch(page, -1) {
		examples = append(examples, commandsIn(strings.ReplaceAll(block[1], goRun, "explore"))...)
	}
	return slices.DeleteFunc(examples, func(e example) bool { return !strings.HasPrefix(e.command, "explore ") })
}

func commandsIn(block string) (examples []example) {
	for _, text := range regexp.MustCompile(`(?m)^ *\$ `).Split(block, -1)[1:] {
		lines := strings.Split(text, "\n")
		examples = append(examples, example{lines[0], lines[1:]})
	}
	return examples
}

// missingFrom returns the first shown line that the output lacks, in order. Spacing is free, and "..." is any text.
func (e example) missingFrom(output string) string {
	lines := strings.Split(output, "\n")
	for _, shown := range e.shown {
		if isGap(shown) {
			continue
		}
		at := slices.IndexFunc(lines, matcher(shown))
		if at < 0 {
			return tidy(shown)
		}
		lines = lines[at+1:]
	}
	return ""
}

func tidy(line string) string { return strings.Join(strings.Fields(line), " ") }

func isGap(shown string) bool { return tidy(shown) == "" || tidy(shown) == "..." }

func matcher(shown string) func(line string) bool {
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(tidy(shown)), `\.\.\.`, ".*") + "$")
	return func(line string) bool { return pattern.MatchString(tidy(line)) }
}

// refreshed gives the shown lines in the output's order. One that the output lacks becomes the line most like it.
func (e example) refreshed(output string) (fresh []string) {
	lines := strings.Split(output, "\n")
	shownAt := make([][]string, len(lines)+1)
	next := 0
	for _, shown := range e.shown {
		if isGap(shown) {
			shownAt[next] = append(shownAt[next], shown)
			continue
		}
		at := slices.IndexFunc(lines[next:], matcher(shown)) + next
		if at < next {
			at = slices.IndexFunc(lines, matcher(shown))
		}
		if at < 0 {
			at = nearest(lines, shown)
			shown = lines[at]
		}
		if !slices.Contains(shownAt[at], shown) {
			shownAt[at] = append(shownAt[at], shown)
		}
		next = at + 1
	}
	fresh = slices.DeleteFunc(slices.Concat(shownAt...), func(line string) bool { return line == "" })
	return append(fresh, "")
}

// nearest finds the line that has most of the shown one's words, and counts a first word in common as several.
func nearest(lines []string, shown string) (best int) {
	wanted, most := strings.Fields(shown), 0
	for at, line := range lines {
		score := 0
		for i, word := range strings.Fields(line) {
			if slices.Contains(wanted, word) {
				score++
			}
			if i == 0 && word == wanted[0] {
				score += 3
			}
		}
		if score > most {
			best, most = at, score
		}
	}
	return best
}

// runFrom runs an example of a page. Under -update, it mends the page where the example is stale.
func (e example) runFrom(t *testing.T, page, folder string) {
	t.Helper()
	if !*update {
		e.run(t, folder)
		return
	}
	output := e.output(t, folder)
	if e.missingFrom(output) == "" {
		return
	}
	start := strings.TrimPrefix(e.command, "explore") + "\n"
	mended := strings.Replace(read(t, page), start+strings.Join(e.shown, "\n"), start+strings.Join(e.refreshed(output), "\n"), 1)
	if err := files.Write(page, []byte(mended)); err != nil {
		t.Fatal(err)
	}
}

func (e example) run(t *testing.T, folder string) {
	t.Helper()
	output := e.output(t, folder)
	if line := e.missingFrom(output); line != "" {
		t.Errorf("%s does not print, in this place:\n%s\nIt prints:\n%s", e.command, line, output)
	}
}

func (e example) output(t *testing.T, folder string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-c", e.command)
	command.Dir = folder
	output, err := command.CombinedOutput()
	showsError := slices.ContainsFunc(e.shown, func(line string) bool { return strings.HasPrefix(line, "explore: ") })
	if status := command.ProcessState.ExitCode(); !slices.Contains([]int{0, 1, 3, 4}, status) && (status != 2 || !showsError) {
		t.Fatalf("%s: %v\n%s", e.command, err, output)
	}
	return fmt.Sprintf("%s%v", output, err) // go run prints the exit status too
}

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(root + "/docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	return append(pages, root+"/README.md")
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	for _, page := range manualPages(t) {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(#[\w-]+)?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" && !slices.Contains(anchors(read(t, target)), link[2]) {
				t.Errorf("%s: %s has no heading %s", page, target, link[2])
			}
		}
	}
}

// anchors lists the addresses that GitHub gives to the headings of a page.
func anchors(page string) (all []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		all = append(all, "#"+strings.ReplaceAll(words, " ", "-"))
	}
	return all
}

func TestREADMEListsEveryPage(t *testing.T) {
	_, index, _ := strings.Cut(read(t, root+"/README.md"), "## Manual")
	for _, page := range manualPages(t) {
		if name := filepath.Base(page); name != "README.md" && !strings.Contains(index, "(docs/"+name+")") {
			t.Errorf("the README's index lacks docs/%s", name)
		}
	}
}

// TestExamplesInTheManual runs each page's examples in order, in a folder that holds only a copy of testdata.
// Each page is a subtest, so -run Manual/cost.md runs one.
func TestExamplesInTheManual(t *testing.T) {
	count := 0
	for _, page := range manualPages(t) {
		examples := examplesIn(read(t, page))
		count += len(examples)
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			if !askedFor(page) {
				slow.Skip(t, "unless -run names the page, its searches take too long")
			}
			folder := t.TempDir()
			if err := os.CopyFS(filepath.Join(folder, "testdata"), os.DirFS(root+"/testdata")); err != nil {
				t.Fatal(err)
			}
			for _, e := range examples {
				e.runFrom(t, page, folder)
			}
		})
	}
	if count == 0 {
		t.Error("the manual has no examples")
	}
}

func askedFor(page string) bool {
	return *update || strings.Contains(flag.Lookup("test.run").Value.String(), strings.TrimSuffix(filepath.Base(page), ".md"))
}

func TestUpdateMendsOnlyWhatIsStale(t *testing.T) {
	e := example{shown: []string{"mutex holds in 3 scopes", "...", "a ... note", ""}}
	got := e.refreshed("a long note\nother\n  mutex  holds  up to 3 nodes\n")
	if want := []string{"a ... note", "  mutex  holds  up to 3 nodes", "...", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestStaleExampleIsNoticed(t *testing.T) {
	e := examplesIn("```console\n$ git status\nclean\n$ " + goRun + " list\none  1\n...\ntwo ... end\n```\n```sh\n$ explore cost\n```\n")
	if len(e) != 1 {
		t.Fatalf("found the examples %q", e)
	}
	for output, want := range map[string]string{
		"one 1\nother\n two and the end\n": "",
		"one 12\ntwo and the end\n":        "one 1",
		"two and the end\none 1\n":         "two ... end",
	} {
		if got := e[0].missingFrom(output); got != want {
			t.Errorf("%q lacks %q, want %q", output, got, want)
		}
	}
}

func TestManualNamesEveryFlag(t *testing.T) {
	manual := read(t, root+"/docs/command.md")
	for _, command := range []string{"list", "check", "tolerance", "cost", "compare", "simulate", "replay", "show", "play", "sweep", "work", "audit"} {
		help, err := exec.CommandContext(t.Context(), "explore", command, "--help").Output()
		flags := regexp.MustCompile(`--[a-z-]+`).FindAllString(string(help), -1)
		if err != nil || flags == nil {
			t.Fatalf("%s --help prints %q: %v", command, help, err)
		}
		for _, name := range flags {
			if !strings.Contains(manual, "`"+name) {
				t.Errorf("docs/command.md lacks %s of %s", name, command)
			}
		}
	}
}
