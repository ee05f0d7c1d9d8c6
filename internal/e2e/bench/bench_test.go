//go:build linux

package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestSPINAndExploreReachTheStatesThatTLCPublishes(t *testing.T) {
	if _, err := exec.LookPath("spin"); err != nil && os.Getenv("CI") == "" {
		t.Skip("spin is not on PATH")
	}
	w, err := newWorkshop(t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	both := []search{
		{name: searches[0].name, spinClock: 6, states: 724_274},
		{name: searches[1].name, args: strings.Replace(tla, "11", "6", 1), states: 724_274},
	}
	medians, err := measure(w, both, 1)
	if err != nil {
		t.Fatal(err)
	}
	if text := report(both, medians); strings.Count(text, "| 724,274 |") != 2 || !strings.Contains(text, "| peak memory |") {
		t.Errorf("the report is\n%s", text)
	}
	for _, wrong := range []search{{spinClock: 6, states: 1}, {args: tla + " --max-states 100"}, {args: "no-such-algorithm"}} {
		if _, err := w.run(wrong, w.programs[0]); err == nil {
			t.Errorf("%+v is measured", wrong)
		}
	}
}

func TestEachFigureHasItsOwnMedian(t *testing.T) {
	got := median([]figures{{wall: 9, search: 1, peak: 5}, {wall: 1, search: 2, peak: 7}, {wall: 2, search: 8, peak: 4}})
	if got != (figures{wall: 2, search: 2, peak: 5}) {
		t.Errorf("%+v", got)
	}
}

func TestRatiosNameSearches(t *testing.T) {
	for _, r := range ratios {
		for _, name := range []string{r.of, r.over} {
			if !slices.ContainsFunc(searches, func(s search) bool { return s.name == name }) {
				t.Errorf("there is no search %q", name)
			}
		}
	}
}

func TestACommitIsComparedSearchBySearch(t *testing.T) {
	text := comparison("abc", map[string]figures{"a": {wall: 2, peak: 3}, "a" + earlier: {wall: 5, peak: 2}, "alone": {wall: 1}})
	if !strings.Contains(text, "| a | 5.00 | 2.00 | 2.50 | 1.50 |") || strings.Contains(text, "alone") {
		t.Errorf("the comparison is\n%s", text)
	}
}
