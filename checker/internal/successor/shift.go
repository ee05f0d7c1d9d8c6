package successor

import (
	"math"

	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/core/value"
)

// Span returns the range of the logical times in a state.
func (s *Space) Span(state []uint64) tables.Span {
	return s.withContents(s.spanOfNodes(state), state, s.carriers)
}

func (s *Space) spanOfNodes(state []uint64) tables.Span {
	earliest, latest := int64(value.NoTime), int64(-1)
	for i := range s.nodes {
		local := s.Tables.Local(i, s.nodes[i].localIn(state))
		earliest, latest = min(earliest, local.Earliest), max(latest, local.Latest)
	}
	return tables.Span{Earliest: earliest, Latest: latest}
}

// withContents widens a span by the times in some fields that hold contents.
func (s *Space) withContents(span tables.Span, state []uint64, fields []field) tables.Span {
	for i := range fields {
		if f := &fields[i]; f.mask != 0 {
			span = span.Join(s.Tables.Contents(tables.ContentsID(f.get(state))).Span)
		}
	}
	return span
}

// rewind shifts a state in which a node has just moved, so that its earliest logical time is 0. It returns by how much.
func (n *normaliser) rewind(state []uint64, moved *nodeLayout) uint32 {
	span := n.withContents(n.spanOfNodes(state), state, moved.outbox)
	// If a time of 0 has been found, the other links do not matter: they hold nothing new, and nothing earlier.
	if span.Earliest != 0 {
		span = n.Span(state)
	}
	if span.Earliest == value.NoTime {
		return 0
	}
	if spread := span.Latest - span.Earliest; spread > int64(n.widestSpread) {
		*n.facts |= Runaway | Drifting
	} else if spread > int64(len(n.nodes))+2 {
		*n.facts |= Drifting
	}
	// Taking less than all of a huge time only leaves two equal states apart.
	by := uint32(min(span.Earliest, math.MaxUint32))
	if by == 0 {
		return 0
	}
	for i := range n.nodes {
		n.set(state, &n.nodes[i].local, uint32(n.Tables.RewindLocal(i, n.nodes[i].localIn(state), by)))
	}
	for i := range n.carriers {
		if id := tables.ContentsID(n.carriers[i].get(state)); id != tables.Empty {
			n.set(state, &n.carriers[i], uint32(n.Tables.RewindContents(id, by)))
		}
	}
	return by
}
