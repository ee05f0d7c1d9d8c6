package limit

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/turnstile-mc/turnstile/checker"
)

func TestJobsShareTheTimeout(t *testing.T) {
	for name, c := range map[string]struct {
		needs, got []time.Duration // in seconds, of 12
		stopped    string
	}{
		"the first cannot use it all":     {[]time.Duration{99, 99, 99}, []time.Duration{4, 4, 4}, timedOut},
		"time left over goes to the rest": {[]time.Duration{2, 99, 99}, []time.Duration{2, 5, 5}, timedOut},
		"a long job is run again":         {[]time.Duration{5, 1, 1}, []time.Duration{5, 1, 1}, ""},
		"but never with less time":        {[]time.Duration{99, 3, 3}, []time.Duration{4, 3, 3}, timedOut},
	} {
		synctest.Test(t, func(t *testing.T) {
			got := make([]time.Duration, len(c.needs))
			var jobs []Job
			for i, need := range c.needs {
				jobs = append(jobs, func(ctx context.Context) error {
					start := time.Now()
					select {
					case <-ctx.Done():
					case <-time.After(need * time.Second):
					}
					got[i] = time.Since(start) / time.Second
					return nil
				})
			}
			stopped, err := Share(t.Context(), checker.Limits{Workers: 1, Timeout: 12 * time.Second}, jobs, nil)
			if diff := cmp.Diff(c.got, got); diff != "" || stopped != c.stopped || err != nil {
				t.Errorf("%s: stopped %q, error %v, and the last runs took (-want +got):\n%s", name, stopped, err, diff)
			}
		})
	}
}
