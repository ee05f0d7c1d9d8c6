// Package scope describes the system in which an algorithm runs, and the steps that the system can take.
//
// It holds two tables. [Fields] describes each field of a [Scope], and [Kinds] each kind of [Step]. Flags, JSON, file
// names, stories and help texts are derived from them. The rules of a step are not here: the executor and the search
// each have their own, so that each can catch a mistake in the other.
package scope

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
)

// Network says in which order a link delivers.
type Network string

// The networks.
const (
	FIFO    Network = "fifo"
	Reorder Network = "reorder"
)

// Unbounded as a scope's Requests lets every client ask again and again.
const Unbounded = -1

const (
	// MostCount limits requests, the pipeline, the clock bound and fault budgets.
	MostCount = 1_000_000
	// MostWorkers limits the goroutines that a search or a simulation may be asked to use.
	MostWorkers = 4096
)

// A Scope is the system in which an algorithm runs. Its public twin, schedules.Scope, documents the fields. The two
// convert to each other, so the build fails unless both have the same fields in the same order.
//
// A field with a flag tag is a switch or an optional number, for which 0 means none, and the tags make its row in
// [Fields]. It is the budget of a fault if its flag is that fault's [Kind]. A since tag names the first trace format that
// has the field.
type Scope struct {
	Nodes    int
	Requests int
	PerNode  []int
	Pipeline int
	Network  Network
	Topology string

	MaxClock  int `flag:"max-clock" help:"take no step that brings a logical clock past K"`
	Lose      int `flag:"lose" help:"up to K messages may be lost"`
	Duplicate int `flag:"duplicate" help:"up to K messages may be delivered again"`
	Crash     int `flag:"crash" help:"up to K nodes may stop for good"`

	MaxDelay  int `flag:"max-delay" since:"2" help:"a message takes at most K ticks (default: any time)"`
	Pause     int `flag:"pause" since:"2" help:"up to K times, a node may stall while time goes on"`
	ClockJump int `flag:"clock-jump" since:"2" help:"up to K times, a node's timers may run one tick fast"`
	ClockLag  int `flag:"clock-lag" since:"2" help:"up to K times, a node's timers may run one tick slow"`
	Restart   int `flag:"restart" since:"2" help:"up to K times, a node may restart with only what it recovers"`
	Cancel    int `flag:"cancel" since:"2" help:"up to K waiting requests may be given up"`
	FaultsAt  string

	Partition bool `flag:"partition" since:"3" help:"any number of messages may be lost, until the network heals"`
	MaxIdle   int  `flag:"max-idle" since:"3" help:"check handover: the lock may stand idle for at most K ticks while a request waits"`
}

// Normal fills in the defaults, and checks everything that does not depend on the algorithm. So it takes a list of
// requests that is shorter than the number of nodes to leave out the servers.
func (s Scope) Normal() (Scope, error) {
	if len(s.PerNode) > 0 && s.Nodes > len(s.PerNode) {
		return s.WithServers(s.Nodes - len(s.PerNode))
	}
	return s.WithServers(0)
}

// WithServers is Normal for an algorithm whose first nodes are servers, which have no client.
func (s Scope) WithServers(servers int) (Scope, error) {
	shape, err := topology.Parse(s.Topology)
	if err != nil {
		return s, err
	}
	networks := []string{string(FIFO), string(Reorder)}
	at, err := words.Match("network", string(cmp.Or(s.Network, FIFO)), networks)
	if err != nil {
		return s, err
	}
	s.Topology = shape.String()
	s.Network = Network(networks[at])
	s.PerNode = slices.Clone(s.PerNode)
	if len(s.PerNode) == 0 {
		s.PerNode = nil
		s.Requests = cmp.Or(s.Requests, 1)
	} else {
		s.Nodes = cmp.Or(s.Nodes, servers+len(s.PerNode))
	}
	s.Nodes = cmp.Or(s.Nodes, shape.Nodes(), max(servers, 1)+2)
	s.Pipeline = cmp.Or(s.Pipeline, 1)
	for _, field := range Fields {
		if err := field.value(&s).check(field.Flag); err != nil {
			return s, err
		}
	}
	if s.Partition && s.Lose > 0 {
		return s, errors.New("partition already lets any number of messages be lost: leave out lose, or partition")
	}
	if s.MaxIdle > 0 && s.MaxDelay == 0 {
		return s, errors.New("max-idle needs max-delay, or a single slow message could keep the lock idle for any time: add max-delay 1")
	}
	// If there is no room for a client at all, the algorithm's refusal says so better.
	if clients := s.Nodes - servers; s.PerNode != nil && len(s.PerNode) != clients && clients > 0 {
		each := "node"
		if servers > 0 {
			each = "client"
		}
		return s, fmt.Errorf("the list of requests has %s for %s: give one for each %s, or a single one for all",
			words.Count(len(s.PerNode), "number"), words.Count(clients, each), each)
	}
	s.FaultsAt, err = normalPlaces(s.FaultsAt)
	return s, err
}

func (r *requests) check(name string) error {
	switch {
	case r.PerNode == nil && r.Requests == Unbounded:
		return nil
	case r.PerNode == nil:
		return InRange(name, r.Requests, 1, MostCount)
	case r.Requests != 0:
		return errors.New("the scope has both Requests and PerNode: set only one")
	case slices.Min(r.PerNode) == 0 && slices.Max(r.PerNode) == 0:
		return errors.New("no node has a request, so nothing would be checked: give one at least 1")
	}
	return cmp.Or(InRange(name, slices.Min(r.PerNode), 0, MostCount), InRange(name, slices.Max(r.PerNode), 0, MostCount))
}

// InRange returns an error that names a setting and its range, unless n is within that range.
func InRange(name string, n, least, most int) error {
	if n < least || n > most {
		return fmt.Errorf("%s is %d: use a number from %d to %d", name, n, least, most)
	}
	return nil
}

// RequestsOf returns the most requests that a node's client makes, or Unbounded. A scope does not always know which
// nodes are servers, so ask only about the others.
func (s Scope) RequestsOf(node int) int {
	if len(s.PerNode) == 0 {
		return cmp.Or(s.Requests, 1)
	}
	if client := node - max(s.Nodes-len(s.PerNode), 0); client >= 0 {
		return s.PerNode[client]
	}
	return 0
}

// Format returns the first trace format that can hold a scope whose defaults are filled in.
func (s Scope) Format() int {
	format := 1
	if s.PerNode != nil && len(s.PerNode) < s.Nodes {
		format = 2 // The list leaves out the servers.
	}
	for _, f := range s.shown() {
		format = max(format, f.since)
	}
	return format
}

// Budget returns the number that limits the faults of a kind in one run. It is 0 for a kind that is no fault, and for
// one that is [Scope.Free]. It uses reflection, so a search should ask once and keep the answer.
func (s Scope) Budget(kind Kind) int {
	if !About(kind).Fault {
		return 0
	}
	field, _ := FieldOf(string(kind))
	return *field.value(&s).(number).n
}

// Free reports whether a run may have any number of faults of a kind, as it may have losses under Partition.
func (s Scope) Free(kind Kind) bool { return s.Partition && About(kind).Loses }

// Allows reports whether a run may have a fault of a kind, for free or within a budget.
func (s Scope) Allows(kind Kind) bool { return s.Free(kind) || s.Budget(kind) > 0 }

// Faulty reports whether the scope allows any fault.
func (s Scope) Faulty() bool { return slices.ContainsFunc(Faults, s.Allows) }

// Sized returns the scope with the size of another: its nodes, requests and pipeline.
func (s Scope) Sized(size Scope) Scope {
	s.Nodes = size.Nodes
	s.Requests = size.Requests
	s.PerNode = size.PerNode
	s.Pipeline = size.Pipeline
	return s
}

// WithoutFaults returns the scope with no fault allowed, and everything else as it is.
func (s Scope) WithoutFaults() Scope {
	for _, kind := range Faults {
		field, _ := FieldOf(string(kind))
		*field.value(&s).(number).n = 0
	}
	s.Partition = false
	s.FaultsAt = ""
	return s
}

// HasSize reports whether a scope, as the user gave it, says how large the system is. The checker takes a scope
// without a size as a request for its ladder of small ones.
func (s Scope) HasSize() bool {
	return s.Nodes != 0 || s.Requests != 0 || len(s.PerNode) != 0 || s.Pipeline != 0
}

// Shifts reports whether two states that differ only by a constant added to every logical time count as one.
func (s Scope) Shifts() bool { return s.Requests == Unbounded && s.MaxClock == 0 }

// Equal reports whether two scopes have the same fields. It does not fill in defaults first.
func (s Scope) Equal(other Scope) bool {
	return !slices.ContainsFunc(Fields, func(f Field) bool { return f.Text(s) != f.Text(other) })
}
