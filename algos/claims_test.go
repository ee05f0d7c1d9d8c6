package algos_test

import (
	"cmp"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

// The files whose tables the tests hold the program to.
const (
	pinned = "testdata/verdicts.md"
	manual = "../docs/algorithms.md"
)

// A claim is what a row of a table says about one scope.
type claim struct {
	scope    schedules.Scope
	settings map[string]string
	verdicts verdicts
	cost     string
}

func (c claim) verify(t *testing.T, algorithm model.Algorithm) {
	t.Helper()
	algorithm = with(t, algorithm, c.settings)
	if len(c.verdicts) > 0 {
		expect(t, algorithm, c.scope, c.verdicts)
	}
	if c.cost != "" {
		expectCost(t, algorithm, c.scope, c.cost)
	}
}

// claims reads the tables under the headings, by the name in their first column.
func claims(t *testing.T, path string, headings ...string) map[string][]claim {
	t.Helper()
	all := map[string][]claim{}
	for _, heading := range headings {
		header, rows := table(t, path, heading)
		for _, row := range rows {
			all[row[0]] = append(all[row[0]], readRow(t, header, row)...)
		}
	}
	return all
}

// readRow returns a claim for each network of a row.
func readRow(t *testing.T, header, row []string) (each []claim) {
	t.Helper()
	c := claim{verdicts: verdicts{}, settings: map[string]string{}}
	networks := []schedules.Network{""}
	for column := 1; column < len(row); column++ {
		title := header[column]
		cell := row[column]
		switch {
		case cell == "-":
		case title == "network" && cell == "both":
			networks = []schedules.Network{schedules.FIFO, schedules.Reorder}
		case title == "network":
			networks = []schedules.Network{schedules.Network(cell)}
		default:
			c.readCell(t, title, cell)
		}
	}
	for _, network := range networks {
		c.scope.Network = cmp.Or(network, c.scope.Network)
		each = append(each, c)
	}
	return each
}

func (c *claim) readCell(t *testing.T, title, cell string) {
	t.Helper()
	switch title {
	case "of", "the mistake", "what goes wrong", "in general": // These are prose.
	case "scope":
		c.readScope(t, cell)
	case "with":
		c.readFlags(t, cell)
	case "best to worst":
		c.cost = cell
	case "breaks":
		property, length, _ := strings.Cut(cell, " in ")
		c.verdicts[property] = length
	default:
		c.verdicts[title] = strings.Replace(cell, "n/a", string(checker.NotApplicable), 1)
	}
}

// readScope reads "3 × 2", "4 × ∞" or "4 × 1, line", and any flags after that.
func (c *claim) readScope(t *testing.T, text string) {
	t.Helper()
	text, flags, hasFlags := strings.Cut(text, ", --")
	size, topology, _ := strings.Cut(text, ", ")
	nodes, requests, _ := strings.Cut(size, " × ")
	c.scope = schedules.Scope{Nodes: number(t, nodes), Requests: schedules.Unbounded, Topology: topology}
	if requests != "∞" {
		c.scope.Requests = number(t, requests)
	}
	if hasFlags {
		c.readFlags(t, "--"+flags)
	}
}

// readFlags reads the command's flags, such as "--set wait=true --crash 1 --partition".
func (c *claim) readFlags(t *testing.T, text string) {
	t.Helper()
	for _, flag := range strings.Split(text, "--")[1:] {
		name, value, _ := strings.Cut(strings.TrimSpace(flag), " ")
		if name == "set" {
			parameter, setting, _ := strings.Cut(value, "=")
			c.settings[parameter] = setting
			continue
		}
		field, found := scope.FieldOf(name)
		if !found {
			t.Fatalf("%q is no flag of a scope", name)
		}
		if err := field.Set((*scope.Scope)(&c.scope), cmp.Or(value, "true")); err != nil {
			t.Fatal(err)
		}
	}
}

// table returns the cells of the table under a heading, without their backquotes.
func table(t *testing.T, path, heading string) (header []string, rows [][]string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(content), "## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n#")
	for line := range strings.Lines(strings.ReplaceAll(section, "`", "")) {
		if strings.HasPrefix(line, "| ") {
			rows = append(rows, strings.Split(strings.Trim(line, "| \r\n"), " | "))
		}
	}
	if len(rows) < 2 {
		t.Fatalf("%s has no table under %q", path, heading)
	}
	return rows[0], rows[1:]
}

func number(t *testing.T, text string) int {
	t.Helper()
	n, err := strconv.Atoi(text)
	if err != nil {
		t.Fatal(err)
	}
	return n
}
