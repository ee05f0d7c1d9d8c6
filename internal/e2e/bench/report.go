//go:build linux

package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/table"
)

// figures are those of one run, or the medians of several.
type figures struct {
	states, transitions int64
	wall, search        float64 // seconds: of the process, and by the program's own account
	peak                float64 // resident bytes
	violations          string  // which must be the same in every run
}

func median(runs []figures) figures {
	middle := func(figure func(figures) float64) float64 {
		var all []float64
		for _, f := range runs {
			all = append(all, figure(f))
		}
		slices.Sort(all)
		return (all[len(all)/2] + all[(len(all)-1)/2]) / 2
	}
	f := runs[0]
	f.wall, f.search, f.peak = middle(wall), middle(func(f figures) float64 { return f.search }), middle(func(f figures) float64 { return f.peak })
	return f
}

func report(chosen []search, medians map[string]figures) string {
	times, quotients := table.NewWriter(), table.NewWriter()
	times.AppendHeader(table.Row{"search", "states", "transitions", "wall, s", "search, s", "peak, MiB"})
	for _, s := range chosen {
		f, transitions := medians[s.name], ""
		if f.transitions > 0 {
			transitions = humanize.Comma(f.transitions)
		}
		times.AppendRow(table.Row{
			s.name, humanize.Comma(f.states), transitions, fmt.Sprintf("%.3f", f.wall), fmt.Sprintf("%.3f", f.search), fmt.Sprintf("%.0f", f.peak/(1<<20)),
		})
	}
	quotients.AppendHeader(table.Row{"figure", "of", "over", "ratio"})
	for _, r := range ratios {
		if of, over := medians[r.of], medians[r.over]; of.states > 0 && over.states > 0 {
			quotients.AppendRow(table.Row{r.name, r.of, r.over, fmt.Sprintf("%.2f", r.figure(of)/r.figure(over))})
		}
	}
	return times.RenderMarkdown() + "\n\n" + quotients.RenderMarkdown() + "\n"
}

// comparison sets each search beside the same one by another commit.
func comparison(commit string, medians map[string]figures) string {
	rows := table.NewWriter()
	rows.AppendHeader(table.Row{"search", "wall at " + commit + ", s", "wall now, s", "times as fast", "times the memory"})
	for _, name := range slices.Sorted(maps.Keys(medians)) {
		now := medians[name]
		if then, compared := medians[name+earlier]; compared {
			rows.AppendRow(table.Row{
				name, fmt.Sprintf("%.2f", then.wall), fmt.Sprintf("%.2f", now.wall),
				fmt.Sprintf("%.2f", then.wall/now.wall), fmt.Sprintf("%.2f", now.peak/then.peak),
			})
		}
	}
	if rows.Length() == 0 {
		return ""
	}
	return "\n" + rows.RenderMarkdown() + "\n"
}
