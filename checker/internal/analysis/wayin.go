package analysis

import (
	"cmp"
	"context"

	"github.com/turnstile-mc/turnstile/checker/internal/graph"
	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/checker/internal/successor"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
)

// A Way is what is known about a client's way in from a state.
type Way uint8

// What may be known. The last three say why neither of the first two is.
const (
	Unknown Way = iota
	Exists
	None
	TooFar  // a limit ended the search
	CutOff  // a bound cuts a step
	Faulted // a further try is a model error
)

// A wayFinder searches a space of ways in, depth first, and remembers what it learns about each state. It tries the
// steps in the order of a calm run: time passes only when nothing else is owed, and the client asks last of all. So most
// searches go straight to an entry, or to a state that an earlier search went through.
type wayFinder struct {
	g      *graph.Graph
	x      *successor.Expander
	states store.List
	notes  []note // for each of the states
	round  uint32 // counts the searches
	stack  []visit
	seen   []int32 // in this round
}

type note struct {
	way    Way    // Exists, None or Unknown
	round  uint32 // in which the state was last visited
	parent int32  // from which it was visited then, or -1
}

// A visit is a state that is yet to be expanded.
type visit struct {
	state, parent int32
	asks          int // how often the client has asked on the way
}

// A reach limits one search.
type reach struct{ asks, states int }

func newWayFinder(g *graph.Graph, t *tables.Tables, gap int) *wayFinder {
	f := &wayFinder{g: g, x: g.WaysIn(t, gap).NewExpander(g.Memory, 1)}
	f.states.Reset(f.x.Words)
	return f
}

// search looks for a client's way in from a state of the graph. The error is a limit on time or memory.
func (f *wayFinder) search(ctx context.Context, state []uint64, client int, most reach) (Way, error) {
	started := f.start(state, client)
	if !started {
		return TooFar, nil
	}
	way := None
	for len(f.stack) > 0 {
		v := f.stack[len(f.stack)-1]
		f.stack = f.stack[:len(f.stack)-1]
		n := &f.notes[v.state]
		if n.round == f.round || n.way == None {
			continue
		}
		if len(f.seen) == most.states {
			return max(way, TooFar), nil
		}
		n.round = f.round
		n.parent = v.parent
		f.seen = append(f.seen, v.state)

		next := Exists
		if n.way != Exists {
			next = f.expand(v, most)
		}
		if err := f.checkLimits(ctx); err != nil {
			return Unknown, err
		}
		if next == Exists {
			f.notePath(v.state)
			return Exists, nil
		}
		way = max(way, next)
	}
	if way == None {
		for _, state := range f.seen {
			f.notes[state].way = None
		}
	}
	return way, nil
}

// start begins a round, and reports whether the state can be put in the finder's terms.
func (f *wayFinder) start(state []uint64, client int) bool {
	const mostRemembered = 1 << 20
	if f.states.Len() > mostRemembered {
		f.states.Reset(f.x.Words)
		f.notes = f.notes[:0]
	}
	focused := f.x.Focus(f.g.Space, state, client)
	for f.x.Overflow {
		f.widen()
		focused = f.x.Focus(f.g.Space, state, client)
	}
	if focused == nil {
		return false
	}
	f.round++
	f.seen = f.seen[:0]
	f.stack = append(f.stack[:0], visit{state: f.number(focused), parent: -1})
	return true
}

// expand puts the successors of a state on the stack. It returns Exists if one step leads to a way in, and otherwise
// None, unless it had to leave some step out.
func (f *wayFinder) expand(v visit, most reach) Way {
	f.x.Expand(f.states.At(int(v.state)))
	for f.x.Overflow {
		f.widen()
		f.x.Expand(f.states.At(int(v.state)))
	}
	x := f.x
	if x.Facts&(successor.Runaway|successor.TooWide|successor.Skipped) != 0 {
		return TooFar
	}
	way := None
	for rank := range ranks {
		for i := range x.Moves {
			m := &x.Moves[i]
			if rankOf(m) != rank {
				continue
			}
			next := visit{state: f.number(x.Successor(i)), parent: v.state, asks: v.asks}
			enters := m.Has(successor.Entered) && x.IsMarked(f.states.At(int(v.state)), m.Node)
			if enters || f.notes[next.state].way == Exists {
				return Exists
			}
			if m.About().Asks {
				next.asks++
			}
			if next.asks > most.asks {
				way = TooFar
			} else {
				f.stack = append(f.stack, next)
			}
		}
	}
	switch {
	case x.Facts&successor.ModelError != 0:
		return Faulted
	case x.Cuts > 0:
		return CutOff
	}
	return way
}

// The ranks of the moves, in the order in which they go on the stack. The last is tried first.
const (
	asking = iota
	ticking
	working
	ranks
)

func rankOf(m *successor.Move) int {
	switch about := m.About(); {
	case about.Asks:
		return asking
	case about.Global:
		return ticking
	}
	return working
}

// number returns a state's place in the list.
func (f *wayFinder) number(state []uint64) int32 {
	at := f.states.Index(state)
	if at == len(f.notes) {
		f.notes = append(f.notes, note{})
	}
	return int32(at)
}

// notePath notes that there is a way in from a state, and so from each on the path to it.
func (f *wayFinder) notePath(last int32) {
	for at := last; at >= 0; at = f.notes[at].parent {
		f.notes[at].way = Exists
	}
}

// widen moves the states to a wider layout, after an overflow. They keep their places.
func (f *wayFinder) widen() {
	wider := f.x.Wider(f.x)
	convert := f.x.Converter(wider)
	var moved store.List
	moved.Reset(wider.Words)
	state := make([]uint64, wider.Words)
	for i := range f.states.Len() {
		clear(state)
		convert(f.states.At(i), state)
		moved.Add(state)
	}
	f.states = moved
	f.x = wider.NewExpander(f.g.Memory, 1)
}

func (f *wayFinder) checkLimits(ctx context.Context) error {
	const every = 1024
	if (len(f.seen)+int(f.round))%every != 0 && f.x.Facts&successor.Skipped == 0 {
		return nil
	}
	return cmp.Or(context.Cause(ctx), f.x.Tables.Halted(), f.g.Memory.Reserve(0))
}
