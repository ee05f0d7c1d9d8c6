package algos_test

import (
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/algos/central"
	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

var invariants = map[string][]string{
	"singhal":             {"request-sets"},
	"endless-traversal":   {"one-token"},
	"on-demand-traversal": {"one-token", "no-crossing"},
	"arrow":               {"one-token"},
	"raymond":             {"one-token"},
	"naimi-trehel":        {"one-token"},
	"suzuki-kasami":       {"one-token"},
	"ricart-agrawala-rw":  {"two-readers"},
	"raymond-k":           {"fills-up"},
}

// The manual's tables are where each algorithm's verdicts and costs are pinned.
func TestExploreGivesTheVerdictsAndCostsOfTheManual(t *testing.T) {
	for _, heading := range []string{"Verdicts", "Cost"} {
		all := claims(t, heading)
		if heading == "Verdicts" {
			maps.Copy(all, claims(t, "Verdicts under faults"))
		}
		for _, algorithm := range algos.All() {
			t.Run(heading+"/"+algorithm.Name(), func(t *testing.T) {
				if all[algorithm.Name()] == nil {
					t.Error("the table lacks it")
				}
				for _, c := range all[algorithm.Name()] {
					if len(c.verdicts) > 0 {
						for _, name := range invariants[algorithm.Name()] {
							c.verdicts[name] = "holds"
						}
					}
					c.verify(t, algorithm)
				}
			})
		}
		if len(all) != len(algos.All()) {
			t.Errorf("the table %q has %d algorithms, and there are %d", heading, len(all), len(algos.All()))
		}
	}
}

// A claim is what a row of the manual says about one scope.
type claim struct {
	scope    schedules.Scope
	verdicts verdicts
	cost     string
}

func (c claim) verify(t *testing.T, algorithm model.Algorithm) {
	t.Helper()
	if len(c.verdicts) > 0 {
		expect(t, algorithm, c.scope, c.verdicts)
	}
	if c.cost != "" {
		expectCost(t, algorithm, c.scope, c.cost)
	}
}

// claims reads a table of algorithms.md, by the name in its first column.
func claims(t *testing.T, heading string) map[string][]claim {
	t.Helper()
	header, rows := table(t, "algorithms.md", heading)
	all := map[string][]claim{}
	for _, row := range rows {
		c, networks := claim{verdicts: verdicts{}}, "fifo"
		for column := 1; column < len(row); column++ {
			switch title, cell := header[column], row[column]; {
			case title == "scope":
				c.scope = parseScope(t, cell)
			case title == "network":
				networks = strings.Replace(cell, "both", "fifo reorder", 1)
			case title == "best to worst":
				c.cost = cell
			case title == "with" && cell != "-":
				flag, value, _ := strings.Cut(strings.TrimPrefix(cell, "--"), " ")
				if field, ok := scope.FieldOf(flag); !ok || field.Set((*scope.Scope)(&c.scope), value) != nil {
					t.Fatalf("%q is no flag of a scope", cell)
				}
			case title == "in general" || cell == "-":
			case cell == "n/a":
				c.verdicts[title] = string(checker.NotApplicable)
			default:
				c.verdicts[title] = cell
			}
		}
		for network := range strings.FieldsSeq(networks) {
			c.scope.Network = schedules.Network(network)
			all[row[0]] = append(all[row[0]], c)
		}
	}
	return all
}

// parseScope reads "3 × 2", "4 × ∞" or "4 × 1, line".
func parseScope(t *testing.T, text string) schedules.Scope {
	t.Helper()
	size, topology, _ := strings.Cut(text, ", ")
	nodes, requests, _ := strings.Cut(size, " × ")
	s := schedules.Scope{Nodes: number(t, nodes), Requests: schedules.Unbounded, Topology: topology}
	if requests != "∞" {
		s.Requests = number(t, requests)
	}
	return s
}

func TestTheManualsTreesAndRingsAreThoseThatAnAlgorithmSees(t *testing.T) {
	_, rows := table(t, "concepts.md", "Examples of trees and rings")
	for _, row := range rows {
		var parents, ring []model.NodeID
		spy := central.Spec()
		spy.Accepts = func(topology model.Topology) error {
			for id := range topology.Nodes().All() {
				parents = append(parents, topology.Parent(id))
			}
			for position := range topology.Ring().Len() {
				ring = append(ring, topology.Ring().Node(position))
			}
			return nil
		}
		if _, err := (schedules.Scope{Topology: row[0], Nodes: number(t, row[1])}).Resolve(model.Define("spy", spy)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(fmt.Sprintf("[%s] [%s]", row[2], row[3]), fmt.Sprint(parents, ring)); diff != "" {
			t.Errorf("%s (-manual +got):\n%s", row[0], diff)
		}
	}
}

// table returns the cells of the table under a heading of the manual, without their backquotes.
func table(t *testing.T, page, heading string) (header []string, rows [][]string) {
	t.Helper()
	content, err := os.ReadFile("../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(content), "## "+heading)
	section, _, _ = strings.Cut(section, "\n#")
	for line := range strings.Lines(strings.ReplaceAll(section, "`", "")) {
		if strings.HasPrefix(line, "| ") {
			rows = append(rows, strings.Split(strings.Trim(line, "| \r\n"), " | "))
		}
	}
	if len(rows) < 2 {
		t.Fatalf("%s has no table under %q", page, heading)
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
