package cli_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/turnstile-mc/turnstile/algos/central"
	"github.com/turnstile-mc/turnstile/cmd/explore/cli"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
	"github.com/turnstile-mc/turnstile/model"
)

// root is the top of the module.
const root = "../../.."

// programs are on the PATH of every test.
var programs = map[string]func(){
	"explore":  func() { cli.Main() },
	"mine":     func() { cli.Main(variants()...) },
	"earlier":  func() { cli.Main(model.Define("Lease", greedy())) },
	"twins":    func() { cli.Main(model.Define("Central", central.Spec())) },
	"nameless": func() { cli.Main(model.Algorithm{}) },
	longName:   func() { cli.Main() },
}

// longName is as long as the README's way to start the program.
const longName = "go-run-.-cmd-explore"

// TestMain refuses to run the tests inside the tests. Testscript would do that, without end, for a process that one of
// them started under a name that no program has.
func TestMain(m *testing.M) {
	const inside = "TURNSTILE_INSIDE_TESTS"
	name := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	if programs[name] == nil && os.Getenv(inside) != "" {
		log.Fatalf("a test started %s, which is not among the programs", name)
	}
	if err := os.Setenv(inside, "true"); err != nil {
		log.Fatal(err)
	}
	testscript.Main(m, programs)
}

func TestCommand(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:             "testdata",
		ContinueOnError: true,
		Cmds:            map[string]func(*testscript.TestScript, bool, []string){"status": wantStatus, "key": wantKey},
		Condition: func(name string) (bool, error) {
			if name != "slow" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return slow.Wanted(), nil
		},
	})
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// wantStatus is "status N PROGRAM ARG...". It also holds every run to what is promised of errors and of --json.
func wantStatus(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
	if got == 2 && !regexp.MustCompile(`\Aexplore: .+\n\z`).MatchString(ts.ReadFile("stderr")) {
		ts.Fatalf("the error is not one line")
	}
	if slices.Contains(args, "--json") {
		var object struct {
			Format int
			Error  string
		}
		ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &object))
		if object.Format != 1 || got != 3 && (object.Error != "") != (got == 2) {
			ts.Fatalf("with status %d, the object starts %+v", got, object)
		}
	}
}

// wantKey is "key PATH PATTERN", about the JSON on standard output. A path is keys, indices and the names of items,
// joined by dots. The pattern must match the whole value.
func wantKey(ts *testscript.TestScript, negated bool, args []string) {
	var value any
	decoder := json.NewDecoder(strings.NewReader(ts.ReadFile("stdout")))
	decoder.UseNumber()
	ts.Check(decoder.Decode(&value))
	for key := range strings.SplitSeq(args[0], ".") {
		value = child(value, key)
	}
	matches := value != nil && regexp.MustCompile(`^(?:`+args[1]+`)$`).MatchString(fmt.Sprint(value))
	if matches == negated {
		ts.Fatalf("%s is %v", args[0], value)
	}
}

func child(parent any, key string) any {
	if object, ok := parent.(map[string]any); ok {
		return object[key]
	}
	items, _ := parent.([]any)
	for i, item := range items {
		if strconv.Itoa(i) == key || child(item, "name") == key {
			return item
		}
	}
	return nil
}
