package machine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// A Need is one condition of an algorithm's rule for entering, as it stands for one node.
type Need struct {
	What   string // a noun phrase, such as "a reply later than 2"
	From   []int  // the nodes that are to supply it, if any
	Met    bool
	Note   string // a clause, such as "it holds only REPLY(2)", or ""
	Behind []int  // the nodes that keep From from supplying it, if any
	Coming Coming // of a need that is not met
}

// Coming says whether a message in flight would meet a Need.
type Coming uint8

// The values of Coming.
const (
	Unknown Coming = iota // the author does not say which messages would
	NoneComing
	OnItsWay
)

// WaitsFor returns the nodes that hold the need up. They are its edges in the graph of who waits for whom.
func (n Need) WaitsFor() []int {
	switch {
	case n.Met:
		return nil
	case len(n.Behind) > 0:
		return n.Behind
	}
	return n.From
}

// Needs returns the conditions on which a node may enter. It returns none if the node does not wait, or if the
// algorithm does not state them.
func (s *System) Needs(view View, node int) ([]Need, *Error) {
	local := view.Local(node)
	if !s.HasNeeds || local.Waiting == 0 || local.Inside {
		return nil, nil
	}
	return s.explain(view, local, nil)
}

// Grounds returns the conditions of a node as they stand in the step in which it enters: after the handler, and before
// Settle. The view is of the state before the step, and local and event are as for Call. A need that is not met shows
// that the node enters against its own rule.
func (s *System) Grounds(before View, local Local, event Trigger) ([]Need, *Error) {
	if !s.HasNeeds {
		return nil, nil
	}
	return s.explain(before, local, &event)
}

func (s *System) explain(view View, local Local, entry *Trigger) ([]Need, *Error) {
	// The author's function reads a copy, which stays valid even if the call is given up.
	state := snapshotOf(view, s.Graph.Size())
	state.locals[local.Node] = local
	arguments := fmt.Sprintf("%s%#v%#v", s.graphName, state, entry)
	needs, err := askTwice(s, fmt.Sprintf("node %d's Needs", local.Node), arguments, func() []Need {
		return s.Explain(s.Graph, state, local.Node, entry)
	})
	for _, need := range needs {
		outside := func(id int) bool { return id >= s.Graph.Size() }
		if strings.TrimSpace(need.What) == "" || slices.ContainsFunc(slices.Concat(need.From, need.Behind), outside) {
			return nil, &Error{Reason: fmt.Sprintf("node %d's Needs returns a Need with no What, or with a node that does not exist", local.Node)}
		}
	}
	return needs, err
}

// A snapshot is a copy of a View.
type snapshot struct {
	locals []Local
	links  map[[2]int][]value.Value
}

func snapshotOf(view View, nodes int) snapshot {
	s := snapshot{links: map[[2]int][]value.Value{}}
	for from := range nodes {
		s.locals = append(s.locals, view.Local(from))
		for to := range nodes {
			if link := view.Link(from, to); len(link) > 0 {
				s.links[[2]int{from, to}] = slices.Clone(link)
			}
		}
	}
	return s
}

func (s snapshot) Local(node int) Local            { return s.locals[node] }
func (s snapshot) Link(from, to int) []value.Value { return s.links[[2]int{from, to}] }
