package audit_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/turnstile-mc/turnstile/internal/audit"
	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
)

// A happening is an event with its true time, in milliseconds.
type happening struct {
	at                        int
	client, kind, mode, token string
	// vital marks the lines without which an overlap is not clear.
	vital bool
}

// history makes the events of a correct lock, in order. If intruded is set, a further client is inside for part of one
// hold, more than a second from either of its ends.
func history(random *rand.Rand, intruded bool) (all []happening) {
	requests, tokens, sharing := random.IntN(2) == 0, random.IntN(2) == 0, random.IntN(4) == 0
	pace := []int{150, 600, 2500}[random.IntN(3)]
	now := 0
	step := func() int {
		now += 1 + random.IntN(pace)
		return now
	}
	holds := 2 + random.IntN(8)
	victim := random.IntN(holds)
	for i := range holds {
		client := fmt.Sprint("c", random.IntN(3))
		enter := happening{client: client, kind: "enter", vital: intruded && i == victim}
		if sharing && random.IntN(2) == 0 {
			enter.mode = "shared"
		} else if tokens {
			enter.token = fmt.Sprint(i)
		}
		if requests {
			all = append(all, happening{at: step(), client: client, kind: "request", mode: enter.mode})
			enter.mode = ""
		}
		enter.at = step()
		all = append(all, enter)
		if enter.vital {
			now += 1000
			all = append(all, happening{at: step(), client: "intruder", kind: "enter", vital: true})
			all = append(all, happening{at: step(), client: "intruder", kind: "exit", vital: true})
			now += 1000
		}
		all = append(all, happening{at: step(), client: client, kind: "exit", vital: enter.vital})
	}
	return all
}

func TestTwoThreadsWithOneNameAreNeverClean(t *testing.T) {
	for seed := range slow.Cases(300, 10_000) {
		events := history(rand.New(rand.NewPCG(uint64(seed), 0)), true)
		at := slices.IndexFunc(events, func(e happening) bool { return e.vital })
		if events[at+1].at/1000 == events[at+2].at/1000 {
			continue // An overlap within one second may not show.
		}
		victim := events[at].client
		var rows []string
		for _, e := range events {
			rows = append(rows, fmt.Sprint(e.at/1000, " ", strings.Replace(e.client, "intruder", victim, 1), " ", e.kind))
		}
		if log := strings.Join(rows, "; "); run(t, log, audit.Options{}).Properties[0].Outcome == audit.NoneSeen {
			t.Fatalf("the overlap is missed: %s", log)
		}
	}
}

func TestNoManglingMakesACorrectLogViolatedOrAClearOverlapClean(t *testing.T) {
	logs := 2000
	if slow.Wanted() {
		logs = 40_000
	}
	met := map[string]int{}
	for seed := range logs {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		chance := func() bool { return random.IntN(3) == 0 }
		intruded, coarse := seed%2 == 0, seed%8 > 1
		repeated, reversed, shuffled, cutStart, cutEnd := chance(), chance(), chance(), chance(), chance()
		events := history(random, intruded)
		if cutStart {
			events = events[random.IntN(len(events)/2):]
		}
		if cutEnd {
			events = events[:len(events)-random.IntN(len(events)/2)]
		}
		var lines []string
		vital := 0
		for _, e := range events {
			at := fmt.Sprintf("%d.%03d", e.at/1000, e.at%1000)
			if coarse {
				at = fmt.Sprint(e.at / 1000)
			}
			lines = append(lines, strings.Join([]string{at, e.client, e.kind, e.mode, e.token}, ",")+"\n")
			if repeated && random.IntN(4) == 0 { // as a shipper sends its last lines again
				lines = append(lines, lines[max(len(lines)-1-random.IntN(3), 0):]...)
			}
			if e.vital {
				vital++
			}
		}
		if reversed {
			slices.Reverse(lines)
		}
		if shuffled {
			random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
		}

		text := "time,client,event,mode,token\n" + strings.Join(lines, "")
		log := locklog.New(locklog.Options{Unit: time.Second})
		err := log.Read("log", strings.NewReader(text))
		report, failure := audit.Run(log, audit.Options{})
		if err = cmp.Or(err, failure); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, text)
		}
		if shuffled && coarse && log.Files[0].Order != locklog.Shuffled {
			continue // By chance it is the orderly log of some other run.
		}
		mutex, fencing := report.Properties[0].Outcome, report.Properties[1].Outcome
		whole := !cutStart && !cutEnd && (!coarse || !repeated && !shuffled)
		switch {
		case fencing == audit.Violated || !intruded && mutex == audit.Violated:
			t.Fatalf("seed %d: a false alarm: %+v\n%s", seed, report.Properties, text)
		case vital == 4 && mutex == audit.NoneSeen:
			t.Fatalf("seed %d: the overlap is missed:\n%s", seed, text)
		case whole && (mutex == audit.InDoubt || fencing == audit.InDoubt):
			t.Fatalf("seed %d: needless doubt: %+v\n%s", seed, report.Properties, text)
		}
		met[fmt.Sprint(intruded, mutex)]++
	}
	if len(met) != 5 { // All but a correct log that is violated.
		t.Errorf("the random logs lack some outcome: %v", met)
	}
}
