package words_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/internal/base/words"
)

func TestPhrases(t *testing.T) {
	got := []string{
		words.Count(1, "entry"), words.Count(0, "step"), words.Count(int64(1200), "entry"),
		words.Nodes([]int{1}), words.Nodes([]int{0, 1, 2}),
	}
	if diff := cmp.Diff([]string{"1 entry", "0 steps", "1,200 entries", "node 1", "nodes 0, 1 and 2"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestMatchFindsANameOrSaysWhatToType(t *testing.T) {
	known := []string{"Mutex", "mutex", "no-deadlock"}
	for typed, want := range map[string]string{
		"mutex":                  "1 <nil>",
		"\tNO-deadlock\n":        "2 <nil>",
		"no_dedlock":             `0 unknown property "no_dedlock": did you mean "no-deadlock"?`,
		"dead":                   `0 unknown property "dead": did you mean "no-deadlock"?`,
		"":                       `0 unknown property "": use Mutex, mutex or no-deadlock`,
		strings.Repeat("y", 999): `0 unknown property "` + strings.Repeat("y", 80) + `...": use Mutex, mutex or no-deadlock`,
	} {
		at, err := words.Match("property", typed, known)
		if diff := cmp.Diff(want, fmt.Sprint(at, err)); diff != "" {
			t.Errorf("%.20q: %s", typed, diff)
		}
	}
}

func TestPrintableEscapesOnlyWhatCannotBeSeen(t *testing.T) {
	got := words.Printable("it's <互斥> \x1b[2J\n\u202e\x00")
	if diff := cmp.Diff(`it's <互斥> \x1b[2J\n\u202e\x00`, got); diff != "" {
		t.Error(diff)
	}
}
