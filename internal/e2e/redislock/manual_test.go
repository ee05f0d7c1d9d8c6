package redislock

import (
	"os"
	"strings"
	"testing"
)

// The manual's own test cannot run these examples, since it has no Redis client.
func TestTheManualShowsTheseFiles(t *testing.T) {
	page, err := os.ReadFile("../../../docs/locktest.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"miniredis_test.go", "first_test.go"} {
		code, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		block := "// " + name + "\n" + strings.Replace(string(code), "package redislock", "package lock", 1) + "```"
		if !strings.Contains(string(page), block) {
			t.Errorf("docs/locktest.md does not show %s as it is", name)
		}
	}
}
