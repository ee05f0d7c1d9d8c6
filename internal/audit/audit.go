// Package audit judges what a real lock did, from its log alone.
//
// The events of each lock are paired into holds, client by client (requests.go). Then mutex and fencing are each judged
// twice where the log has a gap, such as an entry with no exit. If a property fails even on the kindest reading of the
// gaps, it is violated. If it fails only on the harshest, the log leaves it in doubt.
package audit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/lockmodel"
)

// disagreement is the error for a property on which Porcupine and the audit's own judge give different answers.
func disagreement(property string, h *hold) error {
	return fmt.Errorf("the audit and Porcupine disagree about %s, at the entry on line %d: %w", property, h.enter.Line, executor.ErrBug)
}

// MostSkew is the largest skew that Options may hold.
const MostSkew = 24 * time.Hour

// Options say what the lock promises, and how far the clocks can be trusted.
type Options struct {
	// Capacity is the number of clients that may be inside. Zero means one, or any number that share the lock.
	Capacity int
	// Skew is how far the clocks of two clients may differ.
	Skew time.Duration
}

// Run judges a log, whose events it reorders.
func Run(log *locklog.Log, options Options) (*Report, error) {
	notes, err := log.Finish()
	if err != nil {
		return nil, err
	}
	if options.Skew > 0 && log.GuessedUnit() {
		return nil, errors.New("--skew needs the unit of the log's times, which are plain numbers: state it as in --time-unit ms")
	}
	a := &auditor{log: log, options: options, notes: notes, first: math.MaxInt64, began: slices.Repeat([]int64{math.MaxInt64}, len(log.Files))}
	for _, e := range log.Events {
		a.first, a.last, a.began[e.File] = min(a.first, e.Time), max(a.last, e.Time), min(a.began[e.File], e.Time)
		a.hasRequests = a.hasRequests || e.Kind == locklog.Request
		a.hasShared = a.hasShared || e.Mode == locklog.Shared
	}
	a.mutexJudge = mutexJudge{lockmodel.Semaphore(max(options.Capacity, 1)), int64(options.Skew)}
	if a.hasShared {
		a.mutexJudge.lock = lockmodel.ReadersWriters(cmp.Or(options.Capacity, math.MaxInt))
	}

	slices.SortFunc(log.Events, func(a, b locklog.Event) int {
		if a.Lock != b.Lock || a.Client != b.Client {
			return cmp.Or(cmp.Compare(a.Lock, b.Lock), cmp.Compare(a.Client, b.Client))
		}
		return byTime(&a, &b)
	})
	crashes := map[int32][]locklog.Event{}
	for events := range runs(log.Events, func(e *locklog.Event) int32 { return e.Lock }) {
		if events[0].Lock == locklog.Unnamed && len(log.Locks.All) > 1 { // only crashes may be unnamed, and they sort first
			for own := range runs(events, func(e *locklog.Event) int32 { return e.Client }) {
				crashes[own[0].Client] = own
			}
		} else if err := a.add(newLedger(events, crashes, a.last+int64(options.Skew)+1)); err != nil {
			return nil, err
		}
	}
	return a.report(), nil
}

// An auditor gathers the facts about all the locks of a log.
type auditor struct {
	log                    *locklog.Log
	options                Options
	mutexJudge             mutexJudge
	hasRequests, hasShared bool
	first, last            int64
	began                  []int64 // the first time in each file
	notes                  []string

	locks, entries, tokens int
	mutex, fencing         finding
	totals                 ledger         // of all the locks, with no holds
	unended, tokenless     *locklog.Event // the first entry with no end, and the first that lacks a token among others
	early                  *locklog.Event // the first exit whose entry came before the log began
	slowest, overtaken     *hold
	overtakings            int
}

// A finding is the evidence against one property.
type finding struct {
	count int
	// proof is the first violation. doubt is the first that the log neither proves nor rules out.
	proof, doubt []*hold
}

func keepFirst(kept *[]*hold, found []*hold) {
	if found != nil && (*kept == nil || byTime(found[len(found)-1].enter, (*kept)[len(*kept)-1].enter) < 0) {
		*kept = found
	}
}

func (a *auditor) add(l *ledger) error {
	a.locks++
	a.entries += len(l.holds)
	t := &a.totals
	t.waiting, t.refused, t.crashed = append(t.waiting, l.waiting...), t.refused+l.refused, t.crashed+l.crashed
	t.repeated, t.stray = earlier(t.repeated, l.repeated), earlier(t.stray, l.stray)
	if h := longestWait(l.holds); h != nil && (a.slowest == nil || h.wait() > a.slowest.wait()) {
		a.slowest = h
	}
	if h, n := mostOvertaken(l.holds, int64(a.options.Skew)); n > a.overtakings {
		a.overtaken, a.overtakings = h, n
	}
	return cmp.Or(a.judgeMutex(l.holds), a.judgeEarlyExits(l), a.judgeFencing(l.holds))
}

// judgeEarlyExits excuses the exits that have no entry if their clients can have been inside since their files began.
func (a *auditor) judgeEarlyExits(l *ledger) error {
	if l.early == nil {
		return nil
	}
	all := spans(l.holds, false)
	for _, e := range l.early {
		all = append(all, span{&hold{enter: e, shared: a.hasShared}, a.began[e.File] - 1, e.Time})
	}
	slices.SortStableFunc(all, func(x, y span) int { return cmp.Compare(x.from, y.from) })
	illegal, _, err := a.mutexJudge.judge(all)
	if last := slices.MaxFunc(l.early, byTime); illegal > 0 && a.mutex.proof == nil {
		a.totals.stray = earlier(a.totals.stray, last)
	} else {
		a.early = earlier(a.early, slices.MinFunc(l.early, byTime))
	}
	return err
}

func (a *auditor) judgeMutex(holds []hold) error {
	judge := func(longest bool, kept *[]*hold) (int, error) {
		illegal, stretch, err := a.mutexJudge.judge(spans(holds, longest))
		if illegal == 0 || *kept != nil && (*kept)[len(*kept)-1].enter.Time < stretch[0].from {
			return illegal, err // Only the first of all the locks' violations needs a proof.
		}
		proof, err := a.mutexJudge.proof(stretch)
		var found []*hold
		for _, s := range proof {
			found = append(found, s.hold)
		}
		keepFirst(kept, found)
		return illegal, err
	}
	illegal, err := judge(false, &a.mutex.proof)
	a.mutex.count += illegal
	if at := slices.IndexFunc(holds, func(h hold) bool { return h.end == nil }); at >= 0 && err == nil {
		a.unended = earlier(a.unended, holds[at].enter)
		if illegal == 0 {
			_, err = judge(true, &a.mutex.doubt)
		}
	}
	return err
}

func (a *auditor) judgeFencing(holds []hold) error {
	all := fenced(holds)
	if all == nil || a.options.Capacity > 1 && !a.hasShared {
		return nil
	}
	a.tokens += len(all)
	if at := slices.IndexFunc(holds, func(h hold) bool { return !h.shared && h.enter.Token == locklog.NoToken }); at >= 0 {
		a.tokenless = earlier(a.tokenless, holds[at].enter)
	}
	// A log with no requests at all is not missing any: its clients log only their entries.
	stale, proof, err := fencingJudge{int64(a.options.Skew), !a.hasRequests}.judge(all)
	a.fencing.count += stale
	keepFirst(&a.fencing.proof, proof)
	if err == nil && stale == 0 && a.hasRequests && slices.ContainsFunc(all, func(h *hold) bool { return h.request == nil }) {
		_, proof, err = fencingJudge{int64(a.options.Skew), true}.judge(all)
		keepFirst(&a.fencing.doubt, proof)
	}
	return err
}
