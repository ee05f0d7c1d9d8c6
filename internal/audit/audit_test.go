package audit_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/turnstile-mc/turnstile/internal/audit"
	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
)

// run audits rows of "time client event lock token mode", which semicolons separate. The first is on line 2.
func run(t *testing.T, rows string, options audit.Options) *audit.Report {
	t.Helper()
	log := locklog.New(locklog.Options{Unit: time.Nanosecond})
	text := strings.NewReplacer("; ", "\n", " ", ",").Replace("time client event lock token mode; " + rows + "; ")
	err := log.Read("f", strings.NewReader(text))
	report, failure := audit.Run(log, options)
	if err = cmp.Or(err, failure); err != nil {
		t.Fatal(err)
	}
	return report
}

func TestGapsInALog(t *testing.T) {
	const mutex, fencing = 0, 1
	for _, c := range []struct {
		name, rows string
		property   int
		want       audit.Outcome
		says       string
	}{
		{"died inside", "1 a enter; 5 b enter; 6 b exit", mutex, audit.InDoubt, "f:2 has no end"},
		{"died inside, and says so", "1 a enter; 3 a crash; 5 b enter; 6 b exit", mutex, audit.NoneSeen, ""},
		{"died and came back", "1 a enter; 3 a enter; 4 a exit; 5 b enter; 6 b exit", mutex, audit.NoneSeen, "never says"},
		{"still inside at the end", "1 a enter; 2 a exit; 5 b enter", mutex, audit.NoneSeen, "never says"},
		{"died inside another's hold", "1 a enter; 2 b enter; 3 a exit", mutex, audit.Violated, "f:3"},
		{"a violation after a death", "1 a enter; 2 b enter; 3 c enter; 4 b exit; 5 c exit", mutex, audit.Violated, "f:4"},
		{"a crash ends all its holds", "1 a enter x; 1 a enter y; 2 a crash; 3 b enter x; 3 b enter y; 4 b crash", mutex, audit.NoneSeen, ""},
		{"a crash of one lock", "1 a enter x; 1 a enter y; 2 a crash x; 3 b enter y; 4 b crash", mutex, audit.InDoubt, "f:3"},
		{"two locks", "1 a enter x; 2 b enter y; 3 a exit x; 4 b exit y", mutex, audit.NoneSeen, ""},
		{"begins inside", "1 a exit; 2 b enter; 3 b exit", mutex, audit.NoneSeen, "begun while it was inside"},
		{"begins inside another's hold", "1 a enter; 2 a exit; 3 a enter; 5 b exit; 6 a exit", mutex, audit.InDoubt, "f:5 has no entry"},
		{"two begin inside", "1 a exit; 2 b exit; 3 a enter; 4 a exit", mutex, audit.InDoubt, "f:3 has no entry"},
		{"begins inside a second lock", "1 b enter x; 2 b exit x; 3 a enter y; 5 b exit y; 6 a exit y", mutex, audit.InDoubt, "f:5 has no entry"},
		{"two threads, one name", "1 a enter; 2 a enter; 3 a exit; 4 a exit", mutex, audit.InDoubt, "f:5 has no entry"},
		{"exit after revoke", "1 a enter; 2 a revoke; 3 b enter; 4 a exit; 5 b exit", mutex, audit.NoneSeen, ""},
		{"a late revoke", "1 a enter; 2 a exit; 3 a revoke; 3 a enter; 4 b enter; 5 b exit; 6 a exit", mutex, audit.Violated, "f:6"},
		{"lines sent twice", "1 a enter x 1; 1 a enter x 1; 2 a exit x; 2 a exit x", fencing, audit.NoneSeen, "logged twice"},
		{"nobody enters", "1 a request", mutex, audit.InDoubt, "nobody enters"},
		{"the mode of the request", "1 a request x  read; 1 b request x  read; 2 a enter x; 2 b enter x; 3 a exit x; 3 b exit x", mutex, audit.NoneSeen, ""},
		{"no requests", "1 a enter x 5; 2 a exit x; 3 b enter x 4; 4 b exit x", fencing, audit.Violated, "The log has no requests"},
		{"a missing request", "0 a request x; 1 a enter x 5; 2 a exit x; 3 b enter x 4; 4 b exit x", fencing, audit.InDoubt, "lacks its request"},
		{"a stalled client", "0 b request x; 0 a request x; 1 a enter x 5; 2 a exit x; 3 b enter x 4; 4 b exit x", fencing, audit.NoneSeen, ""},
		{"a missing token", "1 a enter x 5; 2 a exit x; 3 b enter x; 4 b exit x", fencing, audit.NoneSeen, "has no token"},
	} {
		report := run(t, c.rows, audit.Options{})
		if p := report.Properties[c.property]; p.Outcome != c.want || !strings.Contains(fmt.Sprint(p.Reason, p.Explanation, report.Notes), c.says) {
			t.Errorf("%s: got %+v and %q, want outcome %d and %q", c.name, p, report.Notes, c.want, c.says)
		}
	}
}

func TestACoarseClockSurvivesAnyOrderOfLines(t *testing.T) {
	rows := strings.Split("1 a request; 1 a enter; 1 a exit; 1 a request; 1 a enter; 2 a exit; 2 a request; 2 b request; 2 b enter; 2 b exit; 3 a refuse", "; ")
	for _, reorder := range []func([]string){func([]string) {}, slices.Reverse[[]string], slices.Sort[[]string]} {
		reorder(rows)
		report := run(t, strings.Join(rows, "; "), audit.Options{})
		if report.Entries != 3 || report.Properties[0].Outcome != audit.NoneSeen || report.Notes != nil || report.NeverServed.Waiting != 0 {
			t.Errorf("%v: %+v", rows, report)
		}
	}
}

func TestWaits(t *testing.T) {
	report := run(t, "1 a request; 2 b request; 3 b enter; 4 b exit; 5 b request; 6 b enter; 7 b exit; 9 a enter; 10 a exit; "+
		"1 c request; 2 c refuse; 3 c request; 4 c crash; 5 c request", audit.Options{})
	longest, worst, never := report.LongestWait, report.WorstOvertaking, report.NeverServed
	got := fmt.Sprintf("%v %d, %d %d, %d %d %d %d", longest.Duration, longest.Entry.Line, worst.Overtakings, worst.Request.Line,
		never.Waiting, never.Oldest[0].Line, never.Refused, never.Crashed)
	if want := "8ns 9, 2 2, 1 15 1 1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// A search among the orders of these logs would never end, so these tests would run into the deadline of go test.
func TestHundredsOfClientsAtOnce(t *testing.T) {
	const clients = 400
	var rows []string
	for c := range clients {
		rows = append(rows, fmt.Sprintf("0 %[1]d request x; %[2]d %[1]d enter x  shared; %[3]d %[1]d exit x", c, 10+c, 5000+c))
	}
	readers := strings.Join(rows, "; ")
	for _, c := range []struct {
		rows    string
		options audit.Options
		lines   int
	}{
		{readers, audit.Options{Skew: 1000}, 0},
		{readers + "; 2000 w enter x; 2001 w exit x", audit.Options{Skew: 1000}, 5},
		{readers + "; 2000 w enter x; 2001 w exit x", audit.Options{Skew: 2000}, 0},
		{readers, audit.Options{Skew: 1000, Capacity: clients}, 0},
		{readers, audit.Options{Skew: 1000, Capacity: 300}, 3 * 301},
	} {
		if p := run(t, c.rows, c.options).Properties[0]; len(p.Lines) != c.lines || (p.Outcome == audit.Violated) != (c.lines > 0) {
			t.Errorf("%+v: outcome %d with %d lines, want %d lines", c.options, p.Outcome, len(p.Lines), c.lines)
		}
	}
}
