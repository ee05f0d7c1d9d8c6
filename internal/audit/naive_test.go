package audit_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/turnstile-mc/turnstile/internal/audit"
	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
	"github.com/turnstile-mc/turnstile/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Run(m, 1500) }

type event struct {
	time, token int
	kind        string
	shared      bool
}

// A world is the events of each client, in order: a request, an entry and an end, again and again.
type world struct {
	clients        [][]event
	skew, capacity int
	// coarse says which clients have a clock that counts in tens, where the others count in ones.
	coarse [4]bool
}

func drawWorld(t *rapid.T) world {
	w := world{skew: rapid.SampledFrom([]int{0, 0, 1, 2, 3, 5, 8}).Draw(t, "skew"), capacity: rapid.IntRange(0, 3).Draw(t, "capacity")}
	sharing, longest := rapid.Bool().Draw(t, "sharing"), rapid.SampledFrom([]int{2, 6, 12}).Draw(t, "longest")
	noise := rapid.IntRange(0, 4).Draw(t, "noise")
	for c := range rapid.IntRange(2, 4).Draw(t, "clients") {
		var events []event
		now := rapid.IntRange(0, 8).Draw(t, "start")
		after := func(most int) int { now += rapid.IntRange(0, most).Draw(t, "gap"); return now }
		for i := range rapid.IntRange(1, 3).Draw(t, "entries") {
			events = append(events, event{time: after(2), kind: "request"})
			enter := event{time: after(3), kind: "enter", shared: sharing && rapid.IntRange(0, 2).Draw(t, "mode") < 2}
			enter.token = 16*(now+rapid.IntRange(0, 2*noise).Draw(t, "noise")) + 4*i + c
			if noise == 4 {
				enter.token = enter.token/16*4 + i // so that some are equal, but no line is a copy of another
			}
			events = append(events, enter, event{time: after(longest), kind: rapid.SampledFrom([]string{"exit", "revoke", "crash"}).Draw(t, "end")})
		}
		w.coarse[c] = rapid.IntRange(0, 5).Draw(t, "clock") == 5
		for i := range events {
			events[i].time -= events[i].time % w.precision(c)
		}
		w.clients = append(w.clients, events)
	}
	return w
}

func (w world) precision(client int) int {
	if w.coarse[client] {
		return 10
	}
	return 1
}

// audit gives each client a file of its own, which has its number as its name.
func (w world) audit(t *rapid.T) *audit.Report {
	log := locklog.New(locklog.Options{Unit: time.Microsecond})
	for c, events := range w.clients {
		text := "time,client,event,mode,token\n"
		for _, e := range events {
			at := fmt.Sprintf("0.%03d", e.time)
			if w.coarse[c] {
				at = strings.TrimSuffix(at, "0")
			}
			text += fmt.Sprintf("%s,%d,%s,%s,%d\n", at, c, e.kind, map[bool]string{true: "shared"}[e.shared], e.token)
		}
		end := map[bool]string{true: "0.99", false: "0.990"}[w.coarse[c]]
		text += fmt.Sprintf("%s,%d,request\n", end, c) // It shows which way the file runs, if all the other times are equal.
		t.Log(text)
		if err := log.Read(fmt.Sprint(c), strings.NewReader(text)); err != nil {
			t.Fatal(err)
		}
	}
	report, err := audit.Run(log, audit.Options{Capacity: w.capacity, Skew: time.Duration(w.skew)})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// progress is how many events of each client have happened.
type progress [4]int

// someOrder tries every order of the events that keeps each client's own, and that swaps no two which lie more than the
// skew apart, wherever in the intervals of their times they happened.
// It says whether there is one in which allowed accepts each event.
func (w world) someOrder(allowed func(done progress, client int) bool) bool {
	seen := map[progress]bool{}
	var search func(done progress) bool
	search = func(done progress) bool {
		if seen[done] {
			return false
		}
		seen[done] = true
		earliest := math.MaxInt
		for c, events := range w.clients {
			if done[c] < len(events) {
				earliest = min(earliest, events[done[c]].time+w.precision(c)-1)
			}
		}
		for c, events := range w.clients {
			next := done
			next[c]++
			if done[c] < len(events) && events[done[c]].time-w.skew <= earliest && allowed(done, c) && search(next) {
				return true
			}
		}
		return earliest == math.MaxInt
	}
	return search(progress{})
}

func (w world) sharing() bool {
	return slices.ContainsFunc(slices.Concat(w.clients...), func(e event) bool { return e.shared })
}

func (w world) keepsMutex(sharing bool) bool {
	return w.someOrder(func(done progress, client int) bool {
		inside, exclusive := 0, false
		done[client]++
		for c, events := range w.clients {
			if done[c] > 0 && events[done[c]-1].kind == "enter" {
				inside, exclusive = inside+1, exclusive || !events[done[c]-1].shared
			}
		}
		if sharing {
			return inside <= 1 || !exclusive && (w.capacity == 0 || inside <= w.capacity)
		}
		return inside <= max(w.capacity, 1)
	})
}

func (w world) keepsFencing() bool {
	counts := func(e event) bool { return e.kind == "enter" && !e.shared }
	tokens := map[int]bool{}
	for _, e := range slices.Concat(w.clients...) {
		if counts(e) && tokens[e.token] {
			return false
		}
		tokens[e.token] = tokens[e.token] || counts(e)
	}
	return w.someOrder(func(done progress, client int) bool {
		own := w.clients[client][done[client]:]
		if own[0].kind != "request" || !counts(own[1]) {
			return true
		}
		for c, events := range w.clients {
			if slices.ContainsFunc(events[:done[c]], func(e event) bool { return counts(e) && e.token > own[1].token }) {
				return false
			}
		}
		return true
	})
}

// only keeps the events on the given lines of the log.
func (w world) only(lines []audit.Line) world {
	kept := w
	kept.clients = make([][]event, len(w.clients))
	for c, events := range w.clients {
		for i, e := range events {
			if slices.ContainsFunc(lines, func(l audit.Line) bool { return l.File == fmt.Sprint(c) && l.Line == i+2 }) {
				kept.clients[c] = append(kept.clients[c], e)
			}
		}
	}
	return kept
}

func (w world) worstOvertaking() (most int) {
	all := slices.Concat(w.clients...)
	if slices.Contains(w.coarse[:], true) {
		w.skew += 9
	}
	for i := 0; i < len(all); i += 3 {
		ahead := 0
		for j := 0; j < len(all); j += 3 {
			if all[j].time > all[i].time+w.skew && all[j+1].time+w.skew < all[i+1].time {
				ahead++
			}
		}
		most = max(most, ahead)
	}
	return most
}

func TestAuditAgreesWithTryingEveryOrder(t *testing.T) {
	met := map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		report := w.audit(t)
		keeps := map[string]func(world) bool{"mutex": func(part world) bool { return part.keepsMutex(w.sharing()) }, "fencing": world.keepsFencing}
		for _, p := range report.Properties {
			if p.Outcome == audit.NotApplicable {
				continue
			}
			legal := keeps[p.Name](w)
			if want := map[bool]audit.Outcome{true: audit.NoneSeen, false: audit.Violated}[legal]; p.Outcome != want {
				t.Fatalf("%s: some order is legal: %v, but the audit says %+v", p.Name, legal, p)
			}
			if !legal && keeps[p.Name](w.only(p.Lines)) {
				t.Fatalf("%s: these lines prove nothing: %+v", p.Name, p.Lines)
			}
			met[fmt.Sprint(p.Name, legal, w.skew > 0, report.Entries > 6)] = true
		}
		if got := cmp.Or(report.WorstOvertaking, new(audit.Wait)).Overtakings; got != w.worstOvertaking() {
			t.Fatalf("the worst overtaking is %d, want %d", got, w.worstOvertaking())
		}
	})
	if len(met) != 16 {
		t.Errorf("the random logs lack some mixture of property, outcome, skew and length: %v", met)
	}
}
