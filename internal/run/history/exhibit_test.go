package history_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/turnstile-mc/turnstile/internal/run/history"
	"github.com/turnstile-mc/turnstile/internal/show/tell"
)

func TestALongHistoryIsCutDownToRequestsThatKeepItsVerdict(t *testing.T) {
	const turn = "ask0 ask1 enter0 exit0 enter1 exit1 "
	for text, want := range map[string]string{
		strings.Repeat(turn, 100):                                         "the history fits a lock (40 of its 200 requests are shown)",
		strings.Repeat(turn, 100) + "ask0 ask1 enter0 enter1":             "the history does not fit a lock (40 of its 202 requests are shown)",
		"ask0 ask1 enter0 enter1 exit0 exit1 " + strings.Repeat(turn, 30): "the history does not fit a lock</h1>",
	} {
		var page strings.Builder
		if err := tell.PorcupinePage(&page, history.Lock.Exhibit(history.Parse(text), time.Minute), ""); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(page.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestThePageSaysWhyAHistoryIsIllegal(t *testing.T) {
	for _, c := range []struct {
		model   history.Model
		history string
		want    []string
	}{
		{history.Lock, "ask0 ask1 enter0 enter1", []string{"held by node 0”", "does not allow “node 1 acquires” (request 1 of node 1, steps 2 to 4)"}},
		{history.Queue, "ask0 arrive0 ask1 enter1", []string{"“head first: request 1 of node 0 and request 1 of node 1”", "does not allow “node 1 enters”"}},
	} {
		var page strings.Builder
		if err := tell.PorcupinePage(&page, c.model.Exhibit(history.Parse(c.history), time.Minute), ""); err != nil {
			t.Fatal(err)
		}
		for _, want := range append(c.want, "each bar is one operation") {
			if !strings.Contains(page.String(), want) {
				t.Errorf("the page of %q lacks %q", c.history, want)
			}
		}
	}
}

func TestThePageGivesTheVerdictAndKeepsItsTitleAsText(t *testing.T) {
	const title = "</script><b>令牌"
	for i, c := range []struct {
		model  history.Model
		events []history.ClientEvent
		want   string
	}{
		{history.Lock, nil, "the history fits a lock"},
		{history.Lock, history.Parse("ask0 ask1 ask2 enter0 enter1"), "the history does not fit a lock"},
		{history.Queue, history.Parse("ask0 arrive0 enter0 exit0 ask1"), "the history fits a queue"},
		{history.Queue, history.Crowd(), "the history does not fit a queue (2 of its 31 requests are shown)"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			var page strings.Builder
			if err := tell.PorcupinePage(&page, c.model.Exhibit(c.events, time.Minute), title); err != nil {
				t.Fatal(err)
			}
			if text := page.String(); !strings.Contains(text, c.want) || !strings.Contains(text, "令牌") || strings.Contains(text, title) {
				t.Errorf("the page lacks %q or its title, or has the title unescaped", c.want)
			}
		})
	}
}
