package schedules_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/turnstile-mc/turnstile/algos"
	"github.com/turnstile-mc/turnstile/algos/central"
	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

func traceSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile("../docs/trace.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func validate(schema *jsonschema.Schema, content string) error {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(content))
	if err != nil {
		return err
	}
	return schema.Validate(document)
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestKeptTracesFitTheSchema(t *testing.T) {
	schema := traceSchema(t)
	count := 0
	err := filepath.WalkDir("../testdata/traces", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".json" {
			count++
			if err := validate(schema, read(t, path)); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
		return err
	})
	if err != nil || count == 0 {
		t.Errorf("found %d traces: %v", count, err)
	}
}

// runsOfEveryKind finds counterexamples, loops and model errors, a run that costs the worst, and a shrunk one.
func runsOfEveryKind(t *testing.T) (runs map[*report.Run]model.Algorithm) {
	t.Helper()
	named := map[string]model.Algorithm{"odd": model.Define("</script>\x1b[31m|\"互斥'", central.Spec())}
	for _, algorithm := range algos.All() {
		named[algorithm.Name()] = algorithm
	}
	runs = map[*report.Run]model.Algorithm{}
	keep := func(name string, found report.Report, err error) {
		if err != nil || found.Found() == nil {
			t.Fatalf("%s gave no run: %v", name, err)
		}
		for _, run := range found.Found() {
			runs[run] = named[name]
		}
	}
	var err error
	named["long lease"], err = named["lease"].With(map[string]string{"lease": "2"})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name  string
		scope schedules.Scope
	}{
		{"lamport", schedules.Scope{Nodes: 2, Network: schedules.Reorder}},
		{"lamport", schedules.Scope{PerNode: []int{2, 0}, Pipeline: 2, Network: schedules.Reorder}},
		{"election", schedules.Scope{Nodes: 3, Requests: schedules.Unbounded}},
		{"odd", schedules.Scope{Nodes: 2, Lose: 1, Crash: 1}},
		{"central", schedules.Scope{Nodes: 2, Duplicate: 1}},
		{"central", schedules.Scope{Nodes: 2, Partition: true}},
		{"central", schedules.Scope{Nodes: 2, MaxDelay: 1, MaxIdle: 1}},
		{"long lease", schedules.Scope{Nodes: 3}},
	} {
		found, err := checker.Check(t.Context(), named[c.name], checker.Config{Scope: c.scope})
		keep(c.name, report.FromCheck(found), err)
	}
	cost, err := checker.Cost(t.Context(), named["central"], schedules.Scope{Nodes: 3, Topology: "line"}, checker.Limits{})
	keep("central", report.FromCost(cost), err)
	simulation, err := schedules.Simulate(t.Context(), named["central"], schedules.Scope{Nodes: 2, Lose: 1}, schedules.SimulateOptions{Runs: 50, Seed: 1})
	keep("central", report.FromSimulation(simulation), err)
	return runs
}

func TestSavedTracesFitTheSchema(t *testing.T) {
	schema := traceSchema(t)
	for run, algorithm := range runsOfEveryKind(t) {
		saved, err := schedules.Save(t.TempDir(), algorithm, run.Trace)
		if err != nil {
			t.Fatal(err)
		}
		if err := validate(schema, read(t, saved.Trace)); err != nil {
			t.Errorf("%s: %v", saved.Trace, err)
		}
	}
}

func TestSchemaAndReaderRefuseTheSameDamage(t *testing.T) {
	const sound = `{"format": 1, "algorithm": "lamport", "property": "no-starvation", "loop_start": 2,
		"scope": {"nodes": 2, "requests": [2, 0], "pipeline": 1, "network": "fifo", "topology": "0-1", "lose": 1},
		"steps": [{"kind": "request", "node": 0, "note": "asks"}, {"kind": "deliver", "node": 1, "from": 0, "send": 1},
			{"kind": "action", "node": 1, "action": "enter"}]}`
	schema := traceSchema(t)
	if bySchema, byReader := validate(schema, sound), new(schedules.Trace).UnmarshalJSON([]byte(sound)); bySchema != nil || byReader != nil {
		t.Fatalf("a sound trace: the schema says %v, and the reader %v", bySchema, byReader)
	}
	for _, damage := range [][2]string{
		{`"format": 1`, `"format": 4`}, {`"lose"`, `"pause"`}, {`"request"`, `"restart"`}, {`"note": "asks"`, `"shared": true`},
		{`"format": 1,`, ``}, {`"lamport"`, `""`}, {`"scope"`, `"scopes"`},
		{`"no-starvation"`, `"mutex"`}, {`"property": "no-starvation",`, ``}, {`"loop_start": 2`, `"loop_start": -1`},
		{`"nodes": 2`, `"nodes": 1000000`}, {`"nodes": 2`, `"nodes": "2"`}, {`[2, 0]`, `0`}, {`[2, 0]`, `[0, 0]`},
		{`[2, 0]`, `[2, -1]`}, {`[2, 0]`, `"many"`}, {`"pipeline": 1,`, ``}, {`"fifo"`, `"lossy"`}, {`"0-1"`, `"0-"`},
		{`"lose": 1`, `"lose": -1`}, {`"lose"`, `"loss"`}, {`"request"`, `"ask"`}, {`"node": 0,`, ``},
		{`"node": 0`, `"node": -1`}, {`"note": "asks"`, `"send": 1`}, {`"note": "asks"`, `"action": "enter"`},
		{`"note"`, `"notes"`}, {`"from": 0,`, ``}, {`"send": 1`, `"send": 0`}, {`, "action": "enter"`, ``},
	} {
		damaged := strings.Replace(sound, damage[0], damage[1], 1)
		if validate(schema, damaged) == nil {
			t.Errorf("the schema accepts %#q in place of %#q", damage[1], damage[0])
		}
		if new(schedules.Trace).UnmarshalJSON([]byte(damaged)) == nil {
			t.Errorf("the reader accepts %#q in place of %#q", damage[1], damage[0])
		}
	}
}
