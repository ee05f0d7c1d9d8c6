// Package audit judges what a real lock did, from its log alone.
//
// The events of each lock are paired into holds, client by client (ledger.go). A log may leave that open: an entry may
// have no exit, and events of equal times may be out of order or repeated (ties.go). Then mutex and fencing are each
// judged twice. If a property fails even on the kindest reading, it is violated. If it fails only on the harshest, the
// log leaves it in doubt.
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
)

// disagreement is the error for a property on which Porcupine and the audit's own judge give different answers.
func disagreement(property string, h *hold) error {
	return fmt.Errorf("the audit and Porcupine disagree about %s, at the entry on line %d: %w", property, h.enter.Line, executor.ErrBug)
}

// The largest durations that Options may hold.
const (
	MostSkew = 24 * time.Hour
	MostHold = 365 * 24 * time.Hour
)

// Options say what the lock promises, and how far the clocks can be trusted.
type Options struct {
	// Capacity is the number of clients that may be inside. Zero means one, or any number that share the lock.
	Capacity int
	// Skew is how far the clocks of two clients may differ.
	Skew time.Duration
	// MaxHold, unless it is zero, is the longest that a hold can have lasted if the log lacks one of its ends.
	MaxHold time.Duration
}

// Run judges a log, whose events it overwrites.
func Run(log *locklog.Log, options Options) (*Report, error) {
	notes, err := log.Finish()
	if err != nil {
		return nil, err
	}
	if (options.Skew > 0 || options.MaxHold > 0) && log.GuessedUnit() {
		return nil, errors.New("--skew and --max-hold need the unit of the log's times, which are plain numbers: state it as in --time-unit ms")
	}
	a, err := judge(log, options)
	if err != nil {
		return nil, err
	}
	a.notes = notes
	report := a.report()
	return report, report.suggestLockField(log, options)
}

// An auditor gathers the facts about all the locks of a log.
type auditor struct {
	log                    *locklog.Log
	options                Options
	mutexJudge             mutexJudge
	hasRequests, hasShared bool
	first, last            int64
	endOfTime              int64                     // later than any event can have happened
	coarsest               *locklog.File             // the file whose times are the least precise
	crashes                map[int32][]locklog.Event // by client, those that name no lock, and so apply to all
	notes                  []string

	locks, entries     int
	mutex              mutexFindings
	fencing            fencingFindings
	totals             ledger // of all the locks, with no holds
	slowest, overtaken *hold
	overtakings        int
}

// mutexFindings is the evidence against mutex, in all the locks.
type mutexFindings struct {
	overlaps shortlist[overlap]
	// proof shows the longest overlap. doubt shows the first that the log neither proves nor rules out.
	longest      overlap
	proof, doubt []span
	unended      *locklog.Event // the first entry with no end
	early        *locklog.Event // the first exit whose entry came before the log began
	overlong     *locklog.Event // the first entry whose hold, as logged, is longer than MaxHold
}

func newAuditor(log *locklog.Log, options Options) *auditor {
	a := &auditor{log: log, options: options, first: math.MaxInt64, crashes: map[int32][]locklog.Event{}}
	for _, e := range log.Events {
		a.first = min(a.first, e.Time)
		a.last = max(a.last, e.Time)
		a.hasRequests = a.hasRequests || e.Kind == locklog.Request
		a.hasShared = a.hasShared || e.Mode == locklog.Shared
	}
	a.coarsest = slices.MaxFunc(log.Files, func(x, y *locklog.File) int { return cmp.Compare(x.Precision, y.Precision) })
	a.endOfTime = a.last + int64(options.Skew+a.coarsest.Precision)
	a.mutexJudge = mutexJudge{capacity: max(options.Capacity, 1), sharing: a.hasShared, skew: int64(options.Skew)}
	if a.hasShared && options.Capacity == 0 {
		a.mutexJudge.capacity = math.MaxInt
	}
	a.mutex.overlaps.compare = longestFirst
	a.fencing.stale.compare = a.earliestFirst
	return a
}

func (a *auditor) isSemaphore() bool { return a.options.Capacity > 1 && !a.hasShared }

func judge(log *locklog.Log, options Options) (*auditor, error) {
	a := newAuditor(log, options)
	slices.SortFunc(log.Events, func(x, y locklog.Event) int {
		if x.Lock != y.Lock || x.Client != y.Client {
			return cmp.Or(cmp.Compare(x.Lock, y.Lock), cmp.Compare(x.Client, y.Client))
		}
		return log.Compare(&x, &y)
	})
	for events := range runs(log.Events, lockOf) {
		if events[0].Lock == locklog.Unnamed && len(log.Locks.All) > 1 { // Only crashes may be unnamed, and they sort first.
			for own := range runs(events, clientOf) {
				a.crashes[own[0].Client] = own
			}
		} else if err := a.judgeLock(events); err != nil {
			return nil, err
		}
	}
	return a, nil
}

func (a *auditor) judgeLock(events []locklog.Event) error {
	kind := a.newLedger(events, plainest)
	a.addFigures(kind)
	harsh := kind
	if kind.ambiguous {
		kind = a.newLedger(events, kindest)
		harsh = a.newLedger(events, harshest)
	}
	a.keepFirst(&a.totals.stray, harsh.stray)
	if err := a.findOverlaps(kind); err != nil {
		return err
	}
	if err := a.findDoubt(harsh); err != nil {
		return err
	}
	return a.judgeFencing(kind, harsh)
}

func (a *auditor) addFigures(l *ledger) {
	a.locks++
	a.entries += len(l.holds)
	t := &a.totals
	t.waiting = append(t.waiting, l.waiting...)
	t.refused += l.refused
	t.crashed += l.crashed
	a.keepFirst(&t.copied, l.copied)
	for _, exit := range l.early {
		a.keepFirst(&a.mutex.early, exit)
	}
	for _, h := range l.holds {
		if h.end == nil {
			a.keepFirst(&a.mutex.unended, h.enter)
		} else if a.options.MaxHold > 0 && h.until-h.enter.Time >= int64(a.options.MaxHold)+a.log.Precision(h.enter) {
			a.keepFirst(&a.mutex.overlong, h.enter)
		}
	}
	if h := longestWait(l.holds); h != nil && (a.slowest == nil || h.wait() > a.slowest.wait()) {
		a.slowest = h
	}
	h, overtakings := mostOvertaken(l.holds, int64(a.options.Skew+a.coarsest.Precision-1))
	if overtakings > a.overtakings {
		a.overtaken = h
		a.overtakings = overtakings
	}
}

// findOverlaps finds the violations of mutex that stand even on the kindest reading.
func (a *auditor) findOverlaps(l *ledger) (err error) {
	f := &a.mutex
	all := spans(l.holds, kindest)
	own := shortlist[overlap]{compare: longestFirst}
	err = a.mutexJudge.judge(all, func(stretch []span, refused []*span) { a.mutexJudge.overlaps(stretch, refused, own.add) })
	if err != nil || own.count == 0 {
		return err
	}
	findHolders(own.sorted(), all)
	for _, o := range own.items {
		f.overlaps.add(o)
	}
	f.overlaps.count += own.count - len(own.items)
	if longest := own.sorted()[0]; f.proof == nil || longestFirst(longest, f.longest) < 0 {
		f.longest = longest
		f.proof, err = a.mutexJudge.proof(all, longest.culprit)
	}
	return err
}

// findDoubt looks for a violation of mutex on the harshest reading, if that can differ from the kindest.
func (a *auditor) findDoubt(l *ledger) error {
	f := &a.mutex
	hasGap := l.ambiguous || l.early != nil || slices.ContainsFunc(l.holds, func(h hold) bool { return h.end == nil })
	if !hasGap || f.proof != nil {
		return nil
	}
	all := spans(l.holds, harshest)
	for _, exit := range l.early { // Its client may have been inside since before its file began.
		from := a.log.File(exit).Began - a.log.Precision(exit)
		if a.options.MaxHold > 0 {
			from = max(from, exit.Time-int64(a.options.MaxHold))
		}
		all = append(all, span{&hold{enter: exit, end: exit, blur: a.blur(exit), shared: a.hasShared, guessed: l.ambiguous}, from, exit.Time})
	}
	if l.early != nil {
		slices.SortStableFunc(all, func(x, y span) int { return cmp.Compare(x.from, y.from) })
	}
	var culprit *span
	err := a.mutexJudge.judge(all, func(_ []span, refused []*span) { culprit = cmp.Or(culprit, refused[0]) })
	if err == nil && culprit != nil && (f.doubt == nil || culprit.from < f.doubt[len(f.doubt)-1].from) {
		f.doubt, err = a.mutexJudge.proof(all, *culprit)
	}
	return err
}
