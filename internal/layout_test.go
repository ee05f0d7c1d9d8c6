package internal_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/turnstile-mc/turnstile/"

// layers is the picture in docs/architecture.md, from the top down. A package may import its own layer and those below.
// It belongs to the longest path that it lies in.
var layers = []string{
	"internal/testkit",
	"cmd/explore",
	"cmd/explore/internal",
	"checker/checktest",
	"checker/locktest",
	"internal/report",
	"checker",
	"checker/internal",
	"schedules",
	"internal/audit",
	"internal/show",
	"internal/run",
	"algos",
	"model",
	"internal/core",
	"internal/base",
}

// Both register flags of their own, and rapid reads the environment as it starts.
var forTests = []string{"testing", "pgregory.net/rapid"}

var forTheCommand = []string{"flag", "github.com/spf13/cobra", "github.com/jedib0t/go-pretty", "golang.org/x/term", "github.com/nats-io/nats.go"}

// bans lists what a part must not link, directly or not. Another part does link it, which shows that the name is right.
var bans = []struct {
	part, linkedBy string
	banned         []string
}{
	// The executor confirms what the search finds. That is worth nothing if the search can borrow the executor's rules.
	{"checker/internal", "checker", []string{"internal/run", "schedules", "github.com/anishathalye/porcupine"}},
	{"internal/run", "schedules", []string{"html/template"}},
	{"cmd/explore", "checker/checktest", forTests},
	{"checker", "checker/checktest", forTests},
	{"checker", "cmd/explore", forTheCommand},
	{"algos", "cmd/explore", forTheCommand},
	{"checker/locktest", "checker/checktest", []string{"pgregory.net/rapid"}},
}

func within(path, root string) bool { return path == root || strings.HasPrefix(path, root+"/") }

func layerOf(path string) (layer string) {
	for _, root := range layers {
		if within(path, root) && len(root) > len(layer) {
			layer = root
		}
	}
	return layer
}

type listed struct {
	path          string
	imports, deps []string
}

func list(t *testing.T) (packages []listed) {
	command := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}}|{{join .Imports " "}}|{{join .Deps " "}}`, module+"...")
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v", command, err)
	}
	for line := range strings.Lines(strings.ReplaceAll(string(output), module, "")) {
		parts := strings.Split(line, "|")
		if imports := strings.Fields(parts[1]); len(imports) > 0 {
			packages = append(packages, listed{parts[0], imports, strings.Fields(parts[2])})
		}
	}
	return packages
}

func TestImportsFollowTheLayers(t *testing.T) {
	packages := list(t)
	ours := func(path string) bool {
		return slices.ContainsFunc(packages, func(p listed) bool { return p.path == path })
	}
	for _, p := range packages {
		layer := slices.Index(layers, layerOf(p.path))
		if layer < 0 {
			t.Errorf("%s is in no layer", p.path)
		}
		for _, imported := range p.imports {
			if ours(imported) && slices.Index(layers, layerOf(imported)) < layer {
				t.Errorf("%s imports %s, which lies above it", p.path, imported)
			}
		}
	}
	links := func(part, library string) bool {
		return slices.ContainsFunc(packages, func(p listed) bool {
			return layerOf(p.path) == part && slices.ContainsFunc(p.deps, func(dep string) bool { return within(dep, library) })
		})
	}
	for _, ban := range bans {
		for _, library := range ban.banned {
			if links(ban.part, library) {
				t.Errorf("%s links %s", ban.part, library)
			}
			if !links(ban.linkedBy, library) {
				t.Errorf("%s does not link %s, so this test may be looking for the wrong name", ban.linkedBy, library)
			}
		}
	}
}

func TestInternalHasFewFoldersAndEachIsALayer(t *testing.T) {
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	folders := slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !e.IsDir() })
	if len(folders) > 10 {
		t.Errorf("internal has %d folders", len(folders))
	}
	for _, folder := range folders {
		if folder.Name() != "e2e" && !slices.Contains(layers, "internal/"+folder.Name()) {
			t.Errorf("internal/%s is no layer", folder.Name())
		}
	}
}

func TestUsersGetNoHeavyDependency(t *testing.T) {
	sums, err := os.ReadFile("../go.sum")
	if err != nil {
		t.Fatal(err)
	}
	for _, heavy := range []string{"chromedp", "redis", "k8s.io"} {
		if strings.Contains(string(sums), heavy) {
			t.Errorf("go.sum has %s, which belongs in the module internal/e2e", heavy)
		}
	}
}
