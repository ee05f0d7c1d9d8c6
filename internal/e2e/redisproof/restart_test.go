package redisproof

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-redsync/redsync/v4"
	redsyncredis "github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/redigo"
	"github.com/gomodule/redigo/redis"
)

const (
	servers = 3
	// The schedule takes milliseconds, but it must end within the expiry even on a loaded machine.
	expiry   = 10 * time.Second
	patience = time.Minute
)

func TestTheRestartCounterexampleOnRealRedis(t *testing.T) {
	if _, err := exec.LookPath("redis-server"); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal("CI needs redis-server on PATH")
		}
		t.Skip("redis-server is not on PATH")
	}
	folder := t.TempDir()
	if output, err := exec.Command("go", "build", "-C", "../../..", "-o", folder, "./cmd/explore").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	explore := command(filepath.Join(folder, "explore"))
	var found struct{ Properties [1]struct{ Trace string } }
	must(t, json.Unmarshal(explore.run(t, 1, "check", "redlock", "--nodes", "5", "--restart", "1", "--property", "mutex", "--json"), &found))
	trace := filepath.Join(folder, found.Properties[0].Trace)

	t.Run("a server that restarts at once lets two clients in", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t, 0)
		w.follow(explore.steps(t, trace, "redlock"))
		w.finish()
		report := string(explore.run(t, 1, append([]string{"audit"}, w.logs...)...))
		t.Log("\n" + report)
		if !regexp.MustCompile(`Client "\d" and client "\d" hold the lock at once`).MatchString(report) {
			t.Error("the audit does not name the two holders")
		}
	})
	t.Run("a server that stays down for the expiry does not", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t, expiry)
		w.follow(explore.steps(t, trace, "redlock-delayed"))
		w.finish()
		report := string(explore.run(t, 0, append([]string{"audit"}, w.logs...)...))
		t.Log("\n" + report)
		if !strings.Contains(report, "none seen in these 2 entries") {
			t.Error("both clients must get the lock, one after the other")
		}
	})
}

// A command is the path of explore. It runs in its own folder.
type command string

func (c command) run(t *testing.T, status int, args ...string) []byte {
	t.Helper()
	process := exec.CommandContext(t.Context(), string(c), args...)
	process.Dir = filepath.Dir(string(c))
	var complaints strings.Builder
	process.Stderr = &complaints
	output, err := process.Output()
	if process.ProcessState.ExitCode() != status {
		t.Fatalf("explore %v: %v, want status %d\n%s%s", args, err, status, output, &complaints)
	}
	return output
}

// A step is one of a trace, with the story of what a model does in it.
type step struct {
	Kind             string
	Node, From, Send int
	story            string
}

func (c command) steps(t *testing.T, path, algorithm string) []step {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	var trace struct{ Steps []step }
	must(t, json.Unmarshal(content, &trace))
	story := string(c.run(t, 0, "show", path, "--algorithm", algorithm))
	for i := range trace.Steps {
		line := regexp.MustCompile(fmt.Sprintf(`(?m)^ *%d  (.+)$`, i+1)).FindStringSubmatch(story)
		if line == nil {
			t.Fatalf("%s does not take step %d:\n%s", algorithm, i+1, story)
		}
		trace.Steps[i].story = line[1]
	}
	return trace.Steps
}

// A world is the real servers and clients, numbered as the nodes of the model are.
type world struct {
	*testing.T
	delay   time.Duration // for which a server stays down
	servers [servers]server
	clients map[int]*client
	logs    []string
	healed  chan struct{}
	down    map[*server]time.Time // each server that is down, and when it may start again
}

type client struct {
	links    [servers]*link
	received [servers][]*exchange // those whose command has reached the server, in order
	lock     *redsync.Mutex
	log      *slog.Logger
	outcome  chan error // of the request that is open
	waits    bool
	inside   bool
}

func newWorld(t *testing.T, delay time.Duration) *world {
	w := &world{T: t, delay: delay, clients: map[int]*client{}, healed: make(chan struct{}), down: map[*server]time.Time{}}
	for i := range w.servers {
		w.servers[i].start(t)
	}
	for _, node := range []int{servers, servers + 1} {
		file, err := os.Create(filepath.Join(t.TempDir(), fmt.Sprintf("client-%d.log", node)))
		must(t, err)
		t.Cleanup(func() { file.Close() })
		c := &client{log: slog.New(slog.NewJSONHandler(file, nil)).With("client", node), outcome: make(chan error, 1)}
		var pools []redsyncredis.Pool
		for i := range c.links {
			l := &link{server: &w.servers[i], healed: w.healed, opened: make(chan *exchange, 1)}
			dial := func() (redis.Conn, error) { return redis.Dial("tcp", "127.0.0.1:0", redis.DialNetDial(l.dial)) }
			c.links[i], pools = l, append(pools, redigo.NewPool(&redis.Pool{Dial: dial}))
		}
		// With FailFast, redsync takes the lock as soon as it has a majority, as the model does.
		c.lock = redsync.New(pools...).NewMutex("lock", redsync.WithExpiry(expiry), redsync.WithFailFast(true))
		w.clients[node], w.logs = c, append(w.logs, file.Name())
	}
	return w
}

// follow takes each step for real, and fails the test wherever the real system answers otherwise than the model.
func (w *world) follow(steps []step) {
	for i, s := range steps {
		w.Logf("%2d  %s", i+1, s.story)
		switch {
		case s.Kind == "request":
			w.clients[s.Node].request()
		case s.Kind == "restart" && s.Node < servers:
			w.restart(&w.servers[s.Node])
		case s.Kind == "deliver" && s.Node < servers:
			c := w.clients[s.From]
			e := await(w.T, c.links[s.Node].opened)
			c.received[s.Node] = append(c.received[s.Node], e)
			close(e.command)
			reply := await(w.T, e.answered)
			w.Logf("      Redis: %s", cmp.Or(reply, "down"))
			if (reply == "+OK") != strings.Contains(s.story, "sends GRANT") {
				w.Fatal("the server does not answer as the model does")
			}
		case s.Kind == "deliver":
			c := w.clients[s.Node]
			close(c.received[s.From][s.Send-1].reply)
			if strings.Contains(s.story, "ENTERS") {
				must(w.T, c.conclude(await(w.T, c.outcome)))
			}
		default:
			w.Fatal("this step has no counterpart here")
		}
		for node, c := range w.clients {
			if len(c.outcome) > 0 {
				w.Fatalf("the request of client %d has ended, but not in the model: %v", node, <-c.outcome)
			}
		}
	}
}

func (w *world) restart(s *server) {
	s.stop()
	if w.delay == 0 {
		s.start(w.T)
	} else {
		w.down[s] = time.Now().Add(w.delay)
	}
}

// finish lets the network heal. A client that has not had the lock tries until it has. Meanwhile each holder stays inside for
// as long as its lock is valid, to give that client every chance of getting in too soon.
func (w *world) finish() {
	close(w.healed)
	var trying, holding sync.WaitGroup
	done := make(chan struct{})
	for _, c := range w.clients {
		trying.Add(1)
		holding.Go(func() {
			for deadline := time.Now().Add(patience); !c.inside && time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
				if !c.waits {
					c.request()
				}
				_ = c.conclude(<-c.outcome) // A refusal is in the log.
			}
			trying.Done()
			select {
			case <-done:
			case <-time.After(time.Until(c.lock.Until())):
			}
			c.leave()
		})
	}
	for s, due := range w.down {
		time.Sleep(time.Until(due))
		s.start(w.T)
	}
	trying.Wait()
	close(done)
	holding.Wait()
}

func (c *client) request() {
	c.waits = true
	c.log.Info("lock", "event", "request")
	go func() { c.outcome <- c.lock.TryLock() }()
}

func (c *client) conclude(outcome error) error {
	c.waits, c.inside = false, outcome == nil
	c.log.Info("lock", "event", map[bool]string{true: "enter", false: "refuse"}[c.inside])
	return outcome
}

// leave never claims the lock for longer than redsync says it is valid, so a slow machine cannot make a false violation.
func (c *client) leave() {
	record, event := slog.NewRecord(time.Now(), slog.LevelInfo, "lock", 0), "exit"
	if until := c.lock.Until(); record.Time.After(until) {
		record.Time, event = until, "revoke"
	}
	record.Add("event", event)
	_ = c.log.Handler().Handle(context.Background(), record) // The audit notices a missing line.
	if event == "exit" {
		_, _ = c.lock.Unlock() // It fails for a client whose majority a restart has taken away.
	}
}

func await[T any](t *testing.T, channel <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-channel:
	case <-time.After(patience):
		t.Fatal("the real system does not take the step that the model takes")
	}
	return value
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
