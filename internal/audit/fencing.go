package audit

import (
	"cmp"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
	"github.com/turnstile-mc/turnstile/internal/run/lockmodel"
)

// A fencingJudge decides whether the tokens of a lock rise. The only order that a fenced resource could accept is that of
// the tokens themselves, so there is nothing to search: the judge looks for two entries that forbid that order.
type fencingJudge struct {
	skew int64
	// prompt takes an entry whose request the log lacks to have been requested just before. Otherwise it may have been
	// requested at any earlier time.
	prompt bool
}

func (j fencingJudge) requested(h *hold) (time int64, rank int32) {
	switch {
	case h.request != nil:
		return h.request.Time, h.requestRank
	case j.prompt:
		return h.enter.Time, h.enterRank
	}
	return math.MinInt64, 0
}

// precedes says whether a certainly entered before b was requested.
func (j fencingJudge) precedes(a, b *hold) bool {
	time, rank := j.requested(b)
	if a.enter.Client == b.enter.Client {
		return a.enterRank < rank
	}
	return a.enter.Time+j.skew < time
}

// fenced lists the holds whose tokens count, from the latest token down.
func fenced(holds []hold) (all []*hold) {
	for i := range holds {
		if h := &holds[i]; !h.shared && h.enter.Token != locklog.NoToken {
			all = append(all, h)
		}
	}
	slices.SortStableFunc(all, func(a, b *hold) int { return cmp.Compare(b.enter.Token, a.enter.Token) })
	return all
}

// judge counts the entries whose token is stale or repeated. Its proof is an earlier entry, and the first of those.
func (j fencingJudge) judge(all []*hold) (stale int, proof []*hold, err error) {
	// Of the entries with later tokens, these came first: among all, and among each client's.
	var first *hold
	firstOf := map[int32]*hold{}
	for i, h := range all {
		var rival *hold
		switch own := firstOf[h.enter.Client]; {
		case i > 0 && all[i-1].enter.Token == h.enter.Token:
			rival = all[i-1]
		case own != nil && j.precedes(own, h):
			rival = own
		case first != nil && j.precedes(first, h):
			rival = first
		}
		if rival != nil {
			if stale++; proof == nil || h.enter.Time < proof[1].enter.Time {
				proof = []*hold{rival, h}
			}
		}
		if first == nil || h.enter.Time < first.enter.Time {
			first = h
		}
		if own := firstOf[h.enter.Client]; own == nil || h.enterRank < own.enterRank {
			firstOf[h.enter.Client] = h
		}
	}
	if proof != nil && porcupine.CheckOperations(lockmodel.Fenced(), j.operations(proof)) {
		return 0, nil, disagreement("fencing", proof[1])
	}
	return stale, proof, nil
}

func (j fencingJudge) operations(pair []*hold) (all []porcupine.Operation) {
	for _, h := range pair {
		time, rank := j.requested(h)
		op := porcupine.Operation{Input: lockmodel.Acquire{Claim: &lockmodel.Claim{Token: h.enter.Token}}, Call: time, Return: h.enter.Time + j.skew}
		if pair[0].enter.Client == pair[1].enter.Client {
			op.Call, op.Return = int64(rank), int64(h.enterRank)
		}
		all = append(all, op)
	}
	return all
}
