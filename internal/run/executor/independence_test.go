package executor_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The search applies a handler's answer with Local.After, and asks Answer.Idle whether an action is a step. If the
// executor did so too, it could not catch a mistake in either.
func TestTheExecutorBorrowsNoRuleOfTheSearch(t *testing.T) {
	borrowed := regexp.MustCompile(`\.(After|Idle)\(`)
	paths, err := filepath.Glob("*.go")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found %d files: %v", len(paths), err)
	}
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.HasSuffix(path, "_test.go") && borrowed.Match(source) {
			t.Errorf("%s calls %s)", path, borrowed.Find(source))
		}
	}
}
