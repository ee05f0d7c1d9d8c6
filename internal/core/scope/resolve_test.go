package scope_test

import (
	"testing"

	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/model"
	"github.com/turnstile-mc/turnstile/schedules"
)

func TestAScopeFillsInItsDefaults(t *testing.T) {
	for want, scope := range map[string]schedules.Scope{
		"3 nodes × 1 request, fifo":                               {},
		"2 nodes with requests 2,0, pipeline 2, reorder":          {PerNode: []int{2, 0}, Pipeline: 2, Network: schedules.Reorder},
		"4 nodes × 1 request, fifo, topology 0-1,1-2,1-3":         {Topology: "0-1,1-2,1-3"},
		"3 nodes × unbounded requests, fifo, max-clock 4":         {Requests: schedules.Unbounded, MaxClock: 4},
		"3 nodes × 1 request, fifo, lose 1, duplicate 2, crash 3": {Lose: 1, Duplicate: 2, Crash: 3},
	} {
		toy.WantEqual(t, "scope", want, scope.String())
	}
	resolved, err := schedules.Scope{}.Resolve(toy.Define(toy.Spec{}))
	if err != nil {
		t.Fatal(err)
	}
	toy.WantEqual(t, "scope", schedules.Scope{Nodes: 3, Requests: 1, Pipeline: 1, Network: schedules.FIFO, Topology: "complete"}, resolved)
}

func TestABadScopeIsRefusedWithTheCause(t *testing.T) {
	for why, scope := range map[string]schedules.Scope{
		"nodes is 1: use a number from 2 to 256": {Nodes: 1},
		"nodes is 1000000":                       {Nodes: 1_000_000},
		"requests is -2":                         {Requests: -2},
		"requests is -1":                         {PerNode: []int{1, -1}},
		"both Requests and PerNode":              {Requests: 1, PerNode: []int{1, 1}},
		"has 2 numbers for 3 nodes":              {Nodes: 3, PerNode: []int{1, 1}},
		"no node has a request":                  {PerNode: []int{0, 0}},
		"use pipeline 1":                         {Pipeline: 2},
		"max-clock is -1":                        {MaxClock: -1},
		"lose is -1":                             {Lose: -1},
		"reorder":                                {Network: "reordr"},
		"cannot run on topology line":            {Topology: "line"},
	} {
		_, err := schedules.Start(toy.BuiltIn(t, "ricart-agrawala"), scope)
		toy.WantError(t, err, why)
	}
	_, err := schedules.Start(model.Algorithm{}, toy.Pair)
	toy.WantError(t, err, "no algorithm is given")
}

func TestRequestsAreAboutTheClientsAlone(t *testing.T) {
	redlock := toy.BuiltIn(t, "redlock")
	for want, given := range map[string]schedules.Scope{
		"5 nodes × 1 request, fifo":                            {},
		"4 nodes with requests 2, fifo":                        {PerNode: []int{2}},
		"5 nodes × 1 request, fifo, restart 1, faults-at 0,4":  {Restart: 1, FaultsAt: " 4, 0,0 "},
		"5 nodes × 1 request, fifo, pause 1":                   {Pause: 1, FaultsAt: "ALL"},
		"6 nodes with requests 1,0,1, fifo, faults-at clients": {PerNode: []int{1, 0, 1}, FaultsAt: "Clients"},
	} {
		resolved, err := given.Resolve(redlock)
		if err != nil {
			t.Fatal(err)
		}
		toy.WantEqual(t, "scope", want, resolved.String())
	}
	for why, given := range map[string]schedules.Scope{
		"has 5 numbers for 2 clients: give one for each client": {Nodes: 5, PerNode: []int{0, 0, 0, 1, 1}},
		"use 5 nodes for two clients":                           {Nodes: 3, PerNode: []int{1, 1}},
		"faults-at names node 5: use nodes from 0 to 4":         {FaultsAt: "5"},
		"names no node: use clients, servers, or a list":        {FaultsAt: "0,leader"},
	} {
		_, err := given.Resolve(redlock)
		toy.WantError(t, err, why)
	}
	for why, given := range map[string]schedules.Scope{
		"has no Cancel handler": {Cancel: 1},
		"has no servers":        {FaultsAt: "servers"},
	} {
		_, err := given.Resolve(toy.Define(toy.Spec{}))
		toy.WantError(t, err, why)
	}
	_, err := schedules.Scope{Cancel: 1, Pipeline: 2}.Resolve(toy.Define(toy.Spec{Cancel: toy.Nothing, Pipelines: true}))
	toy.WantError(t, err, "use pipeline 1, or leave out cancel")
}
