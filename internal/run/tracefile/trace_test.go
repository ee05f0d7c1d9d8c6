package tracefile_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/schedules"
)

// firstFormat must stay readable for good.
const firstFormat = `{
  "format": 1,
  "algorithm": "令牌",
  "scope": {"nodes": 2, "requests": [2, 0], "pipeline": 2, "network": "reorder", "topology": "line",
    "max_clock": 9, "lose": 1, "duplicate": 2, "crash": 3},
  "property": "no-starvation",
  "loop_start": 2,
  "steps": [
    {"kind": "request", "node": 0, "note": "asks"},
    {"kind": "deliver", "node": 1, "from": 0, "send": 2},
    {"kind": "exit", "node": 0},
    {"kind": "action", "node": 1, "action": "time \"out\""},
    {"kind": "lose", "node": 0, "from": 1, "send": 1},
    {"kind": "duplicate", "node": 1, "from": 0, "send": 1},
    {"kind": "crash", "node": 1}
  ]
}
`

var everyField = schedules.Trace{
	Algorithm: "令牌", Property: "no-starvation", LoopStart: 2,
	Scope: schedules.Scope{
		Nodes: 2, PerNode: []int{2, 0}, Pipeline: 2, Network: schedules.Reorder, Topology: "line", MaxClock: 9, Lose: 1, Duplicate: 2, Crash: 3,
	},
	Steps: toy.Steps{
		{Kind: schedules.Request, Note: "asks"}, toy.Deliver(0, 1, 2), toy.Leave(0), toy.Act(1, `time "out"`), toy.Lose(1, 0, 1), toy.Duplicate(0, 1, 1), toy.Crash(1),
	},
}

func fileOf(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "trace.json")
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantTrace(t *testing.T, path string, want schedules.Trace) {
	t.Helper()
	got, err := schedules.ReadTrace(path)
	if err != nil {
		t.Fatal(err)
	}
	toy.WantEqual(t, "trace", want, got)
}

func TestATraceSurvivesItsFile(t *testing.T) {
	plain := schedules.Trace{Algorithm: "a", Steps: toy.Steps{}, Scope: schedules.Scope{
		Nodes: 3, Requests: 2, Pipeline: 1, Network: schedules.FIFO, Topology: "0-1,1-2",
	}}
	unbounded := plain
	unbounded.Scope.Requests = schedules.Unbounded
	path := fileOf(t, "to be replaced")
	for _, trace := range []schedules.Trace{everyField, plain, unbounded} {
		if err := schedules.WriteTrace(path, trace); err != nil {
			t.Fatal(err)
		}
		wantTrace(t, path, trace)
	}
}

func TestATraceIsReadHoweverAnEditorSavedIt(t *testing.T) {
	windows := strings.ReplaceAll(firstFormat, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(windows)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	for name, content := range map[string]string{
		"plain": firstFormat, "BOM": "\ufeff" + firstFormat, "CRLF": windows,
		"UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
	} {
		t.Run(name, func(t *testing.T) { wantTrace(t, fileOf(t, content), everyField) })
	}
}

func TestABadTraceFileGetsOneLineThatNamesItAndTheCause(t *testing.T) {
	edit := func(old, text string) string { return strings.Replace(firstFormat, old, text, 1) }
	for _, c := range [][2]string{
		{"", "is damaged, or is not JSON (line 1"},
		{"<html>", "is damaged, or is not JSON (line 1"},
		{firstFormat[:strings.Index(firstFormat, `"property"`)+3], "is not JSON (line 6"},
		{firstFormat + firstFormat, "is not JSON (line 18"},
		{"\x00\xff\x01", "is not JSON"},
		{strings.Repeat("[", 100_000), "is not JSON"},
		{`[1, 2]`, "is not a Turnstile trace"},
		{`null`, "is not a Turnstile trace"},
		{`{"#meta": {}, "vars": [], "states": []}`, "is not a Turnstile trace"},
		{`{"format": 1, "algorithm": "lamport", "properties": []}`, "is not a Turnstile trace"},
		{`{"format": 4, "moves": {}}`, "has format 4, and this release reads up to format 3"},
		{edit(`"crash", "node": 1`, `"crash", "node": 1, "loses_sent": true`), "need format 3"},
		{edit(`"scope"`, `"parameters": {"k": 2}, "scope"`), "need format 3"},
		{edit(`"format": 1`, `"format": 3, "parameters": [2]`), `"parameters" must be an object`},
		{edit(`"format": 1`, `"format": 3, "parameters": {"k": 2.5}`), `"k" must be a whole number`},
		{edit(`"format": 1`, `"format": 3, "parameters": {"k": 2, "k": 3}`), "is given twice"},
		{`{"format": 1, "steps": []}`, `needs an "algorithm", a "scope"`},
		{edit(`"format": 1`, `"format": 1.0`), "as plain digits"},
		{edit(`"loop_start"`, `"loop"`), `unknown field "loop"`},
		{edit(`"max_clock"`, `"maxclock"`), `in the scope, unknown field "maxclock"`},
		{edit(`"nodes": 2`, `"nodes": "two"`), `"nodes" cannot be a JSON string`},
		{edit(`"pipeline": 2,`, ``), `the scope needs`},
		{edit(`[2, 0]`, `-1`), `"requests" must be a number above 0`},
		{edit(`[2, 0]`, `[2]`), "has 1 number for 2 nodes"},
		{edit(`"loop_start": 2`, `"loop_start": 8`), "its loop starts at step 8 of 7"},
		{edit(`no-starvation`, `mutex`), "only a trace of no-starvation"},
		{edit(`"exit"`, `"leave"`), `step 3 has the unknown kind "leave"`},
		{edit(`"exit", "node": 0`, `"exit", "node": 2`), "step 3 names a node outside 0 to 1"},
		{edit(`"exit", "node": 0`, `"exit"`), `lacks its "node"`},
		{edit(`"exit", "node": 0`, `"exit", "node": 0, "send": 1`), "step 3 names a message"},
		{edit(`"exit"`, `"action"`), `step 3 must have an "action"`},
		{edit(`, "send": 2`, ``), `step 2 needs a "send"`},
	} {
		path := fileOf(t, c[0])
		_, err := schedules.ReadTrace(path)
		toy.WantError(t, err, c[1])
		if !strings.HasPrefix(err.Error(), path+" ") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q is not one line that starts with the path", err)
		}
	}
}

func TestAMissingOrOversizedFileIsNotRead(t *testing.T) {
	path := fileOf(t, firstFormat)
	if err := os.Truncate(path, 64<<20+1); err != nil {
		t.Fatal(err)
	}
	_, err := schedules.ReadTrace(path)
	toy.WantError(t, err, "larger than 64 MiB")
	for _, path := range []string{path + ".missing", filepath.Dir(path)} {
		_, err = schedules.ReadTrace(path)
		toy.WantError(t, err, "cannot read "+path)
	}
}

func TestATraceInsideOtherJSONHasErrorsThatStandAlone(t *testing.T) {
	var traces []schedules.Trace
	toy.WantError(t, json.Unmarshal([]byte(`[{"format": 4}]`), &traces), "the JSON has format 4")
	if err := json.Unmarshal([]byte("["+firstFormat+"]"), &traces); err != nil {
		t.Fatal(err)
	}
	toy.WantEqual(t, "traces", []schedules.Trace{everyField}, traces)
}

func TestATraceThatCouldNotBeReadBackIsNotWritten(t *testing.T) {
	path := fileOf(t, firstFormat)
	toy.WantError(t, schedules.WriteTrace(path, schedules.Trace{Algorithm: "a", Steps: toy.Steps{toy.Ask(9)}}), "names a node outside")
	toy.WantError(t, schedules.WriteTrace(path, schedules.Trace{}), "names no algorithm")
	wantTrace(t, path, everyField)
}

const tidy = `{"format": 1, "algorithm": "central", "property": "no-starvation", "loop_start": 1,
	"scope": {"nodes": 2, "requests": "unbounded", "pipeline": 1, "network": "fifo", "topology": "ring"},
	"steps": [{"kind": "deliver", "node": 1, "from": 0, "send": 1}]}`

func TestARepeatedKeyIsRefusedAtEveryLevel(t *testing.T) {
	for key, again := range map[string]string{`"format"`: `"steps": [], `, `"nodes"`: `"Nodes": 3, `, `"kind"`: `"send": 2, `} {
		_, err := schedules.ReadTrace(fileOf(t, strings.Replace(tidy, key, again+key, 1)))
		toy.WantError(t, err, "is given twice")
	}
}

func TestWordsAreReadInAnyLetterCaseAndWithSpacesRoundThem(t *testing.T) {
	want, err := schedules.ReadTrace(fileOf(t, tidy))
	if err != nil {
		t.Fatal(err)
	}
	for _, word := range []string{"unbounded", "fifo", "ring", "deliver", "kind", "nodes", "steps", "format"} {
		wantTrace(t, fileOf(t, strings.Replace(tidy, `"`+word+`"`, `" `+strings.ToUpper(word)+` "`, 1)), want)
	}
	for name, loop := range map[string]string{"No-Starvation ": `"loop_start": 1,`, " Model-Error": ""} {
		trace, err := schedules.ReadTrace(fileOf(t, strings.NewReplacer("no-starvation", name, `"loop_start": 1,`, loop).Replace(tidy)))
		if err != nil {
			t.Fatal(err)
		}
		toy.WantEqual(t, "property", strings.ToLower(strings.TrimSpace(name)), toy.Replay(t, toy.Define(toy.Spec{}), trace).Trace.Property)
	}
}

func TestATraceIsWrittenInTheOldestFormatThatCanHoldIt(t *testing.T) {
	for _, c := range []struct {
		trace schedules.Trace
		want  string
	}{
		{schedules.Trace{Steps: toy.Steps{toy.Crash(0)}}, `"format":1`},
		{schedules.Trace{Scope: schedules.Scope{Restart: 1}}, `"format":2`},
		{schedules.Trace{Scope: schedules.Scope{Partition: true}}, `"format":3`},
		{schedules.Trace{Steps: toy.Steps{{Kind: schedules.Crash, LosesSent: true}}}, `"format":3`},
		{schedules.Trace{Property: "availability"}, `"format":3`},
		{schedules.Trace{Parameters: map[string]string{"k": "2", "wait": "true"}}, `"format":3,"algorithm":"a","parameters":{"k":2,"wait":true}`},
	} {
		c.trace.Algorithm = "a"
		content, err := json.Marshal(c.trace)
		if err != nil {
			t.Fatal(err)
		}
		toy.WantText(t, string(content), c.want)
		var read schedules.Trace
		if err := json.Unmarshal(content, &read); err != nil {
			t.Fatal(err)
		}
		toy.WantEqual(t, "parameters", c.trace.Parameters, read.Parameters)
	}
	// An older release could save the run to an invariant of that name.
	if _, err := schedules.ReadTrace(fileOf(t, strings.Replace(tidy, `"no-starvation", "loop_start": 1`, `"availability"`, 1))); err != nil {
		t.Error(err)
	}
}

func TestAFileIsNamedForWhatItShows(t *testing.T) {
	for want, trace := range map[string]tracefile.Trace{
		"lease-run-3x1-fifo":                    {},
		"lease-cost-3x1-fifo":                   {Purpose: "cost"},
		"lease-expiry_1-lease_2-mutex-3x1-fifo": {Property: "mutex", Parameters: map[string]string{"lease": "2", "expiry": "1"}},
	} {
		trace.Algorithm = "lease"
		toy.WantEqual(t, "name", want, trace.Name())
	}
}
