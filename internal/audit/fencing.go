package audit

import (
	"cmp"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
	"github.com/turnstile-mc/turnstile/internal/run/lockmodel"
)

// asking says when a fencingJudge takes a hold to have been requested.
type asking int

const (
	anyTime    asking = iota // as logged, or at any earlier time if the log lacks the request
	promptly                 // as logged, or just before the entry
	onEntering               // just before the entry, whatever the log says
)

// A fencingJudge decides whether the tokens of a lock rise. The only order that a fenced resource could accept is that of
// the tokens themselves, so there is nothing to search: the judge looks for two entries that forbid that order.
type fencingJudge struct {
	*auditor
	asking asking
}

// A clash is an entry whose token is stale or repeated, and the entry that makes it so.
type clash struct {
	rival, stale *hold
	// forbidden says that fencing does not allow it.
	forbidden bool
}

func (j fencingJudge) requested(h *hold) (time int64, rank int32) {
	switch {
	case h.request != nil && j.asking != onEntering:
		return h.request.Time, h.requestRank
	case j.asking == anyTime:
		return math.MinInt64, 0
	}
	return h.enter.Time, h.enterRank
}

// entered is the latest moment at which a hold can have begun, by any client's clock.
func (j fencingJudge) entered(h *hold) int64 {
	return h.enter.Time + j.log.Precision(h.enter) - 1 + int64(j.options.Skew)
}

// precedes says whether a certainly entered before b was requested.
func (j fencingJudge) precedes(a, b *hold) bool {
	time, rank := j.requested(b)
	if a.enter.Client == b.enter.Client {
		return a.enterRank < rank
	}
	return j.entered(a) < time
}

// fenced lists the holds whose tokens count, from the latest token down.
func (a *auditor) fenced(l *ledger) []*hold {
	all := make([]*hold, 0, len(l.holds))
	for i := range l.holds {
		if h := &l.holds[i]; !h.shared && h.enter.Token != locklog.NoToken {
			all = append(all, h)
		}
	}
	slices.SortFunc(all, func(x, y *hold) int {
		if x.enter.Token != y.enter.Token {
			return cmp.Compare(y.enter.Token, x.enter.Token)
		}
		return a.log.Compare(x.enter, y.enter)
	})
	return slices.CompactFunc(all, func(x, y *hold) bool {
		isCopy := !a.log.Exact && x.enter.Token == y.enter.Token && x.enter.Client == y.enter.Client && x.enter.Time == y.enter.Time
		if isCopy {
			a.keepFirst(&a.totals.copied, x.enter)
		}
		return isCopy
	})
}

// judge calls found for each entry whose token is stale or repeated.
func (j fencingJudge) judge(all []*hold, found func(clash)) {
	// Of the entries with later tokens, these came first: among all, and among each client's.
	var first *hold
	firstOf := map[int32]*hold{}
	for i, h := range all {
		own := firstOf[h.enter.Client]
		switch {
		case i > 0 && all[i-1].enter.Token == h.enter.Token:
			found(clash{rival: all[i-1], stale: h})
		case own != nil && j.precedes(own, h):
			found(clash{rival: own, stale: h})
		case first != nil && j.precedes(first, h):
			found(clash{rival: first, stale: h})
		}
		if first == nil || j.entered(h) < j.entered(first) {
			first = h
		}
		if own == nil || h.enterRank < own.enterRank {
			firstOf[h.enter.Client] = h
		}
	}
}

// confirm has Porcupine agree that a clash is illegal.
func (j fencingJudge) confirm(c clash) error {
	var operations []porcupine.Operation
	for _, h := range []*hold{c.rival, c.stale} {
		time, rank := j.requested(h)
		op := porcupine.Operation{Input: lockmodel.Acquire{Claim: &lockmodel.Claim{Token: h.enter.Token}}, Call: time, Return: j.entered(h)}
		if c.rival.enter.Client == c.stale.enter.Client {
			op.Call = int64(rank)
			op.Return = int64(h.enterRank)
		}
		operations = append(operations, op)
	}
	if porcupine.CheckOperations(lockmodel.Fenced(), operations) {
		return disagreement("fencing", c.stale)
	}
	return nil
}

// fencingFindings is the evidence against fencing, in all the locks.
type fencingFindings struct {
	tokens     int // the entries that were judged
	violations int
	// proof is the first violation. doubt is the first that the log neither proves nor rules out.
	proof, doubt *clash
	stale        shortlist[clash]
	tokenless    *locklog.Event // the first entry that lacks a token among others
}

func (a *auditor) earliestFirst(x, y clash) int { return a.log.Compare(x.stale.enter, y.stale.enter) }

func (a *auditor) mayBeCut(h *hold) bool { return a.log.File(h.enter).OpenToken == h.enter.Line }

func (a *auditor) judgeFencing(kind, harsh *ledger) error {
	f := &a.fencing
	all := a.fenced(harsh)
	if len(all) == 0 || a.isSemaphore() {
		return nil
	}
	f.tokens += len(all)
	if at := slices.IndexFunc(harsh.holds, func(h hold) bool { return !h.shared && h.enter.Token == locklog.NoToken }); at >= 0 {
		a.keepFirst(&f.tokenless, harsh.holds[at].enter)
	}
	keepFirst := func(kept **clash, c clash) {
		if *kept == nil || a.earliestFirst(c, **kept) < 0 {
			*kept = new(c)
		}
	}
	suspected := false
	fencingJudge{a, onEntering}.judge(all, func(clash) { suspected = true })
	if !suspected {
		return nil
	}
	fencingJudge{a, promptly}.judge(all, func(c clash) { keepFirst(&f.doubt, c) })

	if kind != harsh {
		all = a.fenced(kind)
	}
	all = slices.DeleteFunc(all, a.mayBeCut)
	strict := fencingJudge{a, anyTime}
	if !a.hasRequests { // Then none is missing: its clients log only their entries.
		strict.asking = promptly
	}
	forbidden := map[*hold]bool{}
	strict.judge(all, func(c clash) {
		c.forbidden = true
		forbidden[c.stale] = true
		f.violations++
		f.stale.add(c)
		keepFirst(&f.proof, c)
	})
	fencingJudge{a, onEntering}.judge(all, func(c clash) {
		if !forbidden[c.stale] {
			f.stale.add(c)
		}
	})
	if f.proof == nil {
		return nil
	}
	return strict.confirm(*f.proof)
}
