package play

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
	"github.com/turnstile-mc/turnstile/internal/show/story"
	"github.com/turnstile-mc/turnstile/internal/testkit/toy"
	"github.com/turnstile-mc/turnstile/schedules"
)

// serve serves a game until the test ends, and returns its address.
func serve(t *testing.T, g *Game) string {
	t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	listener, err := Listen(ctx, 0)
	must(t, err)
	done := make(chan error)
	go func() { done <- g.Serve(ctx, listener) }()
	t.Cleanup(func() {
		stop()
		must(t, <-done)
	})
	return "http://" + listener.Addr().String() + "/"
}

func sample(t *testing.T, name string) *Game {
	t.Helper()
	trace, err := tracefile.Read("../../../../testdata/traces/" + name + ".json")
	must(t, err)
	return newGame(t, toy.BuiltIn(t, trace.Algorithm), trace)
}

// ask makes a request, which is a POST if it has a body. The headers come in pairs of name and value.
func ask(t *testing.T, address, body string, headers ...string) (status int, answer string) {
	t.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	must(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(content)
}

func runOf(t *testing.T, steps []scope.Step) string {
	t.Helper()
	body, err := json.Marshal(map[string]any{"steps": steps})
	must(t, err)
	return string(body)
}

func TestOnlyTheServersOwnPageIsAnswered(t *testing.T) {
	address := serve(t, sample(t, "lamport-mutex"))
	origin := strings.TrimSuffix(address, "/")
	port, onLoopback := strings.CutPrefix(origin, "http://127.0.0.1")
	toy.WantEqual(t, "on the loopback address", true, onLoopback)
	for _, c := range []struct {
		want    int
		headers []string
	}{
		{200, nil},
		{200, []string{"Origin", origin}},
		{200, []string{"Host", "localhost" + port, "Origin", "http://localhost" + port}},
		{403, []string{"Host", "site.test" + port}},
		{403, []string{"Host", "localhost.site.test" + port}},
		{403, []string{"Host", "site.test" + port, "Origin", "http://site.test" + port}},
		{403, []string{"Origin", "http://site.test"}},
		{403, []string{"Origin", "http://127.0.0.1"}},
		{403, []string{"Origin", "null"}},
	} {
		for path, body := range map[string]string{"": "", "choices": "{}"} {
			if got, _ := ask(t, address+path, body, c.headers...); got != c.want {
				t.Errorf("/%s with %q has status %d, want %d", path, c.headers, got, c.want)
			}
		}
	}
}

func TestABadRequestIsRefusedWithItsCause(t *testing.T) {
	address := serve(t, sample(t, "lamport-mutex"))
	for _, c := range []struct{ path, body, want string }{
		{"view", `{"game": "central; 2 nodes"}`, "it now plays another game (lamport; 2 nodes"},
		{"view", `{"path": "run.json"}`, "path"},
		{"view", `[`, "the request is not a run"},
		{"view", `{"steps": [{"kind": "exit", "node": 0}]}`, "step 1 (exit at node 0) is not possible"},
		{"view", `{"steps": [{"kind": "request", "node": 7}]}`, "names a node outside"},
		{"view", runOf(t, make([]scope.Step, MostSteps+1)), "at most 2,000 steps"},
		{"view", strings.Repeat(" ", mostBodyBytes+1), "larger than 1 MiB"},
		{"hints", `{"property": "mutx"}`, `did you mean "mutex"`},
		{"server.go", "", "not found"},
	} {
		status, answer := ask(t, address+c.path, c.body)
		toy.WantEqual(t, c.want+" is the client's error", 4, status/100)
		toy.WantText(t, answer, c.want)
	}
}

func TestASavedRunReplaysToTheSameViolation(t *testing.T) {
	for _, name := range []string{
		"lamport-mutex", "lamport-deadlock", "election-starvation", "singhal-fifo-fairness",
		"format-3/availability", "format-3/handover", "format-3/loses-sent", "format-3/parameters", "format-3/partition",
	} {
		g := sample(t, name)
		_, answer := ask(t, serve(t, g)+"view", runOf(t, g.opening.Steps))
		var view struct{ File download }
		must(t, json.Unmarshal([]byte(answer), &view))
		var trace schedules.Trace
		must(t, json.Unmarshal([]byte(view.File.Content), &trace))
		toy.WantEqual(t, "property", g.opening.Property, trace.Property)
		toy.WantEqual(t, "loop", g.opening.LoopStart, trace.LoopStart)
		toy.WantEqual(t, "outcome", schedules.Reproduced, toy.Replay(t, toy.BuiltIn(t, trace.Algorithm), trace).Outcome)
	}
}

func TestARunGoesOnPastAViolation(t *testing.T) {
	g := sample(t, "lamport-mutex")
	g.opening.Steps = append(g.opening.Steps, scope.Step{Kind: scope.Exit})
	told, _ := g.ending(t)
	toy.WantEqual(t, "headline", "Step 6 broke mutex, and the run goes on.", told.Headline)
	toy.WantText(t, told.Steps[5].Remark, "breaks mutex")
}

func TestOneStepAfterADeadlockNothingStaleIsSaid(t *testing.T) {
	trace := sample(t, "lamport-deadlock").opening
	trace.Scope.PerNode = []int{2, 1}
	trace.Property = ""
	trace.Steps = append(trace.Steps, scope.Step{Kind: scope.Request, Node: 1})
	g := newGame(t, toy.BuiltIn(t, "lamport"), trace)
	told, saved := g.ending(t)
	toy.WantEqual(t, "headline", "Step 8 broke no-deadlock, and the run goes on.", told.Headline)
	toy.WantEqual(t, "it speaks of what is in flight", false, strings.Contains(strings.Join(told.Why, " "), "in flight"))
	toy.WantEqual(t, "property", "no-deadlock", saved.Property)
	replayed, err := replay.Play(t.Context(), g.origin.System.Definition, saved)
	must(t, err)
	toy.WantEqual(t, "outcome", replay.Reproduced, replayed.Outcome)
}

// ending tells the run with which the game opens.
func (g *Game) ending(t *testing.T) (*story.Story, tracefile.Trace) {
	t.Helper()
	p, err := g.take(t.Context(), g.opening.Steps)
	must(t, err)
	told, trace, err := g.tell(t.Context(), p)
	must(t, err)
	return told, trace
}

func TestACleanRunIsNotNamedAfterItsCost(t *testing.T) {
	_, saved := newGame(t, toy.BuiltIn(t, "lamport"), tracefile.Trace{Scope: scope.Scope{Nodes: 2}, Steps: []scope.Step{{Kind: scope.Request}}}).ending(t)
	toy.WantEqual(t, "name", "lamport-run-2x1-fifo", saved.Name())
}

func TestATraceThatDivergesOpensWithWhatTheAlgorithmTakes(t *testing.T) {
	g := newGame(t, toy.BuiltIn(t, "ricart-agrawala"), sample(t, "lamport-mutex").opening)
	toy.WantError(t, g.Dropped, "is not possible")
	if taken := len(g.opening.Steps); taken == 0 || taken >= 6 {
		t.Errorf("the page opens with %d of 6 steps", taken)
	}
}
