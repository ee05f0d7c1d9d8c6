package graph

import "testing"

func TestAForecastSparesAGraphThatFits(t *testing.T) {
	// The sizes of the levels of a graph that ends a little below the limit, and of one that has no end.
	fits := []int64{1, 3, 9, 22, 60, 138, 320, 675, 1234, 2148, 2572, 3245, 4943, 7859, 10650, 10896, 12612, 17381, 22836, 26444, 20470, 18208, 16859, 7303}
	endless := []int64{1, 6, 21, 64, 228, 699, 2474, 8838, 26949, 62031, 101549}
	stopsAt := func(levels []int64, levelsAhead int) int64 {
		totals := []int64{0}
		for _, size := range levels {
			totals = append(totals, totals[len(totals)-1]+size)
			if boundToPass(totals, 250_000, levelsAhead) {
				return totals[len(totals)-1]
			}
		}
		return 0
	}
	if got := stopsAt(fits, thriftyLevels); got != 0 {
		t.Errorf("the graph that fits is given up at %d states", got)
	}
	if got := stopsAt(endless, thriftyLevels); got != 12_331 {
		t.Errorf("a thrifty search stops at %d states", got)
	}
	if got := stopsAt(endless, 1); got != 202_860 {
		t.Errorf("one level ahead, the search stops at %d states", got)
	}
}
