package checktest_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/testkit/seeded"
	"github.com/turnstile-mc/turnstile/schedules"
)

func TestMain(m *testing.M) { seeded.Run(m, 100) }

// A recorder stands in for a test, so that its failure can be looked at.
type recorder struct {
	testing.TB
	ctx    context.Context
	output string
	failed bool
}

func (r *recorder) Context() context.Context { return r.ctx }
func (r *recorder) Name() string             { return "recorder" }
func (r *recorder) Helper()                  {}
func (r *recorder) Failed() bool             { return r.failed }
func (r *recorder) Fail()                    { r.failed = true }
func (r *recorder) FailNow()                 { r.Fail(); runtime.Goexit() }
func (r *recorder) Log(args ...any)          { r.output += fmt.Sprintln(args...) }
func (r *recorder) Error(args ...any)        { r.Log(args...); r.Fail() }
func (r *recorder) Fatal(args ...any)        { r.Log(args...); r.FailNow() }

func (r *recorder) Logf(format string, args ...any)   { r.Log(fmt.Sprintf(format, args...)) }
func (r *recorder) Errorf(format string, args ...any) { r.Error(fmt.Sprintf(format, args...)) }
func (r *recorder) Fatalf(format string, args ...any) { r.Fatal(fmt.Sprintf(format, args...)) }

func record(ctx context.Context, test func(testing.TB)) *recorder {
	r := &recorder{ctx: ctx}
	var group sync.WaitGroup
	group.Go(func() { test(r) })
	group.Wait()
	return r
}

// wantFailure returns what the test printed, which must have each of the parts.
func wantFailure(t *testing.T, test func(testing.TB), parts ...string) string {
	t.Helper()
	t.Setenv("TMPDIR", t.TempDir())
	r := record(t.Context(), test)
	if !r.failed {
		t.Fatalf("the test passed, and printed:\n%s", r.output)
	}
	for _, part := range parts {
		if !strings.Contains(r.output, part) {
			t.Errorf("the failure lacks %q:\n%s", part, r.output)
		}
	}
	return r.output
}

// savedTrace follows the first paths that a failure printed.
func savedTrace(t *testing.T, output string) (string, schedules.Trace) {
	t.Helper()
	paths := regexp.MustCompile(`(?m)^trace: (.+)\npage:  (.+)$`).FindStringSubmatch(output)
	if paths == nil {
		t.Fatalf("the failure has no paths:\n%s", output)
	}
	if page, err := os.ReadFile(paths[2]); !strings.Contains(string(page), "</html>") {
		t.Errorf("%s is no page: %v", paths[2], err)
	}
	trace, err := schedules.ReadTrace(paths[1])
	if err != nil {
		t.Fatal(err)
	}
	return paths[1], trace
}
