package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// A Report is the result of an audit. It is also the JSON that the command prints.
type Report struct {
	Events  int    `json:"events"`
	Entries int    `json:"entries"`
	Clients int    `json:"clients"`
	Locks   int    `json:"locks"`
	Skipped int    `json:"skipped_lines"`
	From    string `json:"from"`
	To      string `json:"to"`

	Properties []Property `json:"properties"`

	// LongestWait and WorstOvertaking are nil unless some request was served, or overtaken.
	LongestWait     *Wait `json:"longest_wait,omitempty"`
	WorstOvertaking *Wait `json:"worst_overtaking,omitempty"`
	NeverServed     struct {
		Waiting int `json:"waiting"`
		Refused int `json:"refused"`
		Crashed int `json:"crashed"`
		// Oldest has the first few of the requests that wait at the end.
		Oldest []Line `json:"oldest,omitempty"`
	} `json:"never_served"`

	Notes []string `json:"notes,omitempty"`
}

// Outcome is what an audit found out about a property.
type Outcome int

// The outcomes. There is none for "holds", since a log shows only one run.
const (
	NoneSeen Outcome = iota
	Violated
	InDoubt // a gap in the log may hide a violation
	NotApplicable
)

// A Property is the result for mutex or for fencing.
type Property struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"-"`
	Reason  string  `json:"reason"`
	// Violations counts the stretches between quiet moments that break mutex, or the entries that break fencing.
	Violations int `json:"violations,omitempty"`
	// Explanation and Lines show the first violation or doubt. The first sentence is its headline.
	Explanation []string `json:"explanation,omitempty"`
	Lines       []Line   `json:"lines,omitempty"`
	// Overlap is how long too many clients were inside, in the violation of mutex that Lines show.
	Overlap time.Duration `json:"-"`
}

// A Line is an event as the log gave it.
type Line struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Time   string `json:"time"`
	Client string `json:"client"`
	Event  string `json:"event"`
	Lock   string `json:"lock,omitempty"`
	Mode   string `json:"mode,omitempty"`
	Token  *int64 `json:"token,omitempty"`

	Kind locklog.Kind `json:"-"`
	// Culprit marks the entry that completes a violation.
	Culprit bool `json:"-"`
}

// Place gives the file and the line, as in "a.log:12".
func (l Line) Place() string { return fmt.Sprintf("%s:%d", l.File, l.Line) }

// What gives the event with its mode and token, as in "enter, token 7".
func (l Line) What() string {
	what := l.Event
	if l.Mode != "" {
		what += ", " + l.Mode
	}
	if l.Token != nil {
		what += fmt.Sprint(", token ", *l.Token)
	}
	return what
}

// A Wait is a request that was served.
type Wait struct {
	Seconds float64 `json:"seconds"`
	// Overtakings counts the later requests that were served first.
	Overtakings int  `json:"overtakings,omitempty"`
	Request     Line `json:"request"`
	Entry       Line `json:"entry"`

	Duration time.Duration `json:"-"`
}

func (a *auditor) report() *Report {
	r := &Report{
		Events: len(a.log.Events), Entries: a.entries, Clients: len(a.log.Clients.All), Locks: a.locks, Skipped: a.log.Skipped,
		From: a.log.Show(a.first), To: a.log.Show(a.last),
		Properties:  []Property{a.mutexResult(), a.fencingResult()},
		LongestWait: a.wait(a.slowest, 0), WorstOvertaking: a.wait(a.overtaken, a.overtakings),
	}
	const mostShown = 3
	t := a.totals
	slices.SortFunc(t.waiting, byTime)
	r.NeverServed.Waiting, r.NeverServed.Refused, r.NeverServed.Crashed = len(t.waiting), t.refused, t.crashed
	for _, e := range t.waiting[:min(len(t.waiting), mostShown)] {
		r.NeverServed.Oldest = append(r.NeverServed.Oldest, a.line(e))
	}
	a.note(a.unended, "The log never says that %s left after its entry at %s. It may have died inside, or the log may end too soon.")
	a.note(a.early, "The first that %s does with a lock is to exit, at %s. The log must have begun while it was inside, and that entry is not judged.")
	a.note(t.repeated, "An event of %s is logged twice, at %s. Such copies were left out.")
	a.note(a.tokenless, "The entry of %s at %s has no token. Fencing is judged without such entries.")
	r.Notes = a.notes
	return r
}

// note adds a sentence about the client and the place of an event, if there is one.
func (a *auditor) note(e *locklog.Event, format string) {
	if e != nil {
		a.notes = append(a.notes, fmt.Sprintf(format, a.client(e), a.log.Place(e)))
	}
}

func (a *auditor) client(e *locklog.Event) string {
	return fmt.Sprintf("client %.60q", a.log.Clients.All[e.Client])
}

func (a *auditor) lock(e *locklog.Event) string {
	if e.Lock == locklog.Unnamed {
		return "the lock"
	}
	return fmt.Sprintf("the lock %.60q", a.log.Locks.All[e.Lock])
}

func (a *auditor) line(e *locklog.Event) Line {
	l := Line{
		File: a.log.Files[e.File].Name, Line: int(e.Line), Time: a.log.Show(e.Time), Client: a.log.Clients.All[e.Client],
		Event: e.Kind.String(), Kind: e.Kind, Lock: a.log.Locks.All[e.Lock],
		Mode: map[locklog.Mode]string{locklog.Unstated: "", locklog.Exclusive: "exclusive", locklog.Shared: "shared"}[e.Mode],
	}
	if e.Token != locklog.NoToken {
		l.Token = new(e.Token)
	}
	return l
}

func (a *auditor) wait(h *hold, overtakings int) *Wait {
	if h == nil {
		return nil
	}
	d := time.Duration(h.wait())
	return &Wait{Seconds: d.Seconds(), Duration: d, Overtakings: overtakings, Request: a.line(h.request), Entry: a.line(h.enter)}
}

// lines gives the events of some holds in order of time. The last hold is the culprit.
func (a *auditor) lines(holds []*hold) (lines []Line) {
	var events []*locklog.Event
	for _, h := range holds {
		events = append(events, h.request, h.enter, h.end)
	}
	events = slices.DeleteFunc(events, func(e *locklog.Event) bool { return e == nil })
	slices.SortStableFunc(events, func(a, b *locklog.Event) int { return cmp.Compare(a.Time, b.Time) })
	for _, e := range events {
		line := a.line(e)
		line.Culprit = e == holds[len(holds)-1].enter
		lines = append(lines, line)
		if a.log.Files[e.File].OpenLine == e.Line {
			a.note(e, "The event of %s at %s has no line end. Check that its last value was not cut short.")
		}
	}
	return lines
}

func (a *auditor) mutexResult() Property {
	p := Property{Name: "mutex", Reason: "none seen in " + these(a.entries)}
	switch f, stray := a.mutex, a.totals.stray; {
	case f.proof != nil:
		p.Outcome, p.Violations, p.Lines = Violated, f.count, a.lines(f.proof)
		p.Reason = a.where(f)
		p.Explanation = a.explainOverlap(f.proof)
		until := f.proof[0].until
		for _, h := range f.proof {
			until = min(until, h.until)
		}
		p.Overlap = time.Duration(until - f.proof[len(f.proof)-1].enter.Time)
	case f.doubt != nil:
		unended := f.doubt[slices.IndexFunc(f.doubt, func(h *hold) bool { return h.end == nil })].enter
		p.Outcome, p.Lines = InDoubt, a.lines(f.doubt)
		p.Reason = "the entry at " + a.log.Place(unended) + " has no end, and others follow it"
		p.Explanation = []string{
			fmt.Sprintf("The log never says that %s left %s, and then %s entered.", a.client(unended), a.lock(unended), a.client(f.doubt[len(f.doubt)-1].enter)),
			"If the first had died by then, all is well. Otherwise mutex is violated.",
			"To settle it, add a crash or a revoke with the time at which that client stopped.",
		}
	case stray != nil:
		p.Outcome, p.Lines = InDoubt, []Line{a.line(stray)}
		p.Reason = "the exit at " + a.log.Place(stray) + " has no entry"
		p.Explanation = []string{
			fmt.Sprintf("The log says that %s left %s when it was not inside.", a.client(stray), a.lock(stray)),
			"Either a line is missing, or two threads log under one name, or the lock was entered again from inside.",
			"Give each thread a name of its own, and log only the outermost entry and exit.",
		}
	case a.entries == 0:
		p.Outcome, p.Reason = InDoubt, "nobody enters in this log"
	}
	return p
}

func (a *auditor) where(f finding) string {
	place := "at " + a.log.Place(f.proof[len(f.proof)-1].enter)
	if f.count == 1 {
		return place
	}
	return words.Count(f.count, "time") + ", first " + place
}

func (a *auditor) explainOverlap(proof []*hold) []string {
	last := proof[len(proof)-1]
	who := "too many clients"
	if len(proof) == 2 {
		who = fmt.Sprintf("%s and %s", a.client(proof[0].enter), a.client(last.enter))
	}
	sentences := []string{words.Sentence(fmt.Sprintf("%s hold %s at once", who, a.lock(last.enter)))}
	if slices.ContainsFunc(proof, func(h *hold) bool { return !h.shared }) && a.hasShared {
		sentences = append(sentences, "An exclusive holder must be alone.")
	} else if a.options.Capacity > 1 {
		sentences = append(sentences, fmt.Sprintf("Its capacity is %d.", a.options.Capacity))
	}
	if a.options.Skew > 0 {
		return append(sentences, fmt.Sprintf("No order of these lines is legal, even if the clocks differ by %v.", a.options.Skew))
	}
	return append(sentences, "This takes the clients' clocks to agree. If they may differ, say by how much with --skew.")
}

func (a *auditor) fencingResult() Property {
	p := Property{Name: "fencing", Reason: "none seen in " + these(a.tokens)}
	switch f := a.fencing; {
	case a.options.Capacity > 1 && !a.hasShared:
		p.Outcome, p.Reason = NotApplicable, "the capacity is above 1"
	case a.tokens == 0:
		p.Outcome, p.Reason = NotApplicable, "no exclusive entry has a token"
	case f.proof != nil:
		p.Outcome, p.Violations, p.Lines = Violated, f.count, a.lines(f.proof)
		p.Reason = a.where(f)
		p.Explanation = a.explainTokens(f.proof[0], f.proof[1])
	case f.doubt != nil:
		p.Outcome, p.Lines = InDoubt, a.lines(f.doubt)
		p.Reason = "the entry at " + a.log.Place(f.doubt[1].enter) + " has an old token and no request"
		p.Explanation = a.explainTokens(f.doubt[0], f.doubt[1])
	}
	return p
}

func (a *auditor) explainTokens(first, second *hold) []string {
	x, y := first.enter, second.enter
	if x.Token == y.Token {
		return []string{fmt.Sprintf("Two entries to %s have the token %d.", a.lock(x), x.Token), "A resource cannot tell which of them is the later."}
	}
	why := "It asked only after that entry, so its token had to be the later one."
	if second.request == nil && a.hasRequests {
		why = "The log lacks its request. If that came after the first entry, fencing is violated."
	} else if second.request == nil {
		why = "The log has no requests, so each is taken to come just before its entry. Log them if a client can stall in between."
	}
	return []string{
		words.Sentence(fmt.Sprintf("%s enters %s with the token %d, after %s entered with %d", a.client(y), a.lock(y), y.Token, a.client(x), x.Token)), why,
	}
}

func these(entries int) string {
	if entries == 1 {
		return "this 1 entry"
	}
	return "these " + words.Count(entries, "entry")
}
