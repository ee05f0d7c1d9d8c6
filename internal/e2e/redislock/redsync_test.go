package redislock

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-redsync/redsync/v4"
	pools "github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"

	"github.com/turnstile-mc/turnstile/checker/locktest"
)

const lease = 8 * time.Second

func connect(client *locktest.Node, server string) *redis.Client {
	return redis.NewClient(&redis.Options{
		Addr:        "192.0.2.1:6379", // It is never dialled. If it were a name, go-redis would look it up.
		Dialer:      func(ctx context.Context, _, _ string) (net.Conn, error) { return client.Dial(ctx, "tcp", server) },
		ReadTimeout: time.Second,
		Protocol:    2, DisableIdentity: true, MaxRetries: -1, // fewer messages, and no random backoff
	})
}

// A system is some clients of redsync, on some servers.
type system struct {
	servers int
	// rounds says how often each client takes the lock.
	rounds []int
	// tries is the number of tries in each call of Lock. They all use one random value.
	tries int
	// downtime is how long a server stays down, once it has forgotten its keys.
	downtime time.Duration
}

func (s system) start(w *locktest.World) {
	var names []string
	for i := range s.servers {
		names = append(names, fmt.Sprintf("redis%d", i+1))
		server, m := startRedis(w, names[i])
		server.OnRestart(func() {
			m.FlushAll()
			time.Sleep(s.downtime)
		})
	}
	for i, name := range []string{"ann", "bob"} {
		w.Client(name, func(ctx context.Context, client *locktest.Node) {
			var all []pools.Pool
			for _, server := range names {
				connection := connect(client, server)
				defer connection.Close()
				all = append(all, goredis.NewPool(connection))
			}
			// Each client has a pause of its own between tries, in place of redsync's random one.
			pause := lease/4 + time.Duration(i)*time.Millisecond
			lock := redsync.New(all...).NewMutex("job", redsync.WithExpiry(lease), redsync.WithTries(s.tries), redsync.WithRetryDelay(pause))
			for range s.rounds[i] {
				work(ctx, client, lock, pause)
			}
		})
	}
}

// work takes the lock, and holds it for a little less than half a lease, or for as long as redsync says that it is valid.
func work(ctx context.Context, client *locktest.Node, lock *redsync.Mutex, pause time.Duration) {
	for lock.LockContext(ctx) != nil {
		if ctx.Err() != nil {
			return
		}
		time.Sleep(pause)
	}
	leave := client.Enter(locktest.Hold{})
	time.Sleep(min(3*time.Second, time.Until(lock.Until())))
	leave()
	_, _ = lock.UnlockContext(ctx) // If this fails, the key expires.
	time.Sleep(pause)
}

func mustMention(t *testing.T, report string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(report, part) {
			t.Errorf("the report lacks %q", part)
		}
	}
}

// A try that fails releases what it may have got. If that release is late, it deletes the key of the next try, which has
// the same value.
func TestExploreTheLateReleaseOfAFailedTry(t *testing.T) {
	options := locktest.Options{Lease: lease, Faults: []string{"delay"}, Deviations: 1, Random: -1}
	t.Run("many tries in a call", func(t *testing.T) {
		report := locktest.Violates(t, options, "mutex", system{servers: 1, rounds: []int{2, 1}, tries: 32}.start)
		mustMention(t, report, "with 1 deviation", "eval", "late)")
	})
	t.Run("one try in a call", func(t *testing.T) {
		locktest.Explore(t, options, system{servers: 1, rounds: []int{2, 1}, tries: 1}.start)
	})
}

func TestExploreARestartAmongThreeServers(t *testing.T) {
	options := locktest.Options{Lease: lease, Faults: []string{"delay", "restart"}, Random: -1, Budget: 5 * time.Minute} // for a busy machine
	var report string
	t.Run("it comes back at once", func(t *testing.T) {
		report = locktest.Violates(t, options, "mutex", system{servers: 3, rounds: []int{1, 1}, tries: 1}.start)
		mustMention(t, report, "restarts")
	})
	t.Run("it stays down for a lease", func(t *testing.T) {
		patient := system{servers: 3, rounds: []int{1, 1}, tries: 1, downtime: lease}
		// All the schedules with two deviations would take minutes, so take those with one, and the one that failed above.
		options.Deviations = 1
		locktest.Explore(t, options, patient.start)
		if failed := regexp.MustCompile(`LOCKTEST_SCHEDULE='(.*?)'`).FindStringSubmatch(report); failed != nil {
			t.Setenv("LOCKTEST_SCHEDULE", failed[1])
			locktest.Explore(t, options, patient.start)
		}
	})
}
