package checker_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var tryMutants = flag.Bool("mutants", false, "rebuild the checker, and break each condition of the reductions in turn")

// A mutant changes one piece of a source file, which the tests that match a pattern must notice. In the new text, $0 is
// the old text, and BROKEN is true while this mutant is the one in force. So one build serves for all the mutants.
type mutant struct{ tests, file, old, changed string }

const (
	random, silence, symmetry = "^TestReducedSearch", "^TestConditionsOfSilence", "^TestConditionsOfSymmetry"
	mapping, gaps, loops      = "^TestCappedGapsLoseNoState", "^TestConditionsOfCappedGaps", "^TestConditionsOfALoop"

	reducer  = "internal/successor/reduce.go"
	events   = "internal/tables/events.go"
	renamer  = "internal/tables/symmetry.go"
	widener  = "internal/successor/gaps.go"
	growth   = "../internal/run/executor/growth.go"
	isSilent = "m.kind == deliver && m.Effect == tables.Silent"

	alwaysTrue, alwaysFalse = "($0 || BROKEN)", "($0 && !BROKEN)"
)

var mutants = map[string]mutant{
	"a delivery that sends or enters is silent": {random, reducer, isSilent, "($0 || BROKEN && m.kind == deliver)"},
	"a request is silent":                       {random, reducer, isSilent, "($0 || BROKEN && m.kind == request && m.Effect == tables.Silent)"},
	"an action is silent":                       {random, reducer, isSilent, "($0 || BROKEN && m.kind == act && m.Effect == tables.Silent)"},
	"a loss within a budget is silent":          {random, reducer, "r.x.partitioned", alwaysTrue},
	"nothing is flushed before a deadlock":      {random, reducer, "g.outlooks |= only(o)", "if at == 0 || !BROKEN { $0 }"},
	"only one silent delivery is glued":         {random, reducer, "r.closure.Add(x.Successor(i))", "(at == 0 || !BROKEN) && $0"},
	"a move covers one with another effect":     {silence, reducer, "r.coverKey = append(r.coverKey[:0]", "if BROKEN { appearance = 0 }; $0"},
	"visible moves cover":                       {silence, reducer, "r.silent(&x.Moves[i])", alwaysTrue},
	"a projection leaves out the fault budgets": {random, reducer, "for _, in := range node.inbox {", "if BROKEN { own = own[:2] }; $0"},
	"nothing is seen after a silent delivery":   {silence, reducer, "g.facts |= seen.Facts", "if at == 0 || !BROKEN { $0 }"},
	"a cycle does not matter to starvation":     {random, "search.go", "proven = !cyclic", "$0 || BROKEN"},

	"setting a timer is silent":            {silence, events, "len(answer.Timers) > 0", alwaysFalse},
	"changing a ticket is silent":          {silence, events, "before.Ticket != after.Ticket", alwaysFalse},
	"changing a token is silent":           {silence, events, "before.Token != after.Token", alwaysFalse},
	"refusing is silent":                   {silence, events, "effect := t.effectOf(answer)", "$0; if BROKEN { effect.Refusals = 0 }"},
	"an arrival is silent":                 {silence, reducer, "!m.Has(takesMarked)", alwaysTrue},
	"a delivery is silent where it ages":   {silence, "method.go", "t.scope.MaxDelay == 0", alwaysTrue},
	"an invariant may read a link":         {silence, "internal/analysis/silent.go", "!t.readsLink", alwaysTrue},
	"an invariant sees no silent delivery": {silence, "internal/successor/explain.go", "slices.Sort(locals)", "if BROKEN { locals = locals[:1] }; $0"},

	"symmetry is not checked on effects":   {symmetry, renamer, "t.addEffect(effect) == otherID", alwaysTrue},
	"symmetry is not checked on variables": {symmetry, renamer, "t.RenameLocal(node, after, p) == otherAfter", alwaysTrue},
	"symmetry is not checked on actions":   {symmetry, renamer, "t.sameTraits(node, after, p.At(node), otherAfter)", alwaysTrue},
	"swapped questions are not checked":    {symmetry, renamer, "if !commutes {", "if BROKEN { t.asked = nil }; $0"},

	"no wider gap is tried":              {mapping, widener, "w.ticked == 0", "$0 || BROKEN"},
	"a gap is widened only once":         {mapping, widener, "w.widen(narrowest, w.forms[i])", "if !BROKEN { $0 }"},
	"an invariant may tick":              {gaps, "internal/graph/worker.go", "w.Gap > 0", alwaysFalse},
	"an offer may tick":                  {gaps, "internal/tables/locals.go", "t.System.TraitsTick(n.Local)", alwaysFalse},
	"a step that is none may tick":       {gaps, "internal/tables/gaps.go", "!effect.Void", alwaysTrue},
	"an action may swap two orders":      {gaps, "internal/tables/gaps.go", "!swapsLanes", alwaysTrue},
	"tokens of two orders are compared":  {gaps, "internal/successor/history.go", "!tables.SameOrder(local.Token, watched)", alwaysFalse},
	"a state to reach needs no real run": {gaps, "method.go", "p.Kind != property.Reachable", alwaysTrue},
	"a time may be read":                 {"^TestNoDisguise", "../internal/core/value/times.go", "s > traced", alwaysFalse},

	"a loop may narrow a gap":                     {loops, growth, "gain < 0", alwaysFalse},
	"a loop may tick to the end of a growing gap": {loops, growth, "slices.Contains(ticked, upperEnd-1)", alwaysFalse},
	"a gap inherits no growth":                    {loops, growth, "heir > 0", alwaysFalse},
}

// mutate returns the text of each file that the mutants change or need.
func mutate(t *testing.T) map[string]string {
	files := map[string]string{}
	for name, m := range mutants {
		if files[m.file] == "" {
			source, err := os.ReadFile(m.file)
			if err != nil {
				t.Fatal(err)
			}
			files[m.file] = string(source)
			files[filepath.Join(filepath.Dir(m.file), "mutant.go")] = regexp.MustCompile(`(?m)^package \w+`).FindString(string(source)) +
				`; import "os"; var mutantInForce = os.Getenv("MUTANT")`
		}
		if strings.Count(files[m.file], m.old) != 1 {
			t.Fatalf("%s must have %q once", m.file, m.old)
		}
		changed := strings.NewReplacer("$0", m.old, "BROKEN", fmt.Sprintf("(mutantInForce == %q)", name)).Replace(m.changed)
		files[m.file] = strings.Replace(files[m.file], m.old, changed, 1)
	}
	return files
}

// buildMutants returns the path of this package's tests, built with every mutant in them.
func buildMutants(t *testing.T, files map[string]string) string {
	folder, replacements := t.TempDir(), map[string]string{}
	write := func(name string, content []byte) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for path, text := range files {
		replacements[path] = write(fmt.Sprint(len(replacements), ".go"), []byte(text))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replacements})
	if err != nil {
		t.Fatal(err)
	}
	binary := filepath.Join(folder, "mutants.test")
	build := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-c", "-o", binary, "-overlay", write("overlay.json", overlay))
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}

func TestBrokenReductionsAreNoticed(t *testing.T) {
	files := mutate(t)
	if !*tryMutants {
		t.Skip("it takes a rebuild: run go test ./checker -run Broken -mutants")
	}
	binary := buildMutants(t, files)
	run := func(t *testing.T, mutant, tests string) (string, error) {
		command := exec.CommandContext(t.Context(), binary, "-test.run", tests, "-test.failfast", "-test.timeout=3m",
			"-rapid.shrinktime=0s", "-rapid.checks", strconv.Itoa(2*thorough))
		command.Env = append(os.Environ(), "MUTANT="+mutant)
		output, err := command.CombinedOutput()
		return string(output), err
	}
	if output, err := run(t, "", "^TestConditions|^TestNoDisguise"); err != nil {
		t.Fatalf("the tests fail with no mutant in force:\n%s", output)
	}
	for name, m := range mutants {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// A random test also fails if it meets too few cases of some kind, which is not the same as to notice.
			sign := "--- FAIL"
			if m.tests == random || m.tests == mapping {
				sign = "[rapid] failed after"
			}
			output, _ := run(t, name, m.tests)
			if _, complaint, noticed := strings.Cut(output, sign); noticed {
				t.Logf("%s%.100s", sign, complaint)
			} else {
				t.Errorf("the tests found nothing wrong:\n%.2000s", output)
			}
		})
	}
}
