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

	Files []File `json:"files"`

	Properties []Property `json:"properties"`
	// Overlaps has the violations of mutex, lock by lock, the longest first.
	Overlaps []Overlap `json:"overlaps,omitempty"`
	// StaleEntries has the entries whose token had been passed, in order of time. StaleCount also counts those left out.
	StaleEntries []StaleEntry `json:"stale_entries,omitempty"`
	StaleCount   int          `json:"stale_count,omitempty"`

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

// A File says how much of one log was understood. Blank lines do not count.
type File struct {
	Name       string `json:"name"`
	Lines      int    `json:"lines"`
	Understood int    `json:"understood"`
	// Precision is the interval that a time stands for, in seconds. It is 0 if the file has no event.
	Precision float64 `json:"precision,omitempty"`
}

// An Overlap is a time for which too many were inside a lock.
type Overlap struct {
	Lock string `json:"lock,omitempty"`
	From string `json:"from"`
	// Seconds is how long it lasted by the log's own times. It is only the least, if an entry in it has no end.
	Seconds float64 `json:"seconds"`
	Unended bool    `json:"unended,omitempty"`
	// Holders counts those who were inside at some point of it, and Entries has them, or two if they are more than six.
	Holders int    `json:"holders"`
	Entries []Line `json:"entries"`

	lasted string
}

// A StaleEntry is an entry whose token is no later than that of an entry before it.
type StaleEntry struct {
	Entry         Line `json:"entry"`
	After         Line `json:"after"`
	BreaksFencing bool `json:"breaks_fencing"`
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
	// Violations counts the overlaps that break mutex, or the entries that break fencing.
	Violations int `json:"violations,omitempty"`
	// Explanation and Lines show the longest overlap, or else the first violation or doubt. The first sentence is its headline.
	Explanation []string `json:"explanation,omitempty"`
	Lines       []Line   `json:"lines,omitempty"`
	// Overlap is how long too many clients were inside, in the violation of mutex that Lines show.
	Overlap time.Duration `json:"-"`

	// The overlap begins at one of the Lines and ends at another, and has this caption.
	opens, closes int
	caption       string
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
	// Name is the client's, cut short if it is long.
	Name string `json:"-"`

	at       int64
	lockName string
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
	suspects := a.log.Suspects()
	r := &Report{
		Events: len(a.log.Events), Entries: a.entries, Clients: len(a.log.Clients.All), Locks: a.locks,
		From: a.log.Show(a.first), To: a.log.Show(a.last),
		Properties: []Property{a.mutexResult(suspects), a.fencingResult()},
		Overlaps:   a.overlaps(), StaleCount: a.fencing.stale.count,
		LongestWait: a.wait(a.slowest, 0), WorstOvertaking: a.wait(a.overtaken, a.overtakings),
	}
	for _, f := range a.log.Files {
		r.Files = append(r.Files, File{f.Name, f.Understood + f.Skipped, f.Understood, f.Precision.Seconds()})
		r.Skipped += f.Skipped
	}
	for _, c := range a.fencing.stale.sorted() {
		r.StaleEntries = append(r.StaleEntries, StaleEntry{a.line(c.stale.enter), a.line(c.rival.enter), c.forbidden})
	}
	const mostShown = 3
	t := a.totals
	slices.SortFunc(t.waiting, a.log.Compare)
	r.NeverServed.Waiting = len(t.waiting)
	r.NeverServed.Refused = t.refused
	r.NeverServed.Crashed = t.crashed
	for _, e := range t.waiting[:min(len(t.waiting), mostShown)] {
		r.NeverServed.Oldest = append(r.NeverServed.Oldest, a.line(e))
	}
	a.addNotes(suspects)
	r.Notes = a.notes
	return r
}

func (a *auditor) addNotes(suspects []locklog.Suspect) {
	for _, s := range suspects {
		a.notes = append(a.notes, words.Sentence("the skipped "+describe(s)))
	}
	if a.coarsest.Precision >= time.Millisecond {
		a.notes = append(a.notes, fmt.Sprintf("The times in %s are exact only to %v, so an overlap that is shorter may not show.", a.coarsest.Name, a.coarsest.Precision))
	}
	unended := "The log never says that %s left after its entry at %s. It may have died inside, or the log may end too soon."
	if a.options.MaxHold > 0 {
		unended = "The log never says that %s left after its entry at %s. It is taken to have stayed no longer than --max-hold."
	}
	a.note(a.mutex.unended, unended)
	a.note(a.mutex.overlong, "After %s entered at %s, it stayed longer than --max-hold. A client whose exit the log lacks may have done so too.")
	if a.mutex.doubt == nil {
		a.note(a.mutex.early, "The first that %s does with a lock is to leave, at %s. The log must have begun while it was inside, and that entry is not judged.")
	}
	a.note(a.totals.copied, "An event of %s seems to be logged twice, at or before %s. Such copies were left out.")
	a.note(a.fencing.tokenless, "The entry of %s at %s has no token. Fencing is judged without such entries.")
}

// overlaps lists the overlaps lock by lock. The lock with the longest comes first.
func (a *auditor) overlaps() (all []Overlap) {
	sorted := a.mutex.overlaps.sorted()
	rank := map[int32]int{}
	for i, o := range slices.Backward(sorted) {
		rank[o.culprit.enter.Lock] = i
	}
	slices.SortStableFunc(sorted, func(x, y overlap) int { return cmp.Compare(rank[x.culprit.enter.Lock], rank[y.culprit.enter.Lock]) })
	for _, o := range sorted {
		listed := Overlap{
			Lock: a.log.Locks.All[o.culprit.enter.Lock], From: a.log.Show(o.from), Seconds: time.Duration(o.to - o.from).Seconds(),
			Unended: o.isUnended(), Holders: o.count, lasted: o.lasted(),
		}
		for _, s := range o.holders {
			listed.Entries = append(listed.Entries, a.line(s.enter))
		}
		all = append(all, listed)
	}
	return all
}

// note adds a sentence about the client and the place of an event, if there is one.
func (a *auditor) note(e *locklog.Event, format string) {
	if e != nil {
		a.notes = append(a.notes, fmt.Sprintf(format, a.client(e), a.log.Place(e)))
	}
}

func (a *auditor) client(e *locklog.Event) string {
	return fmt.Sprintf("client %q", a.log.Clients.Short(e.Client))
}

func (a *auditor) lock(e *locklog.Event) string {
	if e.Lock == locklog.Unnamed {
		return "the lock"
	}
	return fmt.Sprintf("the lock %q", a.log.Locks.Short(e.Lock))
}

func (a *auditor) line(e *locklog.Event) Line {
	l := Line{
		File: a.log.File(e).Name, Line: int(e.Line), Time: a.log.Show(e.Time), Client: a.log.Clients.All[e.Client],
		Event: e.Kind.String(), Kind: e.Kind, Lock: a.log.Locks.All[e.Lock],
		Mode: e.Mode.String(), Name: a.log.Clients.Short(e.Client), lockName: a.log.Locks.Short(e.Lock), at: e.Time,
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

// lines gives the events of some holds in order of time, and marks the entry of one of them.
func (a *auditor) lines(holds []*hold, culprit *hold) (lines []Line) {
	var events []*locklog.Event
	for _, h := range holds {
		events = append(events, h.request, h.enter, h.end)
	}
	events = slices.DeleteFunc(slices.Compact(events), func(e *locklog.Event) bool { return e == nil })
	slices.SortStableFunc(events, func(a, b *locklog.Event) int { return cmp.Compare(a.Time, b.Time) })
	for _, e := range events {
		line := a.line(e)
		line.Culprit = e == culprit.enter
		lines = append(lines, line)
	}
	return lines
}
