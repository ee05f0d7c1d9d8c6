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
	w := workshop{root: "../..", folder: t.TempDir()}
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
		if _, err := w.run(wrong); err == nil {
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
