// Package slow keeps a plain go test quick, by leaving the longest tests to CI.
package slow

import (
	"os"
	"testing"
)

// Skip skips a test, for the given reason, unless the environment variable CI is set.
func Skip(t *testing.T, reason string) {
	t.Helper()
	if os.Getenv("CI") == "" {
		t.Skip(reason + ", so it runs only where CI is set")
	}
}
