package algos_test

import (
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

func TestEveryAlgorithmIsFoundByItsOwnName(t *testing.T) {
	algos.All()[0] = model.Algorithm{} // which must not reach the next caller
	for _, algorithm := range algos.All() {
		if algorithm.Summary() == "" || builtIn(t, algorithm.Name()).Summary() != algorithm.Summary() {
			t.Errorf("%q has no summary, or shares its name", algorithm.Name())
		}
	}
	if _, ok := algos.Lookup("paxos"); ok {
		t.Error("an unknown name is found")
	}
}

func TestAnAlgorithmRefusesATopologyThatLacksItsLinks(t *testing.T) {
	anywhere := map[string]bool{
		"central": true, "endless-traversal": true, "on-demand-traversal": true, "arrow": true, "raymond": true,
	}
	for _, algorithm := range algos.All() {
		_, err := schedules.Scope{Nodes: 4, Topology: "line"}.Resolve(algorithm)
		refused := err != nil && strings.Contains(err.Error(), "use the topology")
		if refused == anywhere[algorithm.Name()] {
			t.Errorf("%s on a line: %v", algorithm.Name(), err)
		}
	}
}

func TestExploreSaysWhenTheSearchForACycleGaveUp(t *testing.T) {
	// Every edge joins one of 8 nodes to one of 9, so there are many long paths and no Hamiltonian cycle.
	g := graph{nodes: 17}
	for a := range 8 {
		for b := 8; b < g.nodes; b++ {
			g.edges = append(g.edges, [2]int{a, b})
		}
	}
	scope := schedules.Scope{Topology: g.String(), PerNode: askers(g.nodes, 1)}
	for name, usesRing := range map[string]bool{"endless-traversal": true, "central": false} {
		notes := expect(t, builtIn(t, name), scope, verdicts{"mutex": "holds"}).Notes
		if strings.Contains(strings.Join(notes, " "), "Hamiltonian") != usesRing {
			t.Errorf("%s has the notes %q", name, notes)
		}
	}
}

func TestAlgorithmsUseOnlyWhatAnyAuthorCan(t *testing.T) {
	paths, err := filepath.Glob("*/*.go")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found the files %q: %v", paths, err)
	}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		for _, imported := range file.Imports {
			name := imported.Path.Value
			if strings.Contains(name, ".") && !strings.HasSuffix(name, `/turnstile/model"`) {
				t.Errorf("%s imports %s", path, name)
			}
		}
	}
}
