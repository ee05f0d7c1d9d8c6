//go:build linux

package main

import "fmt"

// A search is one line of the table: SPIN's, if it has a clock, and otherwise one of explore check.
type search struct {
	name      string
	spinClock int
	args      string
	states    int64 // what it must reach, if that is known
	stops     bool  // it must end at a limit
	ladder    bool  // it may give up on its last rung
	proof     bool  // it is a proof by pairs, which an older commit may never finish
	slow      bool  // it takes minutes, and runs only if -only names it
}

const (
	mutexOnly = " --property mutex --full"
	deadlock  = " --property no-deadlock"
	tla       = "lamport-tla --nodes 3 --requests unbounded --max-clock 11" + mutexOnly
	forEver   = " --requests unbounded"
	ra        = "ricart-agrawala --nodes 4 --requests "
)

var searches = []search{
	{name: "lamport-tla, SPIN", spinClock: 11, states: 9_917_563},
	{name: "lamport-tla, 2 workers", args: tla + " --workers 2", states: 9_917_563},
	{name: "lamport-tla, 2 workers, 169 MiB", args: tla + " --workers 2 --max-memory 169MiB", states: 9_917_563},
	{name: "lamport-tla, 1 worker", args: tla + " --workers 1", states: 9_917_563},

	{name: "everyday: lamport, reorder", args: "lamport --network reorder", ladder: true},
	{name: "everyday: lamport", args: "lamport", ladder: true},
	{name: "everyday: lamport 3×2, to 8 million states", args: "lamport --nodes 3 --requests 2 --max-states 8000000 --property no-deadlock", stops: true},

	{name: "ricart-agrawala 4×1", args: ra + "1" + mutexOnly, states: 1_402_298},
	{name: "ricart-agrawala 4×2", args: ra + "2" + mutexOnly, states: 51_574_482},
	{name: "ricart-agrawala 4×2, reduced", args: ra + "2" + deadlock},
	{name: "ricart-agrawala 4×∞, five properties", args: ra + "unbounded"},
	{name: "singhal 3×∞, liveness", args: "singhal --nodes 3" + forEver + deadlock + ",no-starvation"},
	{name: "naimi-trehel 8×1, reduced", args: "naimi-trehel --nodes 8" + deadlock},
	{name: "redlock 5×1", args: "redlock --nodes 5" + mutexOnly, states: 2_551_788},
	{name: "redlock 5×1, reduced", args: "redlock --nodes 5" + deadlock},

	byPairs("lamport", 4, "fifo"),
	byPairs("lamport-tla", 4, "fifo"),
	byPairs("lamport-any-ack", 3, "fifo"),
	byPairs("ricart-agrawala", 8, "fifo"),
	byPairs("ricart-agrawala", 8, "reorder"),
	byPairs("singhal", 8, "fifo"),
	byPairs("singhal", 8, "reorder"),
	byPairs("carvalho-roucairol", 8, "fifo"),
	byPairs("carvalho-roucairol", 8, "reorder"),

	{name: "lamport 3×2, reduced", args: "lamport --nodes 3 --requests 2 --max-memory 16GiB" + deadlock, slow: true},
}

func byPairs(algorithm string, nodes int, network string) search {
	return search{
		name:  fmt.Sprintf("pairs: %s %d×∞, %s", algorithm, nodes, network),
		args:  fmt.Sprintf("%s --nodes %d --network %s --property mutex --max-memory 2GiB --timeout 2m%s", algorithm, nodes, network, forEver),
		proof: true,
	}
}

// A ratio divides a figure of one search by that of another.
type ratio struct {
	name, of, over string
	figure         func(figures) float64
}

func states(f figures) float64 { return float64(f.states) }
func wall(f figures) float64   { return f.wall }

var ratios = []ratio{
	{"wall time", "lamport-tla, SPIN", "lamport-tla, 2 workers", wall},
	{"search time", "lamport-tla, SPIN", "lamport-tla, 2 workers", func(f figures) float64 { return f.search }},
	{"peak memory", "lamport-tla, 2 workers", "lamport-tla, SPIN", func(f figures) float64 { return f.peak }},
	{"wall time", "lamport-tla, SPIN", "lamport-tla, 2 workers, 169 MiB", wall},
	{"peak memory", "lamport-tla, 2 workers, 169 MiB", "lamport-tla, SPIN", func(f figures) float64 { return f.peak }},
	{"wall time", "lamport-tla, 1 worker", "lamport-tla, 2 workers", wall},
	{"time per transition", "ricart-agrawala 4×2", "ricart-agrawala 4×1", func(f figures) float64 { return f.wall / float64(f.transitions) }},
	{"memory per state", "ricart-agrawala 4×2", "ricart-agrawala 4×1", func(f figures) float64 { return f.peak / float64(f.states) }},
	{"states", "ricart-agrawala 4×2", "ricart-agrawala 4×2, reduced", states},
	{"states", "redlock 5×1", "redlock 5×1, reduced", states},
}
