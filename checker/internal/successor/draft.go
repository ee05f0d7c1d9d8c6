package successor

import (
	"github.com/turnstile-mc/turnstile/checker/internal/column"
	"github.com/turnstile-mc/turnstile/checker/internal/tables"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
)

// This file is the first stage of an expansion, which lists the steps that are possible. A draft is such a step with its
// question to the tables, but as yet no answer.

// drafts holds the questions of the last moves, while those are drafts, and the room in which they are worked on.
type drafts struct {
	questions  []tables.Question
	answers    []tables.Answer
	deliveries tables.Deliveries
	picked     []uint32 // see pick
	numbers    []uint32 // one for each draft, or for each state that is picked
	dropped    []int    // the drafts that lead nowhere
}

// draft adds the moves of some states that lie side by side.
//
// It takes each kind of move in turn through all the states. To ask of one state after another what is possible there
// would cost a mispredicted branch for nearly every question.
func (x *Expander) draft(states []uint64) {
	var flags tables.LocalID
	for at := 0; at < len(states); at += x.Words {
		flags |= x.judge(states[at : at+x.Words])
	}
	for i := range x.nodes {
		x.draftNode(states, &x.nodes[i], flags)
	}
}

// judge notes the facts about a state, and returns the flags that any of its nodes has.
func (x *Expander) judge(state []uint64) tables.LocalID {
	var seen, twice tables.LocalID
	for i := range x.nodes {
		local := x.nodes[i].localIn(state)
		twice |= seen & local
		seen |= local
	}
	if twice&tables.Inside != 0 {
		x.judgeExclusion(state)
	}
	if !x.InFlight(state) && seen&(tables.Inside|tables.Waits) == tables.Waits && x.reducer == nil {
		x.judgeProgress(state)
	}
	return seen
}

// judgeExclusion notes whether a state with two or more nodes inside breaks mutex.
func (x *Expander) judgeExclusion(state []uint64) {
	inside, exclusive := 0, false
	for i := range x.nodes {
		if local := x.nodes[i].localIn(state); local&tables.Inside != 0 {
			inside++
			exclusive = exclusive || !x.Tables.Local(i, local).Shared
		}
	}
	if system := x.Tables.System; inside > system.Capacity || system.Shared && exclusive {
		x.Facts |= TooManyInside
	}
}

// pick returns where those states start in which one of a field's given bits is set, or else those in which none is.
// The result is valid until the next pick.
func (x *Expander) pick(states []uint64, f *field, bits uint64, set bool) []uint32 {
	x.drafts.picked = column.Sized(x.drafts.picked, len(states))
	picked, count := x.drafts.picked, 0
	words := uint(x.Words)
	unset := column.OneIf(!set)
	bits <<= f.shift & 63
	states = states[f.word:]
	for at := uint(0); at < uint(len(states)); at += words {
		picked[count] = uint32(at)
		count += column.OneIf(states[at]&bits != 0) ^ unset
	}
	return picked[:count]
}

// draftNode adds one node's moves. It looks only for those that the given flags allow, which are the flags that the
// node may have in any of the states. A crashed node has no flags and an empty inbox, so it has no moves.
func (x *Expander) draftNode(states []uint64, node *nodeLayout, flags tables.LocalID) {
	words := uint32(x.Words)
	for i := range node.inbox {
		x.draftDeliveries(states, node, &node.inbox[i])
	}
	if flags&tables.Acts != 0 {
		for _, at := range x.pick(states, &node.local, uint64(tables.Acts), true) {
			state := states[at : at+words]
			offer := x.Tables.Local(int(node.id), node.localIn(state)).Extra
			x.draftActions(state, node, offer)
			x.draftTimers(state, node, offer)
		}
	}
	if flags&tables.Inside != 0 {
		for _, at := range x.pick(states, &node.local, uint64(tables.Inside), true) {
			x.add(states[at:at+words], node, tables.ExitEvent, exit, 0, 0)
		}
	}
	cannotAsk := tables.Inside | tables.Waits
	if x.pipeline > 1 {
		cannotAsk = 0
	}
	for _, at := range x.pick(states, &node.local, uint64(cannotAsk), false) {
		x.draftRequest(states[at:at+words], node)
	}
	for at := uint32(0); x.faulty && int(at) < len(states); at += words {
		x.draftNodeFaults(states[at:at+words], node)
	}
	x.complete(node)
}

func (x *Expander) draftActions(state []uint64, node *nodeLayout, offer *tables.Extra) {
	for i, action := range offer.Actions {
		if offer.Optional[i] && x.waysIn {
			continue
		}
		x.add(state, node, tables.ActionEvent(action), act, 0, action)
		if offer.Optional[i] {
			x.Moves[len(x.Moves)-1].facts = optional
		}
	}
}

// draftDeliveries drafts most of all moves, so it does the work of add itself, for all the states at once.
func (x *Expander) draftDeliveries(states []uint64, node *nodeLayout, in *inlet) {
	picked := x.pick(states, &in.field, in.mask, true)
	if len(picked) == 0 {
		return
	}
	d := &x.drafts.deliveries
	x.drafts.numbers = in.getAll(x.drafts.numbers, states, picked)
	longest := x.Tables.ListDeliveries(d, x.drafts.numbers, picked)
	if longest > x.longestLink {
		x.Facts |= Runaway
	}
	count := len(d.Starts)
	next := column.Extend(&x.Next, count*x.Words)
	column.Gather(next, states, d.Starts, x.Words)
	x.setAll(next, &in.field, d.Rests)
	x.drafts.numbers = node.local.getAll(x.drafts.numbers, states, d.Starts)
	moves := column.Extend(&x.Moves, count)
	questions := column.Extend(&x.drafts.questions, count)
	describe(moves, questions, x.drafts.numbers, d.Messages, Move{kind: deliver, Node: node.id, From: in.from})
	for i := 0; i < count && x.faulty; i++ {
		if x.Tables.Message(d.Messages[i]) != machine.Notice {
			x.draftLinkFaults(states[d.Starts[i]:][:x.Words], node, in, d.Messages[i], d.Rests[i])
		}
	}
}

// describe writes the move and the question for each of some deliveries on one link.
func describe(moves []Move, questions []tables.Question, locals []uint32, messages []tables.MessageID, like Move) {
	moves, questions, locals = moves[:len(messages)], questions[:len(messages)], locals[:len(messages)]
	for i, message := range messages {
		questions[i] = tables.Ask(tables.LocalID(locals[i]), tables.ReceiveEvent(like.From, message))
	}
	for i, message := range messages {
		moves[i] = like
		moves[i].Argument = uint32(message)
		moves[i].facts = takesMarked * Facts(message&tables.Marked)
	}
}

// add drafts a move, and returns its successor, which so far is a copy of the state.
func (x *Expander) add(state []uint64, node *nodeLayout, event tables.NodeEvent, kind kind, from uint8, argument uint32) []uint64 {
	x.drafts.questions = append(x.drafts.questions, tables.Ask(node.localIn(state), event))
	// The fields are set one by one, because copying a struct that has just been written stalls the processor.
	x.Moves = append(x.Moves, Move{})
	m := &x.Moves[len(x.Moves)-1]
	m.kind = kind
	m.Node = node.id
	m.From = from
	m.Argument = argument
	return x.begin(state)
}

// begin starts a successor as a copy of the state.
func (x *Expander) begin(state []uint64) []uint64 {
	start := len(x.Next)
	for _, word := range state { //nolint:staticcheck // For a few words, a loop is faster than a call to copy them.
		x.Next = append(x.Next, word)
	}
	return x.Next[start:]
}

func (x *Expander) draftRequest(state []uint64, node *nodeLayout) {
	local, left := node.localIn(state), node.left.get(state)
	if !node.asks || local == tables.Crashed || x.waysIn && !x.IsMarked(state, node.id) {
		return
	}
	if x.pipeline > 1 && x.Tables.Local(int(node.id), local).Waiting+int(local&tables.Inside) >= x.pipeline {
		return
	}
	if left > 0 {
		left--
	} else if !x.unbounded && (!x.waysIn || !node.isQuietIn(state)) {
		return
	}
	node.left.put(x.add(state, node, tables.RequestEvent, request, 0, 0), left)
	if x.Tables.System.Shared {
		node.left.put(x.add(state, node, tables.SharedRequestEvent, request, 0, 1), left)
	}
}

// draftLinkFaults drafts the loss and the duplication of a message that could be delivered.
func (x *Expander) draftLinkFaults(state []uint64, node *nodeLayout, in *inlet, message tables.MessageID, rest uint32) {
	if left := x.budgets[lose].get(state); left > 0 || x.partitioned {
		next := x.add(state, node, tables.LossEvent, lose, in.from, uint32(message))
		x.set(next, &in.field, rest)
		if !x.partitioned {
			x.budgets[lose].put(next, left-1)
		}
	}
	if left := x.budgets[duplicate].get(state); left > 0 {
		next := x.add(state, node, tables.ReceiveEvent(in.from, message), duplicate, in.from, uint32(message))
		x.budgets[duplicate].put(next, left-1)
	}
}

// draftNodeFaults drafts the faults of a node, other than those of its clock.
func (x *Expander) draftNodeFaults(state []uint64, node *nodeLayout) {
	local := node.localIn(state)
	if local&tables.Waits != 0 {
		x.addFault(state, node, tables.CancelEvent, cancel)
	}
	if local == tables.Crashed || !node.mayFail {
		return
	}
	if x.budgets[pause].get(state) > 0 && x.holdsTimeBack(state, node) {
		x.addFault(state, node, tables.PauseEvent, pause)
	}
	restarted := x.addFault(state, node, tables.RestartEvent, restart)
	if restarted != nil {
		x.draftLossOfSent(restarted, node)
	}
	crashed := x.addFault(state, node, tables.CrashEvent, crash)
	if crashed != nil {
		node.left.put(crashed, 0)
		for i := range node.inbox {
			node.inbox[i].put(crashed, uint32(tables.Empty))
		}
		x.draftLossOfSent(crashed, node)
	}
}

// draftLossOfSent takes the successor of the last draft, which is a crash or a restart. If the node has any message in
// flight to another, it drafts the same step again, with all of those lost.
func (x *Expander) draftLossOfSent(plain []uint64, node *nodeLayout) {
	var next []uint64
	for to := range node.receiversIn(plain) {
		if next == nil {
			next = x.begin(plain)
		}
		node.outbox[to].put(next, uint32(tables.Empty))
	}
	if next == nil {
		return
	}
	m := x.Moves[len(x.Moves)-1]
	m.facts |= LosesSent
	x.Moves = append(x.Moves, m)
	x.drafts.questions = append(x.drafts.questions, x.drafts.questions[len(x.drafts.questions)-1])
}

// addFault is add for a fault that names no message. It returns nil if the budget of that fault is spent.
func (x *Expander) addFault(state []uint64, node *nodeLayout, event tables.NodeEvent, fault kind) []uint64 {
	left := x.budgets[fault].get(state)
	if left == 0 {
		return nil
	}
	next := x.add(state, node, event, fault, 0, 0)
	x.budgets[fault].put(next, left-1)
	return next
}
