package rowlock

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/turnstile-mc/turnstile/checker/locktest"
)

const lease = 10 * time.Second

type row struct {
	owner   string
	expires time.Time
}

// claim takes the row for so long, if it is free or the owner's. A length of 0 releases it.
func (r *row) claim(owner string, length time.Duration) bool {
	if r.owner != owner && time.Now().Before(r.expires) {
		return false
	}
	*r = row{owner, time.Now().Add(length)}
	return true
}

// A lock is correct, unless one of its mistakes is set.
type lock struct{ countsFromReply, releasesEarly bool }

// do runs a worker in a goroutine, and tells it to stop after an eighth of a lease. The worker must have stopped by the
// time that it is given.
func (l lock) do(ctx context.Context, claim func(time.Duration) bool, worker func(stop context.Context, by time.Time)) {
	began := time.Now()
	for !claim(lease) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(lease / 2):
		}
		began = time.Now()
	}
	if l.countsFromReply {
		began = time.Now()
	}
	stop, cancel := context.WithTimeout(ctx, lease/8)
	defer cancel()
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		worker(stop, began.Add(lease))
	}()
	<-stop.Done()
	if !l.releasesEarly {
		<-stopped
	}
	claim(0)
}

func (l lock) start(w *locktest.World) {
	db, r := w.Server("db"), new(row)
	for _, name := range []string{"ann", "bob"} {
		w.Client(name, func(ctx context.Context, client *locktest.Node) {
			claim := func(length time.Duration) bool {
				granted, _ := locktest.Call(ctx, client, db, "claim for "+length.String(), func() (bool, error) { return r.claim(name, length), nil })
				return granted
			}
			l.do(ctx, claim, func(stop context.Context, by time.Time) {
				const lastWrite = lease / 8
				stop, cancel := context.WithDeadline(stop, by.Add(-lastWrite))
				defer cancel()
				if stop.Err() == nil {
					leave := client.Enter(locktest.Hold{})
					<-stop.Done()
					time.Sleep(lastWrite)
					leave()
				}
			})
		})
	}
}

var options = locktest.Options{Lease: lease}

func TestExploreARow(t *testing.T) {
	t.Run("counted from the reply", func(t *testing.T) {
		if report := locktest.Violates(t, options, "mutex", lock{countsFromReply: true}.start); !strings.Contains(report, "with 1 deviation") {
			t.Error("one deviation is enough")
		}
	})
	t.Run("released before its worker has stopped", func(t *testing.T) {
		if report := locktest.Violates(t, options, "mutex", lock{releasesEarly: true}.start); !strings.Contains(report, "overtaken") {
			t.Error("it is enough that the release overtakes a claim")
		}
	})
	t.Run("neither", func(t *testing.T) { locktest.Explore(t, options, lock{}.start) })
}
