package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
	"github.com/turnstile-mc/turnstile/internal/base/words"
)

func holdsOf(spans []span) (holds []*hold) {
	for _, s := range spans {
		holds = append(holds, s.hold)
	}
	return holds
}

func (a *auditor) mutexResult(suspects []locklog.Suspect) Property {
	p := Property{Name: "mutex", Outcome: InDoubt}
	switch stray := a.totals.stray; {
	case a.mutex.proof != nil:
		a.explainOverlap(&p)
	case suspects != nil: // This comes first, since the lost lines may be the cause of any other gap.
		p.Reason = "the line at " + suspects[0].Place + " was skipped, and may be an event"
		p.Explanation = []string{
			words.Sentence("the " + describe(suspects[0])),
			fmt.Sprintf("It reads: %.300s", suspects[0].Text),
			"If it is one, give it the fields of the others, or read it with --pattern. If not, pass over such lines with --ignore.",
		}
		if strings.ContainsRune(suspects[0].Text, 0) {
			p.Explanation[1] = "It is not text. If a compressed log was joined to this one, name each file by itself."
		}
	case a.mutex.doubt != nil:
		a.explainDoubt(&p)
	case stray != nil:
		a.explainStray(&p, stray)
	case a.entries == 0:
		p.Reason = "nobody enters in this log"
		p.Explanation = []string{"Nobody enters in this log.", "If it has its own word for an entry, say so as in --events acquired=enter."}
	default:
		p.Outcome = NoneSeen
		p.Reason = "none seen in " + these(a.entries)
	}
	return p
}

func describe(s locklog.Suspect) string {
	if s.Word == "" {
		return fmt.Sprintf("line at %s is broken, and may be an event of the lock", s.Place)
	}
	return fmt.Sprintf("line at %s holds the word %q, and may be an event of the lock", s.Place, s.Word)
}

func (o overlap) isUnended() bool {
	return slices.ContainsFunc(o.holders, func(s span) bool { return s.end == nil })
}

// lasted says how long an overlap lasted, by the log's own times.
func (o overlap) lasted() string {
	length := time.Duration(o.to - o.from)
	switch {
	case o.isUnended() && length == 0:
		return "an unknown time"
	case o.isUnended():
		return "at least " + length.String()
	case length == 0 && o.culprit.blur > 0:
		return "less than " + time.Duration(o.culprit.blur+1).String()
	}
	return length.String()
}

func (a *auditor) explainOverlap(p *Property) {
	o := a.mutex.longest
	shown := a.mutex.proof
	latest := shown[len(shown)-1].hold
	if o.count == len(o.holders) {
		for _, s := range o.holders {
			if !slices.Contains(shown, s) {
				shown = append(slices.Clip(shown), s)
			}
		}
		slices.SortStableFunc(shown, func(x, y span) int { return cmp.Compare(x.from, y.from) })
	}
	p.Outcome = Violated
	p.Violations = a.mutex.overlaps.count
	p.Reason = a.where(p.Violations, "the longest", latest)
	p.Lines = a.lines(holdsOf(shown), latest)
	p.Overlap = time.Duration(o.to - o.from)
	p.mark(o.from, o.to, "overlap of "+o.lasted())

	headline := fmt.Sprintf("%s hold %s at once", a.who(shown), a.lock(o.culprit.enter))
	if !areTogether(shown) && len(shown) <= mostHolders {
		headline = fmt.Sprintf("%s overlap in %s", a.who(shown), a.lock(o.culprit.enter))
	}
	p.Explanation = []string{words.Sentence(headline), fmt.Sprintf("The overlap lasts %s.", o.lasted())}
	if a.hasShared && slices.ContainsFunc(shown, func(s span) bool { return !s.shared }) {
		p.Explanation = append(p.Explanation, "An exclusive holder must be alone.")
	} else if a.options.Capacity > 1 {
		p.Explanation = append(p.Explanation, fmt.Sprintf("The lock's capacity is %d.", a.options.Capacity))
	}
	if a.log.Exact {
		return
	}
	clocks := "Any difference between the clients' clocks could explain it."
	if refuted := a.mutexJudge.mostSkewRefuted(shown); refuted > 0 {
		clocks = fmt.Sprintf("Only clocks that differ by more than %v could explain it.", time.Duration(refuted))
	}
	if a.options.Skew == 0 {
		clocks += " If they may differ, say by how much with --skew."
	}
	p.Explanation = append(p.Explanation, clocks)
}

// mark finds the Lines between which an overlap lies.
func (p *Property) mark(from, to int64, caption string) {
	p.caption = caption
	p.closes = len(p.Lines)
	for i, l := range p.Lines {
		if l.at < from || l.at == from && l.Kind == locklog.Enter {
			p.opens = i
		}
	}
	for i, l := range slices.Backward(p.Lines) {
		if i > p.opens && l.at >= to && isEnd(l.Kind) {
			p.closes = i
		}
	}
}

func areTogether(spans []span) bool {
	last := spans[len(spans)-1].from
	return !slices.ContainsFunc(spans, func(s span) bool { return s.to < last })
}

func (a *auditor) who(spans []span) string {
	var names []string
	for _, s := range spans[:min(len(spans), mostHolders+1)] {
		if name := a.client(s.enter); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(spans) > mostHolders {
		return "too many clients"
	}
	return words.List(names)
}

func (a *auditor) explainDoubt(p *Property) {
	doubt := a.mutex.doubt
	last := doubt[len(doubt)-1]
	var guessed, unended, early *locklog.Event
	for _, s := range doubt {
		switch {
		case s.guessed:
			guessed = cmp.Or(guessed, s.enter)
		case s.end == nil:
			unended = cmp.Or(unended, s.enter)
		case s.end == s.enter:
			early = s.end
		}
	}
	if guessed == nil && unended == nil && early != nil {
		a.explainStray(p, early)
		return
	}
	p.Lines = a.lines(holdsOf(doubt), last.hold)
	until := slices.MinFunc(doubt, func(x, y span) int { return cmp.Compare(x.to, y.to) }).to
	p.mark(last.from, until, "possible overlap")
	if unended != nil && (guessed == nil || unended != last.enter) {
		other := last.enter
		if other == unended {
			other = doubt[0].enter
		}
		p.Reason = "the entry at " + a.log.Place(unended) + " has no end, and others follow it"
		p.Explanation = []string{
			fmt.Sprintf("The log never says that %s left %s, and then %s entered.", a.client(unended), a.lock(unended), a.client(other)),
			"If the first had died by then, all is well. Otherwise mutex is violated.",
			"To settle it, add a crash or a revoke with the time at which that client stopped, or give the longest that a hold can last with --max-hold.",
		}
		return
	}
	guessed = cmp.Or(guessed, last.enter)
	p.Reason = "events of equal times, near " + a.log.Place(guessed) + ", can be read in two ways"
	p.Explanation = []string{
		fmt.Sprintf("On one reading of the log, %s hold %s at once, and on another they do not.", a.who(doubt), a.lock(guessed)),
		fmt.Sprintf("Some events of %s have equal times, and its lines may be cut off, repeated or out of order.", a.client(guessed)),
		"To settle it, add the log that came before this one, keep each line once and in the order in which it was written, or log finer times.",
	}
}

func (a *auditor) explainStray(p *Property, exit *locklog.Event) {
	p.Lines = []Line{a.line(exit)}
	p.Reason = fmt.Sprintf("the %v at %s has no entry", exit.Kind, a.log.Place(exit))
	p.Explanation = []string{
		fmt.Sprintf("The log says that %s left %s when it was not inside.", a.client(exit), a.lock(exit)),
		"Either a line is missing, or two threads log under one name, or the lock was entered again from inside.",
		"Give each thread a name of its own, and log only the outermost entry and exit.",
	}
}

func (a *auditor) where(count int, which string, h *hold) string {
	place := "at " + a.log.Place(h.enter)
	if count == 1 {
		return place
	}
	return fmt.Sprintf("%s, %s %s", words.Count(count, "time"), which, place)
}

func (a *auditor) fencingResult() Property {
	f := a.fencing
	p := Property{Name: "fencing", Reason: "none seen in " + these(f.tokens)}
	switch {
	case a.isSemaphore():
		p.Outcome = NotApplicable
		p.Reason = "the capacity is above 1"
	case f.tokens == 0:
		p.Outcome = NotApplicable
		p.Reason = "no exclusive entry has a token"
	case f.proof != nil:
		p.Outcome = Violated
		p.Violations = f.violations
		p.Reason = a.where(f.violations, "first", f.proof.stale)
		a.explainClash(&p, *f.proof)
	case f.doubt != nil:
		p.Outcome = InDoubt
		a.explainClash(&p, *f.doubt)
	}
	return p
}

func (a *auditor) explainClash(p *Property, c clash) {
	x := c.rival.enter
	y := c.stale.enter
	p.Lines = a.lines([]*hold{c.rival, c.stale}, c.stale)
	headline := words.Sentence(fmt.Sprintf("%s enters %s with the token %d, after %s entered with %d", a.client(y), a.lock(y), y.Token, a.client(x), x.Token))
	why := "It asked only after that entry, so its token had to be the later one."
	switch {
	case p.Outcome == InDoubt && (a.mayBeCut(c.rival) || a.mayBeCut(c.stale)):
		if a.mayBeCut(c.rival) {
			y = x
		}
		p.Reason = "the token at " + a.log.Place(y) + " may be cut short"
		headline = fmt.Sprintf("The token %d of %s is out of order, but may have lost its last digits.", y.Token, a.client(y))
		why = "It stands at the very end of its file, with no line end. If it is whole, end the line, and fencing is violated."
	case p.Outcome == InDoubt:
		p.Reason = "the entry at " + a.log.Place(y) + " has an old token and no request"
		why = "The log lacks its request, or leaves open which that is. If it came after the first entry, fencing is violated."
	case x.Token == y.Token:
		headline = fmt.Sprintf("Two entries to %s have the token %d.", a.lock(x), x.Token)
		why = "A resource cannot tell which of them is the later."
	case c.stale.request == nil:
		why = "The log has no requests, so each is taken to come just before its entry. Log them if a client can stall in between."
	}
	p.Explanation = []string{headline, why}
}

func these(entries int) string {
	if entries == 1 {
		return "this 1 entry"
	}
	return "these " + words.Count(entries, "entry")
}

// suggestLockField looks for a field that explains most of the violations, if it is taken for the name of the lock.
func (r *Report) suggestLockField(log *locklog.Log, options Options) error {
	violations := r.Properties[0].Violations + r.Properties[1].Violations
	if violations == 0 {
		return nil
	}
	fewest := (violations + 1) / 2
	var hint string
	for field, split := range log.OtherLocks {
		a, err := judge(split, options)
		if err != nil {
			return err
		}
		// A field that parts entries from their exits leaves no overlap either.
		left := a.mutex.overlaps.count + a.fencing.violations
		if left >= fewest || a.totals.stray != nil || a.mutex.doubt != nil && a.mutex.early != nil && a.mutex.unended != nil {
			continue
		}
		fewest = left
		hint = fmt.Sprintf("No event names a lock, so all are judged as one. If the field %q names it, write --lock-field %[1]s, which leaves %s.", field,
			words.Count(left, "violation"))
	}
	for i, p := range r.Properties {
		if hint != "" && p.Outcome == Violated {
			r.Properties[i].Explanation = append(r.Properties[i].Explanation, hint)
			break
		}
	}
	return nil
}
