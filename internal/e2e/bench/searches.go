//go:build linux

package main

// A search is one line of the table: SPIN's, if it has a clock, and otherwise one of explore check.
type search struct {
	name      string
	spinClock int
	args      string
	states    int64 // what it must reach, if that is known
	stops     bool  // it must end at a limit
	slow      bool  // it takes minutes, and runs only if -only names it
}

const (
	mutexOnly = " --property mutex --full"
	safety    = " --property mutex,no-deadlock"
	tla       = "lamport-tla --nodes 3 --requests unbounded --max-clock 11" + mutexOnly
	forEver   = " --requests unbounded"
	delayed   = "redlock-delayed --nodes 5 --restart 1"
	ra        = "ricart-agrawala --nodes 4 --requests "
)

var searches = []search{
	{name: "lamport-tla, SPIN", spinClock: 11, states: 9_917_563},
	{name: "lamport-tla, 2 workers", args: tla + " --workers 2", states: 9_917_563},
	{name: "lamport-tla, 2 workers, 169 MiB", args: tla + " --workers 2 --max-memory 169MiB", states: 9_917_563},
	{name: "lamport-tla, 1 worker", args: tla + " --workers 1", states: 9_917_563},
	{name: "ricart-agrawala 3×1", args: "ricart-agrawala --nodes 3" + mutexOnly, states: 2_049},
	{name: "ricart-agrawala 4×1", args: ra + "1" + mutexOnly, states: 1_402_298},
	{name: "ricart-agrawala 4×2", args: ra + "2" + mutexOnly, states: 51_574_482},
	{name: "ricart-agrawala 4×2, 256 MiB", args: ra + "2 --max-memory 256MiB" + mutexOnly, stops: true},
	{name: "ricart-agrawala 4×∞", args: ra + "unbounded" + mutexOnly, states: 1_722_408},
	{name: "ricart-agrawala 4×∞, five properties", args: ra + "unbounded --full", states: 1_722_408},
	{name: "ricart-agrawala 4×∞, reduced", args: ra + "unbounded --property mutex"},
	{name: "ricart-agrawala 4×∞, reduced, five properties", args: ra + "unbounded"},
	{name: "lamport 3×1, reorder", args: "lamport --nodes 3 --network reorder" + mutexOnly, states: 3_133_915},
	{name: "ricart-agrawala 4×2, reduced", args: ra + "2" + safety},
	{name: "ricart-agrawala 5×1, reduced", args: "ricart-agrawala --nodes 5" + safety},
	{name: "singhal 5×1, reduced", args: "singhal --nodes 5" + safety},
	{name: "singhal 3×∞, reduced, liveness", args: "singhal --nodes 3" + forEver + safety + ",no-starvation"},
	{name: "carvalho-roucairol 3×∞, reduced, liveness", args: "carvalho-roucairol --nodes 3" + forEver + safety + ",no-starvation"},
	{name: "lamport-tla 3×∞, reduced", args: "lamport-tla --nodes 3" + forEver + safety},
	{name: "singhal 4×∞, reduced", args: "singhal --nodes 4" + forEver + safety},
	{name: "carvalho-roucairol 4×∞, reduced", args: "carvalho-roucairol --nodes 4" + forEver + safety},
	{name: "lease 2×∞, reduced", args: "lease --max-delay 1 --property mutex,fencing" + forEver},
	{name: "redlock 2×1", args: "redlock --nodes 5" + mutexOnly, states: 2_551_788},
	{name: "redlock 2×1, reduced", args: "redlock --nodes 5" + safety},
	{name: "redlock-delayed 2×1, restart 1", args: delayed + mutexOnly, states: 16_925_200},
	{name: "redlock-delayed 2×1, restart 1, reduced", args: delayed + safety},
	{name: "lamport 3×2, reduced", args: "lamport --nodes 3 --requests 2 --max-memory 16GiB" + safety, slow: true},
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
	{"wall time", "ricart-agrawala 4×∞, five properties", "ricart-agrawala 4×∞", wall},
	{"states", "ricart-agrawala 4×2", "ricart-agrawala 4×2, reduced", states},
	{"wall time", "ricart-agrawala 4×∞, reduced, five properties", "ricart-agrawala 4×∞, reduced", wall},
	{"states", "redlock 2×1", "redlock 2×1, reduced", states},
	{"states", "redlock-delayed 2×1, restart 1", "redlock-delayed 2×1, restart 1, reduced", states},
}
