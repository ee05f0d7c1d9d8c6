package clientgo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"

	"github.com/turnstile-mc/turnstile/checker/locktest"
)

// These are the times that Kubernetes' own controllers use.
const (
	lease         = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

var leases = schema.GroupResource{Resource: "leases"}

// A stored is the lease as the API server keeps it. Its version is 0 until it has been created.
type stored struct {
	record  resourcelock.LeaderElectionRecord
	version int
}

func (s stored) String() string {
	return fmt.Sprintf("holder %q, version %d", s.record.HolderIdentity, s.version)
}

// A leaseLock does what resourcelock.LeaseLock does: it writes only over the version that it saw last.
type leaseLock struct {
	name           string
	client, server *locktest.Node
	stored         *stored
	seen           int
	timeout        time.Duration // of each request, as in a rest.Config
}

func (l *leaseLock) call(ctx context.Context, label string, serve func() (stored, error)) (stored, error) {
	if l.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, l.timeout)
		defer cancel()
	}
	return locktest.Call(ctx, l.client, l.server, label, serve)
}

func (l *leaseLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	got, err := l.call(ctx, "get", func() (stored, error) {
		if l.stored.version == 0 {
			return stored{}, apierrors.NewNotFound(leases, "job")
		}
		return *l.stored, nil
	})
	if err != nil {
		return nil, nil, err
	}
	l.seen = got.version
	raw, err := json.Marshal(got.record)
	return &got.record, raw, err
}

func (l *leaseLock) write(ctx context.Context, record resourcelock.LeaderElectionRecord, over int) error {
	next := stored{record, over + 1}
	got, err := l.call(ctx, "write "+next.String(), func() (stored, error) {
		if l.stored.version != over {
			return stored{}, apierrors.NewConflict(leases, "job", errors.New("it has changed"))
		}
		*l.stored = next
		return next, nil
	})
	if err == nil {
		l.seen = got.version
	}
	return err
}

func (l *leaseLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, 0)
}

func (l *leaseLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.seen)
}

func (l *leaseLock) RecordEvent(string) {}
func (l *leaseLock) Identity() string   { return l.name }
func (l *leaseLock) Describe() string   { return "job" }

// candidates starts two, each of which leads for as long as client-go lets it.
func candidates(releaseOnCancel bool, timeout time.Duration) func(*locktest.World) {
	return func(w *locktest.World) {
		server, record := w.Server("api"), new(stored)
		for _, name := range []string{"ann", "bob"} {
			w.Client(name, func(ctx context.Context, client *locktest.Node) {
				leaderelection.RunOrDie(klog.NewContext(ctx, klog.Logger{}), leaderelection.LeaderElectionConfig{
					Lock:          &leaseLock{name: name, client: client, server: server, stored: record, timeout: timeout},
					LeaseDuration: lease, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
					ReleaseOnCancel: releaseOnCancel,
					Callbacks: leaderelection.LeaderCallbacks{
						OnStartedLeading: func(ctx context.Context) {
							leave := client.Enter(locktest.Hold{})
							<-ctx.Done()
							leave()
						},
						OnStoppedLeading: func() {},
					},
				})
			})
		}
	}
}

var options = locktest.Options{Lease: lease, Length: 3 * lease, Faults: []string{"partition"}, Deviations: 1, Random: -1}

// A leader that cannot renew tries to release before it cancels its worker's context. Cut off, it waits a second
// RenewDeadline for that, and its lease runs out meanwhile.
func TestExploreALeaderThatIsCutOff(t *testing.T) {
	t.Run("with ReleaseOnCancel", func(t *testing.T) {
		report := locktest.Violates(t, options, "mutex", candidates(true, renewDeadline))
		if !strings.Contains(report, "ann is cut off") {
			t.Error("the report does not blame the leader's partition")
		}
	})
	t.Run("without", func(t *testing.T) { locktest.Explore(t, options, candidates(false, renewDeadline)) })
}

// RenewDeadline does not bound the request that wins the lease. If nothing else does, a candidate starts to lead whenever
// the reply comes, which may be after its lease has run out.
func TestExploreACandidateWithNoTimeout(t *testing.T) {
	locktest.Violates(t, options, "mutex", candidates(false, 0))
}
