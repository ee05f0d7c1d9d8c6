package locktest

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"
)

const lease = 10 * time.Second

// A row is a lease in a database.
type row struct {
	owner   string
	expires time.Time
	token   int64
}

// A toy is a lock on a row. The zero toy is correct, and each field is a mistake or a variation.
type toy struct {
	countsFromReply bool
	releasesEarly   bool // before its worker has stopped
	releasesAnyone  bool // whoever the owner is
	trustsErrors    bool // it takes a failed call for a grant
	ignoresLease    bool // it works for a whole lease, however late the grant came
	neverExpires    bool
	givesUp         bool
	forgetsOwner    bool
	forgetsToken    bool
	fenced          bool
	clients         []string
}

func (k toy) start(w *World) {
	r, db := new(row), w.Server("db")
	if k.forgetsOwner || k.forgetsToken {
		db.OnRestart(func() {
			if k.forgetsOwner {
				r.owner = ""
			} else {
				r.token = 0
			}
		})
	}
	if k.clients == nil {
		k.clients = []string{"ann", "bob"}
	}
	for _, name := range k.clients {
		w.Client(name, func(ctx context.Context, c *Node) {
			for ctx.Err() == nil && !k.try(ctx, c, db, r) && !k.givesUp {
				time.Sleep(lease / 2)
			}
		})
	}
}

func (k toy) try(ctx context.Context, c, db *Node, r *row) bool {
	asked := time.Now()
	token, err := Call(ctx, c, db, "claim", func() (int64, error) {
		if r.owner != "" && (k.neverExpires || time.Now().Before(r.expires)) {
			return 0, nil
		}
		r.owner, r.expires = c.name, time.Now().Add(lease)
		r.token++
		return r.token, nil
	})
	until := asked.Add(lease)
	if k.countsFromReply || k.ignoresLease {
		until = time.Now().Add(lease)
	}
	granted := token > 0 || err != nil && ctx.Err() == nil && k.trustsErrors
	if !granted || !time.Now().Before(until) {
		return false
	}
	hold := Hold{Asked: asked}
	if k.fenced {
		hold.Token = token
	}
	leave := c.Enter(hold)
	time.Sleep(min(lease/4, time.Until(until)))
	if k.releasesEarly {
		time.AfterFunc(min(lease/8, time.Until(until)), leave)
	} else {
		leave()
	}
	_, _ = Call(ctx, c, db, "release", func() (bool, error) {
		mine := r.owner == c.name || k.releasesAnyone
		if mine {
			r.owner = ""
		}
		return mine, nil
	})
	return true
}

// outcome gives what Explore would report, or its summary.
func outcome(t *testing.T, options Options, start func(*World)) string {
	t.Helper()
	if options.Lease == 0 {
		options.Lease = lease
	}
	s := mustSearch(t, options, start)
	if failed := s.explore(); failed != nil {
		return s.report(failed) + s.command(failed)
	}
	return s.summary()
}

func mention(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("there is no %q in:\n%s", part, text)
			return
		}
	}
}

func only(faults ...string) Options {
	return Options{Lease: lease, Faults: faults, Deviations: 1, Random: -1}
}

func judging(property string, options Options) Options {
	options.Properties = []string{property}
	return options
}

func TestAReportTellsWhatHappened(t *testing.T) {
	t.Run("it's (odd)", func(t *testing.T) {
		mention(t, Violates(t, Options{Lease: lease}, "Mutex", toy{releasesEarly: true}.start),
			"with 1 deviation", "ann and bob are inside at once, for 1.25s", "bob is inside from 2.5s to 6.25s",
			"0s ! delayed until it is overtaken, or by 10s: bob → db #1  claim", "2.5s   bob → db #1  claim  (2.5s late)",
			`LOCKTEST_SCHEDULE='bob>db#1=delay+10s,overtaken' go test -v -run '^TestAReportTellsWhatHappened$/^it\x27s_\(odd\)$'`)
	})
	Explore(t, only(), toy{fenced: true}.start)
}

func TestAPictureShowsTheHoldsAndTheDeviations(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	s := mustSearch(t, only(lose), toy{trustsErrors: true}.start)
	svg, err := os.ReadFile(strings.TrimPrefix(s.picture(s.explore()), "\npicture: "))
	if err != nil {
		t.Fatal(err)
	}
	mention(t, string(svg), "ann enters", "bob leaves", "lost, as its")
}

func TestEachFaultFindsItsMistake(t *testing.T) {
	three := []string{"ann", "bob", "cy"}
	for _, c := range []struct {
		name          string
		lock          toy
		property      string
		finds, misses string
		says          string
	}{
		{"a late reply", toy{countsFromReply: true}, mutex, delay, crash, "delayed by 9.5s: db → ann #1"},
		{"an error as a grant", toy{trustsErrors: true}, mutex, lose, delay, "lost, as its connection breaks"},
		{"a grant that waits out a partition", toy{countsFromReply: true, clients: append(three, "di")}, mutex, partition, lose, "is cut off for 15s"},
		{"an owner in memory", toy{forgetsOwner: true}, mutex, restart, delay, "db restarts"},
		{"a counter in memory", toy{forgetsToken: true, fenced: true}, fencing, restart, delay, "token 1"},
		{"a holder that dies", toy{neverExpires: true}, availability, crash, "", "bob still cannot get the lock at 1m40s"},
	} {
		t.Run(c.name, func(t *testing.T) {
			mention(t, outcome(t, judging(c.property, only(c.finds)), c.lock.start), c.property+" is violated", c.says)
			if c.misses != "" {
				mention(t, outcome(t, judging(c.property, only(c.misses)), c.lock.start), c.property+": none in all")
			}
		})
	}
}

func TestADelayCanEndWithinTheNextHold(t *testing.T) {
	t.Setenv(scheduleVariable, "db>ann#1=delay+20s,entry")
	mention(t, outcome(t, only(), toy{ignoresLease: true}.start), "delayed until somebody enters", "ann is inside from 10s")
}

func TestTokensKeepWhatALeaseDoesNot(t *testing.T) {
	lock := toy{ignoresLease: true, fenced: true}
	mention(t, outcome(t, only(), lock.start), "mutex is violated")
	mention(t, outcome(t, judging(fencing, only()), lock.start), "fencing: none in all")
}

func TestTokensMustRiseUnlessTheTryBeganEarlier(t *testing.T) {
	for want, early := range map[string]bool{"with the token 1, after": false, "none in all": true} {
		mention(t, outcome(t, judging(fencing, only(lose)), func(w *World) {
			together(Hold{Token: 2})(w)
			w.Client("late", func(_ context.Context, c *Node) {
				hold := Hold{Token: 1}
				if early {
					hold.Asked = time.Now()
				}
				time.Sleep(lease)
				c.Enter(hold)()
			})
		}), want)
	}
}

func TestAvailability(t *testing.T) {
	options := judging(availability, only())
	mention(t, outcome(t, options, toy{}.start), "availability: none in all")
	mention(t, outcome(t, options, toy{givesUp: true}.start), "bob returned without ever entering")
	mention(t, outcome(t, only(), toy{neverExpires: true}.start), "mutex: none in all", "Clients were still at work", "No server has OnRestart")

	leader := func(w *World) {
		db := w.Server("db")
		w.Client("ann", func(ctx context.Context, c *Node) {
			defer c.Enter(Hold{})()
			<-ctx.Done()
		})
		w.Client("bob", func(ctx context.Context, c *Node) {
			ping(ctx, c, db)
			<-ctx.Done()
		})
	}
	mention(t, outcome(t, options, leader), "availability: none in all", "No run let bob in")
}

func ping(ctx context.Context, from, to *Node) bool {
	_, err := Call(ctx, from, to, "ping", func() (string, error) { return "pong", nil })
	return err == nil
}

// together has a client for each hold, and all of them inside at once.
func together(holds ...Hold) func(*World) {
	return func(w *World) {
		db := w.Server("db")
		for i, hold := range holds {
			w.Client(string(rune('a'+i)), func(ctx context.Context, c *Node) {
				leave := c.Enter(hold)
				time.Sleep(time.Second)
				leave()
				ping(ctx, c, db)
			})
		}
	}
}

func TestWhoMayBeInsideTogether(t *testing.T) {
	const allowed, refused = "mutex: none in all", "mutex is violated in the plain run"
	shared := Hold{Shared: true}
	for name, c := range map[string]struct {
		capacity int
		holds    []Hold
		want     string
	}{
		"two":                   {0, []Hold{{}, {}}, refused},
		"two locks":             {0, []Hold{{Lock: "x"}, {Lock: "y"}}, allowed},
		"a lock with no name":   {0, []Hold{{}, {Lock: "y"}, {}}, refused},
		"readers":               {0, []Hold{shared, shared, shared}, allowed},
		"a reader and a writer": {0, []Hold{shared, {}}, refused},
		"within a capacity":     {2, []Hold{{}, {}}, allowed},
		"past a capacity":       {2, []Hold{{}, {}, {}}, refused},
	} {
		t.Run(name, func(t *testing.T) {
			options := only(lose)
			options.Capacity = c.capacity
			mention(t, outcome(t, options, together(c.holds...)), c.want)
		})
	}
}

func TestTwoGoroutinesOfOneClientOverlap(t *testing.T) {
	mention(t, outcome(t, only(), alone(func(_ context.Context, c, _ *Node) {
		defer c.Enter(Hold{})()
		time.Sleep(time.Second)
		defer c.Enter(Hold{})()
		time.Sleep(time.Second)
	})), "mutex is violated", "ann is inside from 1s to 2s")
}

// alone has one client and one server.
func alone(rest func(ctx context.Context, c, db *Node)) func(*World) {
	return func(w *World) {
		db := w.Server("db")
		w.Client("ann", func(ctx context.Context, c *Node) { rest(ctx, c, db) })
	}
}
