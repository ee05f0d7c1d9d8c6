// Package slow keeps a plain go test quick, by leaving the longest tests to CI.
package slow

import (
	"os"
	"testing"
)

// Wanted reports whether the environment variable CI is set, so that a test should try more or larger cases.
func Wanted() bool { return os.Getenv("CI") != "" }

// Skip skips a test, for the given reason, unless the environment variable CI is set.
func Skip(t *testing.T, reason string) {
	t.Helper()
	if !Wanted() {
		t.Skip(reason + ", so it runs only where CI is set")
	}
}

// Cases chooses between the size of a test in a plain run, and its size in CI.
func Cases(plain, inCI int) int {
	if Wanted() {
		return inCI
	}
	return plain
}
