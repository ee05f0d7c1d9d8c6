// Package docs_test keeps the manual true: its saved runs, its picture, and the code on its pages.
package docs_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/checker/checktest"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

var update = flag.Bool("update", false, "search for the named counterexamples again, and redraw the picture")

const kept = "../testdata/traces/"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func builtIn(t *testing.T, name string) model.Algorithm {
	t.Helper()
	algorithm, found := algos.Lookup(name)
	if !found {
		t.Fatalf("there is no algorithm %s", name)
	}
	return algorithm
}

func open(t *testing.T, path string) (model.Algorithm, schedules.Trace) {
	t.Helper()
	trace, err := schedules.ReadTrace(path)
	must(t, err)
	return builtIn(t, trace.Algorithm), trace
}

func TestNamedCounterexamplesStillShow(t *testing.T) {
	for _, named := range []struct {
		file, algorithm, property string
		scope                     schedules.Scope
		steps, overtakings        int
	}{
		{"lamport-deadlock", "lamport", "no-deadlock", schedules.Scope{PerNode: []int{2, 0}, Pipeline: 2, Network: schedules.Reorder}, 8, 1},
		{"lamport-mutex", "lamport", "mutex", schedules.Scope{Nodes: 2, Network: schedules.Reorder}, 6, 1},
		{"singhal-fifo-fairness", "singhal", "fifo-fairness", schedules.Scope{Nodes: 3}, 8, 0},
		{"singhal-timestamp-order", "singhal", "timestamp-order", schedules.Scope{Nodes: 2, Requests: 2}, 4, 0},
		{"election-starvation", "election", "no-starvation", schedules.Scope{Nodes: 3, Requests: schedules.Unbounded}, 9, 0},
	} {
		t.Run(named.file, func(t *testing.T) {
			path := kept + named.file + ".json"
			found := checktest.Violates(t, builtIn(t, named.algorithm), named.scope, named.property).Counterexample
			if *update {
				must(t, schedules.WriteTrace(path, found.Trace))
			}
			algorithm, trace := open(t, path)
			equal(t, "subject", []string{trace.Algorithm, trace.Property}, []string{named.algorithm, named.property})
			equal(t, "scope", trace.Scope, found.Trace.Scope)
			replayed, err := schedules.Replay(algorithm, trace)
			must(t, err)
			equal(t, "outcome", replayed.Outcome, schedules.Reproduced)
			equal(t, "steps and overtakings", []int{replayed.Step, replayed.Overtakings}, []int{named.steps, named.overtakings})
		})
	}
}

func TestDeadlockPictureIsWhatTheProgramDraws(t *testing.T) {
	const path = "images/lamport-deadlock.svg"
	algorithm, trace := open(t, kept+"lamport-deadlock.json")
	var picture strings.Builder
	must(t, schedules.Show(&picture, algorithm, trace, schedules.ShowOptions{Format: schedules.SVG}))
	if *update {
		must(t, os.WriteFile(path, []byte(picture.String()), 0o666))
	}
	equal(t, path+" is stale: run go test ./docs -run Picture -update, and look at it", read(t, path), picture.String())
}

// The samples of each format are frozen: files like them are in users' hands, so -update leaves them alone.
func TestEveryFormatOpensWhole(t *testing.T) {
	outcomes := map[string]schedules.Outcome{
		"action.json": schedules.Reproduced, "cost.json": schedules.Clean, "crash.json": schedules.Reproduced,
		"duplicate.json": schedules.Failed, "loop.json": schedules.Reproduced, "lose.json": schedules.Reproduced,
		"pipeline.json": schedules.Reproduced,

		"pause.json": schedules.Reproduced, "clock-jump.json": schedules.Reproduced, "clock-lag.json": schedules.Reproduced,
		"restart.json": schedules.Reproduced, "cancel.json": schedules.Clean, "notice.json": schedules.Clean, "shared.json": schedules.Clean,

		"availability.json": schedules.Reproduced, "handover.json": schedules.Reproduced, "loses-sent.json": schedules.Reproduced,
		"parameters.json": schedules.Reproduced, "partition.json": schedules.Reproduced,
	}
	got := map[string]schedules.Outcome{}
	for _, path := range samples(t) {
		algorithm, trace := open(t, path)
		again, err := json.Marshal(trace)
		must(t, err)
		equal(t, path+", read and written again", parse(t, string(again)), parse(t, read(t, path)))
		replayed, err := schedules.Replay(algorithm, trace)
		must(t, err)
		equal(t, path+"'s steps taken", replayed.Step, len(trace.Steps))
		got[filepath.Base(path)] = replayed.Outcome
	}
	equal(t, "outcomes", got, outcomes)
}

func TestTheSamplesUseEveryKeyAndKindOfTheSchema(t *testing.T) {
	used := map[string]bool{}
	for _, path := range samples(t) {
		sample := parse(t, read(t, path)).(map[string]any)
		if sample["parameters"] != nil {
			sample["parameters"] = nil // The names in it are the algorithm's, and not the schema's.
		}
		visit(sample, func(key string, value any) {
			used[key] = true
			if key == "kind" || key == "network" {
				used[key+" "+value.(string)] = true
			}
		})
	}
	defined := map[string]bool{}
	visit(parse(t, read(t, "trace.schema.json")), func(key string, value any) {
		if key != "properties" {
			return
		}
		for name, rule := range value.(map[string]any) {
			defined[name] = true
			if name != "kind" && name != "network" {
				continue
			}
			choices, _ := rule.(map[string]any)["enum"].([]any)
			if only, ok := rule.(map[string]any)["const"]; ok {
				choices = append(choices, only)
			}
			for _, choice := range choices {
				defined[name+" "+choice.(string)] = true
			}
		}
	})
	equal(t, "keys, kinds and networks", used, defined)
}

func samples(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob(kept + "format-*/*.json")
	must(t, err)
	return paths
}

func parse(t *testing.T, text string) (tree any) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &tree))
	return tree
}

// visit calls see for each member of each object in a JSON tree.
func visit(tree any, see func(key string, value any)) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			visit(item, see)
		}
	case map[string]any:
		for key, value := range tree {
			see(key, value)
			visit(value, see)
		}
	}
}
