package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
)

// The pages that have Go code, by the module that it joins. Each builds on those before it in its module.
var codePages = [][]string{{"tutorial.md", "authoring.md", "testing.md"}, {"redis-tutorial.md"}, {"locktest.md"}}

var (
	codeOrConsole = regexp.MustCompile("(?ms)^```(go|console)\n(.*?)^```")
	fileName      = regexp.MustCompile(`^// (\w+\.go)\n`)
)

// TestTutorialAsASeparateModule does what a reader does: it saves each file, and types each command.
func TestTutorialAsASeparateModule(t *testing.T) {
	t.Parallel()
	for _, pages := range codePages {
		t.Run(pages[0], func(t *testing.T) {
			if !askedFor(pages[0]) {
				slow.Skip(t, "it builds a program after each edit")
			}
			follow(t, pages)
		})
	}
}

func follow(t *testing.T, pages []string) {
	folder := t.TempDir()
	clone := absolute(t, root)
	for _, page := range pages {
		for _, block := range codeOrConsole.FindAllStringSubmatch(read(t, root+"/docs/"+page), -1) {
			if block[1] == "console" {
				for _, e := range commandsIn(strings.ReplaceAll(block[2], "../turnstile", "'"+clone+"'")) {
					e.runFrom(t, root+"/docs/"+page, folder)
				}
			} else if name := fileName.FindStringSubmatch(block[2]); name == nil {
				t.Fatalf("in %s, this code does not start with the name of its file:\n%s", page, block[2])
			} else if err := os.WriteFile(filepath.Join(folder, name[1]), []byte(block[2]), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestNoPageHasCodeThatIsNotBuilt(t *testing.T) {
	for _, page := range manualPages(t) {
		if strings.Contains(read(t, page), "```go") != slices.Contains(slices.Concat(codePages...), filepath.Base(page)) {
			t.Errorf("%s must be among the codePages exactly if it has Go code", page)
		}
	}
}

func TestOnceInstalledItRunsInAnEmptyFolder(t *testing.T) {
	slow.Skip(t, "it builds the command")
	t.Parallel()
	bin, empty := t.TempDir(), t.TempDir()
	install := exec.CommandContext(t.Context(), "go", "install", "./cmd/explore")
	install.Dir, install.Env = root, append(os.Environ(), "GOBIN="+bin)
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	example{"'" + bin + "/explore' check lamport --network reorder --property mutex", []string{"mutex violated in 6 steps..."}}.run(t, empty)
	if page := read(t, empty+"/traces/lamport-mutex-2x1-reorder.html"); !strings.Contains(page, "<svg") {
		t.Errorf("the page has no diagram:\n%s", page)
	}
}

func absolute(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return path
}
