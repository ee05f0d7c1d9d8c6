package redislock

import (
	"context"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/turnstile-mc/turnstile/checker/locktest"
)

func TestExploreSetNX(t *testing.T) {
	logging.Disable()
	const lease = 10 * time.Second
	locktest.Violates(t, locktest.Options{Lease: lease}, "mutex", func(w *locktest.World) {
		server, m := startRedis(w, "192.0.2.1")
		server.OnRestart(m.FlushAll)
		for _, name := range []string{"ann", "bob"} {
			w.Client(name, func(ctx context.Context, client *locktest.Node) {
				db := redis.NewClient(&redis.Options{Addr: "192.0.2.1:6379", Dialer: client.Dial, DisableIdentity: true, MaxRetries: -1})
				defer db.Close()
				for ctx.Err() == nil && !db.SetNX(ctx, "job", name, lease).Val() {
					time.Sleep(lease / 4)
				}
				leave := client.Enter(locktest.Hold{})
				time.Sleep(lease / 2)
				leave()
			})
		}
	})
}
