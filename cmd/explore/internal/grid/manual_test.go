package grid_test

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid"
	"github.com/turnstile-mc/turnstile/internal/base/files"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
)

var update = flag.Bool("update", false, "rewrite the manual's tables of algorithms, and their chart")

func TestManualShowsTheComparison(t *testing.T) {
	if !*update {
		slow.Skip(t, "it compares every algorithm")
	}
	const root = "../../../../"
	comparison, err := grid.Compare(t.Context(), algos.All(), grid.CompareOptions{Verdicts: true, Averages: true, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	var table, chart strings.Builder
	if err := comparison.Table().Markdown(&table); err != nil {
		t.Fatal(err)
	}
	if err := comparison.Chart(&chart); err != nil {
		t.Fatal(err)
	}
	keep(t, root+"docs/images/cost.svg", func(string) string { return chart.String() })
	keep(t, root+"docs/algorithms.md", between(t, table.String()))
	keep(t, root+"README.md", between(t, excerpt(table.String(), "lamport", "ricart-agrawala", "maekawa", "election")))
}

// between returns a function that puts a table between the two marks on a page.
func between(t *testing.T, table string) func(string) string {
	return func(page string) string {
		marked := regexp.MustCompile(`(?s)<!-- compare -->.*<!-- /compare -->`)
		if !marked.MatchString(page) {
			t.Fatalf("the page lacks %v", marked)
		}
		return marked.ReplaceAllLiteralString(page, "<!-- compare -->\n"+table+"<!-- /compare -->")
	}
}

// excerpt keeps the heading of a Markdown table and the rows of the named algorithms, up to the column no-starvation.
func excerpt(table string, names ...string) (kept string) {
	width, wanted := 0, true
	for line := range strings.Lines(table) {
		if !strings.HasPrefix(line, "|") {
			break
		}
		cells := strings.Split(line, "|")
		if name := strings.TrimSpace(cells[1]); width == 0 {
			width = slices.Index(cells, " no-starvation ") + 1
		} else if name != "" && name != "---" {
			wanted = slices.Contains(names, name)
		}
		if wanted {
			kept += strings.Join(cells[:width], "|") + "|\n"
		}
	}
	return kept
}

// keep holds a file to what refresh makes of it.
func keep(t *testing.T, path string, refresh func(string) string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil && !*update {
		t.Fatal(err)
	}
	fresh := refresh(string(content))
	if *update {
		if err := files.Write(path, []byte(fresh)); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(content), fresh); diff != "" {
		t.Errorf("%s is stale: run go test ./cmd/explore/internal/grid -update\n%s", path, diff)
	}
}
