package successor

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"

	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/checker/internal/store"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// A field is the place of one number in a packed state. It never straddles two words. With no bits, it reads 0.
type field struct {
	mask  uint64 // before shifting
	word  uint32
	shift uint8
}

func (f *field) get(state []uint64) uint32 { return uint32(state[f.word] >> (f.shift & 63) & f.mask) }

// put stores a number that is known to fit.
func (f *field) put(state []uint64, n uint32) {
	state[f.word] = state[f.word]&^(f.mask<<(f.shift&63)) | uint64(n)<<(f.shift&63)
}

// getAll reads the field in each of some states, given where they start. It uses the room of some earlier numbers.
//
//go:noinline
func (f *field) getAll(room []uint32, states []uint64, starts []uint32) []uint32 {
	numbers, shift, mask := column.Sized(room, len(starts)), f.shift&63, f.mask
	states = states[f.word:]
	for i, start := range starts {
		numbers[i] = uint32(states[start] >> shift & mask)
	}
	return numbers
}

// putAll stores a number in each of some states that lie side by side. It reports whether they all fit, and cuts
// short those that do not.
//
//go:noinline
func (f *field) putAll(states []uint64, words int, numbers []uint32) bool {
	shift, own, at, all := f.shift&63, f.mask<<(f.shift&63), int(f.word), uint32(0)
	for _, n := range numbers {
		states[at] ^= (states[at] ^ uint64(n)<<shift) & own
		at, all = at+words, all|n
	}
	return uint64(all) <= f.mask
}

// A layout says where each part of a state lies. When a number outgrows its field, or a link is first used, the
// search moves every state to a new layout.
type layout struct {
	// Words is the size of a state.
	Words    int
	nodes    []nodeLayout
	links    []field  // by sender, then receiver; one that has never held a message has no bits
	carriers []field  // every field that may hold contents: the links that have bits, and the token
	linkBits []uint64 // for each word, the bits of all links

	budgets []field // by kind of step; only a fault has bits
	// The history. Watched is 0 until something is watched. For Overtaken, it is then the node plus one, and underway counts
	// the marked messages. For StaleToken, token holds the contents that tables.Keep gives.
	watched, underway, token field
	stopwatch                field // the history for IdleTooLong: the ticks in a row for which the lock has stood idle
}

type nodeLayout struct {
	local, left   field
	mark          field // its part of the history: see followArrival, followToken and Focus
	inbox         []inlet
	outbox        []field
	id            uint8
	asks, mayFail bool // whether it has a client that may ask, and whether the scope lets it crash, restart, pause or drift
}

type inlet struct {
	field
	from uint8
}

// A claim is a field's need for bits.
type claim struct {
	*field
	bits  int
	grows bool
}

// layOut makes room for every number that the tables have given out, on the links that are used.
func (s *Space) layOut() {
	n, l := s.Scope.Nodes, &s.layout
	*l = layout{Words: l.Words, nodes: make([]nodeLayout, n), links: make([]field, n*n), budgets: make([]field, len(scope.Kinds))}
	var claims []claim
	need := func(f *field, largest uint32, grows bool) {
		if largest > 0 {
			claims = append(claims, claim{f, bits.Len32(largest), grows})
		}
	}
	for i := range l.nodes {
		node := &l.nodes[i]
		need(&node.local, uint32(s.Tables.LocalLimit(i)), true)
		need(&node.left, uint32(max(0, s.RequestsOf(i))), false)
		node.asks, node.mayFail = s.RequestsOf(i) != 0, s.Tables.System.Fallible[i]
		if s.history&(Overtaken|StaleToken) != 0 || s.waysIn {
			need(&node.mark, uint32(s.Scope.Pipeline), false)
		}
	}
	for i, used := range s.usedLinks {
		if used {
			need(&l.links[i], uint32(s.Tables.ContentsLimit()), true)
		}
	}
	for kind, about := range scope.Kinds {
		need(&l.budgets[kind], uint32(s.Scope.Budget(about.Kind)), false)
	}
	if s.history == Overtaken {
		need(&l.watched, uint32(n), false)
		need(&l.underway, max(1, s.mostUnderway), true)
	}
	if s.history == StaleToken {
		need(&l.watched, 1, false)
		need(&l.token, uint32(s.Tables.ContentsLimit()), true)
	}
	if s.history == IdleTooLong {
		need(&l.stopwatch, uint32(s.Scope.MaxIdle), false)
	}
	l.place(claims)
	l.connect()
}

// place packs the fields into few words, and shares out the spare bits, so that moves to a new layout are rare.
func (l *layout) place(claims []claim) {
	slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Compare(b.bits, a.bits) })
	total := 0
	for _, c := range claims {
		total += c.bits
	}
	var words [][]claim
	for count := (total + 63) / 64; words == nil; count += 1 + count/32 {
		words = deal(claims, count)
	}
	l.Words = max(l.Words, len(words)) // States move in place, so they must not shrink.
	for word, held := range words {
		spare, growing := 64, 0
		for _, c := range held {
			spare -= c.bits
			if c.grows {
				growing++
			}
		}
		shift := 0
		for _, c := range held {
			if c.grows {
				extra := min(32-c.bits, (spare+growing-1)/growing)
				c.bits += extra
				spare -= extra
				growing--
			}
			*c.field = field{mask: 1<<c.bits - 1, word: uint32(word), shift: uint8(shift)}
			shift += c.bits
		}
	}
}

// deal gives each claim to the emptiest of a few words, taken in turn. It returns nil if they do not fit.
func deal(claims []claim, count int) [][]claim {
	words, filled := make([][]claim, count), make([]int, count)
	for i, c := range claims {
		best := i % count
		for ahead := range min(count, 8) {
			if word := (i + ahead) % count; filled[word] < filled[best] {
				best = word
			}
		}
		filled[best] += c.bits
		if filled[best] > 64 {
			return nil
		}
		words[best] = append(words[best], c)
	}
	return words
}

func (l *layout) connect() {
	n := len(l.nodes)
	l.linkBits = l.withBits(nil, l.links)
	l.carriers = slices.DeleteFunc(append(slices.Clone(l.links), l.token), func(f field) bool { return f.mask == 0 })
	for i := range l.nodes {
		node := &l.nodes[i]
		node.id, node.outbox = uint8(i), l.links[i*n:(i+1)*n]
		for from := range n {
			if link := l.links[from*n+i]; link.mask != 0 {
				node.inbox = append(node.inbox, inlet{link, uint8(from)})
			}
		}
	}
}

// fields lists every field, in an order that all layouts of a space share.
func (l *layout) fields() []field {
	all := slices.Concat(l.links, l.budgets, []field{l.watched, l.underway, l.token, l.stopwatch})
	for _, node := range l.nodes {
		all = append(all, node.local, node.left, node.mark)
	}
	return all
}

// Parts says how to cut a state for store.Archive. A node's variables nearly determine what it has in flight, so the two
// go in one part. Nodes share a part where there are many. The first node's part needs no mask, since it is the rest.
func (s *Space) Parts() [][]uint64 {
	masks := make([][]uint64, min(len(s.nodes), store.MostParts))
	for i, node := range s.nodes {
		part := &masks[i*len(masks)/len(s.nodes)]
		*part = s.withBits(*part, append([]field{node.local, node.left, node.mark}, node.outbox...))
	}
	return masks[1:]
}

// withBits sets all the bits of some fields in a mask, which it makes if that is nil.
func (l *layout) withBits(mask []uint64, fields []field) []uint64 {
	if mask == nil {
		mask = make([]uint64, l.Words)
	}
	for _, f := range fields {
		mask[f.word] |= f.mask << f.shift
	}
	return mask
}

// Converter returns a function that writes a state of this space into zeroed words, in the layout of a wider one.
func (s *Space) Converter(to *Space) func(from, into []uint64) {
	var pairs [][2]field
	fresh := to.fields()
	for i, old := range s.fields() {
		if old.mask != 0 {
			pairs = append(pairs, [2]field{old, fresh[i]})
		}
	}
	return func(from, into []uint64) {
		for i := range pairs {
			pairs[i][1].put(into, pairs[i][0].get(from))
		}
	}
}

// receiversIn yields the other nodes to which the node has a message in flight.
func (n *nodeLayout) receiversIn(state []uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for to := range n.outbox {
			inFlight := to != int(n.id) && n.outbox[to].get(state) != uint32(tables.Empty)
			if inFlight && !yield(to) {
				return
			}
		}
	}
}

func (n *nodeLayout) localIn(state []uint64) tables.LocalID {
	return tables.LocalID(n.local.get(state))
}
