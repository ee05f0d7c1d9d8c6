package history

import (
	"strings"
	"testing"
	"time"
)

func TestALongHistoryIsCutDownToRequestsThatKeepItsVerdict(t *testing.T) {
	const turn = "ask0 ask1 enter0 exit0 enter1 exit1 "
	for text, want := range map[string]string{
		strings.Repeat(turn, 100):                                         "the history fits a lock (40 of its 200 requests are shown)",
		strings.Repeat(turn, 100) + "ask0 ask1 enter0 enter1":             "the history does not fit a lock (40 of its 202 requests are shown)",
		"ask0 ask1 enter0 enter1 exit0 exit1 " + strings.Repeat(turn, 30): "the history does not fit a lock</h1>",
	} {
		var page strings.Builder
		if err := Lock.Page(&page, parse(text), "", time.Minute); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(page.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestThePageSaysWhyAHistoryIsIllegal(t *testing.T) {
	for _, c := range []struct {
		model   Model
		history string
		want    []string
	}{
		{Lock, "ask0 ask1 enter0 enter1", []string{"held by node 0”", "does not allow “node 1 acquires” (request 1 of node 1, steps 2 to 4)"}},
		{Queue, "ask0 arrive0 ask1 enter1", []string{"“head first: request 1 of node 0 and request 1 of node 1”", "does not allow “node 1 enters”"}},
	} {
		var page strings.Builder
		if err := c.model.Page(&page, parse(c.history), "", time.Minute); err != nil {
			t.Fatal(err)
		}
		for _, want := range append(c.want, "each bar is one operation") {
			if !strings.Contains(page.String(), want) {
				t.Errorf("the page of %q lacks %q", c.history, want)
			}
		}
	}
}
