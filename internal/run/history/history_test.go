package history

import (
	"strings"
	"testing"
	"time"
)

// parse reads events such as "ask0 enter0", one for each step. The token of "enter0#ii" is 2.
func parse(text string) (events []ClientEvent) {
	kinds := map[string]Kind{"ask": Ask, "arrive": Arrive, "enter": Enter, "exit": Exit, "crash": Crash, "refuse": Refuse, "share": Ask}
	for i, word := range strings.Fields(text) {
		word, token, _ := strings.Cut(word, "#")
		last := len(word) - 1
		events = append(events, ClientEvent{Kind: kinds[word[:last]], Node: int(word[last] - '0'), Step: i + 1, Shared: word[:last] == "share", Token: int64(len(token))})
	}
	return events
}

func wantVerdicts(t *testing.T, m Model, verdicts map[string]Verdict) {
	t.Helper()
	for text, want := range verdicts {
		if got := m.Check(t.Context(), parse(text), time.Minute); got != want {
			t.Errorf("%q is %s for %s, want %s", text, got, m.name, want)
		}
	}
}

func TestALockAllowsOneInsideInAnyOrder(t *testing.T) {
	wantVerdicts(t, Lock, map[string]Verdict{
		"":                                      Legal,
		"ask0 ask1 enter1":                      Legal,
		"ask0 arrive0 ask1 enter1 exit1 enter0": Legal,
		"ask0 ask1 enter0 crash0 enter1":        Legal,
		"ask0 ask0 enter0 exit0 enter0":         Legal,

		"ask0 ask1 enter0 enter1":                   Illegal,
		"ask0 ask1 enter0 enter1 exit0 exit1":       Illegal,
		"ask0 ask1 enter0 enter1 exit1 exit0":       Illegal,
		"ask0 ask1 ask2 enter0 crash2 enter1":       Illegal,
		"ask0 ask0 ask1 enter0 exit0 enter0 enter1": Illegal,
		"ask0 ask1 enter0 enter1 crash0 exit1 ask1": Illegal,
	})
}

func TestAQueueProtectsARequestThatArrivedBeforeTheOtherWasMade(t *testing.T) {
	wantVerdicts(t, Queue, map[string]Verdict{
		"":                                      Legal,
		"ask0 ask1 arrive0 arrive1 enter1":      Legal,
		"ask0 ask1 arrive1 enter1":              Legal,
		"ask0 arrive0 ask1 enter0 exit0 enter1": Legal,
		"ask0 enter0 arrive0 ask1 enter1":       Legal,

		"ask0 arrive0 ask1 enter1":                         Illegal,
		"ask0 arrive0 ask1 arrive1 enter1 exit1 enter0":    Illegal,
		"ask0 ask1 arrive0 enter1 exit1 ask1 enter1":       Illegal,
		"ask0 arrive0 ask2 ask1 arrive2 arrive1 enter1":    Illegal,
		"ask2 ask0 arrive0 enter2 exit2 ask1 enter1 exit1": Illegal,
	})
}

// crowd has many overlapping enqueues, and then a latecomer that overtakes them all.
func crowd() (events []ClientEvent) {
	const nodes = 30
	for _, kind := range []Kind{Ask, Arrive} {
		for node := range nodes {
			events = append(events, ClientEvent{Kind: kind, Node: node})
		}
	}
	return append(events, ClientEvent{Kind: Ask, Node: nodes}, ClientEvent{Kind: Enter, Node: nodes})
}

func TestPairsDecideAHistoryThatTimesOutAsAWhole(t *testing.T) {
	whole := Queue
	whole.parts = Lock.parts
	if got := whole.Check(t.Context(), crowd(), 20*time.Millisecond); got != TimedOut {
		t.Errorf("as a whole it is %s, want %s", got, TimedOut)
	}
	if got := Queue.Check(t.Context(), crowd(), time.Minute); got != Illegal {
		t.Errorf("in pairs it is %s, want %s", got, Illegal)
	}
}

func TestASemaphoreAReadersWritersLockAndAFencedResource(t *testing.T) {
	wantVerdicts(t, Semaphore(2), map[string]Verdict{
		"ask0 ask1 ask2 enter0 enter1 exit0 enter2":             Legal,
		"ask0 ask1 ask2 enter0 enter1 enter2":                   Illegal,
		"ask0 crash0 ask0 refuse0 ask1 enter1 ask0 enter0 ask2": Legal,
	})
	wantVerdicts(t, ReadersWriters(3), map[string]Verdict{
		"share0 share1 ask2 enter0 enter1 exit0 exit1 enter2": Legal,
		"share0 ask1 enter0 enter1":                           Illegal,
		"ask0 share1 enter0 enter1":                           Illegal,
		"share0 refuse0 ask0 share1 enter0 enter1":            Illegal,
	})
	wantVerdicts(t, Fenced, map[string]Verdict{
		"ask0 enter0#i ask1 enter1#ii":                 Legal,
		"ask0 ask1 enter0#ii enter1#i":                 Legal,
		"ask0 enter0#ii ask1 enter1#i":                 Illegal,
		"ask0 ask1 enter0#i exit0 enter1#i":            Illegal,
		"ask0 ask2 enter0#iii enter2#i ask1 enter1#ii": Illegal,
		"ask0 ask1 enter0#ii refuse1 ask1 enter1#i":    Illegal,
	})
	wantVerdicts(t, Queue, map[string]Verdict{
		"ask0 arrive0 ask1 refuse0 enter1": Legal,
		"ask0 arrive0 ask1 enter1 refuse0": Illegal,
	})
}
