package locktest

import (
	"context"
	"math"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestTroubleIsNamed(t *testing.T) {
	inside := func(c *Node, hold Hold) {
		defer c.Enter(hold)()
		time.Sleep(time.Second)
	}
	for name, c := range map[string]struct {
		start func(*World)
		says  []string
	}{
		"no message":    {alone(func(_ context.Context, c, _ *Node) { inside(c, Hold{}) }), []string{"no message went through locktest"}},
		"no client":     {func(*World) {}, []string{"no message went through locktest"}},
		"nobody enters": {alone(func(ctx context.Context, c, db *Node) { ping(ctx, c, db) }), []string{"nobody ever entered", "db → ann #1  pong"}},
		"no time inside": {alone(func(ctx context.Context, c, db *Node) {
			ping(ctx, c, db)
			c.Enter(Hold{})()
		}), []string{"no hold lasted any virtual time"}},
		"no leave":            {alone(func(_ context.Context, c, _ *Node) { c.Enter(Hold{}) }), []string{"ann returned while it was inside"}},
		"a negative token":    {alone(func(_ context.Context, c, _ *Node) { inside(c, Hold{Token: -1}) }), []string{"the token -1"}},
		"a time from outside": {alone(func(_ context.Context, c, _ *Node) { inside(c, Hold{Asked: time.Unix(2e9, 0)}) }), []string{"not a past time of this run"}},
		"a panic": {alone(func(ctx context.Context, c, db *Node) {
			if !ping(ctx, c, db) {
				panic("no pong")
			}
		}), []string{"ann panicked: no pong", "trouble_test.go:", "ann>db#1=lose"}},
		"a panic at a server": {alone(func(ctx context.Context, c, db *Node) {
			_, _ = Call(ctx, c, db, "get", func() (int, error) { panic("no row") })
		}), []string{"the call get at db panicked: no row"}},
		"a Fatal": {alone(func(context.Context, *Node, *Node) { runtime.Goexit() }), []string{"ann stopped without returning", "trouble_test.go:"}},
		"a goroutine that never ends": {alone(func(context.Context, *Node, *Node) {
			go func() {
				for range time.Tick(time.Second) {
					runtime.Gosched()
				}
			}()
		}), []string{"a goroutine never ends", "created by", "trouble_test.go:"}},
		"a client that never returns": {alone(func(ctx context.Context, c, db *Node) {
			for {
				ping(ctx, c, db)
				time.Sleep(lease)
			}
		}), []string{"ann goes on for ever", "trouble_test.go:"}},
		"tries with no pause": {alone(func(ctx context.Context, c, db *Node) {
			for {
				ping(ctx, c, db)
			}
		}), []string{"over 20,000 messages by 0s", "sleep between tries"}},
		"a server in the start function": {func(w *World) { _, _ = w.Server("db").Listen().Accept() }, []string{"the start function has not returned"}},
		"an unknown address":             {alone(func(ctx context.Context, c, _ *Node) { _, _ = c.Dial(ctx, "tcp", "bd:1") }), []string{`"bd:1" names no node`}},
		"one name twice": {func(w *World) {
			w.Server("db")
			w.Server("db")
		}, []string{"two nodes are named db"}},
		"a name that a shell would read": {func(w *World) { w.Server("it's") }, []string{"cannot name a node"}},
	} {
		t.Run(name, func(t *testing.T) { mention(t, outcome(t, only(lose), c.start), c.says...) })
	}
	mention(t, outcome(t, judging(fencing, only(lose)), toy{}.start), "fencing was asked for")
	mention(t, outcome(t, only(restart), toy{}.start), "restarts were asked for")
}

func TestARunThatFailedIsBlamedBeforeOneBesideIt(t *testing.T) {
	beside, own := &run{failure: &failure{kind: marked}}, &run{failure: &failure{kind: panics}}
	if beside.outranks(own, true) || !own.outranks(beside, false) || own.outranks(own, false) {
		t.Error("the wrong run is blamed")
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, options := range map[string]Options{
		"the Lease is 10ns":  {Lease: 10},
		"the Length is 1s":   {Lease: lease, Length: time.Second},
		"the Budget is 30ns": {Lease: lease, Budget: 30},
		"may be negative":    {Lease: lease, Workers: -1},
		"partition":          {Lease: lease, Faults: []string{"partiton"}},
		"no-starvation":      {Lease: lease, Properties: []string{"no-starvation"}},
	} {
		_, err := options.resolve()
		if err == nil {
			t.Fatalf("%+v is accepted", options)
		}
		mention(t, err.Error(), want)
	}
}

// hurry makes the watchdog quick.
func hurry(t *testing.T, spin int) {
	every, blocked, spins := lookEvery, blockedLong, spinsLong
	t.Cleanup(func() { lookEvery, blockedLong, spinsLong = every, blocked, spins })
	lookEvery, blockedLong, spinsLong = 2*time.Millisecond, 3, spin
}

func TestWatchdogNamesWhatARunIsStuckOn(t *testing.T) {
	hurry(t, math.MaxInt)
	var mu sync.Mutex
	mu.Lock()
	defer mu.Unlock()
	mention(t, outcome(t, only(), alone(func(context.Context, *Node, *Node) { mu.Lock() })), "It waits for a mutex", "trouble_test.go:")
	outside := t.Context().Done()
	mention(t, outcome(t, only(), alone(func(context.Context, *Node, *Node) { <-outside })), "from outside the run", "trouble_test.go:")
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	mention(t, outcome(t, only(), alone(func(context.Context, *Node, *Node) { _, _ = socket.Accept() })), "a real socket", "trouble_test.go:")

	spinsLong = 10
	var stop atomic.Bool
	defer stop.Store(true)
	mention(t, outcome(t, only(), alone(func(context.Context, *Node, *Node) {
		for !stop.Load() {
			runtime.Gosched()
		}
	})), "goes on for ever, with no message", "trouble_test.go:")
}

// One goroutine waits for a mutex for many looks, while its holder works.
func TestWatchdogLeavesASlowRunAlone(t *testing.T) {
	hurry(t, math.MaxInt)
	var done atomic.Bool
	time.AfterFunc(50*time.Millisecond, func() { done.Store(true) })
	mention(t, outcome(t, only(lose), func(w *World) {
		var mu sync.Mutex
		mu.Lock()
		go func() {
			defer mu.Unlock()
			for !done.Load() {
				runtime.Gosched()
			}
		}()
		mu.Lock()
		defer mu.Unlock()
		toy{}.start(w)
	}), "none in all")
}
