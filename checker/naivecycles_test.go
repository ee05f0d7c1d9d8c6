package checker_test

import (
	"math/big"
	"slices"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// This file is the naive search's answers about whole graphs: fair cycles and cost.

// reach marks the states that can be reached from one by a step or more.
func (n *naive) reach(start int, follows func(naiveEdge) bool) []bool {
	reached := make([]bool, len(n.states))
	for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
		for _, e := range n.states[queue[0]].edges {
			if follows(e) && !reached[e.to] {
				reached[e.to] = true
				queue = append(queue, e.to)
			}
		}
	}
	return reached
}

// tours returns, for each set of states that all reach each other, the edges among them.
func (n *naive) tours(follows func(naiveEdge) bool) (tours [][]naiveEdge) {
	reaches := make([][]bool, len(n.states))
	for state := range reaches {
		reaches[state] = n.reach(state, follows)
	}
	toured := make([]bool, len(n.states))
	for root := range n.states {
		if toured[root] || !reaches[root][root] {
			continue
		}
		var tour []naiveEdge
		for state := range n.states {
			if !reaches[root][state] || !reaches[state][root] {
				continue
			}
			toured[state] = true
			for _, e := range n.states[state].edges {
				if follows(e) && reaches[e.to][root] {
					tour = append(tour, e)
				}
			}
		}
		tours = append(tours, tour)
	}
	return tours
}

// starves reports whether a request waits all round some cycle, and all round some fair one.
func (n *naive) starves() (onAny, onFair bool) {
	for victim := range n.scope.Nodes {
		for _, tour := range n.tours(func(e naiveEdge) bool {
			return n.states[e.to].waiting[victim] && !e.obligation.About().Loses && (!e.serves || e.obligation.Node != victim)
		}) {
			neglected := slices.ContainsFunc(n.states[tour[0].to].due, func(obligation naiveObligation) bool {
				return !slices.ContainsFunc(tour, func(e naiveEdge) bool {
					// No message stays as it is for ever while all times move on, or while ticks make it older.
					ages := e.obligation.About().Global && obligation.About().Delivers && n.scope.Network == scope.Reorder && obligation.age < n.scope.MaxDelay
					return e.obligation == obligation || !slices.Contains(n.states[e.to].due, obligation) || e.shifts && obligation.message.Timed() || ages
				})
			})
			onAny = true
			onFair = onFair || !neglected
		}
	}
	return onAny, onFair
}

// cost goes through every state, with each number of messages and of entries that leads to it.
func (n *naive) cost() (worst, best string) {
	endless := slices.ContainsFunc(n.tours(func(naiveEdge) bool { return true }), func(tour []naiveEdge) bool {
		return slices.ContainsFunc(tour, func(e naiveEdge) bool { return e.messages > 0 })
	})
	type visit struct{ state, messages, entries int }
	start := visit{}
	for i := range n.first.Inits {
		start.messages += messagesOf(&n.first.Inits[i])
	}
	var costs []*big.Rat
	seen, fewest := map[visit]bool{start: true}, map[[2]int]int{{}: start.messages}
	for queue := []visit{start}; len(queue) > 0; queue = queue[1:] {
		state := n.states[queue[0].state]
		if state.atRest && queue[0].entries > 0 {
			costs = append(costs, big.NewRat(int64(queue[0].messages), int64(queue[0].entries)))
		}
		for _, e := range state.edges {
			next := visit{e.to, queue[0].messages + e.messages, queue[0].entries + e.entries}
			if old, known := fewest[[2]int{e.to, next.entries}]; !seen[next] && (!endless || !known || next.messages < old) {
				seen[next] = true
				fewest[[2]int{e.to, next.entries}] = next.messages
				queue = append(queue, next)
			}
		}
	}
	worst, best = "none", "none"
	if len(costs) > 0 {
		worst, best = slices.MaxFunc(costs, (*big.Rat).Cmp).RatString(), slices.MinFunc(costs, (*big.Rat).Cmp).RatString()
	}
	if endless {
		worst = "unbounded"
	}
	return worst, best
}
