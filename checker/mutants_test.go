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

// A mutant changes one piece of a source file, which some tests must notice. In the new text, $0 is the old text, and
// BROKEN is true while this mutant is the one in force. So one build serves for all the mutants.
type mutant struct {
	tests              suite
	file, old, changed string
}

// A suite is the tests of one package that match a pattern.
type suite struct {
	folder, pattern string
	// random says that rapid draws the cases. Such a test also fails if it meets too few cases of some kind, which is
	// not the same as to notice.
	random bool
}

var (
	random    = suite{folder: ".", pattern: "^TestReducedSearch", random: true}
	trap      = suite{folder: ".", pattern: "^TestReducedSearchFallsIntoEveryTrap", random: true}
	mapping   = suite{folder: ".", pattern: "^TestCappedGapsLoseNoState", random: true}
	silence   = suite{folder: ".", pattern: "^TestConditionsOfSilence"}
	symmetry  = suite{folder: ".", pattern: "^TestConditionsOfSymmetry"}
	gaps      = suite{folder: ".", pattern: "^TestConditionsOfCappedGaps"}
	lag       = suite{folder: ".", pattern: "^TestCappedGapsShowNoLag"}
	loops     = suite{folder: ".", pattern: "^TestConditionsOfALoop"}
	loss      = suite{folder: ".", pattern: "^TestConditionsOfALoss"}
	partition = suite{folder: ".", pattern: "^TestConditionsOfAPartition"}
	waysIn    = suite{folder: ".", pattern: "^TestConditionsOfAvailability"}
	handover  = suite{folder: ".", pattern: "^TestConditionsOfHandover"}
)

const (
	reducer  = "internal/successor/reduce.go"
	events   = "internal/tables/events.go"
	renamer  = "internal/tables/symmetry.go"
	widener  = "internal/successor/gaps.go"
	cutoff   = "internal/successor/cutoff.go"
	answers  = "internal/tables/answers.go"
	drafter  = "internal/successor/draft.go"
	prover   = "internal/analysis/availability.go"
	growth   = "../internal/run/executor/growth.go"
	isSilent = "m.kind == deliver && m.Effect == tables.Silent"

	alwaysTrue, alwaysFalse = "($0 || BROKEN)", "($0 && !BROKEN)"
)

// Another file of tests may add to this table, in an init.
var mutants = map[string]mutant{
	"a delivery that sends or enters is silent": {random, reducer, isSilent, "($0 || BROKEN && m.kind == deliver)"},
	"a request is silent":                       {random, reducer, isSilent, "($0 || BROKEN && m.kind == request && m.Effect == tables.Silent)"},
	"an action is silent":                       {silence, reducer, isSilent, "($0 || BROKEN && m.kind == act && m.Effect == tables.Silent)"},
	"a loss within a budget is silent":          {random, reducer, "r.x.partitioned", alwaysTrue},
	"nothing is flushed before a deadlock":      {random, reducer, "g.outlooks |= only(o)", "if at == 0 || !BROKEN { $0 }"},
	"only one silent delivery is glued":         {random, reducer, "r.closure.add(step.to)", "(at == 0 || !BROKEN) && $0"},
	"a move covers one with another effect":     {silence, "internal/successor/cache.go", "return appearanceEffect.pack(", "if BROKEN { return appearanceKind.pack(uint64(m.kind)) | appearanceFacts.pack(uint64(facts)) }; $0"},
	"visible moves cover":                       {silence, reducer, "r.silent(&x.Moves[i])", alwaysTrue},
	"a projection leaves out the fault budgets": {random, reducer, "for _, in := range node.inbox {", "if BROKEN { own = own[:2] }; $0"},
	"nothing is seen after a silent delivery":   {silence, reducer, "g.facts |= seen.Facts", "if at == 0 || !BROKEN { $0 }"},
	"a cycle does not matter to starvation":     {silence, "analyse.go", "proven = !cyclic", "$0 || BROKEN"},

	"setting a timer is silent":            {silence, events, "len(answer.Timers) > 0", alwaysFalse},
	"reading a timer is silent":            {trap, events, "answer.ReadTimer", alwaysFalse},
	"changing a ticket is silent":          {silence, events, "before.Ticket != after.Ticket", alwaysFalse},
	"changing a token is silent":           {silence, events, "before.Token != after.Token", alwaysFalse},
	"refusing is silent":                   {silence, events, "effect := t.effectOf(answer)", "$0; if BROKEN { effect.Refusals = 0 }"},
	"an arrival is silent":                 {silence, reducer, "!m.Has(takesMarked)", alwaysTrue},
	"a delivery is silent where it ages":   {silence, "method.go", "t.scope.MaxDelay == 0", alwaysTrue},
	"an invariant may read a link":         {silence, "internal/analysis/silent.go", "!t.readsLink", alwaysTrue},
	"an invariant sees no silent delivery": {silence, "internal/successor/explain.go", "slices.Sort(locals)", "if BROKEN { locals = locals[:1] }; $0"},

	"a loss follows no silent delivery": {trap, cutoff, "start := len(r.results)", "if BROKEN && at > 0 { break }; $0"},
	"a restart loses nothing":           {loss, cutoff, "x.budgets[restart].get(state)", "map[bool]uint32{false: $0}[BROKEN]"},
	"receivers get on alike":            {loss, cutoff, "digits /= to.count", "if !BROKEN { $0 }"},
	"a receiver's ticks widen no gap":   {loss, cutoff, "x.widener.ticked |= entry.ticked()", "if !BROKEN { $0 }"},
	"a partition need not heal":         {partition, "internal/analysis/lasso.go", "!m.About().Loses", alwaysTrue},

	"no state at rest lies behind a silent delivery": {waysIn, "internal/successor/wayin.go", "r.inject(combined, uint8(node), rest.projection)", "if !BROKEN { $0 }"},
	"every run comes to rest":                        {waysIn, prover, "case restless:", "case restless && !BROKEN:"},
	"capped gaps show a way in":                      {waysIn, prover, "attempt.gap == 0", alwaysTrue},
	"further tries are symmetric":                    {waysIn, "availability.go", "stopped = s.checkGuesses(e.method, graph.Findings{}, stopped)", "if !BROKEN { $0 }"},
	"a cut step is no way in":                        {waysIn, "internal/analysis/wayin.go", "x.Cuts > 0", alwaysFalse},
	"an optional action is a way in":                 {waysIn, drafter, "offer.Optional[i] && x.waysIn", alwaysFalse},
	"a loss is a way in":                             {waysIn, "internal/successor/expand.go", "!s.waysIn", alwaysTrue},
	"other clients ask on the way in":                {waysIn, drafter, "!x.IsMarked(state, node.id)", alwaysFalse},
	"a client asks again on busy links":              {waysIn, drafter, "node.isQuietIn(state)", alwaysTrue},

	"the stopwatch is never cleared": {handover, "internal/successor/history.go", "!x.stopwatchRuns(next)", alwaysFalse},
	"an action takes time":           {handover, "internal/successor/time.go", "x.owesAction(node, id, local.Extra)", alwaysFalse},
	"an idle action holds time back": {handover, "internal/successor/time.go", "!x.Tables.Effect(answer.Effect()).Idle()", alwaysTrue},

	"symmetry is not checked on effects":   {symmetry, renamer, "t.addEffect(effect) == otherID", alwaysTrue},
	"symmetry is not checked on variables": {symmetry, renamer, "t.RenameLocal(node, after, p) == otherAfter", alwaysTrue},
	"symmetry is not checked on actions":   {symmetry, renamer, "t.sameTraits(node, after, p.At(node), otherAfter)", alwaysTrue},
	"swapped questions are not checked":    {symmetry, renamer, "if !commutes {", "if BROKEN { t.asked = nil }; $0"},

	"no wider gap is tried":              {mapping, widener, "w.ticked == 0", "$0 || BROKEN"},
	"a gap is widened only once":         {mapping, widener, "w.widen(narrowest, w.forms[i])", "if !BROKEN { $0 }"},
	"an invariant may tick":              {gaps, "internal/graph/worker.go", "w.Gap > 0", alwaysFalse},
	"an offer may tick":                  {gaps, "internal/tables/locals.go", "len(ticked) > 0", alwaysFalse},
	"a step that is none may tick":       {gaps, answers, "t.Effect(effect).Void", alwaysFalse},
	"an action may swap two orders":      {gaps, answers, "swapsLanes(n, occasion, answer)", alwaysFalse},
	"tokens of two orders are compared":  {gaps, "internal/successor/history.go", "!tables.SameOrder(local.Token, watched)", alwaysFalse},
	"a state to reach needs no real run": {gaps, "method.go", "p.Kind != property.Reachable", alwaysTrue},

	"capped gaps show a lag": {lag, "internal/analysis/survey.go", "!g.Tables.Capped", alwaysTrue},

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
			t.Errorf("%s must have %q once", m.file, m.old)
		}
		changed := strings.NewReplacer("$0", m.old, "BROKEN", fmt.Sprintf("(mutantInForce == %q)", name)).Replace(m.changed)
		files[m.file] = strings.Replace(files[m.file], m.old, changed, 1)
	}
	return files
}

// writeOverlay returns the path of a file that tells the go command to build with other texts for some files.
func writeOverlay(t *testing.T, files map[string]string) string {
	folder := t.TempDir()
	write := func(name string, content []byte) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	replacements := map[string]string{}
	for path, text := range files {
		replacements[path] = write(fmt.Sprint(len(replacements), ".go"), []byte(text))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replacements})
	if err != nil {
		t.Fatal(err)
	}
	return write("overlay.json", overlay)
}

// buildTests returns the path of one package's tests, built with an overlay.
func buildTests(t *testing.T, folder, overlay string) string {
	binary := filepath.Join(t.TempDir(), "mutants.test")
	build := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-c", "-o", binary, "-overlay", overlay, folder)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}

// run runs the suite with one mutant in force, or with none. It returns what the tests print, and whether they fail.
func (s suite) run(t *testing.T, binary, mutant string) (output string, failed bool) {
	command := exec.CommandContext(t.Context(), binary, "-test.run", s.pattern, "-test.failfast", "-test.timeout=3m")
	if s.random {
		command.Args = append(command.Args, "-rapid.shrinktime=0s", "-rapid.checks", strconv.Itoa(2*thorough))
	}
	command.Dir = s.folder
	command.Env = append(os.Environ(), "MUTANT="+mutant)
	printed, err := command.CombinedOutput()
	return string(printed), err != nil
}

func TestBrokenReductionsAreNoticed(t *testing.T) {
	files := mutate(t)
	if t.Failed() {
		return
	}
	if !*tryMutants {
		t.Skip("it takes a rebuild: run go test ./checker -run Broken -mutants")
	}
	overlay := writeOverlay(t, files)
	binaries := map[string]string{} // by folder
	sound := map[suite]bool{}
	for _, m := range mutants {
		if binaries[m.tests.folder] == "" {
			binaries[m.tests.folder] = buildTests(t, m.tests.folder, overlay)
		}
		if sound[m.tests] || m.tests.random { // The random ones are slow to pass, and a plain run of the tests has them.
			continue
		}
		output, failed := m.tests.run(t, binaries[m.tests.folder], "")
		if failed {
			t.Fatalf("the tests fail with no mutant in force:\n%s", output)
		}
		sound[m.tests] = true
	}
	for name, m := range mutants {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sign := "--- FAIL"
			if m.tests.random {
				sign = "[rapid] failed after"
			}
			output, _ := m.tests.run(t, binaries[m.tests.folder], name)
			_, complaint, noticed := strings.Cut(output, sign)
			if !noticed {
				t.Fatalf("the tests found nothing wrong:\n%.2000s", output)
			}
			t.Logf("%s%.100s", sign, complaint)
		})
	}
}
