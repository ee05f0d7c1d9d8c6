package successor

// A normaliser brings a state into the form in which it is stored: with its times shifted (shift.go) or its gaps capped
// (gaps.go), and its interchangeable nodes in order (symmetry.go).
type normaliser struct {
	*writer
	facts        *Facts // where it notes that times drift, or lie too far apart
	widestSpread int    // times that lie further apart are a Runaway
	unsorted     []uint64
}

// normalise takes a state in which a node has just moved, and returns what it has done to it.
func (n *normaliser) normalise(state []uint64, moved *nodeLayout) (r Renaming) {
	switch {
	case n.Overflow:
	case n.Gap > 0:
		r.Capped = n.capGaps(state)
	case n.Tables.System.Shifted:
		r.Shift = n.rewind(state, moved)
	}
	if n.Tables.Symmetry.Classes != nil && !n.Overflow {
		r.Nodes = n.sortNodes(state)
	}
	return r
}
