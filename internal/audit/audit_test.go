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
		{"two threads that leave in one second", "1 a enter; 3 a enter; 9 a exit; 9 a exit", mutex, audit.InDoubt, "f:5 has no entry"},
		{"two threads in step", "1 a enter x 1; 1 a enter x 2; 9 a exit x; 9 a exit x", mutex, audit.InDoubt, "f:5 has no entry"},
		{"begins inside, and is revoked", "1 b enter; 3 b exit; 6 a revoke; 7 a exit", mutex, audit.InDoubt, "the revoke at f:4 has no entry"},
		{"begins with a revoke", "1 a revoke; 2 b enter; 3 a exit; 4 b exit", mutex, audit.NoneSeen, "begun while it was inside"},
		{"exit after revoke", "1 a enter; 2 a revoke; 3 b enter; 4 a exit; 5 b exit", mutex, audit.NoneSeen, ""},
		{"a late revoke", "1 a enter; 2 a exit; 3 a revoke; 3 a enter; 4 b enter; 5 b exit; 6 a exit", mutex, audit.Violated, "f:6"},
		{"lines sent twice", "1 a enter x 1; 1 a enter x 1; 2 a exit x; 2 a exit x", fencing, audit.NoneSeen, "logged twice"},
		{"joined to a compressed log", "1 a enter; 2 a exit; \x1f\x8b\x08\x00", mutex, audit.InDoubt, "name each file by itself"},
		{"nobody enters", "1 a request", mutex, audit.InDoubt, "nobody enters"},
		{"the mode of the request", "1 a request x  read; 1 b request x  read; 2 a enter x; 2 b enter x; 3 a exit x; 3 b exit x", mutex, audit.NoneSeen, ""},
		{"no requests", "1 a enter x 5; 2 a exit x; 3 b enter x 4; 4 b exit x", fencing, audit.Violated, "The log has no requests"},
		{"a missing request", "0 a request x; 1 a enter x 5; 2 a exit x; 3 b enter x 4; 4 b exit x", fencing, audit.InDoubt, "lacks its request"},
		{"a stalled client", "0 b request x; 0 a request x; 1 a enter x 5; 2 a exit x; 3 b enter x 4; 4 b exit x", fencing, audit.NoneSeen, ""},
		{"rotated, in whole seconds", "1 a exit; 1 a enter; 3 b enter; 6 b exit; 9 a exit; 9 a enter; 9 a exit", mutex, audit.InDoubt, "two ways"},
		{"rotated, and sorted", "1 a enter; 1 a exit; 3 b enter; 6 b exit; 9 a enter; 9 a exit; 9 a exit", mutex, audit.InDoubt, "two ways"},
		{"rotated, and correct", "1 a exit; 1 a enter; 1 a exit; 3 b enter; 6 b exit; 9 a enter; 9 a exit", mutex, audit.NoneSeen, ""},
		{"brief holds", "1 a enter; 1 a exit; 3 b enter; 3 b exit; 9 a enter; 9 a exit", mutex, audit.NoneSeen, ""},
		{"an overlap among brief holds", "1 a enter; 1 a exit; 1 a enter; 3 b enter; 3 b exit; 9 a exit; 9 a enter; 9 a exit", mutex, audit.Violated, "f:5"},
		{"died, and came back briefly", "1 a enter; 2 b enter; 2 b exit; 3 a enter; 3 a exit", mutex, audit.InDoubt, "near f:2"},
		{"a copy before the exit", "1 a enter x 7; 1 a enter x 7; 1 a exit x; 3 b enter x 8; 4 b exit x", mutex, audit.NoneSeen, "logged twice"},
		{"a copy has no second token", "1 a enter x 7; 1 a enter x 7; 1 a exit x", fencing, audit.NoneSeen, "logged twice"},
		{"newest first", "2 b exit x; 2 b enter x 9; 1 a exit x; 1 a enter x 8; 1 a exit x; 1 a enter x 7", fencing, audit.NoneSeen, ""},
		{"newest first, in one second", "1 b exit; 1 b enter; 1 a exit; 1 a enter", mutex, audit.NoneSeen, ""},
		{"a third holder", "1 a enter; 2 b enter; 3 c enter; 4 a exit; 5 b exit; 6 c exit", mutex, audit.Violated, `"b" and client "c" hold the lock at once. The overlap lasts 3ns`},
		{"a brief intruder", "1 a enter; 20 b enter; 21 b exit; 50 a exit", mutex, audit.Violated, "lasts 1ns. Only clocks that differ by more than 19ns"},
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

func TestTheLongestHoldSettlesADeath(t *testing.T) {
	for _, c := range []struct {
		rows string
		want audit.Outcome
		says string
	}{
		{"1 a enter; 11 b enter; 12 b exit", audit.NoneSeen, "no longer than --max-hold"},
		{"1 a enter; 10 b enter; 12 b exit", audit.InDoubt, ""},
		{"1 a enter; 3 a enter; 4 a exit; 15 a enter; 19 a exit; 19 a exit", audit.NoneSeen, "logged twice"},
		{"1 b enter; 2 b exit; 20 a exit", audit.NoneSeen, "begun while it was inside"},
		{"1 a enter; 20 b enter; 21 b exit; 30 a exit", audit.Violated, "stayed longer than --max-hold"},
	} {
		report := run(t, c.rows, audit.Options{MaxHold: 10})
		if got := report.Properties[0].Outcome; got != c.want || !strings.Contains(fmt.Sprint(report.Notes), c.says) {
			t.Errorf("%s: got %d and %q", c.rows, got, report.Notes)
		}
	}
}

func TestEveryOverlapIsListedByLockAndLength(t *testing.T) {
	const rows = "1 a enter x; 2 b enter x; 3 a exit x; 4 b exit x; " +
		"10 a enter y; 11 b enter y; 14 b exit y; 20 c enter y; 60 c exit y; 70 a exit y; 80 a enter x; 81 b enter x; 82 c enter x; 90 a exit x; 90 b exit x; 95 c exit x"
	for skew, want := range map[time.Duration]string{0: "y 40 2; y 3 2; x 9 3; x 1 2; ", 1: "y 40 2; y 3 2; x 9 3; "} {
		report := run(t, rows, audit.Options{Skew: skew})
		got := ""
		for _, o := range report.Overlaps {
			got += fmt.Sprintf("%s %.0f %d; ", o.Lock, o.Seconds*1e9, o.Holders)
		}
		if p := report.Properties[0]; got != want || p.Overlap != 40 || p.Violations != len(report.Overlaps) {
			t.Errorf("with the skew %v: got %q and %+v, want %q", skew, got, p, want)
		}
	}
}

func TestManyOverlapsInOneLockHideNoOtherLock(t *testing.T) {
	rows := []string{"1 a enter y; 2 b enter y; 3 a exit y; 4 b exit y"}
	for i := range 50 {
		rows = append(rows, fmt.Sprintf("%[1]d0 a enter x; %[1]d1 b enter x; %[1]d8 a exit x; %[1]d9 b exit x", i+1))
	}
	lists := run(t, strings.Join(rows, "; "), audit.Options{}).Lists(10)
	if len(lists) != 2 || !strings.Contains(lists[1].Title, `"y"`) || !strings.Contains(lists[1].Remark, "45 others") {
		t.Errorf("got %+v", lists)
	}
}

func TestAStaleHolderIsListedEvenIfFencingAllowsIt(t *testing.T) {
	report := run(t, "0 b request x; 0 a request x; 1 a enter x 5; 2 a exit x; 3 b enter x 4; 4 b exit x; 5 c request x; 6 c enter x 3; 7 c exit x", audit.Options{})
	got := ""
	for _, s := range report.StaleEntries {
		got += fmt.Sprint(s.Entry.Client, " after ", s.After.Client, " ", s.BreaksFencing, "; ")
	}
	if want := "b after a false; c after a true; "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestThePageDoesNotPassADoubtForASecondViolation(t *testing.T) {
	page := run(t, "0 a request x; 1 a enter x 5; 2 b enter x 4; 3 a exit x; 4 b exit x", audit.Options{}).Page()
	if len(page.Timelines) != 2 || !strings.HasPrefix(page.Timelines[1].Headline, "In doubt: ") {
		t.Errorf("got %+v", page.Timelines)
	}
}

func TestTheLongestOverlapSurvivesAListThatIsFull(t *testing.T) {
	const overlaps = 2*audit.MostListed + 10
	var deeds []locklog.Deed
	for i := range time.Duration(overlaps) {
		start := i * 100
		length := 1 + i/(overlaps-1)*50
		deeds = append(deeds,
			locklog.Deed{At: start, Client: "a", Kind: locklog.Enter}, locklog.Deed{At: start + 1, Client: "b", Kind: locklog.Enter},
			locklog.Deed{At: start + 1 + length, Client: "b", Kind: locklog.Exit}, locklog.Deed{At: start + 99, Client: "a", Kind: locklog.Exit})
	}
	report, err := audit.Run(locklog.Of(deeds), audit.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if p := report.Properties[0]; p.Violations != overlaps || p.Overlap != 51 || len(report.Overlaps) != audit.MostListed {
		t.Errorf("%d are listed, and the result is %+v", len(report.Overlaps), p)
	}
}
