package tell_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/schedules"
)

func TestShowWritesEachFormat(t *testing.T) {
	lamport := toy.BuiltIn(t, "lamport")
	for format, part := range map[schedules.Format]string{ //nolint:exhaustive // Other tests cover the rest.
		"": "Out of order: REPLY(2) overtakes REQUEST(1)", schedules.HTML: "</html>", schedules.SVG: "</svg>", schedules.ITF: `"#meta"`,
		schedules.Porcupine: "the history does not fit a lock",
	} {
		toy.WantText(t, toy.Show(t, lamport, toy.TwoInside, format), part)
	}
	toy.WantError(t, schedules.Show(new(strings.Builder), lamport, toy.TwoInside, schedules.ShowOptions{Format: "pdf"}), "pdf")
}

func TestSaveKeepsATraceAndItsPageInTheFolderWhateverTheName(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "folder")
	seen := map[string]bool{}
	for _, name := range []string{"lamport", "Lamport", "../lamport", "令牌", "互斥", strings.Repeat("long", 100)} {
		trace := toy.TwoInside
		trace.Algorithm = name
		saved, err := schedules.Save(dir, toy.BuiltIn(t, "lamport"), trace)
		if err != nil {
			t.Fatal(err)
		}
		seen[strings.ToLower(saved.Trace)], seen[strings.ToLower(saved.Page)] = true, true
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	toy.WantEqual(t, "files, and names that differ in more than case", []int{12, 12}, []int{len(entries), len(seen)})
	toy.WantEqual(t, "the plain name", true, seen[strings.ToLower(filepath.Join(dir, "lamport-mutex-2x1-reorder.json"))])
}

func TestSaveNamesATraceThatHasNoNameAfterTheAlgorithm(t *testing.T) {
	saved, err := schedules.Save(t.TempDir(), toy.Define(toy.Spec{}), schedules.Trace{Steps: toy.Steps{toy.Ask(0)}})
	if err != nil {
		t.Fatal(err)
	}
	trace, err := schedules.ReadTrace(saved.Trace)
	if err != nil {
		t.Fatal(err)
	}
	toy.WantEqual(t, "algorithm", "toy", trace.Algorithm)
}
